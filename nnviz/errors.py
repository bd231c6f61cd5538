"""What nnviz raises when it refuses something."""

from collections.abc import Iterable
from difflib import get_close_matches


class Error(Exception):
    """A refusal. The message names the cause and is written for the user."""


class Diverged(Error):
    """Training blew up. The run is left in its last finite state."""


class Cancelled(Exception):
    """Work was stopped on request. Nothing is wrong, so this is not an `Error`."""


def suggestion(word: object, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling, or else the choices."""
    names = list(valid)
    if nearest := get_close_matches(str(word)[:100], names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return "Choose from " + ", ".join(names[:30]) + (", …" if len(names) > 30 else ".")
