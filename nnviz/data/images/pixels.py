"""From arrays of pixels to `Examples`, in which each picture is one row."""

import math
from dataclasses import replace

import numpy as np

from nnviz import limits
from nnviz.arrays import Array
from nnviz.data.examples import Column, Examples, ImageShape, as_classes, numbered
from nnviz.errors import Error
from nnviz.experiment.layout import shape_text

SMALLEST_GUESSED = 8  # a side


def shape_of(pictures: Array, subject: str) -> ImageShape:
    """They are (rows, height, width) or (rows, channels, height, width)."""
    channels, height, width = (1, *pictures.shape[1:])[-3:]
    if channels > limits.CHANNELS and width <= 4:
        raise Error(f"{subject} has its channels last. Pictures are (rows, channels, height, width).")
    limits.check(f"A picture in {subject}", channels, limits.CHANNELS, "channels")
    limits.check(f"A picture in {subject}", max(height, width), limits.PICTURE_SIDE, "pixels along a side")
    return channels, height, width


def square_shape(pixels: int) -> ImageShape | None:
    """Of a square grey or colour picture with that many values, if there is one."""
    for channels in (1, 3):
        side = math.isqrt(pixels // channels)
        if channels * side * side == pixels and SMALLEST_GUESSED <= side <= limits.PICTURE_SIDE:
            return channels, side, side
    return None


def check_shape(wanted: ImageShape | None, found: ImageShape, subject: str) -> None:
    if wanted not in (None, found):
        raise Error(f"data.shape: the pictures in {subject} are {shape_text(found)}, and are not scaled.")


def are_bytes(values: Array) -> bool:
    if values.dtype == np.uint8 or not values.size:
        return True
    return bool(values.min() >= 0 and values.max() <= 255 and not (values % 1).any())


def as_rows(pictures: Array) -> Array:
    """Whole numbers from 0 to 255 are kept as bytes. It is a copy, which its giver cannot change."""
    rows = pictures.reshape(len(pictures), math.prod(pictures.shape[1:]))
    return np.array(rows, np.uint8 if are_bytes(rows) else np.float64, order="C")


def columns(shape: ImageShape) -> tuple[Column, ...]:
    return tuple(map(Column, numbered("pixel", math.prod(shape))))


def labelled(
    pictures: Array, labels: Array, subject: str, test_rows: int = 0, remarks: tuple[str, ...] = ()
) -> Examples:
    """The last so many are the test set."""
    shape = shape_of(pictures, subject)
    if len(pictures) != len(labels):
        raise Error(f"{subject} has {len(pictures):,} pictures but {len(labels):,} labels.")
    classes, y = as_classes(labels)
    x = as_rows(pictures)
    return Examples(
        columns(shape), ("label",), x, y, classes, image_shape=shape, test_rows=test_rows, remarks=remarks
    )


def to_reconstruct(examples: Examples) -> Examples:
    """The targets are the inputs. The classes stay, only to colour a map by."""
    if any(column.categories for column in examples.inputs) or examples.filled:
        raise Error("data.task: reconstruction needs inputs that are all numbers, with no blanks.")
    limits.check("To be reconstructed, each row", len(examples.inputs), limits.UNITS, "values")
    return replace(
        examples,
        targets=tuple(column.name for column in examples.inputs),
        y=examples.x,
        classes=(),
        group_names=examples.classes,
        groups=examples.y if examples.classes else None,
    )
