"""Small pictures of data, and of what a network makes of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPixmap

from nnviz.analysis import probes
from nnviz.arrays import Array, spread
from nnviz.data import sources
from nnviz.data.examples import Examples
from nnviz.experiment import Data
from nnviz.gui.kit import theme
from nnviz.gui.plotting import colouring, gallery
from nnviz.gui.plotting.canvas import SMOOTH, draw_cells, draw_lines, image, segments_of, write
from nnviz.training.state import Fit

SHARPNESS = 2  # device pixels for each one, for high-DPI screens


def of_data_set(name: str, side: int) -> QPixmap:
    return _of_data_set(name, side, theme.colours)


@cache
def _of_data_set(name: str, side: int, _: theme.Colours) -> QPixmap:
    return picture(sources.load(Data(source=name)), side, side)


@contextmanager
def _painting(pixmap: QPixmap) -> Iterator[tuple[QPainter, QRectF]]:
    """On a rounded, pale ground."""
    pixmap.setDevicePixelRatio(SHARPNESS)
    pixmap.fill(Qt.GlobalColor.transparent)
    area = QRectF(0, 0, pixmap.width() / SHARPNESS, pixmap.height() / SHARPNESS)
    outline = QPainterPath()
    outline.addRoundedRect(area, theme.px(5), theme.px(5))
    with QPainter(pixmap) as painter, np.errstate(all="ignore"):
        painter.setRenderHints(SMOOTH)
        painter.fillPath(outline, theme.colour(theme.colours.window))
        painter.setClipPath(outline)
        yield painter, area


def picture(examples: Examples, width: int, height: int, fit: Fit | None = None) -> QPixmap:
    pixmap = QPixmap(SHARPNESS * width, SHARPNESS * height)
    with _painting(pixmap) as (painter, area):
        if examples.image_shape:
            _images(painter, examples.x[:40] / (255 if examples.has_bytes else 1), examples.image_shape, area)
        elif examples.painting:
            _painting_of(painter, examples, area, fit)
        else:
            _points(painter, examples, area, fit)
    return pixmap


def of_trial(result: Fit | probes.Guesses | None, width: int, height: int) -> QPixmap:
    if isinstance(result, Fit):
        return picture(result.dataset.examples, width, height, result)
    pixmap = QPixmap(SHARPNESS * width, SHARPNESS * height)
    with _painting(pixmap) as (painter, area):
        if result is None:
            write(painter, area, "✗", theme.colours.faint, 30)
        elif result.classes:
            draw_cells(painter, area, colouring.confusion(result.confusion()))
        else:
            _agreement(painter, result, area)
    return pixmap


def _agreement(painter: QPainter, guesses: probes.Guesses, area: QRectF) -> None:
    """Predicted against actual."""
    low, high = probes.bounds(guesses.actual[:, None].astype(np.float64))[0]
    across = (guesses.actual - low) / (high - low) * area.width()
    down = ((high - guesses.predicted) / (high - low)).clip(0, 1) * area.height()
    draw_lines(painter, [[0, area.height(), area.width(), 0]], theme.pen(theme.colours.faint))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(theme.colours.points))
    for x, y in zip(across.tolist(), down.tolist(), strict=True):
        painter.drawEllipse(QPointF(x, y), theme.px(2), theme.px(2))


def _images(painter: QPainter, x: Array, shape: tuple[int, int, int], area: QRectF) -> None:
    """Two rows of them, in shades of one colour."""
    across = max(round(2 * area.width() / area.height()), 1)
    images = np.resize(np.roll(x, -2, axis=0), (2, across, *shape)).mean(axis=2)
    framed = np.pad(images, ((0, 0), (0, 0), (1, 1), (1, 1)))
    tiles = framed.transpose(0, 2, 1, 3).reshape(2 * framed.shape[2], -1)
    ink = theme.ramp(theme.colours.window, theme.colours.positive)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
    painter.drawImage(area, image(ink.take((tiles.clip(0, 1) * 254).astype(int))))


def _painting_of(painter: QPainter, examples: Examples, area: QRectF, fit: Fit | None) -> None:
    colours = fit.outputs[::-1] if fit else examples.y.reshape(*examples.painting or (), -1)
    painter.drawImage(area, image(gallery.in_own_colours(colours.transpose(2, 0, 1) / 255)))


def _dot_size(rows: int) -> float:
    """As a share of the picture's height."""
    if rows <= 8:
        return 0.085
    return 0.035 if rows < 50 else 0.022


def _points(painter: QPainter, examples: Examples, area: QRectF, fit: Fit | None) -> None:
    is_curve = len(examples.inputs) == 1
    x = examples.x
    plane = np.column_stack([x[:, 0], examples.y[:, 0]]) if is_curve else x[:, -2:]
    if len(examples.inputs) == 3:  # a cube, seen from the side
        plane = x[:, 1:] + 0.4 * x[:, :1]
    (left, right), (bottom, top) = probes.bounds(plane)

    def place(across: Array, up: Array) -> tuple[Array, Array]:
        rightwards = (across - left) / (right - left)
        downwards = ((top - up) / (top - bottom)).clip(-9, 9)
        return rightwards * area.width(), downwards * area.height()

    if fit and not is_curve:
        painter.drawImage(area, image(colouring.surface(fit.dataset, fit.outputs)))
    rows = spread(len(x), 300)
    rows = rows[~np.isnan(plane[rows]).any(axis=1)]
    if examples.classes:
        colours = [theme.colour(theme.series(int(code))) for code in examples.y[rows, 0]]
    elif is_curve:
        colours = [theme.colour(theme.colours.faint if fit else theme.colours.positive)] * len(rows)
    else:
        colours = list(
            map(QColor.fromRgb, theme.diverging(colouring.signed(examples, examples.y[rows, 0])).tolist())
        )
    radius = min(area.height(), theme.px(70)) * _dot_size(len(x))
    painter.setPen(Qt.PenStyle.NoPen)
    for colour, across, up in zip(colours, *place(*plane[rows].T), strict=True):
        painter.setBrush(colour)
        painter.drawEllipse(QPointF(across, up), radius, radius)
    if fit and is_curve:
        curve = place(np.linspace(left, right, len(fit.outputs)), np.nan_to_num(fit.outputs[:, 0]))
        draw_lines(painter, segments_of(*curve), theme.pen(theme.colours.accent, 2 * SHARPNESS))
