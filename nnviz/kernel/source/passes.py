"""The forward pass and the backward pass: two loops over the layers, for one block of rows."""

from typing import Any

from nnviz.kernel.records import Layer, Mode, Network
from nnviz.kernel.source.activations import SOFTMAX, activate, normalize
from nnviz.kernel.source.layers import conv, dense, dropout, few_rows, norm, pool, skip
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.randomness import mixed
from nnviz.kernel.source.machine.vectors import vectors_for


@compiled
def forward(network: Network, rows: int, mode: int, key: Any, first_row: int) -> None:
    """Leave each layer's z, its activation a, and the slope da/dz."""
    width = vectors_for(rows)
    depth = network.depth
    units_along_lanes = network.units_along_lanes
    for index in range(depth):
        layer = network.layers + index
        is_output = index == depth - 1
        if units_along_lanes:
            few_rows.forward(network, layer, is_output, rows)
        elif layer.is_conv:
            conv.forward(layer, rows)
        else:
            dense.forward(layer, rows)

        if layer.norm == norm.BATCH:
            norm.batch_forward(layer, rows, mode != Mode.EVALUATING.value)
        elif layer.norm != norm.NONE:
            norm.layer_forward(layer, rows)
        is_by_row = units_along_lanes and not is_output
        vectors = rows * layer.stride if is_by_row else layer.units * layer.places * width
        activate(layer.activation, layer.z, layer.a, layer.slope, vectors)
        if layer.activation == SOFTMAX:
            normalize(layer.a, layer.units, width)
        if layer.pool != pool.NONE:
            pool.forward(layer, rows)
        if mode == Mode.TRAINING.value and layer.dropout > 0:
            dropout.forward(layer, units_along_lanes, mixed(key, index), first_row, rows)
        if layer.residual:
            skip.forward(layer, rows)


@compiled
def backward(network: Network, rows: int, mode: int, add: bool) -> None:
    """From the output layer's delta, dloss/dz, find every layer's delta and gradient."""
    depth = network.depth
    units_along_lanes = network.units_along_lanes
    for index in range(depth - 1, -1, -1):
        layer = network.layers + index
        below = network.layers + (index - 1)
        if units_along_lanes:
            delta = few_rows.delta_by_row(network, layer, index == depth - 1, rows)
            few_rows.gradient(layer, delta, rows, add)
            if index > 0:
                few_rows.backward(layer, delta, below, rows)
            continue
        if layer.norm == norm.BATCH:
            norm.batch_backward(layer, rows, mode != Mode.EVALUATING.value, add)
        elif layer.norm != norm.NONE:
            norm.layer_backward(layer, rows, add)
        if layer.is_conv:
            conv.gradient(layer, rows, add)
        else:
            dense.gradient(layer, rows, add)
        if index > 0:
            _send_down(layer, below, rows)


@inlined
def _send_down(layer: Layer, below: Layer, rows: int) -> None:
    """From this layer's delta to that of the layer below."""
    if not below.keeps_error:
        dense.backward(layer, below, rows)
        return
    if layer.is_conv:
        conv.send_error(layer, below, rows)
    else:
        dense.send_error(layer, below, rows)
    if layer.residual:
        skip.backward(layer, below, rows)
    if below.pool != pool.NONE:
        pool.backward(below, rows)
        return
    for i in range(below.outputs * vectors_for(rows)):
        below.delta[i] = below.error[i] * below.slope[i]
