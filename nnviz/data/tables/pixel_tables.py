"""Tables in which each row is a picture."""

import math
import re
from dataclasses import replace

import numpy as np

from nnviz.data.examples import Examples, ImageShape
from nnviz.data.images import pixels
from nnviz.data.tables.table import Table
from nnviz.errors import Error
from nnviz.experiment import Data
from nnviz.experiment.layout import shape_text

_LABEL = re.compile(r"label( \(.*\))?", re.IGNORECASE)  # a row of units puts its text in the name
_PIXEL = re.compile(r"(pixel.?\d+|\d+x\d+)( \(.*\))?", re.IGNORECASE)


def settings_for(table: Table, data: Data) -> Data:
    """With every pixel as an input, even one that is always dark, if the rows are pictures."""
    labels = [column.name for column in table.columns if _LABEL.fullmatch(column.name)]
    targets = data.targets or tuple(labels[:1])
    if data.inputs or not (data.shape or (labels and targets == tuple(labels))):
        return data
    targets = targets or (table.columns[-1].name,)
    others = [
        column
        for number, column in enumerate(table.columns, 1)
        if not {column.name, str(number)} & set(targets)
    ]
    named = [column for column in others if _PIXEL.fullmatch(column.name)]
    others = named or others
    shape = data.shape or pixels.square_shape(len(others))
    looks_right = shape and all(
        each.numbers is not None and pixels.are_bytes(each.numbers) for each in others
    )
    if not (data.shape or looks_right or (named and shape)):
        return data
    task = data.task or ("classification" if targets == tuple(labels) else None)
    inputs = tuple(column.name for column in others)
    return data.model_copy(update={"shape": shape, "inputs": inputs, "targets": targets, "task": task})


def as_pictures(examples: Examples, shape: ImageShape) -> Examples:
    if len(examples.inputs) != math.prod(shape):
        raise Error(
            f"data.shape: {shape_text(shape)} is {math.prod(shape):,} pixels, "
            f"but there are {len(examples.inputs):,} inputs."
        )
    is_whole = ~np.isnan(examples.x.sum(axis=0))
    for column, has_every_row in zip(examples.inputs, is_whole, strict=True):
        if column.categories or not has_every_row:
            raise Error(f"The pixel {column.name!r} should be a number in every row.")
    return replace(examples, x=pixels.as_rows(examples.x), image_shape=shape, fills_blanks=False)
