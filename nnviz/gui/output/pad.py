"""A pad to draw a digit on, and what the network makes of it."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from nnviz.arrays import Array
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.canvas import LEFT, Canvas, image, write

PEN = 3.1  # the radius that gives about as much ink as the data's own digits have, on their 32 × 32 originals


def bitmap(strokes: list[list[tuple[float, float]]], fit: bool) -> Array:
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


class Pad(Canvas):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("Drawing pad")
        self._strokes: list[list[tuple[float, float]]] = []
        self.digit: Array | None = None  # 64 inputs
        self._ink = bitmap([], False)
        self.setMinimumSize(px(70), px(70))
        self.setMaximumHeight(px(150))
        self.setCursor(Qt.CursorShape.CrossCursor)

    def sizeHint(self) -> QSize:
        return QSize(px(150), px(150))

    @property
    def _square(self) -> QRectF:
        side = min(self.width(), self.height()) - 2
        return QRectF((self.width() - side) / 2, 1, side, side)

    def clear(self) -> None:
        self._strokes = []
        self._update()

    def _update(self) -> None:
        self._ink = bitmap(self._strokes, fit=False)
        self.digit = (
            bitmap(self._strokes, fit=True).reshape(8, 4, 8, 4).mean(axis=(1, 3)).ravel()
            if self._strokes
            else None
        )
        self.changed.emit()
        self.update()

    def draw(self, painter: QPainter) -> None:
        painter.drawImage(
            self._square, image(theme.ramp(theme.colours.window, theme.colours.text).take(self._ink * 254))
        )
        painter.setPen(theme.pen(theme.colours.border))
        painter.drawRect(self._square)
        if not self._strokes:
            write(painter, self._square, "Draw a digit", theme.colours.muted)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._strokes.append([])
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._strokes and event.buttons() & Qt.MouseButton.LeftButton:
            point = (event.position() - self._square.topLeft()) / self._square.width()
            stroke = self._strokes[-1]
            if not stroke or np.hypot(point.x() - stroke[-1][0], point.y() - stroke[-1][1]) > 0.04:
                stroke.append((min(max(point.x(), 0), 1), min(max(point.y(), 0), 1)))
                self._update()


class Chances(Canvas):
    """A bar for each class."""

    def __init__(self) -> None:
        super().__init__("Class probabilities")
        self.values = np.zeros(10)
        self.setFixedHeight(px(78))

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
