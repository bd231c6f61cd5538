"""A dense layer, on one block of rows.

The rows lie along the vector lanes, so each buffer is [unit][row]: the transpose of the textbook's
matrix. Below the inputs is a row of ones, which meets the biases, so they need no code of their own.
"""

from nnviz.kernel.records import Layer
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.products import (
    ALONE,
    TIMES,
    Lines,
    Numbers,
    Product,
    multiply,
    multiply_transposed,
)
from nnviz.kernel.source.machine.vectors import LANES, fill, floats, vectors_for


@inlined
def forward(layer: Layer, rows: int) -> None:
    """z = x W + b"""
    width = vectors_for(rows)
    fill(layer.x + layer.inputs * width, width, 1)
    x = Lines(layer.x, width)
    z = Lines(layer.z, width)
    weights_transposed = Numbers(floats(layer.weights), 1, layer.stride * LANES)
    multiply(Product(z, weights_transposed, x, layer.inputs + 1, z, ALONE), layer.units, width)


@inlined
def gradient(layer: Layer, rows: int, add: bool) -> None:
    """dloss/dW = xᵀ delta, and dloss/db = 1ᵀ delta. `add` keeps what earlier blocks have left."""
    width = vectors_for(rows)
    x = Lines(layer.x, width)
    delta = Lines(layer.delta, width)
    result = Lines(layer.gradient, layer.stride)
    multiply_transposed(result, x, delta, layer.inputs + 1, layer.units, width, add)


@inlined
def backward(layer: Layer, below: Layer, rows: int) -> None:
    """The delta below = (delta Wᵀ) × the slope below"""
    width = vectors_for(rows)
    delta = Lines(layer.delta, width)
    weights = Numbers(floats(layer.weights), layer.stride * LANES, 1)
    slope = Lines(below.slope, width)
    result = Lines(below.delta, width)
    multiply(Product(result, weights, delta, layer.units, slope, TIMES), layer.inputs, width)


@compiled
def send_error(layer: Layer, below: Layer, rows: int) -> None:
    """The error below = delta Wᵀ. That is `backward` without the slope, for when more must be done first."""
    width = vectors_for(rows)
    delta = Lines(layer.delta, width)
    weights = Numbers(floats(layer.weights), layer.stride * LANES, 1)
    result = Lines(below.error, width)
    multiply(Product(result, weights, delta, layer.units, result, ALONE), layer.inputs, width)
