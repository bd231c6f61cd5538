"""A pyqtgraph plot set up for live use: fixed ranges, cached axes, and items that are reused."""

import html
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPixmap, QTransform, QWheelEvent
from PySide6.QtWidgets import QGraphicsItem, QGraphicsView

from nnviz.arrays import Array
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.canvas import LEFT, SMOOTH, text_width, write

CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache
Range = tuple[float, float]
_GRID_OPACITY = 150  # of 255
_FURTHEST = 20  # in plot widths or heights; a point further out is drawn as if it were there


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20, ... Ranges that move by these steps do not jitter."""
    bounded = min(max(value, 1e-30), 1e300)  # so that it has a finite logarithm
    decade = 10.0 ** math.floor(math.log10(bounded))
    for multiple in (1, 2, 5):
        if multiple * decade >= value:
            return multiple * decade
    return 10 * decade


def widened(span: Range, share: float) -> Range:
    low, high = span
    margin = share * (high - low)
    return low - margin, high + margin


def logarithm(values: Any) -> Any:
    return np.log10(np.clip(values, 1e-12, 1e39))


def decades(*logarithms: Array) -> Range:
    """Whole powers of ten that take in all the values."""
    values = np.concatenate([[], *map(np.ravel, logarithms)])
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return -2, 0
    low = math.floor(values.min())
    high = math.ceil(values.max())
    return low, max(high, low + 1)


class Axis(pg.AxisItem):  # type: ignore[misc]
    """Few, round ticks. In log mode the values are already logarithms."""

    is_log = False
    is_whole = False

    def boundingRect(self) -> QRectF:
        """Wide enough for the labels at either end, which pyqtgraph would leave out."""
        bounds = QRectF(super().boundingRect())
        if self.orientation == "left":
            return bounds.adjusted(0, -px(8), 0, px(8))
        return bounds.adjusted(-px(40), 0, px(40), 0)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        room_for_label = px(26) if self.orientation == "left" else px(64)
        intervals = max(size / room_for_label, 2.5)
        spacing = round_up(abs(high - low) / intervals)
        if self.is_log or self.is_whole:
            spacing = max(spacing, 1)
        slack = 1e-9  # so that a rounding error does not lose the tick at either end
        first = math.ceil(min(low, high) / spacing - slack)
        last = math.floor(max(low, high) / spacing + slack)
        ticks = [n * spacing for n in range(first, last + 1)]
        return [(spacing, ticks)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.is_log:
            return [figure(10.0 ** min(value, 300)) for value in values]
        largest = max([spacing, *map(abs, values)])
        digits_to_differ = 1 + math.ceil(math.log10(largest / spacing))
        return [figure(value, max(3, digits_to_differ)) for value in values]


def _style_axis(axis: Axis) -> None:
    axis.setPen(theme.pen(theme.colours.border))
    axis.setTextPen(theme.pen(theme.colours.muted))
    axis.setStyle(tickFont=theme.font(11), tickLength=0, tickTextOffset=px(4), hideOverlappingLabels=False)
    axis.enableAutoSIPrefix(False)
    axis.label.setFont(theme.font(11))
    axis.setZValue(-1000)  # so that the grid lies behind the curves
    axis.setCacheMode(CACHED)


class Curve(pg.PlotCurveItem):  # type: ignore[misc]
    """Qt strokes a thick path slowly where it zigzags, so a noisy curve gets a hairline instead."""

    def __init__(self, colour: str, width: float, alpha: float) -> None:
        super().__init__(connect="finite")
        self._pen = theme.pen(colour, width, alpha)
        self._hairline = theme.hairline(colour, alpha)
        self._is_noisy = False

    def show_values(self, x: Array, y: Array) -> None:
        finite = y[np.isfinite(y)]
        moves = np.abs(np.diff(finite))
        # A noisy curve travels its own height many times over.
        self._is_noisy = len(moves) > 60 and bool(moves.sum() > 12 * np.ptp(finite))
        self.setData(x, y)

    def paint(self, painter: QPainter, *_: object) -> None:
        """In pixels, not in the plot's units: many programs that read SVG would stretch the pen too."""
        path = painter.worldTransform().map(self.getPath())
        painter.setWorldTransform(QTransform())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.strokePath(path, self._hairline if self._is_noisy else self._pen)


class _End(NamedTuple):
    """Where a named curve ends, in pixels."""

    x: float
    y: float
    name: str
    colour: str


