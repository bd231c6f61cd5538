"""A run's past: a start, a log of events, and checkpoints from which any step can be replayed."""

import copy
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any, NamedTuple

from nnviz.arrays import Array, Floats
from nnviz.experiment import Experiment, Layer
from nnviz.kernel.trainer import TrainingState

CHECKPOINT_BYTES = 32_000_000
CHECKPOINT_COUNT = 4096
FIRST_SPACING = 2e7  # work between checkpoints, in the units of `Plan.cost`: about 5 ms


class Assignment(NamedTuple):
    positions: Array  # in the packed parameters
    values: Floats


class Event(NamedTuple):
    """Something done to the run at a step: new settings, or new values for some parameters."""

    step: int
    experiment: Experiment  # as it stands from here on
    weights: Assignment | None = None


class Checkpoint(NamedTuple):
    step: int
    events: int  # how many of the log's events it already includes
    state: TrainingState

    @property
    def moment(self) -> tuple[int, int]:
        """Checkpoints are in the order of this."""
        return self.step, self.events


class Timeline:
    def __init__(
        self, start: Experiment, checkpoints: list[Checkpoint], events: Iterable[Event] = ()
    ) -> None:
        self.start = start
        self.events = list(events)
        self.edits = 0  # counts the events that were added, even those since cut
        self.end = checkpoints[-1].step  # the furthest step reached
        self.diverged = False  # the step after `end` blows up
        self.spacing = FIRST_SPACING
        self._hold(checkpoints)

    def _hold(self, checkpoints: list[Checkpoint]) -> None:
        self.checkpoints = checkpoints
        self._bytes = sum(kept.state.buffers.nbytes for kept in checkpoints)

    def copy(self) -> Timeline:
        other = copy.copy(self)
        other.checkpoints = list(self.checkpoints)
        other.events = list(self.events)
        return other

    def add(self, event: Event) -> None:
        self.events.append(event)
        self.edits += 1

    def experiment_after(self, events: int) -> Experiment:
        return self.events[events - 1].experiment if events else self.start

    def experiments(self, step: int) -> list[Experiment]:
        """Each that has been in force up to the step, in order."""
        return [self.start, *(event.experiment for event in self.events if event.step <= step)]

    def _count_up_to(self, step: int) -> int:
        return bisect_right(self.checkpoints, step, key=lambda kept: kept.step)

    def nearest(self, step: int) -> Checkpoint:
        """The last checkpoint that is not after the step."""
        return self.checkpoints[self._count_up_to(step) - 1]

    def keep(self, checkpoint: Checkpoint) -> bool:
        """Add a checkpoint. True if others had to go, to stay within the budget.

        The first, the last and this one stay, whatever their size.
        """
        place = bisect_right(self.checkpoints, checkpoint.moment, key=lambda kept: kept.moment)
        if self.checkpoints[place - 1].moment != checkpoint.moment:
            self.checkpoints.insert(place, checkpoint)
            self._bytes += checkpoint.state.buffers.nbytes
        count = len(self.checkpoints)
        while self._bytes > CHECKPOINT_BYTES or len(self.checkpoints) > CHECKPOINT_COUNT:
            needed = {self.checkpoints[0].moment, self.checkpoints[-1].moment, checkpoint.moment}
            spare = [kept.moment for kept in self.checkpoints if kept.moment not in needed]
            if not spare:
                break
            every_other = set(spare[::-2])
            self._hold([kept for kept in self.checkpoints if kept.moment not in every_other])
        return len(self.checkpoints) < count

    def cut(self, step: int) -> None:
        """Forget everything after the step."""
        if self.checkpoints[-1].step > step:
            self._hold(self.checkpoints[: self._count_up_to(step)])
        del self.events[bisect_right(self.events, step, key=lambda event: event.step) :]
        self.end = step
        self.diverged = False

    def relabel(self, source: Experiment) -> None:
        """Take over what does not affect the weights. That belongs to the whole run, not to a step."""
        if _labels(self.start) != _labels(source):
            self.start = with_labels(self.start, source)
            self.events = [
                event._replace(experiment=with_labels(event.experiment, source)) for event in self.events
            ]


def _labels(experiment: Experiment) -> tuple[dict[str, Any], dict[str, Any]]:
    training = experiment.training
    return (
        experiment.description,
        {"steps": training.steps, "stop_below": training.stop_below, "keep_best": training.keep_best},
    )


def with_labels(experiment: Experiment, source: Experiment) -> Experiment:
    """The experiment with the source's description and stopping point."""
    outer, inner = _labels(source)
    if (outer, inner) == _labels(experiment):
        return experiment
    return experiment.model_copy(update={**outer, "training": experiment.training.model_copy(update=inner)})


def is_live(old: Experiment, new: Experiment) -> bool:
    """Whether a running network can take the change, rather than start again."""
    has_same_layers = old.layers == new.layers or _thawed(old) == _thawed(new)
    return old.data.equals_but_for_edits(new.data) and has_same_layers and old.seed == new.seed


def _thawed(experiment: Experiment) -> list[Layer]:
    return [layer.model_copy(update={"frozen": False}) for layer in experiment.layers]


def only_trains_longer(old: Experiment, new: Experiment) -> bool:
    return new.training.steps > old.training.steps and with_labels(new, old) == old
