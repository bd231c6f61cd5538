"""Small pictures side by side, each as large as the room allows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from nnviz.arrays import Array
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.canvas import Canvas, draw_cells, write

OPAQUE = 0xFF000000
CAPTION = 16


def in_own_colours(shares: Array) -> Array:
    """Pixels for a (channel, y, x) picture from 0 to 1. Any but three channels are shown as their mean."""
    colours = shares if len(shares) == 3 else [shares.mean(axis=0)] * 3
    red, green, blue = (np.fmin(np.fmax(colours, 0), 1) * 255 + 0.5).astype(np.uint32)
    pixels: Array = OPAQUE | red << 16 | green << 8 | blue
    return pixels


def of_row(dataset: Dataset, raw: Array) -> Array:
    low, high = dataset.pixel_range
    return in_own_colours((raw.reshape(dataset.input_shape) - low) / ((high - low) or 1))


def of_signed(values: Array) -> Array:
    """Each (y, x) picture on its own scale."""
    reach = np.abs(values).max(axis=(-2, -1), keepdims=True)
    return theme.diverging(values / np.maximum(reach, 1e-20), ground=theme.colours.paper)


def of_filter(weights: Array, is_colour: bool) -> Array:
    """Its channels in a square, with lines between; or as one picture, if they are red, green and blue."""
    scaled = weights / max(float(np.abs(weights).max()), 1e-20)
    if is_colour:
        return in_own_colours(0.5 + scaled / 2)
    channels, height, width = weights.shape
    across = math.ceil(math.sqrt(channels))
    down = math.ceil(channels / across)
    pixels = theme.diverging(scaled, ground=theme.colours.paper)
    gaps = ((0, across * down - channels), (0, 1), (0, 1))
    framed = np.pad(pixels, gaps, constant_values=theme.colour(theme.colours.card).rgb())
    return (
        framed.reshape(down, across, height + 1, width + 1)
        .swapaxes(1, 2)
        .reshape(down * (height + 1), -1)[:-1, :-1]
    )


def arranged(count: int, room: QRectF, aspect: float, gap: float, below: float = 0) -> list[QRectF]:
    """Places of that width over height, in the grid that makes them largest. Each has room below it."""

    def height_with(across: int) -> float:
        by_width = ((room.width() + gap) / across - gap) / aspect
        return min(by_width, (room.height() + gap) / math.ceil(count / across) - gap - below)

    across = max(range(1, count + 1), key=height_with, default=1)
    height = max(math.floor(height_with(across)), 1) if count else 1
    width = max(math.floor(height * aspect), 1)
    left = round(room.center().x() - (across * (width + gap) - gap) / 2)
    top = round(room.center().y() - (math.ceil(count / across) * (height + below + gap) - gap) / 2)
    return [
        QRectF(
            left + index % across * (width + gap),
            top + index // across * (height + below + gap),
            width,
            height,
        )
        for index in range(count)
    ]


def draw_framed(painter: QPainter, place: QRectF, pixels: Array) -> None:
    draw_cells(painter, place, pixels)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(theme.pen(theme.colours.border))
    painter.drawRect(place.adjusted(-0.5, -0.5, 0.5, 0.5))


class Exhibit(NamedTuple):
    pictures: Sequence[Array]  # side by side
    caption: str = ""


class Gallery(Canvas):
    clicked = Signal(int)

    def __init__(self, name: str, is_clickable: bool = False) -> None:
        super().__init__(name)
        self.exhibits: Sequence[Exhibit] = ()
        self.message = ""
        if is_clickable:
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_exhibits(self, exhibits: Sequence[Exhibit], otherwise: str = "") -> None:
        self.exhibits = exhibits
        self.message = "" if exhibits else otherwise
        self.update()

    @property
    def places(self) -> list[QRectF]:
        if not self.exhibits:
            return []
        pictures = self.exhibits[0].pictures
        aspect = len(pictures) * pictures[-1].shape[1] / pictures[-1].shape[0]
        room = QRectF(self.rect()).adjusted(px(6), px(4), -px(6), -px(4))
        return arranged(
            len(self.exhibits), room, aspect, px(8), px(CAPTION) if self.exhibits[0].caption else 0
        )

    def draw(self, painter: QPainter) -> None:
        write(painter, QRectF(self.rect()), self.message, theme.colours.muted, 13)
        for (pictures, caption), place in zip(self.exhibits, self.places, strict=True):
            width = place.width() // len(pictures)
            for index, pixels in enumerate(pictures):
                slot = QRectF(place.left() + index * width, place.top(), width, place.height())
                scale = min(slot.width() / pixels.shape[1], slot.height() / pixels.shape[0])
                fitted = QRectF(0, 0, round(scale * pixels.shape[1]), round(scale * pixels.shape[0]))
                fitted.moveCenter(slot.center())
                draw_framed(painter, QRectF(fitted.toRect()).adjusted(1, 1, -1, -1), pixels)
            below = QRectF(place.left() - px(4), place.bottom(), place.width() + px(8), px(CAPTION))
            write(painter, below, caption, theme.colours.text, 11 if place.width() < px(120) else 13)

    def exhibit_at(self, point: QPointF) -> int | None:
        return next((index for index, place in enumerate(self.places) if place.contains(point)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.exhibit_at(event.position())
        if index is not None and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(index)
