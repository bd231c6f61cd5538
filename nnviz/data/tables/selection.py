"""Which columns are inputs and targets, and which rows can be used."""

import re
from collections.abc import Sequence

import numpy as np

from nnviz import limits
from nnviz.arrays import Array, Doubles
from nnviz.data.examples import Column, Examples, as_classes, label, tidy
from nnviz.data.tables.cells import Cells, Stray
from nnviz.data.tables.table import Table
from nnviz.errors import Error, suggestion
from nnviz.experiment import Data

_ID_NAME = re.compile(r"(?i:#|id|no\.?|nr\.?|index|row|unnamed: 0|编号|序号|.*[ _]id)|.*[a-z]I[dD]")


def find(table: Table, name: str) -> Cells:
    """The column with that name, or that number counted from 1."""
    names = [column.name for column in table.columns]
    wanted = tidy(name)
    if wanted in names:
        return table.columns[names.index(wanted)]
    if wanted in map(str, range(1, len(names) + 1)):
        return table.columns[int(wanted) - 1]
    raise Error(f"{table.name} has no column {name!r}. {suggestion(wanted, names)}")


def left_out_because(column: Cells, is_alone: bool = False) -> str | None:
    """Why the column is no input unless it is asked for."""
    present = column.values[~np.isnan(column.values)]
    if len(present) < len(column.values) / 2:
        return "mostly empty"
    if column.numbers is None:
        return "free text" if _is_free_text(column, len(present)) else None
    if not is_alone and _are_row_numbers(column.name, present):
        return "row numbers"
    return None


def _is_free_text(column: Cells, filled_cells: int) -> bool:
    """Whether the texts repeat too seldom to be categories."""
    distinct = len(column.text.distinct)
    are_too_many = distinct > limits.CLASSES
    most_differ = distinct > max(filled_cells / 2, 12)
    all_differ = distinct == filled_cells and filled_cells > 4
    return (are_too_many or most_differ or all_differ) and not column.stray


def _are_row_numbers(name: str, values: Doubles) -> bool:
    """Whether the values count the rows, or are distinct whole numbers under a name such as "id"."""
    if len(values) < 3 or not np.isfinite(values).all():
        return False
    if len(values) > 4 and values[0] in (0, 1) and (np.diff(values) == 1).all():
        return True
    if not _ID_NAME.fullmatch(name):
        return False
    are_whole = bool((values % 1 == 0).all())
    return are_whole and len(np.unique(values)) == len(values)


def select(table: Table, data: Data) -> Examples:
    if len(table.columns) < 2:
        raise Error(
            f"{table.name} has only one column, but needs an input and a target. Is the separator right?"
        )
    targets = _target_columns(table, data)
    others = [column for column in table.columns if not any(column is target for target in targets)]
    reasons = {} if data.points else _reasons_to_leave_out(others)
    inputs = _input_columns(table, data, others, reasons)
    used = [*inputs, *targets]
    _check_used_once(used)
    _check_spellings(table, used)

    values = _complete_rows(table, used)
    dropped_rows = len(table.row_numbers) - len(values)
    x = values[:, : len(inputs)]
    y = values[:, len(inputs) :]
    columns = tuple(Column(column.name, _in_use(column, x[:, i])) for i, column in enumerate(inputs))
    classes, y = _targets(table, targets, y, data.task)

    target_names = tuple(column.name for column in targets)
    input_names = {column.name for column in inputs}
    unused = [column.name for column in others if column.name not in input_names]
    left_out = tuple((name, reasons.get(name, "not chosen")) for name in unused)
    return Examples(columns, target_names, x, y, classes, dropped_rows, left_out)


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


def _complete_rows(table: Table, columns: list[Cells]) -> Doubles:
    """The columns side by side, without the rows that miss a value."""
    values = np.column_stack([_trusted(table, column) for column in columns])
    is_complete = ~np.isnan(values).any(axis=1)
    if not is_complete.any():
        missing_counts = np.isnan(values).sum(axis=0)
        worst = columns[int(missing_counts.argmax())].name
        raise Error(
            f"Every row of {table.name} has a missing value, most often in {worst!r}. Leave that column out."
        )
    return values if is_complete.all() else values[is_complete]


