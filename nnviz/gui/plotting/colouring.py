"""How outputs and targets turn into colours, the same in the large plot and in every small picture."""

from weakref import WeakKeyDictionary

import numpy as np

from nnviz.arrays import Array
from nnviz.data.dataset import Dataset
from nnviz.data.examples import Examples
from nnviz.gui.kit import theme
from nnviz.gui.plotting.geometry import contour

BACKDROP = 0.45  # the strength of a surface's colours, pale enough for the points on it to stand out

_scales: WeakKeyDictionary[Examples, tuple[float, float, float]] = WeakKeyDictionary()


def target_scale(examples: Examples) -> tuple[float, float, float]:
    """The first target's low and high, and where the low lies on the scale from -1 (orange) to 1 (blue)."""
    if examples not in _scales:
        low = float(examples.y[:, 0].min())
        high = float(examples.y[:, 0].max())
        reach = max(-low, high)
        _scales[examples] = (
            (-reach, reach, -1) if low < -0.1 * abs(high) else (low, high if high > low else 2 * low + 1, 0)
        )
    return _scales[examples]


def signed(examples: Examples, values: Array) -> Array:
    low, high, start = target_scale(examples)
    return start + (values.astype(np.float64) - low) * ((1 - start) / (high - low))


def surface(dataset: Dataset, outputs: Array, hard: bool = False) -> Array:
    """Pixels for outputs[y][x][unit], with the top row first."""
    encoder = dataset.encoder
    outputs = outputs[::-1]
    if not encoder.classes:
        return theme.diverging(signed(dataset.examples, outputs[..., 0]), BACKDROP)
    if len(encoder.classes) == 2:
        leaning = margins(dataset, outputs)[0]
        return theme.diverging(np.sign(leaning) if hard else leaning, BACKDROP)
    best = outputs.argmax(axis=-1)
    sureness = np.fmin(
        np.fmax((outputs.max(axis=-1) * encoder.units - 1) / (encoder.units - 1), 1 if hard else 0.1), 1
    )
    ramps = np.array(
        [theme.ramp(theme.colours.card, theme.series(index), strength=BACKDROP) for index in range(10)]
    )
    pixels: Array = ramps[best % 10, (sureness * 254).astype(np.intp)]
    return pixels


def margins(dataset: Dataset, outputs: Array) -> list[Array]:
    """Surfaces that cross 0 where the chosen class changes."""
    encoder = dataset.encoder
    if encoder.units == 1:
        return [(outputs[..., 0] - encoder.threshold) / (1 - encoder.threshold)]
    if encoder.units == 2:
        return [(outputs[..., 1] - outputs[..., 0]) / (1 - encoder.negative)]
    planes = np.ascontiguousarray(np.moveaxis(outputs, -1, 0))
    return [
        planes[unit] - np.delete(planes, unit, axis=0).max(axis=0)
        for unit in range(1, min(encoder.units, 10))
    ]


def boundaries(dataset: Dataset, outputs: Array, levels: int = 5) -> Array:
    """The decision boundary, or a regression's contour lines, from 0 to 1 across the plot."""
    if dataset.encoder.classes:
        return np.concatenate([contour(margin, 0) for margin in margins(dataset, outputs)])
    low, high, _ = target_scale(dataset.examples)
    return np.concatenate(
        [contour(outputs[..., 0], level) for level in np.linspace(low, high, levels + 2)[1:-1]]
    )
