"""Reading and writing files so that a failure is explained and loses nothing."""

import os
import shutil
import stat
from pathlib import Path

from nnviz import limits
from nnviz.errors import Error

StrPath = str | os.PathLike[str]

_PACKAGE = Path(__file__).parent
# A wheel or a bundle carries the folder inside the package; a checkout keeps it alongside.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"


def folder(kind: str) -> Path:
    """The user's "cache", "data" or "log" folder for nnviz. NNVIZ_<KIND>_DIR moves it."""
    import platformdirs

    usual = getattr(platformdirs, f"user_{kind}_dir")("nnviz", appauthor=False)
    return Path(os.environ.get(f"NNVIZ_{kind.upper()}_DIR", usual))


def size(path: StrPath) -> int:
    return Path(path).stat().st_size


def read(path: StrPath, limit: int = limits.FILE_BYTES) -> bytes:
    path = Path(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # a pipe or a device might never end
            raise Error(f"Cannot open {path}: it is not a file.")
        limits.check_bytes(path.name, status.st_size, limit)
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise Error(f"Cannot open {path}: {_reason(error)}.") from None


def write(path: StrPath, content: bytes) -> None:
    """Write beside the file, then swap: a full disk or a kill leaves the earlier file whole."""
    try:
        target = Path(path).resolve()
        draft = target.with_name(f".nnviz-{os.urandom(6).hex()}.part")
        try:
            with draft.open("xb") as file:
                if target.is_file():
                    shutil.copymode(target, draft)  # a private file stays private
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise Error(f"Cannot write {path}: {_reason(error)}.") from None


def _reason(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
