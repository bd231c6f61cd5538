"""A few rows in full: inputs, target, output, and right or wrong."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from nnviz.analysis import probes
from nnviz.arrays import Array
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure, tip
from nnviz.gui.kit.theme import px
from nnviz.gui.output.verdicts import Verdict, verdicts, write_mark
from nnviz.gui.plotting.canvas import Canvas, draw_lines, write

MOST_ROWS = 8


class TruthTable(Canvas):
    flipped = Signal(int)  # a row's id

    def __init__(self, editable: bool) -> None:
        super().__init__("Truth table")
        self.editable = editable
        self._chosen = 0
        self._rows = 0
        self._dataset: Dataset | None = None
        self._verdicts: list[Verdict] = []
        self.setFixedWidth(px(160))
        if editable:
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.setToolTip(tip("Click a row to flip its target."))

    @staticmethod
    def suits(dataset: Dataset) -> bool:
        """By the unedited rows, so that the plot does not move as points are drawn."""
        examples = dataset.examples
        is_small = len(examples.x) <= MOST_ROWS and len(examples.inputs) <= 3
        return is_small and len(examples.classes) == 2 and not dataset.is_canvas

    def present(self, dataset: Dataset, answers: probes.Answers | None) -> None:
        self._dataset = dataset
        self._verdicts = verdicts(dataset, answers)
        self._rows = min(len(dataset.x), MOST_ROWS)
        self.update()

    def _line(self, index: int) -> QRectF:
        """Line 0 is the heading."""
        count = self._rows + 1
        height = min(self.height() / count, px(36))
        top = max((self.height() - px(30) - count * height) / 2, 0)
        return QRectF(0, top + index * height, self.width() - px(4), height)

    def draw(self, painter: QPainter) -> None:
        dataset = self._dataset
        if not dataset:
            return
        inputs = len(dataset.examples.inputs)
        input_widths = [px(46) / inputs] * inputs
        widths = [*input_widths, px(44), px(48), px(20)]  # then the target, the output and the verdict
        edges = np.cumsum([0, *widths])

        input_names = [column.name for column in dataset.examples.inputs]
        headings = [*input_names, "Target", "Output"]
        for cell, heading in zip(_cells(self._line(0), edges), headings, strict=False):
            write(painter, cell, heading, theme.colours.muted)
        for row in range(self._rows):
            self._draw_row(painter, dataset, row, edges)

    def _draw_row(self, painter: QPainter, dataset: Dataset, row: int, edges: Array) -> None:
        line = self._line(row + 1)
        if self.hasFocus() and row == self._chosen % self._rows:
            painter.fillRect(line, theme.colour(theme.colours.tint))
        rule_y = round(line.top()) + 0.5  # the middle of a pixel, where a line is crisp
        draw_lines(painter, [[0, rule_y, line.right(), rule_y]], theme.pen(theme.colours.border))

        *input_cells, target_cell, output_cell, verdict_cell = _cells(line, edges)
        for cell, value in zip(input_cells, dataset.x[row], strict=True):
            write(painter, cell, figure(round(value, 1), 2), theme.colours.text, 13)
        target = int(dataset.y[row, 0])
        write(painter, target_cell, dataset.examples.classes[target], theme.series(target), 13, bold=True)
        if self._verdicts:
            write(painter, output_cell, self._verdicts[row].output, theme.colours.text, 13)
            write_mark(painter, verdict_cell.adjusted(px(3), 0, 0, 0), self._verdicts[row])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.editable and self._dataset and event.button() == Qt.MouseButton.LeftButton:
            for row, row_id in enumerate(self._dataset.ids[: self._rows].tolist()):
                if self._line(row + 1).contains(event.position()):
                    self.flipped.emit(row_id)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Up:
            self._chosen -= 1
        elif event.key() == Qt.Key.Key_Down:
            self._chosen += 1
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._dataset:
            row = self._chosen % self._rows
            self.flipped.emit(int(self._dataset.ids[row]))
        else:
            event.ignore()
        self.update()


def _cells(line: QRectF, edges: Array) -> list[QRectF]:
    return [QRectF(left, line.top(), right - left, line.height()) for left, right in pairwise(edges)]