def _trusted(table: Table, column: Cells) -> Doubles:
    """The column's values, unless there is reason to think that they were misread."""
    if doubt := table.doubts.get(column.name):
        raise Error(f"{table.name}: {doubt}")
    if wrong := _wrong_cell(column):
        row = table.row_numbers[wrong.row]
        raise Error(
            f"{table.name}, row {row:,}: {wrong.text[:40]!r} in the column {column.name!r} "
            "is not a number. Correct it, or leave the cell empty."
        )
    return column.values


def _wrong_cell(column: Cells) -> Stray | None:
    if column.stray:
        return column.stray
    infinite_rows = np.flatnonzero(np.isinf(column.values))
    return Stray(int(infinite_rows[0]), "infinity") if len(infinite_rows) else None


def _in_use(column: Cells, codes: Array) -> tuple[str, ...]:
    """A text column's categories that outlived the dropped rows. Renumbers the codes to match."""
    if column.numbers is not None:
        return ()
    present, renumbered = np.unique(codes, return_inverse=True)
    codes[:] = renumbered
    return tuple(column.text.distinct[int(code)] for code in present)


def _targets(
    table: Table, targets: list[Cells], y: Doubles, task: str | None
) -> tuple[tuple[str, ...], Doubles]:
    """The classes, if it is a classification, and the targets as numbers."""
    text_column = next((column for column in targets if column.numbers is None), None)
    if text_column and task == "regression":
        example = text_column.text.distinct[0][:40]
        raise Error(
            f"The target {text_column.name!r} holds text, such as {example!r}, so it cannot be a regression."
        )
    if task is None:
        is_yes_or_no = len(targets) == 1 and y.min() == 0 and y.max() == 1 and np.isin(y, (0, 1)).all()
        task = "classification" if text_column or is_yes_or_no else "regression"
    if task == "regression":
        return (), y

    if len(targets) > 1:
        raise Error("A classification has one target column.")
    if text_column:
        classes = _in_use(text_column, y[:, 0])
    else:
        classes, y = as_classes(y)
    if len(classes) > limits.CLASSES:
        raise Error(
            f"{table.name}: the target {targets[0].name!r} has {len(classes):,} different values, "
            f"and the limit is {limits.CLASSES} classes. Choose another target."
        )
    return classes, y


def inputs_for(table: Table, inputs: Sequence[Column]) -> Doubles:
    """The table's rows as a trained network's raw inputs, NaN where a value is missing."""
    names = {column.name for column in table.columns}
    has_every_name = all(column.name in names for column in inputs)
    by_position = not table.settings["header"] and not has_every_name
    if by_position and len(table.columns) != len(inputs):
        raise Error(
            f"{table.name} has no header, so it needs exactly the network's {len(inputs)} input column(s)."
        )
    result = []
    for index, expected in enumerate(inputs):
        column = table.columns[index] if by_position else find(table, expected.name)
        if expected.categories:
            result.append(_as_categories(table, column, expected))
        else:
            result.append(_as_numbers(table, column, expected))
    return np.column_stack(result)


def _as_numbers(table: Table, column: Cells, expected: Column) -> Doubles:
    if column.numbers is not None:
        return _trusted(table, column)
    if column.text.distinct:
        _trusted(table, column)  # a typing mistake has a better explanation of its own
        raise _never_seen(table, column, 0, expected.name, "It expects a number.")
    return column.text.codes


def _as_categories(table: Table, column: Cells, expected: Column) -> Doubles:
    """The column's texts, numbered as they were when the network was trained."""
    texts, codes = column.text
    known = {category: code for code, category in enumerate(expected.categories)}
    for code, text in enumerate(texts):
        if text not in known:
            raise _never_seen(table, column, code, expected.name, suggestion(text, expected.categories))
    # A missing cell takes position -1, where the NaN is.
    trained_codes = np.array([*map(known.get, texts), np.nan], np.float64)
    positions = np.nan_to_num(codes, nan=-1).astype(np.intp)
    return trained_codes[positions]


def _never_seen(table: Table, column: Cells, code: int, name: str, advice: str) -> Error:
    texts, codes = column.text
    row = table.row_numbers[(codes == code).argmax()]
    text = label(texts[code])
    return Error(f"{table.name}, row {row:,}: the network has never seen {name} = {text!r}. {advice}")
