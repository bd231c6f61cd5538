"""Standardizing: (value - mean) / scale, column by column."""

from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles, Floats


class Scaling(NamedTuple):
    mean: Doubles
    scale: Doubles

    @classmethod
    def identity(cls, columns: int) -> Scaling:
        return cls(np.zeros(columns), np.ones(columns))

    @classmethod
    def fit(cls, values: Doubles) -> Scaling:
        deviation = values.std(axis=0)
        varies = (values.max(axis=0) > values.min(axis=0)) & (deviation > 1e-30)
        return cls(values.mean(axis=0), np.where(varies, deviation, 1))

    @classmethod
    def by_channel(cls, pictures: Array, channels: int) -> Scaling:
        """The same for all of a channel's pixels. It is summed in blocks, so bytes are never all doubles."""
        planes = pictures.reshape(len(pictures), channels, -1)
        mean = planes.mean(axis=(0, 2), dtype=np.float64)
        blocks = np.array_split(planes, planes.size // 250_000 + 1)
        squares = np.sum([np.square(block - mean[:, None]).sum(axis=(0, 2)) for block in blocks], axis=0)
        deviation = np.sqrt(squares * channels / planes.size)
        scale = np.where(deviation > 1e-9 * np.abs(mean) + 1e-30, deviation, 1)
        return cls(mean.repeat(planes.shape[2]), scale.repeat(planes.shape[2]))

    def without(self, columns: Array) -> Scaling:
        """The same, but leaving the marked columns as they are."""
        return Scaling(np.where(columns, 0, self.mean), np.where(columns, 1, self.scale))

    @property
    def is_identity(self) -> bool:
        return not self.mean.any() and bool((self.scale == 1).all())

    def apply(self, values: Doubles) -> Floats:
        """This overwrites `values`, to spare a large table a copy."""
        with np.errstate(over="ignore"):  # the caller names any value that is too large
            if not self.is_identity:
                values -= self.mean
                values /= self.scale
            return values.astype(np.float32, order="C")

    def undo(self, values: Floats) -> Array:
        return values if self.is_identity else values * self.scale + self.mean
