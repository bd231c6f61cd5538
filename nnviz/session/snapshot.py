"""One moment of a session, as a value that the window can draw at its leisure."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from nnviz.arrays import Floats, spread
from nnviz.data.dataset import Dataset
from nnviz.experiment import Experiment
from nnviz.experiment.layout import Layout
from nnviz.kernel.records import Curve
from nnviz.session.session import Session, Whereabouts
from nnviz.storage.document import Home, Version
from nnviz.training.lesson import Lesson
from nnviz.training.run import Run
from nnviz.training.state import Authorship, History, Pin
from nnviz.training.timeline import Event

Probe = Callable[[Run], Any]  # a view's question, which the worker answers

MEASURED_ROWS = 2500  # for a budget of 1
RESTING_BUDGET = 100
FEWEST_ROWS = 300  # the score of fewer would mislead
PATIENCE = 40  # a dear measurement stands for so many times as long as it took


class Kernel(Enum):
    LOADING = auto()
    COMPILING = auto()
    READY = auto()
    FAILED = auto()


class Metrics(NamedTuple):
    loss: float = math.nan
    score: float = math.nan
    test_loss: float = math.nan
    test_score: float = math.nan
    penalty: float = 0.0
    exact: bool = True  # False if they come from a sample, because all rows would take too long
    validation_loss: float = math.nan
    validation_score: float = math.nan


@dataclass(frozen=True, eq=False)
class Snapshot:
    serial: int  # of the last command that it reflects
    kernel: Kernel
    # The run
    experiment: Experiment
    dataset: Dataset
    layout: Layout
    step: int
    end: int
    steps_per_epoch: int
    diverged: bool
    has_ended: bool
    history: History
    start: Experiment
    events: tuple[Event, ...]
    pins: tuple[Pin, ...]
    authorship: Authorship
    # Playback
    playing: bool
    follows_single_step: bool
    speed: float
    instant: bool
    # The document
    title: str
    place: Whereabouts
    version: Version
    lesson: Lesson | None
    is_authoring: bool
    draft: Lesson | None
    traces: tuple[Curve, ...]
    can_undo: bool
    can_redo: bool
    # What was asked of the kernel
    answers: Mapping[str, Any]

    @property
    def ready(self) -> bool:
        return self.kernel is Kernel.READY

    @property
    def home(self) -> Home:
        return self.place.home

    @property
    def edition(self) -> tuple[Whereabouts, int]:
        """Changes with each edit, and not with training or looking."""
        return self.place, self.version.revision

    @property
    def may_suggest(self) -> bool:
        """In a lesson that hides the advice, the suggested design would give the answer away."""
        return self.experiment.view.advice or self.lesson is None

    @property
    def may_show_advice(self) -> bool:
        """Only its author can turn the advice on in an exercise that was set without."""
        scene = self.lesson.scene.experiment if self.lesson else None
        return not scene or self.is_authoring or scene.view.advice or not scene.is_exercise

    @property
    def metrics(self) -> Metrics:
        metrics: Metrics = self.answers.get("metrics", Metrics())
        return metrics


def take(session: Session, serial: int, kernel: Kernel, answers: Mapping[str, Any]) -> Snapshot:
    run = session.run
    return Snapshot(
        serial=serial,
        kernel=kernel,
        experiment=run.experiment,
        dataset=run.dataset,
        layout=run.layout,
        step=run.step,
        end=run.timeline.end,
        steps_per_epoch=run.steps_per_epoch,
        diverged=run.diverged,
        has_ended=run.has_ended,
        history=run.history,
        start=run.timeline.start,
        events=tuple(run.timeline.events),
        pins=run.pins,
        authorship=run.authorship,
        playing=session.playback.is_playing,
        follows_single_step=session.playback.single_step == run.step,
        speed=session.playback.speed,
        instant=session.playback.instant,
        title=session.lesson.title if session.lesson else run.experiment.title,
        place=session.place,
        version=session.version,
        lesson=session.lesson,
        is_authoring=session.is_authoring,
        draft=session.draft.lesson if session.draft else None,
        traces=session.traces,
        can_undo=bool(session.history.past),
        can_redo=bool(session.history.future),
        answers=answers,
    )


def measure(run: Run, playing: bool) -> Metrics:
    if run.dataset.is_empty:
        return Metrics()
    budget = 1 if playing else RESTING_BUDGET
    most = min(max(run.lens.affordable_rows(budget / 2), FEWEST_ROWS), MEASURED_ROWS * budget)
    loss, score = _loss_and_score(run, *run.dataset.train, most)
    test_loss, test_score = _loss_and_score(run, *run.dataset.test, most)
    validation = _loss_and_score(run, *run.dataset.validation, most)
    exact = max(len(x) for x, _ in (run.dataset.train, run.dataset.validation, run.dataset.test)) <= most
    return Metrics(loss, score, test_loss, test_score, run.penalty(), exact, *validation)


class Meter:
    """`measure` for every frame. Where the fewest rows are too much for a frame, figures are reused."""

    def __init__(self) -> None:
        self._subject: object = None
        self._due = 0.0
        self._metrics = Metrics()

    def __call__(self, run: Run, playing: bool) -> Metrics:
        if run.lens.affordable_rows(0.5) >= FEWEST_ROWS:
            return measure(run, playing)
        moment = None if playing else (run.step, run.parameters.tobytes(), run.experiment.training)
        subject = (run.timeline, run.dataset, moment)
        start = time.perf_counter()
        if subject != self._subject or (playing and start > self._due):
            self._metrics = measure(run, playing)
            self._subject = subject
            self._due = start + PATIENCE * (time.perf_counter() - start)
        return self._metrics


def _loss_and_score(run: Run, x: Floats, y: Floats, most: int) -> tuple[float, float]:
    if not len(x):
        return math.nan, math.nan
    if len(x) > most:
        rows = spread(len(x), most)
        x = x.take(rows, axis=0)
        y = y.take(rows, axis=0)
    loss, outputs = run.loss_and_outputs(x, y)
    return loss, run.dataset.score(outputs, y)
