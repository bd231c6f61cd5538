"""The first designs for pictures: to classify them, to reconstruct them, or to paint one."""

from typing import Any

from nnviz.data.examples import Examples

LARGEST_FOR_DENSE = 11  # a side. The 8 × 8 digits gain little from a convolution
SMALLEST_TO_CONVOLVE = 10
BATCH = 32


def suiting(examples: Examples, output: dict[str, Any]) -> dict[str, Any] | None:
    """A recipe's design, but for its loss. None if the usual one serves."""
    if examples.is_reconstruction:
        return _autoencoder(examples, output)
    if examples.painting:
        return _painter(output)
    if examples.image_shape and min(examples.image_shape[1:]) > LARGEST_FOR_DENSE:
        return _lenet(min(examples.image_shape[1:]), len(examples.x), output)
    return None


def _lenet(side: int, rows: int, output: dict[str, Any]) -> dict[str, Any]:
    """After LeCun and others (1998): filters and pooling, until the maps are small."""
    layers: list[dict[str, Any]] = []
    filters = 12 if side <= 32 else 8
    while side >= SMALLEST_TO_CONVOLVE:
        layers.append({"kind": "conv", "units": filters, "size": 5, "padding": "valid", "pool": "max"})
        side = (side - 4) // 2
        filters = min(2 * filters, 32)
    layers[-1]["dropout"] = 0.25
    return {
        "layers": [*layers, output],
        "training": {
            "batch_size": BATCH,
            "steps": 20_000 if rows > 20_000 else 5000 if rows > 2000 else 1500,
        },
        "optimizer": {"kind": "adam", "learning_rate": 0.001},
    }


def _autoencoder(examples: Examples, output: dict[str, Any]) -> dict[str, Any]:
    """Everything passes through two units, which makes a map."""
    wide = {"units": 128 if len(examples.inputs) > 100 else 32, "activation": "gelu"}
    return {
        "layers": [wide, {"units": 2, "activation": "linear"}, wide, output],
        "training": {"batch_size": BATCH, "steps": 10_000},
        "optimizer": {"kind": "adam", "learning_rate": 0.001},
    }


def _painter(output: dict[str, Any]) -> dict[str, Any]:
    """Sines of the position let a network learn fine detail (Tancik and others, 2020)."""
    waves = {"units": 64, "activation": "sine", "init": "normal", "init_scale": 5, "bias_init": "normal"}
    return {
        "layers": [waves, {"units": 64}, {"units": 64}, output],
        "training": {"batch_size": 256, "steps": 20_000},
        "optimizer": {"kind": "adam", "learning_rate": 0.003},
    }
