"""Reading and writing files so that a failure is explained and loses nothing."""

import contextlib
import os
import shutil
import stat
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from nnviz import limits
from nnviz.errors import Error

StrPath = str | os.PathLike[str]
Content = bytes | Callable[[BinaryIO], object]  # a function writes what is too large to hold twice

_PACKAGE = Path(__file__).parent
# A wheel or a bundle carries the folder inside the package; a checkout keeps it alongside.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"
_DRAFT = ".nnviz-{}.part"
_ATTEMPTS = 10
_ABANDONED_SECONDS = 600


def folder(kind: str) -> Path:
    """The user's "cache", "data" or "log" folder for nnviz. NNVIZ_<KIND>_DIR moves it."""
    import platformdirs

    usual = getattr(platformdirs, f"user_{kind}_dir")("nnviz", appauthor=False)
    return Path(os.environ.get(f"NNVIZ_{kind.upper()}_DIR", usual))


def size(path: StrPath) -> int:
    return Path(path).stat().st_size


def is_same(a: StrPath, b: StrPath) -> bool:
    """Whether two paths name one file. On a disk that ignores case, only the disk can tell."""
    try:
        return Path(a).samefile(b)
    except OSError, ValueError:  # one of them is not there yet
        return os.path.normcase(os.path.realpath(a)) == os.path.normcase(os.path.realpath(b))


def read(path: StrPath, limit: int = limits.FILE_BYTES) -> bytes:
    path = Path(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # a pipe or a device might never end
            raise Error(f"Cannot open {path}: it is not a file.")
        limits.check_bytes(path.name, status.st_size, limit)
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise Error(f"Cannot open {path}: {_reason(error, path)}.") from None


def check_writable(path: StrPath) -> None:
    """A swap asks only the folder's permission, so the file's own has to be looked at."""
    if os.path.isfile(path):
        is_read_only = not Path(path).stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
        if is_read_only or not os.access(path, os.W_OK):
            raise Error(f"Cannot write {path}: it is write-protected. Choose another name.")


def write(path: StrPath, content: Content) -> None:
    """Write a draft beside the file, then swap: a full disk or a kill leaves the earlier file whole."""
    try:
        check_writable(path)
        target = Path(path).resolve()
        _remove_abandoned_drafts(target.parent)
        if not any(_write_draft_and_swap(target, content) for _ in range(_ATTEMPTS)):
            raise Error(f"Cannot write {path}: another program keeps removing what is written there.")
    except (OSError, ValueError) as error:
        raise Error(f"Cannot write {path}: {_reason(error, path)}.") from None


def _write_draft_and_swap(target: Path, content: Content) -> bool:
    """False if another writer took the draft for abandoned, in an instant when it was not locked."""
    draft = target.with_name(_DRAFT.format(os.urandom(6).hex()))
    file = draft.open("xb")
    try:
        with file:
            with contextlib.suppress(OSError):  # some network disks have no locks
                _lock(file)
            if target.is_file():
                shutil.copymode(target, draft)  # a private file stays private
            if callable(content):
                content(file)
            else:
                file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except FileNotFoundError:
        return False
    finally:
        draft.unlink(missing_ok=True)
    return True


def _lock(file: BinaryIO) -> None:
    """Until it is closed, or its process dies. Windows needs none, as it will not remove an open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_abandoned_drafts(place: Path) -> None:
    """Those that a killed process left behind."""
    for draft in place.glob(_DRAFT.format("?" * 12)):
        with contextlib.suppress(OSError):  # it is being written
            if sys.platform == "win32" and time.time() - draft.stat().st_mtime < _ABANDONED_SECONDS:
                continue  # merely opening it would make its writer's swap fail
            with draft.open("r+b") as file:
                _lock(file)
            draft.unlink()


def _reason(error: Exception, path: StrPath) -> str:
    # Windows says only "access is denied" of a file that another program holds.
    if sys.platform == "win32" and isinstance(error, PermissionError) and os.path.isfile(path):
        return (
            "access is denied. If another program, such as Excel, has it open, close it there and try again"
        )
    if isinstance(error, FileNotFoundError):
        return "no such file or directory"  # Windows has several wordings
    return (getattr(error, "strerror", None) or str(error)).lower()
