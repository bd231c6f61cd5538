"""Optimizers, activations or a setting's values side by side, all from the same first weights."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import numpy as np

from nnviz import limits
from nnviz.analysis.sweep import Outcome, Trial, varied_in
from nnviz.arrays import Floats
from nnviz.errors import Error
from nnviz.experiment import Experiment, choices
from nnviz.training.timeline import is_live

ACTIVATIONS = ("relu", "leaky_relu", "gelu", "tanh", "sigmoid", "sine")
MULTIPLES = (0.03, 0.1, 0.3, 1, 3, 10, 30, 100)  # of an optimizer's usual rate


def entrants(design: Experiment, start: Floats, what: str) -> list[Trial]:
    if what == "optimizers":
        return _optimizers(design, start, design.view.race_rate)
    if what == "values":
        return _values(design, start)
    if len(design.layers) == 1:
        raise Error("Add a hidden layer first: it is the hidden layers' activations that race.")
    return _activations(design, start)


def _values(design: Experiment, start: Floats) -> list[Trial]:
    """Those of the sweep's first setting."""
    path, values = next(iter(varied_in(design.view).items()))
    limits.check("The race", len(values), limits.PINS, "values")
    trials = []
    for value in values:
        experiment = design.changed({path: value})
        trials.append(
            Trial({path: value}, experiment, start if is_live(design, experiment) else None, str(value))
        )
    return trials


def _activations(design: Experiment, start: Floats) -> list[Trial]:
    named = {choices.ACTIVATIONS[name].label: {"layers.hidden.activation": name} for name in ACTIVATIONS}
    return [Trial(settings, design.changed(settings), start, name) for name, settings in named.items()]


def _optimizers(design: Experiment, start: Floats, rate: float | None) -> list[Trial]:
    """All at that rate. With none, each at several, for `at_their_best` to choose among."""
    trials = []
    for kind, choice in choices.OPTIMIZERS.items():
        usual = choices.USUAL_RATES[kind]
        for each in [rate] if rate else [float(f"{multiple * usual:.1g}") for multiple in MULTIPLES]:
            settings = {"optimizer.kind": kind, "optimizer.learning_rate": each}
            trials.append(Trial(settings, design.changed(settings), start, choice.label))
    return trials


def _slowness(outcome: Outcome) -> float:
    """The mean of the log of the loss over the second half of the run. One last step could be luck."""
    curve = outcome.curve
    if outcome.diverged or not len(curve.step):
        return np.inf
    steps = np.linspace(0.5, 1, 50) * outcome.trial.experiment.training.steps
    # Cross-entropy goes below 0 on targets that are not from 0 to 1.
    heights = np.log(np.maximum(curve.loss + curve.penalty, 0) + 1e-9)
    return float(np.interp(steps, curve.step, heights).mean() + 0.01 * heights.mean())  # a tie: the quicker


def at_their_best(outcomes: Iterable[Outcome], done: Callable[[], object]) -> Iterator[Outcome]:
    """Of the trials with each name, the best. `done` is called after every trial."""

    def noting() -> Iterator[Outcome]:
        for outcome in outcomes:
            done()
            yield outcome

    for _, rivals in groupby(noting(), lambda outcome: outcome.trial.name):
        yield min(rivals, key=_slowness)
