"""A few rows in full: inputs, target, output, and right or wrong."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from nnviz.analysis import probes
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure, tip
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.canvas import Canvas, draw_lines, write


class TruthTable(Canvas):
    flipped = Signal(int)  # a row's id

    def __init__(self, editable: bool) -> None:
        super().__init__("Truth table")
        self.editable = editable
        self._chosen = 0
        self._dataset: Dataset | None = None
        self._answers: probes.Answers | None = None
        self.setFixedWidth(px(196))
        if editable:
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.setToolTip(tip("Click a row to flip its target."))

    @staticmethod
    def suits(dataset: Dataset) -> bool:
        return len(dataset.x) <= 8 and len(dataset.examples.classes) == 2 and dataset.x.shape[1] <= 3

    def present(self, dataset: Dataset, answers: probes.Answers | None) -> None:
        self._dataset = dataset
        self._answers = answers
        self.update()

    def _line(self, index: int) -> QRectF:
        """Line 0 is the heading."""
        count = len(self._dataset.x) + 1 if self._dataset else 1
        height = min(self.height() / count, px(36))
        return QRectF(
            0,
            max((self.height() - px(30) - count * height) / 2, 0) + index * height,
            self.width() - px(4),
            height,
        )

    def draw(self, painter: QPainter) -> None:
        if not (dataset := self._dataset):
            return
        inputs = len(dataset.examples.inputs)
        muted = theme.colours.muted
        edges = np.cumsum([0, *[px(56) / inputs] * inputs, px(52), px(56), px(26)])

        def cells(line: QRectF) -> list[QRectF]:
            return [QRectF(left, line.top(), right - left, line.height()) for left, right in pairwise(edges)]

        for cell, name in zip(
            cells(self._line(0)),
            [*(c.name for c in dataset.examples.inputs), "Target", "Output"],
            strict=False,
        ):
            write(painter, cell, name, muted)
        for row, (x, y) in enumerate(zip(dataset.x, dataset.y[:, 0].astype(int), strict=True)):
            line = self._line(row + 1)
            if self.hasFocus() and row == self._chosen % len(dataset.x):
                painter.fillRect(line, theme.colour(theme.colours.tint))
            draw_lines(
                painter,
                [[0, round(line.top()) + 0.5, line.right(), round(line.top()) + 0.5]],
                theme.pen(theme.colours.border),
            )
            *lefts, target, output, verdict = cells(line)
            for cell, value in zip(lefts, x, strict=True):
                write(painter, cell, figure(round(value, 1), 2), theme.colours.text, 13)
            write(painter, target, dataset.examples.classes[y], theme.series(y), 13, bold=True)
            if self._answers:
                value = self._answers.outputs[row, -1]
                is_right = dataset.encoder.classify(self._answers.outputs)[row] == y
                write(
                    painter,
                    output,
                    f"{value:.3f}" if abs(value) < 10 else figure(value, 2),
                    theme.colours.text,
                    13,
                )
                write(
                    painter,
                    verdict,
                    "✓" if is_right else "✗",
                    theme.colours.second if is_right else theme.series(7),
                    15,
                    bold=True,
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.editable and self._dataset and event.button() == Qt.MouseButton.LeftButton:
            for row, row_id in enumerate(self._dataset.ids.tolist()):
                if self._line(row + 1).contains(event.position()):
                    self.flipped.emit(row_id)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._chosen += {Qt.Key.Key_Up.value: -1, Qt.Key.Key_Down.value: 1}.get(event.key(), 0)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._dataset:
            self.flipped.emit(int(self._dataset.ids[self._chosen % len(self._dataset.x)]))
        self.update()
