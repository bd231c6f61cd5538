"""The one link between the widgets and the worker."""

import logging
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from nnviz.data import design, sources
from nnviz.data.examples import Examples
from nnviz.errors import Error
from nnviz.experiment import Data, Experiment
from nnviz.gui.link.jobs import Jobs
from nnviz.session import snapshot
from nnviz.session.session import Document, Session
from nnviz.session.snapshot import Probe, Snapshot
from nnviz.session.worker import Command, Listener, Worker

T = TypeVar("T")
log = logging.getLogger("nnviz")


class Controller(QObject):
    arrived = Signal(object)  # a snapshot, before the parts see it
    noticed = Signal(str, bool)  # a message, and whether it is an error
    busy_changed = Signal()
    _posted = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self.worker = Worker(
            document, Listener(lambda: self.later(self._take), self._note_compiling, self.fail)
        )
        self.jobs = Jobs(self.later, self.busy_changed.emit, self.fail)
        self.snapshot = snapshot.take(self.worker.session, 0, ready=False, probes={})
        self.compiling = self.closed = False
        self.hovered: tuple[int, int] | None = None  # the neuron that the output plot shows
        self.lit: tuple[int | None, bool] | None = None  # the layer being stepped through; whether backwards
        self._parts: list[Part] = []

    # From any thread

    def later(self, callback: Callable[[], object]) -> None:
        """Call it on the window's thread."""
        self._posted.emit(callback)

    def notify(self, message: str) -> None:
        self.later(lambda: self.noticed.emit(message, False))

    def fail(self, error: BaseException) -> None:
        message = str(error)
        if not isinstance(error, Error):
            log.error("Unexpected error", exc_info=error)
            message = (
                f"Something unexpected went wrong ({type(error).__name__}: {error}). See Help > Show log."
            )
        self.later(lambda: self.noticed.emit(message, True))

    def _note_compiling(self) -> None:
        self.compiling = True
        self.later(self.busy_changed.emit)

    # Commands

    def send(self, command: Command, replaces: Hashable = None) -> None:
        self.worker.send(command, replaces)

    def fetch(self, question: Callable[[Session], T], then: Callable[[T], object]) -> None:
        def command(session: Session) -> None:
            answer = question(session)
            self.later(lambda: then(answer))

        self.send(command)

    def edit(
        self, change: Mapping[str, Any] | Callable[[Experiment], Experiment], gesture: Hashable = None
    ) -> None:
        """Change the recipe as it is when the worker gets to it. A gesture's last waiting edit counts."""
        function = change if callable(change) else lambda experiment: experiment.changed(change)
        self.send(lambda session: session.edit(function, gesture), replaces=gesture)

    def use_data(self, data: Data, title: str, examples: Examples | None = None) -> None:
        """Start again on other data. The design stays if it can; a table gets one made for it."""

        def command(session: Session) -> None:
            old = session.run.experiment
            known = session.run.dataset.examples
            new = examples or sources.load(data)
            if data.file or old.data.file or not (new.is_drawable and known.is_drawable):
                experiment = design.default(data, new, title).changed({"view": old.view})
            else:
                experiment = design.adapted(old, data, known, new).changed({"title": title, "notes": ""})
            session.restart(experiment, new)

        self.send(command)

    # Snapshots

    @property
    def settled(self) -> bool:
        """Whether the snapshot reflects every command that has been sent."""
        return self.snapshot.serial == self.worker.serial

    def watch(self, part: "Part", visible: bool) -> None:
        self._parts = [other for other in self._parts if other is not part] + [part] * visible
        self.ask()

    def ask(self) -> None:
        """Have the visible parts' probes answered, now and in every later snapshot."""
        self.worker.ask({name: probe for part in self._parts for name, probe in part.probes().items()})

    def _call(self, callback: Callable[[], object]) -> None:
        if not self.closed:
            callback()

    def _take(self) -> None:
        if newest := self.worker.take():
            self.snapshot = newest
            self.arrived.emit(newest)
            for part in self._parts:
                if part.isVisible():
                    part.present(newest)

    def close(self) -> None:
        self.closed = True
        self.jobs.close()
        self.worker.close()


class Part(QFrame):
    """A piece of the window that follows the snapshots for as long as it is visible."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller

    def probes(self) -> dict[str, Probe]:
        return {}

    def present(self, snapshot: Snapshot) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self.controller.watch(self, True)
        self.present(self.controller.snapshot)

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.watch(self, False)
