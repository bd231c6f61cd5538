"""The weights that a run starts from. Each initializer is found by its name in `choices.INITIALIZERS`."""

import threading
from collections.abc import Callable
from functools import lru_cache
from math import sqrt

import numpy as np
from numpy.random import RandomState

from nnviz.arrays import Array, Floats
from nnviz.experiment import Experiment, Layer, choices
from nnviz.experiment.layout import Layout, Shape
from nnviz.experiment.sections import FLOAT32_MAX

# Each takes the shape of W, which is (fan-in, units), and the fan-out.
INITIALIZERS: dict[str, Callable[[RandomState, Shape, int], Array]] = {
    "he": lambda random, shape, fan_out: random.normal(0, sqrt(2 / shape[0]), shape),
    "glorot": lambda random, shape, fan_out: sqrt(6 / (shape[0] + fan_out)) * random.uniform(-1, 1, shape),
    "lecun": lambda random, shape, fan_out: random.normal(0, sqrt(1 / shape[0]), shape),
    "normal": lambda random, shape, fan_out: random.normal(0, 1, shape),
    "uniform": lambda random, shape, fan_out: random.uniform(-0.5, 0.5, shape),
    "zeros": lambda random, shape, fan_out: np.zeros(shape),
}

_local = threading.local()


def initial_parameters(experiment: Experiment, layout: Layout) -> Floats:
    return _drawn(experiment.seed, experiment.layers, layout)


@lru_cache(maxsize=1)  # for Reset, and each edit that starts the same network again
def _drawn(seed: int, designs: tuple[Layer, ...], layout: Layout) -> Floats:
    if not hasattr(_local, "random"):
        _local.random = RandomState()  # making one takes as long as a small run; seeding it does not
    random = _local.random
    random.seed(seed)
    parameters = np.zeros(layout.size, np.float32)
    for design, layer in zip(designs, layout.layers, strict=True):
        name = design.init
        if name == "auto":
            name = "he" if design.activation in choices.RECTIFIERS else "glorot"
        fan_out = layer.units * (design.size**2 if design.is_conv else 1)
        weights = INITIALIZERS[name](random, layer.weight.shape, fan_out).ravel()
        if design.init_scale != 1:
            weights = (design.init_scale * weights).clip(-FLOAT32_MAX, FLOAT32_MAX)
        parameters[layer.weight.span] = weights
        for tensor in layer.norm:
            parameters[tensor.span] = tensor.role in ("gain", "running_var")
        if layer.bias.free and design.bias_init == "normal":
            parameters[layer.bias.span] = random.normal(0, 1, layer.bias.free)
        elif layer.bias.free:
            parameters[layer.bias.span] = design.bias_init
    parameters.flags.writeable = False
    return parameters
