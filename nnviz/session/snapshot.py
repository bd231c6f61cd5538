"""One moment of a session, as a value that the window can draw at its leisure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from nnviz.data.dataset import Dataset
from nnviz.experiment import Experiment
from nnviz.experiment.layout import Layout
from nnviz.kernel.records import Curve
from nnviz.session.metrics import Metrics
from nnviz.session.session import Session, Whereabouts
from nnviz.storage.document import Home, Version
from nnviz.training.lesson import Lesson
from nnviz.training.run import Run
from nnviz.training.state import Authorship, History, Pin
from nnviz.training.timeline import Event

Probe = Callable[[Run], Any]  # a view's question, which the worker answers


@dataclass(frozen=True)
class Patient:
    """A probe that can be slow on a large network, and so gives way to commands."""

    probe: Probe

    def __call__(self, run: Run) -> Any:
        return self.probe(run)


class Kernel(Enum):
    LOADING = auto()
    COMPILING = auto()
    READY = auto()
    FAILED = auto()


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
    is_hurried: bool  # then it lacks the patient probes' answers, and another follows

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


def take(
    session: Session, serial: int, kernel: Kernel, answers: Mapping[str, Any], is_hurried: bool = False
) -> Snapshot:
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
        is_hurried=is_hurried,
    )
