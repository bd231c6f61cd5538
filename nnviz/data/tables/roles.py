"""What a column is good for: whether it should be an input, and whether as a target it means classes."""

import re

import numpy as np

from nnviz import limits
from nnviz.arrays import Doubles
from nnviz.data.tables.cells import MANY, Cells

FEW_CLASSES = 10
_YEARS = (1500, 2200)
_ID_NAME = re.compile(
    r"(?i:#|id|no\.?|nr\.?|index|row|rownames|record|serial|unnamed: 0|编号|序号|.*[ _.]id)|.*[a-z]I[dD]"
)


def left_out_because(column: Cells, is_alone: bool = False) -> str | None:
    """Why the column is no input unless it is asked for."""
    present = column.values[~np.isnan(column.values)]
    if len(present) < len(column.values) / 2:
        return "mostly empty"
    if column.numbers is None:
        return "free text" if _is_free_text(column, len(present)) else None
    if not (is_alone or column.unit) and _are_record_numbers(column.name, present):
        return "row numbers"
    return None


def _is_free_text(column: Cells, filled_cells: int) -> bool:
    """Whether the texts repeat too seldom to be categories, or are codes of which many are numbers."""
    distinct = len(column.text.distinct)
    are_too_many = distinct > limits.CLASSES
    most_differ = distinct > max(filled_cells / 2, MANY)
    all_differ = distinct == filled_cells and filled_cells > 4
    return (are_too_many or most_differ or all_differ or column.has_many_numbers) and not column.fault


def _are_record_numbers(name: str, values: Doubles) -> bool:
    """Whole numbers that count the rows, or that seldom repeat under a name such as "id"."""
    if len(values) < 3 or not np.isfinite(values).all() or values[0] % 1 or (values % 1).any():
        return False
    if _ID_NAME.fullmatch(name):
        return len(np.unique(values)) >= 0.9 * len(values)
    steps = np.diff(values)
    if len(values) < 20:
        return len(values) > 4 and values[0] in (0, 1) and bool((steps == 1).all())
    are_years = _YEARS[0] <= values[0] and values[-1] <= _YEARS[1]
    return bool(
        steps.min() >= 0 and np.mean(steps == 1) > 0.5 and np.mean(steps == 0) < 0.1 and not are_years
    )


def are_classes(values: Doubles) -> bool:
    """Two values, or a few whole numbers that count from 0 or 1 and repeat. Marks from 3 to 8 are amounts."""
    distinct = np.unique(values)
    if len(distinct) == 2:
        return len(values) > 2 or distinct.tolist() == [0, 1]
    is_counting = distinct[0] in (0, 1) and distinct[-1] - distinct[0] < min(FEW_CLASSES, 1.3 * len(distinct))
    return bool(is_counting and not (distinct % 1).any() and len(values) >= 2 * len(distinct))
