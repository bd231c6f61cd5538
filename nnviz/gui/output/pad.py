"""A pad to draw on, and what the network makes of it."""

import math

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from nnviz.arrays import Array
from nnviz.data import handwriting
from nnviz.data.handwriting import Strokes
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.link.controller import Controller
from nnviz.gui.plotting.canvas import LEFT, RIGHT, Canvas, image, write

SHOWN = 96  # pixels along the pad's side
PEN = 0.04  # its radius, as a share of that


class Pad(Canvas):
    def __init__(self, controller: Controller) -> None:
        super().__init__("Drawing pad")
        self._controller = controller
        self._strokes: Strokes = ()
        self._ink = np.zeros((SHOWN, SHOWN), bool)
        controller.view_changed.connect(self._follow)
        self._follow()
        self.setMinimumSize(px(56), px(56))
        self.setMaximumHeight(px(164))
        self.setCursor(Qt.CursorShape.CrossCursor)

    def sizeHint(self) -> QSize:
        return QSize(px(164), px(164))

    @property
    def _square(self) -> QRectF:
        side = min(self.width(), self.height()) - 2
        return QRectF((self.width() - side) / 2, 1, side, side)

    def _follow(self) -> None:
        if self._controller.view.strokes != self._strokes:
            self._strokes = self._controller.view.strokes
            self._ink = handwriting.ink(
                [SHOWN * np.array(each) for each in self._strokes], SHOWN, SHOWN, SHOWN * PEN
            )
            self.update()

    def draw(self, painter: QPainter) -> None:
        painter.drawImage(
            self._square, image(theme.ramp(theme.colours.window, theme.colours.text).take(self._ink * 254))
        )
        painter.setPen(theme.pen(theme.colours.border))
        painter.drawRect(self._square)
        if not self._strokes:
            write(painter, self._square, "Draw here", theme.colours.muted)

    def _point(self, event: QMouseEvent) -> tuple[float, float]:
        """From 0 to 1 across the pad."""
        point = (event.position() - self._square.topLeft()) / self._square.width()
        x, y = np.clip([point.x(), point.y()], 0, 1).round(3).tolist()
        return x, y

    def _set(self, strokes: Strokes) -> None:
        picture = handwriting.as_row(strokes, self._controller.snapshot.dataset.examples)
        self._controller.set_view(strokes=strokes, probe=picture.tolist(), probe_row=None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._set((*self._strokes, (self._point(event),)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._strokes and event.buttons() & Qt.MouseButton.LeftButton:
            *earlier, stroke = self._strokes
            point = self._point(event)
            if math.dist(point, stroke[-1]) > 0.04:
                self._set((*earlier, (*stroke, point)))


class Chances(Canvas):
    """A bar for each class."""

    def __init__(self) -> None:
        super().__init__("Class probabilities")
        self.names = tuple[str, ...]()
        self.values = np.zeros(0)
        self.setMinimumHeight(px(42))

    def set_values(self, names: tuple[str, ...], values: Array | None) -> None:
        self.names = names
        self.values = np.zeros(len(names)) if values is None else np.nan_to_num(values).clip(0, 1)
        self.update()

    def draw(self, painter: QPainter) -> None:
        shown = min(len(self.names), max(self.height() // px(13), 1))
        likeliest = np.argsort(-self.values, kind="stable")[:shown]
        height = min(self.height() / max(shown, 1), px(22))
        for line, index in enumerate(np.sort(likeliest).tolist()):
            self._draw_bar(painter, QRectF(0, line * height, self.width(), height), index)

    def _draw_bar(self, painter: QPainter, line: QRectF, index: int) -> None:
        value = float(self.values[index])
        is_best = value > 0 and index == self.values.argmax()
        name_width = px(min(11 + 7 * max(map(len, self.names)), 70))
        track = line.adjusted(name_width, px(2), -px(38), -px(2))
        painter.fillRect(track, theme.colour(theme.colours.window))
        bar = QRectF(track.left(), track.top(), value * track.width(), track.height())
        painter.fillRect(bar, theme.colour(theme.colours.accent if is_best else theme.colours.faint))
        write(
            painter,
            QRectF(px(2), line.top(), name_width - px(4), line.height()),
            self.names[index],
            theme.colours.text,
            12,
            LEFT,
            is_best,
        )
        if value >= 0.005:
            write(painter, line, f"{value:.0%}", theme.colours.text, 12, RIGHT, is_best)
