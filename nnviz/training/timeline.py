"""A run's past: a start, a log of events, and checkpoints from which any step can be replayed."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from nnviz.arrays import Array, Floats
from nnviz.data.examples import Examples
from nnviz.experiment import Experiment
from nnviz.kernel.trainer import TrainingState

CHECKPOINT_BYTES = 32_000_000
CHECKPOINT_COUNT = 4096
FIRST_SPACING = 2e7  # work between checkpoints, in the units of `Plan.cost`: about 5 ms


class Event(NamedTuple):
    """Something done to the run at a step: new settings, or new values for some parameters."""

    step: int
    experiment: Experiment  # as it stands from here on
    weights: tuple[Array, Floats] | None = None  # positions in the packed parameters, and their values


class Checkpoint(NamedTuple):
    step: int
    events: int  # how many of the log's events it already includes
    state: TrainingState


@dataclass
class Timeline:
    start: Experiment
    checkpoints: list[Checkpoint]
    events: list[Event] = field(default_factory=list)
    end: int = 0  # the furthest step reached
    diverged: bool = False  # the step after `end` blows up
    spacing: float = FIRST_SPACING

    def copy(self) -> "Timeline":
        return replace(self, checkpoints=list(self.checkpoints), events=list(self.events))

    def experiment_after(self, events: int) -> Experiment:
        return self.events[events - 1].experiment if events else self.start

    def nearest(self, step: int) -> Checkpoint:
        """The last checkpoint that is not after the step."""
        return self.checkpoints[bisect_right(self.checkpoints, step, key=lambda kept: kept.step) - 1]

    def insert(self, checkpoint: Checkpoint) -> None:
        place = bisect_right(self.checkpoints, checkpoint[:2], key=lambda kept: kept[:2])
        if self.checkpoints[place - 1][:2] != checkpoint[:2]:
            self.checkpoints.insert(place, checkpoint)

    def keep(self, checkpoint: Checkpoint) -> None:
        """Add the newest checkpoint. Past the budget, every other one goes and the spacing doubles."""
        self.insert(checkpoint)
        if len(self.checkpoints) > min(CHECKPOINT_BYTES // checkpoint.state.buffers.nbytes, CHECKPOINT_COUNT):
            self.checkpoints[1:] = self.checkpoints[:0:-2][::-1]
            self.spacing *= 2

    def cut(self, step: int) -> None:
        """Forget everything after the step."""
        del self.checkpoints[bisect_right(self.checkpoints, step, key=lambda kept: kept.step) :]
        del self.events[bisect_right(self.events, step, key=lambda event: event.step) :]
        self.end = step
        self.diverged = False

    def relabel(self, source: Experiment) -> None:
        """Take over what does not affect the weights. That belongs to the whole run, not to a step."""
        self.start = with_labels(self.start, source)
        self.events = [
            event._replace(experiment=with_labels(event.experiment, source)) for event in self.events
        ]


def _labels(experiment: Experiment) -> tuple[dict[str, Any], dict[str, Any]]:
    training = experiment.training
    return (
        {"title": experiment.title, "notes": experiment.notes, "view": experiment.view},
        {"steps": training.steps, "stop_below": training.stop_below},
    )


def with_labels(experiment: Experiment, source: Experiment) -> Experiment:
    """The experiment with the source's title, notes, view and stopping point."""
    outer, inner = _labels(source)
    if (outer, inner) == _labels(experiment):
        return experiment
    return experiment.model_copy(update={**outer, "training": experiment.training.model_copy(update=inner)})


def is_live(old: Experiment, new: Experiment) -> bool:
    """Whether a running network can take the change, rather than start again."""
    same_data = all(value == getattr(new.data, key) for key, value in old.data if key != "edits")
    return same_data and old.layers == new.layers and old.seed == new.seed


class History(NamedTuple):
    marks: Array  # step, training loss, test loss, penalty, rate; on all rows, without dropout
    buckets: Array  # last step, and the lowest, mean and highest batch loss since the bucket before


@dataclass(frozen=True, eq=False)
class RunState:
    """A whole run as a value: what undo keeps, what a background job starts from, and what a file holds."""

    examples: Examples
    timeline: Timeline  # with a checkpoint at `step`
    history: History
    step: int

    @property
    def experiment(self) -> Experiment:
        return self.timeline.experiment_after(self.timeline.nearest(self.step).events)
