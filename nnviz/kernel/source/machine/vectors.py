"""A vector of float32, as wide as the processor's registers, on which formulas read as plain Python.

A number that meets a vector is copied to every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from nnviz.kernel import records
from nnviz.kernel.source.machine.jit import FIELD_TYPES, TARGET, inlined, primitive

LANES = TARGET.lanes
Vector = records.Vector
Vectors = records.Vectors
Floats = records.Floats
Ints = records.Ints


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int, is_mask: bool = False) -> None:
        self.lanes = lanes
        self.llvm = ir.VectorType(ir.IntType(1) if is_mask else ir.FloatType(), lanes)
        super().__init__(f"{'Mask' if is_mask else 'Vector'}{lanes}")


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))

VECTOR = VectorType(LANES)
QUAD = VectorType(4)
INT32 = ir.IntType(32)
INTEGERS = ir.VectorType(INT32, LANES)
FIELD_TYPES.update(
    Vectors=types.CPointer(VECTOR),
    Floats=types.CPointer(types.float32),
    Doubles=types.CPointer(types.float64),
    Ints=types.CPointer(types.int32),
)


def shuffled(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(INT32, len(lanes)), lanes))


def broadcast(builder: Any, value: Any, lanes: int = LANES) -> Any:
    one = builder.insert_element(ir.Constant(ir.VectorType(value.type, lanes), None), value, INT32(0))
    return shuffled(builder, one, one, [0] * lanes)


def _lanewise(emit: Callable[..., Any]) -> Any:
    """A code generator that first makes every argument a vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = signature.return_type.lanes
        vectors = [
            value
            if isinstance(kind, VectorType)
            else broadcast(builder, context.cast(builder, value, kind, types.float32), lanes)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return emit(builder, *vectors)

    return generate


def _define(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    def typer(a: Any, b: Any) -> Any:
        vector = a if isinstance(a, VectorType) else b
        return VectorType(vector.lanes, gives_mask) if isinstance(vector, VectorType) else None

    type_callable(function)(lambda context: typer)
    for operands in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *operands)(_lanewise(emit))


# "contract" lets a multiply and an add fuse, and allows nothing else.
for _name, _op in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define(_function, lambda builder, a, b, op=_op: getattr(builder, op)(a, b, flags=["contract"]))
for _function, _op in {operator.lt: "<", operator.le: "<=", operator.gt: ">"}.items():
    _define(_function, lambda builder, a, b, op=_op: builder.fcmp_ordered(op, a, b), gives_mask=True)

type_callable(operator.neg)(lambda context: lambda x: x if isinstance(x, VectorType) else None)
lower_builtin(operator.neg, VectorType)(_lanewise(lambda builder, x: builder.fneg(x)))


def _unary(emit: Callable[..., Any]) -> Any:
    return primitive(lambda _, x: (VECTOR(x), _lanewise(emit)))


def _from_llvm(name: str) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(x.type, [x.type])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), [x]
        )

    return _unary(emit)


def _integers(value: int) -> Any:
    return ir.Constant(INTEGERS, [value] * LANES)


splat = _unary(lambda builder, x: x)
sqrt = _from_llvm("sqrt")
absolute = _from_llvm("fabs")
nearest_integer = _from_llvm("roundeven")


@_unary
def two_to_the(builder: Any, n: Any) -> Any:
    """2ⁿ for a whole n from -126 to 127. Adding 2²³ moves n + 127 to the low bits, to be the exponent."""
    biased = builder.fadd(n, ir.Constant(VECTOR.llvm, [2.0**23 + 127] * LANES))
    return builder.bitcast(builder.shl(builder.bitcast(biased, INTEGERS), _integers(23)), VECTOR.llvm)


@_unary
def binary_exponent(builder: Any, x: Any) -> Any:
    """floor(log₂ x) for a positive x."""
    biased = builder.lshr(builder.bitcast(x, INTEGERS), _integers(23))
    return builder.sitofp(builder.sub(biased, _integers(127)), VECTOR.llvm)


@primitive
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    return VectorType(mask.lanes)(mask, yes, no), _lanewise(lambda builder, *values: builder.select(*values))


def _counting(kind: VectorType) -> Any:
    return primitive(
        lambda _: (kind(), lambda *_: ir.Constant(kind.llvm, list(map(float, range(kind.lanes)))))
    )


lane_numbers = _counting(VECTOR)
quad_numbers = _counting(QUAD)


def _folded(builder: Any, x: Any, lanes: int) -> Any:
    """Add the vector's halves until only so many lanes are left."""
    while (half := x.type.count // 2) >= lanes:
        x = builder.fadd(shuffled(builder, x, x, range(half)), shuffled(builder, x, x, range(half, 2 * half)))
    return x


@primitive
def total(_: Any, x: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(
            builder.extract_element(_folded(builder, arguments[0], 1), INT32(0)), ir.DoubleType()
        )

    return types.float64(x), generate


@primitive
def four_totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The sums of four vectors' lanes, in one tree. Shuffles within a group of four lanes are cheap."""

    def merged(builder: Any, x: Any, y: Any, picks: tuple[int, ...]) -> Any:
        low = [group + pick for group in range(0, LANES, 4) for pick in picks]
        return builder.fadd(shuffled(builder, x, y, low), shuffled(builder, x, y, [lane + 2 for lane in low]))

    def emit(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
        ab, cd = (merged(builder, x, y, (0, LANES, 1, LANES + 1)) for x, y in ((a, b), (c, d)))
        return _folded(builder, merged(builder, ab, cd, (0, 1, LANES, LANES + 1)), 4)

    return QUAD(a, b, c, d), _lanewise(emit)


def _view(element: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return primitive(lambda _, pointer: (types.CPointer(element)(pointer), generate))


floats = _view(types.float32)
ints = _view(types.int32)
quads = _view(QUAD)
vectors = _view(VECTOR)


@primitive
def registers(_: Any) -> Any:
    """Room for 16 vectors. Indexed by constants, they never leave the processor's registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.ArrayType(VECTOR.llvm, 16))
        return builder.bitcast(room, VECTOR.llvm.as_pointer())

    return types.CPointer(VECTOR)(), generate


@inlined
def vectors_for(count: int) -> int:
    return (count + LANES - 1) // LANES


@inlined
def fill(values: Vectors, count: int, value: float) -> None:
    for i in range(count):
        values[i] = splat(value)
