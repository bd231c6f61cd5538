"""Inverted dropout. A draw depends on its row and unit alone, whichever of them lies along the lanes."""

from typing import Any

from nnviz.kernel.codes import MOST_UNITS
from nnviz.kernel.records import Layer
from nnviz.kernel.source.machine.jit import inlined
from nnviz.kernel.source.machine.randomness import uniform
from nnviz.kernel.source.machine.vectors import LANES, vectors_for, where


@inlined
def forward(
    layer: Layer, first: int, last: int, units_along_lanes: int, key: Any, first_row: int, rows: int
) -> None:
    """a = a × keep, where keep is 0 with probability p, and otherwise 1 / (1 - p).

    The slope is multiplied by the same number, which is the whole of the backward pass.
    """
    row_gap = max(MOST_UNITS, layer.outputs)  # a draw is number row × row_gap + unit in the stream
    if units_along_lanes:
        first_line = 0
        last_line = rows
        width = layer.stride
        first_column = vectors_for(first)
        last_column = vectors_for(last)
        line_gap = row_gap
        lane_gap = 1
    else:
        first_line = first * layer.unit_outputs
        last_line = last * layer.unit_outputs
        width = vectors_for(rows)
        first_column = 0
        last_column = width
        line_gap = 1
        lane_gap = row_gap
    a = layer.output
    slope = layer.output_slope
    p = layer.dropout
    for line in range(first_line, last_line):
        for column in range(first_column, last_column):
            number = first_row * row_gap + line * line_gap + column * LANES * lane_gap
            keep = where(uniform(key, number, lane_gap) < p, 0, 1 / (1 - p))
            a[line * width + column] *= keep
            slope[line * width + column] *= keep
