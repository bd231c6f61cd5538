"""MNIST's format: a type, the shape and then the bytes, perhaps gzipped. The labels are a second file."""

import gzip
import io
import math
import re
import zlib
from pathlib import Path

import numpy as np

from nnviz import files, limits
from nnviz.arrays import Array
from nnviz.data.examples import Examples, ImageShape
from nnviz.data.images import IDX_NAME, pixels
from nnviz.errors import Error

GZIP = b"\x1f\x8b"
UNSIGNED_BYTES = b"\0\0\x08"


def _array(path: Path, dimensions: int) -> Array:
    content = files.read(path)
    stream = gzip.GzipFile(fileobj=io.BytesIO(content)) if content.startswith(GZIP) else io.BytesIO(content)
    try:
        if stream.read(4) != UNSIGNED_BYTES + bytes([dimensions]):
            raise Error(f"{path.name} is not an IDX file of {'labels' if dimensions == 1 else 'pictures'}.")
        shape = np.frombuffer(stream.read(4 * dimensions), ">u4").reshape(dimensions).tolist()
        limits.check(path.name, math.prod(shape), limits.PIXELS, "pixels")
        values = stream.read(math.prod(shape) + 1)  # reading past the end checks gzip's checksum
        return np.frombuffer(values, np.uint8).reshape(shape)
    except OSError, EOFError, ValueError, zlib.error:
        raise Error(f"{path.name} is damaged or incomplete.") from None


def _words(path: Path) -> list[str]:
    """Those that tell one file of a set from another."""
    return [word for word in re.split(r"[-_.]", path.name.lower()) if not re.fullmatch(r"idx\d?|gz", word)]


def _beside(path: Path, old: str, *new: str) -> Path | None:
    """The file whose name has one of those words in place of the old one."""
    if old not in _words(path):
        return None
    wanted = [[each if word == old else word for word in _words(path)] for each in new]
    return next((other for other in sorted(path.parent.iterdir()) if _words(other) in wanted), None)


def images_in(folder: Path) -> Path | None:
    """The training pictures, if the folder holds a set."""
    found = [path for path in folder.glob("*") if IDX_NAME.search(path.name) and "images" in _words(path)]
    return min(found, key=lambda path: ("train" not in _words(path), path.name), default=None)


def _pair(path: Path) -> tuple[Array, Array]:
    pictures = _array(path, 3)
    beside = _beside(path, "images", "labels")
    if beside is None:
        raise Error(f"{path.name} needs its labels beside it, named with “labels” in place of “images”.")
    labels = _array(beside, 1)
    if len(labels) != len(pictures):
        raise Error(
            f"{path.name} has {len(pictures):,} pictures, but {beside.name} has {len(labels):,} labels."
        )
    return pictures, labels


def read(path: Path, shape: ImageShape | None = None) -> Examples:
    if path.is_file():
        path = _beside(path, "labels", "images") or path
    pictures, labels = _pair(path)
    pixels.check_shape(shape, pixels.shape_of(pictures, path.name), path.name)
    test_path = _beside(path, "train", "t10k", "test")
    if test_path is None:
        return pixels.labelled(pictures, labels, path.name)
    test_pictures, test_labels = _pair(test_path)
    if test_pictures.shape[1:] != pictures.shape[1:]:
        raise Error(f"The pictures in {test_path.name} and {path.name} are of different sizes.")
    pictures = np.concatenate([pictures, test_pictures])
    remark = f"The test set is {test_path.name}."
    return pixels.labelled(pictures, np.append(labels, test_labels), path.name, len(test_labels), (remark,))
