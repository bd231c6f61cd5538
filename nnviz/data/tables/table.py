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
HEAD_ROWS = 90  # the first rows that hold something, which the layout is judged by
_FOOT_ROWS = 20  # the last rows, which may turn out to be notes
_READING_SHARE = 0.6  # of the progress bar; the rest is for making numbers of the text

Numbered = tuple[int, Row]  # a row after its number: a plain pair, since there may be a million of them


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
        if not self.skipped:
            return ""
        numbers = ", ".join(map(str, self.skipped[:10]))
        if len(self.skipped) > 10:
            numbers += ", …"
        return f"Rows skipped as titles, notes or totals: {numbers}."


class Shape(NamedTuple):
    name: str
    header: Row | None
    width: int
    spaced: bool  # the separator is any run of spaces
    labels: Collection[str]  # text that is known to be data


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
    if content is None:
        content = files.read(data.file or "")
    if content.startswith(formats.WORKBOOK_SIGNATURES):
        stream = formats.workbook(content, name, data)
    else:
        stream = formats.delimited(content, name, data)
    separator = stream.settings.get("separator")

    rest = enumerate(stream.rows, start=1)
    top = _top(rest)
    head = [(number, row) for number, row in top if structure.filled(row)]
    if not head:
        raise Error(f"{name} is empty.")
    shape, start = _shape(name, head, data.header, separator, expected)
    skipped = _titles(head[:start], shape.header)
    keep_empty = bool(expected)
    first = _first_row_number(head, start, skipped, keep_empty)
    rows = _wanted_rows(chain(top[first - 1 :], rest), shape.width, keep_empty)

    def report(rows_read: int) -> None:
        progress(_READING_SHARE * stream.share_read(rows_read))

    columns, row_numbers = _as_columns(_chunks(rows, shape, skipped), shape, report)
    doubts = decimals.choose_marks(columns, data.decimal, separator)
    for index, column in enumerate(columns):
        progress(_READING_SHARE + (1 - _READING_SHARE) * index / len(columns))
        _ = column.values  # worked out now, while progress is shown, and kept
    settings = {**stream.settings, "header": shape.header is not None}
    return Table(name, columns, row_numbers, settings, stream.sheets, doubts, skipped)


def _top(rows: Iterator[Numbered]) -> list[Numbered]:
    """Take the first rows, until enough of them hold something to judge the layout by."""
    top = []
    filled = 0
    for number, row in rows:
        top.append((number, row))
        if any(map(str.strip, row)):
            filled += 1
        if filled == HEAD_ROWS:
            break
    return top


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
    if expected:  # a row that names all the network's inputs is the header, whatever it looks like
        names = {column.name for column in expected}
        for index, row in enumerate(rows[: start + 1]):
            has_every_name = names <= set(map(plain, row))
            is_data_below = any(plain(cell) in labels for below in rows[index + 1 : start] for cell in below)
            if has_every_name and (header != row or is_data_below):
                header = row
                start = index + 1
    if start == len(rows):
        raise Error(f"{name} has a header but no rows.")
    if header and separator in (" ", "\t") and structure.extent(rows[start]) == len(header) + 1:
        header = ["", *header]  # R writes no name above its row names
    width = len(header) if header else max(map(len, rows[start : start + 3]))
    return Shape(name, header, width, separator == " ", labels), start


def _titles(above_data: list[Numbered], header: Row | None) -> list[int]:
    """The numbers of the rows above the data, other than the header."""
    # The header's first cell may have been tidied, so it is known by its last.
    return [number for number, row in above_data if header is None or row[-1:] != header[-1:]]


def _first_row_number(head: list[Numbered], start: int, titles: list[int], keep_empty: bool) -> int:
    """Where the data begins. If empty rows are kept, those just below the header are part of it."""
    if keep_empty and start > 0:
        number_above, _ = head[start - 1]
        if number_above not in titles:
            return number_above + 1
    number, _ = head[start]
    return number


