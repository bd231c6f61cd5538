"""Batch norm (Ioffe and Szegedy, 2015) and layer norm (Ba, Kiros and Hinton, 2016), in place on z.

    x̂ = (z - mean) / √(variance + ε)        z ← gain x̂ + shift

Batch norm takes a unit's mean and variance over the rows, and layer norm a row's over the units.
Going back, with d = gain × delta, and means over those same numbers:

    delta ← (d - mean(d) - x̂ mean(d x̂)) / √(variance + ε)
"""

from nnviz.kernel import codes
from nnviz.kernel.records import Layer
from nnviz.kernel.source.machine.functions import maximum
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.vectors import (
    LANES,
    Vector,
    Vectors,
    floats,
    lane_numbers,
    splat,
    sqrt,
    total,
    vectors,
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


@inlined
def _mean(z: Vectors, places: int, rows: int, about: float, is_squared: bool) -> float:
    """Of one unit's z - about, or of its square."""
    width = vectors_for(rows)
    summed = splat(0)
    for place in range(places):
        for column in range(width):
            difference = _real(z[place * width + column] - about, column, rows)
            summed += difference * difference if is_squared else difference
    return float(total(summed)) * (1 / (rows * places))


@compiled
def batch_forward(layer: Layer, first: int, last: int, rows: int, own_statistics: int) -> None:
    """With the batch's own statistics, or else the running ones.

    Each stage has a loop of its own, so that the processor can work on several units at once.
    """
    places = layer.places
    length = places * vectors_for(rows)
    mean = layer.batch_mean if own_statistics else layer.running_mean
    variance = layer.batch_variance if own_statistics else layer.running_variance
    if own_statistics:
        for unit in range(first, last):
            mean[unit] = _mean(layer.z + unit * length, places, rows, 0.0, False)
        for unit in range(first, last):
            variance[unit] = _mean(layer.z + unit * length, places, rows, mean[unit], True)
    for i in range(vectors_for(first), vectors_for(last)):
        layer.inverse_deviation[i] = 1 / sqrt(maximum(vectors(variance)[i], splat(0)) + EPSILON)
    for unit in range(first, last):
        z = layer.z + unit * length
        normed = layer.normed + unit * length
        centre = mean[unit]
        inverse = floats(layer.inverse_deviation)[unit]
        gain = layer.gain[unit]
        shift = layer.shift[unit]
        for i in range(length):
            normed[i] = (z[i] - centre) * inverse
            z[i] = gain * normed[i] + shift


@compiled
def batch_backward(layer: Layer, first: int, last: int, rows: int, own_statistics: int, add: bool) -> None:
    """Running statistics are constants, so then the two means drop out."""
    width = vectors_for(rows)
    places = layer.places
    length = places * width
    for unit in range(first, last):
        _gain_and_shift_gradients(layer, unit, length, add)
    share = 1 / (rows * places) if own_statistics else 0.0
    for unit in range(first, last):
        delta = layer.delta + unit * length
        normed = layer.normed + unit * length
        factor = layer.gain[unit] * floats(layer.inverse_deviation)[unit]
        mean = share * splat(layer.shift_gradient[unit])
        weighted_mean = share * splat(layer.gain_gradient[unit])
        for place in range(places):
            for column in range(width):
                i = place * width + column
                delta[i] = _real(factor * (delta[i] - mean - normed[i] * weighted_mean), column, rows)


@inlined
def _gain_and_shift_gradients(layer: Layer, unit: int, length: int, add: bool) -> None:
    """Σ delta x̂, and Σ delta."""
    delta = layer.delta + unit * length
    normed = layer.normed + unit * length
    summed = splat(0)
    weighted = splat(0)
    for i in range(length):
        summed += delta[i]
        weighted += delta[i] * normed[i]
    layer.gain_gradient[unit] = total(weighted) + (layer.gain_gradient[unit] if add else 0)
    layer.shift_gradient[unit] = total(summed) + (layer.shift_gradient[unit] if add else 0)


@compiled
def follow_batch(layer: Layer, rows: int) -> None:
    """After a step, the running statistics move a little towards the batch's."""
    count = rows * layer.places
    unbiased = count / max(count - 1, 1)
    mean = vectors(layer.running_mean)
    variance = vectors(layer.running_variance)
    for i in range(vectors_for(layer.units)):
        mean[i] += MOMENTUM * (vectors(layer.batch_mean)[i] - mean[i])
        variance[i] += MOMENTUM * (unbiased * vectors(layer.batch_variance)[i] - variance[i])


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
        _gain_and_shift_gradients(layer, unit, width, add)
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
