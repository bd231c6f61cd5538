"""An autoencoder's map: where its two-unit layer puts each row."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from nnviz.analysis import maps, probes
from nnviz.arrays import Array
from nnviz.data.examples import Examples
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.canvas import Canvas, draw_lines, text_width, write

MOST_NAMED = 20


class CodeMap(Canvas):
    pointed = Signal(float, float)

    def __init__(self) -> None:
        super().__init__("Map of the data")
        self.setMouseTracking(True)
        self._places: Array = np.zeros((0, 2))
        self._groups: Array = np.zeros(0, int)
        self._names: tuple[str, ...] = ()
        self._bounds: Array = np.array([[-1.0, 1.0]] * 2)

    def present(self, examples: Examples, chart: maps.Chart) -> None:
        self._places = np.nan_to_num(chart.places.astype(np.float64))
        self._names = examples.group_names
        groups = np.zeros(len(chart.rows)) if examples.groups is None else examples.groups[chart.rows, 0]
        self._groups = groups.astype(int)
        self._bounds = probes.bounds(np.quantile(self._places, np.linspace(0.005, 0.995, 9), axis=0))
        self.update()

    def draw(self, painter: QPainter) -> None:
        (left, right), (bottom, top) = self._bounds
        x = (self._places[:, 0] - left) / (right - left) * self.width()
        y = (top - self._places[:, 1]) / (top - bottom) * self.height()
        dots = np.column_stack([x - px(1.5), y, x + px(1.5), y])
        present = np.unique(self._groups).tolist()
        for group in present:
            draw_lines(painter, dots[self._groups == group], theme.pen(theme.series(group), 3, 0.7))
        tags: list[QRectF] = []
        for group in present if 0 < len(self._names) <= MOST_NAMED else ():
            name = self._names[group][:14]
            tag = QRectF(0, 0, text_width(painter, name, 13, True) + px(8), px(18))
            tag.moveCenter(QPointF(*np.median(np.column_stack([x, y])[self._groups == group], axis=0)))
            while any(map(tag.intersects, tags)):
                tag.translate(0, px(4))
            tags.append(tag)
            painter.setPen(theme.pen(theme.series(group), 1.5))
            painter.setBrush(theme.colour(theme.colours.card, 0.9))
            painter.drawRoundedRect(tag, px(5), px(5))
            write(painter, tag, name, theme.colours.text, 13, bold=True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        (left, right), (bottom, top) = self._bounds
        x = left + event.position().x() / self.width() * (right - left)
        self.pointed.emit(x, top - event.position().y() / self.height() * (top - bottom))
