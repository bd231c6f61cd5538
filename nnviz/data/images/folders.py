"""A folder with a folder of pictures for each class, or with such folders named train and test."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from nnviz import limits
from nnviz.data.account import listed
from nnviz.data.examples import Examples, ImageShape, tidy
from nnviz.data.images import PICTURE_SUFFIXES, photos, pixels
from nnviz.errors import Error
from nnviz.experiment.layout import shape_text

USUAL_SIDE = 32
TRAINING_NAMES = ("train", "training")
TEST_NAMES = ("test", "testing", "val", "valid", "validation")  # the first that is there


def _entries(folder: Path) -> list[Path]:
    """Without those that systems hide."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
        return sorted(paths, key=lambda path: path.name)  # Windows's paths sort without regard to case
    except OSError as error:
        raise Error(f"Cannot open {folder}: {(error.strerror or str(error)).lower()}.") from None


def _pictures(folder: Path, strays: list[str]) -> list[Path]:
    """Those in its classes' folders. Everything else joins the strays."""
    found = []
    for entry in _entries(folder):
        for path in _entries(entry) if entry.is_dir() else [entry]:
            if path != entry and path.suffix.lower() in PICTURE_SUFFIXES and path.is_file():
                found.append(path)
            else:
                strays.append(_text(path.relative_to(folder).as_posix()))
    return found


def _text(name: str) -> str:
    return tidy(name.encode(errors="replace").decode())  # a file's name need not be valid Unicode


def _usual_shape(paths: list[Path]) -> ImageShape:
    """Small pictures that are all one size keep it."""
    size = photos.size_of(paths[0])
    is_kept = max(size) <= USUAL_SIDE and all(photos.size_of(path) == size for path in paths)
    return (3, *size) if is_kept else (3, USUAL_SIDE, USUAL_SIDE)


def read(folder: Path, wanted: ImageShape | None, progress: Callable[[float], None]) -> Examples:
    inside = {path.name.lower(): path for path in _entries(folder) if path.is_dir()}
    training = next((inside[name] for name in TRAINING_NAMES if name in inside), folder)
    test = next((inside[name] for name in TEST_NAMES if name in inside), None)
    strays: list[str] = []
    paths = _pictures(training, strays)
    if not paths:  # "train" may be a class, beside "plane" and "car"
        training = folder
        strays.clear()
        paths = _pictures(folder, strays)
    if not paths:
        raise Error(f"{folder.name} should hold a folder of pictures for each class, but it has none.")
    test_paths = _pictures(test, strays) if test and training != folder else []
    paths += test_paths
    shape = wanted or _usual_shape(paths)
    limits.check(folder.name, len(paths) * math.prod(shape), limits.PIXELS, "pixels (choose a smaller size)")
    pictures = photos.read_all(paths, shape, progress)
    if not wanted:
        pictures = photos.without_false_colour(pictures)
    remarks = [f"Each picture is scaled to {shape_text(shape[1:])}."]
    if test and test_paths:
        remarks.append(f"The test set is the folder {test.name}.")
    if strays:
        remarks.append(f"Skipped, as not pictures in a class's folder: {listed(strays)}.")
    labels = np.array([_text(path.parent.name) for path in paths])
    return pixels.labelled(pictures, labels, folder.name, len(test_paths), tuple(remarks))
