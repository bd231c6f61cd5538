"""The built-in data sets. Each is found by its name in `experiment.sets.DATA_SETS`.

They draw from `RandomState`, whose streams NumPy has frozen, so a seed means the same rows for good.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.random import RandomState

from nnviz import files
from nnviz.arrays import Array
from nnviz.data.examples import Column, Examples, as_classes, numbered
from nnviz.data.images import idx

Maker = Callable[[RandomState, int, float], Examples]  # (random numbers, samples, noise)


def regression(x: Array, y: Array) -> Examples:
    x = x.reshape(len(x), -1)
    return Examples(tuple(map(Column, numbered("x", x.shape[1]))), ("y",), x, y.reshape(-1, 1))


def _classification(x: Array, labels: Array, classes: tuple[str, ...]) -> Examples:
    inputs = tuple(map(Column, numbered("x", x.shape[1])))
    return Examples(inputs, ("class",), x, labels.astype(np.float64).reshape(-1, 1), classes)


def _signed(x: Array, positive: Array) -> Examples:
    return _classification(x, positive, ("-1", "1"))


def _curve(function: Callable[[Array], Array], reach: float = 1) -> Maker:
    def make(random: RandomState, samples: int, noise: float) -> Examples:
        x = np.linspace(-reach, reach, samples)
        return regression(x, function(x) + random.normal(0, noise, samples))

    return make


def _truth_table(bits: int, rule: Callable[[Array], Array]) -> Maker:
    x = np.array(list(product((0.0, 1.0), repeat=bits)))
    return lambda *_: _classification(x, rule(x.sum(axis=1)), ("0", "1"))


def _groups(random: RandomState, samples: int, count: int) -> tuple[Array, Array]:
    """Each row's group, in mixed order, and how far along its group it is, from 0 to 1."""
    order = random.permutation(samples)
    return order % count, order // count / -(-samples // count)


def _polar(radius: Array | float, angle: Array) -> Array:
    return np.column_stack([radius * np.sin(angle), radius * np.cos(angle)])


def _shifted(random: RandomState, x: Array, reach: float) -> Array:
    return x + random.uniform(-reach, reach, x.shape)


def noisy_sum(random: RandomState, samples: int, noise: float) -> Examples:
    x = random.rand(samples, 2)
    return regression(x, _shifted(random, x.sum(axis=1), noise))


# Playground's six. Its noise mostly moves a point only while the point's label is decided.


def circle(random: RandomState, samples: int, noise: float) -> Examples:
    inner, _ = _groups(random, samples, 2)
    radius = np.where(inner, random.uniform(0, 2.5, samples), random.uniform(3.5, 5, samples))
    x = _polar(radius, random.uniform(0, 2 * np.pi, samples))
    return _signed(x, np.hypot(*_shifted(random, x, 5 * noise).T) < 2.5)


def quadrants(random: RandomState, samples: int, noise: float) -> Examples:
    x = random.uniform(-5, 5, (samples, 2))
    x += np.copysign(0.3, x)
    return _signed(x, _shifted(random, x, 5 * noise).prod(axis=1) >= 0)


def gauss(random: RandomState, samples: int, noise: float) -> Examples:
    positive, _ = _groups(random, samples, 2)
    centres = np.where(positive, 2, -2)[:, None]
    return _signed(centres + random.normal(0, np.sqrt(0.5 + 7 * noise), (samples, 2)), positive)


def spiral(random: RandomState, samples: int, noise: float) -> Examples:
    arm, along = _groups(random, samples, 2)
    return _signed(_shifted(random, _polar(5 * along, 3.5 * np.pi * along + np.pi * arm), noise), arm == 0)


def plane(random: RandomState, samples: int, noise: float) -> Examples:
    x = random.uniform(-6, 6, (samples, 2))
    return regression(x, _shifted(random, x, 6 * noise).sum(axis=1) / 10)


def cones(random: RandomState, samples: int, noise: float) -> Examples:
    x = random.uniform(-6, 6, (samples, 2))
    trial = _shifted(random, x, 6 * noise)
    y = np.zeros(samples)
    for column, row in product(range(3), range(2)):  # the cones do not overlap
        distance = np.hypot(*(trial - (4 * column - 4, 2.5 - 5 * row)).T)
        y += (-1) ** (column + row) * np.maximum(1 - distance / 2, 0)
    return regression(x, y)


def moons(random: RandomState, samples: int, noise: float) -> Examples:
    lower, along = _groups(random, samples, 2)
    upper_arc = _polar(1, np.pi * (along - 0.5)) - (0.5, 0.25)
    x = np.where(lower[:, None], -upper_arc, upper_arc) + random.normal(0, noise, (samples, 2))
    return _classification(x, lower, ("A", "B"))


def checkerboard(random: RandomState, samples: int, noise: float) -> Examples:
    x = random.uniform(-2, 2, (samples, 2))
    return _classification(x, np.floor(_shifted(random, x, noise)).sum(axis=1) % 2, ("A", "B"))


def three_blobs(random: RandomState, samples: int, noise: float) -> Examples:
    blob, _ = _groups(random, samples, 3)
    x = _polar(1, 2 * np.pi / 3 * blob) + random.normal(0, 0.2 + noise, (samples, 2))
    return _classification(x, blob, ("A", "B", "C"))


def three_spirals(random: RandomState, samples: int, noise: float) -> Examples:
    arm, along = _groups(random, samples, 3)
    x = _polar(0.15 + 1.85 * along, 2 * np.pi * (along + arm / 3)) + random.normal(0, noise, (samples, 2))
    return _classification(x, arm, ("A", "B", "C"))


def _shipped(name: str, full_scale: float = 1, image_shape: tuple[int, int, int] | None = None) -> Maker:
    def make(*_: object) -> Examples:
        cells = np.loadtxt(files.RESOURCES / "data" / name, dtype=str, delimiter=",", encoding="utf-8")
        *inputs, target = cells[0].tolist()
        classes, y = as_classes(cells[1:, -1])
        x = cells[1:, :-1].astype(np.float64) / full_scale
        return Examples(tuple(map(Column, inputs)), (target,), x, y, classes, image_shape=image_shape)

    return make


MAKERS: dict[str, Maker] = {
    "parabola": _curve(lambda x: x**2 - 0.5),
    "sine": _curve(lambda x: np.sin(np.pi * x)),
    "step": _curve(lambda x: np.where(x < 0, -0.5, 0.5)),
    "x-sin-x": _curve(lambda x: x * np.sin(x), reach=8),
    "noisy-sum": noisy_sum,
    "xor": _truth_table(2, lambda ones: ones == 1),
    "and": _truth_table(2, lambda ones: ones == 2),
    "or": _truth_table(2, lambda ones: ones > 0),
    "parity": _truth_table(3, lambda ones: ones % 2),
    "circle": circle,
    "quadrants": quadrants,
    "gauss": gauss,
    "spiral": spiral,
    "plane": plane,
    "cones": cones,
    "moons": moons,
    "checkerboard": checkerboard,
    "three-blobs": three_blobs,
    "three-spirals": three_spirals,
    "iris": _shipped("iris.csv"),
    "mnist": lambda *_: idx.read(files.RESOURCES / "data" / "t10k-images-idx3-ubyte.gz"),
    "digits": _shipped("digits.csv", full_scale=16, image_shape=(1, 8, 8)),
}
