"""The forward pass and the backward pass, over one block of rows at a time.

Usually the rows lie along the vector lanes. A batch too small to fill them puts the units there
instead, and the same two products then run with their roles swapped.
"""

from typing import Any

from nnviz import limits
from nnviz.kernel.records import Layer, Network, Rows
from nnviz.kernel.source.activations import SOFTMAX, activate, normalize
from nnviz.kernel.source.losses import block_loss
from nnviz.kernel.source.machine.fetching import fetch
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.processor import is_set
from nnviz.kernel.source.machine.products import (
    ALONE,
    PLUS,
    TIMES,
    Lines,
    Numbers,
    Product,
    multiply,
    multiply_transposed,
    transpose,
)
from nnviz.kernel.source.machine.randomness import mixed, uniform
from nnviz.kernel.source.machine.vectors import LANES, Floats, fill, floats, registers, vectors_for, where

MAX_UNITS = limits.UNITS


@inlined
def _drop(layer: Layer, units_along_lanes: int, key: Any, first: int, rows: int) -> None:
    """Inverted dropout. A draw depends on its row and unit alone, so not on the layout."""
    if units_along_lanes:
        lines = rows
        width = layer.stride
        line_gap = MAX_UNITS
        lane_gap = 1
    else:
        lines = layer.units
        width = vectors_for(rows)
        line_gap = 1
        lane_gap = MAX_UNITS
    a = layer.a
    slope = layer.slope
    dropout = layer.dropout
    for line in range(lines):
        for column in range(width):
            draw = uniform(key, first * MAX_UNITS + line * line_gap + column * LANES * lane_gap, lane_gap)
            keep = where(draw < dropout, 0, 1 / (1 - dropout))
            a[line * width + column] *= keep
            slope[line * width + column] *= keep


@compiled
def forward(network: Network, rows: int, training: bool, key: Any, first: int) -> None:
    width = vectors_for(rows)
    sideways = network.units_along_lanes
    depth = network.depth
    for index in range(depth):
        layer = network.layers + index
        is_output = index == depth - 1
        inputs = layer.inputs
        units = layer.units
        stride = layer.stride
        if sideways:  # z = x W + b
            z = Lines(network.transposed if is_output else layer.z, stride)
            x = Numbers(floats(layer.x), layer.x_stride, 1)
            bias = Lines(layer.weights + inputs * stride, 0)
            multiply(
                Product(z, x, Lines(layer.weights, stride), inputs, bias, PLUS), rows, vectors_for(units)
            )
            if is_output:
                transpose(floats(layer.z), width * LANES, floats(z.start), stride * LANES, rows, units)
        else:  # zᵀ = Wᵀ xᵀ, where the biases meet a row of ones
            fill(layer.x + inputs * width, width, 1)
            z = Lines(layer.z, width)
            weights = Numbers(floats(layer.weights), 1, stride * LANES)
            multiply(Product(z, weights, Lines(layer.x, width), inputs + 1, z, ALONE), units, width)

        count = rows * stride if sideways and not is_output else units * width
        activate(layer.activation, layer.z, layer.a, layer.slope, count)
        if layer.activation == SOFTMAX:
            normalize(layer.a, units, width)
        if training and layer.dropout > 0:
            _drop(layer, sideways, mixed(key, index), first, rows)


@compiled
def measure(network: Network, rows: int, batch: int) -> float:
    """The block's summed loss. This also starts the backward pass, by setting the output's delta."""
    return float(block_loss(network.loss, network.output, network.y, rows, batch))


@compiled
def backward(network: Network, rows: int, add: bool) -> None:
    """Set each layer's gradient from this block, or add to it."""
    width = vectors_for(rows)
    sideways = network.units_along_lanes
    depth = network.depth
    how = PLUS if add else ALONE
    one = registers()
    fill(one, 1, 1)
    for index in range(depth - 1, -1, -1):
        layer = network.layers + index
        below = network.layers + (index - 1)
        inputs = layer.inputs
        units = layer.units
        stride = layer.stride
        gradient = Lines(layer.gradient, stride)
        if sideways:
            delta = Lines(layer.delta, stride)
            across = vectors_for(units)
            if index == depth - 1:
                delta = Lines(network.transposed, stride)
                transpose(
                    floats(delta.start), stride * LANES, floats(layer.delta), width * LANES, units, rows
                )
            # dW = xᵀ delta, db = 1ᵀ delta, and the delta below is delta Wᵀ × its slope
            x = Numbers(floats(layer.x), 1, layer.x_stride)
            biases = Lines(layer.gradient + inputs * stride, 0)
            multiply(Product(gradient, x, delta, rows, gradient, how), inputs, across)
            multiply(Product(biases, Numbers(floats(one), 0, 0), delta, rows, biases, how), 1, across)
            if index:
                back = Lines(below.delta, below.stride)
                slopes = below.slope
                multiply_transposed(back, delta, Lines(layer.weights, stride), rows, inputs, across, False)
                for i in range(rows * back.stride):
                    back.start[i] *= slopes[i]
        else:  # the same, transposed
            delta = Lines(layer.delta, width)
            multiply_transposed(gradient, Lines(layer.x, width), delta, inputs + 1, units, width, add)
            if index:
                back = Lines(below.delta, width)
                weights = Numbers(floats(layer.weights), stride * LANES, 1)
                multiply(
                    Product(back, weights, delta, units, Lines(below.slope, width), TIMES), inputs, width
                )


@inlined
def batch_gradient(network: Network, data: Rows, start: int, batch: int, training: bool, key: Any) -> float:
    """The data loss of rows start to start + batch, with its gradient left in the layers."""
    loss = 0.0
    first = 0
    while first < batch and not is_set(network.stop):
        rows = min(network.block, batch - first)
        if not (training and network.holds_all_rows):
            fetch(network, data, start + first, rows)
            network.holds_all_rows = training and rows == data.count
        forward(network, rows, training, key, first)
        loss += measure(network, rows, batch)
        backward(network, rows, first > 0)
        first += rows
    return loss / batch


@compiled
def evaluate(network: Network, data: Rows, outputs: Floats, keep_outputs: bool) -> float:
    """The data loss over all the rows, without dropout."""
    output = network.output
    loss = 0.0
    first = 0
    while first < data.count and not is_set(network.stop):
        rows = min(network.block, data.count - first)
        fetch(network, data, first, rows)
        forward(network, rows, False, mixed(0, 0), first)
        if data.labelled:
            loss += measure(network, rows, data.count)
        if keep_outputs:
            padded = vectors_for(rows) * LANES
            transpose(
                outputs + first * output.units, output.units, floats(output.a), padded, output.units, rows
            )
        first += rows
    return loss / data.count
