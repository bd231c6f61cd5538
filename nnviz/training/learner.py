"""A network with its data and its settings, as it is now. `Run` adds its past."""

import math
import threading
from functools import cached_property
from typing import Any

import numpy as np

from nnviz.arrays import Array, Doubles, Floats
from nnviz.data import given
from nnviz.data.dataset import Dataset
from nnviz.errors import Error
from nnviz.experiment import Experiment
from nnviz.kernel import plan, target
from nnviz.kernel.buffers import Rows, Stop
from nnviz.kernel.records import Status
from nnviz.kernel.trainer import Trainer
from nnviz.training.guards import exclusive
from nnviz.training.initial import initial_parameters
from nnviz.training.lens import Lens
from nnviz.training.state import History, Results

PREDICTION_CELLS = 4_000_000  # encoded at a time, however many rows are asked about


def _class_weights(experiment: Experiment, dataset: Dataset) -> Floats | None:
    """Such that every class weighs the same over the training rows, and the average row weighs 1."""
    if not experiment.training.balance:
        return None
    if not dataset.examples.classes:
        raise Error(
            'training.balance: this is for classes. If the targets are, set data.task to "classification".'
        )
    counts = dataset.class_counts
    weights: Floats = (counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)).astype(np.float32)
    return weights


def step_cost_of(experiment: Experiment, dataset: Dataset) -> float:
    """About what `Learner.step_cost` would be, without building one."""
    rows = len(dataset.train[0])
    batch = min(experiment.training.batch_size or rows, rows)
    return plan.choose(experiment.layout(dataset.input_shape), batch, target.current().lanes).cost


class Learner:
    """Threads take turns at it. Any of them may set `stop`, which raises `Cancelled` in the one at work."""

    def __init__(self, experiment: Experiment, dataset: Dataset, stop: Stop | None) -> None:
        self.lock = threading.RLock()
        self.stop = stop or Stop()
        self.dataset = dataset
        self.layout = experiment.layout(dataset.input_shape)
        self._experiment = experiment
        self._trainer = Trainer(experiment, self.layout, self.stop)
        self._hand_over_data(dataset, experiment)
        if dataset.examples.classes:
            self._trainer.evaluator.count_right_answers(dataset.encoder.threshold)
        self._trainer.set_rules(experiment, _class_weights(experiment, dataset))

    @staticmethod
    def fresh(experiment: Experiment, dataset: Dataset, stop: Stop) -> Learner:
        learner = Learner(experiment, dataset, stop)
        learner._trainer.parameters.unpack(initial_parameters(experiment, learner.layout)[None])
        return learner

    def train_unrecorded(self) -> bool:
        """For a trial: to where Play would pause, with the same weights but no past. False if it diverges."""
        training = self.experiment.training
        goal = training.stop_below
        status = self._trainer.advance(training.steps, logging=goal is not None, goal=goal or 0)
        self.stop.check()
        return status is not Status.DIVERGED and math.isfinite(self._trainer.largest_parameter())

    def _hand_over_data(self, dataset: Dataset, experiment: Experiment) -> None:
        training = experiment.training
        self._trainer.set_data(
            dataset.train, dataset.validation, dataset.test, training.batch_size, training.shuffle
        )
        self.dataset = dataset

    def _configure(self, experiment: Experiment) -> None:
        """Take on other settings, or other drawn points."""
        old = self.experiment.training
        new = experiment.training
        dataset = self.dataset.suited_to(experiment)
        class_weights = _class_weights(experiment, dataset)
        if dataset is not self.dataset or old.batch_size != new.batch_size or old.shuffle != new.shuffle:
            self._hand_over_data(dataset, experiment)
        self._trainer.set_rules(experiment, class_weights)
        self._trainer.evaluator.record.threshold = dataset.encoder.threshold
        self._experiment = experiment

    @property
    def experiment(self) -> Experiment:
        """The recipe at this step, live changes included."""
        return self._experiment

    @property
    def step(self) -> int:
        return self._trainer.progress.step

    @property
    def batch_size(self) -> int:
        return self._trainer.batch

    @property
    def steps_per_epoch(self) -> int:
        whole, rest = divmod(len(self.dataset.train[0]), self.batch_size)
        return whole + (rest > (1 if self.layout.has_batch_norm else 0))

    @property
    def step_cost(self) -> float:
        """The work in one step, in the units of `Plan.cost`. It depends on shapes, and never on timing."""
        return self._trainer.network.plan.cost

    @property
    def measurement_cost(self) -> float:
        """The work in one point of the loss curve."""
        return self._trainer.steps_per_measurement * self.step_cost

    @cached_property
    def lens(self) -> Lens:
        return Lens(self._trainer)

    @property
    @exclusive
    def history(self) -> History:
        return History(self._trainer.curve.rows.copy(), self._trainer.buckets.rows.copy())

    @property
    @exclusive
    def parameters(self) -> Floats:
        """A copy of them all, packed as the layout says."""
        packed: Floats = self._trainer.parameters.pack(1)[0]
        return packed

    @exclusive
    def loss(self) -> float:
        """The objective: the data loss plus the penalty."""
        return self.data_loss() + self.penalty()

    @exclusive
    def data_loss(self) -> float:
        """The loss on every training row, with dropout off."""
        return self._trainer.evaluator.loss(self._trainer.train)

    @exclusive
    def test_loss(self) -> float | None:
        if not len(self.dataset.test_rows):
            return None
        return self._trainer.evaluator.loss(self._trainer.test)

    @exclusive
    def validation_loss(self) -> float | None:
        if not len(self.dataset.validation_rows):
            return None
        return self._trainer.evaluator.loss(self._trainer.validation)

    @exclusive
    def results(self) -> Results:
        """The data loss and the score on each part of the rows."""
        values: list[float] = []
        for x, y in (self.dataset.train, self.dataset.validation, self.dataset.test):
            loss, outputs = self.loss_and_outputs(x, y) if len(x) else (math.nan, y)
            values += [loss, self.dataset.score(outputs, y)]
        return Results(*values)

    @exclusive
    def penalty(self) -> float:
        return self._trainer.evaluator.penalty()

    @exclusive
    def score(self, test: bool = False) -> float:
        """Accuracy for a classification and R² for a regression, on the training rows or the test rows."""
        x, y = self.dataset.test if test else self.dataset.train
        return self.dataset.score(self.forward(x), y)

    @exclusive
    def forward(self, x: Floats) -> Floats:
        """What the output layer gives for encoded inputs."""
        return self._trainer.evaluator.forward(x)

    @exclusive
    def loss_and_outputs(self, x: Floats, y: Floats) -> tuple[float, Floats]:
        """Both from one pass over encoded rows."""
        return self._trainer.evaluator.loss_and_outputs(Rows(x, y))

    @exclusive
    def predict(self, x: Any) -> Array:
        """Raw inputs in; (rows, outputs) out, in the targets' own units."""
        return self.answer(given.inputs(x, self.dataset.encoder))

    @exclusive
    def answer(self, raw: Doubles) -> Array:
        """The same, for inputs that are already numbers."""
        encoder = self.dataset.encoder
        outputs = np.empty((len(raw), self.layout.outputs), np.float32)
        rows = max(PREDICTION_CELLS // self.layout.inputs, 1)
        for start in range(0, len(raw), rows):
            block = slice(start, start + rows)
            outputs[block] = self.forward(encoder.encode_inputs(raw[block]))
        return encoder.decode(outputs)
