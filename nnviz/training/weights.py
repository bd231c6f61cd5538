"""Weights that come from the user."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nnviz.arrays import Floats
from nnviz.errors import Error
from nnviz.experiment import Layer
from nnviz.experiment.sections import FLOAT32_MAX


def packed(given: Iterable[Any], shapes: Sequence[tuple[int, int]], layers: Sequence[Layer]) -> Floats:
    """Each layer's (W, b), checked against the design, in one flat array."""
    try:
        pairs = [(np.asarray(w, np.float64), np.asarray(b, np.float64)) for w, b in given]
    except (TypeError, ValueError, OverflowError):
        raise Error("weights should be a list of (W, b) pairs of numeric arrays.") from None
    if len(pairs) != len(layers):
        raise Error(f"weights has {len(pairs)} (W, b) pairs, but the network has {len(layers)} layers.")
    for index, ((w, b), shape, layer) in enumerate(zip(pairs, shapes, layers, strict=True)):
        if w.shape != shape or b.shape != shape[1:]:
            raise Error(
                f"weights[{index}]: the shapes should be {shape} and {shape[1:]}, "
                f"not {w.shape} and {b.shape}."
            )
        if not ((np.abs(w) <= FLOAT32_MAX).all() and (np.abs(b) <= FLOAT32_MAX).all()):
            raise Error(f"weights[{index}]: every value should be a finite float32 number.")
        if layer.bias == "shared" and (b != b[0]).any():
            raise Error(f"weights[{index}]: this layer's bias is shared, so b's values must all be equal.")
        if layer.bias == "none" and b.any():
            raise Error(f"weights[{index}]: this layer has no bias, so b must be all zeros.")
    return np.concatenate([part.ravel() for pair in pairs for part in pair], dtype=np.float32)
