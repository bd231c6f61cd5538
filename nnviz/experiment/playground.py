"""TensorFlow Playground links, translated to recipes. The link is only read, never visited."""

import math
import re
import zlib
from typing import Any
from urllib.parse import parse_qsl

from nnviz.errors import Error, suggestion
from nnviz.experiment import choices

_CLASSIFICATION = {"circle": "circle", "xor": "quadrants", "gauss": "gauss", "spiral": "spiral"}
_REGRESSION = {"reg-plane": "plane", "reg-gauss": "cones"}
_FEATURES = dict(
    zip(("x", "y", "xSquared", "ySquared", "xTimesY", "sinX", "sinY"), choices.FEATURES, strict=True)
)
_CONTROLS = {
    "playButton": "play",
    "stepButton": "step",
    "resetButton": "reset",
    "dataset": "data",
    "problem": "data",
    "noise": "noise",
    "percTrainData": "test_fraction",
    "showTestData": "test_points",
    "discretize": "hard_boundaries",
    "numHiddenLayers": "layers",
    "activation": "activation",
    "learningRate": "learning_rate",
    "batchSize": "batch_size",
    "regularization": "penalty",
    "regularizationRate": "penalty",
}


def is_link(text: str) -> bool:
    return bool(re.match(r"\s*(https?://|playground\.tensorflow\.org)", text, re.IGNORECASE))


class _Link(dict[str, str]):
    def number(self, key: str, default: float) -> float:
        try:
            value = float(self.get(key) or default)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise Error(f"The link's {key} should be a number, not {self[key][:40]!r}.")
        return value

    def choice(self, key: str, *names: str) -> str:
        """The value for the key; the first name is the default."""
        value = self.get(key) or names[0]
        if value not in names:
            raise Error(f"The link's {key}, {value[:40]!r}, is unknown. {suggestion(value, names)}")
        return value

    def flag(self, key: str, default: bool = False) -> bool:
        if key not in self:
            return default
        return self[key] != "false"


def recipe(url: str) -> dict[str, Any]:
    address, _, fragment = url.strip().partition("#")
    link = _Link(parse_qsl(fragment.replace("&amp;", "&"), keep_blank_values=True))
    if not link and "playground" not in address.lower():
        raise Error("That is not a TensorFlow Playground link, and nnviz downloads nothing.")

    is_regression = link.choice("problem", "classification", "regression") == "regression"
    seed = _seed(link)
    noise = _noise(link)
    features = _features(link)
    test_fraction = _test_fraction(link)
    layers = _layers(link, is_regression)
    training = _training(link)
    return {
        "title": "From TensorFlow Playground",
        "notes": "Playground halves the squared error, so the same updates show here as half its "
        "learning rate and twice its regularization rate.",
        "seed": seed,
        "data": {
            "source": _source(link, is_regression),
            "seed": seed,
            "noise": noise,
            "test_fraction": test_fraction,
            "features": features,
        },
        "layers": layers,
        "training": training,
        "optimizer": _optimizer(link),
        "view": _view(link),
    }


def _seed(link: _Link) -> int:
    """Playground's seed is any text, so its checksum stands in for it."""
    if "seed" not in link:
        return 0
    return zlib.crc32(link["seed"].encode(errors="replace")) % 100_000


def _source(link: _Link, is_regression: bool) -> str:
    if is_regression:
        return _REGRESSION[link.choice("regDataset", *_REGRESSION)]
    return _CLASSIFICATION[link.choice("dataset", *_CLASSIFICATION)]


def _noise(link: _Link) -> float:
    percent = max(link.number("noise", 0), 0)
    if percent > 80:  # far beyond Playground's slider, which ends at 50
        percent = 50
    return percent / 100


def _features(link: _Link) -> list[str]:
    features = [
        feature
        for name, feature in _FEATURES.items()
        if link.flag(name, default=name in ("x", "y")) and not link.flag(f"{name}_hide")
    ]
    if not features:
        raise Error("The link turns every input feature off, so the network would have no inputs.")
    return features


def _test_fraction(link: _Link) -> float:
    training_percent = link.number("percTrainData", 50)
    if not 0 < training_percent <= 100:
        raise Error("The link's percTrainData should be above 0 and at most 100.")
    return (100 - training_percent) / 100


def _layers(link: _Link, is_regression: bool) -> list[dict[str, Any]]:
    start = {"init": "zeros"} if link.flag("initZero") else {"init": "uniform", "bias_init": 0.1}
    activation = link.choice("activation", "tanh", "relu", "sigmoid", "linear")
    widths = [width for width in link.get("networkShape", "4,2").split(",") if width.strip()]
    hidden = [{"units": width, "activation": activation, **start} for width in widths]
    output = {"units": "1", "activation": "linear" if is_regression else "tanh", **start}
    return [*hidden, output]


def _training(link: _Link) -> dict[str, Any]:
    training = {"batch_size": link.number("batchSize", 10), "shuffle": False, "steps": 10_000}
    penalty = link.get("regularization")
    if penalty in ("L1", "L2"):
        # Playground's loss is half of ours, so the same updates need twice the penalty.
        training[penalty.lower()] = 2 * link.number("regularizationRate", 0)
    return training


def _optimizer(link: _Link) -> dict[str, Any]:
    # Playground's loss is half of ours, so the same updates need half the rate.
    return {"kind": "sgd", "learning_rate": link.number("learningRate", 0.03) / 2}


def _view(link: _Link) -> dict[str, Any]:
    hidden = {control for name, control in _CONTROLS.items() if link.flag(f"{name}_hide")}
    shown = [control for control in choices.CONTROLS if control not in hidden]
    return {
        "controls": shown if hidden else None,
        "test_points": link.flag("showTestData"),
        "hard_boundaries": link.flag("discretize"),
    }
