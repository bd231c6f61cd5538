"""Looks inside a run, through the same forward and backward pass that train it."""

from typing import NamedTuple

import numpy as np

from nnviz.arrays import Floats, Weights, spread
from nnviz.kernel.buffers import Parameters, Rows
from nnviz.kernel.network import LayerTrace, Network
from nnviz.kernel.plan import Plan
from nnviz.kernel.records import Status
from nnviz.kernel.trainer import Trainer

LOOK_COST = 2e7  # multiply-adds that a look may cost: about half a millisecond
_BLOCK_VALUES = 500_000


class Update(NamedTuple):
    rows: int
    gradient: Weights  # as the optimizer sees it: with dropout, the penalty and clipping
    after: Weights


class Lens:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        shapes = trainer.parameters.shapes
        self._size = sum((inputs + 1) * units for inputs, units in shapes)
        self._block = min(max(_BLOCK_VALUES // (shapes[0][0] + sum(units for _, units in shapes)), 16), 1024)
        self._network = Network(
            trainer.parameters, trainer.layers, Plan(False, self._block, 0), trainer.stop, keep_z=True
        )

    def affordable_rows(self, budget: float = 1) -> int:
        return max(int(budget * LOOK_COST / self._size), 16)

    def sample(self, most: int = 1024, budget: float = 1, test: bool = False) -> tuple[Floats, Floats]:
        """Rows from all over the data, as many as one trace can take."""
        x, y = (self._trainer.test if test else self._trainer.train).tables
        rows = spread(len(x), min(most, self._block, self.affordable_rows(budget)))
        return x[rows], y[rows]

    def activations(self, x: Floats) -> list[Floats]:
        """Every layer's output, as (rows, units)."""
        blocks = [
            self._network.activations(x[start : start + self._block])
            for start in range(0, len(x), self._block)
        ]
        return (
            blocks[0] if len(blocks) == 1 else [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
        )

    def trace(self, x: Floats, y: Floats, penalized: bool = True) -> tuple[float, list[LayerTrace]]:
        mine = self._network.record
        theirs = self._trainer.evaluator.record
        mine.loss = theirs.loss
        mine.l1 = theirs.l1 * penalized
        mine.l2 = theirs.l2 * penalized
        return self._network.trace(Rows(x, y))

    def next_update(self) -> Update | None:
        """What the next step will do, found by taking it and then taking it back. None if it diverges."""
        trainer = self._trainer
        state = trainer.state()
        rows = min(trainer.batch, len(trainer.train.x) - trainer.progress.position)
        try:
            if trainer.advance(trainer.progress.step + 1, logging=False) is not Status.DONE:
                return None
            return Update(rows, trainer.parameters.layers(Parameters.GRADIENT), trainer.parameters.layers())
        finally:
            trainer.restore(state)
