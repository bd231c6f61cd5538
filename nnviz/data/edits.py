"""Points that were drawn, moved or erased by hand."""

from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles
from nnviz.data.examples import Examples
from nnviz.errors import Error
from nnviz.experiment import Edit

Changes = dict[int, tuple[float, ...] | None]  # by a row's id: its new point, or None to erase it


class Edited(NamedTuple):
    x: Doubles
    y: Doubles
    ids: Array  # each row's place in the source, or beyond that for a drawn point


def edited(examples: Examples, y: Doubles, edits: tuple[Edit, ...] | None) -> Edited:
    count, inputs = examples.x.shape
    if not edits:
        return Edited(examples.x, y, np.arange(count))
    if examples.has_bytes or examples.painting or examples.is_reconstruction:
        raise Error("data.edits: points cannot be drawn on this data.")
    added = sum(edit.row is None for edit in edits)
    table = np.pad(np.hstack([examples.x, y]), ((0, added), (0, 0)))
    columns = table.shape[1]
    kept = np.ones(len(table), bool)
    new_rows = iter(range(count, count + added))
    for index, edit in enumerate(edits):
        if edit.row is not None and edit.row >= count:
            raise Error(f"data.edits.{index}.row: the data has only {count:,} rows, counted from 0.")
        row = next(new_rows) if edit.row is None else edit.row
        kept[row] = edit.point is not None
        if edit.point is not None:
            if len(edit.point) != columns:
                raise Error(f"data.edits.{index}.point: should be {columns} numbers, inputs then targets.")
            table[row] = edit.point
    for column, names in enumerate([*(column.categories for column in examples.inputs), examples.classes]):
        if names and not np.isin(table[:, column], range(len(names))).all():
            raise Error(f"data.edits: a class or a category is given by its position, 0 to {len(names) - 1}.")
    return Edited(table[kept, :inputs], table[kept, inputs:], np.flatnonzero(kept))


def with_points(
    edits: tuple[Edit, ...] | None, source_rows: int, changes: Changes
) -> tuple[Edit, ...] | None:
    """The edits after these changes. An id that no row has adds a point."""
    moved = {edit.row: edit for edit in edits or () if edit.row is not None}
    drawn = dict(enumerate((edit for edit in edits or () if edit.row is None), start=source_rows))
    for row, point in changes.items():
        if row < source_rows:
            moved[row] = Edit(row=row, point=point)
        elif point is None:
            drawn.pop(row, None)
        else:
            drawn[row] = Edit(point=point)
    return (*moved.values(), *drawn.values()) or None
