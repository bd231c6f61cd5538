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
