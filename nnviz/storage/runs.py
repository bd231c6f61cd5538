"""A run in a file. docs/file-format.md describes it, and a released version never changes."""

import os
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from nnviz import limits
from nnviz.data.encoding import terms_of
from nnviz.data.examples import Column, Examples
from nnviz.errors import Error
from nnviz.experiment import Edit, Experiment
from nnviz.experiment.validation import Section, explained
from nnviz.files import StrPath
from nnviz.kernel.records import BUCKET_COLUMNS, MARK_COLUMNS
from nnviz.kernel.trainer import COUNTERS, TrainingState
from nnviz.storage.archive import Reader, Writer, require
from nnviz.training.timeline import Checkpoint, Event, History, RunState, Timeline

LIVE_SECTIONS = ("training", "optimizer", "schedule")
Whole = Annotated[int, Field(ge=0, le=limits.STEPS)]


class StoredData(Section):
    inputs: list[tuple[str, tuple[str, ...]]]
    targets: tuple[str, ...]
    classes: tuple[str, ...]
    dropped_rows: Whole
    left_out: tuple[tuple[str, str], ...]
    x: str
    y: str


class StoredEvent(Section):
    step: Whole
    sections: dict[str, Any] = Field(default_factory=dict)  # those that changed
    edits: list[Whole] | None = None  # positions in the run's list, if they changed
    weights: tuple[str, str] | None = None


class StoredRun(Section):
    recipe: Experiment  # at the start
    step: Whole
    diverged: bool
    data: StoredData
    events: list[StoredEvent]
    edits: list[Edit]
    checkpoints: str
    parameters: str
    spacing: Annotated[float, Field(gt=0)]
    marks: str
    buckets: str


def shareable(experiment: Experiment) -> dict[str, Any]:
    """The recipe without the folders in its table's path, which are nobody else's business."""
    recipe = experiment.to_dict()
    if experiment.data.file:
        recipe["data"]["file"] = PureWindowsPath(experiment.data.file).name  # which knows both kinds of slash
    return recipe


def spare_the_table(experiment: Experiment, path: StrPath) -> None:
    """Refuse to write over the run's own table, which a reopened run knows by its name alone."""
    if (table := experiment.data.file) and os.path.isfile(path):
        source = Path(table)
        target = Path(path).resolve()
        if source.resolve() == target if source.is_absolute() else table in (target.name, Path(path).name):
            raise Error(f"Will not write over {path}, which this run was made from. Choose another name.")


def store(state: RunState, writer: Writer) -> dict[str, Any]:
    timeline = state.timeline
    examples = state.examples
    edits: dict[Edit, int] = {}  # spraying repeats every earlier edit in each event, so they are stored once
    events = []
    before = timeline.start
    for step, after, weights in timeline.events:
        changed = [name for name in LIVE_SECTIONS if getattr(after, name) != getattr(before, name)]
        event: dict[str, Any] = {
            "step": step,
            "sections": after.model_dump(include=set(changed), exclude_none=True),
        }
        if after.data.edits != before.data.edits:
            event["edits"] = [edits.setdefault(edit, len(edits)) for edit in after.data.edits or ()]
        if weights:
            event["weights"] = list(map(writer.add, weights))
        events.append(event)
        before = after
    checkpoints = timeline.checkpoints
    return {
        "recipe": shareable(timeline.start),
        "step": state.step,
        "diverged": timeline.diverged,
        "data": {**vars(examples), "x": writer.add(examples.x), "y": writer.add(examples.y)},
        "events": events,
        "edits": [edit.model_dump(exclude_none=True) for edit in edits],
        "checkpoints": writer.add(
            np.array([(c.events, len(c.state.buffers), *c.state.counters) for c in checkpoints], "<f8")
        ),
        "parameters": writer.add(np.concatenate([c.state.buffers for c in checkpoints])),
        "spacing": timeline.spacing,
        "marks": writer.add(state.history.marks),
        "buckets": writer.add(state.history.buckets),
    }


