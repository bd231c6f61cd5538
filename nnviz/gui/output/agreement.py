"""The plot for a regression with too many inputs to draw."""

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QPainter

from nnviz.analysis import probes
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.plotting import points
from nnviz.gui.plotting.canvas import Key, draw_lines, mark
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import Range, round_up

MOST_TARGETS = 4


class Agreement(Plot):
    """Predicted against actual, or a hovered neuron's histogram."""

    row_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Predicted against actual")
        self.points = points.Points(self)
        self.keys = list[Key]()
        self.overlay = self._paint
        self._histogram: probes.Distribution | None = None
        self.marked_row: int | None = None
        self._rows = np.empty(0, np.intp)  # of each point
        self._places = np.empty((2, 0))
        self.clicked.connect(self._pick)
        self._dataset: Dataset | None = None
        self._span: Range = (0, 1)  # of the data set's targets

    def present(
        self, dataset: Dataset, answers: probes.Answers | None, histogram: probes.Distribution | None = None
    ) -> None:
        self._histogram = histogram
        if histogram:
            self._present_histogram(histogram)
        else:
            self._present_answers(dataset, answers)
        self.refresh()

    def _present_histogram(self, histogram: probes.Distribution) -> None:
        margin = 0.02 * (histogram.high - histogram.low)
        if margin == 0:
            margin = 1
        tallest = round_up(float(histogram.counts.max()))
        self.set_range((histogram.low - margin, histogram.high + margin), (0, tallest))
        self.set_labels("Activation", "Rows")
        self.keys = [Key("What this neuron gives, over the training rows", shape="text")]

    def _present_answers(self, dataset: Dataset, answers: probes.Answers | None) -> None:
        if dataset is not self._dataset:
            self.set_frame(None)
            self._dataset = dataset
            all_targets = dataset.examples.y.reshape(-1, 1)
            self._span = tuple(probes.bounds(all_targets)[0])
        self.set_range(self._span, self._span)
        names = dataset.examples.targets
        x_label = f"Actual {names[0]}" if len(names) == 1 else "Actual targets"
        self.set_labels(x_label, "Predicted")
        self.keys = [
            Key("Training", theme.colours.points, "o"),
            *points.keys(dataset, with_test=True),
            Key("Perfect", theme.colours.faint, "thin"),
        ]
        if answers is None:
            answers = probes.Answers(np.empty(0, np.intp), np.empty((0, dataset.y.shape[1])))
        if 0 < len(answers.rows) < len(dataset.x):
            self.keys.append(Key(f"{len(answers.rows):,} of the {len(dataset.x):,} rows", shape="text"))
        actual = dataset.y[answers.rows, :MOST_TARGETS]
        predicted = answers.outputs[:, :MOST_TARGETS]
        row_of_point = np.repeat(answers.rows, predicted.shape[1])  # a point for each target
        self.points.show(dataset, row_of_point, actual.ravel(), predicted.ravel())
        self._rows = row_of_point
        self._places = np.array([actual.ravel(), predicted.ravel()])

    def _pick(self, x: float, y: float) -> None:
        offsets = np.transpose(self.to_pixels(*self._places)) - self.to_pixels(x, y)
        distances = np.hypot(*offsets.T)
        if np.isfinite(distances).any():
            self.row_picked.emit(int(self._rows[np.nanargmin(distances)]))

    def _paint(self, painter: QPainter) -> None:
        if self._histogram:
            self._paint_bars(painter, self._histogram)
        else:
            diagonal = self.shares_to_pixels(np.array([[0, 0, 1, 1]]), self.home)
            draw_lines(painter, diagonal, theme.pen(theme.colours.faint, 1.5))
            self.points.paint(painter)
            for x, y in self._places.T[self._rows == self.marked_row]:
                mark(painter, *self.to_pixels(x, y), "o", theme.colours.text, 13)

    def _paint_bars(self, painter: QPainter, histogram: probes.Distribution) -> None:
        low = histogram.low
        high = histogram.high if histogram.high > low else low + 1
        bin_edges = np.linspace(low, high, len(histogram.counts) + 1)
        edges, tops = self.to_pixels(bin_edges, histogram.counts)
        bottom = self.area.bottom()
        colour = theme.colour(theme.colours.accent, 0.8)
        for left, right, top in zip(edges, edges[1:], tops, strict=False):
            painter.fillRect(QRectF(left + 1, top, right - left - 1, bottom - top), colour)
