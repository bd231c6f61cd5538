"""A dense layer for a batch too small to fill the vector lanes. Read `dense.py` first.

Here the units lie along the lanes, so each buffer is [row][unit]. Only the output layer's stay
[unit][row], as the losses want them, and pass through `network.transposed` on the way in and out.
This serves plain dense stacks alone: no other kind of layer needs a second form.
"""

from nnviz.kernel.records import Layer, Network
from nnviz.kernel.source.machine.jit import inlined
from nnviz.kernel.source.machine.products import (
    ALONE,
    PLUS,
    Lines,
    Numbers,
    Product,
    multiply,
    multiply_transposed,
    transpose,
)
from nnviz.kernel.source.machine.vectors import LANES, fill, floats, registers, vectors_for


@inlined
def forward(network: Network, layer: Layer, is_output: bool, rows: int) -> None:
    """z = x W + b"""
    x = Numbers(floats(layer.x), layer.x_stride, 1)
    weights = Lines(layer.weights, layer.stride)
    biases = Lines(layer.weights + layer.inputs * layer.stride, 0)
    z = Lines(network.transposed if is_output else layer.z, layer.stride)
    multiply(Product(z, x, weights, layer.inputs, biases, PLUS), rows, vectors_for(layer.units))
    if is_output:
        padded_rows = vectors_for(rows) * LANES
        transpose(floats(layer.z), padded_rows, floats(z.start), z.stride * LANES, rows, layer.units)


@inlined
def delta_by_row(network: Network, layer: Layer, is_output: bool, rows: int) -> Lines:
    delta = Lines(network.transposed if is_output else layer.delta, layer.stride)
    if is_output:
        padded_rows = vectors_for(rows) * LANES
        by_unit = floats(layer.delta)
        transpose(floats(delta.start), delta.stride * LANES, by_unit, padded_rows, layer.units, rows)
    return delta


@inlined
def gradient(layer: Layer, delta: Lines, rows: int, add: bool) -> None:
    """dloss/dW = xᵀ delta, and dloss/db = 1ᵀ delta. `add` keeps what earlier blocks have left."""
    how = PLUS if add else ALONE
    width = vectors_for(layer.units)
    x_transposed = Numbers(floats(layer.x), 1, layer.x_stride)
    of_weights = Lines(layer.gradient, layer.stride)
    of_biases = Lines(layer.gradient + layer.inputs * layer.stride, 0)
    multiply(Product(of_weights, x_transposed, delta, rows, of_weights, how), layer.inputs, width)

    one = registers()
    fill(one, 1, 1)
    ones = Numbers(floats(one), 0, 0)
    multiply(Product(of_biases, ones, delta, rows, of_biases, how), 1, width)


@inlined
def backward(layer: Layer, delta: Lines, below: Layer, rows: int) -> None:
    """The delta below = (delta Wᵀ) × the slope below"""
    weights = Lines(layer.weights, layer.stride)
    slope = below.slope
    result = Lines(below.delta, below.stride)
    multiply_transposed(result, delta, weights, rows, layer.inputs, vectors_for(layer.units), False)
    for i in range(rows * result.stride):
        result.start[i] *= slope[i]
