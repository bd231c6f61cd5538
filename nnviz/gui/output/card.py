"""The output card, which picks the view that suits the data's shape."""

from typing import NamedTuple

from PySide6.QtGui import QResizeEvent

from nnviz.analysis import probes
from nnviz.arrays import Array
from nnviz.experiment import View
from nnviz.gui.kit.boxes import STRETCH, boxed, column, label, popup, row, sized
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Picker, Tool
from nnviz.gui.link.controller import Controller, Part
from nnviz.gui.link.form import Form
from nnviz.gui.output.agreement import Agreement
from nnviz.gui.output.confusion import Confusion
from nnviz.gui.output.drawing import DrawingTools, flip
from nnviz.gui.output.fit import FitPlot
from nnviz.gui.output.pad import Chances, Pad
from nnviz.gui.output.truth_table import TruthTable
from nnviz.gui.plotting.canvas import Legend
from nnviz.session.snapshot import Probe, Snapshot
from nnviz.training.run import Run


class Look(NamedTuple):
    fit: probes.Field | probes.Warp | None = None
    answers: probes.Answers | None = None
    histogram: probes.Distribution | None = None
    chances: Array | None = None


def _look(
    run: Run, neuron: probes.Neuron | None, pieces: bool, warp: int | None, digit: Array | None
) -> Look:
    dataset = run.dataset
    examples = run.dataset.examples
    if examples.is_drawable:
        is_warped = warp is not None and len(examples.inputs) == 2 and not neuron
        fit = probes.warp(run, warp or 0) if is_warped else probes.field(run, neuron, pieces)
        return Look(fit, probes.answers(run) if TruthTable.suits(dataset) else None)
    answers = probes.answers(run, test_only=bool(examples.classes) and not TruthTable.suits(dataset))
    chances = (
        run.predict(digit[None])[0] if digit is not None and len(examples.inputs) == len(digit) else None
    )
    return Look(None, answers, probes.neuron_histogram(run, neuron) if neuron else None, chances)


