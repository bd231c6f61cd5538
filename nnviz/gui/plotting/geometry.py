"""Shapes worked out from numbers, with no drawing."""

import numpy as np

from nnviz.arrays import Array


def contour(values: Array, level: float) -> Array:
    """Where values[y][x] crosses the level, as rows of x0, y0, x1, y1 from 0 to 1. Marching squares."""
    above = values > level
    # A cell is crossed if any other corner is on the other side of the level from its first.
    first = above[:-1, :-1]
    is_crossed = (first != above[:-1, 1:]) | (first != above[1:, :-1]) | (first != above[1:, 1:])
    ys, xs = np.nonzero(is_crossed)
    # Each crossed cell's corners in a ring; an edge runs from one corner to the next.
    ring_x = xs[:, None] + np.array([0, 1, 1, 0, 0])
    ring_y = ys[:, None] + np.array([0, 0, 1, 1, 0])
    # Two or four of each cell's edges are crossed, so they pair up.
    cells, edges = np.nonzero(np.diff(above[ring_y, ring_x], axis=1))
    x0 = ring_x[cells, edges]
    y0 = ring_y[cells, edges]
    x1 = ring_x[cells, edges + 1]
    y1 = ring_y[cells, edges + 1]
    with np.errstate(all="ignore"):
        along = (level - values[y0, x0]) / (values[y1, x1] - values[y0, x0])
        along = np.fmin(np.fmax(along, 0), 1)  # unlike np.clip, this also gets rid of NaN
    x = (x0 + along * (x1 - x0)) / (values.shape[1] - 1)
    y = (y0 + along * (y1 - y0)) / (values.shape[0] - 1)
    return np.column_stack([x, y]).reshape(-1, 4)


def thinned(x: Array, low: Array, high: Array, reach: float, columns: int) -> tuple[Array, Array, Array]:
    """One entry for each column of pixels, keeping its extremes, so that no spike is lost."""
    if len(x) <= 1:
        return x, low, high
    slots = (x * (columns / reach)).astype(np.intp)
    starts = _run_starts(slots)
    return x[starts], np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)


def thinned_curve(x: Array, y: Array, reach: float, columns: int) -> tuple[Array, Array]:
    """The curve's ends, and its lowest and highest point in every few columns of pixels."""
    if len(x) <= columns // 4:
        return x, y
    slots = (x * (columns / 6 / reach)).astype(np.intp)
    order = np.lexsort((y, slots))  # by slot, and within a slot by height
    starts = _run_starts(slots)
    lowest = order[starts]
    highest = order[starts - 1]  # of the slot before; the first wraps round to the last
    ends = [0, len(x) - 1]
    kept = np.unique(np.concatenate([lowest, highest, ends]))
    return x[kept], y[kept]


def _run_starts(slots: Array) -> Array:
    """Where each run of equal numbers begins."""
    return np.flatnonzero(np.diff(slots, prepend=-1))
