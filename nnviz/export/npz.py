"""W0, b0, W1, ..., the scaling, and the description as JSON text, so that loading needs no pickle."""

import io
import json
from typing import Any

import numpy as np

from nnviz.export.model import Model


def render(model: Model) -> bytes:
    description = model.description()
    arrays: dict[str, Any] = {"description": json.dumps(description)}
    for name in ("input_mean", "input_scale", "output_mean", "output_scale"):
        arrays[name] = description[name]
    if model.fills_blanks:
        arrays["input_fill"] = description["input_fill"]
    for index, layer in enumerate(model.layers):
        arrays[f"W{index}"] = layer.weights
        arrays[f"b{index}"] = layer.biases
        arrays |= {f"{role}{index}": values for role, values in layer.norm.items()}
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()
