"""Paints the network: edges or matrices, and a picture in each neuron."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from nnviz.analysis.probes import LayerPicture
from nnviz.arrays import Array
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.network.placement import Neurons, Placement
from nnviz.gui.plotting.canvas import (
    LEFT,
    RIGHT,
    draw_cells,
    draw_lines,
    image,
    segments_of,
    text_width,
    write,
)


class Strength(NamedTuple):
    width: float
    opacity: float


# Edges come in a few strengths, so that each strength is one call.
STRENGTHS = (Strength(1, 0.18), Strength(1, 0.42), Strength(1, 0.8), Strength(1.8, 0.85), Strength(2.8, 0.9))


def connections(
    painter: QPainter, placement: Placement, layers: list[LayerPicture], scale: float, shown: QRectF
) -> None:
    """Only what crosses the shown rectangle is painted: a deep network scrolls."""
    in_view = [index for index in range(len(placement.edges)) if _is_in_view(placement, index, shown)]
    segments: list[Array] = []
    values: list[Array] = []
    for index in in_view:
        edges = placement.edges[index]
        if edges is None:
            continue
        segments.append(edges)
        if layers:
            without_biases = layers[index].matrix[:-1]
            values.append(without_biases.ravel())
        else:
            values.append(np.zeros(len(edges)))
    if segments:
        is_crowded = placement.columns[1].bounds.left() - placement.columns[0].bounds.right() < px(26)
        _edges(painter, np.concatenate(segments), np.concatenate(values), scale, is_crowded)
    for index in in_view:
        if layers and placement.edges[index] is None:
            _band(painter, placement.columns[index].bounds, placement.columns[index + 1].bounds)
            _matrix(painter, placement.places[index], layers[index].matrix[:-1].T)


def _is_in_view(placement: Placement, layer: int, shown: QRectF) -> bool:
    left = placement.columns[layer].corners[0, 0]
    right = placement.columns[layer + 1].corners[0, 0]
    return bool(shown.left() < right and left < shown.right())


def _edges(painter: QPainter, segments: Array, values: Array, scale: float, is_crowded: bool) -> None:
    strongest = 0.5 if is_crowded else 0.99  # thick lines would fill a narrow gap
    shares = np.fmin(np.abs(values) / scale, 1) * strongest
    levels = (shares**0.8 * len(STRENGTHS)).astype(int)  # the power lifts small weights a little
    is_positive = values >= 0
    is_negative = values < 0
    for level, (width, opacity) in enumerate(STRENGTHS):
        chosen = levels == level
        solid = theme.pen(theme.colours.positive, width, opacity)
        draw_lines(painter, segments[chosen & is_positive], solid)
        dashed = theme.pen(theme.colours.negative, width, opacity)
        dashed.setDashPattern([9 / width, 3 / width])  # so that the sign is not in the colour alone
        draw_lines(painter, segments[chosen & is_negative], dashed)


def _band(painter: QPainter, source: QRectF, target: QRectF) -> None:
    """Stands for edges that are too many to draw."""
    corners = [source.topRight(), target.topLeft(), target.bottomLeft(), source.bottomRight()]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # it is too pale to need it
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(theme.colours.border, 0.6))
    painter.drawPolygon(corners)
    painter.restore()


def _matrix(painter: QPainter, place: QRectF, matrix: Array) -> None:
    typical = np.abs(matrix).mean() or 1  # by the largest value, all the others would be pale
    draw_cells(painter, place, theme.diverging(matrix / (3 * typical), ground=theme.colours.paper))


def neurons(
    painter: QPainter,
    column: Neurons,
    pictures: Array | None,
    kind: str,
    middle: float = 0,
    colours: Sequence[str] = (),
) -> None:
    """`middle` is the value that gets no colour. With `colours`, each unit has its own."""
    if pictures is None:
        _blank_tiles(painter, column)
        return
    values = pictures[: len(column.corners)]
    is_chance = bool(colours) and values.ndim == 3  # of a class, where 0.5 should look unsure
    if not is_chance:
        values = _normalised(values, middle)
    if values.ndim == 3:
        _images(painter, column, values, colours)
        return
    _blank_tiles(painter, column)
    values = np.nan_to_num(values)
    if kind == "curve":
        _curves(painter, column, values, colours)
    else:
        _histograms(painter, column, values)


def _normalised(pictures: Array, middle: float) -> Array:
    """The pictures' values, scaled to run from -1 to 1."""
    values = pictures - middle
    reach: Array | float
    if middle:
        reach = middle
    elif values[0].size > 1:  # each picture has its own scale
        within_picture = tuple(range(1, values.ndim))
        reach = np.abs(values).max(axis=within_picture, keepdims=True)
    else:  # single values can only be compared with one another
        reach = np.abs(values).max(keepdims=True)
    return np.asarray(values / np.maximum(reach, 1e-20))


