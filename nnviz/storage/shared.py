"""Pictures that recovery copies have in common, so that a new copy does not write them again.

Each copy has its own hard link to them, so removing one copy can never take them from another.
"""

import contextlib
import hashlib
import os
import re
from pathlib import Path

import numpy as np

from nnviz import files
from nnviz.arrays import Array

_NAME = re.compile(r"[0-9a-f]{64}\.npy")


def name_for(array: Array) -> str:
    digest = hashlib.sha256(repr(array.shape).encode())
    digest.update(np.ascontiguousarray(array).data)
    return f"{digest.hexdigest()}.npy"


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def _place(copy: Path, name: str) -> Path:
    return copy.with_suffix(f".{name}")


def put(copy: Path, name: str, array: Array) -> None:
    for twin in copy.parent.glob(f"*.{name}"):
        with contextlib.suppress(OSError):  # it has just gone, or this disk has no links
            os.link(twin, _place(copy, name))
            return
    files.write(
        _place(copy, name), lambda file: np.lib.format.write_array(file, np.ascontiguousarray(array), (1, 0))
    )


def read(copy: Path, name: str) -> bytes:
    return files.read(_place(copy, name))


def beside(copy: Path) -> list[Path]:
    return list(copy.parent.glob(f"{copy.stem}.*.npy"))


def size(copy: Path) -> int:
    """This copy's share of the bytes."""
    return sum(status.st_size // status.st_nlink for status in map(Path.stat, beside(copy)))
