"""Array types, by what they hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]  # what the network computes with
Doubles = NDArray[np.float64]  # what the user's data is kept as
Weights = list[tuple[Floats, Floats]]  # (W, b) for each layer


def spread(count: int, most: int) -> NDArray[np.intp]:
    """The positions of at most `most` of `count` things, spread from the first to the last."""
    return np.arange(count) if count <= most else np.arange(most) * (count - 1) // max(most - 1, 1)
