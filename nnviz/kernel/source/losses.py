"""Each loss returns its value and its derivative, and is found by its name in `choices.LOSSES`.

They work on the output layer's [unit][row] buffers, and leave dloss/dz in its delta.
"""

from collections.abc import Callable

from nnviz.kernel import codes
from nnviz.kernel.records import Network
from nnviz.kernel.source.activations import SOFTMAX, largest, softplus, through_softmax
from nnviz.kernel.source.machine.functions import clamp, log, maximum, sign
from nnviz.kernel.source.machine.jit import inlined, switch
from nnviz.kernel.source.machine.vectors import (
    LANES,
    Vector,
    absolute,
    lane_numbers,
    splat,
    total,
    vectors_for,
    where,
)

# The block's summed loss, given the network, the block's rows and the batch's rows.
BlockLoss = Callable[[Network, int, int], float]


@inlined
def row_weights(network: Network, column: int, width: int) -> Vector:
    """How much each row of one vector counts: 1, or else its class's weight."""
    if not network.balanced:
        return splat(1)
    y = network.y + column
    weights = network.class_weights
    if network.output.units == 1:
        return where(y[0] > 0, weights[1], weights[0])
    result = splat(0)
    for unit in range(network.output.units):
        result += where(y[unit * width] > 0, weights[unit], 0)
    return result


def each_output(
    loss: Callable[[Vector, Vector, Vector], tuple[Vector, Vector]], from_logits: bool = False
) -> BlockLoss:
    """The mean over outputs of a loss of (z, a, y), whose derivative is by a, or else by z."""
    loss = inlined(loss)

    @inlined
    def over_block(network: Network, rows: int, batch: int) -> float:
        layer = network.output
        y = network.y
        z = layer.z
        a = layer.a
        slope = layer.slope
        delta = layer.delta
        units = layer.units
        width = vectors_for(rows)
        share = splat(1 / (batch * units))
        summed = splat(0)
        for column in range(width):
            real = lane_numbers() < rows - column * LANES  # the other lanes are padding
            weight = row_weights(network, column, width)
            for unit in range(units):
                i = unit * width + column
                value, derivative = loss(z[i], a[i], y[i])
                summed += where(real, weight * value, 0)
                delta[i] = where(
                    real, weight * share * (derivative if from_logits else derivative * slope[i]), 0
                )
        if layer.activation == SOFTMAX:
            through_softmax(delta, a, units, width)
        return float(total(summed) / units)

    return over_block


@each_output
def mse(z: Vector, a: Vector, y: Vector) -> tuple[Vector, Vector]:
    return (a - y) * (a - y), 2 * (a - y)


@each_output
def mae(z: Vector, a: Vector, y: Vector) -> tuple[Vector, Vector]:
    return absolute(a - y), sign(a - y)


@each_output
def huber(z: Vector, a: Vector, y: Vector) -> tuple[Vector, Vector]:
    pull = clamp(a - y, 1.0)
    return pull * (a - y - 0.5 * pull), pull


@each_output
def hinge(z: Vector, a: Vector, y: Vector) -> tuple[Vector, Vector]:
    shortfall = 1 - y * a
    return where(shortfall <= 0, 0, shortfall), where(shortfall <= 0, 0, -y)


def _logistic(z: Vector, a: Vector, y: Vector) -> tuple[Vector, Vector]:
    # -y ln a - (1 - y) ln(1 - a), in a form that survives a saturated sigmoid.
    return softplus(-absolute(z))[0] + z * (where(z > 0, 1, 0) - y), a - y


binary_cross_entropy = each_output(_logistic, from_logits=True)


@inlined
def cross_entropy(network: Network, rows: int, batch: int) -> float:
    layer = network.output
    y = network.y
    z = layer.z
    a = layer.a
    delta = layer.delta
    units = layer.units
    width = vectors_for(rows)
    share = splat(1 / batch)
    summed = splat(0)
    for column in range(width):
        real = lane_numbers() < rows - column * LANES
        weight = row_weights(network, column, width)
        # -ln a = (top - z) - ln(largest a), and the largest a never rounds to 0.
        top = largest(z + column, units, width)
        surprise = log(1 / largest(a + column, units, width))
        mass = splat(0)
        for unit in range(units):
            i = unit * width + column
            summed += where(real, weight * y[i] * (top - z[i] + surprise), 0)
            mass += y[i]
        for unit in range(units):
            i = unit * width + column
            delta[i] = where(real, weight * share * (a[i] * mass - y[i]), 0)
    return float(total(summed))


block_loss = switch([globals()[name] for name in codes.LOSSES])


@inlined
def count_right(network: Network, rows: int) -> float:
    """How many of the block's rows are given their own class."""
    a = network.output.a
    y = network.y
    width = vectors_for(rows)
    count = splat(0)
    for column in range(width):
        top = a[column]
        is_right = where(y[column] > 0, 1, 0)
        if network.output.units == 1:
            is_right = where(top > network.threshold, is_right, 1 - is_right)
        for i in range(column + width, network.output.units * width, width):
            is_right = where(a[i] > top, where(y[i] > 0, 1, 0), is_right)
            top = maximum(top, a[i])
        count += where(lane_numbers() < rows - column * LANES, is_right, 0)
    return float(total(count))
