"""`nnviz train` and `nnviz export`."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from nnviz.analysis import mistakes
from nnviz.analysis.advice import Advice, first_advice
from nnviz.api import Run
from nnviz.commands import lessons as lesson_commands
from nnviz.commands.tables import account_for, table_settings
from nnviz.commands.terminal import (
    check_outputs,
    last_step,
    load_kernel,
    progress_bar,
    save,
    say,
    show,
    show_json,
    train_to,
)
from nnviz.errors import Diverged, Error
from nnviz.experiment import playground
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.text import PRESETS
from nnviz.export import format_for
from nnviz.storage import archive, opening
from nnviz.storage.document import Document
from nnviz.training.lesson import Lesson
from nnviz.training.state import RunState


def load(options: Namespace) -> Document:
    settings = table_settings(options)
    is_named = options.what in {*PRESETS, *DATA_SETS} or playground.is_link(options.what)
    is_data = opening.is_table(options.what) or opening.is_images(options.what)
    if settings and not is_data and (is_named or os.path.exists(options.what)):
        flag = next(iter(settings)).removesuffix("s").replace("_", "-")
        raise Error(f"--{flag} is for a table, and {options.what} is not one.")
    with progress_bar(100, "%") as advance:
        return opening.load(options.what, lambda share: advance(100 * share), **settings)


def as_run(document: Document, options: Namespace) -> Run:
    seed = getattr(options, "seed", None)
    found = document.content
    if isinstance(found, Lesson):
        raise Error(f"{options.what} is a lesson. Open it in the window: nnviz {options.what}")
    if idle := found.experiment.data.idle_settings:
        say(idle)
    if found.experiment.data.file:
        account_for(found.examples, can_change=opening.is_table(options.what))
    if isinstance(found, RunState) and seed is None:
        return Run.from_state(found)
    if isinstance(found, RunState):
        say("A new seed means new first weights, so the run starts again from step 0.")
    changes = {} if seed is None else {"seed": seed}
    if options.steps is not None:
        changes["training.steps"] = options.steps
    return Run(found.experiment.changed(changes), data=found.examples)


def train(options: Namespace) -> None:
    for path in options.export:
        format_for(path)
    if options.save and Path(options.save).suffix.lower() != archive.SUFFIX:
        raise Error(f"--save {options.save}: a saved run's name ends in {archive.SUFFIX}.")
    if options.steps is not None and options.steps < 0:
        raise Error("--steps should be 0 or more.")
    document = load(options)
    if document.lesson:
        lesson_commands.train(document.lesson, document.home.file, options)
        return
    run = as_run(document, options)
    check_outputs(options.export, [options.what, options.save])
    for path in options.export:
        run.experiment.data.spare_its_table(path)
    if options.save:  # a run may be saved over itself, unless it has started again
        check_outputs([options.save], [] if options.seed is None else [options.what])
        run.experiment.data.spare_its_table(options.save)
    load_kernel()
    failure = None
    try:
        train_to(run, last_step(run, options.steps))
    except Diverged as error:
        failure = error
    if options.save:
        save(run.state(), Path(options.save), document.home.file)
    for path in options.export:
        run.export(path)
    _report(run, options.json, options.trials)
    if failure:
        raise failure


def _advice(run: Run, insist: bool) -> Advice:
    if not run.experiment.view.advice:
        say("Advice is hidden, because view.advice is false.")
        return Advice()
    with progress_bar(100, "%") as advance:
        advice = first_advice(run, insist, lambda share: advance(100 * share))
    if advice.remark:
        say(advice.remark)
    if advice.can_try:
        say("No fixes were tried, since that would take a while with this network. --trials tries them.")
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
        show_json(result | {"diverged": run.diverged, "findings": [finding.code for finding in findings]})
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
    show("\n".join(lines))


def export(options: Namespace) -> None:
    name = format_for(options.file, options.format)
    check_outputs([options.file], [options.run])
    run = Run.load(options.run)
    load_kernel()
    run.export(options.file, name)
