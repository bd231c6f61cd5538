"""The measurements that a diagnosis rests on."""

from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nnviz.arrays import Array, Floats, spread
from nnviz.data.dataset import Dataset
from nnviz.training.run import Run
from nnviz.training.state import between

TINY = 16  # so few rows have no noise to speak of, and can be learnt by heart


class DataProfile(NamedTuple):
    """What the data is like, whatever the network."""

    noise: float  # the share of the targets' variance that not even a nearest neighbour explains
    beyond_a_line: float  # how far the best straight line falls short of that
    input_size: Array  # each input's root mean square
    input_spread: Array


_profiles: WeakKeyDictionary[Dataset, DataProfile] = WeakKeyDictionary()


def profile_of(dataset: Dataset) -> DataProfile:
    if dataset not in _profiles:
        rows = spread(len(dataset.train[0]), 400)
        x, y = (table[rows].astype(np.float64) for table in dataset.train)
        sizes = np.sqrt(np.square(x).mean(axis=0))
        deviations = x.std(axis=0)
        x = ((x - x.mean(axis=0)) / np.where(deviations > 0, deviations, 1))[:, :200]
        distances = np.square(x).sum(axis=1) - 2 * x @ x.T
        np.fill_diagonal(distances, np.inf)
        neighbours = y if len(x) <= TINY else y[distances.argmin(axis=1)]
        with_ones = np.column_stack([x, np.ones(len(x))])
        line = with_ones @ np.linalg.lstsq(with_ones, y, rcond=None)[0]
        noise = unexplained(neighbours, y) / 2  # both rows of a pair are noisy
        if dataset.examples.classes:
            shortfall = 2 * (dataset.score(neighbours, y) - dataset.score(line, y))
        else:
            shortfall = unexplained(line, y) - noise
        _profiles[dataset] = DataProfile(noise, shortfall, sizes, deviations)
    return _profiles[dataset]


def unexplained(outputs: Array, targets: Array) -> float:
    """The squared error as a share of the targets' variance: 0 is perfect; 1 is no better than the mean."""
    targets = targets.astype(np.float64)
    return float(np.square(outputs - targets).mean() / (targets.var(axis=0).mean() or 1))


class Evidence:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.experiment = run.experiment
        self.profile = profile_of(run.dataset)
        self.hidden = self.experiment.layers[:-1]
        self.x, self.y = run.lens.sample(budget=4)
        self.loss, self.layers = run.lens.trace(self.x, self.y, penalized=False)
        self.outputs = self.layers[-1].a

        # Only the curve since the last live change says anything about the present settings.
        since = max((event.step for event in run.timeline.events if event.step <= run.step), default=0)
        self.curve = between(run.history.curve, since, run.step)
        self.elapsed = run.step - since
        self._halfway = (run.step + since) / 2

    def error(self, outputs: Floats, targets: Floats) -> float:
        if self.run.dataset.examples.classes or self.experiment.training.loss == "hinge":
            outputs = outputs.clip(self.run.dataset.encoder.negative, 1)  # being surer than sure is no error
        return unexplained(outputs, targets)

    @cached_property
    def training_error(self) -> float:
        return self.error(self.outputs, self.y)

    @cached_property
    def is_poor(self) -> bool:
        """Whether the fit is clearly worse than the data allows."""
        if len(self.x) <= TINY:  # with rows kept for testing, learning the rest by heart is not the aim
            return not self.training_error <= (0.2 if len(self.run.dataset.test[0]) else 0.04)
        if self.run.dataset.examples.classes and self.run.dataset.score(self.outputs, self.y) >= 0.95:
            return False
        if self.experiment.training.loss in ("mae", "huber") and self.elapsed:  # these let outliers go
            typical = np.median(np.abs(self.y - np.median(self.y, axis=0)))
            if np.median(np.abs(self.outputs - self.y)) < 0.3 * typical:
                return False
        return not self.training_error <= min(1.5 * self.profile.noise + 0.05, 0.95)

    def has_had(self, steps: int) -> bool:
        """Whether these settings have had that many steps, or all that the recipe gives them."""
        return self.elapsed >= max(min(steps, self.experiment.training.steps), 20)

    @cached_property
    def gain(self) -> float:
        """The share by which the best loss fell in the later half of the steps."""
        early = self.curve.step <= self._halfway
        if early.all() or not early.any():
            return 1.0
        return float(1 - self.curve.loss.min() / max(self.curve.loss[early].min(), 1e-30))

    @property
    def is_stalled(self) -> bool:
        return self.has_had(600) and self.gain < 0.02

    @cached_property
    def is_bouncing(self) -> bool:
        """Whether the loss has lately risen about as much as it has fallen, and by a lot."""
        late = self.curve.loss[self.curve.step >= self._halfway]
        return len(late) > 3 and bool(
            np.maximum(np.diff(late), 0).sum() > 0.5 * late.min() and self.gain < 0.1
        )

    @cached_property
    def amplifying_layers(self) -> list[int]:
        """The layers whose N(0, 1) weights amplify the signal, if there are enough of them to matter."""
        shapes = self.run.layout.layers
        layers = self.experiment.layers
        large = [index for index, layer in enumerate(layers) if layer.init == "normal"]
        return large if sum(shapes[index].inputs >= 5 for index in large) >= 2 else []

    def dead(self, index: int) -> Array:
        return dead_units(self.experiment.layers[index].activation, self.layers[index].a)

    @cached_property
    def shrinkage(self) -> float:
        """The weights' size now, as a share of their size at the start."""
        spans = [layer.weight.span for layer in self.run.layout.layers]

        def size(parameters: Floats) -> float:
            return sum(float(np.abs(parameters[span]).sum()) for span in spans)

        start = self.run.timeline.checkpoints[0].state.parameters
        return size(self.run.parameters) / max(size(start), 1e-30)


def dead_units(activation: str, outputs: Floats) -> Array:
    """Which of a layer's units are ReLUs that gave 0 for every row."""
    return np.asarray(~outputs.any(axis=0) & (activation == "relu"))
