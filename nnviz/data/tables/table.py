"""From a file, or a recipe's points, to named columns."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnviz import files, limits
from nnviz.arrays import Array
from nnviz.data.examples import Column, label, numbered
from nnviz.data.tables import decimals, formats, structure
from nnviz.data.tables.cells import Cells, plain
from nnviz.data.tables.structure import Row
from nnviz.errors import Error
from nnviz.experiment import Data

CHUNK_CELLS = 20_000  # few enough that other threads get their turn
HEAD_ROWS = 90
Numbered = tuple[int, Row]


@dataclass
class Table:
    name: str
    columns: list[Cells]
    row_numbers: Array  # as a spreadsheet would show them
    settings: dict[str, Any] = field(default_factory=dict)  # how it was read, under the recipe's names
    sheets: tuple[str, ...] = ()
    doubts: dict[str, str] = field(default_factory=dict)  # why a column cannot be trusted, should it be used
    skipped: list[int] = field(default_factory=list)  # rows that hold something, but not data or the header

    @property
    def remark(self) -> str:
        """A sentence about the skipped rows, if there are any."""
        numbers = ", ".join(map(str, self.skipped[:10])) + (", …" if len(self.skipped) > 10 else "")
        return numbers and f"Rows skipped as titles, notes or totals: {numbers}."


def read(
    data: Data,
    progress: Callable[[float], None] = lambda share: None,
    content: bytes | None = None,
    expected: Sequence[Column] = (),
) -> Table:
    """Read `data.points`, `data.file`, or pasted content.

    `expected` is a trained network's inputs. They settle which rows are the header and the data, and rows
    of empty cells are then kept, so that the predictions line up with the table.
    """
    if data.points is not None:
        return _from_points(data)
    name = Path(data.file or "").name
    content = files.read(data.file or "") if content is None else content
    is_workbook = content.startswith(formats.WORKBOOK_SIGNATURES)
    stream = (formats.workbook if is_workbook else formats.delimited)(content, name, data)
    rest = enumerate(stream.rows, start=1)
    top = _top(rest)
    head = [(number, row) for number, row in top if structure.filled(row)]
    if not head:
        raise Error(f"{name} is empty.")
    shape, start = _shape(name, head, data.header, stream.settings.get("separator"), expected)
    header = shape.header
    width = shape.width
    columns: list[list[str]] = [[] for _ in range(width)]
    numbers: list[Array] = []
    # The header's first cell may have been tidied, so it is known by its last.
    skipped = [number for number, row in head[:start] if header is None or row[-1:] != header[-1:]]
    is_below_header = expected and start and head[start - 1][0] not in skipped
    first = head[start - 1][0] + 1 if is_below_header else head[start][0]
    rows = (
        (number, row or [""])
        for number, row in chain(top[first - 1 :], rest)
        if any(map(str.strip, row)) or (expected and max(len(row), 1) == width)
    )
    for chunk in _chunks(rows, shape, skipped):
        numbers.append(np.array([number for number, _ in chunk]))
        limits.check_table(name, sum(map(len, numbers)), width)
        for column, cells in zip(columns, zip(*(row for _, row in chunk), strict=True), strict=True):
            column.append(_joined(cells))
        progress(0.6 * stream.share_read(chunk[-1][0]))
    if not numbers:
        raise Error(f"{name} has no rows of data.")

    settings = {**stream.settings, "header": header is not None}
    table = Table(name, _named(columns, header), np.concatenate(numbers), settings, stream.sheets)
    table.skipped = skipped
    table.doubts = decimals.choose_marks(table.columns, data.decimal, stream.settings.get("separator"))
    for index, parsed in enumerate(table.columns):
        progress(0.6 + 0.4 * index / len(table.columns))
        _ = parsed.values
    return table


def _top(rows: Iterator[Numbered]) -> list[Numbered]:
    """Take the first rows, until enough of them hold something to judge the layout by."""
    top = []
    filled = 0
    for number, row in rows:
        top.append((number, row))
        filled += any(map(str.strip, row))
        if filled == HEAD_ROWS:
            break
    return top


def _joined(cells: Collection[str]) -> str:
    text = "\n".join(cells)
    return (
        text if text.count("\n") == len(cells) - 1 else "\n".join(cell.replace("\n", " ") for cell in cells)
    )


class Shape(NamedTuple):
    name: str
    header: Row | None
    width: int
    spaced: bool  # the separator is any run of spaces
    labels: Collection[str]  # text that is known to be data


def _shape(
    name: str,
    head: list[Numbered],
    has_header: bool | None,
    separator: str | None,
    expected: Sequence[Column],
) -> tuple[Shape, int]:
    """The table's shape, and where among its first rows the data starts."""
    rows = [row for _, row in head]
    header, start = structure.locate(rows, has_header)
    labels = {category for column in expected for category in column.categories}
    for index, row in enumerate(rows[: start + 1] if expected else ()):
        is_data_below = any(plain(cell) in labels for below in rows[index + 1 : start] for cell in below)
        if {column.name for column in expected} <= set(map(plain, row)) and (header != row or is_data_below):
            header = row
            start = index + 1
    if start == len(rows):
        raise Error(f"{name} has a header but no rows.")
    if header and separator in (" ", "\t") and structure.extent(rows[start]) == len(header) + 1:
        header = ["", *header]  # R writes no name above its row names
    width = len(header) if header else max(map(len, rows[start : start + 3]))
    return Shape(name, header, width, separator == " ", labels), start


