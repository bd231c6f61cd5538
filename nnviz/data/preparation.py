"""Which rows are for testing, what fills the blanks, and how the columns are scaled.

This is decided once, from the unedited rows, and saved with them. So neither a drawn point nor a later
nnviz with other rules can change what a run's weights and losses mean.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from nnviz.arrays import Array, Doubles
from nnviz.data.examples import BLANK, UNSEEN, Examples
from nnviz.data.features import terms_of, values_of
from nnviz.data.scaling import Scaling
from nnviz.errors import Error
from nnviz.experiment import Data, Experiment


@dataclass(frozen=True, eq=False)
class Preparation:
    is_test: Array
    input_scaling: Scaling  # of the terms
    target_scaling: Scaling
    filling: Doubles | None = None  # what stands in for each input's blanks
    is_validation: Array | None = None
    noisy_labels: Doubles | None = None  # in place of the examples' own


def prepare(
    examples: Examples,
    experiment: Experiment,
    is_test: Array | None = None,
    is_validation: Array | None = None,
) -> Preparation:
    """With the recipe's split, unless another is given."""
    data = experiment.data
    if is_test is None and examples.test_rows and data.test_fraction is None:
        is_test = np.arange(len(examples.x)) >= len(examples.x) - examples.test_rows
    if is_test is None:
        is_test = split(examples, data.test_share(len(examples.x)), data.seed)
    if is_validation is None and data.validation_fraction:
        share_of_the_rest = data.validation_fraction * len(is_test) / np.sum(~is_test)
        is_validation = split(examples, share_of_the_rest, data.seed, among=~is_test)
    is_training = ~is_test if is_validation is None else ~(is_test | is_validation)
    training_rows = examples.x[is_training]
    filling = _filling(examples, training_rows) if examples.fills_blanks else None
    terms = terms_of(examples, data.features)
    input_scaling = Scaling.identity(len(terms))
    target_scaling = Scaling.identity(len(examples.targets))
    if data.setting("standardize"):
        is_one_hot = np.array([term.kind == "equals" for term in terms])
        if examples.image_shape:
            input_scaling = Scaling.by_channel(training_rows, examples.image_shape[0])
        else:
            input_scaling = Scaling.fit(values_of(terms, filled(training_rows, filling))).without(is_one_hot)
        is_linear = experiment.output.activation == "linear"
        if is_linear and examples.is_reconstruction and not data.features:
            target_scaling = input_scaling
        elif not is_linear and (examples.painting or examples.y.dtype == np.uint8):  # into a sigmoid's range
            target_scaling = target_scaling._replace(scale=target_scaling.scale * max(examples.y.max(), 1))
        elif is_linear and not examples.classes:
            is_yes_or_no = np.asarray(np.isin(examples.y, (0, 1)).all(axis=0))
            target_scaling = Scaling.fit(examples.y[is_training]).without(is_yes_or_no)
    labels = _noisy_labels(examples, is_training, data) if data.label_noise else None
    return Preparation(is_test, input_scaling, target_scaling, filling, is_validation, labels)


def _noisy_labels(examples: Examples, is_training: Array, data: Data) -> Doubles:
    classes = len(examples.classes)
    if not classes:
        raise Error(
            "data.label_noise: this is for classes. For a built-in curve or a formula, use data.noise."
        )
    random = RandomState([data.seed, 2])
    rows = random.permutation(np.flatnonzero(is_training))
    shifts = random.randint(1, classes, len(rows))  # drawn for all, so that more noise only adds to the wrong
    count = round(data.label_noise * len(rows))
    labels = examples.y.copy()
    labels[rows[:count], 0] = (labels[rows[:count], 0] + shifts[:count]) % classes
    return labels


def _filling(examples: Examples, training_rows: Doubles) -> Doubles:
    """A number's median. For text, the category of the blanks if the table had any, and else none."""
    filling = np.zeros(len(examples.inputs))
    for index, column in enumerate(examples.inputs):
        if column.categories:
            filling[index] = column.categories.index(BLANK) if BLANK in column.categories else UNSEEN
            continue
        values = training_rows[:, index].copy()
        present = values[~np.isnan(values)]
        filling[index] = np.median(present, overwrite_input=True) if len(present) else 0
    return filling


def filled(x: Doubles, filling: Doubles | None) -> Doubles:
    """The same array, if it has no blanks."""
    if filling is None or not np.isnan(x.sum()):
        return x
    return np.where(np.isnan(x), filling, x)


def same_preparation(a: Experiment, b: Experiment) -> bool:
    """Whether one `Preparation` serves both."""
    is_linear = [each.output.activation == "linear" for each in (a, b)]
    return a.data.equals_but_for_edits(b.data) and is_linear[0] == is_linear[1]


def _shuffled(examples: Examples, seed: int, among: Array | None) -> tuple[Array, Array]:
    """The rows in a random order, and the class of each. A regression has one class."""
    order = RandomState([seed, 1]).permutation(len(examples.x))  # a stream apart from the one that made them
    if among is not None:
        order = order[among[order]]
    return order, examples.y[order, 0].astype(np.intp) if examples.classes else np.zeros(len(order), np.intp)


def split(examples: Examples, fraction: float, seed: int, among: Array | None = None) -> Array:
    """Which rows to hold out. Each class keeps its share, and at least one training row."""
    is_held = np.zeros(len(examples.x), bool)
    if fraction > 0:
        order, groups = _shuffled(examples, seed, among)
        sizes = np.bincount(groups)
        # Rounding the running total makes the counts add up to the right whole.
        counts = np.diff(np.rint(np.cumsum(sizes) * fraction), prepend=0).astype(np.intp)
        for group, count in enumerate(np.minimum(counts, sizes - 1)):
            is_held[order[groups == group][:count]] = True
    return is_held


def in_fold(examples: Examples, is_test: Array, fold: int, folds: int, seed: int) -> Array:
    """The rows that are not for testing are dealt out like cards, a class at a time."""
    order, groups = _shuffled(examples, seed, ~is_test)
    if len(order) < folds:
        raise Error(f"{folds} folds need as many rows, but only {len(order)} are not for testing.")
    is_held = np.zeros(len(is_test), bool)
    is_held[order[np.argsort(groups, kind="stable")][fold::folds]] = True
    return is_held
