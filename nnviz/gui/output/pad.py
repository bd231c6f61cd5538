"""A pad to draw a digit on, and what the network makes of it."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from nnviz.arrays import Array
from nnviz.experiment.view import Stroke
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.link.controller import Controller
from nnviz.gui.plotting.canvas import LEFT, RIGHT, Canvas, image, write

Strokes = tuple[Stroke, ...]
IMAGE_SHAPE = (1, 8, 8)
PEN = 3.1  # the radius that gives about as much ink as the data's own digits have, on their 32 × 32 originals


def bitmap(strokes: Strokes, fit: bool) -> Array:
    """The strokes as 32 × 32 ink. `fit` centres them and fills the height, as the data's digits do."""
    ink = np.zeros((32, 32), bool)
    every = np.concatenate([np.empty((0, 2)), *strokes])
    scale = 32.0
    centre = np.full(2, 0.5)
    if fit and len(every):
        scale = (32 - 2 * PEN) / max(*np.ptp(every, axis=0) * (1.2, 1), 0.2)
        centre = (every.min(axis=0) + every.max(axis=0)) / 2
    pixels = np.stack(np.meshgrid(np.arange(32) + 0.5, np.arange(32) + 0.5), axis=-1)
    for stroke in strokes:
        for start, end in pairwise((np.array([stroke[0], *stroke]) - centre) * scale + 16):
            along = ((pixels - start) @ (end - start) / max(np.square(end - start).sum(), 1e-9)).clip(0, 1)
            ink |= (
                np.square(pixels - start - along[..., None] * (end - start)).sum(axis=-1)
                <= (PEN if fit else 1.6) ** 2
            )
    return ink


@lru_cache(maxsize=1)
def as_inputs(strokes: Strokes) -> Array:
    """Each pixel is the share of a 4 × 4 block that has ink."""
    pixels: Array = bitmap(strokes, fit=True).reshape(8, 4, 8, 4).mean(axis=(1, 3))
    return pixels.ravel()


class Pad(Canvas):
    def __init__(self, controller: Controller) -> None:
        super().__init__("Drawing pad")
        self._controller = controller
        self._strokes: Strokes = ()
        self._ink = bitmap((), fit=False)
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
            self._ink = bitmap(self._strokes, fit=False)
            self.update()

    def draw(self, painter: QPainter) -> None:
        painter.drawImage(
            self._square, image(theme.ramp(theme.colours.window, theme.colours.text).take(self._ink * 254))
        )
        painter.setPen(theme.pen(theme.colours.border))
        painter.drawRect(self._square)
        if not self._strokes:
            write(painter, self._square, "Draw a digit", theme.colours.muted)

    def _point(self, event: QMouseEvent) -> tuple[float, float]:
        """From 0 to 1 across the pad."""
        point = (event.position() - self._square.topLeft()) / self._square.width()
        x, y = np.clip([point.x(), point.y()], 0, 1).round(3).tolist()
        return x, y

    def _set(self, strokes: Strokes) -> None:
        self._controller.set_view(strokes=strokes, probe=as_inputs(strokes).tolist(), probe_row=None)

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
        track = line.adjusted(px(18), px(2), -px(38), -px(2))
        painter.fillRect(track, theme.colour(theme.colours.window))
        bar = QRectF(track.left(), track.top(), value * track.width(), track.height())
        painter.fillRect(bar, theme.colour(theme.colours.accent if is_best else theme.colours.faint))
        write(
            painter, line.adjusted(px(2), 0, 0, 0), self.names[index], theme.colours.text, 12, LEFT, is_best
        )
        if value >= 0.005:
            write(painter, line, f"{value:.0%}", theme.colours.text, 12, RIGHT, is_best)
