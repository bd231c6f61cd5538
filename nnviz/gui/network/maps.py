"""The diagram for a network on pictures: one picture, and what each layer makes of it."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from nnviz.analysis import maps
from nnviz.analysis.flow import Flow
from nnviz.arrays import Array
from nnviz.experiment import choices
from nnviz.experiment.layout import shape_text
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure
from nnviz.gui.kit.theme import px
from nnviz.gui.link.controller import Controller
from nnviz.gui.network.placement import centres
from nnviz.gui.plotting import gallery
from nnviz.gui.plotting.canvas import LEFT, RIGHT, Canvas, draw_lines, write
from nnviz.session.snapshot import Snapshot

MOST_BARS = 16
LARGEST_TILE = 132
TEMPLATE_ROOM = 46  # each; with less, a template is a smear


class Spot(NamedTuple):
    """One pixel of one of a layer's pictures. The input is layer -1."""

    layer: int
    unit: int
    y: int
    x: int


def _as_block(values: Array) -> Array:
    """A dense layer's outputs as cells, in a tall block."""
    across = max(round(math.sqrt(len(values) / 4)), 1)
    padded = np.pad(values, (0, -len(values) % across))
    return gallery.of_signed(padded.reshape(-1, across))


class MapsDiagram(Canvas):
    def __init__(self, controller: Controller) -> None:
        super().__init__("Feature maps")
        self.controller = controller
        self.setMouseTracking(True)
        self.setMinimumHeight(px(100))
        self._snapshot = controller.snapshot
        self._flow: Flow | None = None
        self._filters: list[maps.Filters] = []
        self._columns: list[list[Array]] = []  # the pictures of the input, and then of each layer
        self.spot: Spot | None = None

    def present(self, snapshot: Snapshot) -> None:
        if snapshot.layout is not self._snapshot.layout:
            self.spot = None
        self._snapshot = snapshot
        self._flow = snapshot.answers.get("flow")
        self._filters = snapshot.answers.get("filters") or []
        self._columns = []
        if self._flow and self._filters:
            with np.errstate(all="ignore"):
                layers = [self._pictures(self._flow, index) for index in range(len(snapshot.layout.layers))]
            self._columns = [[gallery.of_row(snapshot.dataset, self._flow.raw)], *layers]
        self.update()

    def _pictures(self, flow: Flow, index: int) -> list[Array]:
        dataset = self._snapshot.dataset
        layers = self._snapshot.layout.layers
        values = flow.values[index + 1]
        if layers[index].is_conv:
            return list(gallery.of_signed(values.reshape(layers[index].output_shape)[: maps.MOST_SHOWN]))
        if index == len(layers) - 1 and dataset.examples.is_reconstruction:
            return [gallery.of_row(dataset, flow.prediction)]
        if index == len(layers) - 1 and len(values) <= MOST_BARS:
            return []
        if index == 0:
            room = self.width() / len(layers) * self.height()
            templates = self._filters[0].weights[: max(int(room / px(TEMPLATE_ROOM) ** 2), 4)]
            return [gallery.of_filter(each, len(each) == 3) for each in templates]
        return [_as_block(values)]

    def _room(self, column: int) -> QRectF:
        """Half way to its neighbours, less what the arrows need."""
        middles = centres(self.width(), len(self._columns) - 1, 0).tolist()
        ends = (middles[0] - px(4), self.width() - middles[-1] - px(4))
        gap = middles[1] - middles[0]
        half = 0.43 * gap if 0 < column < len(middles) - 1 else min(*ends, 0.4 * gap)
        if column in (1, len(middles) - 2) and 0 < column < len(middles) - 1 and len(middles) == 3:
            half = max(half, gap - ends[0] - px(24))
        return QRectF(middles[column] - half, px(6), 2 * half, max(self.height() - px(44), 10))

    def places(self, column: int) -> list[QRectF]:
        pictures = self._columns[column]
        room = self._room(column)
        if not pictures:
            return []
        height, width = pictures[0].shape
        if len(pictures) == 1:  # a lone picture need not fill a wide column
            spare = max(room.width() - min(px(LARGEST_TILE), px(28) * width), 0) / 2
            room.adjust(spare, 0, -spare, 0)
        return gallery.arranged(len(pictures), room, width / height, px(3 if len(pictures) <= 32 else 2))

    def draw(self, painter: QPainter) -> None:
        if not (self._flow and self._columns):
            return
        boxes = [self._draw_column(painter, self._flow, column) for column in range(len(self._columns))]
        for left, right in pairwise(boxes):
            x = (left.right() + right.left()) / 2
            y = right.center().y()
            reach = min(px(4), (right.left() - left.right()) / 4)
            arrow = [[x - reach / 2, y + side * reach, x + reach / 2, y] for side in (-1, 1)]
            draw_lines(painter, arrow, theme.pen(theme.colours.faint, 1.6))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(theme.pen(theme.colours.accent, 2))
        lit = self.controller.lit
        if lit and lit[0] is not None and lit[0] + 1 < len(boxes):
            painter.drawRoundedRect(boxes[lit[0] + 1].adjusted(-3, -3, 3, 2), px(5), px(5))
        if self.spot and self._is_conv(self.spot.layer):
            self._draw_window(painter, self.spot)
        place = QRectF(px(8), self.height() - px(17), self.width() - px(12), px(16))
        write(
            painter, place, self.caption(), theme.colours.text if self.spot else theme.colours.muted, 11, LEFT
        )

    def _is_conv(self, layer: int) -> bool:
        return layer >= 0 and self._snapshot.layout.layers[layer].is_conv

    def _draw_column(self, painter: QPainter, flow: Flow, column: int) -> QRectF:
        """Returns the box round it."""
        places = self.places(column)
        if not places:
            return self._draw_bars(painter, self._room(column), flow.prediction)
        box = places[0]
        for place, pixels in zip(places, self._columns[column], strict=True):
            gallery.draw_framed(painter, place, pixels)
            box = box.united(place)
        layout = self._snapshot.layout
        shape = layout.layers[column - 1].output_shape if column else self._snapshot.dataset.input_shape
        is_conv = self._is_conv(column - 1)  # then its card has the shape
        text = f"{shape[0]} {'maps' if is_conv else 'units'}" if column else shape_text(shape)
        if len(places) > 1 and len(places) < shape[0]:
            text = f"{len(places)} of {text}"
        room = self._room(column)
        below = QRectF(room.left() - px(4), box.bottom() + 2, room.width() + px(8), px(14))
        write(painter, below, text, theme.colours.muted, 10)
        return box

    def _draw_bars(self, painter: QPainter, room: QRectF, outputs: Array) -> QRectF:
        encoder = self._snapshot.dataset.encoder
        height = min(room.height() / len(outputs), px(26))
        top = room.center().y() - height * len(outputs) / 2
        for index, (name, value) in enumerate(zip(encoder.output_names, outputs.tolist(), strict=True)):
            line = QRectF(room.left(), top + index * height, room.width(), height)
            bar = line.adjusted(0, 1, 0, -1)
            painter.fillRect(bar, theme.colour(theme.colours.window))
            is_best = bool(encoder.classes) and index == outputs.argmax()
            if encoder.classes:
                bar.setWidth(bar.width() * float(np.fmin(np.fmax(value, 0), 1)))
                painter.fillRect(bar, theme.colour(theme.colours.accent, 0.35))
            if height > px(10):
                words = line.adjusted(px(4), 0, -px(4), 0)
                write(painter, words.adjusted(0, 0, -px(26), 0), name, theme.colours.text, 11, LEFT, is_best)
                number = f"{value:.2f}".replace("-", "−") if encoder.classes else figure(value)
                write(
                    painter, words, number, theme.colours.text if is_best else theme.colours.muted, 11, RIGHT
                )
        return QRectF(room.left(), top, room.width(), height * len(outputs))

    def _cells(self, column: int, unit: int, y: int, x: int, side: int) -> QRectF:
        place = self.places(column)[unit]
        cell = place.width() / self._columns[column][unit].shape[1]
        return QRectF(place.left() + x * cell, place.top() + y * cell, side * cell, side * cell) & place

    def _draw_window(self, painter: QPainter, spot: Spot) -> None:
        """The pixel, and all that it sees of each picture below."""
        design = self._snapshot.experiment.layers[spot.layer]
        stride = 1 if design.pool == "none" else 2
        corner = (stride * spot.y - design.border, stride * spot.x - design.border)
        painter.drawRect(self._cells(spot.layer + 1, spot.unit, spot.y, spot.x, 1))
        painter.setPen(theme.pen(theme.colours.negative, 1.4))
        for unit in range(len(self._columns[spot.layer])):
            painter.drawRect(self._cells(spot.layer, unit, *corner, design.size + stride - 1))

    def _sum_text(self, flow: Flow, spot: Spot) -> str:
        design = self._snapshot.experiment.layers[spot.layer]
        layer = self._snapshot.layout.layers[spot.layer]
        weights, biases = (each[spot.unit] for each in self._filters[spot.layer])
        windows = maps.windows(layer, flow.values[spot.layer])
        sums = (windows @ weights.ravel() + biases).reshape(layer.map_shape[1:])
        stride = 1 if design.pool == "none" else 2
        square = sums[stride * spot.y :, stride * spot.x :][:stride, :stride]
        numbers = ", ".join(figure(each, 2) for each in square.ravel())
        steps = [
            f"Σ weight × window + bias{' at 4 places' * (stride - 1)} = {numbers}",
            "norm" * (design.norm != "none"),
            choices.ACTIVATIONS[design.activation].label,
            design.pool * (design.pool != "none"),
            "skip" * design.residual,
            figure(flow.values[spot.layer + 1].reshape(layer.output_shape)[spot.unit, spot.y, spot.x], 2),
        ]
        return " → ".join(filter(None, steps))

    def caption(self) -> str:
        spot = self.spot
        if spot and self._flow and self._is_conv(spot.layer):
            return self._sum_text(self._flow, spot)
        if spot and spot.layer < 0:
            return "Click for the next picture."
        if self._snapshot.layout.has_conv:
            return "Each filter's map: blue +, orange −. Point at a pixel, or click a map."
        if len(self._columns) == 2 and not self._columns[1]:
            return "Filters, over the output, shows each class's weights as a picture."
        return "Layer 1's weights, as pictures: blue +, orange −. Click one to enlarge it."

    def spot_at(self, point: QPointF) -> Spot | None:
        for column in range(min(len(self._columns), len(self._filters) + 1)):
            for unit, place in enumerate(self.places(column)):
                if place.contains(point):
                    height, width = self._columns[column][unit].shape
                    y = min(int((point.y() - place.top()) / place.height() * height), height - 1)
                    x = min(int((point.x() - place.left()) / place.width() * width), width - 1)
                    return Spot(column - 1, unit, y, x)
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.spot = self.spot_at(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if self.spot else Qt.CursorShape.ArrowCursor)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position())
        if not (spot and self._flow and event.button() == Qt.MouseButton.LeftButton):
            return
        if spot.layer >= 0:
            self.controller.set_view(sheet="filters", filter_layer=spot.layer, filter_unit=spot.unit)
            return
        rows = self._snapshot.dataset.held_out[1]
        following = np.searchsorted(rows, -1 if self._flow.row is None else self._flow.row, side="right")
        self.controller.follow_picture(rows[following % len(rows)])

    def leaveEvent(self, event: QEvent) -> None:
        self.spot = None
        self.update()
