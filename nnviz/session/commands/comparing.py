"""Pins, and the plans for work that is done on copies: seeds, sweeps and races."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nnviz import limits
from nnviz.analysis import probes, sweep
from nnviz.data.dataset import Dataset
from nnviz.errors import Error
from nnviz.experiment import Experiment
from nnviz.session.session import Session, Whereabouts
from nnviz.training.state import Pin, between
from nnviz.training.timeline import with_labels


class Batch(NamedTuple):
    """Many runs of one design, as far as they have got."""

    place: Whereabouts
    design: Experiment
    dataset: Dataset
    trials: list[sweep.Trial]
    outcomes: list[sweep.Outcome]
    varied: Mapping[str, Sequence[Any]]

    def is_outdated(self, now: Experiment) -> bool:
        """Whether the run on screen is no longer one of this kind."""
        differing = sweep.differences([self.design, with_labels(now, self.design)])
        return bool(differing.keys() - {"seed", *self.varied})


def pin(session: Session) -> None:
    run = session.run
    if len(run.pins) >= limits.PINS:
        raise Error(f"{limits.PINS} runs are pinned, which is the most. Clear them to pin others.")
    curve = between(run.history.curve, 0, run.step)
    run.pins = (*run.pins, Pin(run.experiment, curve, run.data_loss(), probes.small_fit(run)))


def clear_pins(session: Session) -> str | None:
    if not session.run.pins:
        return None
    with session.undoable(of_pins=True):
        session.run.pins = ()
    return "The pins are cleared. Undo brings them back."


def plan_sweep(session: Session, varied: Mapping[str, Sequence[Any]], seeds: int) -> Batch:
    run = session.run
    return Batch(
        session.place, run.experiment, run.dataset, sweep.grid(run.experiment, varied, seeds), [], varied
    )


def plan_race(session: Session, what: str) -> Batch:
    run = session.run
    start = run.fork()
    start.seek(0)
    trials = sweep.race(run.experiment, start.parameters, what)
    if not trials:
        raise Error("Add a hidden layer first: it is the hidden layers' activations that race.")
    return Batch(session.place, run.experiment, run.dataset, trials, [], {})


def adopt(session: Session, batch: Batch, trial: sweep.Trial) -> None:
    """Make one of the runs the user's own, finished."""
    if batch.place == session.place:
        dataset = sweep.examples_for(trial, batch.design, batch.dataset)
        session.restart(trial.experiment, dataset, from_seed=True)
        session.playback.finish(session.run)
