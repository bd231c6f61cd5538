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
from nnviz.gui.plotting.canvas import LEFT, Canvas, image, write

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
        self.setMinimumSize(px(70), px(70))
        self.setMaximumHeight(px(150))
        self.setCursor(Qt.CursorShape.CrossCursor)

    def sizeHint(self) -> QSize:
        return QSize(px(150), px(150))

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
        self.values = np.zeros(10)
        self.setFixedHeight(px(78))

    def set_values(self, values: Array | None) -> None:
        self.values = np.zeros_like(self.values) if values is None else values
        self.update()

    def draw(self, painter: QPainter) -> None:
        width = self.width() / len(self.values)
        room = self.height() - px(32)
        for digit, value in enumerate(np.nan_to_num(self.values).clip(0, 1).tolist()):
            is_best = value > 0 and digit == self.values.argmax()
            bar = QRectF(digit * width + 2, px(16) + room * (1 - value), width - 4, room * value + 1)
            painter.fillRect(bar, theme.colour(theme.colours.accent if is_best else theme.colours.faint))
            write(
                painter,
                QRectF(digit * width, self.height() - px(15), width, px(15)),
                str(digit),
                theme.colours.text,
                bold=is_best,
            )
            if is_best:
                write(
                    painter,
                    QRectF(0, 0, self.width(), px(14)),
                    f"{digit}, at {value:.0%}",
                    theme.colours.accent,
                    12,
                    LEFT,
                    True,
                )
