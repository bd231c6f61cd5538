"""How right the network is, where no curve or surface can show it."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from nnviz.analysis import probes
from nnviz.data.dataset import Dataset
from nnviz.gui import theme
from nnviz.gui.layout import figure, tip
from nnviz.gui.theme import px
from nnviz.gui.views import points
from nnviz.gui.views.canvas import LEFT, RIGHT, Canvas, Key, draw_lines, image, write
from nnviz.gui.views.plot import Plot, round_up


class TruthTable(Canvas):
    flipped = Signal(int)  # a row's id

    def __init__(self, editable: bool) -> None:
        super().__init__("Truth table")
        self.editable, self._chosen = editable, 0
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
        self._dataset, self._answers = dataset, answers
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
        inputs, muted = len(dataset.examples.inputs), theme.colours.muted
        edges = np.cumsum([0, *[px(56) / inputs] * inputs, px(52), px(56), px(26)])

        def cells(line: QRectF) -> list[QRectF]:
            return [
                QRectF(left, line.top(), right - left, line.height())
                for left, right in pairwise(edges)
            ]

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
                value, is_right = (
                    self._answers.outputs[row, -1],
                    dataset.encoder.classify(self._answers.outputs)[row] == y,
                )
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


class Confusion(Canvas):
    """Counts of each actual class (rows) by the class that the network chose (columns)."""

    def __init__(self) -> None:
        super().__init__("Confusion matrix")
        self.counts, self.names, self.keys = np.zeros((0, 0), int), tuple[str, ...](), list[Key]()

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
        painter.setRenderHints(
            QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing, False
        )
        painter.drawImage(box, image(theme.diverging(shares * (2 * np.eye(count) - 1), 0.6)))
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


class Agreement(Plot):
    """Predicted against actual, or a hovered neuron's histogram."""

    def __init__(self) -> None:
        super().__init__("Predicted against actual")
        self.points, self.keys, self.overlay = points.Points(self), list[Key](), self._paint
        self._histogram: probes.Distribution | None = None
        self._dataset: Dataset | None = None

    def present(
        self, dataset: Dataset, answers: probes.Answers | None, histogram: probes.Distribution | None = None
    ) -> None:
        self._histogram = histogram
        if histogram:
            margin = 0.02 * (histogram.high - histogram.low) or 1
            self.set_range(
                (histogram.low - margin, histogram.high + margin),
                (0, round_up(float(histogram.counts.max()))),
            )
            self.set_labels("Activation", "Rows")
            self.keys = [Key("What this neuron gives, over the training rows", shape="text")]
        else:
            if dataset is not self._dataset:
                self._dataset, self._span = (
                    dataset,
                    tuple(probes.bounds(dataset.examples.y.reshape(-1, 1))[0]),
                )
            name = dataset.examples.targets[0] if len(dataset.examples.targets) == 1 else "targets"
            self.set_range(self._span, self._span)
            self.set_labels(f"Actual {name}", "Predicted")
            self.keys = [
                Key("Training", theme.colours.points, "o"),
                *points.keys(dataset, True),
                Key("Perfect", theme.colours.faint, "thin"),
            ]
            rows, outputs = answers or (np.empty(0, np.intp), np.empty((0, dataset.y.shape[1])))
            self.points.show(
                dataset,
                np.repeat(rows, min(outputs.shape[1], 4)),
                dataset.y[rows, :4].ravel(),
                outputs[:, :4].ravel(),
            )
        self.refresh()

    def _paint(self, painter: QPainter) -> None:
        if self._histogram:
            low, high, counts = self._histogram
            edges, tops = self.to_pixels(
                np.linspace(low, high if high > low else low + 1, len(counts) + 1), counts
            )
            for left, right, top in zip(edges, edges[1:], tops, strict=False):
                painter.fillRect(
                    QRectF(left + 1, top, right - left - 1, self.area.bottom() - top),
                    theme.colour(theme.colours.accent, 0.8),
                )
        else:
            draw_lines(
                painter, self.shares_to_pixels(np.array([[0, 0, 1, 1]])), theme.pen(theme.colours.faint, 1.5)
            )
            self.points.paint(painter)


class Chances(Canvas):
    """A bar for each class."""

    def __init__(self) -> None:
        super().__init__("Class probabilities")
        self.values = np.zeros(10)
        self.setFixedHeight(px(78))

    def draw(self, painter: QPainter) -> None:
        width, room = self.width() / len(self.values), self.height() - px(32)
        for digit, value in enumerate(np.nan_to_num(self.values).clip(0, 1).tolist()):
            is_best = value > 0 and digit == self.values.argmax()
            bar = QRectF(digit * width + 2, px(16) + room * (1 - value), width - 4, room * value + 1)
            painter.fillRect(bar, theme.colour(theme.colours.accent if is_best else theme.colours.faint))
            write(
                painter,
                QRectF(digit * width, self.height() - px(15), width, px(15)),
                str(digit),
                theme.colours.text,
                bold=is_best,
            )
            if is_best:
                write(
                    painter,
                    QRectF(0, 0, self.width(), px(14)),
                    f"{digit}, at {value:.0%}",
                    theme.colours.accent,
                    12,
                    LEFT,
                    True,
                )
