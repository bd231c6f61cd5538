"""What each command does. Results go to standard output, and everything else to standard error."""

import io
import itertools
import json
import math
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from nnviz import files
from nnviz.analysis import mistakes
from nnviz.analysis import sweep as sweeps
from nnviz.analysis.advice import Advice, first_advice
from nnviz.api import Run
from nnviz.data import account, sources, tables
from nnviz.data.examples import Examples
from nnviz.data.images import unlabelled
from nnviz.errors import Diverged, Error
from nnviz.experiment import Experiment, playground
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.text import PRESETS
from nnviz.export import format_for, spreadsheets
from nnviz.kernel import library
from nnviz.storage import archive, lessons, opening
from nnviz.storage.saved import File
from nnviz.training.lesson import Lesson
from nnviz.training.run import REPORT_COST
from nnviz.training.state import RunState

_TABLE_OPTIONS = ("task", "sheet", "encoding", "separator", "decimal", "header", "missing", "test_fraction")
_WAYS_TO_CHANGE = {
    "target": "(--target and --task choose otherwise.)",
    "missing": "(--missing drop drops those rows.)",
    "inputs": "(--input chooses the inputs.)",
}


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _print(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows could not take every column's name
    print(text)


def _print_json(result: dict[str, Any]) -> None:
    _print(json.dumps(json.loads(json.dumps(result), parse_constant=lambda _: None)))  # NaN becomes null


@contextmanager
def _progress(total: float, unit: str) -> Iterator[Callable[[float], Any]]:
    """A bar that shows only on a terminal, and only once the work has taken a while."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, delay=0.3, leave=False) as bar:
        yield lambda done: bar.update(round(done) - bar.n)


def _load_kernel() -> None:
    library.load(lambda: _say("Compiling the kernel for this computer. This happens only once."))


def _table_settings(options: Namespace) -> dict[str, Any]:
    given: dict[str, Any] = {key: getattr(options, key, None) for key in _TABLE_OPTIONS} | {
        "targets": getattr(options, "target", None),
        "inputs": getattr(options, "input", None),
    }
    given["separator"] = {"\\t": "\t", "tab": "\t"}.get(given["separator"], given["separator"])
    return {key: value for key, value in given.items() if value is not None}


def _account_for(examples: Examples, can_change: bool) -> None:
    for sentence in account.of_reading(examples, _WAYS_TO_CHANGE if can_change else None):
        _say(sentence)


def _open(options: Namespace) -> tuple[Run, File | None]:
    """The run, and the .nnviz file that it came from, if it did."""
    settings = _table_settings(options)
    seed = getattr(options, "seed", None)
    is_named = options.what in {*PRESETS, *DATA_SETS} or playground.is_link(options.what)
    is_data = opening.is_table(options.what) or opening.is_images(options.what)
    if settings and not is_data and (is_named or os.path.exists(options.what)):
        flag = next(iter(settings)).removesuffix("s").replace("_", "-")
        raise Error(f"--{flag} is for a table, and {options.what} is not one.")
    with _progress(100, "%") as show:
        document = opening.load(options.what, lambda share: show(100 * share), **settings)
    found = document.content
    if isinstance(found, Lesson):
        raise Error(f"{options.what} is a lesson. Open it in the window: nnviz {options.what}")
    if idle := found.experiment.data.idle_settings:
        _say(idle)
    if found.experiment.data.file:
        _account_for(found.examples, can_change=opening.is_table(options.what))
    if isinstance(found, RunState) and seed is None:
        return Run.from_state(found), document.home.file
    if isinstance(found, RunState):
        _say("A new seed means new first weights, so the run starts again from step 0.")
    changes = {} if seed is None else {"seed": seed}
    if options.steps is not None:
        changes["training.steps"] = options.steps
    return Run(found.experiment.changed(changes), data=found.examples), document.home.file


def list_all(options: Namespace) -> None:
    sections = {
        "Presets": {name: Experiment.load(name).title for name in PRESETS},
        "Lessons": {name: lessons.from_toml(path).title for name, path in lessons.SHIPPED.items()},
        "Data sets": {name: entry.summary for name, entry in DATA_SETS.items()},
    }
    blocks = (
        [f"{heading}:", *(f"  {name:20}{text}" for name, text in rows.items())]
        for heading, rows in sections.items()
    )
    _print("\n\n".join(map("\n".join, blocks)))


def _check_outputs(paths: list[str], inputs: list[str | None]) -> None:
    """Refuse now what would fail, or do harm, after the training."""
    for path in map(Path, paths):
        if not os.path.isdir(path.absolute().parent):
            raise Error(f"Cannot write {path}: there is no folder {path.parent}.")
        files.check_writable(path)
        if any(source and os.path.realpath(source) == os.path.realpath(path) for source in inputs):
            raise Error(f"Will not write over {path}, which is being read. Choose another name.")


def train(options: Namespace) -> None:
    for path in options.export:
        format_for(path)
    if options.save and Path(options.save).suffix.lower() != archive.SUFFIX:
        raise Error(f"--save {options.save}: a saved run's name ends in {archive.SUFFIX}.")
    run, source = _open(options)
    training = run.experiment.training
    _check_outputs(options.export, [options.what, options.save])
    for path in options.export:
        run.experiment.data.spare_its_table(path)
    if options.save:  # a run may be saved over itself, unless it has started again
        _check_outputs([options.save], [] if options.seed is None else [options.what])
    if options.steps is not None and options.steps < 0:
        raise Error("--steps should be 0 or more.")
    _load_kernel()
    start = run.step
    failure = None
    until = max(training.steps, start) if options.steps is None else start + options.steps
    goal = run.unmet_goal()
    try:
        with _progress(until - start, " steps") as show:
            stride = run.steps_costing(REPORT_COST)
            while run.step < until and not run.advance(min(run.step + stride, until), goal):
                show(run.step - start)
        if run.step < until:
            _say(f"Stopped at step {run.step:,}: the loss is below stop_below, {goal:g}.")
        last = run.step
        run.keep_best()
        if run.step < last:
            _say(f"Rewound to step {run.step:,}, which has the lowest validation loss.")
    except Diverged as error:
        failure = error
    if options.save:
        _save(run, Path(options.save), source)
    for path in options.export:
        run.export(path)
    _report(run, options.json, options.trials)
    if failure:
        raise failure


def _save(run: Run, path: Path, source: File | None) -> None:
    """If the file that the run came from has changed meanwhile, both versions are kept."""
    is_own_file = source is not None and os.path.realpath(source.path) == os.path.realpath(path)
    if source and is_own_file and source.has_been_changed():
        names = (path.with_stem(f"{path.stem} ({number})") for number in itertools.count(2))
        other = next(name for name in names if not os.path.exists(name))
        run.save(other)
        raise Error(f"{path.name} has changed since it was opened, so the run is saved as {other.name}.")
    run.save(path)


def _advice(run: Run, insist: bool) -> Advice:
    if not run.experiment.view.advice:
        _say("Advice is hidden, because view.advice is false.")
        return Advice()
    with _progress(100, "%") as show:
        advice = first_advice(run, insist, lambda share: show(100 * share))
    if advice.remark:
        _say(advice.remark)
    if advice.can_try:
        _say("No fixes were tried, since that would take a while with this network. --trials tries them.")
    return advice


def _report(run: Run, as_json: bool, insist: bool) -> None:
    findings = _advice(run, insist).findings
    score = run.dataset.score_name
    test_loss = run.test_loss()
    result: dict[str, Any] = {
        "step": run.step,
        "loss": run.loss(),
        "data_loss": run.data_loss(),
        "validation_loss": run.validation_loss(),
        "test_loss": test_loss,
        score: run.score(),
    }
    result[f"test_{score}"] = None if test_loss is None else run.score(test=True)
    if result["validation_loss"] is not None:
        result[f"validation_{score}"] = run.results().validation_score
    errors = mistakes.of(run)
    if run.dataset.has_unequal_classes:
        result["guessing"] = run.dataset.guessing_score
    elif not run.dataset.examples.classes:
        result["typical_error"] = errors.typical[0]
    if as_json:
        result["classes"] = {each.name: each._asdict() for each in errors.classes} or None
        _print_json(result | {"diverged": run.diverged, "findings": [finding.code for finding in findings]})
        return
    shown = {
        key.replace("_", " ").replace("r2", "R²"): value for key, value in result.items() if value is not None
    }
    width = max(14, *(len(key) + 1 for key in shown))
    lines = [f"{key:{width}}{value:{',' if key == 'step' else '.6g'}}" for key, value in shown.items()]
    if run.dataset.has_unequal_classes:
        lines.append("\n`guessing` is the accuracy of always answering with the commonest class.")
        lines.append(f"On the {errors.kind} rows:")
        lines += [
            f"  {each.name[:24]:24} precision {each.precision:<7.3f}recall {each.recall:.3f}".replace(
                " nan", " –  "
            )
            for each in errors.classes
        ]
    for finding in findings:
        lines.append(f"\n{finding.code}: {finding.message}")
        if finding.fix:
            lines.append(f"  To fix it: {finding.action}. {finding.outcome}")
    _print("\n".join(lines))


def inspect(options: Namespace) -> None:
    data = opening.table_data(options.table, **_table_settings(options))
    with _progress(100, "%") as show:
        table = (
            None if opening.is_images(options.table) else tables.read(data, lambda share: show(100 * share))
        )
        examples = (
            tables.select(table, data) if table else sources.load(data, lambda share: show(100 * share))
        )
    _account_for(examples, can_change=bool(table))
    settings = table.settings if table else {}
    result: dict[str, Any] = {
        "rows": len(examples.x),
        "dropped_rows": examples.dropped_rows,
        "filled": examples.filled,
        "task": examples.task,
        "inputs": [column.name for column in examples.inputs],
        "targets": list(examples.targets),
    }
    if examples.classes:
        result["classes"] = list(examples.classes)
    elif (
        table
    ):  # of the column as it was read, dropped rows included, so that it can be checked in a spreadsheet
        result["target_mean"] = float(np.nanmean(tables.find(table, examples.targets[0]).values))
    result |= {
        "one_hot": [column.name for column in examples.inputs if column.categories],
        "left_out": dict(examples.left_out),
    }
    if examples.image_shape:
        result["shape"] = examples.image_shape
    if options.json:
        _print_json(result | {"read_as": settings})
        return
    if examples.image_shape:
        del result["inputs"]
    result["filled"] = [f"{name} ({count:,})" for name, count in examples.filled.items()]
    result["left_out"] = [f"{name} ({why})" for name, why in examples.left_out]
    result |= {key: repr(value) if key == "separator" else value for key, value in settings.items()}
    shown = {
        key: ", ".join(value) if isinstance(value, list) else value
        for key, value in result.items()
        if value != []
    }
    _print("\n".join(f"{key.replace('_', ' '):14}{value}" for key, value in shown.items()))


def predict(options: Namespace) -> None:
    run = Run.load(options.run)
    if opening.is_images(options.table):
        names, pictures = unlabelled.read(Path(options.table), run.dataset.examples)
        _load_kernel()
        columns = [("picture", names), *spreadsheets.answers(run, pictures)]
        _print(spreadsheets.as_csv(columns).removesuffix("\n"))
        return
    inputs = run.dataset.examples.inputs
    table = tables.read(opening.table_data(options.table, **_table_settings(options)), expected=inputs)
    x, unseen = tables.inputs_for(table, inputs)
    examples = run.dataset.examples
    _say(f"Predicting {', '.join(map(repr, examples.targets))}, a {examples.task}, for {len(x):,} row(s).")
    for remark in table.remarks:
        _say(remark)
    if not table.settings["header"]:
        _say(f"{table.name} has no header, so its columns are taken in the network's order.")
    for note, rows in account.surprises(run.dataset, x).items():
        _say(f"In {rows.sum():,} row(s), from row {table.row_numbers[rows.argmax()]:,}, {note}.")
    for name, texts in unseen.items():
        _say(f"New in {name}: {', '.join(repr(text[:40]) for text in texts[:10])}.")
    _load_kernel()
    _print(spreadsheets.as_csv(spreadsheets.answers(run, x)).removesuffix("\n"))


def export(options: Namespace) -> None:
    name = format_for(options.file, options.format)
    _check_outputs([options.file], [options.run])
    run = Run.load(options.run)
    _load_kernel()
    run.export(options.file, name)


def _held_out_medians(runs: list[dict[str, Any]], score: str) -> str:
    """Each with its range."""
    text = ""
    for key in ("validation_loss", "validation_score", "test_loss", "test_score"):
        values = [each[key] for each in runs if not math.isnan(each[key])]
        if values:
            name = key.replace("_", " ").replace("score", score).replace("r2", "R²")
            text += f"  {name} {median(values):.3g} ({min(values):.3g} to {max(values):.3g})"
    return text


def sweep(options: Namespace) -> None:
    if options.seeds < 1:
        raise Error("--seeds should be 1 or more.")
    run, _ = _open(options)
    design = (
        run.experiment if options.steps is None else run.experiment.changed({"training.steps": options.steps})
    )
    trials = sweeps.grid(design, sweeps.parse(options.vary), options.seeds, options.folds)
    _load_kernel()
    runs: list[dict[str, Any]] = []
    with _progress(len(trials), " runs") as show:
        for outcome in sweeps.train_all(trials, design, run.dataset):
            runs.append(sweeps.summary(outcome))
            show(len(runs))
    if options.json:
        _print_json({"runs": runs})
        return
    size = options.seeds * max(options.folds, 1)
    for start in range(0, len(runs), size):
        group = runs[start : start + size]
        losses = sorted(math.inf if each["diverged"] else each["data_loss"] for each in group)
        settings = "".join(f"{key}={value}  " for key, value in group[0]["settings"].items())
        _print(
            f"{settings}median loss {median(losses):<10.4g} best {losses[0]:<10.4g} "
            f"worst {losses[-1]:<10.4g} "
            f"diverged {losses.count(math.inf)} of {len(losses)}"
            f"{_held_out_medians(group, run.dataset.score_name)}"
        )


COMMANDS = {
    "list": list_all,
    "train": train,
    "inspect": inspect,
    "predict": predict,
    "export": export,
    "sweep": sweep,
}
