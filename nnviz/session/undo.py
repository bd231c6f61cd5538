"""The ways back and forward again, within a budget of memory."""

from collections.abc import Iterator
from typing import NamedTuple

from nnviz.arrays import Array
from nnviz.kernel.records import Curve
from nnviz.storage.document import Document
from nnviz.training.lesson import Lesson
from nnviz.training.state import RunState

MOST_STEPS = 200
MOST_BYTES = 200_000_000


class Memento(NamedTuple):
    """All that one step of undo brings back."""

    document: Document
    traces: tuple[Curve, ...]
    draft: Document | None
    is_edit: bool  # of the run on screen, so that its view and its pins can stay as they are now


class UndoHistory:
    """The nearest step each way is kept whatever its size. Beyond it, the furthest go first."""

    def __init__(self) -> None:
        self.past: list[Memento] = []
        self.future: list[Memento] = []
        self.bytes = 0
        self._holders: dict[int, int] = {}  # by id, since neighbours share most of their arrays

    def record(self, before: Memento | None) -> None:
        """Note an edit. None stands for one that carries on the last, as a drag does."""
        while self.future:
            self._release(self.future.pop())
        if before:
            self._push(self.past, before)

    def back(self, now: Memento) -> None:
        """Once the last memento of the past has been shown in place of `now`."""
        self._release(self.past.pop())
        self._push(self.future, now)

    def forward(self, now: Memento) -> None:
        self._release(self.future.pop())
        self._push(self.past, now)

    def _push(self, stack: list[Memento], memento: Memento) -> None:
        stack.append(memento)
        self._count(memento, 1)
        for each in (self.past, self.future):
            while len(each) > MOST_STEPS or (len(each) > 1 and self.bytes > MOST_BYTES):
                self._release(each.pop(0))

    def _release(self, memento: Memento) -> None:
        self._count(memento, -1)

    def _count(self, memento: Memento, change: int) -> None:
        for array in _arrays(memento):
            before = self._holders.pop(id(array), 0)
            after = before + change
            if after:
                self._holders[id(array)] = after
            if not (before and after):
                self.bytes += change * array.nbytes


def _arrays(memento: Memento) -> Iterator[Array]:
    """Of the run that it would put on screen. A lesson's other scenes are on screen in other mementos."""
    content = memento.document.content
    run = content.scene.work if isinstance(content, Lesson) else content
    if isinstance(run, RunState):
        yield from (run.examples.x, run.examples.y, *run.history)
        yield from (kept.state.buffers for kept in run.timeline.checkpoints)
        for event in run.timeline.events:
            yield from event.weights or ()