class Plot(pg.PlotWidget):  # type: ignore[misc]
    pressed = Signal(float, float)
    dragged = Signal(float, float)
    released = Signal()

    def __init__(
        self, name: str, x_label: str = "", y_label: str = "", grid: bool = True, whole_x: bool = False
    ) -> None:
        axes = {side: Axis(side) for side in ("left", "bottom")}
        super().__init__(background=theme.colours.card, axisItems=axes, enableMenu=False)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # The workspace has one context menu for every picture.
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setMinimumSize(px(120), px(70))
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.box = self.plotItem.getViewBox()
        self.box.disableAutoRange()
        self.plotItem.hideButtons()
        self.plotItem.layout.setContentsMargins(0, px(7), px(24), px(3))
        for axis in axes.values():
            _style_axis(axis)
        axes["left"].setWidth(px(58))
        axes["bottom"].setHeight(px(33))
        axes["bottom"].is_whole = whole_x
        self.axes = axes
        self.ranges = ((0.0, 1.0), (0.0, 1.0))
        self._labels = ("", "")
        self.set_labels(x_label, y_label)
        self.set_grid(grid)
        self.underlay: Callable[[QPainter], None] | None = None  # each paints in pixels, clipped to the plot
        self.overlay: Callable[[QPainter], None] | None = None
        self.pointer: QPointF | None = None
        self.message = ""  # shown in place of the plot
        self.caveat = ""  # shown over it
        self._holding = False
        self._still = QPixmap()
        self._still_key: object = None

    def set_labels(self, x_label: str, y_label: str) -> None:
        if (x_label, y_label) != self._labels:
            self._labels = x_label, y_label
            for side, text in (("bottom", x_label), ("left", y_label)):
                self.axes[side].setLabel(html.escape(text[:50]), color=theme.colours.muted)

    def set_range(self, x: Range, y: Range, log_y: bool = False) -> None:
        axis = self.axes["left"]
        if (x, y) != self.ranges or log_y != axis.is_log:
            self.ranges = (x, y)
            axis.is_log = log_y
            axis.picture = None
            self.box.setRange(xRange=x, yRange=y, padding=0)
            axis.update()

    def set_grid(self, on: bool) -> None:
        for axis in self.axes.values():
            if bool(axis.grid) != on:
                axis.setGrid(_GRID_OPACITY if on else False)

    def set_names(self, side: str, names: list[str] | None) -> None:
        """Name the whole positions along an axis, or go back to numbers."""
        self.axes[side].setTicks(None if names is None else [list(enumerate(names))])

    def curve(self, colour: str, width: float = 2, alpha: float = 1) -> Curve:
        item = Curve(colour, width, alpha)
        self.addItem(item, ignoreBounds=True)
        return item

    @property
    def area(self) -> QRectF:
        return QRectF(self.box.mapRectToScene(self.box.rect()))

    def to_pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        area = self.area
        (left, right), (bottom, top) = self.ranges
        across = np.clip((x - left) / (right - left), -_FURTHEST, _FURTHEST)
        up = np.clip((y - bottom) / (top - bottom), -_FURTHEST, _FURTHEST)
        return area.left() + across * area.width(), area.bottom() - up * area.height()

    def segments_to_pixels(self, segments: Array) -> Array:
        x, y = self.to_pixels(segments[:, ::2], segments[:, 1::2])
        ends: Array = np.stack([x, y], axis=-1).reshape(-1, 4)
        finite: Array = ends[np.isfinite(ends).all(axis=1)]
        return finite

    def shares_to_pixels(self, segments: Array) -> Array:
        """For segments that run from 0 to 1 across the plot."""
        area = self.area
        corner = np.tile([area.left(), area.bottom()], 2)
        size = np.tile([area.width(), -area.height()], 2)
        return np.asarray(corner + segments * size)

    def to_data(self, point: QPointF) -> tuple[float, float]:
        area = self.area
        (left, right), (bottom, top) = self.ranges
        across = (point.x() - area.left()) / max(area.width(), 1)
        up = (area.bottom() - point.y()) / max(area.height(), 1)
        across = min(max(across, 0), 1)
        up = min(max(up, 0), 1)
        return left + across * (right - left), bottom + up * (top - bottom)

    @property
    def hover(self) -> QPointF | None:
        if self.pointer is not None and self.area.contains(self.pointer):
            return self.pointer
        return None

    def still(self, painter: QPainter, key: object, draw: Callable[[QPainter], None]) -> None:
        """Draw what seldom changes. On screen it is kept as a picture until the key, or the plot, changes."""
        if painter.device() is not self.viewport():
            draw(painter)
            return
        ratio = self.devicePixelRatioF()
        whole_key = (key, self.area, self.ranges, ratio)
        if whole_key != self._still_key:
            self._still_key = whole_key
            self._still = QPixmap(self.size() * ratio)
            self._still.setDevicePixelRatio(ratio)
            self._still.fill(Qt.GlobalColor.transparent)
            with QPainter(self._still) as other:
                other.setRenderHints(SMOOTH)
                draw(other)
        painter.drawPixmap(0, 0, self._still)

    def fill(self, painter: QPainter, picture: QImage) -> None:
        """Stretch a picture over the plot, so that its outer pixels' centres lie on the edges."""
        area = self.area
        across = area.width() / (2 * picture.width() - 2)
        up = area.height() / (2 * picture.height() - 2)
        painter.save()
        painter.setClipRect(area.toRect())
        painter.drawImage(area.adjusted(-across, -up, across, up), picture)
        painter.restore()

    def callout(self, painter: QPainter, x: float, y: float, lines: list[str]) -> None:
        """A box of text to the right of a point, or to its left if there is no room."""
        area = self.area
        line_height = px(15)
        width = max(text_width(painter, text) for text in lines) + px(16)
        height = line_height * len(lines) + px(8)
        left = x + px(10)
        if left + width >= area.right():
            left = max(x - px(10) - width, area.left())
        top = min(y - height / 2, area.bottom() - height)
        box = QRectF(left, max(top, area.top()), width, height)
        painter.setPen(theme.pen(theme.colours.faint))
        painter.setBrush(theme.colour(theme.colours.card, 0.95))
        painter.drawRoundedRect(box, px(6), px(6))
        for index, text in enumerate(lines):
            place = QRectF(box.left() + px(8), box.top() + px(4) + index * line_height, width, line_height)
            colour = theme.colours.text if index == 0 else theme.colours.muted
            write(painter, place, text, colour, align=LEFT)

    def with_room_for_names(self, far: float) -> float:
        """Where an axis from 0 should end, for curves that reach `far` to have their names beside them."""
        width = max(self.area.width(), px(160))
        return far * width / (width - px(76))

    def name_ends(self, painter: QPainter, ends: list[tuple[float, float, str, str]]) -> None:
        """Write each curve's name by its end (x, y, name, colour), so that no one has to match colours."""
        area = self.area
        placed = []
        for x, y, name, colour in ends:
            if math.isfinite(y):
                across, down = self.to_pixels(x, y)
                placed.append(_End(across, down, name, colour))
        placed.sort(key=lambda end: end.y, reverse=True)  # the lowest on the screen comes first

        line_height = min(px(13), area.height() / max(len(placed), 1))
        floor = area.bottom()  # rises with each name, so that no two overlap
        for index, end in enumerate(placed):
            width = text_width(painter, end.name, bold=True)
            if end.x + width + px(8) < area.right():  # beside the end
                left = end.x + px(8)
                bottom = end.y + px(7)
            else:  # above the curve
                left = end.x - width - px(4)
                bottom = end.y - px(2)
            ceiling = area.top() + line_height * (len(placed) - index)  # leave room for the names above
            bottom = min(max(bottom, ceiling), floor)
            place = QRectF(left, bottom - line_height, width, line_height)
            painter.fillRect(place, theme.colour(theme.colours.card, 0.75))
            write(painter, place, end.name, end.colour, align=LEFT, bold=True)
            floor = place.top()

    def refresh(self) -> None:
        self.viewport().update()

    def paint(self, painter: QPainter) -> None:
        """Paint into a file, where caches would turn lines into pixels."""
        cached = [item for item in self.scene().items() if item.cacheMode() == CACHED]
        for item in cached:
            item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
        self.pointer = None
        self.scene().prepareForPaint()
        QGraphicsView.render(self, painter, QRectF(self.rect()), self.rect())
        for item in cached:
            item.setCacheMode(CACHED)

    def _paint_layer(self, painter: QPainter, layer: Callable[[QPainter], None] | None, margin: int) -> None:
        if layer and not self.message:
            painter.save()
            painter.setRenderHints(SMOOTH)
            painter.setClipRect(self.area.adjusted(-margin, -margin, margin, margin).toRect())
            with np.errstate(all="ignore"):
                layer(painter)
            painter.restore()

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        painter.fillRect(rect, theme.colour(theme.colours.card))
        self._paint_layer(painter, self.underlay, 0)

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        self._paint_layer(painter, self.overlay, px(6))
        if self.caveat:
            self.callout(painter, self.area.left(), self.area.top(), [self.caveat])
        if self.message:
            painter.fillRect(rect, theme.colour(theme.colours.card))
            write(painter, QRectF(self.rect()), self.message, theme.colours.muted, 13)

    # pyqtgraph's own panning, zooming and hover tracking are not wanted.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        self.pointer = point
        is_inside = self.area.adjusted(-8, -8, 8, px(16)).contains(point) and not self.message
        if event.button() == Qt.MouseButton.LeftButton and is_inside:
            self._holding = True
            self.pressed.emit(*self.to_data(point))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        self.pointer = point
        if self._holding:
            self.dragged.emit(*self.to_data(point))
        self.refresh()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._holding = False
        self.released.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        self.refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
