"""Work that is kept without being asked for, so that a quit, a crash or another file loses nothing.

A copy is never written over. Each new one gets a new name, and then its document removes the one that
it had before. So windows that share the folder need no locks: one that finds its copy gone writes another.
"""

import contextlib
import json
import os
import uuid
from pathlib import Path
from typing import NamedTuple

from nnviz import files
from nnviz.errors import Error
from nnviz.experiment.validation import Section, explained
from nnviz.storage import archive, saved, shared
from nnviz.storage.document import Document, Home
from nnviz.storage.saved import File
from nnviz.training.lesson import Content, Lesson

MOST_COPIES = 50
MOST_BYTES = 2_000_000_000
AFTER_CLEARING = 0.8  # the share of the room left in use, so that the question does not come straight back


class Note(Section):
    """Lies beside a copy. Without one, the copy counts as unsaved work."""

    title: str = ""
    extent: str = ""  # how far it had got
    path: str | None = None
    fingerprint: str | None = None
    unsaved: bool = True
    unedited_preset: bool = False


class Copy(NamedTuple):
    path: Path
    note: Note
    time: float
    size: int

    @property
    def file(self) -> File | None:
        """The document's own file, as the document last knew it."""
        note = self.note
        return File(Path(note.path), note.fingerprint) if note.path and note.fingerprint else None

    def is_spare(self) -> bool:
        """Whether it holds nothing that is not also in a file, or in a preset."""
        return not self.note.unsaved and (self.file is None or self.file.is_unchanged())


def _folder() -> Path:
    return files.folder("data") / "work"


def _note_path(copy: Path) -> Path:
    return copy.with_suffix(".json")


def _extent(content: Content) -> str:
    if isinstance(content, Lesson):
        return "1 scene" if len(content.scenes) == 1 else f"{len(content.scenes)} scenes"
    return f"step {content.timeline.end:,}"


def write(document: Document, content: Content) -> Path:
    """A new copy."""
    file = document.home.file
    note = {
        "title": document.title,
        "extent": _extent(content),
        "path": str(file.path) if file else None,
        "fingerprint": file.fingerprint if file else None,
        "unsaved": document.is_unsaved,
        "unedited_preset": document.is_unedited_preset,
    }
    with contextlib.suppress(OSError):  # the write says what is wrong
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)  # it may hold private tables
    copy = _folder() / f"{uuid.uuid4().hex}{archive.SUFFIX}"
    files.write(_note_path(copy), json.dumps(note).encode())
    try:
        saved.save(content, copy, shares=True)
    except Error:
        remove(copy)
        raise
    return copy


def renew(copy: Path) -> bool:
    """Make it the newest. False if it has gone."""
    try:
        os.utime(copy)
    except OSError:
        return False
    return True


def remove(copy: Path) -> None:
    with contextlib.suppress(OSError):
        copy.unlink(missing_ok=True)
        for path in (_note_path(copy), *shared.beside(copy)):
            path.unlink(missing_ok=True)


def everything() -> list[Copy]:
    """The newest first."""
    found = []
    for path in _folder().glob(f"*{archive.SUFFIX}"):
        with contextlib.suppress(OSError):  # another window has just replaced it
            status = path.stat()
            found.append(Copy(path, _read_note(path), status.st_mtime, status.st_size + shared.size(path)))
    return sorted(found, key=lambda copy: -copy.time)


def _read_note(copy: Path) -> Note:
    try:
        with explained():
            return Note.model_validate(json.loads(files.read(_note_path(copy))))
    except Error, ValueError:
        return Note()


def unsaved_work() -> list[Copy]:
    return [copy for copy in everything() if not copy.is_spare()]


def has_newer_work(file: File) -> bool:
    """Whether there is unsaved work that began from the file as it is now."""
    return any(copy.file == file and copy.note.unsaved for copy in everything())


def restore(copy: Copy) -> Document:
    """The document, which goes on with this same copy."""
    home = Home(copy.file, is_preset=copy.note.unedited_preset, copy=copy.path)
    document = Document(saved.load(copy.path), home)
    home.kept = document.moment
    if copy.is_spare():
        home.saved = document.version
    elif home.is_preset:
        home.saved = document.version._replace(ends=())
    return document


def _fit(copies: list[Copy], share: float = 1) -> bool:
    return len(copies) <= share * MOST_COPIES and sum(copy.size for copy in copies) <= share * MOST_BYTES


def make_room(newest: Path) -> bool:
    """Remove what can go without asking, as far as is needed. False if that is not enough.

    Work that is saved goes first, and then presets that have only been trained.
    """
    copies = everything()
    own = [copy.note for copy in copies if copy.path == newest]
    others = [copy for copy in reversed(copies) if copy.path != newest]
    # The same file or preset, opened once more, needs no second copy.
    twins = [copy for copy in others if copy.note in own and copy.is_spare()]
    for copy in twins:
        remove(copy.path)
        copies.remove(copy)
        others.remove(copy)
    if _fit(copies):
        return True
    spare = [copy for copy in others if copy.is_spare()]
    presets = [copy for copy in others if copy.note.unedited_preset and copy not in spare]
    for copy in (*spare, *presets):
        remove(copy.path)
        copies.remove(copy)
        if _fit(copies):
            return True
    return False


def oldest_to_clear() -> list[Copy]:
    """The unsaved work that would have to go to make room. Only the user can decide that."""
    copies = everything()
    oldest = []
    while len(copies) > 1 and not _fit(copies, AFTER_CLEARING):
        oldest.append(copies.pop())
    return oldest
