"""The one link between the widgets and the worker."""

import logging
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any, Concatenate, Protocol

from PySide6.QtCore import QObject, Qt, Signal

from nnviz.analysis import flow
from nnviz.errors import Error
from nnviz.experiment import View
from nnviz.experiment.validation import explained
from nnviz.gui.link.jobs import Jobs
from nnviz.session import worker
from nnviz.session.commands import editing
from nnviz.session.session import Session
from nnviz.session.snapshot import Probe, Snapshot
from nnviz.storage import keeper
from nnviz.storage.document import Document

type Command[**P, T] = Callable[Concatenate[Session, P], T]  # one of `nnviz.session.commands`
log = logging.getLogger("nnviz")


class Watcher(Protocol):
    def probes(self) -> dict[str, Probe]: ...
    def present(self, snapshot: Snapshot) -> None: ...
    def isVisible(self) -> bool: ...


class Controller(QObject):
    arrived = Signal(object)  # a snapshot, before the parts see it
    view_changed = Signal()
    noticed = Signal(str, bool)  # a message, and whether it is an error
    busy_changed = Signal()
    crowded = Signal()  # unsaved work has outgrown the room for recovery copies
    _posted = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self.keeper = keeper.Keeper(keeper.Listener(self._warn_unkept, lambda: self.later(self.crowded.emit)))
        listener = worker.Listener(lambda: self.later(self._take), self.fail, self.keeper.leave)
        self.worker = worker.Worker(document, listener)
        self.jobs = Jobs(self.later, self.busy_changed.emit, self.fail)
        self.snapshot = self.worker.first_snapshot
        self.view = self.snapshot.experiment.view  # ahead of the snapshot's, while a change is on its way
        self.closed = False
        self.is_presented = False  # then the plots get all the room that can be spared
        self.hovered: tuple[int, int] | None = None  # the neuron that the output plot shows
        self.pointed: tuple[float, ...] | None = None  # the input under the pointer
        self.lit: tuple[int | None, bool] | None = None  # the layer being stepped through; whether backwards
        self._watchers: list[Watcher] = []
        self._view_serial = 0  # of the last command that changed the view

    # From any thread

    def later(self, callback: Callable[[], object]) -> None:
        """Call it on the window's thread."""
        self._posted.emit(callback)

    def notify(self, message: str | None) -> None:
        if message:
            self.later(lambda: self.noticed.emit(message, False))

    def fail(self, error: BaseException) -> None:
        message = str(error)
        if not isinstance(error, Error):
            log.error("Unexpected error", exc_info=error)
            kind = type(error).__name__
            message = f"Something unexpected went wrong ({kind}: {error}). See Help > Show log."
        self.later(lambda: self.noticed.emit(message, True))

    def _warn_unkept(self, error: Exception) -> None:
        if isinstance(error, Error):
            error = Error(
                f"Save your work, because no recovery copy could be made: {self.keeper.last_failure}"
            )
        self.fail(error)

    # Commands

    def send[**P](self, command: Command[P, object], *arguments: P.args, **options: P.kwargs) -> None:
        self.worker.send(lambda session: command(session, *arguments, **options))

    def send_latest[**P](
        self, key: Hashable, command: Command[P, object], *arguments: P.args, **options: P.kwargs
    ) -> None:
        """For a drag: this replaces a command with the same key that is still waiting."""
        self.worker.send(lambda session: command(session, *arguments, **options), replaces=key)

    def fetch[**P, T](
        self, then: Callable[[T], object], command: Command[P, T], *arguments: P.args, **options: P.kwargs
    ) -> None:
        """Send the command, and call `then` with its result, on the window's thread."""

        def carry_out(session: Session) -> None:
            result = command(session, *arguments, **options)
            self.later(lambda: then(result))

        self.worker.send(carry_out)

    def edit(self, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        self.send_latest(gesture, editing.change, changes, gesture)

    def set_view(self, **switches: Any) -> None:
        try:
            with explained():
                self.view = View.model_validate(dict(self.view) | switches)
        except Error as error:
            self.fail(error)
            return
        self.send_latest(("view", *switches), Session.set_view, switches)
        self._view_serial = self.worker.serial
        self.view_changed.emit()

    # Snapshots

    @property
    def settled(self) -> bool:
        """Whether the snapshot reflects every command that has been sent."""
        return self.snapshot.serial == self.worker.serial

    def watch(self, watcher: Watcher, visible: bool) -> None:
        self._watchers = [other for other in self._watchers if other is not watcher]
        if visible:
            self._watchers.append(watcher)
        self.ask()

    def ask(self) -> None:
        """Have the visible parts' probes answered, now and in every later snapshot."""
        self.worker.ask({name: probe for each in self._watchers for name, probe in each.probes().items()})

    def follow_picture(self, row: int) -> None:
        """Send one of the data's pictures through the network, in place of any drawing."""
        self.set_view(probe=None, strokes=(), probe_row=int(row))

    def flow_probe(self) -> dict[str, Probe]:
        """The diagram and the output both show it, and either may be hidden."""
        return {"flow": flow.stepped if self.lit else partial(flow.chosen, pointed=self.pointed)}

    def _call(self, callback: Callable[[], object]) -> None:
        if not self.closed:
            callback()

    def _take(self) -> None:
        newest = self.worker.take()
        if newest is None:
            return
        self.snapshot = newest
        old_view = self.view
        if newest.serial >= self._view_serial:
            self.view = newest.experiment.view
        self.arrived.emit(newest)
        if self.view is not old_view:
            self.view_changed.emit()
        for watcher in self._watchers:
            if watcher.isVisible():
                watcher.present(newest)

    def close(self) -> None:
        self.closed = True
        self.jobs.close()
        self.worker.close()
        self.keeper.close()
