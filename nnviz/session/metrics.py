"""The losses and scores that the window shows, measured as well as there is time for."""

import math
import time
from typing import NamedTuple

from nnviz.arrays import Floats, spread
from nnviz.training.run import Run

MEASURED_ROWS = 2500  # for a budget of 1
RESTING_BUDGET = 100
HURRIED_BUDGET = 10
FEWEST_ROWS = 300  # the score of fewer would mislead
PATIENCE = 40  # a dear measurement stands for so many times as long as it took


class Metrics(NamedTuple):
    loss: float = math.nan
    score: float = math.nan
    test_loss: float = math.nan
    test_score: float = math.nan
    penalty: float = 0.0
    exact: bool = True  # False if they come from a sample, or from an earlier step, to save time
    validation_loss: float = math.nan
    validation_score: float = math.nan


def measure(run: Run, playing: bool) -> Metrics:
    if run.dataset.is_empty:
        return Metrics()
    budget = 1 if playing else RESTING_BUDGET
    most = min(max(run.lens.affordable_rows(budget / 2), FEWEST_ROWS), MEASURED_ROWS * budget)
    loss, score = _loss_and_score(run, *run.dataset.train, most)
    test_loss, test_score = _loss_and_score(run, *run.dataset.test, most)
    validation = _loss_and_score(run, *run.dataset.validation, most)
    exact = max(len(x) for x, _ in (run.dataset.train, run.dataset.validation, run.dataset.test)) <= most
    return Metrics(loss, score, test_loss, test_score, run.penalty(), exact, *validation)


def is_dear(run: Run) -> bool:
    """Whether even the fewest rows are too much to measure in every frame."""
    return run.lens.affordable_rows(0.5) < FEWEST_ROWS


def glance(run: Run) -> Metrics:
    """For a snapshot that someone is waiting for: figures from a sample, or else none."""
    return (
        measure(run, playing=True) if run.lens.affordable_rows(HURRIED_BUDGET) >= FEWEST_ROWS else Metrics()
    )


class Meter:
    """`measure` for every frame. Dear figures are reused."""

    def __init__(self) -> None:
        self._subject: object = None
        self._due = 0.0
        self._step = 0
        self._metrics = Metrics()

    def is_current(self, run: Run, playing: bool) -> bool:
        is_old = time.perf_counter() > self._due or run.step > 2 * self._step  # early steps change them most
        return self._subject == _subject(run, playing) and not (playing and is_old)

    def __call__(self, run: Run, playing: bool) -> Metrics:
        if not is_dear(run):
            return measure(run, playing)
        if not self.is_current(run, playing):
            start = time.perf_counter()
            self._metrics = measure(run, playing)
            self._subject = _subject(run, playing)
            self._step = run.step
            self._due = start + PATIENCE * (time.perf_counter() - start)
        return self._metrics if run.step == self._step else self._metrics._replace(exact=False)


def _subject(run: Run, playing: bool) -> object:
    return run.timeline, run.timeline.edits, run.dataset, None if playing else run.step


def _loss_and_score(run: Run, x: Floats, y: Floats, most: int) -> tuple[float, float]:
    if not len(x):
        return math.nan, math.nan
    if len(x) > most:
        rows = spread(len(x), most)
        x = x.take(rows, axis=0)
        y = y.take(rows, axis=0)
    loss, outputs = run.loss_and_outputs(x, y)
    return loss, run.dataset.score(outputs, y)
