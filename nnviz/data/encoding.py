"""Between the user's units and the network's: features, scaling and class codes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.arrays import Array, Doubles, Floats
from nnviz.data.examples import Column, Examples, ImageShape
from nnviz.data.features import Term, terms_of, values_of
from nnviz.data.preparation import Preparation, filled
from nnviz.data.scaling import Scaling
from nnviz.errors import Error
from nnviz.experiment import Experiment

BLOCK_CELLS = 80_000  # encoded at a time, so that their float64 copy stays in the cache


@dataclass(frozen=True, eq=False)
class Encoder:
    inputs: tuple[Column, ...]
    targets: tuple[str, ...]
    classes: tuple[str, ...]
    terms: tuple[Term, ...]
    filling: Doubles | None  # what stands in for each input's blanks
    input_scaling: Scaling
    target_scaling: Scaling
    units: int  # in the output layer
    negative: float  # the target that means "not this class": 0 or -1
    image_shape: ImageShape | None

    @classmethod
    def of(cls, examples: Examples, preparation: Preparation, experiment: Experiment) -> Encoder:
        output = experiment.output
        _check_output(examples, output.units)
        is_signed = experiment.training.loss == "hinge" or (output.units == 1 and output.activation == "tanh")
        target_scaling = preparation.target_scaling
        if examples.classes:
            target_scaling = Scaling.identity(output.units)
        elif is_signed:  # then -1 and 1 mean no and yes, and stay as they are
            target_scaling = target_scaling.without(np.asarray(np.isin(examples.y, (-1, 1)).all(axis=0)))
        return cls(
            inputs=examples.inputs,
            targets=examples.targets,
            classes=examples.classes,
            terms=terms_of(examples, experiment.data.features),
            filling=preparation.filling,
            input_scaling=preparation.input_scaling,
            target_scaling=target_scaling,
            units=output.units,
            negative=-1.0 if is_signed else 0.0,
            image_shape=examples.image_shape,
        )

    @cached_property
    def has_features(self) -> bool:
        """Whether the first layer's inputs are anything but the raw columns, in order."""
        plain = [("value", column) for column in range(len(self.inputs))]
        return [(term.kind, term.column) for term in self.terms] != plain

    def encode_inputs(self, x: Array) -> Floats:
        result = np.empty((len(x), len(self.terms)), np.float32)
        rows = max(BLOCK_CELLS // len(self.terms), 4096 if self.has_features else 1)
        for start in range(0, len(x), rows):
            raw = filled(x[start : start + rows].astype(np.float64), self.filling)
            values = values_of(self.terms, raw) if self.has_features else raw
            result[start : start + rows] = self.input_scaling.apply(values)
        return result

    def encode_targets(self, y: Array) -> Floats:
        if not self.classes:
            return self.target_scaling.apply(y.astype(np.float64))
        belongs = y == (np.arange(self.units) if self.units > 1 else 1)
        return np.where(belongs, np.float32(1), np.float32(self.negative))

    def decode(self, outputs: Floats) -> Array:
        """The network's outputs in the targets' own units."""
        return self.target_scaling.undo(outputs)

    @property
    def threshold(self) -> float:
        """Above this, a single output means the second class."""
        return (1 + self.negative) / 2

    def classify(self, outputs: Array) -> Array:
        """Each row's class, as a position in `classes`."""
        if self.units == 1:
            return (outputs[:, 0] > self.threshold).astype(np.intp)
        return np.asarray(outputs.argmax(axis=1))

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.classes[-self.units :] if self.classes else self.targets


def fitting_units(examples: Examples) -> tuple[int, ...]:
    """The sizes of output layer that suit the data."""
    return (1, 2) if len(examples.classes) == 2 else (len(examples.classes or examples.targets),)


def _check_output(examples: Examples, units: int) -> None:
    fitting = fitting_units(examples)
    if units in fitting:
        return
    needed = " or ".join(map(str, fitting))
    if examples.classes:
        count = len(examples.classes)
        raise Error(f"The output layer has {units} unit(s), but the data's {count} classes need {needed}.")
    count = len(examples.targets)
    raise Error(
        f"The output layer has {units} unit(s), but the data's {count} target column(s) need {needed}."
    )
