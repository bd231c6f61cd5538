"""Runs as values, which never change, and so can be shared between threads."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Floats
from nnviz.data.dataset import Dataset
from nnviz.data.examples import Examples
from nnviz.data.preparation import Preparation
from nnviz.experiment import Experiment
from nnviz.kernel.records import Buckets, Curve
from nnviz.training.timeline import Timeline


class History(NamedTuple):
    """Two tables, with a row for each entry. `curve` and `batches` give their columns by name."""

    points: Array
    buckets: Array

    @property
    def marks(self) -> Array:
        """The first five columns: the step, the training and test losses, the penalty and the rate."""
        return self.points[:, :5]

    @property
    def curve(self) -> Curve:
        return Curve(*self.points.T)

    @property
    def batches(self) -> Buckets:
        return Buckets(*self.buckets.T)


def between(curve: Curve, first: float, last: float) -> Curve:
    """The part of the curve from one step to another, both included."""
    chosen = (curve.step >= first) & (curve.step <= last)
    return Curve(*(column[chosen] for column in curve))


class Results(NamedTuple):
    """NaN where there are no such rows, or the run diverged. A score is accuracy or R²."""

    loss: float = math.nan
    score: float = math.nan
    validation_loss: float = math.nan
    validation_score: float = math.nan
    test_loss: float = math.nan
    test_score: float = math.nan

    def of(self, part: str, measure: str) -> float:
        """The "loss" or the "score" of the "training", "validation" or "test" rows."""
        return float(getattr(self, measure if part == "training" else f"{part}_{measure}"))


def best_step(curve: Curve) -> int | None:
    """The one with the lowest validation loss, among those that were measured."""
    is_known = np.isfinite(curve.validation_loss)
    return int(curve.step[np.nanargmin(curve.validation_loss)]) if is_known.any() else None


class Authorship(NamedTuple):
    """Which of the settings are the user's, so that the window replaces only the others."""

    suggested: str | None = None  # the digest of the design, if nnviz suggested it
    rate_is_set: bool = False
    is_carried: bool = False  # the design was made for other data


USERS_OWN = Authorship()


class Start(NamedTuple):
    """An experiment whose rows have been loaded, and perhaps weights to use in place of the seed's."""

    experiment: Experiment
    examples: Examples
    parameters: Floats | None = None
    authorship: Authorship = USERS_OWN


class Fit(NamedTuple):
    """What a network gives over the plot of one or two inputs."""

    dataset: Dataset
    outputs: Array  # (x, output) or (y, x, output)


@dataclass(frozen=True, eq=False)
class Pin:
    """What is kept of a run, to compare others with it."""

    experiment: Experiment
    curve: Curve
    results: Results
    fit: Fit | None


@dataclass(frozen=True, eq=False)
class RunState:
    """A whole run: what undo keeps, what a background job starts from, and what a file holds."""

    examples: Examples
    preparation: Preparation
    timeline: Timeline  # with a checkpoint at `step`, and one at its end
    history: History
    step: int
    pins: tuple[Pin, ...] = ()
    authorship: Authorship = USERS_OWN

    @property
    def experiment(self) -> Experiment:
        return self.timeline.experiment_after(self.timeline.nearest(self.step).events)

    @property
    def parameters(self) -> Floats:
        return self.timeline.nearest(self.step).state.parameters

    def relabelled(self, source: Experiment) -> RunState:
        """The same run under the source's title, notes, view and stopping point."""
        timeline = self.timeline.copy()
        timeline.relabel(source)
        return replace(self, timeline=timeline)
