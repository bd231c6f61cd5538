"""The large plot for data with one or two inputs: a curve through the points, or a surface under them."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QRegion

from nnviz.analysis import probes
from nnviz.analysis.flow import Flow
from nnviz.arrays import Array
from nnviz.data.dataset import Dataset
from nnviz.data.examples import DATE
from nnviz.experiment import View
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure
from nnviz.gui.kit.theme import px
from nnviz.gui.output import verdicts
from nnviz.gui.plotting import colouring, points
from nnviz.gui.plotting.canvas import ColourScale, Key, draw_lines, image, mark, segments_of
from nnviz.gui.plotting.geometry import contour
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import Frame, Range, including, round_up, widened

UNBOUNDED = np.array([[-np.inf, np.inf]] * 2)
MOST_CURVES = 10
MOST_PIECES = 24
BEYOND_THE_DATA = 0.08
MOST_UNLIKE = 3  # inputs whose spans differ by more are in other units, and so get their own scales


class _Curve(NamedTuple):
    segments: Array  # in the data's units
    colour: str
    width: float


class _Contours(NamedTuple):
    segments: Array  # from 0 to 1 across the plot
    width: float
    opacity: float


def _with_room_for(span: Range, activations: Array) -> Range:
    low, high = span
    largest = float(np.nan_to_num(np.abs(activations).max()))
    reach = round_up(largest or 1)
    lowest = -reach if activations.min() < 0 else 0
    return min(low, lowest), max(high, reach)


class FitPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Output")
        self.points = points.Points(self)
        self.keys = list[Key]()
        self._pointed: object = None  # what the points were last placed for
        self.plotItem.layout.setContentsMargins(0, px(6), px(14), 0)  # its last tick is never at the edge
        self.draws_at_pointer = False  # the probe comes with the next snapshot
        self.underlay = self._paint_under
        self.overlay = self._paint_over
        self._curves: list[_Curve] = []
        self._surface: Array | None = None
        self._contours = _Contours(np.empty((0, 4)), width=1, opacity=1)
        self._mesh = np.empty((0, 4))
        self._extent: Frame = self.home  # of the surface
        self._data: Frame | None = None  # what lies outside it is shaded
        self._flow: Flow | None = None
        self.is_warped = False
        self._shows_output = False
        self._dataset: Dataset | None = None
        self.verdicts: list[verdicts.Verdict] = []

    def show_flow(self, flow: Flow | None) -> None:
        self._flow = flow if self._shows_output else None

    def present(self, dataset: Dataset, view: View, look: probes.Field | probes.Warp | None) -> None:
        self._dataset = dataset
        self._curves = []
        self._surface = None
        self._mesh = np.empty((0, 4))
        self.is_warped = isinstance(look, probes.Warp)
        self._shows_output = isinstance(look, probes.Field) and not look.neuron
        if dataset.is_empty and not self.is_warped:
            look = None  # an empty canvas should look empty
        self.set_grid(len(dataset.examples.inputs) == 1 or dataset.is_empty)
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
            units = [*(each.unit for each in dataset.examples.inputs), ""]
            for side, unit in zip(("bottom", "left"), units, strict=False):
                self.axes[side].is_date = unit == DATE
                self.axes[side].picture = None
            self._bounds = probes.bounds(dataset.examples.x)
            self._data_bounds = UNBOUNDED if dataset.is_canvas else probes.bounds(dataset.x)
            self._vertical = points.vertical_range(dataset)
            rows = points.shown_rows(dataset, view.test_points)
            if len(dataset.examples.inputs) == 2:
                self.points.show(dataset, rows, dataset.x[rows, 0], dataset.x[rows, 1], by_value=True)
            else:
                y = points.heights(dataset, dataset.y[rows, :MOST_CURVES])
                rows = np.repeat(rows, y.shape[1])
                self.points.show(dataset, rows, dataset.x[rows, 0], y.ravel())

    def _curve(self, dataset: Dataset, view: View, field: probes.Field | None) -> None:
        self._place_points(dataset, view)
        left, right = self._bounds[0]
        self.has_equal_axes = False
        self._data = (tuple(self._data_bounds[0]), (-np.inf, np.inf))
        vertical = self._vertical
        curve_keys = _curve_keys(dataset, field)
        self.keys = list(curve_keys)
        if field:
            x = np.linspace(field.extent[0, 0], field.extent[0, 1], field.side)
            if field.neuron:
                vertical = _with_room_for(vertical, field.values)
            if field.pieces is not None:
                vertical = widened(vertical, 0.6)
                self._add_pieces(x, field.pieces)
            for values, key in zip(field.values.T, curve_keys, strict=False):
                segments = segments_of(x, values)
                self._curves.append(_Curve(segments, theme.colours.card, 5.5))  # a halo, over the points
                self._curves.append(_Curve(segments, key.colour, 3))
        if not dataset.encoder.classes:
            self.keys.append(Key("Data", theme.colours.points, "o"))
        self.keys += points.keys(dataset, view.test_points)
        if view.frame and not dataset.is_canvas:
            self.keys.append(Key("Beyond the data", theme.colours.faint, "band"))
        self.set_labels(dataset.encoder.inputs[0].name, _vertical_label(dataset, field))
        self.set_range(widened((left, right), BEYOND_THE_DATA), vertical)

    def _add_pieces(self, x: Array, pieces: Array) -> None:
        """The weighted units that vary most, through every other point, and the bias as a level line."""
        units = pieces[:, :-1]
        bias = pieces[:, -1]
        most_varied_first = np.argsort(-np.ptp(units, axis=0))
        for unit in most_varied_first[:MOST_PIECES].tolist():
            segments = segments_of(x[::2], units[::2, unit])
            self._curves.append(_Curve(segments, theme.of_unit(unit), 1.6))
        ends = [0, -1]
        self._curves.append(_Curve(segments_of(x[ends], bias[ends]), theme.colours.faint, 1.3))
        self.keys.append(Key("Weighted units", theme.of_unit(0), "thin"))
        self.keys.append(Key("Bias", theme.colours.faint, "thin"))

    def _plane(self, dataset: Dataset, view: View, field: probes.Field | None) -> None:
        self._place_points(dataset, view)
        across, up = dataset.examples.inputs
        self.set_labels(across.name, up.name)
        spans = np.ptp(self._bounds, axis=1)
        self.has_equal_axes = bool(spans.max() < MOST_UNLIKE * spans.min())
        self._data = (tuple(self._data_bounds[0]), tuple(self._data_bounds[1]))
        self.set_range(tuple(self._bounds[0]), tuple(self._bounds[1]))
        self.keys = _plane_keys(dataset, view)
        if field:
            self._extent = (tuple(field.extent[0]), tuple(field.extent[1]))
        if field and field.neuron:
            self._neuron_surface(field, field.neuron)
        elif field:
            self._output_surface(dataset, view, field)

    def _neuron_surface(self, field: probes.Field, neuron: probes.Neuron) -> None:
        values = field.values.reshape(field.side, field.side)
        reach = float(np.abs(values).max()) or 1
        self._surface = theme.diverging(values[::-1] / reach, 0.7, theme.colours.paper)
        self._contours = _Contours(contour(values, 0), width=1, opacity=0.5)
        self.keys = [_scale_key(_name(neuron), -reach, reach, start=-1)]

    def _output_surface(self, dataset: Dataset, view: View, field: probes.Field) -> None:
        outputs = field.values.reshape(field.side, field.side, -1)
        self._surface = colouring.surface(dataset, outputs, view.hard_boundaries)
        segments = colouring.boundaries(dataset, outputs)
        if dataset.examples.classes:
            self._contours = _Contours(segments, width=1.5, opacity=0.75)
        else:
            self._contours = _Contours(segments, width=1, opacity=0.3)

    def _warp(self, dataset: Dataset, warp: probes.Warp) -> None:
        self._pointed = None
        self._data = None
        self.has_equal_axes = False
        self._mesh = segments_of(warp.lines[..., 0], warp.lines[..., 1])
        self.points.show(dataset, warp.rows, warp.points[:, 0], warp.points[:, 1], by_value=True)
        across = _round_range(warp.lines[..., 0])
        up = _round_range(warp.lines[..., 1])
        self.set_range(across, up)
        if warp.projected:
            self.set_labels("Main direction", "Second direction")
        else:
            self.set_labels("Unit 1", "Unit 2")
        self.keys = points.keys(dataset, with_test=True)
        self.keys.append(Key("The input grid, warped", theme.colours.faint, "thin"))

    def _paint_under(self, painter: QPainter) -> None:
        if self._surface is not None:
            self.fill(painter, image(self._surface), self._extent)
        if self._data:
            self._shade_outside(painter, self._data)

    def _shade_outside(self, painter: QPainter, data: Frame) -> None:
        """Out there, the network is only guessing."""
        across, up = (np.clip(span, *shown) for span, shown in zip(data, self.ranges, strict=True))
        area = self.area.toRect()
        inside = self.place_of((tuple(across), tuple(up)))
        is_plane = self._surface is not None
        veil = theme.colour(theme.colours.paper, 0.5) if is_plane else theme.colour(theme.colours.faint, 0.14)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for strip in QRegion(area).subtracted(QRegion(inside.toRect())):  # type: ignore[attr-defined]
            painter.fillRect(strip, veil)

    def _paint_over(self, painter: QPainter) -> None:
        if self._surface is not None:
            pen = theme.pen(theme.colours.ink, self._contours.width, self._contours.opacity)
            draw_lines(painter, self.shares_to_pixels(self._contours.segments, self._extent), pen)
        draw_lines(painter, self.segments_to_pixels(self._mesh), theme.pen(theme.colours.faint))
        is_far_out = np.ptp(self.ranges[0]) > 2 * np.ptp(self.home[0])  # where a curve would cover them
        if not is_far_out:
            self.points.paint(painter)
        painter.setClipRect(self.area.toRect())
        for curve in self._curves:
            pen = theme.pen(curve.colour, curve.width, joined=True)
            draw_lines(painter, self.segments_to_pixels(curve.segments), pen)
        if is_far_out:
            self.points.paint(painter)
        if self._flow:
            self._paint_probe(painter, self._flow)
        for place, verdict in self.placed_verdicts():
            verdicts.paint(painter, place, verdict)

    def placed_verdicts(self) -> list[tuple[QRectF, verdicts.Verdict]]:
        if not (self._dataset and self._shows_output):
            return []
        return [(verdicts.place_of(self, self._dataset, each), each) for each in self.verdicts]

    def probe_place(self, flow: Flow) -> tuple[float, float]:
        return flow.raw[0], flow.prediction[0] if len(flow.raw) == 1 else flow.raw[1]

    def bring_into_view(self, flow: Flow) -> None:
        x, y = self.probe_place(flow)
        if np.isfinite(y) and not self.area.contains(QPointF(*self.to_pixels(x, y))):
            across, up = self.ranges
            self.reframe((including(across, x), including(up, y)))

    def _paint_probe(self, painter: QPainter, flow: Flow) -> None:
        area = self.area
        is_curve = len(flow.raw) == 1
        x, y = self.to_pixels(*self.probe_place(flow))
        colour = theme.colours.text if is_curve else theme.colours.ink
        guides = [[x, area.bottom(), x, y], [area.left(), y, x, y]]
        if np.isfinite(y):
            draw_lines(painter, guides, theme.pen(colour, 1, 0.6, Qt.PenStyle.DashLine))
            mark(painter, x, y, "o", theme.colours.ink, 15, outline=theme.colours.paper)
            mark(painter, x, y, "o", theme.colours.paper, 8, outline=theme.colours.ink)


def _round_range(values: Array) -> Range:
    """A range around the values that moves in round steps, so that it does not jitter in training."""
    extent = float(np.ptp(values))
    step = round_up(extent / 6 or 0.1)
    low = np.floor(float(values.min()) / step - 0.05) * step
    high = np.ceil(float(values.max()) / step + 0.05) * step
    return low, high


def _curve_keys(dataset: Dataset, field: probes.Field | None) -> list[Key]:
    """The name and colour of each of the network's curves."""
    if field and field.neuron:
        return [Key(_name(field.neuron), theme.colours.accent)]
    if dataset.encoder.units == 1:
        return [Key("Network", theme.colours.accent)]
    names = dataset.encoder.output_names[:MOST_CURVES]
    return [Key(name[:24], theme.series(index)) for index, name in enumerate(names)]


def _vertical_label(dataset: Dataset, field: probes.Field | None) -> str:
    encoder = dataset.encoder
    if field and field.neuron:
        return "Activation"
    if len(encoder.targets) == 1 and not encoder.classes:
        return encoder.targets[0]
    return "Output"


def _plane_keys(dataset: Dataset, view: View) -> list[Key]:
    examples = dataset.examples
    point_keys = points.keys(dataset, view.test_points)
    beyond = [] if dataset.is_canvas else [Key("Pale: beyond the data", shape="text")]
    if examples.classes:
        return [*point_keys, Key("Boundary", theme.colours.text, "thin"), *beyond]
    scale = colouring.target_scale(examples)
    return [_scale_key(examples.targets[0][:24], scale.low, scale.high, scale.start), *point_keys]


def _scale_key(name: str, low: float, high: float, start: float) -> Key:
    return Key(f"{name}:  {figure(low)}", shape="text", scale=ColourScale(figure(high), start))


def _name(neuron: probes.Neuron) -> str:
    layer, unit = neuron
    return f"Layer {layer + 1}, unit {unit + 1}"
