"""The threads that help with a large step. How many there are changes its speed, and nothing else."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

import numpy as np

from nnviz import cores
from nnviz.kernel import library, records
from nnviz.kernel.buffers import ALIGNMENT, address, aligned

TRIAL_EVERY = 24  # calls, in one of which the slower way is tried again
FIRST_TRIAL = 4
LATEST_WEIGHT = 0.5  # of one call's speed, in the average


class Team:
    def __init__(self) -> None:
        # A cache line for each counter, so that waiting on one does not disturb the others.
        self._counters = aligned(3 * ALIGNMENT).view(np.int32).reshape(3, ALIGNMENT)
        unclaimed, finished, self._dismissed = self._counters
        self.record = records.Team(
            unclaimed=address(unclaimed), finished=address(finished), dismissed=address(self._dismissed)
        )
        self._calls = 0
        self._seconds: dict[bool, float] = {}  # for a unit of work, with help and without

    def _is_worth_it(self) -> bool:
        """On a busy computer, a helper that loses its core during a part keeps the others waiting."""
        self._calls += 1
        is_quicker = self._seconds.get(True, 0) <= self._seconds.get(False, np.inf)
        is_trial = self._calls % TRIAL_EVERY == FIRST_TRIAL
        return not is_quicker if is_trial else is_quicker

    def _note(self, has_help: bool, seconds: float) -> None:
        usual = self._seconds.get(has_help, seconds)
        self._seconds[has_help] = usual + LATEST_WEIGHT * (seconds - usual)

    @contextmanager
    def at_work(self, wanted: int, work_done: Callable[[], float]) -> Iterator[int]:
        """Gives the number of threads, with the caller's own. `work_done` is a running count of the work."""
        with cores.for_helpers(wanted - 1) as free:
            count = free if free and self._is_worth_it() else 0
            work = work_done()
            start = perf_counter()
            with self._helpers(count):
                yield count + 1
            if free and work_done() > work:
                self._note(count > 0, (perf_counter() - start) / (work_done() - work))

    @contextmanager
    def _helpers(self, count: int) -> Iterator[None]:
        assist = library.load().assist
        self._dismissed[0] = False
        started = []
        try:
            for _ in range(count):
                helper = threading.Thread(target=assist, args=[address(self.record)], name="nnviz_helper")
                helper.start()
                started.append(helper)
            yield
        finally:
            self._dismissed[0] = True
            for helper in started:
                helper.join()
