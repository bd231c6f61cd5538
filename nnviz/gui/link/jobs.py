"""Work in the background that can be cancelled, and shows what it has so far."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from nnviz.errors import Cancelled
from nnviz.kernel.buffers import Stop

UPDATE_SECONDS = 0.1


def give_way() -> None:
    """Lower this thread's priority. Only on Linux does `nice` leave the other threads alone."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.nice(6)  # not much more, since the others wait whenever this one has the interpreter


class Job:
    def __init__(self, label: str) -> None:
        self.label = label  # shown with a progress bar, unless it is empty
        self.stop = Stop()
        self.share = 0.0
        self.thread = threading.Thread()

    def progress(self, share: float) -> None:
        self.stop.check()
        self.share = share


class Jobs:
    """At most one job of each name: a new one takes over from the old."""

    def __init__(
        self,
        later: Callable[[Callable[[], None]], None],
        changed: Callable[[], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._later = later
        self._changed = changed
        self._failed = failed
        self.running: dict[str, Job] = {}
        self._unfinished: list[Job] = []

    def start(
        self,
        name: str,
        label: str,
        work: Callable[[Job], Iterable[Any]],
        receive: Callable[[Any], object],
        failed: Callable[[Exception], object] | None = None,
        at_once: bool = False,
    ) -> None:
        """Run `work` on a thread. On the window's, `receive` gets its last result and some before it.

        With `at_once` it gets every result, as soon as there is one.
        """
        self.cancel(name)
        job = self.running[name] = Job(label)

        def tell(callback: Callable[..., object], *arguments: object) -> None:
            def if_still_wanted() -> None:
                if self.running.get(name) is job:
                    callback(*arguments)
                    self._changed()

            self._later(if_still_wanted)

        def run() -> None:
            try:
                waiting = []
                told = time.perf_counter()
                for result in work(job):
                    job.stop.check()
                    waiting = [result]
                    if at_once or time.perf_counter() - told > UPDATE_SECONDS:
                        tell(receive, waiting.pop())
                        told = time.perf_counter()
                if waiting:
                    tell(receive, waiting.pop())
            except Cancelled:
                pass
            except Exception as error:
                tell(failed or self._failed, error)
            tell(self.running.pop, name)

        job.thread = threading.Thread(target=run, name=f"nnviz_{name}")
        self._unfinished = [*(other for other in self._unfinished if other.thread.is_alive()), job]
        job.thread.start()
        self._changed()

    def cancel(self, name: str) -> None:
        if job := self.running.pop(name, None):
            job.stop.set()
            self._changed()

    def close(self) -> None:
        self.running.clear()
        for job in self._unfinished:
            job.stop.set()
        for job in self._unfinished:
            job.thread.join()
