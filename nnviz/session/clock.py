"""How long work takes, learnt from clocks that cannot each be trusted alone."""

import time

SMOOTHING = 0.3  # the newest measurement's share


class Stopwatch:
    """Starts when it is made."""

    def __init__(self) -> None:
        self._wall = time.perf_counter()
        self._processor = time.thread_time()

    def seconds(self, expected: float) -> float:
        """This thread's own time since then.

        The wall clock also counts waiting for the interpreter. The thread's clock does not, but on Windows
        it ticks only every 15.6 ms, so it may show a whole tick for a moment's work, or nothing at all.
        """
        wall = time.perf_counter() - self._wall
        processor = time.thread_time() - self._processor
        return min(wall, max(processor, expected / 2))


def smoothed(estimate: float, measured: float) -> float:
    return estimate + SMOOTHING * (min(measured, 4 * estimate) - estimate)
