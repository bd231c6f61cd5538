"""A pyqtgraph plot set up for live use: cached axes, items that are reused, and zooming and panning."""

import html
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPixmap, QWheelEvent
from PySide6.QtWidgets import QApplication, QGraphicsItem, QGraphicsView

from nnviz.arrays import Array
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button
from nnviz.gui.plotting.canvas import LEFT, SMOOTH, text_width, write
from nnviz.gui.plotting.items import CACHED, Axis, Curve, style_axis
from nnviz.gui.plotting.ranges import Frame, Range, moved, with_equal_axes, zoomed

_GRID_OPACITY = 150  # of 255
ZOOM_PER_NOTCH = 1.25
_FURTHEST = 20  # in plot widths or heights; a point further out is drawn as if it were there


class _End(NamedTuple):
    """Where a named curve ends, in pixels."""

    x: float
    y: float
    name: str
    colour: str


class _Pan(NamedTuple):
    start: QPointF
    ranges: Frame
    has_moved: bool = False


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A drag pans, unless the plot `takes_drags`. Then it is a drag with Shift or the middle button."""

    clicked = Signal(float, float)
    pressed = Signal(float, float)  # these three are for a plot that takes drags
    dragged = Signal(float, float)
    released = Signal()
    pointed = Signal()
    framed = Signal()  # by the user
    ranges_changed = Signal()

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
        self.plotItem.layout.setContentsMargins(0, px(7), px(20), 0)
        for axis in axes.values():
            style_axis(axis)
        axes["left"].setWidth(px(52))
        axes["bottom"].setHeight(px(33))
        axes["bottom"].is_whole = whole_x
        self.axes = axes
        self.home: Frame = ((0.0, 1.0), (0.0, 1.0))  # what the plot's content asks for
        self.frame: Frame | None = None  # what the user has zoomed or panned to
        self.ranges = self.home  # what is shown
        self.has_equal_axes = False
        self.takes_drags = False
        self.draws_at_pointer = True
        self.is_timeline = False  # then only the steps zoom, so that the curves stay in sight
        self._pan: _Pan | None = None
        self.home_button = Button("", self.go_home, "Show everything again", "home")
        self.home_button.setParent(self)
        self.home_button.setFixedSize(px(28), px(28))
        self.home_button.hide()
        self.box.sigResized.connect(self._show_ranges)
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
        if log_y != axis.is_log:
            axis.is_log = log_y
            axis.picture = None
            axis.update()
            self.frame = None
        self.home = (x, y)
        self._show_ranges()

    def set_frame(self, frame: Frame | None) -> None:
        self.frame = frame
        self._show_ranges()

    def go_home(self) -> None:
        self.reframe(None)

    def reframe(self, frame: Frame | None) -> None:
        self.set_frame(frame)
        self.framed.emit()

    def _show_ranges(self) -> None:
        area = self.area
        ranges = self.frame or self.home
        if self.is_timeline:
            ranges = (ranges[0], self.home[1])
        if self.has_equal_axes and not area.isEmpty():
            ranges = with_equal_axes(ranges, area.width(), area.height())
        self.home_button.setVisible(self.frame is not None)
        if self.frame:
            self.home_button.move(int(area.right()) - px(34), int(area.top()) + px(6))
        if ranges != self.ranges:
            self.ranges = ranges
            across, up = np.array(ranges, np.float64).tolist()  # its limits would overflow a float32
            self.box.setRange(xRange=across, yRange=up, padding=0)
            self.refresh()
            self.ranges_changed.emit()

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

    def place_of(self, frame: Frame) -> QRectF:
        """In pixels, however far outside the plot."""
        area = self.area
        (left, right), (bottom, top) = self.ranges
        across = area.left() + (np.array(frame[0]) - left) / (right - left) * area.width()
        down = area.bottom() - (np.array(frame[1]) - bottom) / (top - bottom) * area.height()
        return QRectF(QPointF(across[0], down[1]), QPointF(across[1], down[0]))

    def shares_to_pixels(self, segments: Array, frame: Frame) -> Array:
        """For segments that run from 0 to 1 across that frame."""
        place = self.place_of(frame)
        corner = np.tile([place.left(), place.bottom()], 2)
        size = np.tile([place.width(), -place.height()], 2)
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

    def fill(self, painter: QPainter, picture: QImage, frame: Frame) -> None:
        """Stretch a picture over that frame, so that its outer pixels' centres lie on the edges."""
        place = self.place_of(frame)
        across = place.width() / (2 * picture.width() - 2)
        up = place.height() / (2 * picture.height() - 2)
        stretched = place.adjusted(-across, -up, across, up)
        visible = self.area.intersected(place).toRect()
        if painter.device() is self.viewport():
            painter.save()
            painter.setClipRect(visible)
            painter.drawImage(stretched, picture)
            painter.restore()
        elif not visible.isEmpty():  # it is cut to size, since many programs that read SVG do not clip
            cut = QImage(visible.size(), QImage.Format.Format_RGB32)
            with QPainter(cut) as other:
                other.setRenderHints(SMOOTH)
                other.drawImage(stretched.translated(-visible.topLeft()), picture)
            painter.drawImage(visible, cut)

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
                if area.left() <= across <= area.right() + 1:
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

    # pyqtgraph's own mouse handling would repaint the axes at every move.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        self.pointer = point
        is_inside = self.area.adjusted(-8, -8, 8, px(16)).contains(point) and not self.message
        if event.button() == Qt.MouseButton.RightButton:  # a picture should not show where that was
            self.leaveEvent(event)
            return
        if not is_inside:
            return
        has_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if self.takes_drags and event.button() == Qt.MouseButton.LeftButton and not has_shift:
            self._holding = True
            self.pressed.emit(*self.to_data(point))
        else:
            self._pan = _Pan(point, self.ranges)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        self.pointer = point
        if self._holding:
            self.dragged.emit(*self.to_data(point))
        elif self._pan:
            self._pan_to(point, self._pan)
        self.pointed.emit()
        if self.draws_at_pointer:
            self.refresh()

    def _pan_to(self, point: QPointF, pan: _Pan) -> None:
        shift = point - pan.start
        if pan.has_moved or shift.manhattanLength() >= QApplication.startDragDistance():
            self._pan = pan._replace(has_moved=True)
            area = self.area
            self.reframe(moved(pan.ranges, -shift.x() / area.width(), shift.y() / area.height()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = self._pan and not self._pan.has_moved and event.button() == Qt.MouseButton.LeftButton
        self._holding = False
        self._pan = None
        if is_click:
            self.clicked.emit(*self.to_data(event.position()))
        self.released.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        self.pointed.emit()
        self.refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / 120
        if notches and self.area.contains(event.position()) and not (self.message or self._holding):
            about = self.to_data(event.position())
            self.reframe(zoomed(self.ranges, about, ZOOM_PER_NOTCH**notches, self.home))
