"""`Run`: one network being trained, with a past that it can return to."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np

from nnviz import limits
from nnviz.arrays import Floats, Weights
from nnviz.data import given, sources
from nnviz.data.dataset import Dataset, in_use_with
from nnviz.data.examples import Examples
from nnviz.errors import Cancelled, Diverged, Error
from nnviz.experiment import Experiment
from nnviz.experiment.sections import PREPARING_KEYS
from nnviz.kernel.buffers import Stop
from nnviz.kernel.records import Curve, Status
from nnviz.kernel.trainer import TrainingState
from nnviz.training import weights as forms
from nnviz.training.guards import exclusive, uninterrupted
from nnviz.training.initial import initial_parameters
from nnviz.training.learner import Learner
from nnviz.training.state import Authorship, Pin, RunState, best_step, between
from nnviz.training.timeline import Assignment, Checkpoint, Event, Timeline, is_live, with_labels

# In the units of `Plan.cost`.
CALL_COST = 8e7  # one kernel call: about 20 ms
REPORT_COST = 4e8  # between two reports of progress
EVENT_COST = 4e5  # replaying an event


class Run(Learner):
    def __init__(
        self,
        experiment: Experiment,
        x: Any = None,
        y: Any = None,
        *,
        data: Examples | Dataset | None = None,
        parameters: Floats | None = None,
        stop: Stop | None = None,
    ) -> None:
        """Start on the recipe's data, on the arrays x and y, or on `data` that is already loaded.

        The first weights come from the seed, unless packed `parameters` are given.
        """
        if not isinstance(experiment, Experiment):
            raise Error("Run takes an Experiment, from Experiment.load or Experiment.from_dict.")
        if (x is None) != (y is None) and (x is None or experiment.data.task != "reconstruction"):
            raise Error("Give both x and y, or neither.")
        if x is not None:
            experiment = _for_arrays(experiment)
            data = sources.for_design(given.examples(x, y, experiment.data), experiment)
        if isinstance(data, Dataset):
            dataset = data.suited_to(experiment)
        else:
            dataset = Dataset(data or sources.load_for(experiment), experiment)
        super().__init__(experiment, dataset, stop)
        self._start_from(parameters)

    def _start_from(self, parameters: Floats | None) -> None:
        if parameters is None:
            parameters = initial_parameters(self.experiment, self.layout)
        start = TrainingState.starting_from(parameters)
        self._trainer.parameters.unpack(start.buffers)
        self._begin(Timeline(self.experiment, [Checkpoint(0, 0, start)]), (), Authorship())

    @exclusive
    def start_afresh(self, seed: int) -> None:
        """Become a new run from that seed. For a small network, making one takes as long as training it."""
        self._experiment = self.experiment.model_copy(update={"seed": seed})
        self._trainer.start_afresh(seed)
        self._start_from(None)

    def _begin(self, timeline: Timeline, pins: tuple[Pin, ...], authorship: Authorship) -> None:
        self.timeline = timeline
        # These two are saved with the run, and mean nothing to its training.
        self.pins = pins
        self.authorship = authorship
        self._events = 0  # how many of the log's events have been applied
        self._work = 0.0  # since the last checkpoint

    @property
    @exclusive
    def diverged(self) -> bool:
        return self.timeline.diverged and self.step == self.timeline.end

    # Moving in time

    @exclusive
    def train(self, steps: int, progress: Callable[[Self], object] | None = None) -> None:
        """Make exactly that many more updates. After a rewind, the logged changes happen again on the way.

        `progress` is called with the run about ten times a second, and at the end.
        """
        remaining = _whole(steps, "steps", limits.STEPS - self.step)
        if progress is None:
            self.advance(self.step + remaining)
            return
        if not callable(progress):
            raise Error("progress should be a function that takes the run.")
        while remaining:
            count = min(remaining, self.steps_costing(REPORT_COST))
            self.advance(self.step + count)
            remaining -= count
            progress(self)

    def steps_costing(self, work: float) -> int:
        return max(int(work / self.step_cost), 1)

    @exclusive
    def advance(self, until: int, goal: float | None = None, call_cost: float = CALL_COST) -> bool:
        """Go on to that step, or to the first all-rows loss below the goal. True if it met the goal."""
        if self.step < self.timeline.end:
            met = self._goal_step(goal)
            is_on_the_way = self.step < met <= until
            with uninterrupted():
                self._go(int(met) if is_on_the_way else min(until, self.timeline.end))
            if is_on_the_way:
                return True
        while self.step < until:
            with uninterrupted():
                status = self._train_on(min(until, self.step + self.steps_costing(call_cost)), goal)
            if status is Status.STOPPED:
                raise Cancelled
            if status is Status.GOAL_MET:
                return True
        return False

    def _train_on(self, until: int, goal: float | None) -> Status:
        """One call of the kernel, from the end of the timeline."""
        self.dataset.require_points()
        start = self.step
        status = self._trainer.advance(until, logging=True, goal=-math.inf if goal is None else goal)
        self.timeline.end = self.step
        if status is Status.DIVERGED or not self._is_finite():
            self._roll_back()
            raise Diverged(
                f"Training diverged after step {self.step:,}: the loss is no longer a finite number. "
                "The last finite weights are kept."
            )
        self._count_work((self.step - start) * self.step_cost)
        return status

    @exclusive
    def unmet_goal(self) -> float | None:
        """The recipe's `stop_below`, unless the run has met it already and is training on."""
        goal = self.experiment.training.stop_below
        return goal if self._goal_step(goal) > self.step else None

    @property
    def has_ended(self) -> bool:
        """Whether it has been trained as far as Play goes by itself."""
        last = min(self.experiment.last_step, self._goal_step(self.experiment.training.stop_below))
        return self.timeline.diverged or self.timeline.end >= max(last, 1)

    def _goal_step(self, goal: float | None) -> float:
        """The first step at which the history has a training loss below the goal, or else infinity."""
        if goal is None:
            return math.inf
        curve = Curve(*self._trainer.curve.rows.T)
        return float(curve.step[curve.loss < goal].min(initial=math.inf))

    @exclusive
    def seek(self, step: int) -> None:
        """Go back, or forward again, to exactly that step."""
        step = _whole(step, "step", self.timeline.end)
        with uninterrupted():
            if self.step == self.timeline.end and step != self.step:
                self.timeline.keep(self._checkpoint())  # so that the way back is quick, and exact anywhere
            self._go(step)

    @exclusive
    def keep_best(self) -> None:
        """If the recipe asks for that, rewind to the step with the lowest validation loss."""
        if not self.experiment.training.keep_best:
            return
        curve = between(self.history.curve, 0, self.step)
        best = best_step(curve)
        if best is not None and not (self.validation_loss() or 0) < np.nanmin(curve.validation_loss):
            self.seek(best)

    def _go(self, step: int) -> None:
        checkpoint = self.timeline.nearest(step)
        events = self.timeline.events
        if step < self.step or (self.step, self._events) < checkpoint.moment:
            self._restore(checkpoint)
        while True:
            while self._events < len(events) and events[self._events].step == self.step:
                self._apply(events[self._events])
            if self.step == step:
                return
            until = min(step, events[self._events].step) if self._events < len(events) else step
            status = self._trainer.advance(until, logging=False)
            if status is Status.STOPPED:
                raise Cancelled
            if status is Status.DIVERGED:  # rounding on another computer can tip a run over
                raise Diverged(f"Replayed on this computer, the run diverges after step {self.step:,}.")

    def _restore(self, checkpoint: Checkpoint) -> None:
        self._configure(self.timeline.experiment_after(checkpoint.events))
        self._trainer.restore(checkpoint.state)
        self._events = checkpoint.events

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self.step, self._events, self._trainer.state())

    def _count_work(self, work: float) -> None:
        self._work += work
        if self._work >= self.timeline.spacing:
            self._work = 0
            if self.timeline.keep(self._checkpoint()):
                self.timeline.spacing *= 2

    def _is_finite(self) -> bool:
        if self._trainer.cannot_overflow(self.dataset.largest):
            return True
        return math.isfinite(self._trainer.largest_parameter()) and math.isfinite(self.loss())

    def _roll_back(self) -> None:
        """Find the last finite state by bisection, and end the timeline there."""
        with self._trainer.unstoppable():
            if not self._is_finite():
                good = self.timeline.nearest(max(self.step - 1, 0)).step
                bad = self.step
                while bad - good > 1:
                    middle = (good + bad) // 2
                    self._go(middle)
                    if self._is_finite():
                        good = middle
                    else:
                        bad = middle
                self._go(good)
        self._cut()
        self.timeline.diverged = True

    # Changing it

    @exclusive
    def change(self, experiment: Experiment) -> None:
        """Apply new settings or drawn points to the running network. After a rewind, this branches."""
        if not isinstance(experiment, Experiment):
            raise Error("change takes an Experiment, such as run.experiment.changed({...}).")
        if not is_live(self.experiment, experiment):
            raise Error("A running network cannot change its layers, data or seed. Start a new Run for that.")
        with uninterrupted():
            if with_labels(experiment, self.experiment) != self.experiment:
                self._record(Event(self.step, experiment))
            self.timeline.relabel(experiment)
            self._experiment = experiment

    @property
    @exclusive
    def weights(self) -> Weights:
        """Copies of each layer's (W, b)."""
        return self._trainer.parameters.layers()

    @weights.setter
    @exclusive
    def weights(self, layers: Iterable[Any]) -> None:
        self.assign(forms.from_pairs(layers, self.parameters, self.layout))

    @property
    def tensors(self) -> dict[str, Floats]:
        """Copies by name, in PyTorch's layouts. Assign any of them."""
        return forms.as_tensors(self.parameters, self.layout)

    @tensors.setter
    @exclusive
    def tensors(self, tensors: Mapping[str, Any]) -> None:
        self.assign(forms.from_tensors(tensors, self.parameters, self.layout))

    @exclusive
    def assign(self, parameters: Floats) -> None:
        """Take these packed parameters from this step on. After a rewind, this branches."""
        changed = np.flatnonzero(parameters.view(np.int32) != self.parameters.view(np.int32))
        if len(changed):
            assignment = Assignment(changed.astype(np.int32), parameters[changed])
            with uninterrupted():
                self._record(Event(self.step, self.experiment, assignment))

    def _record(self, event: Event) -> None:
        self._apply(event)  # first, so that a refused change leaves the future alone
        self._cut()
        self._trainer.curve.forget_after(self.step - 1)  # this step's loss has just changed
        self.timeline.add(event)
        self._count_work(EVENT_COST)

    def _cut(self) -> None:
        self.timeline.cut(self.step)
        self._trainer.curve.forget_after(self.step)
        self._trainer.buckets.forget_after(self.step)

    def _apply(self, event: Event) -> None:
        old = self.experiment
        old_batching = self._batching()
        self._configure(event.experiment)
        pairs = zip(old.layers, self.experiment.layers, strict=True)
        has_thawed = any(before.frozen and not after.frozen for before, after in pairs)
        if has_thawed or self.experiment.optimizer.kind != old.optimizer.kind:
            self._trainer.forget_momentum()
        if self._batching() != old_batching:
            self._trainer.start_epoch()
        if event.weights:
            parameters = self.parameters
            parameters[event.weights.positions] = event.weights.values
            self._trainer.parameters.unpack(parameters[None])
        self._events += 1

    def _batching(self) -> tuple[int, int, bool]:
        return self.batch_size, len(self.dataset.train[0]), self.experiment.training.shuffle

    # As a value

    @exclusive
    def state(self) -> RunState:
        timeline = self.timeline.copy()
        timeline.keep(self._checkpoint())
        dataset = self.dataset
        return RunState(
            dataset.examples,
            dataset.preparation,
            timeline,
            self.history,
            self.step,
            self.pins,
            self.authorship,
        )

    @classmethod
    def from_state(cls, state: RunState, stop: Stop | None = None, dataset: Dataset | None = None) -> Self:
        """A run of its own that carries on from the state. A dataset of the same rows saves work."""
        dataset = dataset or in_use_with(state.preparation)
        if dataset and dataset.preparation is state.preparation and dataset.examples is state.examples:
            dataset = dataset.suited_to(state.experiment)
        else:
            dataset = Dataset(state.examples, state.experiment, state.preparation)
        run = cls.__new__(cls)
        Learner.__init__(run, state.experiment, dataset, stop)
        run._begin(state.timeline.copy(), state.pins, state.authorship)
        run._trainer.curve.replace(state.history.points)
        run._trainer.buckets.replace(state.history.buckets)
        run._restore(run.timeline.nearest(state.step))
        return run

    @exclusive
    def fork(self) -> Self:
        """An independent copy, with a stop flag of its own."""
        return self.from_state(self.state(), dataset=self.dataset)


def _for_arrays(experiment: Experiment) -> Experiment:
    """The recipe without the source that the arrays replace."""
    data = experiment.data
    kept = {key: getattr(data, key) for key in ("seed", "task", "shape", "missing", *PREPARING_KEYS)}
    if data.source:
        kept |= {key: data.setting(key) for key in ("test_fraction", "standardize")}
    return experiment.changed({"data": kept})


def _whole(value: Any, name: str, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise Error(f"{name} should be a whole number, not {value!r}.") from None
    if not 0 <= number <= most:
        raise Error(f"{name} should be from 0 to {most:,}, not {number:,}.")
    return number
