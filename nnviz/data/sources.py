"""Finds the rows that a recipe's [data] section names."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from nnviz.data import builtin, formula, images
from nnviz.data.examples import Examples, as_classes
from nnviz.data.images import pixels
from nnviz.errors import Error
from nnviz.experiment import Data, Experiment
from nnviz.experiment.sections import PREPARING_KEYS

Progress = Callable[[float], None]  # told the share that is done; it may raise `Cancelled`

_AFTERWARDS = {*PREPARING_KEYS, "edits"}
_FOR_TABLES = (
    "columns",
    "inputs",
    "targets",
    "sheet",
    "encoding",
    "separator",
    "decimal",
    "header",
    "missing",
)


def load(data: Data, progress: Progress = lambda share: None) -> Examples:
    if data.source:
        make = builtin.MAKERS[data.source]
        return _as_asked(make(RandomState(data.seed), data.setting("samples"), data.setting("noise")), data)
    if data.formula is not None:
        return _as_asked(formula.sample(data.formula, data), data)
    if data.file is None and data.points is None:
        raise Error("data: give a source, a file, a formula or points. (In Python, Run also takes x and y.)")
    if data.file and images.holds_images(data.file):
        return _as_asked(images.load(data, progress), data)
    from nnviz.data import tables

    return tables.select(tables.read(data, progress), data)


def reloaded(data: Data, old: Data, examples: Examples, progress: Progress) -> Examples:
    """Turning reconstruction on or off needs no file, which a saved run may no longer have."""
    if data.shape == old.shape and data.task == "reconstruction":
        return pixels.to_reconstruct(examples)
    if data.shape == old.shape and examples.groups is not None:
        classes = examples.group_names
        return replace(
            examples, targets=("label",), y=examples.groups, classes=classes, groups=None, group_names=()
        )
    return load(data, progress)


def load_for(experiment: Experiment, progress: Progress = lambda share: None) -> Examples:
    return for_design(load(experiment.data, progress), experiment)


def for_design(examples: Examples, experiment: Experiment) -> Examples:
    """Numbers can be classes or amounts. Where the recipe does not say which, its output layer does."""
    data = experiment.data
    output = experiment.output
    if data.task or data.source or data.formula or examples.painting or len(examples.targets) > 1:
        return examples
    if not examples.classes:
        is_whole = not (examples.y % 1).any()
        return (
            _as_classes(examples, output.units) if output.activation == "softmax" and is_whole else examples
        )
    is_yes_or_no = output.activation in ("sigmoid", "tanh") or experiment.training.loss == "hinge"
    if output.units > 1 or examples.classes == ("0", "1") or (len(examples.classes) == 2 and is_yes_or_no):
        return examples
    try:
        amounts = np.array(examples.classes, np.float64)
    except ValueError:
        return examples
    return replace(examples, y=amounts[examples.y.astype(np.intp)], classes=())


def _as_classes(examples: Examples, units: int) -> Examples:
    """Labels from 0 name the units, so a class that has no rows keeps its own."""
    classes, y = as_classes(examples.y)
    if 1 < len(classes) < units and 0 <= examples.y.min() <= examples.y.max() < units:
        return replace(examples, classes=tuple(map(str, range(units))))
    return replace(examples, y=y, classes=classes)


def _as_asked(examples: Examples, data: Data) -> Examples:
    """All but tables have their own columns and task, so a wish for others is refused."""
    for key in _FOR_TABLES:
        if getattr(data, key) is not None:
            raise Error(f"data.{key}: this is for a table, not for a built-in set, formula or picture.")
    if data.shape and not data.file and data.shape != examples.image_shape:
        raise Error("data.shape: this is for your own pictures or pixels.")
    if data.task == "reconstruction":
        return pixels.to_reconstruct(examples)
    if data.task not in (None, examples.task):
        raise Error(f"data.task: this data is a {examples.task}.")
    return examples


def same_rows(a: Data, b: Data) -> bool:
    """Whether both load the same `Examples`, so that a table that has been read need not be found again."""
    is_generated = a.source is not None or a.formula is not None
    ignored = _AFTERWARDS if is_generated else _AFTERWARDS | {"seed", "samples", "noise"}
    return all(value == getattr(b, key) for key, value in a if key not in ignored)
