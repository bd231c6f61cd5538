"""The forward pass and the backward pass: two loops over the layers, for one block of rows."""

from typing import Any

from nnviz.kernel.records import Network
from nnviz.kernel.source import stages
from nnviz.kernel.source.layers import conv, dense, few_rows
from nnviz.kernel.source.machine.jit import compiled
from nnviz.kernel.source.stages import BACKWARD, FORWARD, GRADIENT
from nnviz.kernel.source.teamwork import in_parts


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
        if layer.part_size < layer.units:
            in_parts(network, layer, FORWARD)
        else:
            stages.forward(network, layer, FORWARD, 0, layer.units)


@compiled
def backward(network: Network) -> None:
    """From the output layer's delta, dloss/dz, find every layer's delta and gradient."""
    if network.units_along_lanes:
        few_rows.transpose_output_delta(network, network.rows)
    last = network.depth - 1
    for index in range(last, -1, -1):
        layer = network.layers + index
        which = GRADIENT if index == last else BACKWARD
        if layer.part_size < layer.units:
            in_parts(network, layer, which)
        else:
            stages.backward(network, layer, which, 0, layer.units)
