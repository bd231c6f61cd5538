"""Looks inside a run, through the same forward and backward pass that train it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from nnviz.arrays import Array, Floats, spread
from nnviz.experiment import Layer
from nnviz.experiment.layout import Tensor, layout_of
from nnviz.kernel.buffers import Parameters, Rows
from nnviz.kernel.network import LayerTrace, Network
from nnviz.kernel.plan import Plan
from nnviz.kernel.records import Mode, Status
from nnviz.kernel.trainer import Trainer

LOOK_COST = 2e7  # the multiply-adds that a budget of 1 allows: about half a millisecond
BLOCK_VALUES = 500_000


class Update(NamedTuple):
    rows: int
    gradient: Floats  # packed, and as the optimizer sees it: with dropout, the penalty and clipping
    after: Floats


class Lens:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        values_per_row = trainer.layout.inputs + trainer.layout.values
        self._block = min(max(BLOCK_VALUES // values_per_row, 16), 1024)
        plan = Plan(units_along_lanes=False, block=self._block, cost=0)
        self._network = Network(trainer.parameters, trainer.layers, plan, trainer.stop, keep_z=True)

    def values(self, tensor: Tensor) -> Floats:
        """The tensor itself, not a copy, so read it at once."""
        values: Floats = self._trainer.parameters.views[tensor][Parameters.VALUES]
        values.flags.writeable = False
        return values

    def affordable_rows(self, budget: float = 1) -> int:
        return max(int(budget * LOOK_COST / self._trainer.layout.work), 16)

    def sample(self, most: int = 1024, budget: float = 1, test: bool = False) -> tuple[Floats, Floats]:
        """Rows from all over the data, as many as one trace can take."""
        x, y = (self._trainer.test if test else self._trainer.train).tables
        rows = spread(len(x), min(most, self._block, self.affordable_rows(budget)))
        return x[rows], y[rows]

    def activations(self, x: Floats) -> list[Floats]:
        """Every layer's output, as (rows, outputs)."""
        if len(x) <= self._block:
            return self._network.activations(x)
        starts = range(0, len(x), self._block)
        blocks = [self._network.activations(x[start : start + self._block]) for start in starts]
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]

    def trace(
        self, x: Floats, y: Floats, penalized: bool = True, as_batch: bool = False
    ) -> tuple[float, list[LayerTrace]]:
        """`as_batch` gives batch norm these rows' own statistics, as a training step does."""
        self._network.set_objective(self._trainer.training, self._trainer.class_weights)
        if not penalized:
            self._network.record.l1 = 0
            self._network.record.l2 = 0
        return self._network.trace(Rows(x, y), Mode.LOOKING if as_batch and len(x) > 1 else Mode.EVALUATING)

    def objective(self, rows: Rows) -> float:
        return self._trainer.evaluator.loss(rows) + self._trainer.evaluator.penalty()

    def finish(self, layer: int, outputs: Floats) -> Floats:
        """What the network would give, if that hidden layer gave these."""
        trainer = self._trainer
        designs = trainer.layers[layer + 1 :]
        rest = Parameters(layout_of(designs, trainer.layout.layers[layer].output_shape))
        rest.unpack(trainer.parameters.pack(1)[:, -rest.layout.size :])
        return Network(rest, designs, Plan(False, rest.lanes, 0), trainer.stop).forward(outputs)

    def sums(self, x: Floats) -> Floats:
        """What the output layer gives before its activation."""
        trainer = self._trainer
        *hidden, output = trainer.layers
        designs = [*hidden, output.model_copy(update={"activation": "linear"})]
        return Network(trainer.parameters, designs, self._network.plan, trainer.stop).forward(x)

    def loss_of(self, sums: Floats, activation: str, y: Floats) -> float:
        """This run's loss, had its output layer given those sums to that activation."""
        trainer = self._trainer
        units = y.shape[1]
        designs = (Layer(units=units, activation=activation),)
        passing_on = Parameters(layout_of(designs, (units,)))
        passing_on.unpack(np.eye(units + 1, units, dtype=np.float32).reshape(1, -1))
        network = Network(passing_on, designs, Plan(False, passing_on.lanes, 0), trainer.stop)
        network.set_objective(trainer.training, trainer.class_weights)
        return network.loss(Rows(sums, y))

    def dropped(self, seed: int) -> list[Array]:
        """Which of each layer's units the last step left out, for the first row of its batch."""
        return self._network.dropped(seed, max(self._trainer.progress.step - 1, 0))

    def next_update(self) -> Update | None:
        """What the next step will do, found by taking it and then taking it back. None if it diverges."""
        trainer = self._trainer
        state = trainer.state()
        rows = min(trainer.batch, len(trainer.train.x) - trainer.progress.position)
        try:
            if trainer.advance(trainer.progress.step + 1, logging=False) is not Status.DONE:
                return None
            after, _, _, gradient = trainer.parameters.pack(4)
            return Update(rows, gradient, after)
        finally:
            trainer.restore(state)

    def loss_if_moved(self, tensor: Tensor, entry: Any, by: float, x: Floats, y: Floats) -> float:
        """The loss on those rows, with one entry of the tensor changed for the moment."""
        values = self._trainer.parameters.views[tensor][Parameters.VALUES]
        original = values[entry].copy()
        try:
            values[entry] += by
            return self.trace(x, y, penalized=False)[0]
        finally:
            values[entry] = original

    @contextmanager
    def mixing(self, basis: Sequence[Floats]) -> Iterator[Callable[[Floats], object]]:
        """Gives a function that sets the parameters to a weighted sum of these. They are put back after."""
        parameters = self._trainer.parameters
        values = parameters.buffers[Parameters.VALUES]
        original = values.copy()
        try:
            padded = np.empty((len(basis), len(values)), np.float32)
            for row, packed in enumerate(basis):
                parameters.unpack(packed[None])
                padded[row] = values
            yield lambda shares: np.dot(shares, padded, out=values)
        finally:
            values[:] = original
