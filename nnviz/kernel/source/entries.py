"""What Python can call. Each has one signature, whatever the network."""

from typing import Any

from numba import cfunc, types

from nnviz.kernel.records import Network, Rows, Team, Trainer
from nnviz.kernel.source import batches, objective, teamwork, training
from nnviz.kernel.source.layers import dropout
from nnviz.kernel.source.machine.jit import FIELD_TYPES, RecordType
from nnviz.kernel.source.machine.processor import flush_denormals, restore_mode
from nnviz.kernel.source.machine.randomness import mixed
from nnviz.kernel.source.machine.vectors import Floats, fill


def train(trainer: Trainer, until: int) -> int:
    mode = flush_denormals()
    status = training.train(trainer, until)
    restore_mode(mode)
    return status


def assist(team: Team) -> None:
    mode = flush_denormals()
    teamwork.assist(team)
    restore_mode(mode)


def evaluate(network: Network, data: Rows, outputs: Floats, keep_outputs: int) -> float:
    """The data loss, if the rows are labelled; and the outputs, if they are wanted."""
    mode = flush_denormals()
    loss = batches.evaluate(network, data, outputs, keep_outputs != 0)
    restore_mode(mode)
    return loss


def differentiate(network: Network, data: Rows, statistics: int) -> float:
    """The data loss of the rows without dropout, leaving the objective's gradient in the layers."""
    mode = flush_denormals()
    loss = batches.batch_gradient(network, data, 0, data.count, statistics, mixed(0, 0))
    objective.complete_gradient(network)
    restore_mode(mode)
    return loss


def draw_dropout(network: Network, seed: int, step: int) -> None:
    """Leave in each layer's activations what that step multiplied them by, for its first row."""
    for index in range(network.depth):
        layer = network.layers + index
        fill(layer.output, layer.outputs, 1)
        dropout.forward(layer, 0, layer.units, False, mixed(training.dropout_key(seed, step), index), 0, 1)


def penalty(network: Network) -> float:
    mode = flush_denormals()
    result = objective.penalty(network)
    restore_mode(mode)
    return result


_NETWORK = RecordType("Network")
_ROWS = RecordType("Rows")
_SIGNATURES = {
    train: types.int64(RecordType("Trainer"), types.int64),
    assist: types.void(RecordType("Team")),
    evaluate: types.float64(_NETWORK, _ROWS, FIELD_TYPES["Floats"], types.int64),
    differentiate: types.float64(_NETWORK, _ROWS, types.int64),
    draw_dropout: types.void(_NETWORK, types.int64, types.int64),
    penalty: types.float64(_NETWORK),
}
ENTRIES: dict[str, Any] = {
    entry.__name__: cfunc(signature, error_model="numpy", _nrt=False)(entry)
    for entry, signature in _SIGNATURES.items()
}