class OutputView(Part):
    def __init__(self, controller: Controller, view: View) -> None:
        super().__init__(controller)
        self.setObjectName("card")
        self.view = view
        self.legend = Legend()
        self.fit = FitPlot()
        self.confusion = Confusion()
        self.table = TruthTable(view.offers("draw"))
        self.table.flipped.connect(lambda row_id: flip(controller, row_id))
        self._agreement: Agreement | None = None
        self.pad = Pad()
        self.chances = Chances()
        self.pad.changed.connect(controller.ask)
        self.digits = sized(
            boxed(
                column(
                    self.pad,
                    row(STRETCH, Tool("Clear", self.pad.clear), STRETCH),
                    self.chances,
                    STRETCH,
                    spacing=0,
                )
            ),
            150,
        )
        self.drawing = DrawingTools(controller, self.fit)

        self.pieces = Tool(
            "Pieces",
            self._ask,
            "Show the last hidden layer's weighted outputs, which add up to the output before its activation",
            toggles=True,
        )
        self.pieces.setChecked(view.pieces)
        self.warp = Tool("Warp", self._ask, "Show the plane as a hidden layer bends it", toggles=True)
        self.warp_layer = Picker("Layer that warps", {}, self._ask)
        self.draw = Tool("Draw", self._ask, "Add, move and erase points", "pencil", toggles=True)
        self.options = Tool(
            "Plot options", self._offer_options, "Test points and hard boundaries", "more", text=False
        )
        self.heading = label("Output", "heading")
        header = row(
            self.heading,
            STRETCH,
            self.pieces,
            self.warp_layer,
            self.warp,
            self.draw,
            self.options,
            spacing=2,
            margin=(6, 0, 0, 0),
        )
        header.addStrut(px(28))
        self._body = row(STRETCH, self.fit, self.confusion, self.table, self.digits, STRETCH, spacing=4)
        for widget in (self.fit, self.confusion):
            self._body.setStretchFactor(widget, 100)
        self.setLayout(
            column(
                header, self.drawing, self.legend, self._body, spacing=0, margin=(6, 6, 6, 4), grow=self._body
            )
        )
        self._arrangement: object = None

    @property
    def agreement(self) -> Agreement:
        """Built when first needed: a plot takes a while to make, and most sessions never need this one."""
        if self._agreement is None:
            self._agreement = Agreement()
            self._body.insertWidget(1, self._agreement, 100)
        return self._agreement

    def _ask(self, _: object) -> None:
        self.controller.ask()

    def _offer_options(self) -> None:
        form = Form(self.controller, self.view)
        switches = form.offered(
            test_points=lambda: [
                form.switch("Test points", "view.test_points", "Show the rows kept for testing, hollow.")
            ],
            hard_boundaries=lambda: [
                form.switch("Hard boundaries", "view.hard_boundaries", "Colour by the chosen class alone.")
            ],
        )
        form.setLayout(column(*switches))
        popup(self.options, column(form, margin=12))

    def probes(self) -> dict[str, Probe]:
        warp = (self.warp_layer.value() or 0) if self.warp.isChecked() and not self.draw.isChecked() else None
        wishes = self.controller.hovered, self.pieces.isChecked(), warp, self.pad.digit
        return {"output": lambda session: _look(session.run, *wishes)}

    def present(self, snapshot: Snapshot) -> None:
        dataset = snapshot.dataset
        look = snapshot.answers.get("output", Look())
        self._arrange(snapshot, look)
        main: FitPlot | Confusion | Agreement
        if dataset.examples.is_drawable:
            (main := self.fit).present(dataset, snapshot.experiment.view, look.fit)
        elif dataset.examples.classes and not look.histogram:
            (main := self.confusion).present(dataset, look.answers)
        else:
            (main := self.agreement).present(dataset, look.answers, look.histogram)
        self.legend.set_keys(main.keys)
        if TruthTable.suits(dataset):
            self.table.present(dataset, look.answers)
        self.chances.values = 0 * self.chances.values if look.chances is None else look.chances
        self.chances.update()

    def _arrange(self, snapshot: Snapshot, look: Look) -> None:
        dataset = snapshot.dataset
        hidden = len(snapshot.experiment.layers) - 1
        offers = self.view.offers
        arrangement = (dataset, hidden, bool(look.histogram), self.warp.isChecked(), self.draw.isChecked())
        if arrangement == self._arrangement:
            return
        self._arrangement = arrangement
        examples = dataset.examples
        inputs = len(examples.inputs) if examples.is_drawable else 0
        is_counted = not inputs and bool(examples.classes) and not look.histogram
        self.warp_layer.set_options({index: f"Layer {index + 1}" for index in reversed(range(hidden))})
        for widget, visible in (
            (self.fit, inputs),
            (self.confusion, is_counted),
            (self.table, TruthTable.suits(dataset)),
            (self.digits, snapshot.experiment.data.source == "digits"),
            (self.pieces, inputs == 1 and hidden),
            (self.warp, inputs == 2 and hidden),
            (self.warp_layer, inputs == 2 and hidden > 1 and self.warp.isChecked()),
            (self.draw, inputs and offers("draw")),
            (self.options, inputs and (offers("test_points") or offers("hard_boundaries"))),
        ):
            widget.setVisible(bool(visible))
        if self._agreement or not (inputs or is_counted):
            self.agreement.setVisible(not (inputs or is_counted))
        self.drawing.set_active(bool(inputs) and self.draw.isChecked())
        self.drawing.present(dataset)
        self.resizeEvent()

    def resizeEvent(self, event: QResizeEvent | None = None) -> None:
        """Keep a plane near to square, so that a circle looks like one."""
        is_plane = len(self.controller.snapshot.dataset.examples.inputs) == 2
        self.fit.setMaximumWidth(
            int(1.2 * max(self.height() - px(96), px(60))) + px(80) if is_plane else 100_000
        )
        room = self.width() - (self.table.width() if self.table.isVisibleTo(self) else 0)
        self.fit.setMaximumHeight(max(int(1.2 * (room - px(96))), px(60)) + px(44) if is_plane else 100_000)
