"""The two matrix products. Each works a tile at a time, with the tile's sums held in registers."""

from typing import NamedTuple

from nnviz.kernel.source.machine.jit import TARGET, by_type, compiled, inlined
from nnviz.kernel.source.machine.vectors import (
    Floats,
    Ints,
    Vectors,
    fill,
    floats,
    four_totals,
    quad_numbers,
    quads,
    registers,
    where,
)

WIDE = 4 if TARGET.registers == 32 else 3  # vectors across a tile: as many as the registers allow
SLICE = 128  # rows of a strip that fit the first-level cache
ALONE, PLUS, TIMES, ADDED = range(4)

Shape = tuple[int, int, int]  # of a product: its rows, its depth, and its width in vectors


class Lines(NamedTuple):
    """A matrix whose rows are runs of vectors."""

    start: Vectors
    stride: int


class Shifted(NamedTuple):
    """A matrix whose rows start at listed places in one buffer, and so may overlap."""

    start: Vectors
    offsets: Ints
    scale: int  # vectors for each unit of an offset


_row = by_type(
    {
        Lines: inlined(lambda matrix, row: matrix.start + row * matrix.stride),
        Shifted: inlined(lambda matrix, row: matrix.start + matrix.offsets[row] * matrix.scale),
    }
)


class Numbers(NamedTuple):
    """A matrix that is read one number at a time, so that swapping its strides transposes it."""

    start: Floats
    row_stride: int
    column_stride: int


class Product(NamedTuple):
    """c = a @ b, alone, plus `base`, times `base` element by element, or added to what c holds."""

    c: Lines | Shifted
    a: Numbers
    b: Lines | Shifted
    depth: int
    base: Lines
    how: int


@inlined
def _tile(p: Product, row: int, column: int, height: int, width: int) -> None:
    sums = registers()
    fill(sums, height * width, 0)
    if p.how == PLUS:
        for i in range(height):
            for j in range(width):
                sums[i * width + j] = p.base.start[(row + i) * p.base.stride + column + j]
    a = p.a.start + row * p.a.row_stride
    for k in range(p.depth):
        b = _row(p.b, k) + column
        for i in range(height):
            for j in range(width):
                sums[i * width + j] += a[i * p.a.row_stride] * b[j]
        a = a + p.a.column_stride
    if p.how == TIMES:
        for i in range(height):
            for j in range(width):
                sums[i * width + j] *= p.base.start[(row + i) * p.base.stride + column + j]
    for i in range(height):
        c = _row(p.c, row + i) + column
        for j in range(width):
            c[j] = c[j] + sums[i * width + j] if p.how == ADDED else sums[i * width + j]


@inlined
def _strip(p: Product, rows: int, column: int, width: int) -> None:
    row = 0
    while rows - row >= 4:
        _tile(p, row, column, 4, width)
        row += 4
    if rows - row >= 2:
        _tile(p, row, column, 2, width)
        row += 2
    if row < rows:
        _tile(p, row, column, 1, width)


@inlined
def multiply(p: Product, rows: int, width: int) -> None:
    """Work out the product, which has `rows` rows of `width` vectors."""
    column = 0
    while width - column >= WIDE and width - column != WIDE + 1:  # a lone last vector is slow
        _strip(p, rows, column, WIDE)
        column += WIDE
    while width - column >= 2:
        _strip(p, rows, column, 2)
        column += 2
    if column < width:
        _strip(p, rows, column, 1)


@compiled
def _in_slices(c: Lines, a: Numbers, b: Lines, shape: Shape, base: Lines, how: int) -> None:
    """The same sums in the same order, with a few rows of b at a time, so that they stay in the cache."""
    rows, depth, width = shape
    first = 0
    while first < depth:
        a_slice = Numbers(a.start + first * a.column_stride, a.row_stride, a.column_stride)
        multiply(Product(c, a_slice, _from_row(b, first), min(SLICE, depth - first), base, how), rows, width)
        base = c
        how = PLUS
        first += SLICE


@inlined
def multiply_deep(c: Lines, a: Numbers, b: Lines, shape: Shape, base: Lines, how: int) -> None:
    """`multiply`, alone or plus `base`, for when b may have many rows."""
    rows, depth, width = shape
    if depth > SLICE:
        _in_slices(c, a, b, shape, base, how)
    else:
        multiply(Product(c, a, b, depth, base, how), rows, width)


@inlined
def add_dots(
    sums: Vectors, a: Lines | Shifted, row: int, height: int, b: Lines, last: int, depth: int
) -> None:
    """Lane by lane, add the dot products of `height` rows of a with four of b, none past row `last`."""
    for k in range(depth):
        for j in range(4):
            for i in range(height):
                sums[4 * i + j] += _row(a, row + i)[k] * _row(b, min(j, last))[k]


@inlined
def store_totals(c: Lines, sums: Vectors, row: int, height: int, quad: int, last: int, add: bool) -> None:
    """Add up the lanes of those dot products, into four columns of c."""
    for i in range(height):
        result = four_totals(sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3])
        result = where(quad_numbers() <= last, result, 0)  # the padding stays zero
        place = quads(_row(c, row + i))
        place[quad] = place[quad] + result if add else result


@inlined
def _from_row(matrix: Lines, row: int) -> Lines:
    return Lines(_row(matrix, row), matrix.stride)


@inlined
def _dot_rows(
    c: Lines, a: Lines, b: Lines, row: int, height: int, columns: int, depth: int, add: bool
) -> None:
    sums = registers()
    for quad in range((columns + 3) // 4):
        last = columns - 1 - 4 * quad
        fill(sums, 4 * height, 0)
        add_dots(sums, a, row, height, _from_row(b, 4 * quad), last, depth)
        store_totals(c, sums, row, height, quad, last, add)


@inlined
def multiply_transposed(c: Lines, a: Lines, b: Lines, rows: int, columns: int, depth: int, add: bool) -> None:
    """c = a @ bᵀ, or c += that. The rows of a and b are `depth` vectors long."""
    if columns == 1:  # three quarters of each tile would be wasted, so swap the roles
        sums = registers()
        result = registers()
        for row in range(0, rows, 4):
            fill(sums, 4, 0)
            add_dots(sums, b, 0, 1, _from_row(a, row), rows - 1 - row, depth)
            quads(result)[0] = four_totals(sums[0], sums[1], sums[2], sums[3])
            for i in range(min(4, rows - row)):
                place = floats(c.start + (row + i) * c.stride)
                place[0] = place[0] + floats(result)[i] if add else floats(result)[i]
        return
    row = 0
    while rows - row >= 3:
        _dot_rows(c, a, b, row, 3, columns, depth, add)
        row += 3
    while row < rows:
        _dot_rows(c, a, b, row, 1, columns, depth, add)
        row += 1


@inlined
def transpose(to: Floats, to_stride: int, source: Floats, stride: int, rows: int, columns: int) -> None:
    for row in range(rows):
        for column in range(columns):
            to[column * to_stride + row] = source[row * stride + column]
