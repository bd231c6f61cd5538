"""In words: what was made of a table, and what is unusual about rows that are to be predicted."""

from collections.abc import Iterable, Mapping

import numpy as np

from nnviz.arrays import Array, Doubles
from nnviz.data.dataset import Dataset
from nnviz.data.examples import DATE, UNSEEN, Examples
from nnviz.experiment.layout import shape_text

MOST_LISTED = 12
FAR = 0.5  # of the training range, beyond either end of it


def listed(items: Iterable[str]) -> str:
    first = [item[:60] for item in items]
    rest = len(first) - MOST_LISTED
    return ", ".join(first[:MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def of_reading(examples: Examples, ways: Mapping[str, str] | None = None) -> list[str]:
    """A sentence for each decision. `ways` says how to change the "target", "missing" or "inputs"."""
    size = f"{_counted(len(examples.x), 'row')} and {_counted(len(examples.inputs), 'input')}"
    if examples.image_shape:
        size = f"{_counted(len(examples.x), 'picture')} of {shape_text(examples.image_shape)}"
    targets = listed(map(repr, examples.targets))
    task = f"{len(examples.classes)} classes of" if examples.classes else "a regression on"
    if examples.is_reconstruction:
        task, targets = "a reconstruction of", "the inputs"
    said = [(f"{size}, for {task} {targets}.", "target"), *((remark, "") for remark in examples.remarks)]
    if filled := examples.filled:
        counts = listed(f"{name} ({count:,})" for name, count in filled.items())
        said.append((f"Blanks filled, numbers with the median and text as a category: {counts}.", "missing"))
    if days := [column.name for column in examples.inputs if column.unit == DATE]:
        said.append((f"Read as dates, and counted in days: {listed(days)}.", ""))
    if examples.dropped_rows:
        lack = "target" if examples.fills_blanks else "value"
        said.append((f"Dropped for a missing {lack}: {_counted(examples.dropped_rows, 'row')}.", ""))
    if examples.left_out:
        said.append((f"Left out: {listed(f'{name} ({why})' for name, why in examples.left_out)}.", "inputs"))
    return [f"{sentence} {(ways or {}).get(topic, '')}".strip() for sentence, topic in said]


def surprises(dataset: Dataset, x: Doubles) -> dict[str, Array]:
    """What makes an answer less sure, each with the rows that it is true of."""
    if dataset.examples.image_shape:  # a pixel that was always dark is no surprise when lit
        return {}
    low, high = dataset.ranges
    margin = FAR * (high - low)
    is_blank = np.isnan(x)
    is_far = (x < low - margin) | (x > high + margin)
    found = {}
    for index in np.flatnonzero((is_blank | is_far | (x == UNSEEN)).any(axis=0)).tolist():
        column = dataset.examples.inputs[index]
        if column.categories:
            found[f"{column.name} is a category that was never seen"] = x[:, index] == UNSEEN
        else:
            span = f"{column.text_of(low[index])} to {column.text_of(high[index])}"
            found[f"{column.name} is far outside the training rows' {span}"] = is_far[:, index]
        outcome = "so there is no answer" if dataset.encoder.filling is None else "and was filled"
        found[f"{column.name} is blank, {outcome}"] = is_blank[:, index]
    return {note: rows for note, rows in found.items() if rows.any()}
