"""Hands a recipe's settings to the kernel's step loop."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnviz.arrays import Floats
from nnviz.errors import Error
from nnviz.experiment import Experiment, Layer
from nnviz.experiment.layout import LayerLayout, Layout
from nnviz.kernel import codes, library, plan, records
from nnviz.kernel.buffers import Log, Parameters, Rows, Stop, address
from nnviz.kernel.network import Network
from nnviz.kernel.records import Status
from nnviz.kernel.team import Team

Tables = tuple[Floats, Floats]

COUNTERS = tuple(records.Progress.__annotations__)
MANY_ROWS = 4096  # the evaluator's blocks are planned for this many

# When to ask for help, in the units of `Plan.cost`.
THREAD_COST = 100_000  # each thread's least share of a step
CALL_COST = 4e6  # below this, starting the threads takes as long as they would save
MOST_THREADS = 16

# How often the loss on all rows is measured. See `source/history.py`.
FORWARD_SPEED_UP = 2.5  # a forward pass gets through this many rows while training takes one
LEAST_BATCH = 12  # a step with fewer rows takes no less time
STEADY_RATIO = 25  # a long run trains for at least this many times as long as it measures
SMALL_WORK = 1e6  # multiply-adds in a measurement: below this, even the first steps each get one
LARGE_WORK = 2e9  # above this, measuring at each early power of two would keep the user waiting
DOUBLING_STEPS = 100  # what the measurements may cost while the step doubles: in steps,
DOUBLING_WORK = 3e7  # and in multiply-adds, where each halving of the points allows four times more
MOST_POINTS = 32  # in one doubling


class TrainingState(NamedTuple):
    """All that training carries from one step to the next."""

    counters: tuple[float, ...]  # the fields of `records.Progress`
    buffers: Floats  # packed parameters, then the optimizer's memories if it has any

    @classmethod
    def starting_from(cls, parameters: Floats) -> TrainingState:
        return cls((0,) * len(COUNTERS), parameters[None])

    @property
    def parameters(self) -> Floats:
        values: Floats = self.buffers[Parameters.VALUES]
        return values


class Trainer:
    def __init__(self, experiment: Experiment, layout: Layout, stop: Stop) -> None:
        self.parameters = Parameters(layout)
        self.layout = layout
        self.layers = experiment.layers
        self.stop = stop
        self.progress = records.Progress()
        self.buckets = Log(records.BUCKET_COLUMNS)
        self.curve = Log(records.CURVE_COLUMNS)
        self.evaluator = self._network(plan.cheapest(layout, MANY_ROWS, self.parameters.lanes))
        self.network = self.evaluator  # until `set_data` gives the batch size
        self._record = records.Trainer(
            evaluator=address(self.evaluator.record),
            progress=address(self.progress),
            buckets=address(self.buckets.record),
            curve=address(self.curve.record),
            seed=experiment.seed,
        )

    def _network(self, chosen: plan.Plan) -> Network:
        return Network(self.parameters, self.layers, chosen, self.stop)

    def set_data(
        self, train: Tables, validation: Tables, test: Tables, batch: int | None, shuffle: bool
    ) -> None:
        size = min(batch or len(train[0]), len(train[0]))
        network = self._network(
            plan.choose(self.layout, max(size, 1), self.parameters.lanes)
        )  # it may refuse
        self.train = self.evaluator.check(Rows(*train))
        self.validation = self.evaluator.check(Rows(*validation))
        self.test = self.evaluator.check(Rows(*test))
        rows = len(self.train.x)
        if not rows:
            raise ValueError("There are no rows to train on.")
        self.batch = size
        self._batches = Rows(*train, shuffled=shuffle and self.batch < rows)
        self.network = network
        record = self._record
        record.network = address(self.network.record)
        record.batch_size = self.batch
        record.batches = address(self._batches.record)
        record.train = address(self.train.record)
        record.validation = address(self.validation.record)
        record.test = address(self.test.record)
        self._pace_measurements(rows + len(self.validation.x) + len(self.test.x))

    def _pace_measurements(self, rows: int) -> None:
        steps = max(rows / (FORWARD_SPEED_UP * max(self.batch, LEAST_BATCH)), 0.5)
        work = rows * self.layout.work
        self.steps_per_measurement = steps  # how many steps take as long as one measurement
        record = self._record
        record.steady_spacing = 1 << math.ceil(math.log2(STEADY_RATIO * steps))
        record.least_spacing = 1 if work < SMALL_WORK else record.steady_spacing // 8
        record.doubling_from = 16 if work < LARGE_WORK else record.least_spacing
        log_points = min(
            math.log2(DOUBLING_STEPS / steps), math.log(DOUBLING_WORK / work, 4), math.log2(MOST_POINTS)
        )
        record.log_points_per_doubling = max(int(log_points), 1)

    def set_rules(self, experiment: Experiment, class_weights: Floats | None = None) -> None:
        """Take on the objective, the optimizer and the schedule."""
        optimizer = experiment.optimizer
        schedule = experiment.schedule
        parameters = self.parameters
        self.training = experiment.training
        self.class_weights = class_weights
        frozen = [layer.frozen for layer in experiment.layers]
        self._spans = parameters.spans(frozen)
        for network in (self.network, self.evaluator):
            network.set_objective(experiment.training, class_weights)
            network.freeze(frozen)
        constants = optimizer.constants
        for number, beta in enumerate(constants.pop("betas", ()), start=1):
            constants[f"beta{number}"] = beta
            constants[f"log_beta{number}"] = math.log(beta or 1e-30)
        self._remembers = optimizer.kind != "sgd"
        self._optimizer = records.Optimizer(
            kind=codes.OPTIMIZERS.index(optimizer.kind),
            parameters=parameters.address(Parameters.VALUES),
            first=parameters.address(Parameters.FIRST),
            second=parameters.address(Parameters.SECOND),
            gradient=parameters.address(Parameters.GRADIENT),
            spans=address(self._spans),
            span_count=len(self._spans),
            clip_norm=experiment.training.clip_norm or 0,
            learning_rate=optimizer.learning_rate,
            schedule=codes.SCHEDULES.index(schedule.kind),
            log_factor=math.log(schedule.factor),
            every=schedule.every,
            staircase=schedule.staircase,
            period=schedule.period,
            warmup=schedule.warmup,
            **constants,
        )
        self._record.optimizer = address(self._optimizer)

    def start_afresh(self, seed: int) -> None:
        self._record.seed = seed
        self._batches.record.order_epoch = -1
        self.restore(TrainingState((0,) * len(COUNTERS), np.empty((0, self.layout.size), np.float32)))
        self.evaluator.clear()
        for log in (self.curve, self.buckets):
            log.forget_after(-1)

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
        threads = self._useful_threads(until - self.progress.step)
        if threads == 1:
            return self._train(until)
        with self._team.at_work(threads, self._work_done) as granted:
            self._divide(granted)
            try:
                return self._train(until)
            finally:
                self._divide(1)

    def _useful_threads(self, steps: int) -> int:
        step_cost = self.network.plan.cost
        return min(max(int(step_cost / THREAD_COST), 1), MOST_THREADS) if steps * step_cost > CALL_COST else 1

    def _work_done(self) -> float:
        return self.progress.step + self.steps_per_measurement * len(self.curve.rows)

    @cached_property
    def _team(self) -> Team:
        return Team()

    def _divide(self, threads: int) -> None:
        self._optimizer.parts = plan.update_parts(self.layout, self.parameters.lanes, threads)
        for network in (self.network, self.evaluator):
            network.record.team = address(self._team.record)
            network.divide(threads)

    def _train(self, until: int) -> Status:
        while True:
            status = Status(library.load().train(address(self._record), until))
            if status is not Status.LOG_FULL:
                return status
            for log in (self.buckets, self.curve):
                log.replace(log.rows)

    @contextmanager
    def unstoppable(self) -> Iterator[None]:
        """Ignore the stop flag, for work that must not be left half done."""
        usual = self.stop
        self._obey(Stop())
        try:
            yield
        finally:
            self._obey(usual)

    def _obey(self, stop: Stop) -> None:
        self.stop = stop
        self.network.obey(stop)
        self.evaluator.obey(stop)

    def state(self) -> TrainingState:
        counters = tuple(getattr(self.progress, name) for name in COUNTERS)
        has_memories = self._remembers and self.progress.age > 0
        return TrainingState(counters, self.parameters.pack(3 if has_memories else 1))

    def restore(self, state: TrainingState) -> None:
        self.parameters.buffers.fill(0)
        self.parameters.unpack(state.buffers)
        for (name, kind), value in zip(records.Progress.__annotations__.items(), state.counters, strict=True):
            setattr(self.progress, name, int(value) if kind == "int" else value)
        self.network.clear()

    def largest_parameter(self) -> float:
        """In size. It is NaN if any is."""
        values = self.parameters.buffers[Parameters.VALUES]
        return float(np.maximum(values.max(), -values.min()))

    def cannot_overflow(self, largest_value: float) -> bool:
        """A quick proof that the loss is finite, given the data's largest value. False means unsure."""
        weight = self.largest_parameter() + 1
        strongest_penalty = max(self.evaluator.record.l1, self.evaluator.record.l2)
        if not strongest_penalty * weight * weight < 1e30:
            return False
        growth = math.prod((layer.inputs + 1) * weight for layer in self.layout.layers)
        if self.layout.is_plain and growth * (largest_value + 1) < 1e15:
            return True
        bound = largest_value + 1
        for layer, design in zip(self.layout.layers, self.layers, strict=True):
            bound = self._bound_after(layer, design, bound)
            if not bound < 1e15:
                return False
        return True

    def _bound_after(self, layer: LayerLayout, design: Layer, bound: float) -> float:
        """On the size of a layer's outputs, given one on its inputs."""
        views = self.parameters.views
        biases, *norm = (
            np.abs(views[tensor][Parameters.VALUES], dtype=np.float64) for tensor in (layer.bias, *layer.norm)
        )
        with np.errstate(over="ignore"):  # float32 is quicker, and infinity is a true bound too
            reach = np.abs(views[layer.weight][Parameters.VALUES]).sum(axis=0)
        z = bound * reach.astype(np.float64) + biases
        if not z.max() < 1e15:
            return math.inf
        if design.norm == "batch":
            gain, shift, mean, variance = norm
            z = gain * (z + mean) / np.sqrt(variance + codes.NORM_EPSILON) + shift
        elif design.norm == "layer":
            gain, shift = norm
            z = gain * math.sqrt(layer.units) + shift
        return float(z.max()) + 1 + (bound if design.residual else 0)  # no activation exceeds |z| + 1
