"""Hands a recipe's settings to the kernel's step loop."""

import math
from typing import NamedTuple

import numpy as np

from nnviz.arrays import Floats
from nnviz.errors import Error
from nnviz.experiment import Experiment, choices
from nnviz.kernel import library, plan, records
from nnviz.kernel.buffers import Log, Parameters, Rows, Stop, address
from nnviz.kernel.network import Network
from nnviz.kernel.records import Status

COUNTERS = tuple(records.Progress.__annotations__)


class TrainingState(NamedTuple):
    """All that training carries from one step to the next."""

    counters: tuple[float, ...]  # the fields of `records.Progress`
    buffers: Floats  # packed parameters, then the optimizer's memories if it has any


class Trainer:
    def __init__(self, experiment: Experiment, inputs: int, stop: Stop) -> None:
        self.parameters = p = Parameters([inputs, *(layer.units for layer in experiment.layers)])
        self.layers = experiment.layers
        self.stop = stop
        self.progress = records.Progress()
        self.buckets = Log(records.BUCKET_COLUMNS)
        self.marks = Log(records.MARK_COLUMNS)
        self.evaluator = self.network = self._network(plan.rows_along_lanes(tuple(p.shapes), 4096, p.lanes))
        self._record = records.Trainer(
            evaluator=address(self.evaluator.record),
            progress=address(self.progress),
            buckets=address(self.buckets.record),
            marks=address(self.marks.record),
            seed=experiment.seed,
        )

    def _network(self, chosen: plan.Plan) -> Network:
        return Network(self.parameters, self.layers, chosen, self.stop)

    def set_data(
        self, train: tuple[Floats, Floats], test: tuple[Floats, Floats], batch: int | None, shuffle: bool
    ) -> None:
        self.train = self.evaluator.check(Rows(*train))
        self.test = self.evaluator.check(Rows(*test))
        rows = len(train[0])
        if not rows:
            raise ValueError("There are no rows to train on.")
        self.batch = batch = min(batch or rows, rows)
        self._batches = Rows(*train, shuffled=shuffle and batch < rows)
        self.network = self._network(plan.choose(tuple(self.parameters.shapes), batch, self.parameters.lanes))
        record = self._record
        record.network = address(self.network.record)
        record.batch_size = batch
        record.batches, record.train, record.test = (
            address(r.record) for r in (self._batches, self.train, self.test)
        )

        self._pace_marks(rows + len(test[0]))

    def _pace_marks(self, rows: int) -> None:
        """Decide how often to measure the loss on all rows. See `source/history.py`."""
        self.mark_cost = cost = max(rows / (2.5 * max(self.batch, 12)), 0.5)  # in steps
        work = rows * sum((inputs + 1) * units for inputs, units in self.parameters.shapes)
        record = self._record
        record.steady_spacing = 1 << math.ceil(math.log2(25 * cost))  # under 5% of a long run
        # A small problem can afford a mark at every early step; a large one would be kept waiting.
        record.least_spacing = 1 if work < 1e6 else record.steady_spacing // 8
        record.doubling_from = 16 if work < 2e9 else record.least_spacing  # the curve bends most at first
        record.log_marks_per_doubling = max(int(min(math.log2(100 / cost), 5, math.log(3e7 / work, 4))), 1)

    def set_rules(self, experiment: Experiment) -> None:
        """Take on the objective, the optimizer and the schedule."""
        optimizer = experiment.optimizer
        schedule = experiment.schedule
        p = self.parameters
        for network in (self.network, self.evaluator):
            network.set_objective(experiment.training)
        constants = optimizer.constants
        for number, beta in enumerate(constants.pop("betas", ()), start=1):
            constants |= {f"beta{number}": beta, f"log_beta{number}": math.log(beta or 1e-30)}
        self._remembers = optimizer.kind != "sgd"
        self._optimizer = records.Optimizer(
            kind=choices.code(choices.OPTIMIZERS, optimizer.kind),
            parameters=p.address(p.VALUES),
            first=p.address(p.FIRST),
            second=p.address(p.SECOND),
            gradient=p.address(p.GRADIENT),
            size=p.size // p.lanes,
            clip_norm=experiment.training.clip_norm or 0,
            learning_rate=optimizer.learning_rate,
            schedule=choices.code(choices.SCHEDULES, schedule.kind),
            log_factor=math.log(schedule.factor),
            every=schedule.every,
            staircase=schedule.staircase,
            period=schedule.period,
            **constants,
        )
        self._record.optimizer = address(self._optimizer)

    def forget_momentum(self) -> None:
        self.parameters.buffers[Parameters.FIRST : Parameters.GRADIENT] = 0
        self.progress.age = 0

    def start_epoch(self) -> None:
        if self.progress.position:
            self.progress.position = 0
            self.progress.epoch += 1

    def advance(self, until: int, logging: bool, goal: float = -math.inf) -> Status:
        if not 0 <= self.progress.position < len(self.train.x):
            raise Error("The run is damaged: its next batch starts outside the data.")
        self._record.logging = logging
        self._record.goal = goal
        while (status := library.load().train(address(self._record), until)) == Status.LOG_FULL:
            for log in (self.buckets, self.marks):
                log.replace(log.rows)
        return Status(status)

    def state(self) -> TrainingState:
        counters = tuple(getattr(self.progress, name) for name in COUNTERS)
        return TrainingState(
            counters, self.parameters.pack(3 if self.progress.age and self._remembers else 1)
        )

    def restore(self, state: TrainingState) -> None:
        self.parameters.buffers.fill(0)
        self.parameters.unpack(state.buffers)
        for (name, kind), value in zip(records.Progress.__annotations__.items(), state.counters, strict=True):
            setattr(self.progress, name, int(value) if kind == "int" else value)
        self.network.clear()

    def cannot_overflow(self, largest_value: float) -> bool:
        """A quick proof that the loss is finite, given the data's largest value. False means unsure."""
        values = self.parameters.buffers[Parameters.VALUES]
        weight = float(np.maximum(values.max(), -values.min())) + 1
        bound = largest_value + 1
        for inputs, _ in self.parameters.shapes:
            bound *= (inputs + 1) * weight  # no activation exceeds |z| + 1
        return (
            bound < 1e15 and max(self.evaluator.record.l1, self.evaluator.record.l2) * weight * weight < 1e30
        )
