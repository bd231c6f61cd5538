"""Which inputs matter, and how the prediction depends on one of them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from nnviz.arrays import Array, Doubles, spread
from nnviz.data.features import values_of
from nnviz.training.learner import Learner

ROWS = 4000  # each column is shuffled over so many, by repeating a few or sampling many
CURVE_POINTS = 80


def of(run: Learner, progress: Callable[[float], object] = lambda share: None) -> dict[str, float]:
    """Permutation importance (Breiman, 2001): a shuffled column keeps its values, but loses its meaning."""
    dataset = run.dataset
    dataset.require_points()
    encoder = dataset.encoder
    rows = dataset.held_out[1]
    rows = rows[spread(len(rows), ROWS)]
    repeats = min(math.ceil(ROWS / len(rows)), 50)
    random = RandomState(0)
    shuffled = np.concatenate([random.permutation(rows) for _ in range(repeats)])
    rows = np.tile(rows, repeats)
    raw = dataset.x[rows]
    x = encoder.encode_inputs(raw)
    y = encoder.encode_targets(dataset.y[rows])
    usual = run.loss_and_outputs(x, y)[0]
    mean, scale = encoder.input_scaling
    rises = {}
    for index, column in enumerate(encoder.inputs):
        progress(index / len(encoder.inputs))
        places = [place for place, term in enumerate(encoder.terms) if term.uses(index)]
        original = x[:, places]
        raw[:, index] = dataset.x[shuffled, index]
        terms = tuple(encoder.terms[place] for place in places)
        x[:, places] = (values_of(terms, raw) - mean[places]) / scale[places]
        rises[column.name] = run.loss_and_outputs(x, y)[0] - usual
        raw[:, index] = dataset.x[rows, index]
        x[:, places] = original
    return rises


class Response(NamedTuple):
    """The prediction as one input runs over its range, while the others stay as they are."""

    column: int
    values: Doubles
    outputs: Array  # in the targets' own units


def response(run: Learner, row: Doubles, column: int) -> Response:
    dataset = run.dataset
    categories = dataset.examples.inputs[column].categories
    if categories:
        values = np.arange(len(categories), dtype=np.float64)
    else:
        low, high = (ends[column] for ends in dataset.ranges)
        values = np.linspace(np.fmin(low, row[column]), np.fmax(high, row[column]), CURVE_POINTS)
    rows = np.tile(row, (len(values), 1))
    rows[:, column] = values
    return Response(column, values, run.answer(rows))
