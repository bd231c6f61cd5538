"""The live diagram of the network. Hover over a neuron to enlarge it; drag a weight to change it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPixmap

from nnviz.analysis import probes
from nnviz.analysis.probes import LayerPicture
from nnviz.analysis.step_through import Working
from nnviz.arrays import Array, Floats
from nnviz.experiment.layout import Place
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure
from nnviz.gui.kit.theme import px
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.names import source_name
from nnviz.gui.network import marks, numbers
from nnviz.gui.network import painter as paint
from nnviz.gui.network.placement import Placement, name_room
from nnviz.gui.plotting.canvas import LEFT, SMOOTH, Canvas, draw_lines, text_width, write
from nnviz.session.commands import editing
from nnviz.session.snapshot import Snapshot

_PICTURES = {
    "curve": "what it gives along the input",
    "image": "what it gives over the plane",
    "histogram": "a histogram of what it gives",
}


class Drag(NamedTuple):
    height: float  # where it began
    value: float  # and from what value
    gesture: object


def _with_gradient(layer: LayerPicture, gradients: dict[int, Floats] | None, index: int) -> LayerPicture:
    """A layer that the gradient has not reached yet has none."""
    return layer._replace(matrix=(gradients or {}).get(index, np.zeros_like(layer.matrix)))


class Diagram(Canvas):
    type_wanted = Signal(object)  # a double-clicked place

    def __init__(self, controller: Controller, editable: bool) -> None:
        super().__init__("Network diagram")
        self.controller = controller
        self.editable = editable
        self.setMouseTracking(True)
        self.setMinimumHeight(px(100))
        self._answer: probes.NetworkPicture | None = None
        self._snapshot = controller.snapshot
        self._key: object = None
        self._place: Place | None = None
        self._drag: Drag | None = None

    @property
    def gradients(self) -> bool:
        return self._snapshot.experiment.view.gradients

    def present(self, snapshot: Snapshot) -> None:
        old = self._snapshot
        if snapshot.experiment.layers != old.experiment.layers or snapshot.dataset is not old.dataset:
            self._place = self._drag = None
        self._snapshot = snapshot
        self._answer = snapshot.answers.get("network")
        self.update()

    @property
    def placement(self) -> Placement:
        encoder = self._snapshot.dataset.encoder
        layers = self._snapshot.experiment.layers
        names = encoder.terms, encoder.output_names, encoder.targets
        image_shape = self._snapshot.dataset.examples.image_shape
        key = (names, layers, image_shape, self.size(), self.devicePixelRatioF())
        if key != self._key:
            self._key = key
            sizes = [len(encoder.terms), *(layer.units for layer in layers)]
            image_width = image_shape[-1] if image_shape else None
            has_skips = any(layer.residual for layer in layers)
            self._placement = Placement.of(
                sizes, self.width(), self.height(), image_width, name_room(encoder), has_skips
            )
            self._still = QPixmap(self.size() * self.devicePixelRatioF())
            self._still.setDevicePixelRatio(self.devicePixelRatioF())
            self._still.fill(Qt.GlobalColor.transparent)
            with QPainter(self._still) as painter:
                painter.setRenderHints(SMOOTH)
                self._draw_still(painter)
        return self._placement

    def _draw_still(self, painter: QPainter) -> None:
        encoder = self._snapshot.dataset.encoder
        layers = self._snapshot.experiment.layers
        inputs = [term.name for term in encoder.terms[:64]]
        outputs = encoder.targets if encoder.units == 1 else encoder.output_names
        marks.of_design(painter, self._placement, layers)
        paint.frames(
            painter,
            self._placement,
            [layer.bias_mode != "none" for layer in layers],
            inputs,
            list(outputs),
            self.width(),
        )

    def draw(self, painter: QPainter) -> None:
        placement = self.placement
        kind, features, layers = self._answer or ("", None, [])
        on_screen = painter.device() is self
        shown = QRectF(self.visibleRegion().boundingRect() if on_screen else self.rect())
        working = self._going_back()
        if working:
            layers = [_with_gradient(layer, working.gradients, index) for index, layer in enumerate(layers)]
        largest = max((float(np.abs(layer.matrix).max()) for layer in layers), default=0)
        scale = largest if (self.gradients or working) and largest > 0 else max(largest, 1.5)
        paint.connections(painter, placement, layers, scale, shown)
        paint.neurons(painter, placement.columns[0], features, kind)
        designs = self._snapshot.experiment.layers
        for index, layer in enumerate(layers):
            column = placement.columns[index + 1]
            if shown.left() - px(90) < column.corners[0, 0] < shown.right() + px(10):
                middle, colours = self._colouring(index, kind)
                paint.neurons(painter, column, layer.pictures, kind, middle, colours)
                paint.biases_and_dead(painter, column, layer, scale, designs[index].bias_mode != "none")
        self._draw_numbers(painter, placement, layers)
        for column, is_dropped in zip(placement.columns[1:], self._dropped(), strict=False):
            marks.dropped(painter, column, is_dropped)
        if on_screen:
            painter.drawPixmap(0, 0, self._still)
        else:
            self._draw_still(painter)
        self._draw_attention(painter, placement)
        place = QRectF(shown.left() + px(8), self.height() - px(17), shown.width() - px(12), px(16))
        write(painter, place, self._caption(painter), theme.colours.muted, 11, LEFT)

    def _dropped(self) -> list[Array]:
        """After a single step, for each layer."""
        if not (self._answer and self._snapshot.follows_single_step) or self.controller.lit:
            return []
        return [layer.dropped for layer in self._answer.layers if layer.dropped is not None]

    def _going_back(self) -> Working | None:
        working: Working | None = self._snapshot.answers.get("working")
        return working if self.controller.lit and working and working.deltas else None

    def _colouring(self, index: int, kind: str) -> tuple[float, list[str]]:
        """A class's output has that class's colour, and a unit has the colour of its piece of the curve."""
        experiment = self._snapshot.experiment
        encoder = self._snapshot.dataset.encoder
        units = range(min(experiment.layers[index].units, probes.MOST_PICTURES))
        from_the_end = len(experiment.layers) - 1 - index
        if from_the_end == 1 and kind == "curve" and experiment.view.pieces:
            return 0, list(map(theme.of_unit, units))
        if from_the_end > 0 or kind == "histogram":
            return 0, []
        if encoder.units > 1 and (encoder.classes or kind == "curve"):
            return 0, list(map(theme.series, units))
        return (encoder.threshold if encoder.classes and kind == "image" else 0), []

    def _draw_numbers(self, painter: QPainter, placement: Placement, layers: list[LayerPicture]) -> None:
        working = self._going_back()
        deltas = (working and working.deltas) or {}
        bias_name = "∂L/∂b" if working or self.gradients else "bias"
        lit_layer, is_backward = self.controller.lit or (None, False)
        if placement.has_room_for_numbers:
            for index, layer in enumerate(layers):
                has_bias = self._snapshot.experiment.layers[index].bias_mode != "none"
                if index == lit_layer or not working:
                    numbers.on_edges(painter, placement, index, layer.matrix, bias_name if has_bias else "")
        flow = self._snapshot.answers.get("flow")
        if not flow:
            return
        gap = placement.columns[1].bounds.center().x() - placement.columns[0].bounds.center().x()
        for index, (column, values) in enumerate(zip(placement.columns, flow.values, strict=True), start=-1):
            is_last = column is placement.columns[-1]
            # Numbers beside small neurons must neither cover a matrix nor pass for weights.
            is_clear = placement.edges[index if is_last else index + 1] is not None
            room = (-gap if is_last else gap) if is_clear and not placement.has_room_for_numbers else 0
            if index in deltas:
                is_in_play = lit_layer is not None and index - lit_layer <= (gap > px(84))
                if is_in_play or column.side >= px(numbers.ROOMY):  # or they would run into one another
                    numbers.on_neurons(painter, column, deltas[index], theme.colours.accent, room, "δ ")
            elif lit_layer is None or is_backward or index <= lit_layer:
                numbers.on_neurons(
                    painter, column, values.round(3), theme.colours.text, room, fills=not is_last
                )

    def _caption(self, painter: QPainter) -> str:
        encoder = self._snapshot.dataset.encoder
        place = self._place
        value = self._value(place) if place else None
        if place and value is not None:
            name = f"Layer {place.layer + 1}: {source_name(self._snapshot, place)} → unit {place.unit + 1}"
            if self.gradients:
                return f"{name}, gradient = {figure(value, 4)}"
            if self.editable:
                return f"{name} = {figure(value, 4)}   Drag, or double-click to type."
            return f"{name} = {figure(value, 4)}"
        if self.controller.hovered and self._answer:
            layer, unit = self.controller.hovered
            is_template = layer == 0 and self._snapshot.dataset.examples.image_shape
            shows = "its weights, as a picture" if is_template else _PICTURES[self._answer.kind]
            return f"Layer {layer + 1}, unit {unit + 1}: {shows}."
        if self._going_back():
            return "This row's gradients: ∂L/∂w on the edges, δ on the neurons reached."
        if self._dropped():
            return "Grey: the units that this step dropped for its first row."
        subject = "Gradients" if self.gradients else "Weights"
        if not (encoder.input_scaling.is_identity and encoder.target_scaling.is_identity):
            subject += " (on standardized data)"
        sentences = [f"{subject}: blue +, orange −."]
        if self._answer and any(layer.dead.any() for layer in self._answer.layers):
            sentences.append("× never fires.")
        if any(edges is None for edges in self.placement.edges):
            sentences.append("A matrix has a row for each unit.")
        while len(sentences) > 1 and text_width(painter, "  ".join(sentences)) > self.width() - px(12):
            sentences.pop()
        return "  ".join(sentences)

    def _draw_attention(self, painter: QPainter, placement: Placement) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(theme.pen(theme.colours.accent, 2))
        hovered = self.controller.hovered
        if hovered and hovered[0] + 1 < len(placement.columns):
            column = placement.columns[hovered[0] + 1]
            if hovered[1] < len(column.corners):
                painter.drawRoundedRect(column.tile(hovered[1]).adjusted(-2, -2, 2, 2), 3, 3)
        lit = self.controller.lit
        if lit and (lit[0] or 0) + 1 < len(placement.columns):
            first, last = (0, -1) if lit[0] is None else (max(lit[0], 0), lit[0] + 1)
            left = placement.columns[first].bounds.left()
            right = placement.columns[last].bounds.right()
            # The box takes in the names at either end, and the numbers beside small neurons.
            box_left = px(2) if first == 0 else left - px(10)
            box_right = self.width() - px(2) if last in (-1, len(placement.columns) - 1) else right + px(44)
            box = QRectF(box_left, px(3), box_right - box_left, self.height() - px(22))
            for outside in (
                QRectF(0, 0, box.left(), self.height()),
                QRectF(box.right(), 0, self.width(), self.height()),
            ):
                painter.fillRect(outside, theme.colour(theme.colours.card, 0.6))
            painter.drawRoundedRect(box, px(8), px(8))
            if first != last:
                write(
                    painter,
                    QRectF(left, px(5), right - left, px(14)),
                    "←" if lit[1] else "→",
                    theme.colours.accent,
                    16,
                    bold=True,
                )
        if lit and lit[0] is not None and 0 <= lit[0] < len(placement.columns) - 1:
            column = placement.columns[lit[0] + 1]
            unit = min(self._snapshot.experiment.view.unit, column.units - 1)
            if unit < len(column.corners):
                painter.drawRoundedRect(column.tile(unit).adjusted(-2, -2, 2, 2), 3, 3)
        place = self._place
        edges = placement.edges[place.layer] if place and place.role == "weight" else None
        if place and edges is not None:
            position = place.input * placement.columns[place.layer + 1].units + place.unit
            draw_lines(painter, edges[position : position + 1], theme.pen(theme.colours.accent, 3))

    def _value(self, place: Place) -> float | None:
        return self._answer.layers[place.layer].value(place) if self._answer else None

    def neuron_at(self, point: QPointF) -> tuple[int, int] | None:
        for layer, column in enumerate(self.placement.columns[1:]):
            offsets = np.array([point.x(), point.y()]) - column.corners
            for unit in np.flatnonzero(((offsets >= 0) & (offsets <= column.side + 1)).all(axis=1)):
                return layer, int(unit)
        return None

    def place_at(self, point: QPointF) -> Place | None:
        placement = self.placement
        at = np.array([point.x(), point.y()])
        for layer, (source, target) in enumerate(pairwise(placement.columns)):
            has_bias = self._snapshot.experiment.layers[layer].bias_mode != "none"
            edges = placement.edges[layer]
            box = placement.places[layer]
            if has_bias and not target.folded:
                distances = np.abs(at - target.bias_corners - target.bias_side / 2).max(axis=1)
                if distances.min() <= target.bias_side / 2 + 1:
                    return Place(layer, "bias", int(distances.argmin()))
            if edges is not None and source.bounds.right() < at[0] < target.bounds.left():
                x0, y0, x1, y1 = edges.T
                distances = np.abs(y0 + (at[0] - x0) / (x1 - x0) * (y1 - y0) - at[1])
                if distances.min() < px(7):
                    source_unit, unit = divmod(int(distances.argmin()), target.units)
                    return Place(layer, "weight", unit, source_unit)
            elif edges is None and self._answer and box.contains(point):
                picture = self._answer.layers[layer]
                source_place = int((at[0] - box.left()) / (box.width() + 1e-6) * len(picture.inputs))
                unit_place = int((at[1] - box.top()) / (box.height() + 1e-6) * len(picture.units))
                return Place(
                    layer, "weight", int(picture.units[unit_place]), int(picture.inputs[source_place])
                )
        return None

    def _attend(self, neuron: tuple[int, int] | None, place: Place | None) -> None:
        if neuron != self.controller.hovered:
            self.controller.hovered = neuron
            self.controller.ask()
        if place != self._place:
            self._place = place
            self.setCursor(
                Qt.CursorShape.SizeVerCursor if place and self.editable else Qt.CursorShape.ArrowCursor
            )
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag = self._drag
        if drag and self._place:
            value = drag.value + (drag.height - event.position().y()) / px(60) * max(abs(drag.value), 1)
            self.controller.send_latest(drag.gesture, editing.set_parameter, self._place, value, drag.gesture)
        else:
            neuron = self.neuron_at(event.position())
            self._attend(neuron, None if neuron else self.place_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.controller.lit and self.controller.hovered:
            self.controller.set_view(unit=self.controller.hovered[1])
        can_drag = self.editable and not self.gradients and event.button() == Qt.MouseButton.LeftButton
        value = self._value(self._place) if self._place else None
        if can_drag and value is not None:
            self._drag = Drag(event.position().y(), value, object())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        place = self.place_at(event.position())
        if self.editable and place:
            self.type_wanted.emit(place)

    def leaveEvent(self, event: QEvent) -> None:
        self._attend(None, None)
