"""From a file, or a recipe's points, to named columns."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from nnviz import files, limits
from nnviz.arrays import Array
from nnviz.data.examples import label, numbered
from nnviz.data.tables import formats, layout
from nnviz.data.tables.cells import Cells, plain
from nnviz.data.tables.layout import Row
from nnviz.errors import Error
from nnviz.experiment import Data

CHUNK_CELLS = 20_000  # few enough that other threads get their turn
Numbered = tuple[int, Row]


@dataclass
class Table:
    name: str
    columns: list[Cells]
    row_numbers: Array  # as a spreadsheet would show them
    settings: dict[str, Any] = field(default_factory=dict)  # how it was read, under the recipe's names
    sheets: tuple[str, ...] = ()
    doubts: dict[str, str] = field(default_factory=dict)  # why a column cannot be trusted, should it be used


def read(
    data: Data,
    progress: Callable[[float], None] = lambda share: None,
    content: bytes | None = None,
    known_names: Collection[str] = (),
) -> Table:
    """Read `data.points`, `data.file`, or pasted content. A row of known names is the header for certain."""
    if data.points is not None:
        return _from_points(data)
    name = Path(data.file or "").name
    content = files.read(data.file or "") if content is None else content
    is_workbook = content.startswith(formats.WORKBOOK_SIGNATURES)
    stream = (formats.workbook if is_workbook else formats.delimited)(content, name, data)
    rows = ((number, row) for number, row in enumerate(stream.rows, start=1) if any(map(str.strip, row)))
    head = list(islice(rows, 90))
    if not head:
        raise Error(f"{name} is empty.")
    header, start = layout.locate([row for _, row in head], data.header)
    for index, (_, row) in enumerate(head[: start + 1] if known_names else ()):
        if set(known_names) <= set(map(plain, row)) and header != row:
            header, start = row, index + 1
    if start == len(head):
        raise Error(f"{name} has a header but no rows.")

    spaced = stream.settings.get("separator") == " "
    width = max(len(header or ()), max(len(row) for _, row in head[start : start + (1 if header else 3)]))
    if header and width > len(header):
        if (
            stream.settings.get("separator") in (" ", "\t")
            and layout.extent(head[start][1]) == len(header) + 1
        ):
            header = ["", *header]  # R writes no name above its row names
        width = len(header)
    columns: list[list[str]] = [[] for _ in range(width)]
    numbers: list[Array] = []
    for chunk in _chunks(chain(head[start:], rows), header, width, spaced, name):
        numbers.append(np.array([number for number, _ in chunk]))
        limits.check_table(name, sum(map(len, numbers)), width)
        for column, cells in zip(columns, zip(*(row for _, row in chunk), strict=True), strict=True):
            column.append(_joined(cells))
        progress(0.6 * stream.share_read(chunk[-1][0]))
    if not numbers:
        raise Error(f"{name} has no rows of data.")

    settings = {**stream.settings, "header": header is not None}
    table = Table(name, _named(columns, header), np.concatenate(numbers), settings, stream.sheets)
    _choose_decimal_marks(table, data.decimal)
    for index, parsed in enumerate(table.columns):
        progress(0.6 + 0.4 * index / len(table.columns))
        _ = parsed.values
    return table


def _joined(cells: Collection[str]) -> str:
    text = "\n".join(cells)
    return (
        text if text.count("\n") == len(cells) - 1 else "\n".join(cell.replace("\n", " ") for cell in cells)
    )


def _chunks(
    rows: Iterator[Numbered], header: Row | None, width: int, spaced: bool, name: str
) -> Iterator[list[Numbered]]:
    """The rows of data, all of one width, a few at a time."""
    size, waiting = max(CHUNK_CELLS // width, 50), list[Numbered]()
    while True:
        more = list(islice(rows, size))
        waiting += [
            (n, row)
            for n, row in more
            if row != header and not (row[0][:1] in "#/" and layout.is_comment(row, width))
        ]
        while not more and len(waiting) > 1 and layout.is_footer(waiting[-1][1], header, spaced):
            waiting.pop()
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
    if layout.extent(row) > width or spaced:  # between spaces, there is no telling which cell is missing
        raise Error(
            f"{place} has {layout.extent(row)} cells, but the table has {width} columns. "
            "Check the separator, and put quotes around any cell that contains it."
        )
    return (row + [""] * width)[:width]


def _named(columns: list[list[str]], header: Row | None) -> list[Cells]:
    """The columns that hold anything, each under a name of its own."""
    names = [" ".join(plain(name).split()) for name in header or [""] * len(columns)]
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


def _choose_decimal_marks(table: Table, given: str | None) -> None:
    """Each column speaks for itself if it can, and otherwise the other columns speak for it."""
    if given or not any(
        column.proof_of(",") or column.ambiguous(",") for column in table.columns if column.has(",")
    ):
        for column in table.columns:
            column.decimal = given or "."
        return
    proofs = [{mark: cell for mark in ".," if (cell := column.proof_of(mark))} for column in table.columns]
    in_file = {mark for proof in proofs for mark in proof}
    for column, proof in zip(table.columns, proofs, strict=True):
        marks = set(proof) or in_file
        column.decimal = "," if marks == {","} else "."
        # Among decimal commas, 1.234 may be thousands, or a column that came from elsewhere.
        unclear = (column.ambiguous(",") if len(marks) != 1 else None) or (
            column.ambiguous(".") if "," in marks else None
        )
        if len(proof) == 2:
            table.doubts[column.name] = (
                f"mixes decimal marks, as in {proof['.']!r} and {proof[',']!r}. Use one of them."
            )
        elif unclear and not proof:
            table.doubts[column.name] = (
                f"holds {unclear!r}, which could be decimals or thousands. Choose the decimal mark."
            )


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
