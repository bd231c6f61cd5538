"""The confusion matrix, for a classification with too many inputs to plot."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from nnviz.analysis import probes
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.canvas import RIGHT, Canvas, Key, draw_cells, write


class Confusion(Canvas):
    """Counts of each actual class (rows) by the class that the network chose (columns)."""

    def __init__(self) -> None:
        super().__init__("Confusion matrix")
        self.counts = np.zeros((0, 0), int)
        self.names = tuple[str, ...]()
        self.keys = list[Key]()

    def present(self, dataset: Dataset, answers: probes.Answers | None) -> None:
        self.names = names = dataset.examples.classes
        pairs = np.empty(0, np.intp)
        if answers:
            pairs = dataset.y[answers.rows, 0].astype(np.intp) * len(names) + dataset.encoder.classify(
                answers.outputs
            )
            rows = f"{len(pairs):,} {'test' if dataset.is_test[answers.rows[0]] else 'training'} rows"
            self.keys = [Key(f"{rows}: actual class down, predicted across", shape="text")]
        self.counts = np.bincount(pairs, minlength=len(names) ** 2).reshape(len(names), -1)
        self.update()

    def draw(self, painter: QPainter) -> None:
        if not (count := len(self.names)):
            return
        margin = min(px(12 + 6.5 * max(map(len, self.names))), self.width() // 4)
        high = min((self.height() - px(22)) / count, px(90))
        wide = min((self.width() - margin - px(6)) / count, max(1.5 * high, margin))
        box = QRectF(
            (self.width() - wide * count + margin) / 2,
            (self.height() - px(18) - high * count) / 2,
            wide * count,
            high * count,
        )
        shares = np.sqrt(self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        draw_cells(painter, box, theme.diverging(shares * (2 * np.eye(count) - 1), 0.6))
        painter.setPen(theme.pen(theme.colours.border))
        painter.drawRect(box)
        for index, name in enumerate(self.names if high > 10 else ()):
            write(
                painter,
                QRectF(box.left() - margin, box.top() + index * high, margin - px(5), high),
                name,
                theme.colours.muted,
                align=RIGHT,
            )
            write(
                painter,
                QRectF(box.left() + index * wide, box.bottom() + 1, wide, px(16)),
                name,
                theme.colours.muted,
            )
        for actual, chosen in np.argwhere(self.counts * (min(high, wide) > 12)).tolist():
            cell = QRectF(box.left() + chosen * wide - px(4), box.top() + actual * high, wide + px(8), high)
            write(
                painter,
                cell,
                str(self.counts[actual, chosen]),
                theme.colours.text,
                14 if high > px(36) else 10,
                bold=actual == chosen,
            )
