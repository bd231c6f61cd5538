"""From the data's gradient to the objective's: bias modes, the penalty and clipping."""

import math

from nnviz.kernel import codes
from nnviz.kernel.records import Network, Optimizer
from nnviz.kernel.source.layers import norm
from nnviz.kernel.source.machine.functions import sign
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.vectors import Vectors, absolute, fill, floats, splat, total

SHARED = codes.BIAS_MODES.index("shared")
NONE = codes.BIAS_MODES.index("none")


@inlined
def _sum_of_squares(values: Vectors, count: int) -> float:
    squares = splat(0)
    for i in range(count):
        squares += values[i] * values[i]
    return float(total(squares))


@compiled
def penalty(network: Network) -> float:
    """l1 Σ|W| + l2 / 2 ΣW², over the weights and never the biases."""
    result = 0.0
    if network.l1 > 0 or network.l2 > 0:
        l1 = splat(network.l1)
        half_l2 = splat(network.l2 / 2)
        for index in range(network.depth):
            layer = network.layers + index
            for row in range(layer.inputs):  # a row at a time keeps float32's sum accurate
                weights = layer.weights + row * layer.stride
                summed = splat(0)
                for i in range(layer.stride):
                    summed += l1 * absolute(weights[i]) + half_l2 * weights[i] * weights[i]
                result += total(summed)
    return result


@inlined
def complete_gradient(network: Network) -> None:
    l1 = network.l1
    l2 = network.l2
    for index in range(network.depth):
        layer = network.layers + index
        weights = layer.weights
        gradient = layer.gradient
        count = layer.inputs * layer.stride
        if l1 > 0:
            for i in range(count):
                gradient[i] += l1 * sign(weights[i])
        if l2 > 0:
            for i in range(count):
                gradient[i] += l2 * weights[i]
        biases = gradient + count
        if layer.bias == NONE:
            fill(biases, layer.stride, 0)
        elif layer.bias == SHARED:  # every unit's copy gets the whole gradient, so the copies stay equal
            summed = splat(0)
            for i in range(layer.stride):
                summed += biases[i]
            whole = total(summed)
            for unit in range(layer.units):
                floats(biases)[unit] = whole


@compiled
def clip(network: Network, optimizer: Optimizer) -> None:
    squares = 0.0
    for index in range(network.depth):
        layer = network.layers + index
        if layer.frozen:
            continue
        count = layer.inputs * layer.stride
        copies = layer.units if layer.bias == SHARED else 1
        squares += _sum_of_squares(layer.gradient, count)
        squares += _sum_of_squares(layer.gradient + count, layer.stride) / copies
        if layer.norm != norm.NONE:  # the gains and the shifts follow the biases
            squares += _sum_of_squares(layer.gradient + (count + layer.stride), 2 * layer.stride)
    if squares > optimizer.clip_norm * optimizer.clip_norm:
        scale = optimizer.clip_norm / math.sqrt(squares)
        for span in range(optimizer.span_count):
            gradient = optimizer.gradient + optimizer.spans[2 * span]
            for i in range(optimizer.spans[2 * span + 1]):
                gradient[i] *= scale