def _chunks(rows: Iterator[Numbered], shape: Shape, skipped: list[int]) -> Iterator[list[Numbered]]:
    """The rows of data, all of one width, a few at a time. The others' numbers are added to `skipped`."""
    name, header, width, spaced, labels = shape
    size = max(CHUNK_CELLS // width, 50)
    waiting = list[Numbered]()
    while True:
        more = list(islice(rows, size))
        for number, row in more:
            if row == header or (row[0][:1] in "#/" and structure.is_comment(row, width)):
                skipped.append(number)
            else:
                waiting.append((number, row))
        if not more:
            end = structure.notes_start([row for _, row in waiting], header, spaced, labels)
            skipped += [number for number, row in waiting[end:] if structure.filled(row)]
            del waiting[end:]
        ready = max(len(waiting) - 20, 0) if more else len(waiting)  # the last few may turn out to be notes
        if ready:
            yield [
                (n, row if len(row) == width else _resized(row, width, spaced, f"{name}, row {n:,}"))
                for n, row in waiting[:ready]
            ]
            del waiting[:ready]
        if not more:
            return


def _resized(row: Row, width: int, spaced: bool, place: str) -> Row:
    if structure.extent(row) > width or spaced:  # between spaces, there is no telling which cell is missing
        raise Error(
            f"{place} has {structure.extent(row)} cells, but the table has {width} columns. "
            "Check the separator, and put quotes around any cell that contains it."
        )
    return (row + [""] * width)[:width]


def _named(columns: list[list[str]], header: Row | None) -> list[Cells]:
    """The columns that hold anything, each under a name of its own."""
    names = [plain(name) for name in header or [""] * len(columns)]
    kept = [
        (name, chunks)
        for name, chunks in zip(names, columns, strict=True)
        if name or any(map(str.strip, chunks))
    ]
    result: dict[str, Cells] = {}
    for number, (name, chunks) in enumerate(kept, start=1):
        name = name or f"column {number}"
        while name in result:
            name = f"{name} ({number})"
        result[name] = Cells(name, chunks)
    return list(result.values())


def _from_points(data: Data) -> Table:
    points = data.points or ()
    width = len(data.columns or next(iter(points), ()))
    if not points or not width or any(len(point) != width for point in points):
        raise Error(
            f"data.points: there should be at least one point, and each should have {width or 'some'} values."
        )
    header = list(data.columns or (*numbered("x", width - 1), "y"))
    columns = [[_joined(list(map(label, cells)))] for cells in zip(*points, strict=True)]
    return Table("data.points", _named(columns, header), np.arange(1, len(points) + 1))
