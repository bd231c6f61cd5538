"""Pictures, in the forms that they come in: folders, IDX, npz, tables of pixels, and one photograph."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from nnviz.data.examples import Examples
from nnviz.experiment import Data

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
IDX_NAME = re.compile(r"idx\d?-ubyte|\.idx\d?(\.gz)?$", re.IGNORECASE)


def holds_images(path: str) -> bool:
    """By its name. A table of pixels is known only once it has been read."""
    has_suffix = Path(path).suffix.lower() in (".npz", *PICTURE_SUFFIXES)
    return os.path.isdir(path) or has_suffix or bool(IDX_NAME.search(Path(path).name))


def is_scaled(path: str) -> bool:
    """Whether these are picture files, which can be read at any size."""
    from nnviz.data.images import idx

    return Path(path).is_absolute() and os.path.isdir(path) and not idx.images_in(Path(path))


def load(data: Data, progress: Callable[[float], None]) -> Examples:
    from nnviz.data.images import folders, idx, npz, photos

    path = Path(data.file or "")
    if path.is_dir():
        found = idx.images_in(path)
        return idx.read(found, data.shape) if found else folders.read(path, data.shape, progress)
    if path.suffix.lower() == ".npz":
        return npz.read(path, data)
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return photos.to_paint(path, data.shape)
    return idx.read(path, data.shape)
