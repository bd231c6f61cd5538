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
    folded = {name.casefold(): name for name in names}
    if nearest := get_close_matches(str(word)[:100].casefold(), folded, n=1):
        return f"Did you mean {folded[nearest[0]]!r}?"
    shown = (name if any(map(str.isalnum, name)) else repr(name) for name in names[:30])
    return "Choose from " + ", ".join(shown) + (", …" if len(names) > 30 else ".")
