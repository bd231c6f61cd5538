"""The weights that a run starts from. Each initializer is found by its name in `choices.INITIALIZERS`."""

import threading
from collections.abc import Callable
from math import sqrt

import numpy as np
from numpy.random import RandomState

from nnviz.arrays import Array, Floats
from nnviz.experiment import Experiment, choices

INITIALIZERS: dict[str, Callable[[RandomState, int, int], Array]] = {
    "he": lambda random, inputs, units: random.normal(0, sqrt(2 / inputs), (inputs, units)),
    "glorot": lambda random, inputs, units: (
        sqrt(6 / (inputs + units)) * random.uniform(-1, 1, (inputs, units))
    ),
    "lecun": lambda random, inputs, units: random.normal(0, sqrt(1 / inputs), (inputs, units)),
    "normal": lambda random, inputs, units: random.normal(0, 1, (inputs, units)),
    "uniform": lambda random, inputs, units: random.uniform(-0.5, 0.5, (inputs, units)),
    "zeros": lambda random, inputs, units: np.zeros((inputs, units)),
}

_local = threading.local()


def initial_parameters(experiment: Experiment, inputs: int) -> Floats:
    """Each layer's W and then its b, in one flat array."""
    if not hasattr(_local, "random"):
        _local.random = RandomState()  # making one takes as long as a small run; seeding it does not
    random = _local.random
    parts = []
    random.seed(experiment.seed)
    for layer in experiment.layers:
        automatic = "he" if layer.activation in choices.RECTIFIERS else "glorot"
        weights = INITIALIZERS[automatic if layer.init == "auto" else layer.init](random, inputs, layer.units)
        biases = np.zeros(layer.units)
        if layer.bias != "none":
            count = 1 if layer.bias == "shared" else layer.units
            biases[:] = random.normal(0, 1, count) if layer.bias_init == "normal" else layer.bias_init
        parts += [weights.ravel(), biases]
        inputs = layer.units
    return np.concatenate(parts, dtype=np.float32)