def _blank_tiles(painter: QPainter, column: Neurons) -> None:
    ground = theme.colour(theme.colours.window)
    side = column.side
    for x, y in column.corners.tolist():
        painter.fillRect(QRectF(x, y, side, side), ground)


def _images(painter: QPainter, column: Neurons, values: Array, colours: Sequence[str]) -> None:
    side = column.side
    size = values.shape[1]
    top_row_first = values[:, ::-1]
    if colours:
        pixels = np.array([theme.shades(*pair) for pair in zip(top_row_first, colours, strict=False)])
    else:
        pixels = theme.diverging(top_row_first, 0.85, theme.colours.paper)
    atlas = image(pixels.reshape(-1, size))  # one picture below another
    for unit, (x, y) in enumerate(column.corners.tolist()):
        # Qt's SVG writer ignores a source rectangle, so each picture is cut out.
        painter.drawImage(QRectF(x, y, side, side), atlas.copy(0, unit * size, size, size))


class _Charts(NamedTuple):
    """Where the small charts go in a column's tiles. The arrays have a row for each tile."""

    x: Array  # of each point
    bottom: Array
    side: float


def _charts(column: Neurons, points: int) -> _Charts:
    inset = max(column.side * 0.12, 1.5)
    side = column.side - 2 * inset
    left = column.corners[:, :1] + inset
    bottom = column.corners[:, 1:] + column.side - inset
    shares = (np.arange(points) + 0.5) / points
    return _Charts(left + shares * side, bottom, side)


def _curves(painter: QPainter, column: Neurons, values: Array, colours: Sequence[str]) -> None:
    charts = _charts(column, values.shape[1])
    goes_negative = values.min(axis=1, keepdims=True) < 0
    low = np.where(goes_negative, -1, 0)
    heights = (values - low) / (1 - low) * charts.side
    width = 1.6 if column.side > px(18) else 1
    y = charts.bottom - heights
    if not colours:
        draw_lines(painter, segments_of(charts.x, y), theme.pen(theme.colours.accent, width))
    for across, down, colour in zip(charts.x, y, colours, strict=False):
        draw_lines(painter, segments_of(across, down), theme.pen(colour, 1.3 * width))


def _histograms(painter: QPainter, column: Neurons, values: Array) -> None:
    bins = values.shape[1]
    charts = _charts(column, bins)
    heights = values**0.6 * charts.side  # the power keeps short bars in sight
    ends = np.broadcast_arrays(charts.x, charts.bottom, charts.x, charts.bottom - heights)
    bars = np.stack(ends, axis=-1).reshape(-1, 4)
    width = max(charts.side / bins, 1) / theme.zoom
    draw_lines(painter, bars, theme.pen(theme.colours.accent, width, 0.8))


def biases_and_dead(
    painter: QPainter, column: Neurons, layer: LayerPicture, scale: float, has_bias: bool
) -> None:
    if has_bias and not column.folded:
        _biases(painter, column, layer.matrix[-1], scale)
    if layer.dead.any():
        _cross_out(painter, column, layer.dead[: len(column.corners)])


