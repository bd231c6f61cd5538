"""Pooling: each 2 × 2 square of a map gives its largest value, or its average.

Each value's share in that goes into its slope, which is most of the backward pass.
"""

from nnviz.kernel import codes
from nnviz.kernel.records import Layer
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.vectors import Vector, Vectors, fill, vectors_for, where

NONE = codes.POOLS.index("none")
MAX = codes.POOLS.index("max")


@inlined
def _largest(a: Vectors, slope: Vectors, right: int, down: int) -> Vector:
    """Of equal values, the first wins."""
    right_wins_above = a[right] > a[0]
    right_wins_below = a[down + right] > a[down]
    above = where(right_wins_above, a[right], a[0])
    below = where(right_wins_below, a[down + right], a[down])
    below_wins = below > above
    slope[0] = where(below_wins, 0, where(right_wins_above, 0, slope[0]))
    slope[right] = where(below_wins, 0, where(right_wins_above, slope[right], 0))
    slope[down] = where(below_wins, where(right_wins_below, 0, slope[down]), 0)
    slope[down + right] = where(below_wins, where(right_wins_below, slope[down + right], 0), 0)
    return where(below_wins, below, above)


@inlined
def _average(a: Vectors, slope: Vectors, right: int, down: int) -> Vector:
    slope[0] *= 0.25
    slope[right] *= 0.25
    slope[down] *= 0.25
    slope[down + right] *= 0.25
    return 0.25 * (a[0] + a[right] + a[down] + a[down + right])


@compiled
def forward(layer: Layer, first: int, last: int, rows: int) -> None:
    pixel = vectors_for(rows)
    line = layer.map_width * pixel
    across = layer.map_width // 2
    takes_largest = layer.pool == MAX
    a = layer.a
    slope = layer.slope
    length = layer.unit_outputs * pixel
    output = layer.output + first * length
    for unit in range(first, last):
        for y in range(layer.map_height // 2):
            for column in range(pixel):
                for x in range(across):
                    corner = (unit * layer.map_height + 2 * y) * line + 2 * x * pixel + column
                    if takes_largest:
                        output[x * pixel + column] = _largest(a + corner, slope + corner, pixel, line)
                    else:
                        output[x * pixel + column] = _average(a + corner, slope + corner, pixel, line)
            output = output + across * pixel
    fill(layer.output_slope + first * length, (last - first) * length, 1)  # until dropout changes it


@compiled
def backward(layer: Layer, first: int, last: int, rows: int) -> None:
    """delta = its square's error × slope"""
    pixel = vectors_for(rows)
    line = layer.map_width * pixel
    across = layer.map_width // 2
    delta = layer.delta
    slope = layer.slope
    error = layer.error + first * layer.unit_outputs * pixel
    kept = layer.output_slope + first * layer.unit_outputs * pixel
    if layer.map_height % 2 or layer.map_width % 2:  # the odd line is in no square
        fill(delta + first * layer.places * pixel, (last - first) * layer.places * pixel, 0)
    for unit in range(first, last):
        for y in range(layer.map_height // 2):
            for column in range(pixel):
                for x in range(across):
                    corner = (unit * layer.map_height + 2 * y) * line + 2 * x * pixel + column
                    shared = error[x * pixel + column] * kept[x * pixel + column]
                    delta[corner] = shared * slope[corner]
                    delta[corner + pixel] = shared * slope[corner + pixel]
                    delta[corner + line] = shared * slope[corner + line]
                    delta[corner + line + pixel] = shared * slope[corner + line + pixel]
            error = error + across * pixel
            kept = kept + across * pixel
