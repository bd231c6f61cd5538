"""Rows of inputs and targets, in the user's own units."""

import math
import unicodedata
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnviz import limits
from nnviz.arrays import Array, Doubles
from nnviz.errors import Error
from nnviz.experiment.sections import FLOAT32_MAX


class Column(NamedTuple):
    name: str
    categories: tuple[str, ...] = ()  # for a text column, whose numbers are positions in this list


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: tuple[Column, ...]
    targets: tuple[str, ...]
    x: Doubles
    y: Doubles  # for a classification, one column of positions in `classes`
    classes: tuple[str, ...] = ()
    dropped_rows: int = 0
    left_out: tuple[tuple[str, str], ...] = ()  # (column, why)
    image_shape: tuple[int, int, int] | None = None  # (channels, height, width), if each row is a picture

    def __post_init__(self) -> None:
        limits.check_table("The data", len(self.x), len(self.inputs) + len(self.targets))
        if len(self.x) != len(self.y):
            raise Error(f"There are {len(self.x):,} rows of inputs but {len(self.y):,} rows of targets.")
        if not self.x.size or not self.y.size:
            raise Error("The data has no rows, no inputs or no targets.")
        check_finite(self.x, [column.name for column in self.inputs])
        check_finite(self.y, list(self.targets))
        if self.image_shape and not 2 < math.prod(self.image_shape) == len(self.inputs):
            raise Error(f"Pictures of the shape {self.image_shape} do not have {len(self.inputs):,} pixels.")
        if self.classes:
            limits.check(f"The target {self.targets[0]!r}", len(self.classes), limits.CLASSES, "classes")
        if len(self.classes) == 1:
            raise Error(
                f"Every row's {self.targets[0]!r} is {self.classes[0]!r}; there must be two classes or more. "
                "Is that the right target?"
            )

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @property
    def is_drawable(self) -> bool:
        """Whether the inputs are one or two numbers, and so span a plot."""
        return len(self.inputs) <= 2 and not any(column.categories for column in self.inputs)


def check_finite(table: Array, names: list[str]) -> None:
    if table.size and not -FLOAT32_MAX <= table.min() <= table.max() <= FLOAT32_MAX:
        row, column = np.argwhere(~(np.abs(table) <= FLOAT32_MAX))[0]
        raise Error(
            f"{names[column]!r} is {table[row, column]:g} in row {row + 1:,}; "
            "the network needs finite numbers within ±3.4e38."
        )


def label(value: Any) -> str:
    """A cell as text. A whole number has no decimal point, however it was stored."""
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return str(value).strip()


def tidy(text: str) -> str:
    """One spelling for texts that look the same: single spaces, and accents joined to their letters."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def as_classes(values: Array) -> tuple[tuple[str, ...], Doubles]:
    """The distinct labels in order, and each value's position among them."""
    distinct, positions = np.unique(values, return_inverse=True)
    return tuple(map(label, distinct)), positions.astype(np.float64).reshape(-1, 1)


def numbered(stem: str, count: int) -> tuple[str, ...]:
    return (stem,) if count == 1 else tuple(f"{stem}{number + 1}" for number in range(count))


def as_array(values: Any, name: str) -> Array:
    """A 2-D array of real numbers or text. A 1-D array is one column."""
    try:
        table = np.asarray(values)
    except ValueError:
        raise Error(f"The rows of {name} are not all the same length.") from None
    if table.ndim not in (1, 2):
        raise Error(f"{name} should be a table of rows and columns, not {table.ndim}-dimensional.")
    if table.dtype.kind not in "biufOUST":
        raise Error(f"{name} should hold real numbers or text, not {table.dtype}.")
    return table[:, None] if table.ndim == 1 else table


def as_numbers(table: Array, name: str) -> Doubles:
    try:
        return table.astype(np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise Error(f"{name} should hold numbers: {error}.") from None


def from_arrays(x: Any, y: Any, task: str | None = None) -> Examples:
    """y's columns are the output units' targets, unless they are class labels."""
    given = y
    x = as_array(x, "x")
    y = as_array(y, "y")
    if y.dtype.kind == "U" and not isinstance(given, np.ndarray):  # NumPy has turned any NaN into "nan"
        y = np.array(given, object).reshape(y.shape)
    limits.check_table("The data", len(x), x.shape[1] + y.shape[1])
    inputs = tuple(map(Column, numbered("x", x.shape[1])))
    is_text = y.dtype.kind in "UST" or (y.dtype.kind == "O" and any(isinstance(cell, str) for cell in y.flat))
    if is_text and task != "regression":
        if y.dtype.kind == "O" and not all(isinstance(cell, str) for cell in y.flat):
            raise Error("y mixes text with other values; is a label missing?")
        y = np.strings.strip(y.astype(np.dtypes.StringDType()))
    else:
        y = as_numbers(y, "y")
        check_finite(y, list(numbered("y", y.shape[1])))
        if task != "classification":
            return Examples(inputs, numbered("y", y.shape[1]), as_numbers(x, "x"), y)
    if y.shape[1] == 1:
        classes, positions = as_classes(y)
    elif not is_text and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        classes = tuple(map(str, range(y.shape[1])))
        positions = y.argmax(axis=1)[:, None].astype(np.float64)
    else:
        raise Error("Class labels should be one column of y, or one-hot columns.")
    return Examples(inputs, ("y",), as_numbers(x, "x"), positions, classes)
