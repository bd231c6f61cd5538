"""One layer's way forward and back, for its units from `first` up to `last`.

No unit's numbers depend on which others are worked on with it, so dividing a layer changes no result.
`plan.part_sizes` says where it can be divided. Layer norm and softmax take only a whole one.
"""

from nnviz.kernel.records import Layer, Mode, Network, Stage
from nnviz.kernel.source.activations import SOFTMAX, activate, normalize
from nnviz.kernel.source.layers import conv, dense, dropout, few_rows, norm, pool, skip
from nnviz.kernel.source.machine.jit import inlined
from nnviz.kernel.source.machine.randomness import mixed
from nnviz.kernel.source.machine.vectors import vectors_for

SUMS = Stage.SUMS.value
OUTPUTS = Stage.OUTPUTS.value
DELTA = Stage.DELTA.value
NORM = Stage.NORM.value
GRADIENT = Stage.GRADIENT.value
FORWARD = SUMS | OUTPUTS
BACKWARD = DELTA | NORM | GRADIENT


@inlined
def _stretches(network: Network, layer: Layer, first: int, last: int) -> tuple[int, int, int]:
    """Where those units are in z: the first vector, how many follow it, and in how many rows."""
    rows = network.rows
    if not network.units_along_lanes or layer.index == network.depth - 1:
        length = layer.places * vectors_for(rows)
        return first * length, (last - first) * length, 1
    if last - first == layer.units:  # whole rows join up
        return 0, rows * layer.stride, 1
    return vectors_for(first), vectors_for(last) - vectors_for(first), rows


@inlined
def forward(network: Network, layer: Layer, stages: int, first: int, last: int) -> None:
    """Leave z, the activation a, and the slope da/dz."""
    rows = network.rows
    width = vectors_for(rows)
    if stages & SUMS:
        if network.units_along_lanes:
            few_rows.forward(network, layer, first, last, rows)
        elif layer.is_conv:
            conv.forward(layer, first, last, rows)
        else:
            dense.forward(layer, first, last, rows)
    if not stages & OUTPUTS:
        return

    if layer.norm == norm.BATCH:
        norm.batch_forward(layer, first, last, rows, network.mode != Mode.EVALUATING.value)
    elif layer.norm != norm.NONE:
        norm.layer_forward(layer, rows)
    start, count, stretches = _stretches(network, layer, first, last)
    for _ in range(stretches):
        activate(layer.activation, layer.z + start, layer.a + start, layer.slope + start, count)
        start += layer.stride
    if layer.activation == SOFTMAX:
        normalize(layer.a, layer.units, width)
    if layer.pool != pool.NONE:
        pool.forward(layer, first, last, rows)
    if layer.dropout > 0 and network.mode == Mode.TRAINING.value:
        key = mixed(network.key, layer.index)
        dropout.forward(layer, first, last, network.units_along_lanes, key, network.first_row, rows)
    if layer.residual:
        skip.forward(layer, first * layer.unit_outputs * width, last * layer.unit_outputs * width)


@inlined
def backward(network: Network, layer: Layer, stages: int, first: int, last: int) -> None:
    """Leave the delta, dloss/dz, and the gradient."""
    rows = network.rows
    add = network.first_row > 0
    if network.units_along_lanes:
        if stages & DELTA:
            few_rows.backward(network, layer + 1, layer, first, last, rows)
        few_rows.gradient(network, layer, first, last, rows, add)
        return
    if stages & DELTA:
        _send_down(layer + 1, layer, first, last, rows)
    if stages & NORM:
        if layer.norm == norm.BATCH:
            norm.batch_backward(layer, first, last, rows, network.mode != Mode.EVALUATING.value, add)
        elif layer.norm != norm.NONE:
            norm.layer_backward(layer, rows, add)
    if stages & GRADIENT:
        if layer.is_conv:
            conv.gradient(layer, first, last, rows, add)
        else:
            dense.gradient(layer, first, last, rows, add)


@inlined
def _send_down(above: Layer, layer: Layer, first: int, last: int, rows: int) -> None:
    """From the delta of the layer above to this one's."""
    first_output = first * layer.unit_outputs
    last_output = last * layer.unit_outputs
    if not layer.keeps_error:
        dense.backward(above, layer, first_output, last_output, rows)
        return
    if above.is_conv:
        conv.send_error(above, layer, first, last, rows)
    else:
        dense.send_error(above, layer, first_output, last_output, rows)
    start = first_output * vectors_for(rows)
    stop = last_output * vectors_for(rows)
    if above.residual:
        skip.backward(above, layer, start, stop)
    if layer.pool != pool.NONE:
        pool.backward(layer, first, last, rows)
        return
    for i in range(start, stop):
        layer.delta[i] = layer.error[i] * layer.slope[i]
