"""From a file, or a recipe's points, to named columns."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse, islice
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

    is_encoding_guessed: bool = False

    @property
    def remarks(self) -> tuple[str, ...]:
        """What the user should check about how it was read."""
        said = []
        if self.is_encoding_guessed:
            samples = ", ".join(repr(text[:24]) for text in islice(self._foreign_texts(), 4))
            said.append(
                f"The encoding, {self.settings['encoding']}, is a guess. It reads {samples or 'the table'}; "
                "if that is garbled, choose another (--encoding)."
            )
        if self.skipped:
            numbers = ", ".join(map(str, sorted(self.skipped)[:10])) + (
                ", …" if len(self.skipped) > 10 else ""
            )
            said.append(f"Rows skipped as titles, notes or totals: {numbers}.")
        return tuple(said)

    def _foreign_texts(self) -> Iterator[str]:
        yield from (column.name for column in self.columns if not column.name.isascii())
        for column in self.columns:
            chunk = next((chunk for chunk in column.chunks if not chunk.isascii()), "")
            yield from islice(filterfalse(str.isascii, dict.fromkeys(chunk.split("\n"))), 2)


class Shape(NamedTuple):
    name: str
    header: Row | None
    width: int
    spaced: bool  # the separator is any run of spaces
    labels: Collection[str]  # text that is known to be data
    starts_with_label: bool = False  # its first column is text
    is_declared: bool = False  # the file names its columns, and every row is data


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
    if stream.nominal is None:
        shape, start = _shape(name, head, data.header, separator, expected)
    else:
        header = head[0][1]
        shape = Shape(name, header, len(header), False, (), is_declared=True)
        start = 1
    if start == len(head):
        raise Error(f"{name} has a header but no rows.")
    skipped = _titles(head[:start], shape.header)
    keep_empty = bool(expected)
    first = _first_row_number(head, start, skipped, keep_empty)
    rows = _wanted_rows(chain(top[first - 1 :], rest), shape.width, keep_empty)

    def report(rows_read: int) -> None:
        progress(_READING_SHARE * stream.share_read(rows_read))

    columns, row_numbers = _as_columns(_chunks(rows, shape, skipped), shape, report)
    for column in columns:
        column.is_nominal = column.name in (stream.nominal or ())
    doubts = decimals.choose_marks(columns, "." if shape.is_declared else data.decimal, separator)
    for index, column in enumerate(columns):
        progress(_READING_SHARE + (1 - _READING_SHARE) * index / len(columns))
        _ = column.values  # worked out now, while progress is shown, and kept
    settings = {**stream.settings, "header": shape.header is not None}
    is_legacy = not stream.settings.get("encoding", "utf").lower().startswith(("utf", "ascii"))
    is_guess = is_legacy and data.encoding is None
    table = Table(name, columns, row_numbers, settings, stream.sheets, doubts, skipped, is_guess)
    return table if shape.is_declared else _without_subtotals(table)


def _without_subtotals(table: Table) -> Table:
    """A few rows called "Total" are sums if one closes the table, and each outgrows every other row."""
    first = table.columns[0]
    if first.numbers is not None:
        return table
    codes = [
        code for code, text in enumerate(first.text.distinct) if text.lower().rstrip(":") in structure.SUMS
    ]
    is_sum = np.isin(first.text.codes, codes)
    closes = is_sum[-1] or max(table.skipped, default=0) > table.row_numbers[-1]
    if not (closes and 0 < is_sum.mean() <= 0.25):
        return table
    amounts = (np.nan_to_num(column.numbers) for column in table.columns if column.numbers is not None)
    if not any(values[is_sum].min() > values[~is_sum].max() for values in amounts):
        return table
    skipped = table.skipped + table.row_numbers[is_sum].tolist()
    columns = [column.without(is_sum) for column in table.columns]
    return replace(table, columns=columns, row_numbers=table.row_numbers[~is_sum], skipped=skipped)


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
        names = {column.heading for column in expected}
        for index, row in enumerate(rows[: start + 1]):
            has_every_name = names <= set(map(plain, row))
            is_data_below = any(plain(cell) in labels for below in rows[index + 1 : start] for cell in below)
            if has_every_name and (header != row or is_data_below):
                header = row
                start = index + 1
    first_width = structure.extent(rows[start]) if start < len(rows) else 0
    if header and separator in (" ", "\t") and first_width == len(header) + 1:
        header = ["", *header]  # R writes no name above its row names
    width = len(header) if header else max(map(len, rows[start : start + 3]), default=0)
    return Shape(name, header, width, separator == " ", labels, structure.starts_with_label(rows)), start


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
            if shape.is_declared:
                waiting.append((number, row))
            elif row == header:  # another block, which may have a title of its own
                _drop_notes(waiting, shape, skipped)
                skipped.append(number)
            elif may_be_comment and structure.is_comment(row, shape.width, shape.starts_with_label):
                skipped.append(number)
            else:
                waiting.append((number, row))
        if len(waiting) > _FOOT_ROWS:
            yield _evened(waiting[:-_FOOT_ROWS], shape)
            del waiting[:-_FOOT_ROWS]

    if not shape.is_declared:
        _drop_notes(waiting, shape, skipped)
    if waiting:
        yield _evened(waiting, shape)


def _drop_notes(rows: list[Numbered], shape: Shape, skipped: list[int]) -> None:
    """Take the notes and totals off the end of a block."""
    start = max(len(rows) - _FOOT_ROWS, 0)
    last = [row for _, row in rows[start:]]
    end = start + structure.notes_start(last, shape.header, shape.spaced, shape.labels)
    skipped.extend(number for number, row in rows[end:] if structure.filled(row))
    del rows[end:]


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
