"""Another table's columns, as the inputs of a network that is already trained."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnviz.arrays import Doubles
from nnviz.data.examples import DATE, UNSEEN, Column
from nnviz.data.tables.cells import Cells, number
from nnviz.data.tables.selection import find, trusted
from nnviz.data.tables.table import Table
from nnviz.errors import Error


class Inputs(NamedTuple):
    x: Doubles  # NaN where a value is missing
    unseen: dict[str, list[str]]  # by column, the categories that the network was not trained on


def inputs_for(table: Table, inputs: Sequence[Column]) -> Inputs:
    names = {column.name for column in table.columns}
    has_every_name = all(column.heading in names for column in inputs)
    by_position = not table.settings["header"] and not has_every_name
    if by_position and len(table.columns) != len(inputs):
        raise Error(
            f"{table.name} has no header, so it needs exactly the network's {len(inputs)} input column(s)."
        )
    x = np.empty((len(table.row_numbers), len(inputs)))
    unseen = {}
    for index, expected in enumerate(inputs):
        if by_position:
            column = table.columns[index]
        else:
            column = find(table, expected.name if expected.name in names else expected.heading)
        if not expected.categories:
            x[:, index] = _as_numbers(table, column, expected)
            continue
        x[:, index], new = _as_categories(column, expected)
        if new:
            unseen[expected.name] = new
    return Inputs(x, unseen)


def _as_numbers(table: Table, column: Cells, expected: Column) -> Doubles:
    values = trusted(table, column)
    is_empty = np.isnan(values).all()
    is_number = column.numbers is not None and column.unit in ("", expected.unit)
    if is_empty or is_number:
        return values
    row = int((~np.isnan(values)).argmax())
    wanted = (
        "a date" if expected.unit == DATE else f"a number of {expected.unit}" if expected.unit else "a number"
    )
    raise Error(
        f"{table.name}, row {table.row_numbers[row]:,}: {expected.heading} is {column.cell(row)[:40]!r}, "
        f"but the network expects {wanted}."
    )


def _as_categories(column: Cells, expected: Column) -> tuple[Doubles, list[str]]:
    """The column's texts, numbered as they were in training, and those that were not there."""
    texts, codes = column.text
    known: dict[object, int] = {category: code for code, category in enumerate(expected.categories)}
    for code, category in enumerate(expected.categories):
        known.setdefault(number(category, "."), code)  # so that 1.0 is the category 1
        known.setdefault(category.casefold(), code)
    known.pop(None, None)
    spellings = ([text, text.casefold(), number(text, column.decimal)] for text in texts)
    trained = [next((known[each] for each in ways if each in known), UNSEEN) for ways in spellings]
    new = [text for text, code in zip(texts, trained, strict=True) if code == UNSEEN]
    # A missing cell takes the last position, where the NaN is.
    positions = np.nan_to_num(codes, nan=-1).astype(np.intp)
    return np.array([*trained, np.nan], np.float64)[positions], new
