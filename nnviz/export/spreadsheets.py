"""Tables for spreadsheets, in which text stays text."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nnviz.arrays import Array, Doubles
from nnviz.training.run import Run

Columns = list[tuple[str, Sequence[Any] | Array]]


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    is_risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_risky and not re.fullmatch(r"[-+][\d.]+", cell) else cell


def _cells(values: Sequence[Any] | Array) -> Sequence[Any]:
    if not isinstance(values, np.ndarray):
        return list(map(_as_text, values))
    # Text gives float32 its shortest digits.
    cells: list[Any] = (values.astype(str) if values.dtype == np.float32 else values).tolist()
    for row in np.flatnonzero(np.isnan(values)):
        cells[row] = ""
    return cells


def as_csv(columns: Columns) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_as_text(name) for name, _ in columns)
    for start in range(0, len(columns[0][1]), 2000):  # in pieces, to bound memory and let other threads run
        writer.writerows(zip(*(_cells(values[start : start + 2000]) for _, values in columns), strict=True))
    return text.getvalue()


def _named(values: Array, names: tuple[str, ...]) -> Sequence[Any] | Array:
    return [names[int(code)] if code == code else "" for code in values.tolist()] if names else values


def history(run: Run) -> Columns:
    marks = run.history.marks
    steps, *losses = marks[marks[:, 0] <= run.step].T
    return [
        ("step", steps.astype(np.int64)),
        *zip(("data_loss", "test_loss", "penalty", "learning_rate"), losses, strict=True),
    ]


def data(run: Run) -> Columns:
    dataset = run.dataset
    examples = run.dataset.examples
    columns: Columns = [
        (name, _named(x, categories))
        for (name, categories), x in zip(examples.inputs, dataset.x.T, strict=True)
    ]
    columns += [("split", _named(dataset.is_test, ("train", "test")))] if dataset.is_test.any() else []
    return columns + [
        (name, _named(y, examples.classes)) for name, y in zip(examples.targets, dataset.y.T, strict=True)
    ]


def answers(run: Run, x: Doubles) -> Columns:
    """The network's answer for each row of raw inputs. A row with a missing value gets empty cells."""
    encoder = run.dataset.encoder
    complete = ~np.isnan(x).any(axis=1)
    known = run.predict(x[complete])
    outputs = np.full((len(x), encoder.units), np.nan, known.dtype)
    outputs[complete] = known
    if not encoder.classes:
        return [
            (f"predicted {name}", values) for name, values in zip(encoder.targets, outputs.T, strict=True)
        ]
    chosen = _named(np.where(complete, encoder.classify(outputs), np.nan), encoder.classes)
    scores: Columns = [
        (f"output {name}", values) for name, values in zip(encoder.output_names, outputs.T, strict=True)
    ]
    return [(f"predicted {encoder.targets[0]}", chosen), *scores]


TABLES: dict[str, Callable[[Run], Columns]] = {
    "history": history,
    "data": data,
    "predictions": lambda run: data(run) + answers(run, run.dataset.x),
}
