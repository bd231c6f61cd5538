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
    return np.stack([x[..., :-1], y[..., :-1], x[..., 1:], y[..., 1:]], axis=-1).reshape(-1, 4)


def image(pixels: Array) -> QImage:
    pixels = np.ascontiguousarray(pixels, np.uint32)
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32).copy()


def draw_cells(painter: QPainter, place: QRectF, pixels: Array) -> None:
    """Each pixel as a crisp cell. They are enlarged here, since whatever shows an SVG would blur them."""
    painter.drawImage(
        place, image(pixels).scaled((place.size() * painter.device().devicePixelRatioF()).toSize())
    )


def write(
    painter: QPainter,
    place: QRectF,
    text: str,
    colour: str,
    size: float = 11,
    align: Qt.AlignmentFlag = CENTRE,
    bold: bool = False,
) -> None:
    painter.setFont(theme.figures_font(size, bold))
    painter.setPen(theme.colour(colour))
    shortened = painter.fontMetrics().elidedText(text[:300], Qt.TextElideMode.ElideRight, int(place.width()))
    painter.drawText(place, align.value | _ONE_LINE, shortened)


def text_width(painter: QPainter, text: str, size: float = 11, bold: bool = False) -> int:
    painter.setFont(theme.figures_font(size, bold))
    return painter.fontMetrics().horizontalAdvance(text[:300]) + 2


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

    outline, fill = (colour, theme.colours.card) if hollow else (outline or theme.colours.card, colour)
    painter.setPen(theme.pen(outline, 1.2 if hollow else 0.8))
    painter.setBrush(theme.colour(fill))
    painter.drawPath(QTransform(size * theme.zoom, 0, 0, size * theme.zoom, x, y).map(Symbols[symbol]))
    painter.setBrush(Qt.BrushStyle.NoBrush)


class Canvas(QWidget):
    """A widget that paints itself with `draw`, which can equally paint a file."""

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


class Key(NamedTuple):
    text: str
    colour: str = ""
    shape: str = "line"  # or "thin", "dashed", "band", "hollow", "text", or a scatter symbol
    scale: tuple[str, float] | None = None  # a colour scale's high label, and where from -1 to 1 it starts


class Legend(Canvas):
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
        x = float(px(8))
        y = self.height() / 2
        for key in self.keys:
            if x + px(40) > self.width():
                return
            if key.shape in ("line", "thin", "dashed", "band"):
                style = Qt.PenStyle.DashLine if key.shape == "dashed" else Qt.PenStyle.SolidLine
                width, alpha = {"line": (2.5, 1.0), "band": (8, 0.25)}.get(key.shape, (1.5, 1.0))
                draw_lines(painter, [[x, y, x + px(16), y]], theme.pen(key.colour, width, alpha, style))
                x += px(21)
            elif key.shape != "text":
                mark(
                    painter,
                    x + px(5),
                    y,
                    "o" if key.shape == "hollow" else key.shape,
                    key.colour,
                    9,
                    key.shape == "hollow",
                )
                x += px(14)
            x = self._text(painter, x, key.text)
            if key.scale:
                colours = theme.diverging(np.linspace(key.scale[1], 1, 64))[None]
                painter.drawImage(QRectF(x + px(4), y - px(4), px(64), px(8)), image(colours))
                x = self._text(painter, x + px(73), key.scale[0])
            x += px(12)

    def _text(self, painter: QPainter, x: float, text: str) -> float:
        width = min(text_width(painter, text), max(self.width() - x, 0))
        write(painter, QRectF(x, 0, width, self.height()), text, theme.colours.muted, align=LEFT)
        return x + width
