"""One design on many fresh samples of its data: how far its mean fit is out, and how far its fits scatter."""

from typing import NamedTuple

import numpy as np

from nnviz.analysis import probes
from nnviz.arrays import Array, Doubles, spread
from nnviz.data import sources
from nnviz.data.dataset import Dataset
from nnviz.experiment import Experiment
from nnviz.training.run import Run

MOST_POINTS = 400
CURVE_POINTS = 120


class Sample(NamedTuple):
    """What is kept of one run."""

    at_points: Array  # its predictions at the common points
    curve: Array | None  # and along the plot, for one input
    noise: float  # the mean square of its own targets' noise


class Split(NamedTuple):
    """The three add up to the mean squared error on fresh rows, in the target's own units."""

    bias: float  # squared
    variance: float
    noise: float


class Truth:
    """The data without its noise."""

    def __init__(self, design: Experiment, dataset: Dataset) -> None:
        clean = sources.load(design.data.model_copy(update={"noise": 0}))
        rows = spread(len(clean.x), MOST_POINTS)
        self.x: Doubles = clean.x[rows]
        self.y: Doubles = clean.y[rows, 0]
        self.lattice = probes.lattice(dataset, CURVE_POINTS) if clean.x.shape[1] == 1 else None

    def sample(self, run: Run) -> Sample:
        clean = sources.load(run.experiment.data.model_copy(update={"noise": 0}))
        noise = float(np.square(run.dataset.examples.y - clean.y).mean())
        curve = None if self.lattice is None else run.answer(self.lattice)[:, 0]
        return Sample(run.answer(self.x)[:, 0], curve, noise)

    def split(self, samples: list[Sample]) -> Split:
        predictions = np.array([each.at_points for each in samples], np.float64)
        bias = np.square(predictions.mean(axis=0) - self.y).mean()
        noise = np.mean([each.noise for each in samples])
        return Split(float(bias), float(predictions.var(axis=0).mean()), float(noise))
