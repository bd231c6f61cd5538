"""The way that a run has come, revisited on a copy of it."""

from collections.abc import Iterator

import numpy as np

from nnviz.arrays import Array, spread
from nnviz.kernel.buffers import Stop
from nnviz.training.run import Run
from nnviz.training.state import RunState


def revisit(state: RunState, most: int, stop: Stop) -> Iterator[Run]:
    """The run at up to `most` steps: close together at first, then at checkpoints, which cost nothing."""
    run = Run.from_state(state, stop)
    kept = np.unique([checkpoint.step for checkpoint in state.timeline.checkpoints])
    replayed = kept[1] if len(kept) > most // 3 else kept[-1]
    early = np.rint(np.linspace(0, 1, most - min(len(kept) - 2, most // 2)) ** 3 * replayed)
    for step in np.union1d(early, kept[spread(len(kept), most // 2)]):
        stop.check()
        run.seek(int(step))
        yield run


def gradient_sizes(state: RunState, stop: Stop) -> tuple[Array, Array]:
    """Some steps, and at each the root mean square of every layer's weight gradient."""
    steps = []
    sizes = []
    for run in revisit(state, 60, stop):
        steps.append(run.step)
        layers = run.lens.trace(*run.lens.sample(256))[1]
        sizes.append([np.sqrt(np.square(layer.weight_gradient, dtype=np.float64).mean()) for layer in layers])
    return np.array(steps), np.array(sizes)
