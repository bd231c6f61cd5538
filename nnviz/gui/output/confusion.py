"""The confusion matrix, for a classification with too many inputs to plot."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from nnviz.analysis import probes
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting import colouring
from nnviz.gui.plotting.canvas import RIGHT, Canvas, Key, draw_cells, write


class _Grid(NamedTuple):
    box: QRectF
    cell_width: float
    cell_height: float
    margin: int  # on the left, for the names


class Confusion(Canvas):
    """Counts of each actual class (rows) by the class that the network chose (columns)."""

    cell_picked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__("Confusion matrix")
        self.counts = np.zeros((0, 0), int)
        self.names = tuple[str, ...]()
        self.keys = list[Key]()
        self._has_pictures = False

    def present(self, dataset: Dataset, answers: probes.Answers | None) -> None:
        self.names = dataset.examples.classes
        self._has_pictures = bool(dataset.examples.image_shape)
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if self._has_pictures else Qt.CursorShape.ArrowCursor
        )
        classes = len(self.names)
        self.counts = np.zeros((classes, classes), np.intp)
        if answers:
            self.counts = probes.confusion(dataset, answers)
            kind = "training" if dataset.is_training[answers.rows[0]] else dataset.held_out[0]
            caption = f"{len(answers.rows):,} {kind} rows: actual class down, predicted across"
            right = Key("Right", theme.colours.positive, "s")
            self.keys = [right, Key("Wrong", theme.colours.negative, "s"), Key(caption, shape="text")]
        self.update()

    def draw(self, painter: QPainter) -> None:
        if not self.names:
            return
        grid = self._grid()
        self._draw_cells(painter, grid.box)
        # Text is left out where it would be too cramped to read.
        if grid.cell_height > 10:
            self._write_names(painter, grid)
        if min(grid.cell_height, grid.cell_width) > 12:
            self._write_counts(painter, grid)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._has_pictures and event.button() == Qt.MouseButton.LeftButton:
            grid = self._grid()
            inside = event.position() - grid.box.topLeft()
            cell = int(inside.y() // grid.cell_height), int(inside.x() // grid.cell_width)
            if all(0 <= index < len(self.names) for index in cell):
                self.cell_picked.emit(*cell)

    def _grid(self) -> _Grid:
        classes = len(self.names)
        longest_name = max(map(len, self.names))
        margin = min(px(12 + 6.5 * longest_name), self.width() // 4)  # a letter is about 6.5 wide
        cell_height = min((self.height() - px(22)) / classes, px(90))
        widest_cell = max(1.5 * cell_height, margin)
        cell_width = min((self.width() - margin - px(6)) / classes, widest_cell)
        width = cell_width * classes
        height = cell_height * classes
        left = (self.width() - width + margin) / 2
        top = (self.height() - px(18) - height) / 2
        return _Grid(QRectF(left, top, width, height), cell_width, cell_height, margin)

    def _draw_cells(self, painter: QPainter, box: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        draw_cells(painter, box, colouring.confusion(self.counts))
        painter.setPen(theme.pen(theme.colours.border))
        painter.drawRect(box)

    def _write_names(self, painter: QPainter, grid: _Grid) -> None:
        box = grid.box
        for index, name in enumerate(self.names):
            top = box.top() + index * grid.cell_height
            beside_row = QRectF(box.left() - grid.margin, top, grid.margin - px(5), grid.cell_height)
            write(painter, beside_row, name, theme.colours.muted, align=RIGHT)
            left = box.left() + index * grid.cell_width
            below_column = QRectF(left, box.bottom() + 1, grid.cell_width, px(16))
            write(painter, below_column, name, theme.colours.muted)

    def _write_counts(self, painter: QPainter, grid: _Grid) -> None:
        size = 14 if grid.cell_height > px(36) else 10
        for actual, chosen in np.argwhere(self.counts).tolist():
            left = grid.box.left() + chosen * grid.cell_width
            top = grid.box.top() + actual * grid.cell_height
            place = QRectF(left - px(4), top, grid.cell_width + px(8), grid.cell_height)
            count = str(self.counts[actual, chosen])
            write(painter, place, count, theme.colours.ink, size, bold=actual == chosen)
