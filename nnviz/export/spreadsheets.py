"""Tables for spreadsheets, in which text stays text."""

import csv
import io
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nnviz.arrays import Array, Doubles
from nnviz.data import account, dates
from nnviz.data.examples import BLANK, DATE, Column, check_finite
from nnviz.data.preparation import filled
from nnviz.data.tables import Table, inputs_for
from nnviz.data.tables.cells import Cells
from nnviz.training.run import Run
from nnviz.training.state import between

Columns = list[tuple[str, Sequence[Any] | Array]]

NOTE = "note on the answer"
BLOCK_ROWS = 2000  # written at a time, to bound memory and let other threads run


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    starts_like_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    if not starts_like_formula:
        return cell
    if re.fullmatch(r"[-+][\d.]+", cell):  # only a number with a sign
        return cell
    return f"'{cell}"


def _cells(values: Sequence[Any] | Array) -> Sequence[Any]:
    if not isinstance(values, np.ndarray):
        return [_as_text(value) for value in values]
    missing = np.flatnonzero(np.isnan(values))
    if values.dtype == np.float32:
        values = values.astype(str)  # text gives float32 its shortest digits
    cells: list[Any] = values.tolist()
    for row in missing:
        cells[row] = ""
    return cells


def as_csv(columns: Columns) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_as_text(name) for name, _ in columns)
    _, first_column = columns[0]
    for start in range(0, len(first_column), BLOCK_ROWS):
        block = [_cells(values[start : start + BLOCK_ROWS]) for _, values in columns]
        writer.writerows(zip(*block, strict=True))
    return text.getvalue()


def _named(values: Array, names: tuple[str, ...]) -> Sequence[Any] | Array:
    """Each code's name, in a column that has names."""
    if not names:
        return values
    return ["" if math.isnan(code) else names[int(code)] for code in values.tolist()]


def _as_given(values: Array, column: Column) -> Sequence[Any] | Array:
    if column.unit == DATE:
        return ["" if math.isnan(days) else dates.as_text(days, "seconds") for days in values.tolist()]
    return _named(values, tuple("" if name == BLANK else name for name in column.categories))


def history(run: Run) -> Columns:
    curve = between(run.history.curve, 0, run.step)
    return [
        ("step", curve.step.astype(np.int64)),
        ("data_loss", curve.loss),
        ("test_loss", curve.test_loss),
        ("penalty", curve.penalty),
        ("learning_rate", curve.rate),
        *(
            (name, getattr(curve, name))
            for name in curve._fields[5:]
            if np.isfinite(getattr(curve, name)).any()
        ),
    ]


def data(run: Run) -> Columns:
    dataset = run.dataset
    examples = dataset.examples
    columns: Columns = []
    for column, x in zip(examples.inputs, dataset.given_x.T, strict=True):
        columns.append((column.name, _as_given(x, column)))
    if not dataset.is_training.all():
        parts = dataset.is_test + 2 * dataset.is_validation
        columns.append(("split", _named(parts, ("train", "test", "validation"))))
    for name, y in zip(examples.targets, dataset.y.T, strict=True):
        columns.append((name, _named(y, examples.classes)))
    return columns


def _output_columns(prefix: str, names: tuple[str, ...], outputs: Array) -> Columns:
    return [(f"{prefix} {name}", values) for name, values in zip(names, outputs.T, strict=True)]


def answers(run: Run, x: Doubles) -> Columns:
    """The network's answer for each row of raw inputs. A blank that is not filled leaves it empty."""
    encoder = run.dataset.encoder
    check_finite(x, [column.name for column in encoder.inputs], allow_blanks=True)
    complete = ~np.isnan(filled(x, encoder.filling)).any(axis=1)
    known = run.answer(x[complete])
    outputs = np.full((len(x), encoder.units), np.nan, known.dtype)
    outputs[complete] = known
    if not encoder.classes:
        return _output_columns("predicted", encoder.targets, outputs)
    codes = np.where(complete, encoder.classify(outputs), np.nan)
    chosen = (f"predicted {encoder.targets[0]}", _named(codes, encoder.classes))
    return [chosen, *_output_columns("output", encoder.output_names, outputs)]


def answered_table(run: Run, table: Table) -> Columns:
    """Another table's own cells, and then the answers, with a note on any that is less sure."""
    x = inputs_for(table, run.dataset.examples.inputs).x
    notes: list[list[str]] = [[] for _ in x]
    for note, rows in account.surprises(run.dataset, x).items():
        for row in np.flatnonzero(rows).tolist():
            notes[row].append(note)
    own: Columns = [(column.name, _own_cells(column)) for column in table.columns]
    noted: Columns = [(NOTE, ["; ".join(each) for each in notes])] if any(notes) else []
    return own + answers(run, x) + noted


def _own_cells(column: Cells) -> Sequence[Any] | Array:
    """Numbers are written afresh, since the table may have had decimal commas."""
    return "\n".join(column.chunks).split("\n") if column.unit or column.numbers is None else column.numbers


def predictions(run: Run) -> Columns:
    return data(run) + answers(run, run.dataset.x)


TABLES: dict[str, Callable[[Run], Columns]] = {
    "history": history,
    "data": data,
    "predictions": predictions,
}
