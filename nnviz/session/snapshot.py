"""One moment of a session, as a value that the window can draw at its leisure."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnviz.arrays import Array, spread
from nnviz.data.dataset import Dataset
from nnviz.experiment import Experiment
from nnviz.kernel.buffers import Rows
from nnviz.session.session import Session
from nnviz.training.lesson import Lesson
from nnviz.training.run import Run
from nnviz.training.timeline import Event, History

Probe = Callable[[Session], Any]  # a view's question, which the worker answers


class Metrics(NamedTuple):
    loss: float = math.nan
    score: float = math.nan
    test_loss: float = math.nan
    test_score: float = math.nan
    penalty: float = 0.0
    exact: bool = True  # False if they come from a sample, because all rows would take too long


@dataclass(frozen=True, eq=False)
class Snapshot:
    serial: int  # of the last command that it reflects
    ready: bool  # the kernel is loaded
    experiment: Experiment
    dataset: Dataset
    step: int
    end: int
    steps_per_epoch: int
    playing: bool
    diverged: bool
    speed: float
    instant: bool
    metrics: Metrics
    history: History
    start: Experiment
    events: tuple[Event, ...]
    traces: tuple[Array, ...]
    lesson: Lesson | None
    draft: Lesson | None
    can_undo: bool
    can_redo: bool
    identity: int
    revision: int
    answers: Mapping[str, Any]

    @property
    def place(self) -> tuple[int, int]:
        """Which document this is, and which of its scenes."""
        return self.identity, self.lesson.current if self.lesson else -1


def take(session: Session, serial: int, ready: bool, probes: Mapping[str, Probe]) -> Snapshot:
    run = session.run
    playing = session.until is not None
    with np.errstate(all="ignore"):  # a run on the brink of diverging is worth drawing too
        metrics = _measure(run, budget=1 if playing else 50) if ready else Metrics()
        answers = {name: probe(session) for name, probe in probes.items()} if ready else {}
    return Snapshot(
        serial=serial,
        ready=ready,
        experiment=run.experiment,
        dataset=run.dataset,
        step=run.step,
        end=run.timeline.end,
        steps_per_epoch=run.steps_per_epoch,
        playing=playing,
        diverged=run.diverged,
        speed=session.speed,
        instant=session.instant,
        metrics=metrics,
        history=run.history,
        start=run.timeline.start,
        events=tuple(run.timeline.events),
        traces=session.traces,
        lesson=session.lesson,
        draft=session.draft,
        can_undo=bool(session.past),
        can_redo=bool(session.future),
        identity=session.identity,
        revision=session.revision,
        answers=answers,
    )


def _measure(run: Run, budget: float) -> Metrics:
    evaluator = run.trainer.evaluator
    most = min(run.lens.affordable_rows(budget), int(2500 * budget))
    figures = []
    for x, y in (run.dataset.train, run.dataset.test):
        if len(x) > most:
            rows = spread(len(x), most)
            x = x.take(rows, axis=0)
            y = y.take(rows, axis=0)
        loss, outputs = evaluator.loss_and_outputs(Rows(x, y)) if len(x) else (math.nan, y)
        figures += [loss, run.dataset.score(outputs, y)]
    exact = max(len(run.dataset.train[0]), len(run.dataset.test[0])) <= most
    return Metrics._make([*figures, evaluator.penalty(), exact])
