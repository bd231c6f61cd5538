"""The layer designer: a card over each column of the diagram."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from nnviz.analysis import flow, maps, probes
from nnviz.experiment import Experiment, Layer, View, choices
from nnviz.experiment.layout import shape_text
from nnviz.gui.kit.boxes import (
    STRETCH,
    boxed,
    column,
    label,
    named,
    popup,
    row,
    scrolling,
    sized,
    tip,
    yielding,
)
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.form import Form, setting
from nnviz.gui.link.part import Enlarger, Part, ViewToggle
from nnviz.gui.network import settings
from nnviz.gui.network.diagram import Diagram
from nnviz.gui.network.maps import MapsDiagram
from nnviz.gui.network.placement import centres, least_width, name_room
from nnviz.session.commands import editing
from nnviz.session.snapshot import Probe, Snapshot

NARROWEST_CARD = 76  # with two digits between its − and +
DIGIT_WIDTH = 9


class Extra(NamedTuple):
    word: str
    short: str


def extras_of(layer: Layer) -> list[Extra]:
    """What a card says beside the units and the activation."""
    extras = {
        Extra(f"{layer.size}×{layer.size}", f"{layer.size}×{layer.size}"): layer.is_conv,
        Extra(f"{layer.pool} pool", "pool"): layer.pool != "none",
        Extra("batch norm", "BN"): layer.norm == "batch",
        Extra("layer norm", "LN"): layer.norm == "layer",
        Extra(f"dropout {layer.dropout:.0%}", f"D{layer.dropout:.0%}"): layer.dropout > 0,
        Extra("skip", "+"): layer.residual,
        Extra("frozen", "F"): layer.frozen,
    }
    return [extra for extra, applies in extras.items() if applies]


class LayerCard(Form):
    def __init__(self, controller: Controller, offer: View, index: int, is_output: bool) -> None:
        super().__init__(controller, offer)
        self.setObjectName("layer")
        self.index = index
        self.is_output = is_output
        self.path = f"layers.{index}"
        self.name = name = "Output layer" if is_output else f"Layer {index + 1}"
        self.extras = yielding(label("", "extras"))
        self.extras.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._steppers: list[Tool] = []
        self.full = boxed(self._full_layout())
        # Where layers crowd, each is just its number, which opens the rest.
        self.brief = Tool(f"{name} in brief", self._unfold, f"{name}: its units, activation and settings")
        self.brief.setObjectName("brief")
        self.brief.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.brief.hide()
        self.setLayout(column(yielding(self.full), self.brief, self.extras, spacing=0))
        self.follow(self._show_brief)

    def _show_brief(self, experiment: Experiment) -> None:
        if self.index < len(experiment.layers):
            layer = experiment.layers[self.index]
            name = choices.ACTIVATIONS[layer.activation].label
            has_room = self.brief.fontMetrics().horizontalAdvance(name) + px(10) < self.width()
            self.brief.setText(f"{layer.units}\n{name}" if has_room else str(layer.units))
            self._show_extras(layer)
            needed = NARROWEST_CARD + DIGIT_WIDTH * (len(str(layer.units)) - 2)
            for button in self._steppers:  # they give their room to a long number
                button.setVisible(layer.units < 100 or self.width() >= px(needed))

    def _show_extras(self, layer: Layer) -> None:
        """In the longest form that fits. A convolution also gives the shape of its output."""
        extras = extras_of(layer)
        words = ", ".join(each.word for each in extras)
        shortest = extras[0].short if layer.is_conv else "".join(each.short[0] for each in extras)
        lines = [self._fitting(words, " ".join(each.short for each in extras), shortest)]
        layers = self.controller.snapshot.layout.layers
        if layer.is_conv and self.index < len(layers):
            shape = shape_text(layers[self.index].output_shape)
            lines.append(self._fitting(f"→ {shape}", shape.replace(" ", ""), ""))
            words += f". It gives {shape}."
        self.extras.setText("\n".join(lines))
        self.extras.setToolTip(tip(words))
        self.extras.setVisible(bool(extras))

    def _fitting(self, *forms: str) -> str:
        metrics = self.extras.fontMetrics()
        return next(
            (text for text in forms if metrics.horizontalAdvance(text) < self.width() - px(2)), forms[-1]
        )

    def set_crowded(self, is_crowded: bool) -> None:
        self.full.setVisible(not is_crowded)
        self.brief.setVisible(is_crowded)
        self._show_brief(self.controller.snapshot.experiment)

    def _units(self, form: Form) -> QWidget:
        can_change = self.offer.offers("units")
        explanation = "How many neurons the layer has, or how many filters."
        units = form.number(
            f"{self.name} units", f"{self.path}.units", explanation, True, entered=self._set_units
        )
        units.setAlignment(Qt.AlignmentFlag.AlignCenter)
        units.setReadOnly(not can_change)
        units.setFocusPolicy(Qt.FocusPolicy.StrongFocus if can_change else Qt.FocusPolicy.NoFocus)
        return units

    def _activation(self, form: Form) -> QWidget:
        if not self.offer.offers("activation"):
            return self._activation_name(form)
        options = {
            key: each for key, each in choices.ACTIVATIONS.items() if self.is_output or key != "softmax"
        }
        chosen = self._choose_output if self.is_output else None
        return form.picker(f"{self.name} activation", f"{self.path}.activation", options, chosen)

    def _activation_name(self, form: Form) -> QWidget:
        def show(experiment: Experiment) -> None:
            if activation := setting(experiment, f"{self.path}.activation"):
                name.setText(choices.ACTIVATIONS[activation].label)

        name = label("", "words")
        name.setAlignment(Qt.AlignmentFlag.AlignCenter)
        form.follow(show)
        return name

    def _full_layout(self) -> QLayout:
        name = self.name
        fewer = Tool(f"Fewer units in {name.lower()}", lambda: self._widen(-1), symbol="minus", text=False)
        more = Tool(f"More units in {name.lower()}", lambda: self._widen(1), symbol="plus", text=False)
        explanation = "First weights, norm, skip, dropout and freezing; the depth; duplicate, move or remove"
        menu = Tool(f"{name} settings", self._unfold, explanation, "more", text=False)
        for button in (fewer, more, menu):
            sized(button, 16).setIconSize(QSize(px(14), px(14)))
        units = self._units(self)
        if self.offer.offers("units") and not self.is_output:
            self._steppers = [fewer, more]
        top = [fewer, units, more] if self._steppers else [units]
        first_line = row(*top, *self.offered(layers=lambda: [menu]), spacing=0)
        return column(first_line, yielding(self._activation(self)), spacing=0, margin=2)

    def _set_units(self, units: object) -> None:
        self.controller.send(editing.set_units, self.index, units)

    def _widen(self, by: int) -> None:
        self.controller.send(editing.widen_layer, self.index, by)

    def _choose_output(self, activation: str) -> None:
        self.controller.fetch(self.controller.notify, editing.choose_output, activation)

    def _unfold(self) -> None:
        form = Form(self.controller, self.offer)
        layout = column(label(self.name, "heading"))
        if self.brief.isVisible():
            layout.addWidget(named("Units", self._units(form), settings.LABEL))
            layout.addWidget(named("Activation", self._activation(form), settings.LABEL))
        if self.offer.offers("layers"):
            layout.addLayout(settings.of_convolution(form, self.index))
            layout.addLayout(settings.of_any_layer(form, self.index))
        if self.offer.offers("layers") and not self.is_output:
            layout.addLayout(settings.of_hidden_layer(form, self.index))
        form.setLayout(layout)
        popup(self, column(sized(form, 240), margin=12))


class Cards(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cards: list[LayerCard] = []
        self.name_room = 0
        self.setFixedHeight(px(52))
        self.size_text = label("", "caption")  # over the inputs, which have no card
        self.size_text.setParent(self)
        self.size_text.setGeometry(px(2), 0, px(64), px(52))

    def resizeEvent(self, event: QResizeEvent | None = None) -> None:
        places = centres(self.width(), max(len(self.cards), 1), self.name_room)
        for card, centre, before in zip(self.cards, places[1:], places, strict=False):
            width = int(min(px(100), centre - before - px(3)))
            card.setGeometry(int(centre - width / 2), 0, width, self.height())
            card.set_crowded(width < px(NARROWEST_CARD))


class NetworkCard(Part):
    def __init__(self, controller: Controller, offer: View, perform: Callable[..., None]) -> None:
        super().__init__(controller)
        self.setObjectName("card")
        self.offer = offer
        self.cards = Cards()
        self._dataset: object = None
        self._layers: tuple[Layer, ...] = ()
        self.diagram = Diagram(controller, editable=offer.offers("weights"))
        self.diagram.type_wanted.connect(lambda place: perform("weights", place))
        explanation = "Show each weight's gradient in place of its value"
        self.maps = MapsDiagram(controller)
        self.maps.hide()
        self.gradients = ViewToggle(controller, "gradients", "Gradients", explanation)
        self.add_filters = Tool(
            "Conv", lambda: controller.send(editing.add_convolution), "Add a convolution", "plus"
        )
        tools: list[Tool] = [self.add_filters, self.gradients]
        if offer.offers("weights"):
            tools.append(Tool("Weights", lambda: perform("weights"), "Read and type every weight and bias"))
        if offer.offers("layers"):
            tools.insert(0, Tool("Layer", lambda: perform("add layer"), "Add a hidden layer", "plus"))
        self.content = QWidget()
        diagrams = column(self.diagram, self.maps, spacing=0)
        self.content.setLayout(column(self.cards, diagrams, spacing=0, grow=diagrams))
        header = row(
            label("Network", "heading"),
            STRETCH,
            *tools,
            Enlarger(controller, "network"),
            spacing=2,
            margin=(6, 0, 0, 0),
        )
        self.setLayout(column(header, scrolling(self.content), spacing=4, margin=(6, 6, 6, 4)))

    def probes(self) -> dict[str, Probe]:
        def only_if(shows_maps: bool, probe: Probe) -> Probe:
            return lambda run: probe(run) if flow.shows_maps(run.dataset, run.layout) == shows_maps else None

        return self.controller.flow_probe() | {
            "network": only_if(False, lambda run: probes.network(run, run.experiment.view.gradients)),
            "filters": only_if(True, maps.filters),
        }

    def present(self, snapshot: Snapshot) -> None:
        shows_maps = flow.shows_maps(snapshot.dataset, snapshot.layout)
        # On a projector, the numbers that Step through puts on the diagram need the cards' room.
        self.cards.setHidden(self.controller.is_presented and self.controller.lit is not None)
        self.maps.setVisible(shows_maps)
        self.diagram.setVisible(not shows_maps)
        self.gradients.setVisible(not shows_maps)
        self.add_filters.setVisible(
            bool(snapshot.dataset.examples.image_shape) and self.offer.offers("layers")
        )
        (self.maps if shows_maps else self.diagram).present(snapshot)
        depth = len(snapshot.experiment.layers)
        self.cards.size_text.setText(f"{snapshot.layout.parameter_count:,}\nparameters")
        if snapshot.experiment.layers is not self._layers:
            self._layers = snapshot.experiment.layers
            extra_lines = any(map(extras_of, self._layers)) + snapshot.layout.has_conv
            self.cards.setFixedHeight(px(52 + 14 * extra_lines))
        if snapshot.dataset is not self._dataset:
            self._dataset = snapshot.dataset
            self.cards.name_room = name_room(snapshot.dataset.encoder)
            self.cards.resizeEvent()
        if depth != len(self.cards.cards):
            # The output's card differs from the others, so it is made anew wherever it now belongs.
            kept = max(min(depth, len(self.cards.cards)) - 1, 0)
            for card in self.cards.cards[kept:]:
                card.hide()
                card.deleteLater()
            self.cards.cards[kept:] = [
                LayerCard(self.controller, self.offer, index, index == depth - 1)
                for index in range(kept, depth)
            ]
            for card in self.cards.cards[kept:]:
                card.setParent(self.cards)
                card.show()
            self.content.setMinimumWidth(least_width(depth))
            self.cards.resizeEvent()
