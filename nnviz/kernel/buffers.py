"""The memory that the kernel works in."""

import ctypes
import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from nnviz.arrays import Array, Floats, Weights
from nnviz.errors import Cancelled
from nnviz.experiment.layout import Layout, Tensor
from nnviz.kernel import records, target

ALIGNMENT = 16  # floats: a cache line, and the widest vector
MOST_CELLS = 2**31 - 1  # the kernel finds a row by a 32-bit offset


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
    """Four flat buffers with one layout: the parameters, the optimizer's two memories and the gradient.

    They hold the layout's tensors in order, with each row padded to whole vectors. Running statistics come
    last, out of the optimizer's way, and their place in the gradient holds the last batch's own.
    """

    VALUES, FIRST, SECOND, GRADIENT = range(4)

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.lanes = target.current().lanes
        self.strides = [self._stride(layer.units) for layer in layout.layers]
        self.offsets: dict[Tensor, int] = {}
        self.size = 0
        for tensor in sorted(layout.tensors, key=lambda tensor: not tensor.is_learnt):
            self.offsets[tensor] = self.size
            self.size += self._padded_size(tensor)
        length = round_up(self.size, ALIGNMENT)
        self.buffers = aligned(4 * length).reshape(4, length)
        self._start = address(self.buffers)
        self.views = {tensor: self._view(tensor) for tensor in layout.tensors}

    def _stride(self, units: int) -> int:
        padded = round_up(units, self.lanes)
        # Rows a multiple of 512 bytes apart would all compete for the same few cache sets.
        return padded if padded % 128 else padded + ALIGNMENT

    def _padded_size(self, tensor: Tensor) -> int:
        return math.prod(tensor.shape[:-1]) * self.strides[tensor.layer]

    def _view(self, tensor: Tensor) -> Floats:
        """The tensor in all four buffers, without its padding."""
        start = self.offsets[tensor]
        padded = self.buffers[:, start : start + self._padded_size(tensor)]
        return padded.reshape(4, *tensor.shape[:-1], -1)[..., : tensor.shape[-1]]

    def address(self, buffer: int, offset: int = 0) -> Any:
        return self._start + 4 * (buffer * self.buffers.shape[1] + offset)

    def spans(self, frozen: Sequence[bool]) -> Array:
        """The start and the length, in vectors, of each stretch that the optimizer may change."""
        spans: list[list[int]] = []
        for tensor, start in self.offsets.items():
            if tensor.is_learnt and not frozen[tensor.layer]:
                if not spans or sum(spans[-1]) != start:
                    spans.append([start, 0])
                spans[-1][1] += self._padded_size(tensor)
        return np.array(spans, np.int32) // self.lanes

    def layers(self) -> Weights:
        """Copies of each layer's (W, b)."""
        return [
            (self.views[layer.weight][self.VALUES].copy(), self.views[layer.bias][self.VALUES].copy())
            for layer in self.layout.layers
        ]

    def pack(self, buffers: int) -> Floats:
        """The first so many buffers without their padding, and so the same at every vector width."""
        packed = np.empty((buffers, self.layout.size), np.float32)
        for tensor, view in self.views.items():
            packed[:, tensor.span].reshape(buffers, *tensor.shape)[:] = view[:buffers]
        return packed

    def unpack(self, packed: Floats) -> None:
        buffers = len(packed)
        for tensor, view in self.views.items():
            view[:buffers] = packed[:, tensor.span].reshape(buffers, *tensor.shape)


class Rows:
    """Inputs, and perhaps targets, checked and ready for the kernel."""

    def __init__(self, x: Floats, y: Floats | None = None, shuffled: bool = False) -> None:
        tables = (x,) if y is None else (x, y)
        for table in tables:
            if table.size > MOST_CELLS:
                raise ValueError(f"The kernel takes tables of at most {MOST_CELLS:,} cells.")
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
