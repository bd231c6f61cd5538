"""Opening, saving and exporting, away from the window's thread. It asks the user nothing itself."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from nnviz import export
from nnviz.errors import Error
from nnviz.experiment import Experiment
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.jobs import Job
from nnviz.session.commands import documents
from nnviz.storage import opening, recovery, saved
from nnviz.storage.document import Document, Home, as_opened
from nnviz.storage.keeper import Changed, Unnamed
from nnviz.storage.saved import File
from nnviz.training.lesson import Lesson
from nnviz.training.run import Run
from nnviz.training.state import RunState

KEEP_MILLISECONDS = 3000
MOST_RECENT = 10


class Documents(QObject):
    changed = Signal()
    name_wanted = Signal(object)  # the home of a document that has no file to be saved in
    conflicted = Signal(object)  # the home of one whose file has changed since it was opened

    def __init__(self, controller: Controller, settings: QSettings) -> None:
        super().__init__()
        self.controller = controller
        self.unanswered_saves = 0  # that have failed, without the user having been told yet
        self._settings = settings
        self._timer = QTimer(self, interval=KEEP_MILLISECONDS)
        self._timer.timeout.connect(self._keep_if_due)
        self._timer.start()

    @property
    def recent(self) -> list[str]:
        return [str(path) for path in self._settings.value("recent", [], list)]  # type: ignore[attr-defined]

    def remember(self, path: str) -> None:
        if Path(path).suffix and os.path.isfile(path):
            whole = str(Path(path).absolute())
            others = [other for other in self.recent if other != whole]
            self._settings.setValue("recent", [whole, *others][:MOST_RECENT])

    # Opening

    def open(self, what: str) -> None:
        """Open a preset, lesson, link, recipe or saved run. If that fails, the work on screen stays."""

        def opened(document: Document) -> None:
            self._show(document)
            self.note_opened(what, document)

        self.controller.jobs.start("open", "Opening", lambda job: [opening.load(what, job.progress)], opened)

    def open_hand_in(self, path: str, index: int, original: Experiment | RunState | None) -> None:
        """A copy, so that looking cannot change it. Its scene there gets the teacher's original, and goal."""

        def load(job: Job) -> list[Document]:
            content = saved.load(path)
            if isinstance(content, Lesson) and index < len(content.scenes):
                content = replace(content, current=index)
                content = content.with_original(original or content.scene.original)
            document = as_opened(content)
            document.home.is_being_marked = True
            return [document]

        self.controller.jobs.start("open", "Opening", load, self._show)

    def note_opened(self, what: str, document: Document) -> None:
        self.remember(what)
        file = document.home.file
        if file:
            hint = f"File > Recover earlier work has changes to {file.path.name} that were never saved."

            # In turn with the worker and the keeper, so that the work just left counts too.
            def look(_: object) -> None:
                self.write(lambda: hint if recovery.has_newer_work(file) else None)

            self.controller.fetch(look, documents.whereabouts)

    def recover(self, copy: recovery.Copy) -> None:
        self.controller.jobs.start("open", "Opening", lambda job: [recovery.restore(copy)], self._show)

    def _show(self, document: Document) -> None:
        self.controller.fetch(self.controller.notify, documents.open_document, document)

    # Writing

    def write(self, work: Callable[[], str | None]) -> None:
        """Queue some writing, from any thread. Whatever it returns is told to the user."""

        def attempt() -> None:
            try:
                self.controller.notify(work())
            except Exception as error:
                self.controller.fail(error)

        self.controller.keeper.submit(attempt)

    def save(self, path: Path | None = None, meant_for: Home | None = None) -> None:
        """Save what is on screen: in its own file, or at a path that was chosen for that document."""
        self.controller.send(documents.save, self.controller.keeper, path, meant_for, self.report_save)

    def report_save(self, home: Home, outcome: Future[File]) -> None:
        """From any thread."""
        error = outcome.exception()
        if error:
            self.unanswered_saves += 1
            self.controller.later(lambda: self._explain(home, error))
        else:
            self.controller.later(lambda: self._confirm(outcome.result().path))

    def _confirm(self, path: Path) -> None:
        self.remember(str(path))
        self.changed.emit()
        self.controller.notify(f"Saved {path.name}.")

    def _explain(self, home: Home, error: BaseException) -> None:
        self.unanswered_saves -= 1
        if isinstance(error, Unnamed):
            self.name_wanted.emit(home)
        elif isinstance(error, Changed):
            self.conflicted.emit(home)
        elif isinstance(error, Error):
            self.controller.fail(Error(f"{error} File > Save as can put it elsewhere."))
        else:
            self.controller.fail(error)

    def export(self, path: str, name: str) -> None:
        def write(state: RunState) -> str:
            export.export(Run.from_state(state), path, name)
            return f"Exported step {state.step:,} to {Path(path).name}."

        # Not by way of the window's thread, or quitting straight afterwards would lose the export.
        self.controller.send(documents.hand_over_run, lambda state: self.write(lambda: write(state)))

    # Recovery

    def _keep_if_due(self) -> None:
        snapshot = self.controller.snapshot
        if self.controller.keeper.is_due(snapshot.home, snapshot.version):
            self.controller.send(documents.keep, self.controller.keeper)

    def secure(self) -> list[Document]:
        """Pause, and wait until all work is on a disk. Returns what could not be written."""
        keeper = self.controller.keeper
        self.controller.worker.wait_for(partial(documents.pause_and_keep, keeper=keeper))
        return keeper.unkept()

    def close(self) -> None:
        self._timer.stop()
