"""Turns strokes into a picture that is placed, sized and shaded as a set's own are."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nnviz.arrays import Array, spread
from nnviz.data.examples import Examples
from nnviz.experiment.view import Stroke

Strokes = tuple[Stroke, ...]

FINENESS = 4  # ink is laid on a grid so many times finer than the pixels
PEN = 0.065  # of the drawing's size
SMALL_PEN = 0.775  # in pixels: as much ink as the 8 × 8 digits have


class Style(NamedTuple):
    paper: float
    ink: float
    extent: Array  # the (width, height) that a drawing may fill, in pixels
    centre: Array  # (x, y)
    by_mass: bool  # what is centred: the ink's mass, as in MNIST, or else its box


_styles: WeakKeyDictionary[Examples, Style] = WeakKeyDictionary()


def ink(strokes: Sequence[Array], height: int, width: int, radius: float) -> Array:
    """Which pixels are within the radius of a stroke."""
    inked = np.zeros((height, width), bool)
    y, x = np.ogrid[0.5:height, 0.5:width]
    for stroke in strokes:
        for (x0, y0), (x1, y1) in pairwise([stroke[0], *stroke]):
            dx, dy = x1 - x0, y1 - y0
            along = (((x - x0) * dx + (y - y0) * dy) / max(dx * dx + dy * dy, 1e-9)).clip(0, 1)
            inked |= (x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2 <= radius**2
    return inked


def _mass_centres(inks: Array) -> Array:
    """Each picture's (x, y)."""
    profiles = (inks.sum(axis=1), inks.sum(axis=2))
    return np.column_stack(
        [each @ (np.arange(each.shape[1]) + 0.5) / np.maximum(each.sum(axis=1), 1e-9) for each in profiles]
    )


def _style_of(examples: Examples) -> Style:
    pictures = examples.x[spread(len(examples.x), 300)].astype(np.float64)
    pictures = pictures.reshape(-1, *(examples.image_shape or ())[1:])
    paper = float(np.median(pictures[:, [0, -1]][:, :, [0, -1]]))  # in the corners
    darkest = max(pictures.min(), pictures.max(), key=lambda shade: abs(shade - paper))
    inks = np.abs(pictures - paper)
    is_inked = inks > 0.2 * abs(darkest - paper)
    lines = (is_inked.any(axis=1), is_inked.any(axis=2))
    starts = np.column_stack([each.argmax(axis=1) for each in lines])
    ends = np.column_stack([each.shape[1] - each[:, ::-1].argmax(axis=1) for each in lines])
    masses = _mass_centres(inks)
    boxes = (starts + ends) / 2
    by_mass = bool(masses.var(axis=0).sum() < boxes.var(axis=0).sum())
    extent = np.quantile(ends - starts, 0.95, axis=0)
    return Style(paper, float(darkest), extent, (masses if by_mass else boxes).mean(axis=0), by_mass)


def as_row(strokes: Strokes, examples: Examples) -> Array:
    """For a set of grey pictures."""
    if examples not in _styles:
        _styles[examples] = _style_of(examples)
    style = _styles[examples]
    _, height, width = examples.image_shape or (1, 1, 1)
    radius = max(PEN * style.extent.max(), SMALL_PEN)
    points = np.concatenate(strokes)
    room = np.maximum(style.extent - 2 * radius, 1)
    scale = (room / np.maximum(np.ptp(points, axis=0), 0.05)).min()
    middle = (points.min(axis=0) + points.max(axis=0)) / 2

    def drawn_at(centre: Array) -> Array:
        placed = [FINENESS * ((np.array(stroke) - middle) * scale + centre) for stroke in strokes]
        fine = ink(placed, FINENESS * height, FINENESS * width, FINENESS * radius)
        return np.asarray(fine.reshape(height, FINENESS, width, FINENESS).mean(axis=(1, 3)))

    shares = drawn_at(style.centre)
    if style.by_mass:
        shares = drawn_at(2 * style.centre - _mass_centres(shares[None])[0])
    return (style.paper + shares * (style.ink - style.paper)).ravel()
