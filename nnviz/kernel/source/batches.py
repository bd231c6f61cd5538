"""Sends any number of rows through the passes, a cache-sized block at a time."""

from typing import Any

from nnviz.kernel.records import Mode, Network, Rows
from nnviz.kernel.source.losses import block_loss, count_right
from nnviz.kernel.source.machine.fetching import fetch
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.processor import is_set
from nnviz.kernel.source.machine.products import transpose
from nnviz.kernel.source.machine.randomness import mixed
from nnviz.kernel.source.machine.vectors import LANES, Floats, floats, vectors_for
from nnviz.kernel.source.passes import backward, forward


@compiled
def summed_loss(network: Network, rows: int, batch: int) -> float:
    """The block's summed loss. This also starts the backward pass, by setting the output's delta."""
    return float(block_loss(network.loss, network, rows, batch))


@inlined
def batch_gradient(network: Network, data: Rows, start: int, batch: int, mode: int, key: Any) -> float:
    """The data loss of rows start to start + batch, with its gradient left in the layers."""
    training = mode == Mode.TRAINING.value
    loss = 0.0
    first = 0
    while first < batch and not is_set(network.stop):
        rows = min(network.block, batch - first)
        if not (training and network.holds_all_rows):
            fetch(network, data, start + first, rows)
            network.holds_all_rows = training and rows == data.count
        forward(network, rows, mode, key, first)
        loss += summed_loss(network, rows, batch)
        backward(network)
        first += rows
    return loss / batch


@compiled
def evaluate(network: Network, data: Rows, outputs: Floats, keep_outputs: bool) -> float:
    """The data loss over all the rows, without dropout."""
    output = network.output
    network.right = 0
    loss = 0.0
    first = 0
    while first < data.count and not is_set(network.stop):
        rows = min(network.block, data.count - first)
        fetch(network, data, first, rows)
        forward(network, rows, Mode.EVALUATING.value, mixed(0, 0), first)
        if data.labelled:
            loss += summed_loss(network, rows, data.count)
            if network.classifies:
                network.right += count_right(network, rows)
        if keep_outputs:
            units = output.units
            padded_rows = vectors_for(rows) * LANES
            transpose(outputs + first * units, units, floats(output.a), padded_rows, units, rows)
        first += rows
    return loss / data.count
