"""Between the user's units and the network's: features, one-hot columns, scaling and class codes."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from nnviz import limits
from nnviz.arrays import Array, Doubles, Floats
from nnviz.data.examples import Column, Examples, as_array, as_numbers, check_finite, tidy
from nnviz.errors import Error, suggestion
from nnviz.experiment import Experiment

BLOCK_ROWS = 4096  # encoded at a time, so that their float64 copy stays in the cache


class Term(NamedTuple):
    """One input of the network, made from the raw inputs."""

    name: str
    kind: str  # the column's "value" or "sine", its "product" with column `other`, or if it "equals" `other`
    column: int
    other: int = 0


_FEATURES = {
    "x": ("{0}", "value", 0, 0),
    "y": ("{1}", "value", 1, 0),
    "x^2": ("{0}²", "product", 0, 0),
    "y^2": ("{1}²", "product", 1, 1),
    "x*y": ("{0}·{1}", "product", 0, 1),
    "sin(x)": ("sin {0}", "sine", 0, 0),
    "sin(y)": ("sin {1}", "sine", 1, 0),
}


def available_features(examples: Examples) -> list[str]:
    count = len(examples.inputs) if examples.is_drawable else 0
    return [name for name, (_, _, column, other) in _FEATURES.items() if max(column, other) < count]


def terms_of(examples: Examples, features: tuple[str, ...] | None) -> tuple[Term, ...]:
    terms = []
    for feature in features or ():
        if feature not in available_features(examples):
            needs = "two numeric inputs" if "y" in feature else "one or two numeric inputs"
            raise Error(f"data.features: {feature!r} needs data with {needs}.")
        name, kind, column, other = _FEATURES[feature]
        terms.append(Term(name.format(*(column.name for column in examples.inputs)), kind, column, other))
    for index, (name, categories) in enumerate(() if features else examples.inputs):
        one_hot = [
            Term(f"{name} = {category}", "equals", index, code) for code, category in enumerate(categories)
        ]
        terms += one_hot or [Term(name, "value", index)]
    limits.check_table("With one column for each category, the data", len(examples.x), len(terms))
    return tuple(terms)


class Scaling(NamedTuple):
    """Standardizing is (value - mean) / scale."""

    mean: Doubles
    scale: Doubles

    @classmethod
    def fit(cls, values: Doubles, wanted: Array) -> "Scaling":
        """Standardize the wanted columns, and leave the others as they are."""
        if not wanted.any():
            return cls(np.zeros(len(wanted)), np.ones(len(wanted)))
        mean = values.mean(axis=0)
        deviation = values.std(axis=0)
        varies = (values.max(axis=0) > values.min(axis=0)) & (deviation > 1e-30)
        return cls(np.where(wanted, mean, 0), np.where(wanted & varies, deviation, 1))

    @property
    def is_identity(self) -> bool:
        return not self.mean.any() and bool((self.scale == 1).all())


@dataclass(frozen=True, eq=False)
class Encoder:
    inputs: tuple[Column, ...]
    targets: tuple[str, ...]
    classes: tuple[str, ...]
    terms: tuple[Term, ...]
    input_scaling: Scaling
    target_scaling: Scaling
    units: int  # in the output layer
    negative: float  # the target that means "not this class": 0 or -1

    @classmethod
    def fit(cls, examples: Examples, training_rows: Array, experiment: Experiment) -> "Encoder":
        output = experiment.output
        standardize = experiment.data.setting("standardize")
        _check_output(examples, output.units)
        terms = terms_of(examples, experiment.data.features)
        signed = experiment.training.loss == "hinge" or (output.units == 1 and output.activation == "tanh")
        plain = Scaling.fit(examples.x, np.zeros(output.units, bool))
        encoder = cls(
            examples.inputs,
            examples.targets,
            examples.classes,
            terms,
            plain,
            plain,
            output.units,
            -1.0 if signed else 0.0,
        )
        scaled = np.array([standardize and term.kind != "equals" for term in terms])
        features = encoder.features(examples.x[training_rows] if standardize else examples.x[:0])
        encoder = replace(encoder, input_scaling=Scaling.fit(features, scaled))
        if standardize and not examples.classes and output.activation == "linear":
            labels = (-1, 1) if signed else (0, 1)  # these mean yes and no, so they stay as they are
            is_label = np.isin(examples.y, (0, 1)).all(axis=0) | np.isin(examples.y, labels).all(axis=0)
            encoder = replace(
                encoder, target_scaling=Scaling.fit(examples.y[training_rows], np.asarray(~is_label))
            )
        return encoder

    def raw(self, x: Any) -> Doubles:
        """The user's inputs as numbers. A text column takes its text, or a position in its categories."""
        table = as_array(x, "x")
        count = len(self.inputs)
        if table.shape[1] != count:
            names = ", ".join(column.name for column in self.inputs[:10]) + (", …" if count > 10 else "")
            raise Error(f"x has {table.shape[1]} columns, but the network takes {count}: {names}.")
        is_text = table.dtype.kind not in "biuf"
        if is_text:
            table = table.astype(object)
        for index, (name, categories) in enumerate(self.inputs):
            if categories and is_text:
                codes = {category: code for code, category in enumerate(categories)}
                table[:, index] = [
                    codes.get(tidy(cell), cell) if isinstance(cell, str) else cell for cell in table[:, index]
                ]
            for cell in set(table[:, index].tolist()) - set(range(len(categories))) if categories else ():
                raise Error(f"The network has never seen {name} = {cell!r}. {suggestion(cell, categories)}")
        numbers = as_numbers(table, "x")
        check_finite(numbers, [column.name for column in self.inputs])
        return numbers

    def features(self, x: Doubles) -> Doubles:
        result = x.take([term.column for term in self.terms], axis=1)
        for index, (_, kind, _, other) in enumerate(self.terms):
            if kind == "product":
                result[:, index] *= x[:, other]
            elif kind == "sine":
                result[:, index] = np.sin(result[:, index])
            elif kind == "equals":
                result[:, index] = result[:, index] == other
        return result

    def encode_inputs(self, x: Doubles) -> Floats:
        result = np.empty((len(x), len(self.terms)), np.float32)
        for start in range(0, len(x), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            result[block] = _scaled(self.features(x[block]), self.input_scaling)
        return result

    def encode_targets(self, y: Doubles) -> Floats:
        if not self.classes:
            return _scaled(y.copy(), self.target_scaling)
        belongs = y == (np.arange(self.units) if self.units > 1 else 1)
        return np.where(belongs, np.float32(1), np.float32(self.negative))

    def decode(self, outputs: Floats) -> Array:
        """The network's outputs in the targets' own units."""
        scaling = self.target_scaling
        return outputs if scaling.is_identity else outputs * scaling.scale + scaling.mean

    @property
    def threshold(self) -> float:
        """Above this, a single output means the second class."""
        return (1 + self.negative) / 2

    def classify(self, outputs: Array) -> Array:
        """Each row's class, as a position in `classes`."""
        chosen: Array = (
            outputs.argmax(axis=1) if self.units > 1 else (outputs[:, 0] > self.threshold).astype(np.intp)
        )
        return chosen

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.classes[-self.units :] if self.classes else self.targets


def _scaled(values: Doubles, scaling: Scaling) -> Floats:
    if not scaling.is_identity:
        values -= scaling.mean
        values /= scaling.scale
    with np.errstate(over="ignore"):
        return values.astype(np.float32, order="C")


def fitting_units(examples: Examples) -> tuple[int, ...]:
    """The sizes of output layer that suit the data."""
    return (1, 2) if len(examples.classes) == 2 else (len(examples.classes or examples.targets),)


def _check_output(examples: Examples, units: int) -> None:
    if units not in (fitting := fitting_units(examples)):
        what = (
            f"{len(examples.classes)} classes"
            if examples.classes
            else f"{len(examples.targets)} target column(s)"
        )
        raise Error(
            f"The output layer has {units} unit(s), "
            f"but the data's {what} need {' or '.join(map(str, fitting))}."
        )
