"""The layer designer: a card over each column of the diagram."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from nnviz.data import design
from nnviz.experiment import Experiment, Layer, View, choices
from nnviz.gui.kit.boxes import column, label, named, popup, row, scrolling, sized, yielding
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, Tool
from nnviz.gui.link.controller import Controller, Part
from nnviz.gui.link.form import Form
from nnviz.gui.network.diagram import Diagram
from nnviz.gui.network.placement import centres, least_width
from nnviz.gui.panels.training import edit_ending
from nnviz.session.snapshot import Probe, Snapshot


def rearrange(controller: Controller, change: Callable[[list[Layer]], object]) -> None:
    """Change the list of hidden layers in place."""

    def changed(experiment: Experiment) -> Experiment:
        hidden = list(experiment.layers[:-1])
        change(hidden)
        return experiment.changed({"layers": [*hidden, experiment.output]})

    controller.edit(changed)


def add_layer(controller: Controller) -> None:
    rearrange(controller, lambda hidden: hidden.append(hidden[-1] if hidden else Layer(units=8)))


class LayerCard(Form):
    def __init__(self, controller: Controller, view: View, index: int, is_output: bool) -> None:
        super().__init__(controller, view)
        self.setObjectName("layer")
        self.index = index
        self.is_output = is_output
        self.path = f"layers.{index}"
        self.name = name = "Output layer" if is_output else f"Layer {index + 1}"
        units = self.number(
            f"{name} units", f"{self.path}.units", "How many neurons the layer has.", whole=True
        )
        units.setAlignment(Qt.AlignmentFlag.AlignCenter)
        units.setReadOnly(not view.offers("units"))
        units.setFocusPolicy(Qt.FocusPolicy.StrongFocus if view.offers("units") else Qt.FocusPolicy.NoFocus)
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
        activation.setEnabled(view.offers("activation"))
        top = [fewer, units, more] if view.offers("units") and not is_output else [units]
        self.setLayout(
            column(
                row(*top, *self.offered(layers=lambda: [menu]), spacing=0),
                yielding(activation),
                spacing=0,
                margin=2,
            )
        )

    def _widen(self, by: int) -> None:
        index = self.index
        path = f"{self.path}.units"
        self.controller.edit(
            lambda e: e.changed({path: max(e.value(path) + by, 1)}) if index < len(e.layers) - 1 else e
        )

    def _choose_output(self, activation: str) -> None:
        edit_ending(self.controller, lambda session: design.with_output(session.run.experiment, activation))

    def _unfold(self) -> None:
        form = Form(self.controller, self.view)
        path = self.path
        index = self.index

        def action(
            name: str, symbol: str, change: Callable[[list[Layer]], object], possible: bool = True
        ) -> Button:
            def act() -> None:
                rearrange(self.controller, lambda hidden: change(hidden) if index < len(hidden) else None)
                frame.close()

            button = Button("", act, name, symbol)
            button.setEnabled(possible)
            return button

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
            layout.addLayout(
                row(
                    action(
                        "Move left",
                        "left",
                        lambda hidden: hidden.insert(index - 1, hidden.pop(index)),
                        index > 0,
                    ),
                    action(
                        "Move right",
                        "right",
                        lambda hidden: hidden.insert(index + 1, hidden.pop(index)),
                        index < last,
                    ),
                    action("Duplicate", "copy", lambda hidden: hidden.insert(index, hidden[index])),
                    action("Remove", "trash", lambda hidden: hidden.pop(index)),
                )
            )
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


class NetworkPanel(Part):
    def __init__(self, controller: Controller, view: View, perform: Callable[..., None]) -> None:
        super().__init__(controller)
        self.setObjectName("card")
        self.view = view
        self.cards = Cards()
        self.diagram = Diagram(controller, editable=view.offers("weights"))
        self.diagram.type_wanted.connect(lambda place: perform("weights", place))
        self.size_text = yielding(label("", "caption"))
        tools = [
            Tool(
                "Gradients",
                self.diagram.show_gradients,
                "Show each weight's gradient in place of its value",
                toggles=True,
            )
        ]
        if view.offers("weights"):
            tools.append(Tool("Weights", lambda: perform("weights"), "Read and type every weight and bias"))
        if view.offers("layers"):
            tools.append(Tool("Layer", lambda: add_layer(controller), "Add a hidden layer", "plus"))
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
        experiment = snapshot.experiment
        depth = len(snapshot.experiment.layers)
        self.size_text.setText(
            f"{experiment.parameter_count(len(snapshot.dataset.encoder.terms)):,} parameters"
        )
        if depth != len(self.cards.cards):
            # The output's card differs from the others, so it is made anew wherever it now belongs.
            kept = max(min(depth, len(self.cards.cards)) - 1, 0)
            for card in self.cards.cards[kept:]:
                card.hide()
                card.deleteLater()
            self.cards.cards[kept:] = [
                LayerCard(self.controller, self.view, index, index == depth - 1)
                for index in range(kept, depth)
            ]
            for card in self.cards.cards[kept:]:
                card.setParent(self.cards)
                card.show()
            self.content.setMinimumWidth(least_width(depth))
            self.cards.resizeEvent()
