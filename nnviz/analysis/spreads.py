"""How large the signal is in each layer, going forward and coming back, as a training step sees it."""

from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array
from nnviz.training.run import Run

LONGEST_UPDATE = 4e8  # in the units of `Plan.cost`: about a tenth of a second


class Spreads(NamedTuple):
    """A number for each layer."""

    activations: Array  # the standard deviation of what it gives
    gradients: Array  # the root mean square of its weights' gradients


def _size(values: Array) -> float:
    return float(np.sqrt(np.square(values, dtype=np.float64).mean()))


def of(run: Run, budget: float = 0.5) -> Spreads:
    layers = run.lens.trace(*run.lens.sample(256, budget), penalized=False, as_batch=True)[1]
    activations = [layer.a.std(dtype=np.float64) for layer in layers]
    return Spreads(np.array(activations), np.array([_size(layer.weight_gradient) for layer in layers]))


def update_ratios(run: Run) -> Array:
    """For each layer, the size of its weights' next change over the size of the weights."""
    update = run.lens.next_update() if run.step_cost < LONGEST_UPDATE else None
    if update is None:
        return np.full(len(run.layout.layers), np.nan)
    before = run.parameters
    spans = [layer.weight.span for layer in run.layout.layers]
    return np.array(
        [_size(update.after[span] - before[span]) / (_size(before[span]) or np.nan) for span in spans]
    )
