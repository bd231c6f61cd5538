"""The data as points on a plot. Class shows in shape as well as colour, and test rows are hollow."""

from functools import cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from nnviz.analysis import probes
from nnviz.arrays import Array, spread
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.plotting import colouring
from nnviz.gui.plotting.canvas import SMOOTH, Key, mark
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import Range, widened

MOST_POINTS = 3000
DRAWN_SIZE = 9
_SHADES = 8  # on each side of zero, for points that are coloured by their target
_SYMBOL_SCALES = {"o": 1, "s": 0.88}  # so that all symbols look about as large
_POINTED_SYMBOL_SCALE = 1.2


class Style(NamedTuple):
    """The arguments of `mark`."""

    symbol: str
    colour: str
    size: float
    hollow: bool
    outline: str


class _Group(NamedTuple):
    """Points that look alike, in the plot's units."""

    style: Style
    across: Array
    up: Array


def heights(dataset: Dataset, y: Array) -> Array:
    """Where targets stand on a curve's plot. Many classes stand in rows between 0 and 1."""
    classes = len(dataset.examples.classes)
    if classes == 0:
        return y
    low = dataset.encoder.negative
    return low + y * (1 - low) / (classes - 1)


def vertical_range(dataset: Dataset) -> Range:
    all_heights = heights(dataset, dataset.examples.y).reshape(-1, 1)
    low, high = probes.bounds(all_heights)[0]
    return widened((low, high), 0.08)


def shown_rows(dataset: Dataset, with_test: bool) -> Array:
    """An even sample of a large table, and every point that was drawn by hand."""
    sample = spread(len(dataset.x), MOST_POINTS)
    drawn_by_hand = np.flatnonzero(dataset.ids >= len(dataset.examples.x))
    rows = np.union1d(sample, drawn_by_hand)
    return rows if with_test else rows[dataset.is_training[rows]]


@cache
def _stamp(style: Style, zoom: float, ratio: float, _: theme.Colours) -> QPixmap:
    """One point as a picture. The theme's colours are passed only to be part of the cache's key."""
    side = style.size * zoom + 5
    stamp = QPixmap(round(side * ratio), round(side * ratio))
    stamp.setDevicePixelRatio(ratio)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as painter:
        painter.setRenderHints(SMOOTH)
        mark(painter, side / 2, side / 2, *style)
    return stamp


def _point_size(all_rows: int, shown: int) -> float:
    if all_rows <= 8:
        return 18
    if all_rows <= 60:
        return 10
    if shown < 1000:
        return 7
    return 5.5


def _styles(dataset: Dataset, rows: Array, by_value: bool) -> list[tuple[Style, Array]]:
    """Each style in use, with a mask of the rows that have it."""
    examples = dataset.examples
    y = dataset.y[rows, 0]
    outline = theme.colours.paper if by_value else ""  # then they lie on a surface
    if examples.classes:
        kinds = y.astype(np.intp) % theme.SERIES_COUNT
        colours = list(map(theme.series, range(theme.SERIES_COUNT)))
    elif by_value:
        signed = colouring.signed(examples, y).clip(-1, 1)
        kinds = np.rint(signed * _SHADES + _SHADES).astype(np.intp)
        pixels = theme.diverging(np.linspace(-1, 1, 2 * _SHADES + 1), ground=theme.colours.paper)
        colours = [QColor.fromRgb(pixel).name() for pixel in pixels.tolist()]
        outline = theme.colours.faint
    else:
        kinds = np.zeros(len(rows), np.intp)
        colours = [theme.colours.points]

    size = DRAWN_SIZE if dataset.is_canvas else _point_size(len(dataset.x), len(rows))
    is_held = ~dataset.is_training[rows]
    result = []
    for hollow, in_part in ((True, is_held), (False, ~is_held)):  # training rows go on top
        for kind in np.unique(kinds[in_part]).tolist():
            symbol = theme.SYMBOLS[kind] if examples.classes else "o"
            scale = _SYMBOL_SCALES.get(symbol, _POINTED_SYMBOL_SCALE)
            if hollow:
                scale *= 0.8
            style = Style(symbol, colours[kind], size * scale, hollow, outline)
            result.append((style, in_part & (kinds == kind)))
    return result


class Points:
    def __init__(self, plot: Plot) -> None:
        self._plot = plot
        self._version = 0
        self._painted = 0
        self._groups: list[_Group] = []

    def show(self, dataset: Dataset, rows: Array, across: Array, up: Array, by_value: bool = False) -> None:
        """`by_value` colours a regression's points by their target."""
        self._groups = [
            _Group(style, across[members], up[members]) for style, members in _styles(dataset, rows, by_value)
        ]
        self._version += 1

    def paint(self, painter: QPainter) -> None:
        """Points that have stayed put become one picture, which costs a frame almost nothing."""
        if painter.device() is not self._plot.viewport():
            self._draw_shapes(painter)
        elif self._painted == self._version:
            self._plot.still(painter, self._version, self._draw_stamps)
        else:
            self._draw_stamps(painter)
        self._painted = self._version

    def _places(self, group: _Group) -> Array:
        """A row of x and y in pixels for each point that has a place."""
        places = np.column_stack(self._plot.to_pixels(group.across, group.up))
        finite: Array = places[np.isfinite(places).all(axis=1)]
        return finite

    def _draw_shapes(self, painter: QPainter) -> None:
        """For a file, where the points should stay sharp at any size."""
        for group in self._groups:
            for x, y in self._places(group).tolist():
                mark(painter, x, y, *group.style)

    def _draw_stamps(self, painter: QPainter) -> None:
        """For the screen, where copying a picture is quicker than drawing a shape."""
        ratio = self._plot.devicePixelRatioF()
        for group in self._groups:
            stamp = _stamp(group.style, theme.zoom, ratio, theme.colours)
            corners = self._places(group) - stamp.width() / ratio / 2
            for x, y in corners.tolist():
                painter.drawPixmap(QPointF(x, y), stamp)


class Preview(Plot):
    """Data with one or two inputs, and no network."""

    def __init__(self) -> None:
        super().__init__("Preview")
        self._points = Points(self)
        self.overlay = self._points.paint

    def present(self, dataset: Dataset) -> None:
        examples = dataset.examples
        self.has_equal_axes = is_plane = len(examples.inputs) == 2
        rows = shown_rows(dataset, with_test=True)
        up = dataset.x[rows, 1] if is_plane else heights(dataset, dataset.y[rows, 0])
        self._points.show(dataset, rows, dataset.x[rows, 0], up, by_value=is_plane)
        bounds = probes.bounds(examples.x)
        self.frame = None
        self.set_range(tuple(bounds[0]), tuple(bounds[1]) if is_plane else vertical_range(dataset))
        self.set_labels(examples.inputs[0].name, examples.inputs[1].name if is_plane else examples.targets[0])
        self.refresh()


def keys(dataset: Dataset, with_test: bool) -> list[Key]:
    classes = dataset.examples.classes[: theme.SERIES_COUNT]
    result = [Key(name[:18], theme.series(index), theme.SYMBOLS[index]) for index, name in enumerate(classes)]
    if with_test and (len(dataset.test_rows) or len(dataset.validation_rows)):
        colour = theme.colours.muted if classes else theme.colours.points
        result.append(Key("Held out" if len(dataset.validation_rows) else "Test", colour, "hollow"))
    return result
