"""Opening, saving and exporting. Files are written one after another, off the window's thread."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from nnviz import export
from nnviz.gui.link.controller import Controller
from nnviz.session.session import Document, Session
from nnviz.storage import archive, opening, recovery
from nnviz.storage.recovery import Record, Version
from nnviz.training import lesson
from nnviz.training.lesson import Lesson
from nnviz.training.run import Run
from nnviz.training.timeline import RunState

KEEP_MILLISECONDS = 3000
MOST_RECENT = 10


def record_for(what: str) -> Record:
    return Record(str(Path(what).absolute()) if what.lower().endswith(archive.SUFFIX) else None)


class Documents(QObject):
    changed = Signal()

    def __init__(self, controller: Controller, settings: QSettings, first: Record, restored: bool) -> None:
        super().__init__()
        self.controller = controller
        self._settings = settings
        self._records = {0: self._begun(first, controller.worker.session.version)}
        if not restored:
            first.kept = None  # so that the next launch returns to it
        self._writer = ThreadPoolExecutor(1, "nnviz_files")
        self._rest_until = 0.0
        self._timer = QTimer(self, interval=KEEP_MILLISECONDS)
        self._timer.timeout.connect(self._keep_if_due)
        self._timer.start()

    @staticmethod
    def _begun(record: Record, version: Version) -> Record:
        record.saved = record.saved or version
        record.kept = version
        return record

    @property
    def record(self) -> Record:
        return self._records[self.controller.snapshot.identity]

    @property
    def _version(self) -> Version:
        return self.controller.snapshot.revision, self.controller.snapshot.end

    @property
    def unsaved(self) -> bool:
        return self._version != self.record.saved

    @property
    def recent(self) -> list[str]:
        return [str(path) for path in self._settings.value("recent", [], list)]  # type: ignore[attr-defined]

    def remember(self, path: str) -> None:
        if Path(path).suffix and os.path.isfile(path):
            whole = str(Path(path).absolute())
            self._settings.setValue(
                "recent", [whole, *(other for other in self.recent if other != whole)][:MOST_RECENT]
            )

    def write(self, work: Callable[[], str | None]) -> None:
        """Queue some writing, from any thread. Whatever it returns is told to the user."""

        def attempt() -> None:
            try:
                if message := work():
                    self.controller.notify(message)
            except Exception as error:
                self.controller.fail(error)
            self.controller.later(self.changed.emit)

        self._writer.submit(attempt)

    # Opening

    def open(self, what: str) -> None:
        """Open a preset, lesson, link, recipe or saved run. If that fails, the work on screen stays."""

        def opened(document: Document) -> None:
            self.show(document, record_for(what))
            self.remember(what)

        self.controller.jobs.start("open", "Opening", lambda job: [opening.load(what, job.progress)], opened)

    def recover(self, kept: recovery.Kept) -> None:
        self.controller.jobs.start(
            "open", "Opening", lambda job: [recovery.restore(kept)], lambda found: self.show(*found)
        )

    def show(self, document: Document, record: Record) -> None:
        def command(session: Session) -> None:
            if session.revision:
                self._keep(session)
            session.open(document)
            self._records[session.identity] = self._begun(record, session.version)
            record.kept = None

        self.controller.send(command)

    # Writing

    def save(self, path: str) -> None:
        def command(session: Session) -> None:
            document = session.document()
            record = self._records[session.identity]
            version = session.version

            def work() -> str:
                lesson.save(document, path)
                record.path = path
                record.saved = version
                record.kept = None
                self.controller.later(lambda: self.remember(path))
                return f"Saved {Path(path).name}."

            self.write(work)

        self.controller.send(command)

    def export(self, path: str, name: str) -> None:
        def command(session: Session) -> None:
            state = session.run.state()

            def work() -> str:
                export.export(Run.from_state(state), path, name)
                return f"Exported step {state.step:,} to {Path(path).name}."

            self.write(work)

        self.controller.send(command)

    def _keep_if_due(self) -> None:
        if self._version != self.record.kept and time.monotonic() > self._rest_until:
            self.controller.send(self._keep)

    def _keep(self, session: Session) -> None:
        record = self._records[session.identity]
        version = session.version
        if version != record.kept:
            record.kept = version
            self._rest_until = time.monotonic() + 60
            document: RunState | Lesson = session.document()

            def work() -> None:
                began = time.monotonic()
                recovery.keep(document, record, version)
                # Keeping takes 2% of the time, at most.
                self._rest_until = time.monotonic() + 50 * (time.monotonic() - began)

            self.write(work)

    def close(self) -> None:
        """Call once the worker has ended."""
        self._timer.stop()
        session = self.controller.worker.session
        self._records[session.identity].kept = None  # even a rewind is worth coming back to
        self._keep(session)
        self._writer.shutdown()
