"""The window's work: a run, whether it is playing, and the ways back. Only the worker touches it."""

import itertools
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from nnviz.arrays import Array
from nnviz.data import sources
from nnviz.data.dataset import Dataset
from nnviz.data.examples import Examples
from nnviz.errors import Diverged
from nnviz.experiment import Experiment
from nnviz.kernel.buffers import Stop
from nnviz.session import pace
from nnviz.training.lesson import Lesson, Scene
from nnviz.training.run import Run
from nnviz.training.timeline import RunState, is_live, with_labels

UNDO_DEPTH = 200
UNDO_BYTES = 200_000_000
TRACES = 3


class Start(NamedTuple):
    """An experiment whose rows have been loaded."""

    experiment: Experiment
    examples: Examples


Document = Experiment | Start | RunState | Lesson


class Memento(NamedTuple):
    state: RunState
    lesson: Lesson | None
    traces: tuple[Array, ...]
    identity: int
    revision: int


class Session:
    def __init__(self, document: Document, stop: Stop) -> None:
        self.stop = stop
        self.speed = pace.AUTOMATIC
        self.instant = False
        self.until: int | None = None  # where to pause; None while paused
        self.flat_out = False  # get there at full speed, whatever the speed setting
        self.traces: tuple[Array, ...] = ()  # the marks of earlier attempts
        self.past: list[Memento] = []
        self.future: list[Memento] = []
        self.lesson: Lesson | None = None
        self.draft: Lesson | None = None  # the lesson last added to, which outlasts opening something else
        self._gesture: Hashable = None
        self._numbers = itertools.count(1)
        self.identity = self.revision = 0  # which document this is, and which edit of it
        self._show(document)

    # Playing

    def play(self) -> None:
        """Play to the recipe's last step; from there, play on without end."""
        steps = self.run.experiment.training.steps
        self.until = steps if self.run.step < steps else 10**12
        self.flat_out = False

    def pause(self) -> None:
        self.until = None

    def toggle(self) -> None:
        if self.until is None or (self.flat_out and not self.instant):
            self.play()
        else:
            self.pause()

    def take_steps(self, count: int) -> None:
        pending = self.until if self.until is not None and self.flat_out else self.run.step
        self.until = pending + count
        self.flat_out = True

    def finish(self) -> None:
        self.until = max(self.run.experiment.training.steps, self.run.step)
        self.flat_out = True

    def skip_to_end(self) -> None:
        self.seek(self.run.timeline.end)
        self.finish()

    def seek(self, step: int) -> None:
        self.pause()
        self.run.seek(min(max(step, 0), self.run.timeline.end))

    def advance(self, steps: int) -> None:
        run = self.run
        until = self.until or 0
        goal = self.run.unmet_goal()
        try:
            if run.advance(min(run.step + steps, until), goal, call_cost=1e30) or run.step >= until:
                self.pause()
        except Diverged:
            self.pause()

    def set_instant(self, on: bool) -> None:
        self.instant = on
        if on:
            self.finish()

    # Editing

    def edit(self, change: Callable[[Experiment], Experiment], gesture: Hashable = None) -> None:
        """Apply a change live if it can be, and otherwise start again. One gesture is one undo."""
        old = self.run.experiment
        new = change(old)
        if new == old:
            return
        if with_labels(new, old) != old and (self.instant or self.run.diverged or not is_live(old, new)):
            self.restart(new, gesture=gesture)
            return
        self._undoably(lambda: self.run.change(new), gesture)
        if self.instant and new.training.steps != old.training.steps:
            self.seek(new.training.steps)
            self.finish()
        elif self.until == old.training.steps and not self.flat_out:
            self.play()

    def restart(
        self, experiment: Experiment, examples: Examples | Dataset | None = None, gesture: Hashable = None
    ) -> None:
        old = self.run
        known = old.dataset if sources.same_rows(old.experiment.data, experiment.data) else None
        was_playing = self.until is not None and not self.flat_out
        self._undoably(lambda: self._start(experiment, examples or known), gesture)
        self.pause()
        if self.instant:
            self.finish()
        elif was_playing:
            self.play()

    def reset(self) -> None:
        if self.run.timeline.end or self.run.timeline.events:
            self.restart(self.run.experiment)
        self.pause()

    def set_parameter(self, layer: int, row: int, unit: int, value: float, gesture: Hashable = None) -> None:
        """Set one weight, or a bias if the row is the one after the last input."""
        weights = self.run.weights
        design = self.run.experiment.layers
        if layer < len(weights) and row <= len(weights[layer][0]) and unit < design[layer].units:
            w, b = (part.astype(float) for part in weights[layer])  # so that too large a value is refused
            weights[layer] = w, b
            if row < len(w):
                w[row, unit] = value
            else:
                b[slice(None) if design[layer].bias == "shared" else unit] = value
            self._undoably(lambda: setattr(self.run, "weights", weights), gesture)

    def _start(self, experiment: Experiment, data: Examples | Dataset | None) -> None:
        self.run = Run(experiment, data=data, stop=self.stop)

    def _undoably(
        self, act: Callable[[], None], gesture: Hashable = None, new_document: bool = False
    ) -> None:
        continues = gesture is not None and gesture == self._gesture
        before = None if continues else self._memento()
        run = self.run
        act()  # a refusal leaves everything as it was
        if before:
            self.past.append(before)
            self._bound_past()
            marks = before.state.history.marks
            if new_document:
                self.traces = ()
            elif len(marks) > 1 and (self.run is not run or run.timeline.end < before.state.timeline.end):
                self.traces = (*self.traces, marks)[-TRACES:]
        self.future.clear()
        self._gesture = gesture
        self.revision = next(self._numbers)

    def _bound_past(self) -> None:
        sizes: dict[int, int] = {}  # neighbours share most of their arrays
        for depth, memento in enumerate(reversed(self.past)):
            state = memento.state
            arrays = [
                state.examples.x,
                *state.history,
                *(c.state.buffers for c in state.timeline.checkpoints[:64]),
            ]
            sizes |= {id(array): array.nbytes for array in arrays}
            if depth >= UNDO_DEPTH or (depth >= 2 and sum(sizes.values()) > UNDO_BYTES):
                del self.past[: len(self.past) - depth]
                return

    def _memento(self) -> Memento:
        return Memento(self.run.state(), self.lesson, self.traces, self.identity, self.revision)

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def _travel(self, source: list[Memento], other: list[Memento]) -> None:
        if source:
            other.append(self._memento())
            state, self.lesson, self.traces, self.identity, self.revision = source.pop()
            self.run = Run.from_state(state, self.stop, self.run.dataset)
            self._gesture = None
            self.pause()

    # Documents and scenes

    def open(self, document: Document) -> None:
        if self.lesson and self.draft and self.lesson.title == self.draft.title:
            self.draft = self.lesson.with_work(self.run.state())
        self._undoably(lambda: self._show(document), new_document=True)
        self.identity = self.revision
        self.revision = 0

    def _show(self, document: Document) -> None:
        lesson = document if isinstance(document, Lesson) else None
        if isinstance(document, Lesson):
            scene = document.scenes[document.current]
            document = scene.work or scene.original
        if isinstance(document, RunState):
            self.run = Run.from_state(document, self.stop)
        else:
            self._start(*(document if isinstance(document, Start) else (document, None)))
        self.lesson = lesson
        self.pause()

    @property
    def version(self) -> tuple[int, int]:
        """Changes whenever there is something new to save."""
        return self.revision, self.run.timeline.end

    def document(self) -> RunState | Lesson:
        state = self.run.state()
        return self.lesson.with_work(state) if self.lesson else state

    def _rearrange(self, lesson: Lesson) -> None:
        self._undoably(lambda: self._show(lesson), new_document=True)

    def go_to_scene(self, index: int) -> None:
        if isinstance(lesson := self.document(), Lesson) and 0 <= index < len(lesson.scenes):
            self._rearrange(replace(lesson, current=index))

    def reset_scene(self) -> None:
        if self.lesson:
            self._rearrange(self.lesson.with_work(None))

    def add_scene(self, experiment: Experiment, trained: bool, lesson_title: str) -> None:
        """Add the work on screen as the last scene, under the title, notes and view of `experiment`."""
        labelled = with_labels(self.run.experiment, experiment)
        run = self.run.fork() if trained else Run(labelled, data=self.run.dataset)
        run.change(labelled)
        continues = self.draft if self.draft and self.draft.title == lesson_title else None
        lesson = self.lesson or continues or Lesson("", "", ())
        scenes = (*lesson.scenes, Scene(run.state()))
        self._rearrange(replace(lesson, title=lesson_title, scenes=scenes, current=len(scenes) - 1))
        self.draft = self.lesson

    def describe(self, labels: Mapping[str, Any]) -> None:
        """Change the title, notes or view. In a lesson they are the scene's own, and so outlast a reset."""
        self.edit(lambda experiment: experiment.changed(labels))
        if self.lesson:
            self.lesson = self.lesson.with_labels(labels)

    def move_scene(self, by: int | None) -> None:
        """Move the current scene earlier or later, or remove it if `by` is None."""
        if isinstance(lesson := self.document(), Lesson) and len(lesson.scenes) > 1:
            scenes = list(lesson.scenes)
            scene = scenes.pop(lesson.current)
            place = min(max(lesson.current + (by or 0), 0), len(scenes) - (by is None))
            scenes[place:place] = [] if by is None else [scene]
            self._rearrange(replace(lesson, scenes=tuple(scenes), current=place))