def _wanted_rows(rows: Iterator[Numbered], width: int, keep_empty: bool) -> Iterator[Numbered]:
    """The rows that hold something, and with `keep_empty` those that have an empty cell for each column."""
    for number, row in rows:
        if not row:
            row = [""]  # an empty line is one empty cell
        if any(map(str.strip, row)) or (keep_empty and len(row) == width):
            yield number, row


def _chunks(rows: Iterator[Numbered], shape: Shape, skipped: list[int]) -> Iterator[list[Numbered]]:
    """The rows of data, all of one width, a few at a time. The others' numbers are added to `skipped`."""
    header = shape.header
    size = max(CHUNK_CELLS // shape.width, 50)
    waiting: list[Numbered] = []
    while more := list(islice(rows, size)):
        for number, row in more:
            may_be_comment = row[0][:1] in "#/"  # a quick test, which most rows fail
            if row == header or (may_be_comment and structure.is_comment(row, shape.width)):
                skipped.append(number)
            else:
                waiting.append((number, row))
        if len(waiting) > _FOOT_ROWS:
            yield _evened(waiting[:-_FOOT_ROWS], shape)
            del waiting[:-_FOOT_ROWS]

    end = structure.notes_start([row for _, row in waiting], header, shape.spaced, shape.labels)
    skipped.extend(number for number, row in waiting[end:] if structure.filled(row))
    if end > 0:
        yield _evened(waiting[:end], shape)


def _evened(rows: list[Numbered], shape: Shape) -> list[Numbered]:
    width = shape.width
    return [(number, row if len(row) == width else _resized(number, row, shape)) for number, row in rows]


def _resized(number: int, row: Row, shape: Shape) -> Row:
    extent = structure.extent(row)
    if extent > shape.width or shape.spaced:  # between spaces, there is no telling which cell is missing
        raise Error(
            f"{shape.name}, row {number:,} has {extent} cells, but the table has {shape.width} columns. "
            "Check the separator, and put quotes around any cell that contains it."
        )
    padded = row + [""] * shape.width
    return padded[: shape.width]


def _as_columns(
    chunks: Iterator[list[Numbered]], shape: Shape, report: Callable[[int], None]
) -> tuple[list[Cells], Array]:
    """The columns, and their rows' numbers. `report` is told the last row's number after each chunk."""
    columns: list[list[str]] = [[] for _ in range(shape.width)]
    row_numbers: list[Array] = []
    row_count = 0
    for chunk in chunks:
        numbers = [number for number, _ in chunk]
        rows = [row for _, row in chunk]
        row_numbers.append(np.array(numbers))
        row_count += len(rows)
        limits.check_table(shape.name, row_count, shape.width)
        cells_by_column = zip(*rows, strict=True)
        for column, cells in zip(columns, cells_by_column, strict=True):
            column.append(_joined(cells))
        report(numbers[-1])
    if row_count == 0:
        raise Error(f"{shape.name} has no rows of data.")
    return _named(columns, shape.header), np.concatenate(row_numbers)


def _joined(cells: Collection[str]) -> str:
    """A line for each cell. A line break inside a cell, which is rare, becomes a space."""
    text = "\n".join(cells)
    if text.count("\n") == len(cells) - 1:
        return text
    return "\n".join(cell.replace("\n", " ") for cell in cells)


def _named(columns: list[list[str]], header: Row | None) -> list[Cells]:
    """The columns that hold anything, each under a name of its own."""
    names = [plain(name) for name in header] if header else [""] * len(columns)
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
    first_point = points[0] if points else ()
    width = len(data.columns) if data.columns else len(first_point)
    if width == 0:
        raise Error("data.points: there should be at least one point, and each should have some values.")
    if not points or any(len(point) != width for point in points):
        raise Error(f"data.points: there should be at least one point, and each should have {width} values.")
    header = list(data.columns) if data.columns else [*numbered("x", width - 1), "y"]
    columns = []
    for values in zip(*points, strict=True):
        only_chunk = _joined([label(value) for value in values])
        columns.append([only_chunk])
    return Table("data.points", _named(columns, header), np.arange(1, len(points) + 1))
