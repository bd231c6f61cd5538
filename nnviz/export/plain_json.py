"""The description with the weights inside it."""

import json

from nnviz.export.model import Model


def render(model: Model) -> bytes:
    description = model.description()
    for entry, layer in zip(description["layers"], model.layers, strict=True):
        entry["W"] = layer.weights.tolist()
        entry["b"] = layer.biases.tolist()
        entry |= {role: values.tolist() for role, values in layer.norm.items()}
    # A line for each key, since json's own indenting would give every weight a line.
    lines = [
        f" {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in description.items()
    ]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    return text.encode()
