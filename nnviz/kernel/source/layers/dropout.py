"""Inverted dropout. A draw depends on its row and unit alone, whichever of them lies along the lanes."""

from typing import Any

from nnviz.kernel.codes import MOST_UNITS
from nnviz.kernel.records import Layer
from nnviz.kernel.source.machine.jit import inlined
from nnviz.kernel.source.machine.randomness import uniform
from nnviz.kernel.source.machine.vectors import LANES, vectors_for, where


@inlined
def forward(layer: Layer, units_along_lanes: int, key: Any, first_row: int, rows: int) -> None:
    """a = a × keep, where keep is 0 with probability p, and otherwise 1 / (1 - p).

    The slope is multiplied by the same number, which is the whole of the backward pass.
    """
    # A row's draw for a unit is number row × MOST_UNITS + unit in the stream.
    if units_along_lanes:
        lines = rows
        width = layer.stride
        line_gap = MOST_UNITS
        lane_gap = 1
    else:
        lines = layer.units
        width = vectors_for(rows)
        line_gap = 1
        lane_gap = MOST_UNITS
    a = layer.a
    slope = layer.slope
    p = layer.dropout
    for line in range(lines):
        for column in range(width):
            number = first_row * MOST_UNITS + line * line_gap + column * LANES * lane_gap
            keep = where(uniform(key, number, lane_gap) < p, 0, 1 / (1 - p))
            a[line * width + column] *= keep
            slope[line * width + column] *= keep
