"""A run in a file. docs/file-format.md describes it, and a released version never changes."""

import math
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from nnviz import limits
from nnviz.data.dataset import Dataset
from nnviz.data.features import terms_of
from nnviz.experiment import Edit, Experiment
from nnviz.experiment.validation import Section, explained
from nnviz.kernel.records import BUCKET_COLUMNS, CURVE_COLUMNS, Curve
from nnviz.kernel.trainer import COUNTERS, TrainingState
from nnviz.storage import stored_data
from nnviz.storage.archive import Reader, Writer, require
from nnviz.storage.stored_data import StoredExamples, StoredPreparation, Whole
from nnviz.training.state import Authorship, Fit, History, Pin, Results, RunState
from nnviz.training.timeline import Assignment, Checkpoint, Event, Timeline

LIVE_SECTIONS = ("training", "optimizer", "schedule")


class StoredEvent(Section):
    step: Whole
    sections: dict[str, Any] = Field(default_factory=dict)  # those that changed
    edits: list[Whole] | None = None  # positions in the run's list, if they changed
    weights: tuple[str, str] | None = None
    frozen: list[bool] | None = None  # for each layer, if that changed


class StoredFit(Section):
    data: StoredExamples
    preparation: StoredPreparation
    outputs: str


class StoredPin(Section):
    recipe: Experiment
    loss: float | None
    others: Annotated[tuple[float | None, ...], Field(max_length=5)] = ()  # the rest of its results
    curve: str
    fit: StoredFit | None


class StoredRun(Section):
    recipe: Experiment  # at the start
    step: Whole
    diverged: bool
    data: StoredExamples
    preparation: StoredPreparation
    events: list[StoredEvent]
    edits: list[Edit]
    checkpoints: str
    parameters: str
    spacing: Annotated[float, Field(gt=0)]
    marks: str
    buckets: str
    pins: Annotated[list[StoredPin], Field(max_length=limits.PINS)]
    authorship: Authorship = Authorship()


def _shareable(experiment: Experiment) -> dict[str, Any]:
    """The recipe without the folders in its table's path, which are nobody else's business."""
    recipe = experiment.to_dict()
    if experiment.data.file:
        recipe["data"]["file"] = PureWindowsPath(experiment.data.file).name  # which knows both kinds of slash
    return recipe


def store(state: RunState, writer: Writer) -> dict[str, Any]:
    timeline = state.timeline
    events, edits = _store_events(timeline, writer)
    table = [(kept.events, len(kept.state.buffers), *kept.state.counters) for kept in timeline.checkpoints]
    return {
        "recipe": _shareable(timeline.start),
        "step": state.step,
        "diverged": timeline.diverged,
        "data": stored_data.store_examples(state.examples, writer),
        "preparation": stored_data.store_preparation(state.preparation, writer),
        "events": events,
        "edits": [edit.model_dump(exclude_none=True) for edit in edits],
        "checkpoints": writer.add(np.array(table, "<f8")),
        "parameters": writer.add(np.concatenate([kept.state.buffers for kept in timeline.checkpoints])),
        "spacing": timeline.spacing,
        "marks": writer.add(state.history.points),
        "buckets": writer.add(state.history.buckets),
        "pins": [_store_pin(pin, writer) for pin in state.pins],
        "authorship": state.authorship._asdict(),
    }


def _store_events(timeline: Timeline, writer: Writer) -> tuple[list[dict[str, Any]], list[Edit]]:
    positions: dict[Edit, int] = {}  # spraying repeats every earlier edit in each event, so store them once
    events = []
    before = timeline.start
    for step, after, weights in timeline.events:
        changed = {name for name in LIVE_SECTIONS if getattr(after, name) != getattr(before, name)}
        event: dict[str, Any] = {
            "step": step,
            "sections": after.model_dump(include=changed, exclude_none=True),
        }
        if after.data.edits != before.data.edits:
            event["edits"] = [positions.setdefault(edit, len(positions)) for edit in after.data.edits or ()]
        if after.layers != before.layers:
            event["frozen"] = [layer.frozen for layer in after.layers]
        if weights:
            event["weights"] = [writer.add(weights.positions), writer.add(weights.values)]
        events.append(event)
        before = after
    return events, list(positions)


def _store_pin(pin: Pin, writer: Writer) -> dict[str, Any]:
    loss, *others = (each if math.isfinite(each) else None for each in pin.results)
    fit = None
    if pin.fit:
        fit = {
            "data": stored_data.store_examples(pin.fit.dataset.examples, writer),
            "preparation": stored_data.store_preparation(pin.fit.dataset.preparation, writer),
            "outputs": writer.add(pin.fit.outputs.astype(np.float64)),
        }
    return {
        "recipe": _shareable(pin.experiment),
        "loss": loss,
        "others": others,
        "curve": writer.add(np.column_stack(pin.curve)),
        "fit": fit,
    }


