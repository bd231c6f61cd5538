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
        return self[key] != "false" if key in self else default


def recipe(url: str) -> dict[str, Any]:
    address, _, fragment = url.strip().partition("#")
    link = _Link(parse_qsl(fragment.replace("&amp;", "&"), keep_blank_values=True))
    if not link and "playground" not in address.lower():
        raise Error("That is not a TensorFlow Playground link, and nnviz downloads nothing.")

    regression = link.choice("problem", "classification", "regression") == "regression"
    key, sets = ("regDataset", _REGRESSION) if regression else ("dataset", _CLASSIFICATION)
    noise = link.number("noise", 0)
    seed = zlib.crc32(link["seed"].encode(errors="replace")) % 100_000 if "seed" in link else 0
    features = [
        feature
        for name, feature in _FEATURES.items()
        if link.flag(name, default=name in ("x", "y")) and not link.flag(f"{name}_hide")
    ]
    if not features:
        raise Error("The link turns every input feature off, so the network would have no inputs.")
    if not 0 < (training_share := link.number("percTrainData", 50)) <= 100:
        raise Error("The link's percTrainData should be above 0 and at most 100.")

    start = {"init": "zeros"} if link.flag("initZero") else {"init": "uniform", "bias_init": 0.1}
    activation = link.choice("activation", "tanh", "relu", "sigmoid", "linear")
    widths = [width for width in link.get("networkShape", "4,2").split(",") if width.strip()]
    layers = [{"units": width, "activation": activation, **start} for width in widths]
    layers.append({"units": "1", "activation": "linear" if regression else "tanh", **start})

    # Playground's loss is half of ours, so the same updates need half the rate and twice the penalty.
    training = {"batch_size": link.number("batchSize", 10), "shuffle": False, "steps": 10_000}
    if (penalty := link.get("regularization")) in ("L1", "L2"):
        training[penalty.lower()] = 2 * link.number("regularizationRate", 0)

    hidden = {control for name, control in _CONTROLS.items() if link.flag(f"{name}_hide")}
    return {
        "title": "From TensorFlow Playground",
        "notes": "Playground halves the squared error, so the same updates show here as half its "
        "learning rate and twice its regularization rate.",
        "seed": seed,
        "data": {
            "source": sets[link.choice(key, *sets)],
            "seed": seed,
            "noise": (50 if noise > 80 else max(noise, 0)) / 100,
            "test_fraction": (100 - training_share) / 100,
            "features": features,
        },
        "layers": layers,
        "training": training,
        "optimizer": {"kind": "sgd", "learning_rate": link.number("learningRate", 0.03) / 2},
        "view": {
            "controls": [name for name in choices.CONTROLS if name not in hidden] if hidden else None,
            "test_points": link.flag("showTestData"),
            "hard_boundaries": link.flag("discretize"),
        },
    }
