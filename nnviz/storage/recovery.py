"""Work that is kept without being asked for, so that a quit, a crash or another file loses nothing."""

import contextlib
import json
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nnviz import files
from nnviz.errors import Error
from nnviz.storage import archive
from nnviz.training import lesson
from nnviz.training.lesson import Lesson
from nnviz.training.timeline import RunState

MOST_FILES = 50
MOST_BYTES = 2_000_000_000
Version = tuple[int, int]


def _new_copy() -> Path:
    return files.folder("data") / "work" / f"{time.time_ns()}-{os.getpid()}{archive.SUFFIX}"


@dataclass
class Record:
    """What the window knows about one document."""

    path: str | None = None  # where Save writes
    saved: Version | None = None  # the version that is there
    kept: Version | None = None  # the version in `copy`
    copy: Path = field(default_factory=_new_copy)


class Kept(NamedTuple):
    copy: Path
    title: str
    path: str | None
    unsaved: bool
    time: float


def keep(document: RunState | Lesson, record: Record, version: Version) -> None:
    title = document.title if isinstance(document, Lesson) else document.experiment.title
    with contextlib.suppress(OSError):  # the write says what is wrong
        record.copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may hold private tables
    lesson.save(document, record.copy)
    note = {"title": title, "path": record.path, "unsaved": version != record.saved}
    files.write(record.copy.with_suffix(".json"), json.dumps(note).encode())
    total = 0
    with contextlib.suppress(OSError):  # another window may be tidying up too
        # What has been saved elsewhere goes first.
        for count, old in enumerate(
            sorted(everything(), key=lambda kept: (kept.copy != record.copy, not kept.unsaved))
        ):
            total += old.copy.stat().st_size
            if count and (count >= MOST_FILES or total > MOST_BYTES):
                old.copy.unlink()
                old.copy.with_suffix(".json").unlink()


def everything() -> list[Kept]:
    """The newest first."""
    found = []
    for note in (files.folder("data") / "work").glob("*.json"):
        with contextlib.suppress(Error, OSError, ValueError, TypeError):
            copy = note.with_suffix(archive.SUFFIX)
            found.append(Kept(copy, **json.loads(files.read(note)), time=copy.stat().st_mtime))
    return sorted(found, key=lambda kept: -kept.time)


def restore(kept: Kept) -> tuple[RunState | Lesson, Record]:
    """If its file has been written since, Save must not overwrite that without asking."""
    try:
        is_current = kept.path is not None and Path(kept.path).stat().st_mtime <= kept.time
    except OSError:
        is_current = False
    is_saved = not kept.unsaved and (is_current or kept.path is None)
    return lesson.load(kept.copy), Record(kept.path if is_current else None, None if is_saved else (-1, -1))
