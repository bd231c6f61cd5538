"""The layer designer: a card over each column of the diagram."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from nnviz.experiment import View, choices
from nnviz.gui.kit.boxes import column, label, named, popup, row, scrolling, sized, yielding
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.form import Form
from nnviz.gui.link.part import Part, ViewToggle
from nnviz.gui.network.diagram import Diagram
from nnviz.gui.network.placement import centres, least_width
from nnviz.session.commands import editing
from nnviz.session.snapshot import Probe, Snapshot


class LayerCard(Form):
    def __init__(self, controller: Controller, offer: View, index: int, is_output: bool) -> None:
        super().__init__(controller, offer)
        self.setObjectName("layer")
        self.index = index
        self.is_output = is_output
        self.path = f"layers.{index}"
        self.name = name = "Output layer" if is_output else f"Layer {index + 1}"
        units = self.number(
            f"{name} units", f"{self.path}.units", "How many neurons the layer has.", whole=True
        )
        units.setAlignment(Qt.AlignmentFlag.AlignCenter)
        units.setReadOnly(not offer.offers("units"))
        units.setFocusPolicy(Qt.FocusPolicy.StrongFocus if offer.offers("units") else Qt.FocusPolicy.NoFocus)
        fewer = Tool(f"Fewer units in {name.lower()}", lambda: self._widen(-1), symbol="minus", text=False)
        more = Tool(f"More units in {name.lower()}", lambda: self._widen(1), symbol="plus", text=False)
        menu = Tool(
            f"{name} settings",
            self._unfold,
            "Initializer, bias and dropout; duplicate, move or remove",
            "more",
            text=False,
        )
        for button in (fewer, more, menu):
            sized(button, 17).setIconSize(QSize(px(14), px(14)))
        options = {key: value for key, value in choices.ACTIVATIONS.items() if is_output or key != "softmax"}
        activation = self.picker(
            f"{name} activation",
            f"{self.path}.activation",
            options,
            self._choose_output if is_output else None,
        )
        activation.setEnabled(offer.offers("activation"))
        top = [fewer, units, more] if offer.offers("units") and not is_output else [units]
        self.setLayout(
            column(
                row(*top, *self.offered(layers=lambda: [menu]), spacing=0),
                yielding(activation),
                spacing=0,
                margin=2,
            )
        )

    def _widen(self, by: int) -> None:
        self.controller.send(editing.widen_layer, self.index, by)

    def _choose_output(self, activation: str) -> None:
        self.controller.fetch(self.controller.notify, editing.choose_output, activation)

    def _unfold(self) -> None:
        form = Form(self.controller, self.offer)
        path = self.path

        def action(name: str, symbol: str, command: Callable[..., None], *arguments: int) -> Button:
            def act() -> None:
                self.controller.send(command, self.index, *arguments)
                frame.close()

            return Button("", act, name, symbol)

        layout = column(
            label(self.name, "heading"),
            named("Weights", form.picker("Initializer", f"{path}.init", choices.INITIALIZERS)),
            named("Bias", form.picker("Bias", f"{path}.bias", choices.BIAS_MODES)),
            named(
                "First bias",
                form.number("First bias", f"{path}.bias_init", "A number, or the word normal for N(0, 1)."),
            ),
        )
        if not self.is_output:
            last = len(self.controller.snapshot.experiment.layers) - 2
            shares = [n / 20 for n in range(19)]
            layout.addWidget(
                form.slider("Dropout", f"{path}.dropout", shares, "The share of units silenced in each step.")
            )
            left = action("Move left", "left", editing.move_layer, -1)
            left.setEnabled(self.index > 0)
            right = action("Move right", "right", editing.move_layer, 1)
            right.setEnabled(self.index < last)
            duplicate = action("Duplicate", "copy", editing.duplicate_layer)
            layout.addLayout(row(left, right, duplicate, action("Remove", "trash", editing.remove_layer)))
        form.setLayout(layout)
        frame = popup(self, column(sized(form, 230), margin=12))


class Cards(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cards: list[LayerCard] = []
        self.setFixedHeight(px(52))

    def resizeEvent(self, event: QResizeEvent | None = None) -> None:
        places = centres(self.width(), len(self.cards))
        for card, centre, before in zip(self.cards, places[1:], places, strict=False):
            width = int(min(px(108), centre - before - px(4)))
            card.setGeometry(int(centre - width / 2), 0, width, self.height())


class NetworkCard(Part):
    def __init__(self, controller: Controller, offer: View, perform: Callable[..., None]) -> None:
        super().__init__(controller)
        self.setObjectName("card")
        self.offer = offer
        self.cards = Cards()
        self.diagram = Diagram(controller, editable=offer.offers("weights"))
        self.diagram.type_wanted.connect(lambda place: perform("weights", place))
        self.size_text = yielding(label("", "caption"))
        explanation = "Show each weight's gradient in place of its value"
        tools: list[Tool] = [ViewToggle(controller, "gradients", "Gradients", explanation)]
        if offer.offers("weights"):
            tools.append(Tool("Weights", lambda: perform("weights"), "Read and type every weight and bias"))
        if offer.offers("layers"):
            tools.append(Tool("Layer", lambda: perform("add layer"), "Add a hidden layer", "plus"))
        self.content = QWidget()
        self.content.setLayout(column(self.cards, self.diagram, spacing=0, grow=self.diagram))
        header = row(
            label("Network", "heading"),
            6,
            self.size_text,
            *tools,
            spacing=2,
            margin=(6, 0, 0, 0),
            grow=self.size_text,
        )
        self.setLayout(column(header, scrolling(self.content), spacing=4, margin=(6, 6, 6, 4)))

    def probes(self) -> dict[str, Probe]:
        return self.diagram.probes()

    def present(self, snapshot: Snapshot) -> None:
        self.diagram.present(snapshot)
        depth = len(snapshot.experiment.layers)
        self.size_text.setText(f"{snapshot.layout.parameter_count:,} parameters")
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
