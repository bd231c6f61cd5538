"""Batch norm (Ioffe and Szegedy, 2015) and layer norm (Ba, Kiros and Hinton, 2016), in place on z.

    x̂ = (z - mean) / √(variance + ε)        z ← gain x̂ + shift

Batch norm takes a unit's mean and variance over the rows, and layer norm a row's over the units.
Going back, with d = gain × delta, and means over those same numbers:

    delta ← (d - mean(d) - x̂ mean(d x̂)) / √(variance + ε)
"""

import math

from nnviz.kernel import codes
from nnviz.kernel.records import Layer
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.vectors import (
    LANES,
    Vector,
    floats,
    lane_numbers,
    splat,
    sqrt,
    total,
    vectors_for,
    where,
)

NONE = codes.NORMS.index("none")
BATCH = codes.NORMS.index("batch")
EPSILON = codes.NORM_EPSILON
MOMENTUM = codes.NORM_MOMENTUM


@inlined
def _real(value: Vector, column: int, rows: int) -> Vector:
    """0 in the lanes past the last row."""
    return where(lane_numbers() < rows - column * LANES, value, 0)


@compiled
def batch_forward(layer: Layer, rows: int, own_statistics: int) -> None:
    """With the batch's own statistics, or else the running ones."""
    width = vectors_for(rows)
    places = layer.places
    share = 1 / (rows * places)
    for unit in range(layer.units):
        z = layer.z + unit * places * width
        normed = layer.normed + unit * places * width
        mean = float(layer.running_mean[unit])
        variance = max(float(layer.running_variance[unit]), 0.0)
        if own_statistics:
            summed = splat(0)
            for column in range(width):
                for i in range(column, places * width, width):
                    summed += _real(z[i], column, rows)
            mean = total(summed) * share
            squares = splat(0)
            for column in range(width):
                for i in range(column, places * width, width):
                    squares += _real((z[i] - mean) * (z[i] - mean), column, rows)
            variance = total(squares) * share
            layer.batch_mean[unit] = mean
            layer.batch_variance[unit] = variance
        inverse = 1 / math.sqrt(variance + EPSILON)
        floats(layer.inverse_deviation)[unit] = inverse
        gain = layer.gain[unit]
        shift = layer.shift[unit]
        for i in range(places * width):
            normed[i] = (z[i] - mean) * inverse
            z[i] = gain * normed[i] + shift


@compiled
def batch_backward(layer: Layer, rows: int, own_statistics: int, add: bool) -> None:
    """Running statistics are constants, so then the two means drop out."""
    width = vectors_for(rows)
    places = layer.places
    share = 1 / (rows * places) if own_statistics else 0.0
    for unit in range(layer.units):
        delta = layer.delta + unit * places * width
        normed = layer.normed + unit * places * width
        summed = splat(0)
        weighted = splat(0)
        for i in range(places * width):
            summed += delta[i]
            weighted += delta[i] * normed[i]
        of_shift = total(summed)
        of_gain = total(weighted)
        _keep_gradient(layer, unit, of_gain, of_shift, add)
        factor = layer.gain[unit] * floats(layer.inverse_deviation)[unit]
        for column in range(width):
            for i in range(column, places * width, width):
                centred = delta[i] - share * of_shift - normed[i] * (share * of_gain)
                delta[i] = _real(factor * centred, column, rows)


@inlined
def _keep_gradient(layer: Layer, unit: int, of_gain: float, of_shift: float, add: bool) -> None:
    layer.gain_gradient[unit] = of_gain + (layer.gain_gradient[unit] if add else 0)
    layer.shift_gradient[unit] = of_shift + (layer.shift_gradient[unit] if add else 0)


@compiled
def follow_batch(layer: Layer, rows: int) -> None:
    """After a step, the running statistics move a little towards the batch's."""
    count = rows * layer.places
    unbiased = count / max(count - 1, 1)
    for unit in range(layer.units):
        layer.running_mean[unit] += MOMENTUM * (layer.batch_mean[unit] - layer.running_mean[unit])
        change = unbiased * layer.batch_variance[unit] - layer.running_variance[unit]
        layer.running_variance[unit] += MOMENTUM * change


@compiled
def layer_forward(layer: Layer, rows: int) -> None:
    width = vectors_for(rows)
    units = layer.units
    for column in range(width):
        z = layer.z + column
        normed = layer.normed + column
        summed = splat(0)
        for unit in range(units):
            summed += z[unit * width]
        mean = summed / units
        squares = splat(0)
        for unit in range(units):
            squares += (z[unit * width] - mean) * (z[unit * width] - mean)
        inverse = 1 / sqrt(squares / units + EPSILON)
        layer.inverse_deviation[column] = inverse
        for unit in range(units):
            normed[unit * width] = (z[unit * width] - mean) * inverse
            z[unit * width] = layer.gain[unit] * normed[unit * width] + layer.shift[unit]


@compiled
def layer_backward(layer: Layer, rows: int, add: bool) -> None:
    width = vectors_for(rows)
    units = layer.units
    for unit in range(units):
        summed = splat(0)
        weighted = splat(0)
        for i in range(unit * width, (unit + 1) * width):
            summed += layer.delta[i]
            weighted += layer.delta[i] * layer.normed[i]
        _keep_gradient(layer, unit, total(weighted), total(summed), add)
    for column in range(width):
        delta = layer.delta + column
        normed = layer.normed + column
        summed = splat(0)
        weighted = splat(0)
        for unit in range(units):
            delta[unit * width] *= layer.gain[unit]
            summed += delta[unit * width]
            weighted += delta[unit * width] * normed[unit * width]
        mean = summed / units
        weighted_mean = weighted / units
        for unit in range(units):
            centred = delta[unit * width] - mean - normed[unit * width] * weighted_mean
            delta[unit * width] = centred * layer.inverse_deviation[column]
