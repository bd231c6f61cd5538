"""Three small charts across the layers, on log axes: activations, gradients and updates."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from nnviz.arrays import Array
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure, tip
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.canvas import RIGHT, Canvas, draw_lines, mark, segments_of, write
from nnviz.gui.plotting.ranges import decades

TITLES = ("Activations", "Gradients", "Update ÷ weight")
FLOOR = 1e-38  # float32's smallest, where a 0 is drawn


class SpreadCharts(Canvas):
    def __init__(self) -> None:
        super().__init__("Spread by layer")
        self.setToolTip(
            tip(
                "For each layer: the standard deviation of its outputs, the root mean square of its weights' "
                "gradients, and the next update's size over the weights', for which 0.001 is usual."
            )
        )
        self.now: list[Array] = []  # for each chart, a number for each layer
        self.first: list[Array] = []  # the same at step 0

    def draw(self, painter: QPainter) -> None:
        width = self.width() / len(TITLES)
        for index, title in enumerate(TITLES):
            panel = QRectF(index * width + px(50), px(24), width - px(58), self.height() - px(46))
            write(
                painter,
                QRectF(panel.left() - px(20), 0, panel.width() + px(28), px(18)),
                title,
                theme.colours.text,
                bold=True,
            )
            under = QRectF(index * width, panel.bottom() + px(5), px(44), px(15))
            write(painter, under, "Layer", theme.colours.muted, align=RIGHT)
            if index < len(self.now) and panel.height() > 10:
                first = self.first[index] if self.first else self.now[index]
                self._chart(painter, panel, self.now[index], first)

    def _chart(self, painter: QPainter, panel: QRectF, now: Array, first: Array) -> None:
        low, high = decades(*(np.log10(values[values > FLOOR]) for values in (now, first)))
        stride = math.ceil((high - low) / max(panel.height() // px(24), 1))
        low = high - stride * math.ceil((high - low) / stride)

        def down(logarithms: Array) -> Array:
            return np.asarray(
                panel.top() + (high - logarithms.clip(low, high)) / (high - low) * panel.height()
            )

        for power in range(int(low), int(high) + 1, stride):
            y = round(float(down(np.array(power)))) + 0.5
            draw_lines(painter, [[panel.left(), y, panel.right(), y]], theme.pen(theme.colours.border))
            beside = QRectF(panel.left() - px(50), y - px(7), px(45), px(14))
            write(painter, beside, figure(10.0**power), theme.colours.muted, align=RIGHT)
        slot = panel.width() / len(now)
        x = panel.left() + (np.arange(len(now)) + 0.5) * slot
        for values, colour, style in (
            (first, theme.colours.faint, Qt.PenStyle.DashLine),
            (now, theme.colours.accent, Qt.PenStyle.SolidLine),
        ):
            if len(values) == len(x):
                self._curve(painter, x, down(np.log10(np.maximum(values, FLOOR))), colour, style)
        every = math.ceil(px(20) / slot)
        for index in range(0, len(now), every):
            place = QRectF(x[index] - px(12), panel.bottom() + px(5), px(24), px(15))
            write(painter, place, str(index + 1), theme.colours.muted)

    def _curve(self, painter: QPainter, x: Array, y: Array, colour: str, style: Qt.PenStyle) -> None:
        segments = segments_of(x, y)
        draw_lines(painter, segments[np.isfinite(segments).all(axis=1)], theme.pen(colour, 1.8, style=style))
        if len(x) <= 10:
            for across, down in zip(x[np.isfinite(y)].tolist(), y[np.isfinite(y)].tolist(), strict=True):
                mark(painter, across, down, "o", colour, 6)
