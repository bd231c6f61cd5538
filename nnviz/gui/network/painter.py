"""Paints the network: edges or matrices, and a picture in each neuron."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from nnviz.analysis.probes import LayerPicture
from nnviz.arrays import Array
from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.network.placement import Neurons, Placement
from nnviz.gui.plotting.canvas import LEFT, RIGHT, draw_cells, draw_lines, image, segments_of, write

# Edges come in a few strengths, so that each strength is one call: (width, opacity).
STRENGTHS = ((1, 0.18), (1, 0.42), (1, 0.8), (1.8, 0.85), (2.8, 0.9))


def connections(
    painter: QPainter, placement: Placement, layers: list[LayerPicture], scale: float, shown: QRectF
) -> None:
    """Only what crosses the shown rectangle is painted: a deep network scrolls."""
    in_view = [
        i
        for i, column in enumerate(placement.columns[1:])
        if shown.left() < column.corners[0, 0] and placement.columns[i].corners[0, 0] < shown.right()
    ]
    if drawn := [(edges, index) for index in in_view if (edges := placement.edges[index]) is not None]:
        segments = np.concatenate([edges for edges, _ in drawn])
        values = (
            np.concatenate([layers[i].matrix[:-1].ravel() for _, i in drawn])
            if layers
            else np.zeros(len(segments))
        )
        strengths = (np.fmin(np.abs(values) / scale, 0.99) ** 0.8 * len(STRENGTHS)).astype(int)
        for strength, (width, opacity) in enumerate(STRENGTHS):
            chosen = strengths == strength
            draw_lines(
                painter, segments[chosen & (values >= 0)], theme.pen(theme.colours.positive, width, opacity)
            )
            pen = theme.pen(theme.colours.negative, width, opacity)
            pen.setDashPattern([9 / width, 3 / width])  # so that the sign is not in the colour alone
            draw_lines(painter, segments[chosen & (values < 0)], pen)
    for index in in_view:
        if layers and placement.edges[index] is None:
            matrix = layers[index].matrix.T
            draw_cells(
                painter,
                placement.places[index],
                theme.diverging(matrix * (1.5 / (np.abs(matrix).max() or 1))),
            )


def neurons(painter: QPainter, column: Neurons, pictures: Array | None, kind: str, middle: float = 0) -> None:
    """`middle` is the value that gets no colour."""
    corners = column.corners
    side = column.side
    if pictures is not None:
        values = pictures[: len(corners)] - middle
        values = values / np.maximum(
            middle or np.abs(values).max(axis=tuple(range(values[0].size > 1, values.ndim)), keepdims=True),
            1e-20,
        )
    if pictures is not None and pictures.ndim == 3:
        size = values.shape[1]
        atlas = image(theme.diverging(values[:, ::-1].reshape(-1, size), 0.85))
        for unit, (x, y) in enumerate(corners.tolist()):
            # Qt's SVG writer ignores a source rectangle, so each picture is cut out.
            painter.drawImage(QRectF(x, y, side, side), atlas.copy(0, unit * size, size, size))
        return
    ground = theme.colour(theme.colours.window)
    for x, y in corners.tolist():
        painter.fillRect(QRectF(x, y, side, side), ground)
    if pictures is not None:
        count = values.shape[1]
        inset = max(side * 0.12, 1.5)
        values = np.nan_to_num(values)
        x = corners[:, :1] + inset + (np.arange(count) + 0.5) / count * (side - 2 * inset)
        bottom = corners[:, 1:] + side - inset
        if kind == "curve":
            low = np.where(values.min(axis=1, keepdims=True) < 0, -1, 0)
            segments = segments_of(x, bottom - (values - low) / (1 - low) * (side - 2 * inset))
            draw_lines(painter, segments, theme.pen(theme.colours.accent, 1.6 if side > px(18) else 1))
        else:
            bars = np.stack(
                np.broadcast_arrays(x, bottom, x, bottom - values**0.6 * (side - 2 * inset)), axis=-1
            )
            width = max((side - 2 * inset) / count, 1) / theme.zoom
            draw_lines(painter, bars.reshape(-1, 4), theme.pen(theme.colours.accent, width, 0.8))


def biases_and_dead(
    painter: QPainter, column: Neurons, layer: LayerPicture, scale: float, has_bias: bool
) -> None:
    if has_bias and not column.folded:
        biases = layer.matrix[-1]
        side = column.bias_side
        colours = theme.diverging(np.sign(biases) * np.sqrt(np.abs(biases) / scale))
        for (x, y), colour in zip(column.bias_corners.tolist(), colours.tolist(), strict=True):
            painter.fillRect(QRectF(x, y, side, side), QColor.fromRgb(colour))
    if layer.dead.any():
        dead = column.corners[layer.dead[: len(column.corners)]]
        near = dead + 0.28 * column.side
        far = dead + 0.72 * column.side
        crosses = np.concatenate(
            [np.hstack([near, far]), np.column_stack([near[:, 0], far[:, 1], far[:, 0], near[:, 1]])]
        )
        draw_lines(painter, crosses, theme.pen(theme.colours.muted, 1.5))


def _caption(painter: QPainter, under: QRectF, text: str) -> None:
    write(
        painter,
        QRectF(under.center().x() - px(40), under.bottom() + 2, px(80), px(14)),
        text,
        theme.colours.muted,
        10,
    )


def frames(
    painter: QPainter, placement: Placement, has_bias: list[bool], inputs: list[str], outputs: list[str]
) -> None:
    """All that stays still: outlines and names."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for column, biased in zip(placement.columns, [False, *has_bias], strict=True):
        painter.setPen(QPen(theme.colour(theme.colours.border if column.folded else theme.colours.faint), 1))
        for unit in range(len(column.corners)):
            painter.drawRoundedRect(column.tile(unit).adjusted(-0.5, -0.5, 0.5, 0.5), 2, 2)
        for x, y in column.bias_corners.tolist() if biased and not column.folded else ():
            painter.drawRect(QRectF(x + 0.5, y + 0.5, column.bias_side - 1, column.bias_side - 1))
        if more := column.units - len(column.corners):
            _caption(painter, column.bounds, f"+ {more:,} more")
    for index, place in enumerate(placement.places):
        if placement.edges[index] is None:
            painter.setPen(QPen(theme.colour(theme.colours.border), 1))
            painter.drawRect(place.adjusted(-0.5, -0.5, 0.5, 0.5))
            _caption(painter, place, f"{placement.columns[index].units}×{placement.columns[index + 1].units}")
    _names(painter, placement.columns[0], inputs, on_left=True)
    _names(painter, placement.columns[-1], outputs, on_left=False)


def _names(painter: QPainter, column: Neurons, names: list[str], on_left: bool) -> None:
    side = column.side
    is_long = max(map(len, names)) > 6
    has_room_below = len(column.corners) == 1 or column.corners[1, 1] - column.corners[0, 1] - side > px(13)
    for name, (x, y) in zip(names, () if column.folded else column.corners.tolist(), strict=False):
        size = 12 if side > px(16) and not is_long else 10
        if is_long and has_room_below:
            write(
                painter,
                QRectF(x + side / 2 - px(64), y + side + 1, px(128), px(13)),
                name,
                theme.colours.text,
                10,
            )
        elif on_left:
            write(painter, QRectF(0, y, x - px(5), side), name, theme.colours.text, size, RIGHT)
        else:
            write(
                painter,
                QRectF(x + side + px(5), y, px(61) - side / 2, side),
                name,
                theme.colours.text,
                size,
                LEFT,
            )
