"""A dense layer, on one block of rows.

The rows lie along the vector lanes, so each buffer is [unit][row]: the transpose of the textbook's
matrix. Below the inputs is a row of ones, which meets the biases, so they need no code of their own.
Each function works on the units from `first` up to `last`.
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
def prepare(layer: Layer, rows: int) -> None:
    width = vectors_for(rows)
    fill(layer.x + layer.inputs * width, width, 1)


@inlined
def forward(layer: Layer, first: int, last: int, rows: int) -> None:
    """z = x W + b"""
    width = vectors_for(rows)
    x = Lines(layer.x, width)
    z = Lines(layer.z + first * width, width)
    weights_transposed = Numbers(floats(layer.weights) + first, 1, layer.stride * LANES)
    multiply(Product(z, weights_transposed, x, layer.inputs + 1, z, ALONE), last - first, width)


@inlined
def gradient(layer: Layer, first: int, last: int, rows: int, add: bool) -> None:
    """dloss/dW = xᵀ delta, and dloss/db = 1ᵀ delta. `add` keeps what earlier blocks have left."""
    width = vectors_for(rows)
    x = Lines(layer.x, width)
    delta = Lines(layer.delta + first * width, width)
    result = Lines(layer.gradient + vectors_for(first), layer.stride)
    multiply_transposed(result, x, delta, layer.inputs + 1, last - first, width, add)


@inlined
def _weights_from(layer: Layer, first: int) -> Numbers:
    return Numbers(floats(layer.weights + first * layer.stride), layer.stride * LANES, 1)


@inlined
def backward(layer: Layer, below: Layer, first: int, last: int, rows: int) -> None:
    """The delta below = (delta Wᵀ) × the slope below, for those of this layer's inputs"""
    width = vectors_for(rows)
    delta = Lines(layer.delta, width)
    slope = Lines(below.slope + first * width, width)
    result = Lines(below.delta + first * width, width)
    product = Product(result, _weights_from(layer, first), delta, layer.units, slope, TIMES)
    multiply(product, last - first, width)


@compiled
def send_error(layer: Layer, below: Layer, first: int, last: int, rows: int) -> None:
    """The error below = delta Wᵀ. That is `backward` without the slope, for when more must be done first."""
    width = vectors_for(rows)
    delta = Lines(layer.delta, width)
    result = Lines(below.error + first * width, width)
    product = Product(result, _weights_from(layer, first), delta, layer.units, result, ALONE)
    multiply(product, last - first, width)
