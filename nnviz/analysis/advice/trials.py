"""Trains designs on copies of a run's training rows, within a budget that is counted in work, not time.

So the same run always gets the same trials, however busy the computer and however many its cores.
"""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from nnviz import cores
from nnviz.analysis import probes
from nnviz.analysis.yardstick import MOST_ROWS, Yardstick
from nnviz.arrays import spread
from nnviz.data.dataset import Dataset
from nnviz.data.examples import Examples
from nnviz.data.preparation import prepare, split
from nnviz.errors import Diverged
from nnviz.experiment import Experiment
from nnviz.training.learner import Learner, step_cost_of
from nnviz.training.run import Run
from nnviz.training.state import Fit

SET_UP_COST = 2e6  # of one trial, in the units of `Plan.cost`
HELD_OUT = 0.25
SPLITS = 5  # each seed has its own held-out rows, so that no fix owes its score to one lucky split
LEAST_ROWS = 20  # with fewer, there are none to spare
DENSE_ROWS = 100


class Result(NamedTuple):
    score: float  # minus infinity if it diverged
    loss: float
    picture: Fit | probes.Guesses | None = None


def could_memorize(run: Run) -> bool:
    """Whether a good score on the training rows might say nothing about any others."""
    data = run.experiment.data
    rows = len(run.dataset.train[0])
    is_clean = data.is_sampled and not (data.setting("noise") or data.label_noise) and rows >= DENSE_ROWS
    return rows >= LEAST_ROWS and not is_clean


def cost_of(experiment: Experiment, dataset: Dataset) -> float:
    return experiment.training.steps * step_cost_of(experiment, dataset) + SET_UP_COST


class Trials:
    def __init__(
        self, run: Run, holds_out: bool, budget: float, pool: Executor, progress: Callable[[float], object]
    ) -> None:
        self.run = run
        self.holds_out = holds_out
        self.yardstick = Yardstick.of(run.dataset)
        self.budget = budget
        self.spent = 0.0
        self._pool = pool
        self._progress = progress
        self._results: dict[tuple[Experiment, int], Result] = {}
        self._datasets: dict[int, Dataset] = {}  # the last one used with each split
        self._rows = self._training_rows() if holds_out else None
        self._lock = threading.Lock()

    def _training_rows(self) -> Examples:
        """With any drawn points among them, and in their order."""
        dataset = self.run.dataset
        rows = np.flatnonzero(dataset.is_training)
        rows = rows[spread(len(rows), MOST_ROWS)]
        return dataset.examples.of_rows(dataset.x[rows], dataset.y[rows])

    def seed(self, turn: int) -> int:
        """Turn 0 has the run's own seed, and the others count from 0 without it."""
        own = self.run.experiment.seed
        if turn == 0:
            return own
        return turn - 1 if turn - 1 < own else turn

    def can_afford(self, experiment: Experiment, runs: int = 1) -> bool:
        return self.spent + runs * cost_of(experiment, self.run.dataset) <= self.budget

    def results(self, wanted: Sequence[tuple[Experiment, int]]) -> list[Result]:
        """For each design and turn. They train side by side, and none is trained twice."""
        new = [each for each in dict.fromkeys(wanted) if each not in self._results]
        for each, result in zip(new, self._pool.map(self._trial, new), strict=True):
            self._results[each] = result
            self._charge(cost_of(each[0], self.run.dataset))
        return [self._results[each] for each in wanted]

    def over_seeds(self, experiment: Experiment, count: int) -> list[Result]:
        return self.results([(experiment, turn) for turn in range(count)])

    def for_real(self, experiment: Experiment, is_live: bool = False) -> float:
        """The training score that the user would see, with all their rows and from where they would start."""
        if is_live:
            run = Run.from_state(self.run.state(), self.run.stop, self.run.dataset)
            run.change(experiment)
            self._charge(cost_of(experiment, run.dataset))
            try:
                run.advance(experiment.training.steps)
            except Diverged:
                return -math.inf
            return self.yardstick.score(run, run.dataset.train)
        if not self.holds_out and experiment.seed == self.seed(0):
            return self.results([(experiment, 0)])[0].score
        self._charge(cost_of(experiment, self.run.dataset))
        return self._train(experiment, self.run.dataset.suited_to(experiment), on_held_out=False).score

    def _charge(self, cost: float) -> None:
        self.spent += cost
        self._progress(min(self.spent / self.budget, 1))

    @cores.for_trial()
    def _trial(self, wanted: tuple[Experiment, int]) -> Result:
        experiment, turn = wanted
        experiment = experiment.model_copy(update={"seed": self.seed(turn)})
        if self._rows is None:
            return self._train(experiment, self.run.dataset.suited_to(experiment), False, is_drawn=turn == 0)
        experiment = experiment.model_copy(
            update={
                "data": experiment.data.model_copy(
                    update={"edits": None, "validation_fraction": 0, "label_noise": 0}
                )
            }
        )
        dataset = self._split(self._rows, experiment, turn % SPLITS)
        return self._train(experiment, dataset, on_held_out=True, is_drawn=turn == 0)

    def _split(self, rows: Examples, experiment: Experiment, number: int) -> Dataset:
        with self._lock:
            known = self._datasets.get(number)
            if not (known and known.suits(experiment)):
                held_out = split(rows, HELD_OUT, number)
                self._datasets[number] = Dataset(rows, experiment, prepare(rows, experiment, held_out))
            return self._datasets[number]

    def _train(
        self, experiment: Experiment, dataset: Dataset, on_held_out: bool, is_drawn: bool = False
    ) -> Result:
        learner = Learner.fresh(experiment, dataset, self.run.stop)
        with np.errstate(all="ignore"):
            if not learner.train_unrecorded():
                return Result(-math.inf, math.inf)
            is_held_out = on_held_out and len(dataset.test_rows) > 0
            rows = dataset.test if is_held_out else dataset.train
            score = self.yardstick.score(learner, rows)
            loss = learner.test_loss() if is_held_out else None
            picture = None
            if is_drawn and score > -math.inf:
                picture = probes.small_fit(learner) or probes.guesses(learner, *rows)
        return Result(self.yardstick.guessing if math.isnan(score) else score, loss or 0.0, picture)
