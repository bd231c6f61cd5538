"""Parameters in the forms that users read and write: checked, and packed as the layout says."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from nnviz.arrays import Doubles, Floats
from nnviz.errors import Error, suggestion
from nnviz.experiment.layout import Layout, Place, Shape, Tensor
from nnviz.experiment.sections import FLOAT32_MAX


def _check_finite(values: Doubles, subject: str) -> None:
    if not (np.abs(values) <= FLOAT32_MAX).all():
        raise Error(f"{subject}: every value should be a finite float32 number.")


def from_pairs(given: Iterable[Any], parameters: Floats, layout: Layout) -> Floats:
    """The parameters, with each layer's (W, b) replaced."""
    try:
        pairs = [(np.asarray(w, np.float64), np.asarray(b, np.float64)) for w, b in given]
    except TypeError, ValueError, OverflowError:
        raise Error("weights should be a list of (W, b) pairs of numeric arrays.") from None
    if len(pairs) != len(layout.layers):
        raise Error(
            f"weights has {len(pairs)} (W, b) pairs, but the network has {len(layout.layers)} layers."
        )
    parameters = parameters.copy()
    for index, ((w, b), layer) in enumerate(zip(pairs, layout.layers, strict=True)):
        subject = f"weights[{index}]"
        if w.shape != layer.weight.shape or b.shape != layer.bias.shape:
            raise Error(
                f"{subject}: the shapes should be {layer.weight.shape} and {layer.bias.shape}, "
                f"not {w.shape} and {b.shape}."
            )
        _check_finite(w, subject)
        _check_finite(b, subject)
        if layer.bias.free == 1 and (b != b[0]).any():
            raise Error(f"{subject}: this layer's bias is shared, so b's values must all be equal.")
        if layer.bias.free == 0 and b.any():
            raise Error(f"{subject}: this layer has no bias, so b must be all zeros.")
        parameters[layer.weight.span] = w.ravel()
        parameters[layer.bias.span] = b
    return parameters


def _pytorch_shape(tensor: Tensor) -> Shape:
    """PyTorch keeps a row of weights for each unit, and one number for a shared bias."""
    if tensor.window:
        return tensor.shape[1], *tensor.window
    return tensor.shape[::-1] if tensor.free == tensor.size else (tensor.free,)


def as_tensors(parameters: Floats, layout: Layout) -> dict[str, Floats]:
    tensors = {}
    for tensor in layout.tensors:
        values = parameters[tensor.span]
        if tensor.free == tensor.size:
            tensors[tensor.name] = values.reshape(tensor.shape).T.copy().reshape(_pytorch_shape(tensor))
        elif tensor.free:
            tensors[tensor.name] = values[: tensor.free].copy()
    return tensors


def from_tensors(given: Mapping[str, Any], parameters: Floats, layout: Layout) -> Floats:
    """The parameters, with the named tensors replaced."""
    if not isinstance(given, Mapping):
        raise Error('tensors should be a dict of arrays, such as {"layers.0.weight": w}.')
    known = {tensor.name: tensor for tensor in layout.tensors if tensor.free}
    parameters = parameters.copy()
    for name, array in given.items():
        if name not in known:
            raise Error(f"The network has no tensor {name!r}. {suggestion(name, known)}")
        try:
            values = np.asarray(array, np.float64)
        except TypeError, ValueError, OverflowError, RuntimeError:
            raise Error(f"{name} should be an array of numbers.") from None
        shape = _pytorch_shape(known[name])
        if values.shape != shape:
            raise Error(f"{name}: the shape should be {shape}, not {values.shape}.")
        _check_finite(values, name)
        if known[name].role == "running_var" and (values < 0).any():
            raise Error(f"{name}: a variance cannot be negative.")
        parameters[known[name].span] = values.reshape(len(values), -1).T.ravel()
    return parameters


def with_value(parameters: Floats, layout: Layout, place: Place, value: float) -> Floats:
    """The parameters, with that one replaced if the network has it."""
    _check_finite(np.array(value), f"Layer {place.layer + 1}")
    parameters = parameters.copy()
    parameters[layout.positions(place)] = value
    return parameters
