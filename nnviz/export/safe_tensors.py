"""The PyTorch script's state dict. Scaling and features are in it, so a strict load cannot lose them."""

import json

import numpy as np
from safetensors.numpy import save

from nnviz.arrays import Array
from nnviz.export.model import Model

_NAMES = {"gain": "weight", "shift": "bias"}


def _state_dict(model: Model) -> dict[str, Array]:
    tensors: dict[str, Array] = dict(model.scaling)
    if model.has_features:
        tensors["feature_columns"] = np.array(model.feature_columns, np.int64)

    for position, layer, part in model.modules():
        if part.endswith("norm"):
            tensors |= {f"{position}.{_NAMES.get(role, role)}": each for role, each in layer.norm.items()}
        if part == "batch_norm":
            tensors[f"{position}.num_batches_tracked"] = np.array(model.step, np.int64)
        if part == layer.design.kind:
            tensors[f"{position}.weight"] = layer.filters if layer.design.is_conv else layer.weights.T
            if layer.design.bias_mode == "per_unit":
                tensors[f"{position}.bias"] = layer.biases
            elif layer.design.bias_mode == "shared":
                tensors[f"{position}.bias"] = layer.biases[:1]
    return tensors


def render(model: Model) -> bytes:
    description = model.description()
    description["layout"] = "weight is (units, inputs) or (filters, channels, size, size), as in PyTorch"
    metadata = {"format": "pt", "description": json.dumps(description)}
    # safetensors writes an array's memory as it lies, so a transposed view must be copied first.
    tensors = {name: np.array(tensor, order="C") for name, tensor in _state_dict(model).items()}
    return bytes(save(tensors, metadata))
