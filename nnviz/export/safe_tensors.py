"""The PyTorch script's state dict. Scaling and features are in it, so a strict load cannot lose them."""

import json

import numpy as np
from safetensors.numpy import save

from nnviz.export import pytorch
from nnviz.export.model import Model


def render(model: Model) -> bytes:
    tensors = pytorch.buffers(model)
    for position, (design, weights, biases) in zip(pytorch.positions(model), model.layers, strict=True):
        tensors[f"{position}.weight"] = weights.T
        if design.bias != "none":
            tensors[f"{position}.bias"] = biases[:1] if design.bias == "shared" else biases
    description = model.description() | {"layout": "weight is (units, inputs), as in PyTorch"}
    # safetensors writes an array's memory as it lies, so a transposed view must be copied first.
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    return bytes(save(contiguous, {"format": "pt", "description": json.dumps(description)}))
