"""How fast a run plays."""

import math
from functools import lru_cache

AUTOMATIC = 0.0
UNLIMITED = math.inf
SPEEDS = (AUTOMATIC, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000, UNLIMITED)  # in steps a second

FIRST_RATE = 3.0
SECONDS = 10.0


def rate(speed: float, step: int, steps: int) -> float:
    """Steps a second. A run's drama is in its first steps, so the automatic pace starts slowly and grows."""
    if speed != AUTOMATIC:
        return speed
    return FIRST_RATE + _growth(steps) * min(step, steps)


@lru_cache(maxsize=8)
def _growth(steps: int) -> float:
    """The k for which a rate of FIRST_RATE + k × step gets through the steps in SECONDS."""
    k = 1.0
    for _ in range(30):
        k = math.log1p(k * steps / FIRST_RATE) / SECONDS
    return k