def _biases(painter: QPainter, column: Neurons, biases: Array, scale: float) -> None:
    side = column.bias_side
    strengths = np.sqrt(np.abs(biases) / scale)  # the root keeps small biases in sight
    colours = theme.diverging(np.sign(biases) * strengths)
    for (x, y), colour in zip(column.bias_corners.tolist(), colours.tolist(), strict=True):
        painter.fillRect(QRectF(x, y, side, side), QColor.fromRgb(colour))


def _cross_out(painter: QPainter, column: Neurons, is_dead: Array) -> None:
    corners = column.corners[is_dead]
    left, top = (corners + 0.28 * column.side).T
    right, bottom = (corners + 0.72 * column.side).T
    falling = np.column_stack([left, top, right, bottom])
    rising = np.column_stack([left, bottom, right, top])
    draw_lines(painter, np.concatenate([falling, rising]), theme.pen(theme.colours.muted, 1.5))


def frames(
    painter: QPainter,
    placement: Placement,
    has_bias: list[bool],
    inputs: list[str],
    outputs: list[str],
    width: int,
) -> None:
    """All that stays still: outlines and names."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    has_room = width / len(placement.columns) > px(64)  # for captions
    for column, biased in zip(placement.columns, [False, *has_bias], strict=True):
        _outlines(painter, column, biased)
        not_shown = column.units - len(column.corners)
        if not_shown:
            _caption(painter, column.bounds, f"+ {not_shown:,} more" if has_room else "⋮")
    for index, place in enumerate(placement.places):
        if placement.edges[index] is None and has_room:
            painter.setPen(QPen(theme.colour(theme.colours.border), 1))
            painter.drawRect(place.adjusted(-0.5, -0.5, 0.5, 0.5))
            _caption(painter, place, f"{placement.columns[index + 1].units}×{placement.columns[index].units}")
    _names(painter, placement.columns[0], inputs, on_left=True, width=width)
    _names(painter, placement.columns[-1], outputs, on_left=False, width=width)


def _outlines(painter: QPainter, column: Neurons, has_bias: bool) -> None:
    """Each lies half a pixel off its tile's edge, so that it covers one row of pixels and stays crisp."""
    colour = theme.colours.border if column.folded else theme.colours.faint
    painter.setPen(QPen(theme.colour(colour), 1))
    for unit in range(len(column.corners)):
        painter.drawRoundedRect(column.tile(unit).adjusted(-0.5, -0.5, 0.5, 0.5), 2, 2)
    if has_bias and not column.folded:
        for x, y in column.bias_corners.tolist():
            painter.drawRect(QRectF(x + 0.5, y + 0.5, column.bias_side - 1, column.bias_side - 1))


def _caption(painter: QPainter, under: QRectF, text: str) -> None:
    place = QRectF(under.center().x() - px(40), under.bottom() + 2, px(80), px(14))
    write(painter, place, text, theme.colours.muted, 10)


def _names(painter: QPainter, column: Neurons, names: list[str], on_left: bool, width: int) -> None:
    """Short names go beside their neurons, and long ones below if there is room."""
    if column.folded:
        return
    side = column.side
    colour = theme.colours.text
    room = column.corners[0, 0] if on_left else width - column.bounds.right()
    is_long = text_width(painter, max(names, key=len), 12) > room - px(8)
    goes_below = is_long and _has_room_below(column)
    size = 12 if side > px(16) and not is_long else 10
    for name, (x, y) in zip(names, column.corners.tolist(), strict=False):
        if goes_below:
            reach = room + side / 2
            place = QRectF(x + side / 2 - reach, y + side + 1, 2 * reach, px(13))
            write(painter, place, name, colour, size, elide=Qt.TextElideMode.ElideMiddle)
        elif on_left:
            place = QRectF(0, y, x - px(5), side)
            write(painter, place, name, colour, size, RIGHT, elide=Qt.TextElideMode.ElideMiddle)
        else:
            place = QRectF(x + side + px(5), y, room - px(5), side)
            write(painter, place, name, colour, size, LEFT)


def _has_room_below(column: Neurons) -> bool:
    if len(column.corners) == 1:
        return True
    gap = column.corners[1, 1] - column.corners[0, 1] - column.side
    return bool(gap > px(13))