def restore(content: Any, reader: Reader) -> RunState:
    """The run, checked so thoroughly that the kernel can trust it."""
    with explained():
        stored = StoredRun.model_validate(content)
    examples = stored_data.restore_examples(stored.data, reader)
    preparation = stored_data.restore_preparation(stored.preparation, examples, stored.recipe, reader)
    terms = terms_of(examples, stored.recipe.data.features)
    size = stored.recipe.layout(examples.image_shape or (len(terms),)).size
    timeline = Timeline(stored.recipe, _checkpoints(stored, reader, size), _events(stored, reader, size))
    timeline.diverged = stored.diverged
    timeline.spacing = stored.spacing
    _check_order(timeline, stored.step)
    history = History(
        _curve(stored.marks, timeline.end, reader),
        _log(stored.buckets, BUCKET_COLUMNS, timeline.end, reader),
    )
    pins = tuple(_pin(pin, reader) for pin in stored.pins)
    return RunState(examples, preparation, timeline, history, stored.step, pins, stored.authorship)


def _check_order(timeline: Timeline, step: int) -> None:
    checkpoints = timeline.checkpoints
    steps = [0, *(event.step for event in timeline.events), timeline.end]
    require(steps == sorted(steps), "its log is out of order")
    require(all(a.moment < b.moment for a, b in pairwise(checkpoints)), "its log is out of order")
    require(
        checkpoints[0].moment == (0, 0) and timeline.nearest(step).step == step, "a checkpoint is missing"
    )
    for kept in checkpoints:
        require(kept.events <= len(timeline.events), "a checkpoint is misplaced")
        require(steps[kept.events] <= kept.step <= steps[kept.events + 1], "a checkpoint is misplaced")


def _curve(name: str, last_step: int, reader: Reader) -> Any:
    """Version 1 has only the first five columns."""
    rows = _log(name, None, last_step, reader)
    require(rows.shape[1] in (5, CURVE_COLUMNS), "its history has the wrong columns")
    return np.pad(rows, ((0, 0), (0, CURVE_COLUMNS - rows.shape[1])), constant_values=np.nan)


def _log(name: str, columns: int | None, last_step: int, reader: Reader) -> Any:
    rows = reader.array(name, "<f8", None, columns)
    gaps = np.diff(rows[:, :1].ravel(), prepend=-1, append=last_step + 1)
    require((gaps > 0).all(), "its history is out of order")
    return rows


def _events(stored: StoredRun, reader: Reader, size: int) -> list[Event]:
    events = []
    experiment = stored.recipe
    for event in stored.events:
        require(set(event.sections) <= set(LIVE_SECTIONS), "an event changes what cannot change")
        changes = dict(event.sections)
        if event.edits is not None:
            changes["data.edits"] = tuple(stored.edits[position] for position in event.edits) or None
        changes |= {f"layers.{index}.frozen": frozen for index, frozen in enumerate(event.frozen or ())}
        experiment = experiment.changed(changes)
        weights = None
        if event.weights:
            positions = reader.array(event.weights[0], "<i4", None)
            values = reader.array(event.weights[1], "<f4", len(positions))
            is_inside = (positions >= 0) & (positions < size)
            require(is_inside.all() and np.isfinite(values).all(), "a weight is wrong")
            weights = Assignment(positions, values)
        events.append(Event(event.step, experiment, weights))
    return events


def _checkpoints(stored: StoredRun, reader: Reader, size: int) -> list[Checkpoint]:
    table = reader.array(stored.checkpoints, "<f8", None, 2 + len(COUNTERS))
    buffer_counts = table[:, 1]
    wholes = table[:, :-3]  # all but the open bucket's losses
    require(len(table) and np.isfinite(table).all(), "a checkpoint is wrong")
    require(np.isin(buffer_counts, (1, 3)).all(), "a checkpoint is wrong")
    require(((wholes >= 0) & (wholes <= 2 * limits.STEPS) & (wholes % 1 == 0)).all(), "a counter is wrong")
    parameters = reader.array(stored.parameters, "<f4", int(buffer_counts.sum()), size)
    buffers = np.split(parameters, np.cumsum(buffer_counts[:-1]).astype(np.intp))
    return [
        Checkpoint(int(counters[0]), int(events), TrainingState(tuple(counters), packed))
        for (events, _, *counters), packed in zip(table.tolist(), buffers, strict=True)
    ]


def _pin(stored: StoredPin, reader: Reader) -> Pin:
    fit = None
    if stored.fit:
        examples = stored_data.restore_examples(stored.fit.data, reader)
        preparation = stored_data.restore_preparation(stored.fit.preparation, examples, stored.recipe, reader)
        sides = [None for _ in examples.inputs]
        outputs = reader.array(stored.fit.outputs, "<f8", *sides, stored.recipe.output.units)
        require(examples.is_drawable and min(outputs.shape[:-1]) > 1, "a pinned run's picture is wrong")
        fit = Fit(Dataset(examples, stored.recipe, preparation), outputs)
    curve = Curve(*_curve(stored.curve, limits.STEPS, reader).T)
    results = Results(*(math.nan if each is None else each for each in (stored.loss, *stored.others)))
    return Pin(stored.recipe, curve, results, fit)
