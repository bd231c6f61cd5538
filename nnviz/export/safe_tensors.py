"""The PyTorch script's state dict. Scaling and features are in it, so a strict load cannot lose them."""

import json

import numpy as np
from safetensors.numpy import save

from nnviz.arrays import Array
from nnviz.export.model import Model


def _state_dict(model: Model) -> dict[str, Array]:
    tensors: dict[str, Array] = dict(model.scaling)
    if model.has_features:
        tensors["feature_columns"] = np.array(model.feature_columns, np.int64)

    # A module is named after its position in the nn.Sequential, which has one for each part of each layer.
    modules = [(layer, part) for layer in model.layers for part in layer.parts]
    for position, (layer, part) in enumerate(modules):
        if part == "dense":
            tensors[f"{position}.weight"] = layer.weights.T
            if layer.design.bias == "per_unit":
                tensors[f"{position}.bias"] = layer.biases
            elif layer.design.bias == "shared":
                tensors[f"{position}.bias"] = layer.biases[:1]
    return tensors


def render(model: Model) -> bytes:
    description = model.description()
    description["layout"] = "weight is (units, inputs), as in PyTorch"
    metadata = {"format": "pt", "description": json.dumps(description)}
    # safetensors writes an array's memory as it lies, so a transposed view must be copied first.
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in _state_dict(model).items()}
    return bytes(save(tensors, metadata))
