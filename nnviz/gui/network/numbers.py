"""The numbers on the diagram: one input's value at each neuron, and a small network's weights."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from nnviz.arrays import Array
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure
from nnviz.gui.kit.theme import px
from nnviz.gui.network.placement import Neurons, Placement
from nnviz.gui.plotting.canvas import text_width, write

ROOMY = 28  # a neuron this large keeps its picture behind its number
LEAST_LINE = 11
ALONG = 0.27  # how far along its edge a weight stands: clear of the middle, where edges cross


def short(value: float) -> str:
    if abs(value) < 0.00095:
        return f"{value:.0e}".replace("e-0", "e-").replace("-", "−") if value else "0"
    return figure(round(value, 2) if 0.1 <= abs(value) < 10 else value, 3 if abs(value) >= 1 else 2)


def tag(painter: QPainter, centre: QPointF, text: str, colour: str, size: float = 11) -> None:
    """There can be a hundred in a frame, so it takes the quickest way to draw one."""
    place = QRectF(0, 0, text_width(painter, text, size, bold=True) + px(2), px(size + 1))
    place.moveCenter(centre)
    painter.fillRect(place.toRect(), theme.colour(theme.colours.card, 0.9))
    painter.setPen(theme.colour(colour))
    painter.drawText(QPointF(place.left() + px(2), centre.y() + px(0.37 * size)), text)


def on_neurons(
    painter: QPainter,
    column: Neurons,
    values: Array,
    colour: str,
    gap: float,
    prefix: str = "",
    fills: bool = True,
) -> None:
    """Each as a number where there is room. A small neuron is filled with its value's colour too.

    The gap is to the next column. It is negative for the last, whose numbers go on its left.
    """
    values = values[: len(column.corners)]
    if column.side >= px(ROOMY):
        for unit, value in enumerate(values.tolist()):
            tag(
                painter,
                column.tile(unit).center(),
                prefix + short(value),
                colour,
                13 if column.side > px(56) else 11,
            )
        return
    shades = theme.diverging(values / max(float(np.abs(values).max()), 1e-30), 0.85, theme.colours.paper)
    for unit, fill in enumerate(shades.tolist() if fills else ()):
        painter.fillRect(column.tile(unit), QColor.fromRgb(fill))
    if not column.folded and column.side + 2 >= px(LEAST_LINE) and abs(gap) - column.side > px(30):
        for unit, value in enumerate(values.tolist()):
            beside = column.tile(unit).center() + QPointF(np.sign(gap) * (column.side / 2 + px(20)), 0)
            tag(painter, beside, prefix + short(value), colour, 10)


def on_edges(painter: QPainter, placement: Placement, layer: int, matrix: Array, bias_name: str) -> None:
    """The matrix has the biases as its last row. Without a name, they are left out."""
    edges = placement.edges[layer]
    assert edges is not None
    target = placement.columns[layer + 1]
    # Edges are furthest apart at the end that has more neurons.
    along = ALONG if placement.columns[layer].units >= target.units else 1 - ALONG
    if target.units == 1 or placement.columns[layer].units == 1:
        along = 0.5
    size = 13 if target.side > px(56) else 11
    for (x0, y0, x1, y1), value in zip(edges.tolist(), matrix[:-1].ravel().tolist(), strict=True):
        centre = QPointF(x0 + along * (x1 - x0), y0 + along * (y1 - y0))
        tag(
            painter,
            centre,
            short(value),
            theme.colours.positive if value >= 0 else theme.colours.negative,
            size,
        )
    pitch = np.diff(target.corners[:2, 1]).sum() or np.inf
    if bias_name and pitch - target.side > px(14):
        for unit, value in enumerate(matrix[-1].tolist()):
            tile = target.tile(unit)
            is_lowest = unit == target.units - 1 > 0  # its edges come from above
            top = tile.bottom() + px(1) if is_lowest else tile.top() - px(15)
            place = QRectF(tile.center().x() - px(45), top, px(90), px(14))
            write(painter, place, f"{bias_name} {short(value)}", theme.colours.muted)
