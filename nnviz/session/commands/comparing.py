"""Pins, and the plans for work that is done on copies: seeds, sweeps and races."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nnviz import limits
from nnviz.analysis import probes, race, sweep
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
        varied = {"seed", *self.design.spelled_out({key: values[0] for key, values in self.varied.items()})}
        return any(path not in varied and path.partition(".")[0] not in varied for path in differing)


def pin(session: Session) -> None:
    run = session.run
    if len(run.pins) >= limits.PINS:
        raise Error(f"{limits.PINS} runs are pinned, which is the most. Clear them to pin others.")
    curve = between(run.history.curve, 0, run.step)
    run.pins = (*run.pins, Pin(run.experiment, curve, run.results(), probes.small_fit(run)))


def clear_pins(session: Session) -> str | None:
    if not session.run.pins:
        return None
    with session.undoable(of_pins=True):
        session.run.pins = ()
    return "The pins are cleared. Undo brings them back."


def plan_sweep(session: Session, varied: Mapping[str, Sequence[Any]], seeds: int, folds: int = 0) -> Batch:
    run = session.run
    return Batch(
        session.place,
        run.experiment,
        run.dataset,
        sweep.grid(run.experiment, varied, seeds, folds),
        [],
        varied,
    )


def plan_views_sweep(session: Session) -> Batch:
    view = session.run.experiment.view
    return plan_sweep(session, sweep.varied_in(view), view.sweep_seeds, view.sweep_folds)


def plan_seeds(session: Session, count: int) -> Batch:
    run = session.run
    if not (run.experiment.view.redraw and can_redraw(run.experiment)):
        return plan_sweep(session, {}, count)
    trials = sweep.redrawn(run.experiment, count)
    return Batch(session.place, run.experiment, run.dataset, trials, [], {"data.seed": range(count)})


def can_redraw(experiment: Experiment) -> bool:
    return experiment.data.is_sampled and not experiment.data.edits


def plan_race(session: Session, what: str) -> Batch:
    run = session.run
    start = run.fork()
    start.seek(0)
    trials = race.entrants(run.experiment, start.parameters, what)
    return Batch(session.place, run.experiment, run.dataset, trials, [], {})


def adopt(session: Session, batch: Batch, trial: sweep.Trial) -> None:
    """Make one of the runs the user's own, finished."""
    if batch.place == session.place:
        dataset = sweep.examples_for(trial, batch.design, batch.dataset)
        session.restart(trial.experiment, dataset, from_seed=True)
        session.playback.finish(session.run)
