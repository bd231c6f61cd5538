"""How much of a table's target its inputs cannot explain, estimated without training a network."""

from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles, spread
from nnviz.data.dataset import Dataset
from nnviz.data.examples import Examples
from nnviz.data.preparation import split
from nnviz.experiment import Data

MOST_ROWS = 400
PENALTIES = np.geomspace(1e-3, 30, 10)


def training_sample(examples: Examples, data: Data) -> tuple[Examples, int]:
    """Some of the training rows, and how many there are in all. Test rows choose nothing."""
    rows = np.flatnonzero(~split(examples, data.test_share(len(examples.x)), data.seed))
    some = rows[spread(len(rows), MOST_ROWS)]
    return examples.of_rows(examples.x[some], examples.y[some]), len(rows)


class Noise(NamedTuple):
    share: float  # from 0 to 1: the least that a straight fit, a smooth one or a detailed one leaves
    is_straight: bool  # bends explain no more than a straight fit does


def estimate(dataset: Dataset) -> Noise:
    x, y = (table.astype(np.float64) for table in dataset.train)
    x -= x.mean(axis=0)
    y -= y.mean(axis=0)
    products = x @ x.T
    lengths = np.diag(products)
    if not (lengths.any() and y.any()):
        return Noise(1, is_straight=True)
    squared_distances = lengths[:, None] + lengths - 2 * products
    straight = products / lengths.mean()
    smooth = np.exp(-squared_distances / (4 * lengths.mean()))
    detailed = np.exp(-10 * squared_distances / lengths.mean())
    errors = [_least_error(kernel, y) / np.square(y).mean() for kernel in (straight, smooth, detailed)]
    return Noise(float(min(*errors, 1)), is_straight=bool(errors[0] < 1.02 * min(errors)))


def _least_error(kernel: Doubles, y: Doubles) -> float:
    """Of kernel ridge regression, when each row in turn is left out. That has a closed form."""
    strengths, directions = np.linalg.eigh(kernel)
    along: Array = directions.T @ y
    errors = []
    for penalty in PENALTIES:
        inverse = 1 / (strengths + penalty)
        misses = directions @ (inverse[:, None] * along) / (np.square(directions) @ inverse)[:, None]
        errors.append(np.square(misses).mean())
    return float(min(errors))