def restore(content: Any, reader: Reader) -> RunState:
    """The run, checked so thoroughly that the kernel can trust it."""
    with explained():
        stored = StoredRun.model_validate(content)
    examples = _examples(stored.data, reader)
    sizes = [
        len(terms_of(examples, stored.recipe.data.features)),
        *(layer.units for layer in stored.recipe.layers),
    ]
    size = sum((inputs + 1) * units for inputs, units in pairwise(sizes))
    events = _events(stored, reader, size)
    checkpoints = _checkpoints(stored, reader, size)

    end = checkpoints[-1].step
    steps = [0, *(event.step for event in events), checkpoints[-1].step]
    require(
        steps == sorted(steps) and all(a[:2] < b[:2] for a, b in pairwise(checkpoints)),
        "its log is out of order",
    )
    require(
        checkpoints[0][:2] == (0, 0) and stored.step in (c.step for c in checkpoints),
        "a checkpoint is missing",
    )
    for step, applied, _ in checkpoints:
        require(
            applied <= len(events) and steps[applied] <= step <= steps[applied + 1],
            "a checkpoint is misplaced",
        )
    history = History(
        reader.array(stored.marks, "<f8", None, MARK_COLUMNS),
        reader.array(stored.buckets, "<f8", None, BUCKET_COLUMNS),
    )
    for log in history:
        require((np.diff(log[:, 0], prepend=-1, append=end + 1) > 0).all(), "its history is out of order")
    timeline = Timeline(stored.recipe, checkpoints, events, end, stored.diverged, stored.spacing)
    return RunState(examples, timeline, history, stored.step)


def _examples(data: StoredData, reader: Reader) -> Examples:
    inputs = tuple(Column(*column) for column in data.inputs)
    x = reader.array(data.x, "<f8", None, len(inputs))
    y = reader.array(data.y, "<f8", None, len(data.targets))
    require(not data.classes or len(data.targets) == 1, "it has classes for several targets")
    for values, names in (
        *zip(x.T, (column.categories for column in inputs), strict=True),
        (y, data.classes),
    ):
        require(not names or np.isin(values, range(len(names))).all(), "a category is out of range")
    return Examples(inputs, data.targets, x, y, data.classes, data.dropped_rows, data.left_out)


def _events(stored: StoredRun, reader: Reader, size: int) -> list[Event]:
    events = []
    experiment = stored.recipe
    for event in stored.events:
        require(set(event.sections) <= set(LIVE_SECTIONS), "an event changes what cannot change")
        edits = (
            {} if event.edits is None else {"data.edits": tuple(stored.edits[i] for i in event.edits) or None}
        )
        experiment = experiment.changed(event.sections | edits)
        weights = None
        if event.weights:
            positions = reader.array(event.weights[0], "<i4", None)
            weights = positions, reader.array(event.weights[1], "<f4", len(positions))
            require(
                ((positions >= 0) & (positions < size)).all() and np.isfinite(weights[1]).all(),
                "a weight is wrong",
            )
        events.append(Event(event.step, experiment, weights))
    return events


def _checkpoints(stored: StoredRun, reader: Reader, size: int) -> list[Checkpoint]:
    table = reader.array(stored.checkpoints, "<f8", None, 2 + len(COUNTERS))
    wholes = table[:, :-3]  # all but the open bucket's losses
    require(
        len(table) and np.isfinite(table).all() and np.isin(table[:, 1], (1, 3)).all(),
        "a checkpoint is wrong",
    )
    require(((wholes >= 0) & (wholes <= 2 * limits.STEPS) & (wholes % 1 == 0)).all(), "a counter is wrong")
    parameters = reader.array(stored.parameters, "<f4", int(table[:, 1].sum()), size)
    buffers = np.split(parameters, np.cumsum(table[:-1, 1]).astype(np.intp))
    return [
        Checkpoint(int(counters[0]), int(events), TrainingState(tuple(counters), packed))
        for (events, _, *counters), packed in zip(table.tolist(), buffers, strict=True)
    ]
