"""Design a small neural network and watch it learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nnviz.errors import Cancelled, Diverged, Error

if TYPE_CHECKING:
    from nnviz.api import Run
    from nnviz.experiment import Experiment

__version__ = "0.1.0"
__all__ = ["Cancelled", "Diverged", "Error", "Experiment", "Run"]

# Imported on first use, so that `nnviz --help` waits for neither NumPy nor pydantic.
_HOMES = {"Experiment": "nnviz.experiment", "Run": "nnviz.api"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nnviz' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
