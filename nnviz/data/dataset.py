"""Examples made ready for training: split, edited by hand, and encoded."""

import numpy as np
from numpy.random import RandomState

from nnviz.arrays import Array, Doubles, Floats
from nnviz.data.encoding import Encoder
from nnviz.data.examples import Examples, check_finite
from nnviz.errors import Error
from nnviz.experiment import Edit, Experiment


class Dataset:
    """The split and the scaling come from the unedited rows, so drawing a point disturbs neither."""

    def __init__(self, examples: Examples, experiment: Experiment) -> None:
        data = experiment.data
        self.examples = examples
        self._made_for = _needs(experiment)
        is_test = split(examples, data.setting("test_fraction"), data.seed)
        self.encoder = Encoder.fit(examples, ~is_test, experiment)
        # `ids` names each row for an edit: its place in the source, or beyond that for a drawn point.
        self.x, self.y, self.is_test, self.ids = _edited(examples, is_test, data.edits or ())
        if self.is_test.all():
            raise Error("data.edits: at least one training point must be left.")
        self.train = self._encoded(~self.is_test)
        self.test = self._encoded(self.is_test)
        self.test_rows = np.flatnonzero(self.is_test)
        self.largest = max(float(max(table.max(), -table.min())) for table in self.train)

    def _encoded(self, rows: Array) -> tuple[Floats, Floats]:
        x = self.encoder.encode_inputs(self.x[rows])
        y = self.encoder.encode_targets(self.y[rows])
        check_finite(x, [term.name for term in self.encoder.terms])
        check_finite(y, list(self.encoder.output_names))
        return x, y

    def suits(self, experiment: Experiment) -> bool:
        return self._made_for == _needs(experiment)

    @property
    def score_name(self) -> str:
        return "accuracy" if self.examples.classes else "r2"

    def score(self, outputs: Array, targets: Array) -> float:
        """Accuracy, or R² averaged over the targets that vary. NaN if there is nothing to score."""
        if not len(targets):
            return np.nan
        if self.examples.classes:
            return float(np.mean(self.encoder.classify(outputs) == self.encoder.classify(targets)))
        actual = targets.astype(np.float64)
        variance = actual.var(axis=0)
        error = np.square(outputs - actual).mean(axis=0)
        varies = variance > 0
        return float(np.mean(1 - error[varies] / variance[varies])) if varies.any() else np.nan


def _needs(experiment: Experiment) -> tuple[object, ...]:
    output = experiment.output
    return experiment.data, output.units, output.activation, experiment.training.loss == "hinge"


def split(examples: Examples, fraction: float, seed: int) -> Array:
    """Which rows are for testing. Each class keeps its share, and at least one training row."""
    rows = len(examples.x)
    is_test = np.zeros(rows, bool)
    if fraction > 0:
        order = RandomState([seed, 1]).permutation(rows)  # a stream apart from the one that made the rows
        groups = examples.y[order, 0].astype(np.intp) if examples.classes else np.zeros(rows, np.intp)
        sizes = np.bincount(groups)
        # Rounding the running total makes the counts add up to the right whole.
        counts = np.diff(np.rint(np.cumsum(sizes) * fraction), prepend=0).astype(np.intp)
        for group, count in enumerate(np.minimum(counts, sizes - 1)):
            is_test[order[groups == group][:count]] = True
    return is_test


def _edited(
    examples: Examples, is_test: Array, edits: tuple[Edit, ...]
) -> tuple[Doubles, Doubles, Array, Array]:
    count, inputs = examples.x.shape
    if not edits:
        return examples.x, examples.y, is_test, np.arange(count)
    added = sum(edit.row is None for edit in edits)
    table = np.pad(np.hstack([examples.x, examples.y]), ((0, added), (0, 0)))
    kept = np.ones(len(table), bool)
    next_row = iter(range(count, count + added))
    for index, edit in enumerate(edits):
        if edit.row is not None and edit.row >= count:
            raise Error(f"data.edits.{index}.row: the data has only {count:,} rows, counted from 0.")
        row = next(next_row) if edit.row is None else edit.row
        kept[row] = edit.point is not None
        if edit.point is not None:
            if len(edit.point) != table.shape[1]:
                raise Error(
                    f"data.edits.{index}.point: should be {table.shape[1]} numbers, inputs then targets."
                )
            table[row] = edit.point
    for column, names in enumerate([*(column.categories for column in examples.inputs), examples.classes]):
        if names and not np.isin(table[:, column], range(len(names))).all():
            raise Error(f"data.edits: a class or a category is given by its position, 0 to {len(names) - 1}.")
    return table[kept, :inputs], table[kept, inputs:], np.pad(is_test, (0, added))[kept], np.flatnonzero(kept)


def with_points(
    edits: tuple[Edit, ...] | None, source_rows: int, changes: dict[int, tuple[float, ...] | None]
) -> tuple[Edit, ...] | None:
    """The edits after moving the rows with these ids, or erasing those given None. A new id adds a point."""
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
