"""How outputs and targets turn into colours, the same in the large plot and in every small picture."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nnviz.arrays import Array
from nnviz.data.dataset import Dataset
from nnviz.data.examples import Examples
from nnviz.gui.kit import theme
from nnviz.gui.plotting.geometry import contour

BACKDROP = 0.45  # the strength of a surface's colours, pale enough for the points on it to stand out


class TargetScale(NamedTuple):
    low: float
    high: float
    start: float  # where the low lies on the scale from -1 (orange) to 1 (blue)


_scales: WeakKeyDictionary[Examples, TargetScale] = WeakKeyDictionary()


def target_scale(examples: Examples) -> TargetScale:
    """The range of colours for the first target."""
    if examples not in _scales:
        _scales[examples] = _scale_for(examples.y[:, 0])
    return _scales[examples]


def _scale_for(targets: Array) -> TargetScale:
    low = float(targets.min())
    high = float(targets.max())
    if low < -0.1 * abs(high):  # well below zero, so the colour should show the sign
        reach = max(-low, high)
        return TargetScale(-reach, reach, start=-1)
    if high == low:  # a scale needs some length
        high = 2 * low + 1
    return TargetScale(low, high, start=0)


def signed(examples: Examples, values: Array) -> Array:
    low, high, start = target_scale(examples)
    return start + (values.astype(np.float64) - low) * ((1 - start) / (high - low))


def surface(dataset: Dataset, outputs: Array, hard: bool = False) -> Array:
    """Pixels for outputs[y][x][unit], with the top row first."""
    encoder = dataset.encoder
    paper = theme.colours.paper
    outputs = outputs[::-1]
    if not encoder.classes:
        return theme.diverging(signed(dataset.examples, outputs[..., 0]), BACKDROP, paper)
    if len(encoder.classes) == 2:
        leaning = margins(dataset, outputs)[0]
        return theme.diverging(np.sign(leaning) if hard else leaning, BACKDROP, paper)
    best = outputs.argmax(axis=-1)
    # 0 where all classes are equally likely, and 1 where one is certain.
    sureness = (outputs.max(axis=-1) * encoder.units - 1) / (encoder.units - 1)
    palest = 1 if hard else 0.1
    sureness = np.fmin(np.fmax(sureness, palest), 1)
    colours = map(theme.series, range(theme.SERIES_COUNT))
    ramps = np.array([theme.ramp(paper, colour, strength=BACKDROP, ground=paper) for colour in colours])
    last_slot = ramps.shape[1] - 1
    slots = (sureness * last_slot).astype(np.intp)
    pixels: Array = ramps[best % theme.SERIES_COUNT, slots]
    return pixels


def margins(dataset: Dataset, outputs: Array) -> list[Array]:
    """Surfaces that cross 0 where the chosen class changes."""
    encoder = dataset.encoder
    if encoder.units == 1:
        return [(outputs[..., 0] - encoder.threshold) / (1 - encoder.threshold)]
    if encoder.units == 2:
        return [(outputs[..., 1] - outputs[..., 0]) / (1 - encoder.negative)]
    planes = np.ascontiguousarray(np.moveaxis(outputs, -1, 0))
    leads = []
    for unit in range(1, min(encoder.units, theme.SERIES_COUNT)):
        best_other = np.delete(planes, unit, axis=0).max(axis=0)
        leads.append(planes[unit] - best_other)
    return leads


def boundaries(dataset: Dataset, outputs: Array, levels: int = 5) -> Array:
    """The decision boundary, or a regression's contour lines, from 0 to 1 across the plot."""
    if dataset.encoder.classes:
        return np.concatenate([contour(margin, 0) for margin in margins(dataset, outputs)])
    scale = target_scale(dataset.examples)
    inner_levels = np.linspace(scale.low, scale.high, levels + 2)[1:-1]
    return np.concatenate([contour(outputs[..., 0], level) for level in inner_levels])


def confusion(counts: Array) -> Array:
    """Pixels for a confusion matrix: right answers positive and wrong ones negative, by their row's share."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    strengths = np.sqrt(shares)  # the root keeps rare mistakes in sight
    is_right = np.eye(len(counts), dtype=bool)
    return theme.diverging(np.where(is_right, strengths, -strengths), 0.6, theme.colours.paper)
