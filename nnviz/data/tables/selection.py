"""Which columns are inputs and targets, and which rows can be used."""

import re
from collections.abc import Sequence

import numpy as np

from nnviz import limits
from nnviz.arrays import Array, Doubles
from nnviz.data.examples import Column, Examples, as_classes, label, tidy
from nnviz.data.tables.cells import Cells
from nnviz.data.tables.table import Table
from nnviz.errors import Error, suggestion
from nnviz.experiment import Data

_ID_NAME = re.compile(r"(?i:#|id|no\.?|nr\.?|index|row|unnamed: 0|编号|序号|.*[ _]id)|.*[a-z]I[dD]")


def find(table: Table, name: str) -> Cells:
    """The column with that name, or that number counted from 1."""
    names = [column.name for column in table.columns]
    if (wanted := tidy(name)) in names:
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
        distinct = len(column.text[0])
        is_free = (
            distinct > limits.CLASSES or distinct > max(len(present) / 2, 12) or distinct == len(present) > 4
        )
        return "free text" if is_free and not column.stray else None
    if is_alone or len(present) < 3 or not np.isfinite(present).all():
        return None
    counts_rows = len(present) > 4 and present[0] in (0, 1) and (np.diff(present) == 1).all()
    is_id = (
        _ID_NAME.fullmatch(column.name)
        and (present % 1 == 0).all()
        and len(np.unique(present)) == len(present)
    )
    return "row numbers" if counts_rows or is_id else None


def select(table: Table, data: Data) -> Examples:
    if len(table.columns) < 2:
        raise Error(
            f"{table.name} has only one column, but needs an input and a target. Is the separator right?"
        )
    last = [column for column in table.columns if not np.isnan(column.values).all()][-1:] or table.columns[
        -1:
    ]
    targets = [find(table, name) for name in data.targets or ()] or last
    others = [column for column in table.columns if not any(column is target for target in targets)]
    reasons = {} if data.points else {column.name: left_out_because(column) for column in others}
    if all(reasons.values()):  # 1, 2, 3 may be the input after all
        reasons = {column.name: left_out_because(column, is_alone=True) for column in others if reasons}
    inputs = [find(table, name) for name in data.inputs or ()] or [
        c for c in others if not reasons.get(c.name)
    ]
    if not inputs:
        found = ", ".join(f"{name!r} is {why}" for name, why in list(reasons.items())[:5])
        raise Error(f"{table.name} has no column left to be an input{': ' if found else ''}{found}.")
    used = [column.name for column in (*inputs, *targets)]
    if len(set(used)) < len(used):
        raise Error(
            f"The column {max(used, key=used.count)!r} is used twice; it is either an input or a target."
        )

    for column in (*inputs, *targets):
        if pair := column.two_spellings:
            raise Error(
                f"{table.name}: the column {column.name!r} has both {pair[0][:40]!r} and {pair[1][:40]!r}. "
                "Spell them alike if they are the same, and further apart if they are not."
            )
    values = np.column_stack([_trusted(table, column) for column in (*inputs, *targets)])
    complete = ~np.isnan(values).any(axis=1)
    if not complete.any():
        worst = used[int(np.isnan(values).sum(axis=0).argmax())]
        raise Error(
            f"Every row of {table.name} has a missing value, most often in {worst!r}. Leave that column out."
        )
    values = values if complete.all() else values[complete]
    x = values[:, : len(inputs)]
    y = values[:, len(inputs) :]
    columns = tuple(Column(column.name, _in_use(column, x[:, i])) for i, column in enumerate(inputs))
    classes, y = _targets(table, targets, y, data.task)
    left_out = tuple((c.name, reasons.get(c.name) or "not chosen") for c in others if c.name not in used)
    return Examples(columns, tuple(used[len(inputs) :]), x, y, classes, int((~complete).sum()), left_out)


def _trusted(table: Table, column: Cells) -> Doubles:
    if doubt := table.doubts.get(column.name):
        raise Error(f"{table.name}: the column {column.name!r} {doubt}")
    infinite = np.flatnonzero(np.isinf(column.values))
    if wrong := column.stray or (len(infinite) and (infinite[0], "infinity")):
        row, text = wrong
        raise Error(
            f"{table.name}, row {table.row_numbers[row]:,}: {text[:40]!r} in the column {column.name!r} "
            "is not a number. Correct it, or leave the cell empty."
        )
    return column.values


def _in_use(column: Cells, codes: Array) -> tuple[str, ...]:
    """A text column's categories that outlived the dropped rows. Renumbers the codes to match."""
    if column.numbers is not None:
        return ()
    present, codes[:] = np.unique(codes, return_inverse=True)
    return tuple(column.text[0][int(code)] for code in present)


def _targets(
    table: Table, targets: list[Cells], y: Doubles, task: str | None
) -> tuple[tuple[str, ...], Doubles]:
    text = next((column for column in targets if column.numbers is None), None)
    if text and task == "regression":
        raise Error(
            f"The target {text.name!r} holds text, such as {text.text[0][0][:40]!r}, "
            "so it cannot be a regression."
        )
    is_yes_or_no = len(targets) == 1 and y.min() == 0 and y.max() == 1 and np.isin(y, (0, 1)).all()
    if not (text or task == "classification" or (is_yes_or_no and task is None)):
        return (), y
    if len(targets) > 1:
        raise Error("A classification has one target column.")
    classes, y = (_in_use(text, y[:, 0]), y) if text else as_classes(y)
    if len(classes) > limits.CLASSES:
        raise Error(
            f"{table.name}: the target {targets[0].name!r} has {len(classes):,} different values, "
            "and the limit is "
            f"{limits.CLASSES} classes. Choose another target."
        )
    return classes, y


def inputs_for(table: Table, inputs: Sequence[Column]) -> Doubles:
    """The table's rows as a trained network's raw inputs, NaN where a value is missing."""
    names = {column.name for column in table.columns}
    by_position = not table.settings["header"] and not names >= {column.name for column in inputs}
    if by_position and len(table.columns) != len(inputs):
        raise Error(
            f"{table.name} has no header, so it needs exactly the network's {len(inputs)} input column(s)."
        )
    result = []
    for index, (name, categories) in enumerate(inputs):
        column = table.columns[index] if by_position else find(table, name)
        texts, codes = column.text if categories or column.numbers is None else ((), _trusted(table, column))
        if categories or texts:
            known = {category: code for code, category in enumerate(categories)}
            if not categories:
                _trusted(table, column)
            for code, text in enumerate(texts):
                if text not in known:
                    row = table.row_numbers[(codes == code).argmax()]
                    advice = suggestion(text, categories) if categories else "It expects a number."
                    raise Error(
                        f"{table.name}, row {row:,}: "
                        f"the network has never seen {name} = {label(text)!r}. {advice}"
                    )
            codes = np.array([*map(known.get, texts), np.nan], np.float64)[
                np.nan_to_num(codes, nan=-1).astype(np.intp)
            ]
        result.append(codes)
    return np.column_stack(result)
