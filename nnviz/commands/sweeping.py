"""`nnviz sweep`."""

import math
from argparse import Namespace
from statistics import median
from typing import Any

from nnviz.analysis import sweep as sweeps
from nnviz.commands.terminal import load_kernel, progress_bar, show, show_json
from nnviz.commands.training import as_run, load
from nnviz.errors import Error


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
    run = as_run(load(options), options)
    design = (
        run.experiment if options.steps is None else run.experiment.changed({"training.steps": options.steps})
    )
    trials = sweeps.grid(design, sweeps.parse(options.vary), options.seeds, options.folds)
    load_kernel()
    runs: list[dict[str, Any]] = []
    with progress_bar(len(trials), " runs") as advance:
        for outcome in sweeps.train_all(trials, design, run.dataset):
            runs.append(sweeps.summary(outcome))
            advance(len(runs))
    if options.json:
        show_json({"runs": runs})
        return
    size = options.seeds * max(options.folds, 1)
    for start in range(0, len(runs), size):
        group = runs[start : start + size]
        losses = sorted(math.inf if each["diverged"] else each["data_loss"] for each in group)
        settings = "".join(f"{key}={value}  " for key, value in group[0]["settings"].items())
        show(
            f"{settings}median loss {median(losses):<10.4g} best {losses[0]:<10.4g} "
            f"worst {losses[-1]:<10.4g} "
            f"diverged {losses.count(math.inf)} of {len(losses)}"
            f"{_held_out_medians(group, run.dataset.score_name)}"
        )
