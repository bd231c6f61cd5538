"""What the diagram shows of norms, skips, frozen layers and dropout."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from nnviz.arrays import Array
from nnviz.experiment import Layer
from nnviz.gui.kit import theme
from nnviz.gui.kit.icons import icon
from nnviz.gui.kit.theme import px
from nnviz.gui.network.placement import Neurons, Placement
from nnviz.gui.plotting.canvas import draw_lines, write


def of_design(painter: QPainter, placement: Placement, layers: Sequence[Layer]) -> None:
    for layer, below, column in zip(layers, placement.columns, placement.columns[1:], strict=False):
        if layer.frozen:
            _frost(painter, below, column)
        if layer.norm != "none":
            _norm(painter, column)
        if layer.residual:
            _skip(painter, below, column)


def _frost(painter: QPainter, below: Neurons, column: Neurons) -> None:
    """A veil over the weights, with a snowflake."""
    both = below.bounds.united(column.bounds)
    gap = QRectF(
        QPointF(below.bounds.right() + 1, both.top()), QPointF(column.bounds.left() - 1, both.bottom())
    )
    painter.fillRect(gap, theme.colour(theme.colours.card, 0.55))
    side = min(px(20), gap.width())
    place = QRectF(gap.center().x() - side / 2, gap.top(), side, side)
    icon("snowflake", theme.colours.positive).paint(painter, place.toRect())


def _norm(painter: QPainter, column: Neurons) -> None:
    """A bar that the sums pass through on their way in."""
    bounds = column.bounds
    x = bounds.left() - px(2)
    draw_lines(painter, [[x, bounds.top(), x, bounds.bottom()]], theme.pen(theme.colours.second, 2.5))


def _skip(painter: QPainter, below: Neurons, column: Neurons) -> None:
    """An arc over the weights, to a plus."""
    start = QPointF(below.bounds.center().x(), below.bounds.top())
    end = QPointF(column.bounds.center().x(), column.bounds.top() - px(5))
    top = min(start.y(), end.y()) - px(10)
    arc = QPainterPath(start)
    arc.cubicTo(QPointF(start.x(), top), QPointF(end.x(), top), end)
    painter.strokePath(arc, theme.pen(theme.colours.text, 1.3))
    painter.setPen(theme.pen(theme.colours.text, 1.1))
    painter.setBrush(theme.colour(theme.colours.card))
    painter.drawEllipse(end, px(4), px(4))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    x, y = end.x(), end.y()
    arm = px(2.4)
    draw_lines(
        painter, [[x - arm, y, x + arm, y], [x, y - arm, x, y + arm]], theme.pen(theme.colours.text, 1.1)
    )


def dropped(painter: QPainter, column: Neurons, is_dropped: Array) -> None:
    for unit in is_dropped[: len(column.corners)].nonzero()[0].tolist():
        tile = column.tile(unit)
        painter.fillRect(tile.adjusted(-1, -1, 1, 1), theme.colour(theme.colours.muted))
        if column.side > px(20):
            write(painter, tile, "off", theme.colours.card, 10, bold=True)
