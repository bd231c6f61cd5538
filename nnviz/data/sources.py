"""Finds the rows that a recipe's [data] section names."""

from collections.abc import Callable

from numpy.random import RandomState

from nnviz.data import builtin, formula
from nnviz.data.examples import Examples
from nnviz.errors import Error
from nnviz.experiment import Data

Progress = Callable[[float], None]  # told the share that is done; it may raise `Cancelled`

_AFTERWARDS = {"test_fraction", "standardize", "features", "edits"}
_FOR_TABLES = ("columns", "inputs", "targets", "sheet", "encoding", "separator", "decimal", "header")


def load(data: Data, progress: Progress = lambda share: None) -> Examples:
    if data.source:
        make = builtin.MAKERS[data.source]
        return _as_asked(make(RandomState(data.seed), data.setting("samples"), data.setting("noise")), data)
    if data.formula is not None:
        return _as_asked(formula.sample(data.formula, data), data)
    if data.file is None and data.points is None:
        raise Error("data: give a source, a file, a formula or points. (In Python, Run also takes x and y.)")
    from nnviz.data import tables

    return tables.select(tables.read(data, progress), data)


def _as_asked(examples: Examples, data: Data) -> Examples:
    """Built-in sets and formulas have their own columns and task, so a wish for others is refused."""
    for key in _FOR_TABLES:
        if getattr(data, key) is not None:
            raise Error(f"data.{key}: this is for a table, not for a built-in set or a formula.")
    if data.task not in (None, examples.task):
        raise Error(f"data.task: this data is a {examples.task}.")
    return examples


def same_rows(a: Data, b: Data) -> bool:
    """Whether both load the same `Examples`, so that a table that has been read need not be found again."""
    is_generated = a.source is not None or a.formula is not None
    ignored = _AFTERWARDS if is_generated else _AFTERWARDS | {"seed", "samples", "noise"}
    return all(value == getattr(b, key) for key, value in a if key not in ignored)
