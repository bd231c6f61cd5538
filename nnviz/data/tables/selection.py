"""Which columns are inputs and targets, and which rows can be used."""

import numpy as np

from nnviz import limits
from nnviz.arrays import Array, Doubles
from nnviz.data.examples import BLANK, Column, Examples, as_classes, tidy
from nnviz.data.images import pixels
from nnviz.data.tables import pixel_tables
from nnviz.data.tables.cells import Cells
from nnviz.data.tables.roles import are_classes, left_out_because
from nnviz.data.tables.table import Table
from nnviz.errors import Error, suggestion
from nnviz.experiment import Data

_ANOTHER_TARGET = "Choose another target (--target)."


def find(table: Table, name: str) -> Cells:
    """The column with that name, or that number counted from 1."""
    names = [column.name for column in table.columns]
    wanted = tidy(name)
    for known in (names, [tidy(each) for each in names], [column.label for column in table.columns]):
        if wanted in known:
            return table.columns[known.index(wanted)]
    if wanted in map(str, range(1, len(names) + 1)):
        return table.columns[int(wanted) - 1]
    raise Error(f"{table.name} has no column {name!r}. {suggestion(wanted, names)}")


def select(table: Table, data: Data) -> Examples:
    if len(table.columns) < 2:
        raise Error(
            f"{table.name} has only one column, but needs an input and a target. Is the separator right?"
        )
    if data.task == "reconstruction":
        return pixels.to_reconstruct(select(table, data.model_copy(update={"task": None})))
    data = pixel_tables.settings_for(table, data)
    examples = _selected(table, data)
    return pixel_tables.as_pictures(examples, data.shape) if data.shape else examples


def _selected(table: Table, data: Data) -> Examples:
    targets = _target_columns(table, data)
    others = [column for column in table.columns if not any(column is target for target in targets)]
    reasons = {} if data.points else _reasons_to_leave_out(others)
    inputs = _input_columns(table, data, others, reasons)
    _check_used_once([*inputs, *targets])
    _check_spellings(table, targets)

    y = np.column_stack([trusted(table, column) for column in targets])
    has_target = ~np.isnan(y.max(axis=1))
    if not has_target.any():
        raise Error(f"No row of {table.name} has its target, {targets[-1].name!r}. {_ANOTHER_TARGET}")
    columns, x, kept = input_values(table, inputs, has_target, data.fills_blanks)
    classes, y = _targets(table, targets, y[kept], data)
    input_names = {column.name for column in inputs}
    unused = [column.name for column in others if column.name not in input_names]
    # Points that were drawn or written into a recipe carry no filling, unless they need one.
    has_blanks = any(np.isnan(column.values).any() for column in inputs) if data.points else True
    return Examples(
        columns,
        tuple(column.label for column in targets),
        x,
        y,
        classes,
        dropped_rows=len(kept) - len(x),
        left_out=tuple((name, reasons.get(name, "not chosen")) for name in unused),
        fills_blanks=data.fills_blanks and has_blanks,
        remarks=table.remarks,
    )


def input_values(
    table: Table, inputs: list[Cells], has_target: Array, fills_blanks: bool
) -> tuple[tuple[Column, ...], Doubles, Array]:
    """The columns, their values side by side, and which of the table's rows those are."""
    _check_spellings(table, inputs)
    x = np.column_stack([trusted(table, column) for column in inputs])
    kept = has_target if fills_blanks else has_target & ~np.isnan(x).any(axis=1)
    if not kept.any():
        worst = inputs[int(np.isnan(x).sum(axis=0).argmax())].name
        raise Error(
            f"Every row of {table.name} has a missing value, most often in {worst!r}. Leave that column out."
        )
    x = x if kept.all() else x[kept]
    columns = (Column(column.label, _in_use(column, x[:, i]), column.unit) for i, column in enumerate(inputs))
    return tuple(columns), x, kept


def _target_columns(table: Table, data: Data) -> list[Cells]:
    """The columns that the recipe names, or else the last that holds anything."""
    if data.targets:
        return [find(table, name) for name in data.targets]
    for column in reversed(table.columns):
        if not np.isnan(column.values).all():
            return [column]
    return [table.columns[-1]]


