"""The plot for a regression with too many inputs to draw."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from nnviz.analysis import probes
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.plotting import points
from nnviz.gui.plotting.canvas import Key, draw_lines
from nnviz.gui.plotting.plot import Plot, round_up


class Agreement(Plot):
    """Predicted against actual, or a hovered neuron's histogram."""

    def __init__(self) -> None:
        super().__init__("Predicted against actual")
        self.points = points.Points(self)
        self.keys = list[Key]()
        self.overlay = self._paint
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
                self._dataset = dataset
                self._span = tuple(probes.bounds(dataset.examples.y.reshape(-1, 1))[0])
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
