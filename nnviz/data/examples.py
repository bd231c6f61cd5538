"""Rows of inputs and targets, in the user's own units."""

import math
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nnviz import limits
from nnviz.arrays import Array, Doubles
from nnviz.data import dates
from nnviz.errors import Error
from nnviz.experiment.sections import FLOAT32_MAX

BLANK = "(missing)"  # the category of a text column's empty cells
UNSEEN = -1  # the position of a category that the network was not trained on
DATE = "date"  # the unit of days since 1970

ImageShape = tuple[int, int, int]  # (channels, height, width)


class Column(NamedTuple):
    name: str
    categories: tuple[str, ...] = ()  # for a text column, whose numbers are positions in this list
    unit: str = ""  # that the table's cells were written with

    @property
    def heading(self) -> str:
        """In the table, where the unit stands in the cells and not in the name."""
        return self.name.removesuffix(f" ({self.unit})") if self.unit else self.name

    def text_of(self, value: float) -> str:
        if math.isnan(value):
            return "blank"
        if self.categories:
            return self.categories[int(value)] if 0 <= value < len(self.categories) else "something new"
        if self.unit == DATE:
            return dates.as_text(value)
        digits = 4 if abs(value) < 1000 else 10 if value % 1 == 0 else 6
        return f"{value:.{digits}g}".replace("-", "−")


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: tuple[Column, ...]
    targets: tuple[str, ...]
    x: Array  # doubles, with NaN where a number is missing; or a picture's bytes
    y: Array  # for a classification, one column of positions in `classes`
    classes: tuple[str, ...] = ()
    dropped_rows: int = 0
    left_out: tuple[tuple[str, str], ...] = ()  # (column, why)
    image_shape: ImageShape | None = None  # if each row is a picture
    fills_blanks: bool = False
    remarks: tuple[str, ...] = ()  # on how the file was read
    test_rows: int = 0  # the last so many came as a test set
    painting: tuple[int, int] | None = None  # (height, width), if the rows are the pixels of one picture
    groups: Doubles | None = None  # for a reconstruction, the classes that the rows had
    group_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.has_bytes:
            limits.check("The data", len(self.x), limits.ROWS, "rows")
            limits.check("The data", self.x.size, limits.PIXELS, "pixels")
        else:
            limits.check_table("The data", len(self.x), len(self.inputs) + len(self.targets))
        if len(self.x) != len(self.y):
            raise Error(f"There are {len(self.x):,} rows of inputs but {len(self.y):,} rows of targets.")
        if not self.x.size or not self.y.size:
            raise Error("The data has no rows, no inputs or no targets.")
        check_finite(self.x, [column.name for column in self.inputs], self.fills_blanks)
        check_finite(self.y, list(self.targets))
        if not 0 <= self.test_rows < len(self.x):
            raise Error("The data has a test set, but no rows to train on.")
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
        if self.is_reconstruction:
            return "reconstruction"
        return "classification" if self.classes else "regression"

    @property
    def is_reconstruction(self) -> bool:
        return self.y is self.x

    @property
    def has_bytes(self) -> bool:
        return bool(self.x.dtype == np.uint8)

    def of_rows(self, x: Array, y: Array) -> Examples:
        """The same columns, with other rows."""
        return replace(
            self, x=x, y=x if self.is_reconstruction else y, test_rows=0, groups=None, painting=None
        )

    @cached_property
    def filled(self) -> dict[str, int]:
        """How many cells were blank, in each column that had any."""
        counts = np.isnan(self.x).sum(axis=0) if self.fills_blanks else np.zeros(len(self.inputs), int)
        for index, column in enumerate(self.inputs):
            if self.fills_blanks and BLANK in column.categories:
                counts[index] = np.sum(self.x[:, index] == column.categories.index(BLANK))
        return {column.name: int(count) for column, count in zip(self.inputs, counts, strict=True) if count}

    @property
    def is_drawable(self) -> bool:
        """Whether the inputs are one or two numbers, and so span a plot."""
        return len(self.inputs) <= 2 and not any(column.categories for column in self.inputs)


def check_finite(table: Array, names: list[str], allow_blanks: bool = False) -> None:
    if not table.size or table.dtype == np.uint8 or -FLOAT32_MAX <= table.min() <= table.max() <= FLOAT32_MAX:
        return
    is_wrong = np.abs(table) > FLOAT32_MAX if allow_blanks else ~(np.abs(table) <= FLOAT32_MAX)
    if is_wrong.any():
        row, column = np.argwhere(is_wrong)[0]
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
