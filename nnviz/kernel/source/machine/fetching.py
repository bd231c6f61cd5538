"""Copies a block of the data, which is stored row by row, into the network's buffers."""

from typing import Any

from llvmlite import ir
from numba import types

from nnviz.kernel.records import Network, Rows
from nnviz.kernel.source.machine.jit import compiled, inlined, primitive
from nnviz.kernel.source.machine.vectors import (
    INT32,
    LANES,
    QUAD,
    VECTOR,
    Floats,
    Vectors,
    floats,
    ints,
    registers,
    shuffled,
    vectors_for,
)


def _load_anywhere(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(address, kind.llvm.as_pointer()), align=4)


@primitive
def vector_at(_: Any, address: Any) -> Any:
    """The next floats as a vector, aligned or not."""
    return VECTOR(address), lambda _, builder, __, values: _load_anywhere(builder, values[0], VECTOR)


@primitive
def four_columns(_: Any, table: Any, offsets: Any) -> Any:
    """Four neighbouring columns as four vectors. Each lane's row starts at one of the offsets."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, offsets = arguments
        starts = [builder.load(builder.gep(offsets, [INT32(lane)])) for lane in range(LANES)]
        rows = [
            _load_anywhere(builder, builder.gep(table, [builder.zext(s, ir.IntType(64))]), QUAD)
            for s in starts
        ]
        while len(rows) > 4:  # vector i gets rows i, i + 4, ...; then each group of four lanes is transposed
            pairs = [(rows[i], rows[i + 4]) for i in range(len(rows)) if i % 8 < 4]
            rows = [shuffled(builder, a, b, range(2 * a.type.count)) for a, b in pairs]

        def mix(a: Any, b: Any, picks: tuple[int, ...]) -> list[Any]:
            low = [group + pick for group in range(0, LANES, 4) for pick in picks]
            return [shuffled(builder, a, b, lanes) for lanes in (low, [lane + 2 for lane in low])]

        top, bottom = (mix(a, b, (0, LANES, 1, LANES + 1)) for a, b in (rows[:2], rows[2:]))
        columns = [
            column for a, b in zip(top, bottom, strict=True) for column in mix(a, b, (0, 1, LANES, LANES + 1))
        ]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(VECTOR, 4)(table, offsets), generate


@inlined
def _row_number(data: Rows, position: int) -> int:
    return data.order[position] if data.shuffled else position


@compiled
def _by_column(to: Vectors, table: Floats, columns: int, data: Rows, first: int, rows: int) -> None:
    """Fill a [column][row] buffer. The padding repeats the last row, so it is as tame as the data."""
    width = vectors_for(rows)
    offsets = ints(registers())
    for group in range(width):
        row = group * LANES
        if columns == 1 and not data.shuffled and row + LANES <= rows:
            to[group] = vector_at(table + (first + row))
            continue
        for lane in range(LANES):
            offsets[lane] = columns * _row_number(data, first + min(row + lane, rows - 1))
        for quad in range(columns // 4):
            line = to + (4 * quad * width + group)
            line[0], line[width], line[2 * width], line[3 * width] = four_columns(table + 4 * quad, offsets)
        for column in range(columns & ~3, columns):
            for lane in range(LANES):
                floats(to + (column * width + group))[lane] = table[offsets[lane] + column]


@inlined
def _by_row(to: Vectors, data: Rows, columns: int, first: int, rows: int) -> None:
    """Fill a [row][column] buffer, whose rows are padded to whole vectors."""
    for row in range(rows):
        line = to + row * vectors_for(columns)
        source = data.x + columns * _row_number(data, first + row)
        for group in range(columns // LANES):
            line[group] = vector_at(source + group * LANES)
        for column in range(columns & -LANES, columns):
            floats(line)[column] = source[column]


@compiled
def fetch(network: Network, data: Rows, first: int, rows: int) -> None:
    layer = network.layers
    if network.units_along_lanes:
        _by_row(layer.x, data, network.inputs, first, rows)
    else:
        _by_column(layer.x, data.x, network.inputs, data, first, rows)
    if data.labelled:
        _by_column(network.y, data.y, network.output.units, data, first, rows)
