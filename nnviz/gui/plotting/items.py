"""A plot's axes and curves."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QTransform
from PySide6.QtWidgets import QGraphicsItem

from nnviz.arrays import Array
from nnviz.data import dates
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.ranges import round_up

CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache


class Axis(pg.AxisItem):  # type: ignore[misc]
    """Few, round ticks. In log mode the values are already logarithms."""

    is_log = False
    is_whole = False
    is_date = False  # the values are days since 1970

    def boundingRect(self) -> QRectF:
        """Wide enough for the labels at either end, which pyqtgraph would leave out."""
        bounds = QRectF(super().boundingRect())
        if self.orientation == "left":
            return bounds.adjusted(0, -px(8), 0, px(8))
        return bounds.adjusted(-px(40), 0, px(40), 0)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        room_for_label = (
            max(px(26), size / 12) if self.orientation == "left" else px(90 if self.is_date else 64)
        )
        intervals = max(size / room_for_label, 2.5)
        spacing = round_up(abs(high - low) / intervals)
        if self.is_whole or (self.is_log and abs(high - low) >= 1):
            spacing = max(spacing, 1)
        slack = 1e-9  # so that a rounding error does not lose the tick at either end
        first = math.ceil(min(low, high) / spacing - slack)
        last = math.floor(max(low, high) / spacing + slack)
        ticks = [n * spacing for n in range(first, last + 1)]
        return [(spacing, ticks)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.is_log:
            return [figure(10.0 ** min(max(value, -300), 300)) for value in values]
        if self.is_date and self.orientation == "bottom":
            return [dates.as_text(value)[5 if spacing < 1 else 0 :] for value in values]
        if self.is_date:
            return [dates.as_text(round(value))[2:] for value in values]
        largest = max([spacing, *map(abs, values)])
        digits_to_differ = 1 + math.ceil(math.log10(largest / spacing))
        digits = max(3, digits_to_differ)
        if 1e5 <= largest < 1e9:  # in full, they would run into the axis's name, or off its end
            unit, letter = (1e3, "k") if largest < 1e6 else (1e6, "M")
            return [figure(value / unit, digits) + letter if value else "0" for value in values]
        return [figure(value, digits) for value in values]


def style_axis(axis: Axis) -> None:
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
