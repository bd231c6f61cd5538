"""The output card, which shows the views that suit the data."""

from collections.abc import Callable
from functools import partial

from shiboken6 import isValid

from nnviz.analysis import flow
from nnviz.experiment import View, choices
from nnviz.gui.kit.boxes import STRETCH, Item, column, described, label, popup, row
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Picker, Tool
from nnviz.gui.link.form import Form
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.part import Enlarger, Part, ViewToggle
from nnviz.gui.output import views
from nnviz.gui.output.drawing import DrawingTools
from nnviz.gui.output.probe_bar import ProbeBar
from nnviz.gui.output.view import OutputView
from nnviz.gui.output.views import FitView
from nnviz.gui.plotting.canvas import Key, Legend
from nnviz.session.snapshot import Probe, Snapshot
from nnviz.training.run import Run


class OutputCard(Part):
    def __init__(self, lab: Lab, offer: View, perform: Callable[[str], None]) -> None:
        controller = lab.controller
        super().__init__(controller)
        self.setObjectName("card")
        self.offer = offer
        self._lab = lab
        lab.changed.connect(self.show_again)
        self.legend = Legend()
        fit = FitView(lab, offer)
        self.fit = fit.widget
        self._views: dict[type[OutputView], OutputView] = {FitView: fit}  # the others are built when needed
        self._arrangement: object = None
        self.drawing = DrawingTools(controller, self.fit)
        self.pieces = ViewToggle(
            controller,
            "pieces",
            "Pieces",
            "Show the last hidden layer's weighted outputs, which add up to the output before its activation",
        )
        self.warp = ViewToggle(controller, "warp", "Warp", "Show the plane as a hidden layer bends it")
        self.warp_layer = Picker("Layer that warps", {}, lambda layer: controller.set_view(warp_layer=layer))
        self.draw = Tool("Draw", self._toggle_drawing, "Add, move and erase points", "pencil", toggles=True)
        self.options = Tool(
            "Plot options", self._offer_options, "Test points and hard boundaries", "more", text=False
        )
        self.sheets = {
            sheet: Tool("", partial(self._turn_to, sheet), toggles=True) for sheet in choices.SHEETS
        }
        self.filter_layer = Picker(
            "Layer whose filters show",
            {},
            lambda layer: controller.set_view(filter_layer=layer, filter_unit=None),
        )
        explanation = "Answer every row of another table, and save the answers as CSV"
        self.predict = Tool("Predict…", lambda: perform("predict"), explanation)
        tools = (
            self.predict,
            self.filter_layer,
            self.pieces,
            self.warp_layer,
            self.warp,
            self.draw,
            self.options,
            Enlarger(controller, "output"),
        )
        self.probe = ProbeBar(controller)
        self.probe.entered.connect(self._reveal)
        self._body = row(self.fit, spacing=0, grow=self.fit)
        title = label("Output", "heading")
        # The drawing tools take the probe's place, so that the canvas does not move.
        strip = row(self.probe, self.drawing)
        strip.addStrut(px(30))
        lines: list[Item]
        if controller.is_presented:  # one line has it all: the legend gives way to a reading, or to the tools
            strip.insertWidget(0, self.legend)
            lines = [
                row(title, *self.sheets.values(), strip, *tools, spacing=2, margin=(6, 0, 0, 0), grow=strip),
                self._body,
            ]
        else:
            header = row(title, 8, *self.sheets.values(), STRETCH, *tools, spacing=2, margin=(6, 0, 0, 0))
            header.addStrut(px(28))
            lines = [header, self.legend, self._body, strip]
        self.setLayout(column(*lines, spacing=0, margin=(4, 4, 4, 4), grow=self._body))

    def _turn_to(self, sheet: str, _: bool) -> None:
        self.controller.set_view(sheet=sheet, tool=None, cell=None, filter_unit=None)
        self._show_tools(self.controller.snapshot)

    def _reveal(self) -> None:
        """Widen the plot to an input that was typed."""

        def reveal(typed: flow.Flow | None) -> None:
            if typed and isValid(self) and self.fit.isVisible() and not self.fit.is_warped:
                self.fit.bring_into_view(typed)

        self.controller.fetch(reveal, lambda session: flow.chosen(session.run, None))

    def _toggle_drawing(self, on: bool) -> None:
        self.controller.set_view(tool="point" if on else None)

    def _offer_options(self) -> None:
        form = Form(self.controller, self.offer)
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
        neuron = self.controller.hovered
        ranges = self.fit.ranges

        def probe(run: Run) -> dict[type[OutputView], object]:
            shown = views.suiting(run.dataset, neuron, run.experiment.view.sheet)
            return {view: view.probe(run, neuron, ranges) for view in shown}

        return {"output": probe, "line": flow.line} | self.controller.flow_probe()

    def present(self, snapshot: Snapshot) -> None:
        answers = snapshot.answers.get("output") or dict.fromkeys(views.suiting(snapshot.dataset))
        arrangement = (snapshot.dataset, snapshot.layout, list(answers), self.controller.view)
        if arrangement != self._arrangement:
            self._arrangement = arrangement
            self._show_views(list(answers))
            self._show_tools(snapshot)
        keys: list[Key] = []
        for kind, answer in answers.items():
            keys += self._views[kind].present(snapshot, answer)
        self.legend.set_keys(keys)
        self.probe.present(snapshot.dataset, snapshot.answers.get("flow"), snapshot.answers.get("line"))
        is_drawing = not self.drawing.isHidden()
        if self.controller.is_presented:
            has_reading = bool(self.probe.reading.text()) and not is_drawing
            self.probe.setVisible(has_reading)
            self.legend.setVisible(not (has_reading or is_drawing))
        else:
            self.probe.setVisible(not is_drawing)

    def _show_views(self, kinds: list[type[OutputView]]) -> None:
        for kind in kinds:
            if kind not in self._views:
                view = kind(self._lab, self.offer)
                self._views[kind] = view
                if kind.is_beside:
                    self._body.addWidget(view.widget)
                else:
                    self._body.insertWidget(0, view.widget, 1)
        for kind, view in self._views.items():
            view.widget.setVisible(kind in kinds)
        if FitView in kinds and views.has_table_on_plot(self.controller, self.controller.snapshot.dataset):
            self._views[views.TruthTableView].widget.hide()

    def _show_tools(self, snapshot: Snapshot) -> None:
        view = self.controller.view
        offers = self.offer.offers
        examples = snapshot.dataset.examples
        sheets = views.sheets(snapshot.dataset)
        sheet = view.sheet if view.sheet in sheets else "fit"
        for name, tool in self.sheets.items():
            tool.setVisible(name in sheets and len(sheets) > 1)
            tool.setChecked(name == sheet)
            if name in sheets:
                described(tool, sheets[name].name, sheets[name].explanation).setText(sheets[name].name)
        convolutions = sum(layer.is_conv for layer in snapshot.experiment.layers)
        self.filter_layer.setVisible(sheet == "filters" and convolutions > 1)
        self.filter_layer.set_options({index: f"Layer {index + 1}" for index in range(convolutions)})
        self.filter_layer.set_value(min(view.filter_layer, convolutions - 1))
        inputs = len(examples.inputs) if FitView.suits(snapshot.dataset, None) and sheet == "fit" else 0
        self.predict.setVisible(snapshot.dataset.is_table and offers("data") and not inputs)
        hidden = len(snapshot.experiment.layers) - 1
        can_draw = inputs > 0 and offers("draw")
        self.pieces.setVisible(inputs == 1 and hidden > 0)
        self.warp.setVisible(inputs == 2 and hidden > 0)
        self.warp_layer.setVisible(inputs == 2 and hidden > 1 and view.warp)
        self.warp_layer.set_options({index: f"Layer {index + 1}" for index in reversed(range(hidden))})
        self.warp_layer.set_value(views.warping_layer(view, hidden + 1))
        self.draw.setVisible(can_draw)
        self.draw.setChecked(view.tool is not None)
        self.options.setVisible(inputs > 0 and (offers("test_points") or offers("hard_boundaries")))
        is_drawing = can_draw and view.tool is not None
        self.drawing.present(snapshot.dataset, is_drawing)
