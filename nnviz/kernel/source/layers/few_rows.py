"""A dense layer for a batch that is small beside the layers. Read `dense.py` first.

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
    multiply_deep,
    multiply_transposed,
    transpose,
)
from nnviz.kernel.source.machine.vectors import LANES, fill, floats, registers, vectors_for


@inlined
def forward(network: Network, layer: Layer, first: int, last: int, rows: int) -> None:
    """z = x W + b"""
    is_output = layer.index == network.depth - 1
    start = vectors_for(first)
    x = Numbers(floats(layer.x), layer.x_stride, 1)
    weights = Lines(layer.weights + start, layer.stride)
    biases = Lines(weights.start + layer.inputs * layer.stride, 0)
    z = Lines((network.transposed if is_output else layer.z) + start, layer.stride)
    multiply_deep(z, x, weights, (rows, layer.inputs, vectors_for(last) - start), biases, PLUS)
    if is_output:
        padded_rows = vectors_for(rows) * LANES
        by_unit = floats(layer.z) + first * padded_rows
        transpose(by_unit, padded_rows, floats(z.start), z.stride * LANES, rows, last - first)


@inlined
def transpose_output_delta(network: Network, rows: int) -> None:
    layer = network.output
    padded_rows = vectors_for(rows) * LANES
    by_row = floats(network.transposed)
    transpose(by_row, layer.stride * LANES, floats(layer.delta), padded_rows, layer.units, rows)


@inlined
def _delta(network: Network, layer: Layer, start: int) -> Lines:
    is_output = layer.index == network.depth - 1
    return Lines((network.transposed if is_output else layer.delta) + start, layer.stride)


@inlined
def gradient(network: Network, layer: Layer, first: int, last: int, rows: int, add: bool) -> None:
    """dloss/dW = xᵀ delta, and dloss/db = 1ᵀ delta. `add` keeps what earlier blocks have left."""
    how = PLUS if add else ALONE
    start = vectors_for(first)
    width = vectors_for(last) - start
    delta = _delta(network, layer, start)
    x_transposed = Numbers(floats(layer.x), 1, layer.x_stride)
    of_weights = Lines(layer.gradient + start, layer.stride)
    of_biases = Lines(of_weights.start + layer.inputs * layer.stride, 0)
    multiply_deep(of_weights, x_transposed, delta, (layer.inputs, rows, width), of_weights, how)

    one = registers()
    fill(one, 1, 1)
    ones = Numbers(floats(one), 0, 0)
    multiply(Product(of_biases, ones, delta, rows, of_biases, how), 1, width)


@inlined
def backward(network: Network, layer: Layer, below: Layer, first: int, last: int, rows: int) -> None:
    """The delta below = (delta Wᵀ) × the slope below, for those of this layer's inputs"""
    delta = _delta(network, layer, 0)
    weights = Lines(layer.weights + first * layer.stride, layer.stride)
    result = Lines(below.delta + vectors_for(first), below.stride)
    multiply_transposed(result, delta, weights, rows, last - first, vectors_for(layer.units), False)
    slope = below.slope + vectors_for(first)
    for column in range(vectors_for(last) - vectors_for(first)):
        for row in range(rows):
            result.start[row * result.stride + column] *= slope[row * result.stride + column]
