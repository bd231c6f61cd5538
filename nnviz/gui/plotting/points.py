"""The data as points on a plot. Class shows in shape as well as colour, and test rows are hollow."""

from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from nnviz.arrays import Array, spread
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.plotting import colouring
from nnviz.gui.plotting.canvas import SMOOTH, Key, mark
from nnviz.gui.plotting.plot import Plot

MOST_POINTS = 3000
Style = tuple[str, str, float, bool, str]  # the arguments of `mark`


def shown_rows(dataset: Dataset, with_test: bool) -> Array:
    """An even sample of a large table, and every point that was drawn by hand."""
    rows = np.union1d(
        spread(len(dataset.x), MOST_POINTS), np.flatnonzero(dataset.ids >= len(dataset.examples.x))
    )
    return rows if with_test else rows[~dataset.is_test[rows]]


@cache
def _stamp(style: Style, zoom: float, ratio: float, _: theme.Colours) -> QPixmap:
    side = style[2] * zoom + 5
    stamp = QPixmap(round(side * ratio), round(side * ratio))
    stamp.setDevicePixelRatio(ratio)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as painter:
        painter.setRenderHints(SMOOTH)
        mark(painter, side / 2, side / 2, *style)
    return stamp


def _groups(dataset: Dataset, rows: Array, by_value: bool) -> list[tuple[Style, Array]]:
    examples = dataset.examples
    y = dataset.y[rows, 0]
    outline = theme.colours.card
    if examples.classes:
        kinds = y.astype(np.intp) % 10
        colours = list(map(theme.series, range(10)))
    elif by_value:
        kinds = np.rint(colouring.signed(examples, y).clip(-1, 1) * 8 + 8).astype(np.intp)
        outline = theme.colours.faint
        colours = [QColor.fromRgb(pixel).name() for pixel in theme.diverging(np.linspace(-1, 1, 17)).tolist()]
    else:
        kinds = np.zeros(len(rows), np.intp)
        colours = [theme.colours.points]
    size = 18 if len(dataset.x) <= 8 else 10 if len(dataset.x) <= 60 else 7 if len(rows) < 1000 else 5.5
    groups = kinds + 100 * ~dataset.is_test[rows]
    result = []  # training rows go on top
    for group in np.unique(groups).tolist():
        kind = group % 100
        hollow = group < 100
        symbol = theme.SYMBOLS[kind] if examples.classes else "o"
        scale = (0.88 if symbol == "s" else 1 if symbol == "o" else 1.2) * (0.8 if hollow else 1)
        result.append(((symbol, colours[kind], size * scale, hollow, outline), groups == group))
    return result


class Points:
    def __init__(self, plot: Plot) -> None:
        self._plot = plot
        self._version = 0
        self._painted = 0
        self._groups: list[tuple[Style, Array, Array]] = []

    def show(self, dataset: Dataset, rows: Array, across: Array, up: Array, by_value: bool = False) -> None:
        """`by_value` colours a regression's points by their target."""
        self._groups = [
            (style, across[members], up[members]) for style, members in _groups(dataset, rows, by_value)
        ]
        self._version += 1

    def paint(self, painter: QPainter) -> None:
        """Points that have stayed put become one picture, which costs a frame almost nothing."""
        if painter.device() is not self._plot.viewport():
            self._draw(painter, as_shapes=True)
        elif self._painted == self._version:
            self._plot.still(painter, self._version, self._draw)
        else:
            self._draw(painter)
        self._painted = self._version

    def _draw(self, painter: QPainter, as_shapes: bool = False) -> None:
        ratio = self._plot.devicePixelRatioF()
        for style, across, up in self._groups:
            stamp = _stamp(style, theme.zoom, ratio, theme.colours)
            places = np.column_stack(self._plot.to_pixels(across, up))
            places = places[np.isfinite(places).all(axis=1)]
            for x, y in (places if as_shapes else places - stamp.width() / ratio / 2).tolist():
                if as_shapes:
                    mark(painter, x, y, *style)
                else:
                    painter.drawPixmap(QPointF(x, y), stamp)


def keys(dataset: Dataset, with_test: bool) -> list[Key]:
    classes = [
        Key(name[:18], theme.series(index), theme.SYMBOLS[index])
        for index, name in enumerate(dataset.examples.classes[:10])
    ]
    test = [Key("Test", theme.colours.muted if classes else theme.colours.points, "hollow")]
    return classes + test * bool(with_test and len(dataset.test[0]))