def _reasons_to_leave_out(columns: list[Cells]) -> dict[str, str]:
    """The names of the columns that should not be inputs, each with the reason."""
    reasons = {column.name: left_out_because(column) for column in columns}
    if all(reasons.values()):  # 1, 2, 3 may be the input after all
        reasons = {column.name: left_out_because(column, is_alone=True) for column in columns}
    return {name: reason for name, reason in reasons.items() if reason}


def _input_columns(table: Table, data: Data, others: list[Cells], reasons: dict[str, str]) -> list[Cells]:
    """The columns that the recipe names, or else all that there is no reason to leave out."""
    if data.inputs:
        return [find(table, name) for name in data.inputs]
    inputs = [column for column in others if column.name not in reasons]
    if inputs:
        return inputs
    if not reasons:
        raise Error(f"{table.name} has no column left to be an input.")
    found = [f"{name!r} is {reason}" for name, reason in reasons.items()]
    raise Error(f"{table.name} has no column left to be an input: {', '.join(found[:5])}.")


def _check_used_once(columns: list[Cells]) -> None:
    names = [column.name for column in columns]
    if len(set(names)) < len(names):
        repeated = max(names, key=names.count)
        raise Error(f"The column {repeated!r} is used twice; it is either an input or a target.")


def _check_spellings(table: Table, columns: list[Cells]) -> None:
    for column in columns:
        if spellings := column.two_spellings:
            first, second = spellings
            raise Error(
                f"{table.name}: the column {column.name!r} has both {first[:40]!r} and {second[:40]!r}. "
                "Spell them alike if they are the same, and further apart if they are not."
            )


def trusted(table: Table, column: Cells) -> Doubles:
    """The column's values, unless there is reason to think that they were misread."""
    if doubt := table.doubts.get(column.name):
        raise Error(f"{table.name}: {doubt}")
    infinite_rows = np.flatnonzero(np.isinf(column.values))
    if column.fault:
        row, complaint = column.fault
        text = column.cell(row)[:40]
    elif len(infinite_rows):
        row = infinite_rows[0]
        complaint = "is not a number. Correct it, or leave the cell empty."
        text = "infinity"
    else:
        return column.values
    raise Error(
        f"{table.name}, row {table.row_numbers[row]:,}: {text!r} in the column {column.name!r} {complaint}"
    )


def _in_use(column: Cells, codes: Array) -> tuple[str, ...]:
    """A text column's categories that outlived the dropped rows. Renumbers the codes to match."""
    if column.numbers is not None:
        return ()
    names = column.text.distinct
    if BLANK not in names:
        names = (*names, BLANK)
    present, renumbered = np.unique(np.nan_to_num(codes, nan=names.index(BLANK)), return_inverse=True)
    codes[:] = renumbered
    return tuple(names[int(code)] for code in present)


def _targets(table: Table, targets: list[Cells], y: Doubles, data: Data) -> tuple[tuple[str, ...], Doubles]:
    """The classes, if it is a classification, and the targets as numbers."""
    task = data.task
    if data.file and (y == y[0]).all():
        value = targets[0].cell(int(np.isfinite(targets[0].values).argmax()))
        raise Error(
            f"{table.name}: every row's {targets[0].name!r} is {value[:40]!r}, so there is nothing to learn. "
            f"A target needs two classes or values at least. {_ANOTHER_TARGET}"
        )
    text_column = next((column for column in targets if column.numbers is None), None)
    if text_column and task == "regression":
        example = text_column.text.distinct[0][:40]
        raise Error(
            f"The target {text_column.name!r} holds text, such as {example!r}, so it cannot be a regression."
        )
    if task is None:
        are_labels = len(targets) == 1 and not targets[0].unit and are_classes(y[:, 0])
        task = "classification" if text_column or are_labels else "regression"
    if task == "regression":
        return (), y

    if len(targets) > 1:
        raise Error(
            f"A classification has one target column, not {' and '.join(each.name for each in targets[:4])}."
        )
    if text_column:
        classes = _in_use(text_column, y[:, 0])
    else:
        classes, y = as_classes(y)
    if len(classes) > limits.CLASSES:
        raise Error(
            f"{table.name}: the target {targets[0].name!r} has {len(classes):,} different values, "
            f"and the limit is {limits.CLASSES} classes. {_ANOTHER_TARGET}"
        )
    return classes, y
