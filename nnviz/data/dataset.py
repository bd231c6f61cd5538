"""Examples made ready for training: split, edited by hand, and encoded."""

import weakref
from functools import cached_property

import numpy as np

from nnviz.arrays import Array, Doubles, Floats, spread
from nnviz.data.edits import edited
from nnviz.data.encoding import Encoder
from nnviz.data.examples import Examples, check_finite
from nnviz.data.preparation import Preparation, filled, prepare, same_preparation
from nnviz.errors import Error
from nnviz.experiment import Experiment
from nnviz.experiment.layout import Shape

UNEQUAL = 1.5  # times as many rows in one class as in another


_newest: weakref.WeakKeyDictionary[Preparation, weakref.ref[Dataset]] = weakref.WeakKeyDictionary()


def in_use_with(preparation: Preparation) -> Dataset | None:
    """One that a copy of a run can share, so that its rows are not encoded and held twice."""
    known = _newest.get(preparation)
    return known() if known else None


class Dataset:
    def __init__(
        self, examples: Examples, experiment: Experiment, preparation: Preparation | None = None
    ) -> None:
        self.examples = examples
        self.preparation = preparation or prepare(examples, experiment)
        self.encoder = Encoder.of(examples, self.preparation, experiment)
        self._made_for = experiment
        labels = self.preparation.noisy_labels
        self.given_x, self.y, self.ids = edited(
            examples, examples.y if labels is None else labels, experiment.data.edits
        )
        self.x = filled(self.given_x, self.preparation.filling)
        self.is_test = self._among(self.preparation.is_test)
        self.is_validation = self._among(self.preparation.is_validation)
        self.is_training = ~(self.is_test | self.is_validation)
        if not (self.is_training.any() or self.is_empty):
            raise Error("data.edits: at least one training point must be left.")
        if self.is_empty:  # the kernel's buffers need a row, though nothing may train on it
            self.train = self._encoded(examples.x, examples.y, slice(1))
        else:
            self.train = self._encoded(self.x, self.y, self.is_training)
        self.validation = self._encoded(self.x, self.y, self.is_validation)
        self.test = self._encoded(self.x, self.y, self.is_test)
        self.validation_rows = np.flatnonzero(self.is_validation)
        self.test_rows = np.flatnonzero(self.is_test)
        _newest[self.preparation] = weakref.ref(self)
        self.largest = max(float(max(table.max(), -table.min())) for table in self.train)

    def _among(self, marked: Array | None) -> Array:
        """Which rows are marked in the source. One that was drawn never is."""
        if marked is None:
            return np.zeros(len(self.ids), bool)
        return np.append(marked, False)[np.minimum(self.ids, len(marked))]

    @property
    def is_empty(self) -> bool:
        return len(self.x) == 0

    @property
    def is_canvas(self) -> bool:
        """Whether every point that it has was drawn by hand."""
        return self.is_empty or bool(self.ids[0] >= len(self.examples.x))

    def require_points(self) -> None:
        if self.is_empty:
            raise Error("There are no points yet. Draw some first.")

    def _encoded(self, raw_x: Array, raw_y: Array, rows: Array | slice) -> tuple[Floats, Floats]:
        x = self.encoder.encode_inputs(raw_x[rows])
        is_one_table = raw_y is raw_x and not self.encoder.has_features
        is_alike = is_one_table and np.array_equal(self.encoder.input_scaling, self.encoder.target_scaling)
        y = x if is_alike else self.encoder.encode_targets(raw_y[rows])
        check_finite(x, [term.name for term in self.encoder.terms])
        check_finite(y, list(self.encoder.output_names))
        return x, y

    def suits(self, experiment: Experiment) -> bool:
        return _needs(experiment) == _needs(self._made_for)

    def suited_to(self, experiment: Experiment) -> Dataset:
        """The same examples as that experiment needs them, with all reused that can be."""
        if self.suits(experiment):
            return self
        reusable = same_preparation(experiment, self._made_for)
        return Dataset(self.examples, experiment, self.preparation if reusable else None)

    @property
    def input_shape(self) -> Shape:
        """Of one row, as the first layer gets it."""
        return self.examples.image_shape or (len(self.encoder.terms),)

    @cached_property
    def class_counts(self) -> Array:
        """Among the training rows."""
        labels = self.y[self.is_training, 0].astype(np.intp)
        return np.bincount(labels, minlength=len(self.examples.classes))

    @property
    def held_out(self) -> tuple[str, Array]:
        """The rows to judge by, and what they are called. With none held out, they are the training rows."""
        if len(self.validation_rows):
            return "validation", self.validation_rows
        return ("test", self.test_rows) if len(self.test_rows) else ("training", np.arange(len(self.x)))

    @property
    def held_out_tables(self) -> tuple[Floats, Floats]:
        return {"validation": self.validation, "test": self.test, "training": self.train}[self.held_out[0]]

    @property
    def parts(self) -> tuple[str, ...]:
        """Those that have rows."""
        counts = {"training": 1, "validation": len(self.validation_rows), "test": len(self.test_rows)}
        return tuple(part for part, count in counts.items() if count)

    @cached_property
    def ranges(self) -> tuple[Array, Array]:
        """Each input's lowest and highest value among the training rows."""
        x = self.examples.x if self.is_empty else self.x[self.is_training]
        return x.min(axis=0), x.max(axis=0)

    @cached_property
    def pixel_range(self) -> tuple[float, float]:
        """The values that show as black and as white."""
        return float(min(self.x.min(), 0)), float(self.x.max())

    @cached_property
    def typical_row(self) -> Doubles:
        """Each number's median and each text's commonest category, among the training rows."""
        x = self.examples.x if self.is_empty else self.x[self.is_training]
        x = x[spread(len(x), 10_000)]
        typical: Doubles = np.quantile(x, 0.5, axis=0, method="lower").astype(np.float64)
        for index, column in enumerate(self.examples.inputs):
            if column.categories:
                typical[index] = np.bincount(x[:, index].astype(np.intp)).argmax()
        return typical

    @cached_property
    def guessing_score(self) -> float:
        """The held-out accuracy of always answering with the training rows' commonest class."""
        labels = self.y[self.held_out[1], 0]
        return float(np.mean(labels == self.class_counts.argmax())) if len(labels) else np.nan

    @property
    def is_table(self) -> bool:
        """Whether its inputs are columns with meanings of their own, rather than places or pixels."""
        examples = self.examples
        is_picture = examples.image_shape or examples.painting
        return bool(self._made_for.data.file or not examples.is_drawable) and not is_picture

    @property
    def has_unequal_classes(self) -> bool:
        return bool(self.examples.classes and self.class_counts.max() > UNEQUAL * self.class_counts.min())

    def recalls(self, outputs: Array, targets: Array) -> Array:
        """For each class that has rows, the share of them that is recognised."""
        actual = self.encoder.classify(targets)
        rows = np.bincount(actual)
        right = np.bincount(actual, weights=self.encoder.classify(outputs) == actual)
        return np.asarray(right[rows > 0] / rows[rows > 0])

    def mean_recall(self, outputs: Array, targets: Array) -> float:
        """A score in which a rare class counts as much as any."""
        return float(self.recalls(outputs, targets).mean())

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
        if self.examples.is_reconstruction and varies.any():  # or a pixel that is seldom lit would swamp it
            return float(1 - error.sum() / variance.sum())
        return float(np.mean(1 - error[varies] / variance[varies])) if varies.any() else np.nan


def _needs(experiment: Experiment) -> tuple[object, ...]:
    output = experiment.output
    return experiment.data, output.units, output.activation, experiment.training.loss == "hinge"
