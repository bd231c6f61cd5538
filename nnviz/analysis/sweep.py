"""Many runs at once: seeds, settings and races. Each is an ordinary `Run`, so threads change no result."""

import contextlib
import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, product
from typing import Any, NamedTuple

from nnviz import cores, limits
from nnviz.analysis.yardstick import Yardstick
from nnviz.arrays import Floats
from nnviz.data import sources
from nnviz.data.dataset import Dataset
from nnviz.data.preparation import in_fold, prepare
from nnviz.errors import Diverged, Error
from nnviz.experiment import Experiment, View
from nnviz.experiment.recipe import DESCRIBING_KEYS
from nnviz.kernel.buffers import Stop
from nnviz.kernel.records import Curve
from nnviz.training.run import Run
from nnviz.training.state import Results


class Trial(NamedTuple):
    settings: dict[str, Any]  # what differs from the design, besides the seed
    experiment: Experiment
    parameters: Floats | None = None  # to start from, in place of the seed's
    name: str = ""
    fold: tuple[int, int] | None = None  # which, of how many, is held out for validation


class Outcome(NamedTuple):
    trial: Trial
    results: Results
    score: float  # by the data's yardstick, on the training rows
    curve: Curve
    kept: Any  # whatever the caller wanted from the finished run

    @property
    def data_loss(self) -> float:
        return self.results.loss

    @property
    def diverged(self) -> bool:
        return math.isnan(self.data_loss)


def summary(outcome: Outcome) -> dict[str, Any]:
    trial = outcome.trial
    return {
        "settings": trial.settings,
        "seed": trial.experiment.seed,
        "data_loss": outcome.data_loss,
        **{key: value for key, value in outcome.results._asdict().items() if key != "loss"},
        "fold": trial.fold[0] + 1 if trial.fold else None,
        "diverged": outcome.diverged,
    }


def grid(design: Experiment, varied: Mapping[str, Sequence[Any]], seeds: int, folds: int = 0) -> list[Trial]:
    """Every combination of the values, each from weight seeds 0 to seeds - 1, and each on every fold."""
    if folds == 1 or folds < 0:
        raise Error("Cross-validation needs two folds or more.")
    for path in {"data.samples", "data.noise"} & set(varied):
        if not design.data.is_sampled:
            raise Error(f"This data's rows are fixed, so {path} would change nothing.")
    if folds and design.data.edits:
        raise Error("Folds are dealt from the data's own rows, so they cannot take drawn points.")
    limits.check(
        "The sweep", max(folds, 1) * seeds * math.prod(map(len, varied.values())), limits.SWEEP_RUNS, "runs"
    )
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
    if folds:
        return [trial._replace(fold=(fold, folds)) for trial in trials for fold in range(folds)]
    return trials


def redrawn(design: Experiment, count: int) -> list[Trial]:
    """The same first weights, on the data from seeds 0 to count - 1."""
    return [Trial({"data.seed": seed}, design.changed({"data.seed": seed})) for seed in range(count)]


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


def varied_in(view: View) -> dict[str, list[Any]]:
    varied = parse([f"{path}={values}" for path, values in view.sweep if path])
    if not varied:
        raise Error("No setting is chosen. Choose one on the Sweep page, or in view.sweep.")
    return varied


def examples_for(trial: Trial, design: Experiment, dataset: Dataset) -> Dataset | None:
    """The design's dataset, if the trial's rows are the same."""
    data = trial.experiment.data
    return dataset if data is design.data or sources.same_rows(data, design.data) else None


def _rows_for(trial: Trial, design: Experiment, dataset: Dataset) -> Dataset | None:
    same = examples_for(trial, design, dataset)
    if trial.fold is None:
        return same
    experiment = trial.experiment
    whole = same.suited_to(experiment) if same else Dataset(sources.load_for(experiment), experiment)
    is_test = whole.preparation.is_test
    is_validation = in_fold(whole.examples, is_test, *trial.fold, experiment.data.seed)
    return Dataset(whole.examples, experiment, prepare(whole.examples, experiment, is_test, is_validation))


def _differ_only_by_seed(a: Trial, b: Trial) -> bool:
    """As `grid` makes them: from one dictionary of settings."""
    return a.settings is b.settings and a.fold == b.fold and a.parameters is None and b.parameters is None


def train_all(
    trials: Iterable[Trial],
    design: Experiment,
    dataset: Dataset,
    stop: Stop | None = None,
    keep: Callable[[Run], Any] = lambda run: None,
    threads: int | None = None,
) -> Iterator[Outcome]:
    """Each trial's outcome, in order and as soon as it is known. `keep` must not keep the run itself."""
    stop = stop or Stop()

    latest = threading.local()  # each thread's last trial, and its run

    def run_for(trial: Trial) -> Run:
        if hasattr(latest, "trial") and _differ_only_by_seed(trial, latest.trial):
            latest.run.start_afresh(trial.experiment.seed)
        else:
            rows = _rows_for(trial, design, dataset)
            latest.run = Run(trial.experiment, data=rows, parameters=trial.parameters, stop=stop)
        latest.trial = trial
        run: Run = latest.run
        return run

    @cores.for_trial()
    def train(trial: Trial) -> Outcome:
        stop.check()
        run = run_for(trial)
        training = trial.experiment.training
        try:
            run.advance(training.steps, training.stop_below)
        except Diverged:
            return Outcome(trial, Results(), -math.inf, run.history.curve, None)
        curve = run.history.curve
        run.keep_best()
        results = run.results()
        yardstick = Yardstick.of(run.dataset)
        score = yardstick.score(run, run.dataset.train) if yardstick.by_recall else results.score
        return Outcome(trial, results, score, curve, keep(run))

    threads = threads or cores.count()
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


def setting_name(path: str) -> str:
    """A recipe path in plain words: "layers.0.units" is "layer 1 units"."""
    section, *rest = path.replace("_", " ").split(".")
    if section == "layers":
        return f"hidden layers' {rest[1]}" if rest[0] == "hidden" else f"layer {int(rest[0]) + 1} {rest[1]}"
    if rest in ([], ["kind"]):
        return section
    return " ".join([section, *rest] if section in ("data", "schedule") else rest)


def differences(experiments: Sequence[Experiment]) -> dict[str, list[Any]]:
    """Each recipe path on which the experiments disagree, with each one's value there."""
    flat = [dict(_flattened(experiment.to_dict())) for experiment in experiments]
    paths = dict.fromkeys(path for values in flat for path in values if not path.startswith(DESCRIBING_KEYS))
    table = {path: [values.get(path) for values in flat] for path in paths}
    return {path: values for path, values in table.items() if any(value != values[0] for value in values)}


def _flattened(node: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict) or path == "layers":
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _flattened(child, f"{path}.{key}".lstrip("."))
    else:
        yield path, f"{len(node)} points" if path in ("data.points", "data.edits") else node
