"""What stretch of numbers a plot shows, and how zooming and panning change it."""

import math
from typing import Any

import numpy as np

from nnviz.arrays import Array

Range = tuple[float, float]
Frame = tuple[Range, Range]  # across, and up

CLOSEST = 1000  # times the plot's own frame
WIDEST = 100


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20, ... Ranges that move by these steps do not jitter."""
    bounded = min(max(float(value), 1e-30), 1e300)  # so that it has a finite logarithm
    decade = 10.0 ** math.floor(math.log10(bounded))
    for multiple in (1, 2, 5):
        if multiple * decade >= value:
            return multiple * decade
    return 10 * decade


def widened(span: Range, share: float) -> Range:
    low, high = span
    margin = share * (high - low)
    return low - margin, high + margin


def including(span: Range, value: float) -> Range:
    low, high = span
    return span if low <= value <= high else widened((min(low, value), max(high, value)), 0.06)


def logarithm(values: Any) -> Any:
    return np.log10(np.clip(values, 1e-12, 1e39))


def decades(*logarithms: Array) -> Range:
    """Whole powers of ten that take in all the values."""
    values = np.concatenate([[], *map(np.ravel, logarithms)])
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return -2, 0
    low = math.floor(values.min())
    high = math.ceil(values.max())
    return low, max(high, low + 1)


def zoomed(frame: Frame, about: tuple[float, float], factor: float, home: Frame) -> Frame:
    """The point stays where it is on the screen."""
    (left, right), (bottom, top) = frame
    closeness = (home[0][1] - home[0][0]) / (right - left)
    factor = min(max(closeness * factor, 1 / WIDEST), CLOSEST) / closeness
    x, y = about
    across = (x + (left - x) / factor, x + (right - x) / factor)
    up = (y + (bottom - y) / factor, y + (top - y) / factor)
    return across, up


def moved(frame: Frame, across: float, up: float) -> Frame:
    """By shares of its width and its height."""
    (left, right), (bottom, top) = frame
    dx = across * (right - left)
    dy = up * (top - bottom)
    return (left + dx, right + dx), (bottom + dy, top + dy)


def with_equal_axes(frame: Frame, width: float, height: float) -> Frame:
    """Widened one way, so that a unit is as long across as up."""
    across, up = frame
    excess = (width / (across[1] - across[0])) / (height / (up[1] - up[0]))
    if excess > 1:
        return widened(across, (excess - 1) / 2), up
    return across, widened(up, (1 / excess - 1) / 2)
