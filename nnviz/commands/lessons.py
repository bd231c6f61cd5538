"""`nnviz list`, `nnviz mark`, and `nnviz train` on a lesson."""

import contextlib
import math
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnviz.commands.terminal import (
    check_outputs,
    last_step,
    load_kernel,
    progress_bar,
    save,
    show,
    show_json,
    train_to,
)
from nnviz.errors import Diverged, Error
from nnviz.experiment import Experiment
from nnviz.experiment.goal import as_text, name_of
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.text import PRESETS
from nnviz.homework import marks
from nnviz.homework.marker import Marker
from nnviz.storage import lessons, opening
from nnviz.storage.saved import File
from nnviz.training.lesson import Lesson, Scene, as_run
from nnviz.training.run import Run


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
    show("\n\n".join(map("\n".join, blocks)))


def _trained(scene: Scene, options: Namespace) -> Run:
    run = as_run(scene.work or scene.original)
    if options.seed is not None:
        run = Run(run.experiment.changed({"seed": options.seed}), data=run.dataset)
    with contextlib.suppress(Diverged):  # which some scenes are there to show
        train_to(run, last_step(run, options.steps))
    return run


def _outcome(number: int, marker: Marker, run: Run) -> tuple[dict[str, Any], str]:
    """For JSON, and in words."""
    standing = marker.standing(run)
    met = standing.meets(marker.goal)
    measures = standing.measures._asdict() if standing.measures else {}
    title = marker.teacher.experiment.title
    outcome = {"scene": number, "title": title, "met": met, "problem": standing.problem or None}
    outcome |= measures | {"diverged": run.diverged}
    figures = [
        f"{name_of(key, marker.has_classes)} {as_text(key, measures[key], marker.has_classes)}"
        for key in ("steps", "data_loss", "score", "test_score")
        if not math.isnan(measures.get(key, math.nan))
    ]
    lines = [
        f"{number}. {title}",
        f"   {', '.join(figures)}{', and then it diverged' if run.diverged else ''}",
    ]
    if met is not None:
        readings = (
            f"{each.demand(marker.has_classes)} (it is {each.reading(marker.has_classes)})"
            for each in marker.goal.conditions(standing.measures)
        )
        lines.append(
            f"   Goal {'met' if met else 'not met'}: {', '.join(readings)}. {standing.problem}".rstrip()
        )
    return outcome, "\n".join(lines)


def train(lesson: Lesson, source: File | None, options: Namespace) -> None:
    if options.export:
        raise Error(f"--export takes one network, and {options.what} is a lesson. Export it from the window.")
    if options.save:  # a lesson may be saved over itself, unless it has started again
        check_outputs([options.save], [] if options.seed is None else [options.what])
    load_kernel()
    scenes = []
    outcomes = []
    for scene, marker in zip(lesson.scenes, marks.Marking(lesson).markers, strict=True):
        run = _trained(scene, options)
        scenes.append(replace(scene, work=run.state()))
        outcome, words = _outcome(len(scenes), marker, run)
        outcomes.append(outcome)
        if not options.json:
            show(words)
    if options.save:
        save(replace(lesson, scenes=tuple(scenes)), Path(options.save), source)
    if options.json:
        show_json({"scenes": outcomes})


def mark(options: Namespace) -> None:
    lesson, file = opening.load_lesson(options.lesson)
    paths = marks.files_in(options.handin, file)
    load_kernel()
    marking = marks.Marking(lesson)
    found: list[marks.Mark] = []
    with progress_bar(len(paths), " files") as advance:
        for done, path in enumerate(paths, start=1):
            found += marking.of_file(path)
            advance(done)
    if options.json:
        show_json({"marks": [each.as_dict() for each in found]})
    else:
        show(marks.as_csv(found).removesuffix("\n"))
