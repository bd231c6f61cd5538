"""The one budget of cores, which training, trials and sweeps all draw on."""

import os
import re
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from nnviz.errors import Error

_changed = threading.Condition()
_playing: set[Hashable] = set()  # each such window needs a core to train on, and one to draw on
_lent = 0  # to helpers
_trials: set[int] = set()  # the threads that are on one


def count() -> int:
    """Those that the process may use, or fewer if NNVIZ_THREADS says so."""
    available = os.process_cpu_count() or 1
    cap = os.environ.get("NNVIZ_THREADS", "").strip()
    if cap and not re.fullmatch(r"[1-9][0-9]{0,5}", cap):
        raise Error(f"NNVIZ_THREADS should be a whole number above 0, not {cap[:20]!r}.")
    return min(available, int(cap)) if cap else available


def note_playing(window: Hashable, is_playing: bool) -> None:
    with _changed:
        if is_playing:
            _playing.add(window)
        elif window in _playing:
            _playing.remove(window)
            _changed.notify_all()


@contextmanager
def for_trial() -> Iterator[None]:
    """Waits for a free core. One trial can always go ahead, so that none waits for ever."""
    with _changed:
        _changed.wait_for(lambda: not _trials or len(_trials) + _lent + 2 * len(_playing) < count())
        _trials.add(threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _trials.remove(threading.get_ident())
            _changed.notify_all()


@contextmanager
def for_helpers(wanted: int) -> Iterator[int]:
    """As many as are free now, up to that number. A trial gets none, since other trials use them better."""
    global _lent
    with _changed:
        free = count() - len(_trials) - _lent - max(2 * len(_playing), 1)
        granted = 0 if threading.get_ident() in _trials else max(min(wanted, free), 0)
        _lent += granted
    try:
        yield granted
    finally:
        with _changed:
            _lent -= granted
            _changed.notify_all()
