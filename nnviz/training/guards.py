"""Keeps a run whole under Ctrl+C, and under use from several threads."""

import functools
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast


def exclusive[F: Callable[..., Any]](method: F) -> F:
    """One thread at a time: the others wait on the object's `lock`."""

    @functools.wraps(method)
    def locked(self: Any, *arguments: Any, **options: Any) -> Any:
        with self.lock:
            return method(self, *arguments, **options)

    return cast(F, locked)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl+C back until the end of the block. Python would raise it between any two statements."""
    is_main = threading.current_thread() is threading.main_thread()  # no other thread gets signals
    if not (is_main and callable(signal.getsignal(signal.SIGINT))):
        yield
        return
    caught = []
    usual = cast(Callable[..., Any], signal.signal(signal.SIGINT, lambda *details: caught.append(details)))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if caught:
            usual(*caught[0])
