"""The memory that the kernel works in."""

import ctypes
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from nnviz.arrays import Array, Floats
from nnviz.errors import Cancelled
from nnviz.kernel import records, target

ALIGNMENT = 16  # floats: a cache line, and the widest vector


def address(of: Array | ctypes.Structure | ctypes.c_int32 | ctypes.Array[Any]) -> Any:
    return of.ctypes.data if isinstance(of, np.ndarray) else ctypes.addressof(of)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned(count: int) -> Floats:
    room = np.zeros(count + ALIGNMENT, np.float32)
    skip = -address(room) // 4 % ALIGNMENT
    return room[skip : skip + count]


def carve(sizes: Sequence[int]) -> list[Floats]:
    """Aligned buffers of these sizes, side by side, so that they share the cache fairly."""
    starts = [0, *accumulate(round_up(size, ALIGNMENT) for size in sizes)]
    room = aligned(starts[-1])
    return [room[start : start + size] for start, size in zip(starts, sizes, strict=False)]


class Stop:
    """A flag that ends a kernel call from another thread, within one block of rows."""

    def __init__(self) -> None:
        self.flag = ctypes.c_int32()

    def set(self) -> None:
        self.flag.value = 1

    def clear(self) -> None:
        self.flag.value = 0

    def check(self) -> None:
        if self.flag.value:
            raise Cancelled


class Parameters:
    """Four flat buffers with one layout: the parameters, the optimizer's two memories and the gradient."""

    VALUES, FIRST, SECOND, GRADIENT = range(4)

    def __init__(self, sizes: Sequence[int]) -> None:
        self.lanes = lanes = target.current().lanes
        self.shapes = list(pairwise(sizes))
        # Rows a multiple of 512 bytes apart would all compete for the same few cache sets.
        padded = [round_up(units, lanes) for _, units in self.shapes]
        self.strides = [stride if stride % 128 else stride + ALIGNMENT for stride in padded]
        self.offsets = [0]
        for (inputs, _), stride in zip(self.shapes, self.strides, strict=True):
            self.offsets.append(self.offsets[-1] + (inputs + 1) * stride)
        self.size = self.offsets.pop()
        length = round_up(self.size, ALIGNMENT)
        self.buffers = aligned(4 * length).reshape(4, length)
        self._start = address(self.buffers)
        # Each layer's W, with b as one more row, in all four buffers.
        self.matrices = [
            self.buffers[:, offset : offset + (inputs + 1) * stride].reshape(4, inputs + 1, stride)[
                :, :, :units
            ]
            for (inputs, units), stride, offset in zip(self.shapes, self.strides, self.offsets, strict=True)
        ]

    def address(self, buffer: int, offset: int = 0) -> Any:
        return self._start + 4 * (buffer * self.buffers.shape[1] + offset)

    def layers(self, buffer: int = VALUES) -> list[tuple[Floats, Floats]]:
        return [(matrix[buffer, :-1].copy(), matrix[buffer, -1].copy()) for matrix in self.matrices]

    def pack(self, buffers: int) -> Floats:
        """The first so many buffers without their padding, and so the same at every vector width."""
        packed = np.empty((buffers, sum(matrix[0].size for matrix in self.matrices)), np.float32)
        for matrix, part in self._side_by_side(packed):
            part[:] = matrix
        return packed

    def unpack(self, packed: Floats) -> None:
        for matrix, part in self._side_by_side(packed):
            matrix[:] = part

    def _side_by_side(self, packed: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Views of each layer's matrices: here, and in the packed array."""
        start = 0
        buffers = len(packed)
        for matrix in self.matrices:
            end = start + matrix[0].size
            yield matrix[:buffers], packed[:, start:end].reshape(buffers, *matrix.shape[1:])
            start = end


class Rows:
    """Inputs, and perhaps targets, checked and ready for the kernel."""

    def __init__(self, x: Floats, y: Floats | None = None, shuffled: bool = False) -> None:
        for table in (x,) if y is None else (x, y):
            if table.dtype != np.float32 or table.ndim != 2 or not table.flags.c_contiguous:
                raise ValueError("The kernel takes contiguous float32 tables.")
        if y is not None and len(y) != len(x):
            raise ValueError(f"There are {len(x)} rows of inputs but {len(y)} of targets.")
        self.x = x
        self.y = y
        self.record = records.Rows(x=address(x), count=len(x), order_epoch=-1)
        if y is not None:
            self.record.y = address(y)
            self.record.labelled = True
        if shuffled:
            self.order = np.zeros(len(x), np.int32)
            self.record.order = address(self.order)
            self.record.shuffled = True

    @property
    def tables(self) -> tuple[Floats, Floats]:
        if self.y is None:
            raise ValueError("These rows have no targets.")
        return self.x, self.y


class Log:
    """A table that the kernel appends to. Its first column is the step."""

    def __init__(self, columns: int) -> None:
        self.record = records.Log()
        self.replace(np.empty((0, columns)))

    @property
    def rows(self) -> Array:
        return self._room[: self.record.count]

    def replace(self, rows: Array) -> None:
        """Hold a copy of these rows, with room for more."""
        self._room = np.empty((len(rows) + 2048, rows.shape[1]))
        self._room[: len(rows)] = rows
        self.record.values = address(self._room)
        self.record.count = len(rows)
        self.record.capacity = len(self._room)

    def forget_after(self, step: int) -> None:
        self.record.count = int(np.searchsorted(self.rows[:, 0], step, side="right"))
