"""How the training, validation and test rows look, the same on every page."""

from nnviz.gui.kit import theme
from nnviz.gui.plotting.canvas import Key


def colour(part: str) -> str:
    return {
        "training": theme.colours.accent,
        "validation": theme.colours.negative,
        "test": theme.colours.second,
    }[part]


def key(part: str) -> Key:
    return Key(part.capitalize(), colour(part), "line" if part == "training" else "thin")


def column(part: str, measure: str) -> str:
    """In `Curve`, for "loss" or "accuracy"."""
    return measure if part == "training" else f"{part}_{measure}"
