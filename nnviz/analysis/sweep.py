"""Many runs at once: seeds, settings and races. Each is an ordinary `Run`, so threads change no result."""

import contextlib
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, product
from typing import Any, NamedTuple

from nnviz import limits
from nnviz.analysis.yardstick import Yardstick
from nnviz.arrays import Floats
from nnviz.data import sources
from nnviz.data.dataset import Dataset
from nnviz.errors import Diverged, Error
from nnviz.experiment import Experiment, choices
from nnviz.kernel.buffers import Stop
from nnviz.kernel.records import Curve
from nnviz.training.run import Run

RACING_ACTIVATIONS = ("relu", "leaky_relu", "gelu", "tanh", "sigmoid", "sine")


class Trial(NamedTuple):
    settings: dict[str, Any]  # what differs from the design, besides the seed
    experiment: Experiment
    parameters: Floats | None = None  # to start from, in place of the seed's
    name: str = ""


class Outcome(NamedTuple):
    trial: Trial
    data_loss: float  # NaN if it diverged
    score: float  # by the data's yardstick, on the training rows
    curve: Curve
    kept: Any  # whatever the caller wanted from the finished run

    @property
    def diverged(self) -> bool:
        return math.isnan(self.data_loss)


def summary(outcome: Outcome) -> dict[str, Any]:
    trial = outcome.trial
    return {
        "settings": trial.settings,
        "seed": trial.experiment.seed,
        "data_loss": outcome.data_loss,
        "diverged": outcome.diverged,
    }


def grid(design: Experiment, varied: Mapping[str, Sequence[Any]], seeds: int) -> list[Trial]:
    """Every combination of the values, each from weight seeds 0 to seeds - 1."""
    limits.check("The sweep", seeds * math.prod(map(len, varied.values())), limits.SWEEP_RUNS, "runs")
    if "seed" in varied and seeds > 1:
        raise Error("A sweep that varies the seed runs each once, so the number of seeds should be 1.")
    trials = []
    for values in product(*varied.values()):
        settings = dict(zip(varied, values, strict=True))
        experiment = design.changed(settings)
        if "seed" in settings:
            trials.append(Trial(settings | {"seed": experiment.seed}, experiment))
        else:
            trials += [Trial(settings, experiment.model_copy(update={"seed": seed})) for seed in range(seeds)]
    return trials


def parse(arguments: Sequence[str]) -> dict[str, list[Any]]:
    """The values to try, from texts such as "layers.0.units=2,4,8"."""

    def value(text: str) -> Any:
        for convert in (int, float, {"true": True, "false": False, "none": None}.__getitem__):
            with contextlib.suppress(ValueError, KeyError):
                return convert(text)
        return text

    varied = {}
    for argument in arguments:
        key, _, values = (part.strip() for part in argument.partition("="))
        if not values or key in varied:
            raise Error(f"Vary each setting once, with values, as in layers.0.units=2,4,8; got {argument!r}.")
        varied[key] = [value(text.strip()) for text in values.split(",")]
    return varied


def race(design: Experiment, start: Floats, what: str) -> list[Trial]:
    """The optimizers, or the hidden activations, all from the same first weights."""
    entrants: dict[str, dict[str, Any]] = {}
    hidden = range(len(design.layers) - 1)
    if what == "activations" and hidden:
        for name in RACING_ACTIVATIONS:
            entrants[choices.ACTIVATIONS[name].label] = {f"layers.{i}.activation": name for i in hidden}
    elif what == "optimizers":
        # One rate cannot suit every optimizer, so each gets the same multiple of its own usual rate.
        boldness = design.optimizer.learning_rate / choices.USUAL_RATES[design.optimizer.kind]
        for kind, choice in choices.OPTIMIZERS.items():
            rate = float(f"{boldness * choices.USUAL_RATES[kind]:.2g}")
            entrants[choice.label] = {"optimizer.kind": kind, "optimizer.learning_rate": rate}
    return [Trial(settings, design.changed(settings), start, name) for name, settings in entrants.items()]


def examples_for(trial: Trial, design: Experiment, dataset: Dataset) -> Dataset | None:
    """The design's dataset, if the trial's rows are the same."""
    data = trial.experiment.data
    return dataset if data is design.data or sources.same_rows(data, design.data) else None


def train_all(
    trials: Iterable[Trial],
    design: Experiment,
    dataset: Dataset,
    stop: Stop | None = None,
    keep: Callable[[Run], Any] = lambda run: None,
    threads: int | None = None,
) -> Iterator[Outcome]:
    """Each trial's outcome, in order and as soon as it is known."""
    stop = stop or Stop()

    def train(trial: Trial) -> Outcome:
        stop.check()
        run = Run(
            trial.experiment,
            data=examples_for(trial, design, dataset),
            parameters=trial.parameters,
            stop=stop,
        )
        training = trial.experiment.training
        try:
            run.advance(training.steps, training.stop_below)
        except Diverged:
            return Outcome(trial, math.nan, -math.inf, run.history.curve, None)
        score = Yardstick.of(run.dataset).score(run, run.dataset.train)
        return Outcome(trial, run.data_loss(), score, run.history.curve, keep(run))

    threads = threads or os.cpu_count() or 1
    waiting = iter(trials)
    with ThreadPoolExecutor(threads, "nnviz_sweep") as pool:
        running = deque(pool.submit(train, trial) for trial in islice(waiting, 8 * threads))
        try:
            while running:
                yield running.popleft().result()
                running.extend(pool.submit(train, trial) for trial in islice(waiting, 1))
        except BaseException:
            stop.set()  # or leaving the pool would wait for every run to finish
            raise


def wilson_interval(successes: int, runs: int) -> tuple[float, float]:
    """The 95% confidence interval of a share (Wilson, 1927), which stays sensible near 0 and 1."""
    z = 1.959964
    centre = (successes + z * z / 2) / (runs + z * z)
    reach = z * math.sqrt(successes * (runs - successes) / runs + z * z / 4) / (runs + z * z)
    return max(centre - reach, 0), min(centre + reach, 1)


def differences(experiments: Sequence[Experiment]) -> dict[str, list[Any]]:
    """Each recipe path on which the experiments disagree, with each one's value there."""
    flat = [dict(_flattened(experiment.to_dict())) for experiment in experiments]
    paths = dict.fromkeys(
        path for values in flat for path in values if not path.startswith(("title", "notes", "view"))
    )
    table = {path: [values.get(path) for values in flat] for path in paths}
    return {path: values for path, values in table.items() if any(value != values[0] for value in values)}


def _flattened(node: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict) or path == "layers":
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _flattened(child, f"{path}.{key}".lstrip("."))
    else:
        yield path, f"{len(node)} points" if path in ("data.points", "data.edits") else node
