"""Writes one window's files, one after another, on a thread of its own."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from nnviz.errors import Error
from nnviz.storage import recovery, saved
from nnviz.storage.document import Document, Home, Version
from nnviz.storage.saved import File
from nnviz.training.lesson import Content
from nnviz.training.run import Run
from nnviz.training.state import RunState, Start

REST = 50  # times as long as a copy took, before the next: so keeping takes 2% of the time at most


class Changed(Error):
    """The file is no longer as it was opened or last saved, so only the user can decide to replace it."""


class Unnamed(Error):
    """The document has no file yet."""


class Listener(NamedTuple):
    """Called on the keeper's thread."""

    failed: Callable[[Exception], object]  # a recovery copy could not be written
    crowded: Callable[[], object]  # unsaved work has outgrown the room for it


class Keeper:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._thread = ThreadPoolExecutor(1, "nnviz_files")
        self._unkept: dict[Home, Document] = {}  # their copies failed, and are tried again
        self._rest_until = 0.0
        self.last_failure = ""  # why

    # For any thread

    def submit[T](self, work: Callable[[], T]) -> Future[T]:
        return self._thread.submit(work)

    def is_due(self, home: Home, version: Version) -> bool:
        """Whether the document on screen should have a new copy now."""
        if time.monotonic() < self._rest_until:
            return False
        kept = home.kept
        copy = home.copy
        if self._unkept or kept is None or copy is None or kept.version != version:
            return True
        return version != home.saved and not os.path.exists(copy)  # another window has taken it over

    def keep(self, document: Document) -> None:
        """Bring the document's recovery copy up to date, and make it the one that the next launch opens."""
        self._rest_until = float("inf")
        self.submit(lambda: self._keep(document))

    def leave(self, document: Document) -> None:
        """The document is going off the screen."""

        def work() -> None:
            if document.is_safe():
                self._discard_copy(document.home)
            else:
                self._keep(document)

        self.submit(work)

    def save(
        self,
        document: Document,
        path: Path | None = None,
        then: Callable[[Future[File]], object] | None = None,
    ) -> Future[File]:
        """Write to a path that the user has agreed to, or else to the document's own file."""
        outcome = self.submit(lambda: self._save(document, path))
        if then:
            self.submit(lambda: then(outcome))
        return outcome

    def unkept(self) -> list[Document]:
        """Wait for all writing. These documents are then in neither a file nor a recovery copy."""
        return self.submit(lambda: [each for each in self._unkept.values() if not each.is_safe()]).result()

    def close(self) -> None:
        self._thread.shutdown()

    # On its own thread

    def _save(self, document: Document, path: Path | None) -> File:
        home = document.home
        if path is None:
            if home.file is None:
                raise Unnamed("This work has no file yet.")
            if home.file.has_been_changed():
                raise Changed(f"{home.file.path.name} has changed since it was opened.")
            path = home.file.path
        content = _content(document)
        if isinstance(content, RunState):
            content.experiment.data.spare_its_table(path)
        home.file = saved.save(content, path)
        home.saved = document.version
        home.is_preset = False
        self._discard_copy(home)
        return home.file

    def _discard_copy(self, home: Home) -> None:
        self._unkept.pop(home, None)
        if home.copy:
            recovery.remove(home.copy)
        home.copy = None
        home.kept = None

    def _keep(self, document: Document) -> None:
        began = time.monotonic()
        was_failing = bool(self._unkept)
        self._unkept.pop(document.home, None)
        self._unkept[document.home] = document  # last, so that its copy is the newest
        for each in list(self._unkept.values()):
            try:
                self._update_copy(each)
                del self._unkept[each.home]
            except Exception as error:
                self.last_failure = str(error).rpartition(": ")[2]  # without the copy's path
                if not was_failing:
                    self._listener.failed(error)
                was_failing = True
        self._rest_until = time.monotonic() + REST * (time.monotonic() - began)

    def _update_copy(self, document: Document) -> None:
        home = document.home
        earlier = home.copy
        if earlier and home.kept == document.moment and recovery.renew(earlier):
            return
        home.copy = recovery.write(document, _content(document))
        home.kept = document.moment
        if earlier:
            recovery.remove(earlier)
        if not recovery.make_room(home.copy):
            self._listener.crowded()


def _content(document: Document) -> Content:
    content = document.content
    if isinstance(content, Start):
        return Run(content.experiment, data=content.examples, parameters=content.parameters).state()
    return content
