"""One window's document, with the run that is on screen. Only the worker touches it."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from nnviz.arrays import Floats
from nnviz.data import sources
from nnviz.data.dataset import Dataset
from nnviz.data.examples import Examples
from nnviz.experiment import Experiment
from nnviz.kernel.buffers import Stop
from nnviz.kernel.records import Curve
from nnviz.session.captions import without_preset_caption
from nnviz.session.playback import Playback
from nnviz.session.undo import Memento, UndoHistory
from nnviz.storage.document import Document, Home, Version, version_of
from nnviz.training.lesson import Lesson
from nnviz.training.run import Run
from nnviz.training.state import RunState, Start
from nnviz.training.timeline import is_live, with_labels

TRACES = 3


def _has_comparable_losses(a: Experiment, b: Experiment) -> bool:
    return sources.same_rows(a.data, b.data) and a.data.setting("standardize") == b.data.setting(
        "standardize"
    )


class Whereabouts(NamedTuple):
    """Which document this is, and which of its scenes."""

    home: Home
    scene: int | None


class Session:
    def __init__(
        self, document: Document, stop: Stop, left: Callable[[Document], object] = lambda document: None
    ) -> None:
        """`left` gets each document, as it last was, when another takes its place."""
        self._stop = stop
        self._left = left
        self._revisions = itertools.count(1)
        self._gesture: Hashable = None
        self.playback = Playback()
        self.history = UndoHistory()
        self.traces: tuple[Curve, ...] = ()  # the loss curves of earlier attempts
        self.draft: Document | None = None  # the lesson being written, which outlasts opening something else
        self._show(document)

    # The document

    def _show(self, document: Document, dataset: Dataset | None = None) -> None:
        """The one place where content, home and revision are set, so that they cannot come apart."""
        shown = document.content
        content = (shown.scene.work or shown.scene.original) if isinstance(shown, Lesson) else shown
        if isinstance(content, RunState):
            self.run = Run.from_state(content, self._stop, dataset)
        elif isinstance(content, Start):
            self.run = self._new_run(content.experiment, content.examples, content.parameters)
            self.run.authorship = content.authorship
        else:
            self.run = self._new_run(content, None, None)
        self.lesson = document.lesson
        self.home = document.home
        self.revision = document.revision
        self.playback.pause()

    def _new_run(
        self, experiment: Experiment, data: Examples | Dataset | None, parameters: Floats | None
    ) -> Run:
        return Run(experiment, data=data, parameters=parameters, stop=self._stop)

    def document(self) -> Document:
        state = self.run.state()
        return Document(self.lesson.with_work(state) if self.lesson else state, self.home, self.revision)

    @property
    def version(self) -> Version:
        return version_of(self.revision, self.run, self.lesson)

    @property
    def place(self) -> Whereabouts:
        return Whereabouts(self.home, self.lesson.current if self.lesson else None)

    @property
    def is_authoring(self) -> bool:
        """Whether the lesson on screen is the one being written, so that its originals may change."""
        return self.draft is not None and self.draft.home is self.home

    def open(self, document: Document) -> None:
        """Put another document on screen, or another scene of this one. Undo comes back."""
        before = self._memento(is_edit=False)
        self._show(document)  # a refusal leaves everything as it was
        self.history.record(before)
        self._gesture = None
        self.traces = ()
        self._note_leaving(before.document)

    def revise(self, lesson: Lesson) -> None:
        """Put this in place of the lesson on screen."""
        self.open(Document(lesson, self.home, next(self._revisions)))

    def _note_leaving(self, document: Document) -> None:
        if document.home is not self.home:
            if self.draft and self.draft.home is document.home:
                self.draft = document
            self._left(document)

    # Editing

    def edit(self, experiment: Experiment, gesture: Hashable = None) -> None:
        """Apply a change live if it can be, and otherwise start again. One gesture is one undo."""
        old = self.run.experiment
        if experiment == old:
            return
        changes_training = with_labels(experiment, old) != old
        can_go_on = is_live(old, experiment) and not (self.playback.instant or self.run.diverged)
        if changes_training and not can_go_on:
            self.restart(experiment, gesture=gesture)
            return
        with self.undoable(gesture):
            self.run.change(self.recaptioned(experiment) if changes_training else experiment)
        if experiment.training.steps != old.training.steps:
            self.playback.follow_new_last_step(self.run)

    def restart(
        self,
        experiment: Experiment,
        data: Examples | Dataset | None = None,
        gesture: Hashable = None,
        from_seed: bool = False,
    ) -> None:
        """Start again from step 0, keeping the view and the pins."""
        old = self.run
        view = old.experiment.view
        if data is not None:  # these are places in the old data
            places = ("frame", "probe", "probe_row", "varied")
            view = view.model_copy(update=dict.fromkeys(places) | {"zooms": ()})
        experiment = experiment.model_copy(update={"view": view})
        if with_labels(experiment, old.experiment) != old.experiment:
            experiment = self.recaptioned(experiment)
        if data is None and sources.same_rows(old.experiment.data, experiment.data):
            data = old.dataset
        parameters = None if from_seed else self.scenes_first_weights(experiment)
        with self.undoable(gesture):
            self.run = self._new_run(experiment, data, parameters)
            self.run.pins = old.pins
            self.run.authorship = old.authorship
        if not _has_comparable_losses(old.experiment, experiment):
            self.traces = ()
        self.playback.follow_new_run(self.run)

    def recaptioned(self, changed: Experiment) -> Experiment:
        """A scene's notes are there to be acted on, so they stay."""
        return changed if self.lesson else without_preset_caption(changed)

    def scenes_first_weights(self, experiment: Experiment) -> Floats | None:
        """A scene may start from trained weights. They serve for as long as it is the same network."""
        original = self.lesson.scene.original if self.lesson else None
        if isinstance(original, RunState) and is_live(original.experiment, experiment):
            return original.parameters
        return None

    def set_view(self, switches: Mapping[str, Any]) -> None:
        """How the run is shown is saved with it, but is no edit: undo passes over it."""
        changes = {f"view.{key}": value for key, value in switches.items()}
        self.run.change(self.run.experiment.changed(changes))

    # Undo

    @contextmanager
    def undoable(self, gesture: Hashable = None, of_pins: bool = False) -> Iterator[None]:
        """Around an edit of the run on screen. The edit must leave everything as it was if it is refused."""
        is_continued = gesture is not None and gesture == self._gesture
        before = None if is_continued else self._memento(is_edit=not of_pins)
        run = self.run
        end = run.timeline.end
        curve = run.history.curve if before else None
        yield
        self.history.record(before)
        self._gesture = gesture
        self.revision = next(self._revisions)
        has_lost_steps = self.run is not run or run.timeline.end < end
        if curve and len(curve.step) > 1 and has_lost_steps:
            self.traces = (*self.traces, curve)[-TRACES:]

    def _memento(self, is_edit: bool) -> Memento:
        return Memento(self.document(), self.traces, self.draft, is_edit)

    def undo(self) -> None:
        if self.history.past:
            self.history.back(self._return_to(self.history.past[-1]))

    def redo(self) -> None:
        if self.history.future:
            self.history.forward(self._return_to(self.history.future[-1]))

    def _return_to(self, memento: Memento) -> Memento:
        """Returns the way back from there."""
        now = self._memento(memento.is_edit)
        old = self.run
        self._show(memento.document, old.dataset)
        self._gesture = None
        self.traces = memento.traces
        if self.lesson and now.document.lesson and now.document.home is self.home:
            self.lesson = self.lesson.with_writing_of(now.document.lesson)  # its boxes have their own undo
        if memento.is_edit:
            self.set_view(old.experiment.view.switches)
            self.run.pins = old.pins
        elif now.document.home is not self.home:
            self.draft = memento.draft
            self._note_leaving(now.document)
        return now
