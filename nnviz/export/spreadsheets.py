"""Tables for spreadsheets, in which text stays text."""

import csv
import io
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nnviz.arrays import Array, Doubles
from nnviz.training.run import Run
from nnviz.training.state import between

Columns = list[tuple[str, Sequence[Any] | Array]]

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


def history(run: Run) -> Columns:
    curve = between(run.history.curve, 0, run.step)
    return [
        ("step", curve.step.astype(np.int64)),
        ("data_loss", curve.loss),
        ("test_loss", curve.test_loss),
        ("penalty", curve.penalty),
        ("learning_rate", curve.rate),
    ]


def data(run: Run) -> Columns:
    dataset = run.dataset
    examples = dataset.examples
    columns: Columns = []
    for column, x in zip(examples.inputs, dataset.x.T, strict=True):
        columns.append((column.name, _named(x, column.categories)))
    if dataset.is_test.any():
        columns.append(("split", _named(dataset.is_test, ("train", "test"))))
    for name, y in zip(examples.targets, dataset.y.T, strict=True):
        columns.append((name, _named(y, examples.classes)))
    return columns


def _output_columns(prefix: str, names: tuple[str, ...], outputs: Array) -> Columns:
    return [(f"{prefix} {name}", values) for name, values in zip(names, outputs.T, strict=True)]


def answers(run: Run, x: Doubles) -> Columns:
    """The network's answer for each row of raw inputs. A row with a missing value gets empty cells."""
    encoder = run.dataset.encoder
    complete = ~np.isnan(x).any(axis=1)
    known = run.predict(x[complete])
    outputs = np.full((len(x), encoder.units), np.nan, known.dtype)
    outputs[complete] = known
    if not encoder.classes:
        return _output_columns("predicted", encoder.targets, outputs)
    codes = np.where(complete, encoder.classify(outputs), np.nan)
    chosen = (f"predicted {encoder.targets[0]}", _named(codes, encoder.classes))
    return [chosen, *_output_columns("output", encoder.output_names, outputs)]


def predictions(run: Run) -> Columns:
    return data(run) + answers(run, run.dataset.x)


TABLES: dict[str, Callable[[Run], Columns]] = {
    "history": history,
    "data": data,
    "predictions": predictions,
}
