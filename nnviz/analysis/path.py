"""The way that a run has come, revisited on a copy of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnviz.analysis import spreads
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


def weights_along(state: RunState, most: int, stop: Stop) -> tuple[Array, Array]:
    """Some steps, and the packed parameters at each."""
    visits = {run.step: run.parameters for run in revisit(state, most, stop)}
    return np.array(list(visits)), np.array(list(visits.values()))


class Course(NamedTuple):
    steps: Array
    gradients: Array  # at each of those, for each layer
    first: spreads.Spreads  # at step 0
    first_ratios: Array
    ratios: Array  # at the step on screen


def course(state: RunState, stop: Stop) -> Course:
    """Of the signal's size in each layer."""
    steps = []
    found = []
    with np.errstate(all="ignore"):
        for run in revisit(state, 60, stop):
            steps.append(run.step)
            found.append(spreads.of(run))
        run.seek(0)
        first_ratios = spreads.update_ratios(run)
        run.seek(state.step)
        ratios = spreads.update_ratios(run)
    return Course(
        np.array(steps), np.array([each.gradients for each in found]), found[0], first_ratios, ratios
    )
