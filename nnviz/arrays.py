"""Array types, by what they hold."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]  # what the network computes with
Doubles = NDArray[np.float64]  # what the user's data is kept as
Weights = list[tuple[Floats, Floats]]  # (W, b) for each layer


@lru_cache(maxsize=64)
def spread(count: int, most: int) -> NDArray[np.intp]:
    """The positions of at most `most` of `count` things, spread from the first to the last."""
    positions = np.arange(count) if count <= most else np.arange(most) * (count - 1) // max(most - 1, 1)
    positions.flags.writeable = False  # every frame asks for the same ones, so they are shared
    return positions
