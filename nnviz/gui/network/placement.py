"""Where the diagram's neurons and connections go."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF

from nnviz.analysis.probes import MOST_PICTURES
from nnviz.arrays import Array
from nnviz.data.encoding import Encoder
from nnviz.gui.kit.theme import px

LARGEST = 76  # a neuron's side
LEAST_PITCH = 7
MOST_IN_A_ROW = 24  # more units than this fold into a block, and their weights into an image
MOST_PRINTED = 6  # a network with no more edges than this in any layer has its numbers on it


def name_room(encoder: Encoder) -> int:
    """What the inputs' names would like, beyond the usual margin. A block of inputs shows no names."""
    if len(encoder.terms) > MOST_IN_A_ROW:
        return 0
    longest = max(len(term.name) for term in encoder.terms)
    return px(min(max(5.5 * longest - 36, 0), 70))


def centres(width: int, depth: int, names: int) -> Array:
    """Each column's middle, the inputs' first."""
    margin = px(68 if width / depth > px(190) else 52)
    spare = max(width - 2 * margin - depth * px(80), px(24) if width > least_width(depth) + px(24) else 0)
    return np.linspace(margin + min(names, spare), width - margin, depth + 1)


def least_width(depth: int) -> int:
    return px(104 + 19 * depth)


class Neurons(NamedTuple):
    units: int
    corners: Array  # the top left of each neuron that is shown
    side: float
    folded: bool

    @property
    def bounds(self) -> QRectF:
        left, top = self.corners.min(axis=0)
        right, bottom = self.corners.max(axis=0) + self.side
        return QRectF(left, top, right - left, bottom - top)

    def tile(self, unit: int) -> QRectF:
        left, top = self.corners[unit].tolist()
        return QRectF(left, top, self.side, self.side)

    @property
    def bias_corners(self) -> Array:
        """A small square under each neuron's incoming edges."""
        corners: Array = self.corners + np.array([-self.bias_side - 2, self.side - self.bias_side])
        return corners

    @property
    def bias_side(self) -> float:
        return min(max(round(self.side / 4), 4), px(7))


def _column(units: int, middle: float, gap: float, height: int, image_width: int | None, top: int) -> Neurons:
    room = max(height - top - px(22), 20)
    folded = units > MOST_IN_A_ROW or room / units < LEAST_PITCH
    shown = min(units, MOST_PICTURES)
    across = 1
    if folded:
        widest = min(0.5 * gap, px(160))
        if shown < units:
            room -= px(16)  # for saying how many more there are
        roomiest = max(range(2, 9), key=lambda n: min(widest / n, room / math.ceil(shown / n)))
        across = image_width or roomiest
        pitch = max(math.floor(min(widest / across, room / math.ceil(shown / across), px(LARGEST))), 3.0)
        side = pitch - (1 if pitch < 14 else 3)
    else:
        pitch = min(room / units, px(LARGEST * 2.4))
        widest = min(px(LARGEST), max(0.36 * gap, min(0.52 * gap, px(20))))
        side = round(min(pitch - max(2, 0.14 * pitch), widest))
    down, sideways = np.divmod(np.arange(shown), across)
    x = middle + (sideways - (across - 1) / 2) * pitch
    y = top + room / 2 + (down - down.max() / 2) * pitch
    return Neurons(units, np.floor(np.column_stack([x, y]) - side / 2), side, folded)


def _edges(source: Neurons, target: Neurons) -> Array:
    """One segment for each weight, in the order of W's entries."""
    starts = source.corners + np.array([source.side, source.side / 2])
    ends = target.corners + np.array([0, target.side / 2])
    return np.concatenate(np.broadcast_arrays(starts[:, None], ends[None]), axis=-1).reshape(-1, 4)


def _matrix_place(source: Neurons, target: Neurons, height: int) -> QRectF:
    """The image has a row for each unit and a column for each input, in square cells while they show."""
    left = source.bounds.right() + px(8)
    right = target.bounds.left() - px(8)
    cell = min(min(right - left, px(220)) / source.units, (height - px(70)) / target.units, px(14))
    width = max(cell * source.units, px(5))
    tall = max(cell * target.units, px(5))
    return QRectF(
        round((left + right - width) / 2),
        round(target.bounds.center().y() - tall / 2),
        round(width),
        round(tall),
    )


class Placement(NamedTuple):
    columns: list[Neurons]
    edges: list[Array | None]  # None where the weights are an image
    places: list[QRectF]  # of those images

    @property
    def has_room_for_numbers(self) -> bool:
        gap = self.columns[1].bounds.left() - self.columns[0].bounds.right()
        return gap > px(60) and all(edges is not None and len(edges) <= MOST_PRINTED for edges in self.edges)

    @classmethod
    def of(
        cls, sizes: list[int], width: int, height: int, image_width: int | None, names: int, has_skips: bool
    ) -> Placement:
        """If the inputs are an image, they are laid out as one."""
        middles = centres(max(width, least_width(len(sizes) - 1)), len(sizes) - 1, names)
        columns = [
            _column(
                units,
                middles[i],
                middles[1] - middles[0],
                height,
                None if i else image_width,
                px(18 if has_skips else 8),  # their arcs go over the top
            )
            for i, units in enumerate(sizes)
        ]
        edges = [None if a.folded or b.folded else _edges(a, b) for a, b in pairwise(columns)]
        return cls(columns, edges, [_matrix_place(a, b, height) for a, b in pairwise(columns)])
