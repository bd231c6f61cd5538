"""A run's rows in a file, with their split and their scaling."""

import math
from dataclasses import fields
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from nnviz import limits
from nnviz.data.examples import Column, Examples
from nnviz.data.features import terms_of
from nnviz.data.preparation import Preparation
from nnviz.data.scaling import Scaling
from nnviz.experiment import Experiment
from nnviz.experiment.validation import Section
from nnviz.storage.archive import Arrays, Reader, require

Whole = Annotated[int, Field(ge=0, le=limits.STEPS)]


class StoredExamples(Section):
    inputs: list[Column]
    targets: tuple[str, ...]
    classes: tuple[str, ...]
    dropped_rows: Whole
    left_out: tuple[tuple[str, str], ...]
    image_shape: tuple[Whole, Whole, Whole] | None
    x: str
    y: str
    fills_blanks: bool = False
    remarks: tuple[str, ...] = ()
    has_bytes: bool = False
    test_rows: Whole = 0
    painting: tuple[Whole, Whole] | None = None
    groups: str | None = None
    group_names: tuple[str, ...] = ()


class StoredPreparation(Section):
    is_test: str
    input_scaling: tuple[str, str]
    target_scaling: tuple[str, str]
    filling: str | None = None
    is_validation: str | None = None
    noisy_labels: str | None = None


def store_examples(examples: Examples, arrays: Arrays) -> dict[str, Any]:
    stored = {field.name: getattr(examples, field.name) for field in fields(examples)}
    names = {name: arrays.add(stored[name]) for name in ("x", "y", "groups") if stored[name] is not None}
    return stored | names | {"has_bytes": examples.has_bytes}


def restore_examples(stored: StoredExamples, reader: Reader) -> Examples:
    inputs = tuple(stored.inputs)
    dtype = "u1" if stored.has_bytes else "<f8"
    x = reader.array(stored.x, dtype, None, len(inputs))
    y = reader.array(stored.y, dtype if stored.y == stored.x else "<f8", None, len(stored.targets))
    groups = reader.array(stored.groups, "<f8", len(x), 1) if stored.groups else None
    require(
        groups is None or np.isin(groups, range(len(stored.group_names))).all(), "a group is out of range"
    )
    require(stored.image_shape or not stored.has_bytes, "its pixels have no shape")
    is_whole = not stored.painting or ((math.prod(stored.painting), 2) == x.shape and y.shape[1] in (1, 3))
    require(is_whole, "its picture has the wrong size")
    require(not stored.classes or len(stored.targets) == 1, "it has classes for several targets")
    coded = [(values, column.categories) for values, column in zip(x.T, inputs, strict=True)]
    for values, names in (*coded, (y, stored.classes)):
        require(not names or np.isin(values, range(len(names))).all(), "a category is out of range")
    parts: dict[str, Any] = dict(stored) | {"inputs": inputs, "x": x, "y": y, "groups": groups}
    del parts["has_bytes"]
    return Examples(**parts)


def store_preparation(preparation: Preparation, arrays: Arrays) -> dict[str, Any]:
    return {
        "is_test": arrays.add(preparation.is_test),
        "input_scaling": [arrays.add(part) for part in preparation.input_scaling],
        "target_scaling": [arrays.add(part) for part in preparation.target_scaling],
        **{
            name: None if getattr(preparation, name) is None else arrays.add(getattr(preparation, name))
            for name in ("filling", "is_validation", "noisy_labels")
        },
    }


def restore_preparation(
    stored: StoredPreparation, examples: Examples, experiment: Experiment, reader: Reader
) -> Preparation:
    terms = terms_of(examples, experiment.data.features)
    filling = reader.array(stored.filling, "<f8", len(examples.inputs)) if stored.filling else None
    require((filling is not None) == examples.fills_blanks, "its blanks have no filling")
    require(filling is None or np.isfinite(filling).all(), "its filling is wrong")
    rows = len(examples.x)
    is_test = reader.array(stored.is_test, "?", rows)
    is_validation = reader.array(stored.is_validation, "?", rows) if stored.is_validation else None
    require(is_validation is None or not (is_validation & is_test).any(), "a row is held out twice")
    labels = reader.array(stored.noisy_labels, "<f8", rows, 1) if stored.noisy_labels else None
    require(labels is None or np.isin(labels, range(len(examples.classes))).all(), "a label is out of range")
    return Preparation(
        is_test,
        _scaling(stored.input_scaling, len(terms), reader),
        _scaling(stored.target_scaling, len(examples.targets), reader),
        filling,
        is_validation,
        labels,
    )


def _scaling(names: tuple[str, str], columns: int, reader: Reader) -> Scaling:
    scaling = Scaling(*(reader.array(name, "<f8", columns) for name in names))
    require(np.isfinite(scaling).all() and (scaling.scale > 0).all(), "its scaling is wrong")
    return scaling
