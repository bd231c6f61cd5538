"""Painting by hand, in batches: one call for all the lines of a colour is what keeps a frame short."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QWidget

from nnviz.arrays import Array
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px

LEFT = Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignRight
CENTRE = Qt.AlignmentFlag.AlignHCenter
SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
_ONE_LINE = (
    Qt.AlignmentFlag.AlignVCenter.value | Qt.TextFlag.TextDontClip.value | Qt.TextFlag.TextSingleLine.value
)
_MOST_CHARACTERS = 300  # more would never fit, and would be slow to measure


@cache
def _line_buffer() -> Any:
    from pyqtgraph.Qt.internals import PrimitiveArray  # late, so that the window can show before it loads

    return PrimitiveArray(QLineF, 4)


def draw_lines(painter: QPainter, segments: Array | list[list[float]], pen: QPen) -> None:
    """Each row is x0, y0, x1, y1."""
    if len(segments):
        lines = _line_buffer()
        lines.resize(len(segments))
        lines.ndarray()[:] = segments
        painter.setPen(pen)
        painter.drawLines(*lines.drawargs())


def segments_of(x: Array, y: Array) -> Array:
    """The pieces of one curve, or of one curve for each row."""
    x, y = np.broadcast_arrays(x, y)
    starts_and_ends = [x[..., :-1], y[..., :-1], x[..., 1:], y[..., 1:]]
    return np.stack(starts_and_ends, axis=-1).reshape(-1, 4)


def image(pixels: Array) -> QImage:
    pixels = np.ascontiguousarray(pixels, np.uint32)
    height, width = pixels.shape
    return QImage(pixels.data, width, height, QImage.Format.Format_RGB32).copy()


def draw_cells(painter: QPainter, place: QRectF, pixels: Array) -> None:
    """Each pixel as a crisp cell. They are enlarged here, since whatever shows an SVG would blur them."""
    size_on_device = place.size() * painter.device().devicePixelRatioF()
    painter.drawImage(place, image(pixels).scaled(size_on_device.toSize()))


def write(
    painter: QPainter,
    place: QRectF,
    text: str,
    colour: str,
    size: float = 11,
    align: Qt.AlignmentFlag = CENTRE,
    bold: bool = False,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    painter.setFont(theme.figures_font(size, bold))
    painter.setPen(theme.colour(colour))
    text = text[:_MOST_CHARACTERS]
    shortened = painter.fontMetrics().elidedText(text, elide, int(place.width()))
    painter.drawText(place, align.value | _ONE_LINE, shortened)


def text_width(painter: QPainter, text: str, size: float = 11, bold: bool = False) -> int:
    painter.setFont(theme.figures_font(size, bold))
    return painter.fontMetrics().horizontalAdvance(text[:_MOST_CHARACTERS]) + 2


def mark(
    painter: QPainter,
    x: float,
    y: float,
    symbol: str,
    colour: str,
    size: float = 8,
    hollow: bool = False,
    outline: str = "",
) -> None:
    from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols

    if hollow:
        painter.setPen(theme.pen(colour, 1.2))
        painter.setBrush(theme.colour(theme.colours.paper if outline else theme.colours.card))
    else:
        painter.setPen(theme.pen(outline or theme.colours.card, 0.8))
        painter.setBrush(theme.colour(colour))
    scale = size * theme.zoom
    scaled_and_moved = QTransform(scale, 0, 0, scale, x, y)
    painter.drawPath(scaled_and_moved.map(Symbols[symbol]))
    painter.setBrush(Qt.BrushStyle.NoBrush)


class Canvas(QWidget):
    """A widget that paints itself with `draw`, which can equally paint a file."""

    is_picture = True  # that someone might want to save

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        # So that a frame repaints nothing behind it.
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paint(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), theme.colour(theme.colours.card))
        painter.setRenderHints(SMOOTH)
        with np.errstate(all="ignore"):
            self.draw(painter)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)


class ColourScale(NamedTuple):
    """A bar of colours in a legend. The key's own text labels its low end."""

    high_label: str
    start: float  # where it starts, on the scale from -1 (orange) to 1 (blue)


class Key(NamedTuple):
    text: str
    colour: str = ""
    shape: str = "line"  # or "thin", "dashed", "band", "hollow", "text", or a scatter symbol
    scale: ColourScale | None = None


class _Stroke(NamedTuple):
    width: float
    alpha: float = 1
    style: Qt.PenStyle = Qt.PenStyle.SolidLine


_STROKES = {
    "line": _Stroke(2.5),
    "thin": _Stroke(1.5),
    "dashed": _Stroke(1.5, style=Qt.PenStyle.DashLine),
    "band": _Stroke(8, alpha=0.25),
}


class Legend(Canvas):
    is_picture = False

    def __init__(self) -> None:
        super().__init__("Legend")
        self.keys: Sequence[Key] = ()
        self.setFixedHeight(px(18))

    def set_keys(self, keys: Sequence[Key]) -> None:
        if keys != self.keys:
            self.keys = keys
            self.setAccessibleDescription(", ".join(key.text for key in keys))
            self.update()

    def draw(self, painter: QPainter) -> None:
        """From left to right: each part is drawn at x, and returns the x at which it ends."""
        x = float(px(8))
        for key in self.keys:
            if x + px(40) > self.width():
                return
            x = self._sample(painter, x, key)
            x = self._text(painter, x, key.text)
            if key.scale:
                x = self._scale(painter, x, key.scale)
            x += px(12)

    def _sample(self, painter: QPainter, x: float, key: Key) -> float:
        y = self.height() / 2
        if key.shape == "text":
            return x
        if key.shape in _STROKES:
            stroke = _STROKES[key.shape]
            pen = theme.pen(key.colour, stroke.width, stroke.alpha, stroke.style)
            draw_lines(painter, [[x, y, x + px(16), y]], pen)
            return x + px(21)
        hollow = key.shape == "hollow"
        symbol = "o" if hollow else key.shape
        mark(painter, x + px(5), y, symbol, key.colour, 9, hollow)
        return x + px(14)

    def _scale(self, painter: QPainter, x: float, scale: ColourScale) -> float:
        one_row = theme.diverging(np.linspace(scale.start, 1, 64), ground=theme.colours.paper)[None]
        bar = QRectF(x + px(4), self.height() / 2 - px(4), px(64), px(8))
        painter.drawImage(bar, image(one_row))
        return self._text(painter, x + px(73), scale.high_label)

    def _text(self, painter: QPainter, x: float, text: str) -> float:
        width = min(text_width(painter, text), max(self.width() - x, 0))
        write(painter, QRectF(x, 0, width, self.height()), text, theme.colours.muted, align=LEFT)
        return x + width
