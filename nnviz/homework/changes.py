"""What a student changed, in a line each."""

from itertools import groupby
from typing import Any

import numpy as np

from nnviz.analysis.sweep import differences, setting_name
from nnviz.experiment import Experiment, Layer
from nnviz.training.initial import initial_parameters
from nnviz.training.run import Run

MOST_VALUES = 4  # of one setting, as it was changed along the way


def _text(value: Any) -> str:
    if value is None:
        return "default"
    if isinstance(value, list):
        return " ".join(map(_text, value))[:60]
    return f"{value:g}" if isinstance(value, float) else str(value)[:60]


def _layer_text(layer: Layer) -> str:
    unusual = layer.model_dump(exclude_defaults=True, exclude={"units", "activation"})
    settings = (f"{key}={_text(value)}" for key, value in unusual.items())
    return " ".join([str(layer.units), layer.activation, *settings])


def _stack_text(experiment: Experiment) -> str:
    runs = [(text, len(list(same))) for text, same in groupby(map(_layer_text, experiment.layers))]
    return ", ".join(f"{count} × {text}" if count > 1 else text for text, count in runs)


def _line(path: str, values: list[Any]) -> str:
    texts = [text for text, _ in groupby(map(_text, values))]
    if len(texts) > MOST_VALUES:
        texts[2:-1] = ["…"]
    return f"{setting_name(path)}: {' → '.join(texts)}"


def _has_other_start(teacher: Run, student: Run) -> bool:
    """Whether its first weights came from neither its seed nor the scene."""
    first = student.timeline.checkpoints[0].state.parameters
    usual = (initial_parameters(student.timeline.start, student.layout), teacher.parameters)
    given = (*usual, teacher.timeline.checkpoints[0].state.parameters)
    return not any(each.shape == first.shape and np.allclose(each, first) for each in given)


def between(teacher: Run, student: Run) -> list[str]:
    experiments = [teacher.experiment, *student.timeline.experiments(student.step)]
    inherited = len(teacher.timeline.events)  # a scene that starts trained brings its own past
    if student.timeline.start == teacher.timeline.start:
        del experiments[1 : 1 + inherited]
    changed = differences(experiments)
    lines = [_line(path, values) for path, values in changed.items() if not path.startswith("layers")]
    if any(path.startswith("layers") for path in changed):
        lines.insert(0, f"layers: {_stack_text(teacher.experiment)} → {_stack_text(student.experiment)}")
    edits_of_weights = [
        sum(bool(event.weights) and event.step <= run.step for event in run.timeline.events)
        for run in (teacher, student)
    ]
    if edits_of_weights[1] > edits_of_weights[0]:
        lines.append("weights were set by hand")
    if _has_other_start(teacher, student):
        lines.append("the first weights were brought from elsewhere")
    if student.experiment.view.advice and not teacher.experiment.view.advice:
        lines.append("the advice was turned on")
    return lines
