"""The one set of compiler flags, the target, and records as Numba sees them."""

import ctypes
import operator
import os
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import njit, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
    type_callable,
)

from nnviz.kernel import records
from nnviz.kernel.target import Target

_triple, _cpu, _lanes = os.environ["NNVIZ_TARGET"].split()
TARGET = Target(_triple, _cpu, int(_lanes))

# No `fastmath`: it lets LLVM assume that NaN never happens, and divergence would go unnoticed.
FLAGS = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _jit[F: Callable[..., Any]](function: F, **flags: bool) -> F:
    dispatcher = njit(**FLAGS, **flags)(function)
    # Numba would compile a copy for every constant argument. LLVM folds constants anyway.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: template(
        tuple(map(types.unliteral, arguments)), keywords
    )
    return cast(F, dispatcher)


def compiled[F: Callable[..., Any]](function: F) -> F:
    return _jit(function, forceinline=False)  # or it would inherit that from an inlined caller


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compiled into each caller, where constant arguments fold away and vectors stay in registers."""
    return _jit(function, forceinline=True)


def by_type(versions: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """A function of (named tuple, number) that calls the version for the tuple's class."""

    def choose(value: Any, number: Any) -> Any:
        version = versions[value.instance_class]
        return lambda value, number: version(value, number)

    overload(choose, jit_options={**FLAGS, "forceinline": True}, strict=False)(choose)
    return choose


def primitive(typer: Callable[..., Any]) -> Any:
    """An operation written in LLVM's own terms. `typer` returns its signature and its code generator."""
    return intrinsic(typer)


def switch(cases: list[Callable[..., Any]]) -> Callable[..., Any]:
    """A function of (code, *arguments) that calls `cases[code](*arguments)`."""
    first = cases[0]
    if len(cases) == 1:
        return inlined(lambda code, *arguments: first(*arguments))
    rest = switch(cases[1:])
    return inlined(lambda code, *arguments: first(*arguments) if code == 0 else rest(code - 1, *arguments))


# The Numba type that each annotation in `records` stands for. `vectors` adds the arrays.
FIELD_TYPES: dict[str, Any] = {"int": types.int64, "float": types.float64}


class RecordType(types.Type):  # type: ignore[misc]
    """The address of a record."""

    def __init__(self, name: str) -> None:
        self.structure = getattr(records, name)
        super().__init__(name)

    def field(self, name: str) -> Any:
        annotation = self.structure.__annotations__[name]
        return FIELD_TYPES.get(annotation) or RecordType(annotation)


register_model(RecordType)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        return record.field(name)


def _field(context: Any, builder: Any, record: RecordType, address: Any, name: str) -> Any:
    place = builder.gep(address, [ir.IntType(64)(getattr(record.structure, name).offset)])
    return builder.bitcast(place, context.get_value_type(record.field(name)).as_pointer())


def _get(context: Any, builder: Any, record: RecordType, address: Any, name: str) -> Any:
    return builder.load(_field(context, builder, record, address, name))


def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    record, given = signature.args
    value = context.cast(builder, arguments[1], given, record.field(name))
    builder.store(value, _field(context, builder, record, arguments[0], name))


lower_getattr_generic(RecordType)(_get)
lower_setattr_generic(RecordType)(_set)


@type_callable(operator.add)  # type: ignore[untyped-decorator]
def _address_plus_count(context: Any) -> Any:
    return lambda address, count: address if isinstance(address, types.CPointer | RecordType) else None


def _advanced(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """As in C: the address so many elements, or records, further on."""
    kind = signature.args[0]
    count = context.cast(builder, arguments[1], signature.args[1], types.int64)
    if isinstance(kind, RecordType):
        count = builder.mul(count, count.type(ctypes.sizeof(kind.structure)))
    return builder.gep(arguments[0], [count])


for _kind in (types.CPointer, RecordType):
    lower_builtin(operator.add, _kind, types.Integer)(_advanced)
