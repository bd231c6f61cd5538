"""`Run`: one network being trained, with a past that it can return to."""

import math
import operator
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np

from nnviz import limits
from nnviz.arrays import Array, Floats, Weights
from nnviz.data import sources
from nnviz.data.dataset import Dataset
from nnviz.data.examples import Examples, from_arrays
from nnviz.errors import Cancelled, Diverged, Error
from nnviz.experiment import Experiment
from nnviz.kernel.buffers import Stop
from nnviz.kernel.records import Status
from nnviz.kernel.trainer import COUNTERS, Trainer, TrainingState
from nnviz.training import weights as given_weights
from nnviz.training.initial import initial_parameters
from nnviz.training.lens import Lens
from nnviz.training.timeline import Checkpoint, Event, History, RunState, Timeline, is_live, with_labels

CALL_COST = 8e7  # the work in one kernel call, in the units of `Plan.cost`: about 20 ms
EVENT_COST = 4e5  # what replaying an event costs


class Run:
    """Only one thread may use a run. Any thread may set its `stop`, which raises `Cancelled` in that one."""

    def __init__(
        self,
        experiment: Experiment,
        x: Any = None,
        y: Any = None,
        *,
        data: Examples | Dataset | None = None,
        stop: Stop | None = None,
    ) -> None:
        """Start on the recipe's data, on the arrays x and y, or on `data` that is already loaded."""
        if not isinstance(experiment, Experiment):
            raise Error("Run takes an Experiment, from Experiment.load or Experiment.from_dict.")
        if (x is None) != (y is None):
            raise Error("Give both x and y, or neither.")
        if x is not None:
            data = from_arrays(x, y, experiment.data.task)
            experiment = _for_arrays(experiment)
        self._prepare(experiment, data or sources.load(experiment.data), stop)
        start = TrainingState(
            (0,) * len(COUNTERS), initial_parameters(experiment, self.trainer.evaluator.inputs)[None]
        )
        self.trainer.parameters.unpack(start.buffers)
        self.timeline = Timeline(experiment, [Checkpoint(0, 0, start)])

    def _prepare(self, experiment: Experiment, data: Examples | Dataset, stop: Stop | None) -> None:
        if not (isinstance(data, Dataset) and data.suits(experiment)):
            data = Dataset(data.examples if isinstance(data, Dataset) else data, experiment)
        inputs = len(data.encoder.terms)
        limits.check("The network", experiment.parameter_count(inputs), limits.PARAMETERS, "parameters")
        self.dataset = data
        self._experiment = experiment
        self.stop = stop or Stop()
        self.trainer = Trainer(experiment, inputs, self.stop)
        self._configure(experiment, new_rows=True)
        self._events = 0  # how many of the log's events have been applied
        self._work = 0.0  # since the last checkpoint

    # What it is now

    @property
    def experiment(self) -> Experiment:
        """The recipe at this step, live changes included."""
        return self._experiment

    @property
    def step(self) -> int:
        return self.trainer.progress.step

    @cached_property
    def lens(self) -> Lens:
        return Lens(self.trainer)

    @property
    def steps_per_epoch(self) -> int:
        return -(-len(self.dataset.train[0]) // self.trainer.batch)

    @property
    def diverged(self) -> bool:
        return self.timeline.diverged and self.step == self.timeline.end

    @property
    def history(self) -> History:
        return History(self.trainer.marks.rows.copy(), self.trainer.buckets.rows.copy())

    def loss(self) -> float:
        """The objective: the data loss plus the penalty."""
        return self.data_loss() + self.trainer.evaluator.penalty()

    def data_loss(self) -> float:
        """The loss on every training row, with dropout off."""
        return self.trainer.evaluator.loss(self.trainer.train)

    def test_loss(self) -> float | None:
        return self.trainer.evaluator.loss(self.trainer.test) if len(self.dataset.test[0]) else None

    def score(self, test: bool = False) -> float:
        """Accuracy for a classification and R² for a regression, on the training rows or the test rows."""
        x, y = self.dataset.test if test else self.dataset.train
        return self.dataset.score(self.trainer.evaluator.forward(x), y)

    def predict(self, x: Any) -> Array:
        """Raw inputs in; (rows, outputs) out, in the targets' own units."""
        encoder = self.dataset.encoder
        return encoder.decode(self.trainer.evaluator.forward(encoder.encode_inputs(encoder.raw(x))))

    @property
    def weights(self) -> Weights:
        """Copies of each layer's (W, b)."""
        return self.trainer.parameters.layers()

    @weights.setter
    def weights(self, layers: Iterable[Any]) -> None:
        new = given_weights.packed(layers, self.trainer.parameters.shapes, self.experiment.layers)
        changed = np.flatnonzero(new.view(np.int32) != self.trainer.parameters.pack(1)[0].view(np.int32))
        if len(changed):
            self._record(Event(self.step, self.experiment, (changed.astype(np.int32), new[changed])))

    # Moving in time

    def train(self, steps: int) -> None:
        """Make exactly that many more updates. After a rewind, the logged changes happen again on the way."""
        self.advance(self.step + _whole(steps, "steps", limits.STEPS - self.step))

    def advance(self, until: int, goal: float | None = None, call_cost: float = CALL_COST) -> bool:
        """Go on to that step, or to the first all-rows loss below the goal. True if it met the goal."""
        if self.step < self.timeline.end:
            met = self._goal_step(goal) if goal is not None else None
            if met is not None and self.step < met <= until:
                self._go(met)
                return True
            self._go(min(until, self.timeline.end))
        while self.step < until:
            start = self.step
            cost = self.trainer.network.plan.cost
            stop_at = min(until, start + max(int(call_cost / cost), 1))
            status = self.trainer.advance(stop_at, logging=True, goal=-math.inf if goal is None else goal)
            self.timeline.end = self.step
            if status is Status.DIVERGED or not self._is_finite():
                self._roll_back()
                raise Diverged(
                    f"Training diverged after step {self.step:,}: the loss is no longer a finite number. "
                    "The last finite weights are kept."
                )
            self._count_work((self.step - start) * cost)
            if status is Status.STOPPED:
                raise Cancelled
            if status is Status.GOAL_MET:
                return True
        return False

    def unmet_goal(self) -> float | None:
        """The recipe's `stop_below`, unless the run has met it already and is training on."""
        goal = self.experiment.training.stop_below
        met = None if goal is None else self._goal_step(goal)
        return None if met is not None and met <= self.step else goal

    def _goal_step(self, goal: float) -> int | None:
        """The first step at which the history has a training loss below the goal."""
        marks = self.trainer.marks.rows
        below = marks[marks[:, 1] < goal, 0]
        return int(below[0]) if len(below) else None

    def seek(self, step: int) -> None:
        """Go back, or forward again, to exactly that step."""
        step = _whole(step, "step", self.timeline.end)
        if self.step == self.timeline.end and step != self.step:
            self.timeline.keep(self._checkpoint())  # so that the way back is quick, and exact anywhere
        self._go(step)

    def _go(self, step: int) -> None:
        checkpoint = self.timeline.nearest(step)
        events = self.timeline.events
        if not checkpoint[:2] <= (self.step, self._events) or step < self.step:
            self._restore(checkpoint)
        while True:
            while self._events < len(events) and events[self._events].step == self.step:
                self._apply(events[self._events])
            if self.step == step:
                return
            until = min(step, events[self._events].step) if self._events < len(events) else step
            status = self.trainer.advance(until, logging=False)
            if status is Status.STOPPED:
                raise Cancelled
            if status is Status.DIVERGED:  # rounding on another computer can tip a run over
                raise Diverged(f"Replayed on this computer, the run diverges after step {self.step:,}.")

    def _restore(self, checkpoint: Checkpoint) -> None:
        self._configure(self.timeline.experiment_after(checkpoint.events))
        self.trainer.restore(checkpoint.state)
        self._events = checkpoint.events

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self.step, self._events, self.trainer.state())

    def _count_work(self, work: float) -> None:
        self._work += work
        if self._work >= self.timeline.spacing:
            self.timeline.keep(self._checkpoint())
            self._work = 0

    def _is_finite(self) -> bool:
        if self.trainer.cannot_overflow(self.dataset.largest):
            return True
        return bool(np.isfinite(self.trainer.parameters.buffers[0]).all()) and math.isfinite(self.loss())

    def _roll_back(self) -> None:
        """Find the last finite state by bisection, and end the timeline there."""
        if not self._is_finite():
            good = self.timeline.nearest(max(self.step - 1, 0)).step
            bad = self.step
            while bad - good > 1:
                self._go(middle := (good + bad) // 2)
                good, bad = (middle, bad) if self._is_finite() else (good, middle)
            self._go(good)
        self._cut()
        self.timeline.diverged = True

    # Changing it

    def change(self, experiment: Experiment) -> None:
        """Apply new settings or drawn points to the running network. After a rewind, this branches."""
        if not isinstance(experiment, Experiment):
            raise Error("change takes an Experiment, such as run.experiment.changed({...}).")
        if not is_live(self.experiment, experiment):
            raise Error("A running network cannot change its layers, data or seed. Start a new Run for that.")
        if with_labels(experiment, self.experiment) != self.experiment:
            self._record(Event(self.step, experiment))
        self.timeline.relabel(experiment)
        self._experiment = experiment

    def _record(self, event: Event) -> None:
        self._apply(event)  # first, so that a refused change leaves the future alone
        self._cut()
        self.trainer.marks.forget_after(self.step - 1)  # this step's loss has just changed
        self.timeline.events.append(event)
        self._count_work(EVENT_COST)

    def _cut(self) -> None:
        self.timeline.cut(self.step)
        for log in (self.trainer.marks, self.trainer.buckets):
            log.forget_after(self.step)

    def _apply(self, event: Event) -> None:
        old = self.experiment
        new = event.experiment
        trainer = self.trainer
        batch = trainer.batch
        rows = len(self.dataset.train[0])
        self._configure(new)
        if new.optimizer.kind != old.optimizer.kind:
            trainer.forget_momentum()
        is_resized = trainer.batch != batch or len(self.dataset.train[0]) != rows
        if is_resized or new.training.shuffle != old.training.shuffle:
            trainer.start_epoch()
        if event.weights:
            values: Floats = trainer.parameters.pack(1)
            values[0, event.weights[0]] = event.weights[1]
            trainer.parameters.unpack(values)
        self._events += 1

    def _configure(self, experiment: Experiment, new_rows: bool = False) -> None:
        old = self.experiment.training
        new = experiment.training
        if not self.dataset.suits(experiment):
            self.dataset = Dataset(self.dataset.examples, experiment)
            new_rows = True
        if new_rows or (old.batch_size, old.shuffle) != (new.batch_size, new.shuffle):
            self.trainer.set_data(self.dataset.train, self.dataset.test, new.batch_size, new.shuffle)
        self.trainer.set_rules(experiment)
        self._experiment = experiment

    # As a value

    def state(self) -> RunState:
        timeline = self.timeline.copy()
        timeline.insert(self._checkpoint())
        return RunState(self.dataset.examples, timeline, self.history, self.step)

    @classmethod
    def from_state(cls, state: RunState, stop: Stop | None = None, dataset: Dataset | None = None) -> Self:
        """A run of its own that carries on from the state one. A dataset of the same examples saves work."""
        run = cls.__new__(cls)
        reusable = dataset is not None and dataset.examples is state.examples
        run._prepare(state.experiment, dataset if dataset and reusable else state.examples, stop)
        run.timeline = state.timeline.copy()
        run.trainer.marks.replace(state.history.marks)
        run.trainer.buckets.replace(state.history.buckets)
        run._restore(run.timeline.nearest(state.step))
        return run

    def fork(self) -> Self:
        return self.from_state(self.state(), self.stop, self.dataset)


def _for_arrays(experiment: Experiment) -> Experiment:
    """The recipe without the source that the arrays replace."""
    kept = ("seed", "task", "test_fraction", "standardize", "features")
    data = experiment.data
    settings = {key: data.setting(key) for key in kept[2:4]} if data.source else {}
    return experiment.changed({"data": {key: getattr(data, key) for key in kept} | settings})


def _whole(value: Any, name: str, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise Error(f"{name} should be a whole number, not {value!r}.") from None
    if not 0 <= number <= most:
        raise Error(f"{name} should be from 0 to {most:,}, not {number:,}.")
    return number
