"""The large plot for data with one or two inputs: a curve through the points, or a surface under them."""

import numpy as np
from PySide6.QtGui import QPainter

from nnviz.analysis import probes
from nnviz.arrays import Array
from nnviz.data.dataset import Dataset
from nnviz.experiment import View
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure
from nnviz.gui.plotting import colouring, points
from nnviz.gui.plotting.canvas import Key, draw_lines, image, segments_of
from nnviz.gui.plotting.geometry import contour
from nnviz.gui.plotting.plot import Plot, Range, round_up

MOST_CURVES = 10


def heights(dataset: Dataset, y: Array) -> Array:
    """Where targets stand on a curve's plot. Many classes stand in rows between 0 and 1."""
    classes = len(dataset.examples.classes)
    low = dataset.encoder.negative
    return low + y * (1 - low) / (classes - 1) if classes else y


def vertical_range(dataset: Dataset) -> Range:
    low, high = probes.bounds(heights(dataset, dataset.examples.y).reshape(-1, 1))[0]
    return low - 0.08 * (high - low), high + 0.08 * (high - low)


class FitPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Output")
        self.points = points.Points(self)
        self.keys = list[Key]()
        self._pointed: object = None
        self.underlay = self._paint_under
        self.overlay = self._paint_over
        self._curves: list[tuple[Array, str, float]] = []  # segments in the data's units, and their pen
        self._surface: Array | None = None
        self._lines = np.empty((0, 4)), 1.0, 1.0
        self._mesh = np.empty((0, 4))

    def present(self, dataset: Dataset, view: View, look: probes.Field | probes.Warp | None) -> None:
        self._curves = []
        self._surface = None
        self._mesh = np.empty((0, 4))
        self.set_grid(len(dataset.examples.inputs) == 1)
        if isinstance(look, probes.Warp):
            self._warp(dataset, look)
        elif len(dataset.examples.inputs) == 1:
            self._curve(dataset, view, look)
        else:
            self._plane(dataset, view, look)
        self.refresh()

    def _place_points(self, dataset: Dataset, view: View) -> None:
        if (dataset, view.test_points) != self._pointed:
            self._pointed = (dataset, view.test_points)
            self._bounds = probes.bounds(dataset.examples.x)
            self._vertical = vertical_range(dataset)
            rows = points.shown_rows(dataset, view.test_points)
            if len(dataset.examples.inputs) == 2:
                self.points.show(dataset, rows, dataset.x[rows, 0], dataset.x[rows, 1], by_value=True)
            else:
                y = heights(dataset, dataset.y[rows, :MOST_CURVES])
                rows = np.repeat(rows, y.shape[1])
                self.points.show(dataset, rows, dataset.x[rows, 0], y.ravel())

    def _curve(self, dataset: Dataset, view: View, field: probes.Field | None) -> None:
        self._place_points(dataset, view)
        encoder = dataset.encoder
        across = tuple(self._bounds[0])
        low, high = self._vertical
        names = ["Network"]
        colours = [theme.colours.accent]
        if encoder.units > 1:
            names = list(encoder.output_names[:MOST_CURVES])
            colours = list(map(theme.series, range(MOST_CURVES)))
        label = encoder.targets[0] if len(encoder.targets) == 1 and not encoder.classes else "Output"
        extra = [Key("Data", theme.colours.points, "o")] * (not encoder.classes) + points.keys(
            dataset, view.test_points
        )
        if field:
            x = np.linspace(across[0], across[1], field.side)
            if field.neuron:
                names = [_name(field.neuron)]
                colours = [theme.colours.accent]
                label = "Activation"
                reach = round_up(float(np.nan_to_num(np.abs(field.values).max())) or 1)
                low = min(low, -reach if field.values.min() < 0 else 0)
                high = max(high, reach)
            if field.pieces is not None:
                low, high = low - 0.6 * (high - low), high + 0.6 * (high - low)
                pieces = field.pieces[::2, :-1].T[np.argsort(-np.ptp(field.pieces[:, :-1], axis=0))[:24]]
                self._curves += [
                    (segments_of(x[::2], piece), theme.series(i + 2), 1.3) for i, piece in enumerate(pieces)
                ]
                self._curves.append(
                    (segments_of(x[[0, -1]], field.pieces[[0, -1], -1]), theme.colours.faint, 1.3)
                )
                extra = [
                    Key("Weighted units", theme.series(2), "thin"),
                    Key("Bias", theme.colours.faint, "thin"),
                    *extra,
                ]
            for values, colour in zip(field.values.T, colours, strict=False):
                self._curves += [
                    (segments_of(x, values), theme.colours.card, 5.5),
                    (segments_of(x, values), colour, 3),
                ]
        self.keys = [*(Key(name[:24], colour) for name, colour in zip(names, colours, strict=False)), *extra]
        self.set_labels(encoder.inputs[0].name, label)
        self.set_range(across, (low, high))

    def _plane(self, dataset: Dataset, view: View, field: probes.Field | None) -> None:
        self._place_points(dataset, view)
        self.set_labels(*(column.name for column in dataset.examples.inputs))
        self.set_range(tuple(self._bounds[0]), tuple(self._bounds[1]))
        self.keys = points.keys(dataset, view.test_points)
        if dataset.examples.classes:
            self.keys.append(Key("Boundary", theme.colours.text, "thin"))
        else:
            low, high, start = colouring.target_scale(dataset.examples)
            self.keys.insert(
                0,
                Key(
                    f"{dataset.examples.targets[0][:24]}:  {figure(low)}",
                    shape="text",
                    scale=(figure(high), start),
                ),
            )
        if field and field.neuron:
            values = field.values.reshape(field.side, field.side)
            reach = float(np.abs(values).max()) or 1
            self._surface = theme.diverging(values[::-1] / reach, 0.7)
            self._lines = (contour(values, 0), 1, 0.5)
            self.keys = [
                Key(f"{_name(field.neuron)}:  {figure(-reach)}", shape="text", scale=(figure(reach), -1))
            ]
        elif field:
            outputs = field.values.reshape(field.side, field.side, -1)
            self._surface = colouring.surface(dataset, outputs, view.hard_boundaries)
            width, opacity = (1.5, 0.75) if dataset.examples.classes else (1, 0.3)
            self._lines = colouring.boundaries(dataset, outputs), width, opacity

    def _warp(self, dataset: Dataset, warp: probes.Warp) -> None:
        self._pointed = None
        self._mesh = segments_of(warp.lines[..., 0], warp.lines[..., 1])
        self.points.show(dataset, warp.rows, warp.points[:, 0], warp.points[:, 1], by_value=True)
        everything = warp.lines.reshape(-1, 2)
        steps = np.array([round_up(float(extent) / 6 or 0.1) for extent in np.ptp(everything, axis=0)])
        low = np.floor(everything.min(axis=0) / steps - 0.05) * steps
        high = np.ceil(everything.max(axis=0) / steps + 0.05) * steps
        self.set_range((low[0], high[0]), (low[1], high[1]))
        self.set_labels(*(("Main direction", "Second direction") if warp.projected else ("Unit 1", "Unit 2")))
        self.keys = [*points.keys(dataset, True), Key("The input grid, warped", theme.colours.faint, "thin")]

    def _paint_under(self, painter: QPainter) -> None:
        if self._surface is not None:
            self.fill(painter, image(self._surface))

    def _paint_over(self, painter: QPainter) -> None:
        if self._surface is not None:
            draw_lines(
                painter,
                self.shares_to_pixels(self._lines[0]),
                theme.pen(theme.colours.text, *self._lines[1:]),
            )
        draw_lines(painter, self.segments_to_pixels(self._mesh), theme.pen(theme.colours.faint))
        self.points.paint(painter)
        painter.setClipRect(self.area.toRect())
        for segments, colour, width in self._curves:
            draw_lines(painter, self.segments_to_pixels(segments), theme.pen(colour, width, joined=True))


def _name(neuron: probes.Neuron) -> str:
    return f"Layer {neuron[0] + 1}, unit {neuron[1] + 1}"
