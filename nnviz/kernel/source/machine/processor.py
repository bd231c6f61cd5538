"""The few things that the kernel asks of the processor directly."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from nnviz.kernel.source.machine.jit import TARGET, primitive
from nnviz.kernel.source.machine.vectors import INT32

_FLUSH_DENORMALS = 0x8040


def _control_register(builder: Any, instruction: str, slot: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [slot.type])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{instruction}"), [slot])


@primitive
def flush_denormals(_: Any) -> Any:
    """Treat numbers below 1e-38 as 0, and return the earlier mode.

    Dead units' weights and Adam's moments decay that far, where x86 is many times slower. Arm is not.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not TARGET.is_x86:
            return INT32(0)
        slot = cgutils.alloca_once(builder, INT32)
        _control_register(builder, "stmxcsr", slot)
        earlier = builder.load(slot)
        builder.store(builder.or_(earlier, INT32(_FLUSH_DENORMALS)), slot)
        _control_register(builder, "ldmxcsr", slot)
        return earlier

    return types.int32(), generate


@primitive
def restore_mode(_: Any, mode: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if TARGET.is_x86:
            _control_register(builder, "ldmxcsr", cgutils.alloca_once_value(builder, arguments[0]))

    return types.void(types.int32), generate


@primitive
def is_set(_: Any, flag: Any) -> Any:
    """Read a flag that another thread may set. A plain read could be moved out of its loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.icmp_signed("!=", builder.load_atomic(arguments[0], "monotonic", 4), INT32(0))

    return types.boolean(flag), generate


@primitive
def leading_zeros(_: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctlz(values[0], cgutils.false_bit)


@primitive
def load_shared(_: Any, place: Any) -> Any:
    """Read a counter, and see all that was written before it was changed."""
    return types.int32(place), lambda _, builder, __, values: builder.load_atomic(values[0], "acquire", 4)


@primitive
def store_shared(_: Any, place: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store_atomic(arguments[1], arguments[0], "release", 4)

    return types.void(place, types.int32), generate


@primitive
def add_one(_: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.atomic_rmw("add", arguments[0], INT32(1), "release")

    return types.void(place), generate


@primitive
def swap_if_equal(_: Any, place: Any, expected: Any, new: Any) -> Any:
    """False if another thread has changed it first."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(*arguments, "acq_rel", "acquire"), 1)

    return types.boolean(place, types.int32, types.int32), generate


@primitive
def pause(_: Any) -> Any:
    """Tell the processor that this thread is only waiting."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        name, operands = ("llvm.x86.sse2.pause", []) if TARGET.is_x86 else ("llvm.aarch64.hint", [INT32(1)])
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in operands])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)

    return types.void(), generate
