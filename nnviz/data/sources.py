"""Finds the rows that a recipe's [data] section names."""

from collections.abc import Callable

from numpy.random import RandomState

from nnviz.data import builtin, formula
from nnviz.data.examples import Examples
from nnviz.errors import Error
from nnviz.experiment import Data

Progress = Callable[[float], None]  # told the share that is done; it may raise `Cancelled`

_AFTERWARDS = {"test_fraction", "standardize", "features", "edits"}


def load(data: Data, progress: Progress = lambda share: None) -> Examples:
    if data.source:
        return builtin.MAKERS[data.source](
            RandomState(data.seed), data.setting("samples"), data.setting("noise")
        )
    if data.formula is not None:
        return formula.sample(data.formula, data)
    if data.file is None and data.points is None:
        raise Error("data: give a source, a file, a formula or points, or pass x and y to Run.")
    from nnviz.data import tables

    return tables.select(tables.read(data, progress), data)


def same_rows(a: Data, b: Data) -> bool:
    """Whether both load the same `Examples`, so that a table that has been read need not be found again."""
    is_generated = a.source is not None or a.formula is not None
    ignored = _AFTERWARDS if is_generated else _AFTERWARDS | {"seed", "samples", "noise"}
    return all(value == getattr(b, key) for key, value in a if key not in ignored)
