"""What the commands share. Results go to standard output, and everything else to standard error."""

import itertools
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nnviz import files
from nnviz.errors import Error
from nnviz.kernel import library
from nnviz.storage import saved
from nnviz.storage.saved import File
from nnviz.training.lesson import Content
from nnviz.training.run import REPORT_COST, Run


def say(message: str) -> None:
    print(message, file=sys.stderr)


def show(text: str) -> None:
    print(text)


def show_json(result: dict[str, Any]) -> None:
    show(json.dumps(json.loads(json.dumps(result), parse_constant=lambda _: None)))  # NaN becomes null


@contextmanager
def progress_bar(total: float, unit: str) -> Iterator[Callable[[float], Any]]:
    """A bar that shows only on a terminal, and only once the work has taken a while."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, delay=0.3, leave=False) as bar:
        yield lambda done: bar.update(round(done) - bar.n)


def load_kernel() -> None:
    library.load(lambda: say("Compiling the kernel for this computer. This happens only once."))


def check_outputs(paths: list[str], inputs: list[str | None]) -> None:
    """Refuse now what would fail, or do harm, after the training."""
    for path in map(Path, paths):
        if not os.path.isdir(path.absolute().parent):
            raise Error(f"Cannot write {path}: there is no folder {path.parent}.")
        files.check_writable(path)
        if any(source and files.is_same(source, path) for source in inputs):
            raise Error(f"Will not write over {path}, which is being read. Choose another name.")


def train_to(run: Run, until: int) -> None:
    """As Play does: it stops early at `stop_below`, and rewinds for `keep_best`."""
    start = run.step
    goal = run.unmet_goal()
    with progress_bar(until - start, " steps") as advance:
        stride = run.steps_costing(REPORT_COST)
        while run.step < until and not run.advance(min(run.step + stride, until), goal):
            advance(run.step - start)
    if run.step < until:
        say(f"Stopped at step {run.step:,}: the loss is below stop_below, {goal:g}.")
    last = run.step
    run.keep_best()
    if run.step < last:
        say(f"Rewound to step {run.step:,}, which has the lowest validation loss.")


def last_step(run: Run, more: int | None) -> int:
    return max(run.experiment.training.steps, run.step) if more is None else run.step + more


def save(content: Content, path: Path, source: File | None) -> None:
    """If the file that it came from has changed meanwhile, both versions are kept."""
    if source and files.is_same(source.path, path) and source.has_been_changed():
        names = (path.with_stem(f"{path.stem} ({number})") for number in itertools.count(2))
        other = next(name for name in names if not os.path.exists(name))
        saved.save(content, other)
        raise Error(f"{path.name} has changed since it was opened, so the run is saved as {other.name}.")
    saved.save(content, path)
