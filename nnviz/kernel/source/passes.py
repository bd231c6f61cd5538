"""The forward pass and the backward pass: two loops over the layers, for one block of rows."""

from typing import Any

from nnviz.kernel.records import Network
from nnviz.kernel.source import stages
from nnviz.kernel.source.layers import conv, dense, few_rows
from nnviz.kernel.source.machine.jit import compiled
from nnviz.kernel.source.stages import DELTA, GRADIENT, NORM, OUTPUTS, SUMS
from nnviz.kernel.source.teamwork import on_layer


@compiled
def forward(network: Network, rows: int, mode: int, key: Any, first_row: int) -> None:
    network.rows = rows
    network.mode = mode
    network.key = key
    network.first_row = first_row
    for index in range(network.depth):
        layer = network.layers + index
        if layer.is_conv:
            conv.prepare(layer, rows)
        elif not network.units_along_lanes:
            dense.prepare(layer, rows)
        if layer.mixes_units:  # then only its product can be done in parts
            on_layer(network, layer, SUMS)
            stages.forward(network, layer, OUTPUTS, 0, layer.units)
        else:
            on_layer(network, layer, SUMS | OUTPUTS)


@compiled
def backward(network: Network) -> None:
    """From the output layer's delta, dloss/dz, find every layer's delta and gradient."""
    if network.units_along_lanes:
        few_rows.transpose_output_delta(network, network.rows)
    last = network.depth - 1
    for index in range(last, -1, -1):
        layer = network.layers + index
        if index == last:
            on_layer(network, layer, GRADIENT)
        elif layer.mixes_units:
            on_layer(network, layer, DELTA)
            stages.backward(network, layer, NORM, 0, layer.units)
            on_layer(network, layer, GRADIENT)
        else:
            on_layer(network, layer, DELTA | NORM | GRADIENT)
