"""The output card, which shows the views that suit the data."""

from PySide6.QtGui import QResizeEvent

from nnviz.experiment import View
from nnviz.gui.kit.boxes import STRETCH, column, label, popup, row
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Picker, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.form import Form
from nnviz.gui.link.part import Part, ViewToggle
from nnviz.gui.output import views
from nnviz.gui.output.drawing import DrawingTools
from nnviz.gui.output.views import FitView, OutputView
from nnviz.gui.plotting.canvas import Key, Legend
from nnviz.session.snapshot import Probe, Snapshot
from nnviz.training.run import Run

UNBOUNDED = 100_000
MOST_OBLONG = 1.2  # a plane's longer side against its shorter, so that a circle looks like one


class OutputCard(Part):
    def __init__(self, controller: Controller, offer: View) -> None:
        super().__init__(controller)
        self.setObjectName("card")
        self.offer = offer
        self.legend = Legend()
        fit = FitView(controller, offer)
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
        tools = (self.pieces, self.warp_layer, self.warp, self.draw, self.options)
        header = row(label("Output", "heading"), STRETCH, *tools, spacing=2, margin=(6, 0, 0, 0))
        header.addStrut(px(28))
        self._body = row(STRETCH, self.fit, STRETCH, spacing=4)
        self._body.setStretchFactor(self.fit, 100)
        self.setLayout(
            column(
                header, self.drawing, self.legend, self._body, spacing=0, margin=(6, 6, 6, 4), grow=self._body
            )
        )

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

        def probe(run: Run) -> dict[type[OutputView], object]:
            return {view: view.probe(run, neuron) for view in views.suiting(run.dataset, neuron)}

        return {"output": probe}

    def present(self, snapshot: Snapshot) -> None:
        answers = snapshot.answers.get("output") or dict.fromkeys(views.suiting(snapshot.dataset))
        depth = len(snapshot.experiment.layers)
        arrangement = (snapshot.dataset, depth, list(answers), self.controller.view)
        if arrangement != self._arrangement:
            self._arrangement = arrangement
            self._show_views(list(answers))
            self._show_tools(snapshot)
            self.resizeEvent()
        keys: list[Key] = []
        for kind, answer in answers.items():
            keys += self._views[kind].present(snapshot, answer)
        self.legend.set_keys(keys)

    def _show_views(self, kinds: list[type[OutputView]]) -> None:
        for kind in kinds:
            if kind not in self._views:
                view = kind(self.controller, self.offer)
                self._views[kind] = view
                if kind.is_beside:
                    self._body.insertWidget(self._body.count() - 1, view.widget)
                else:
                    self._body.insertWidget(1, view.widget, 100)
        for kind, view in self._views.items():
            view.widget.setVisible(kind in kinds)

    def _show_tools(self, snapshot: Snapshot) -> None:
        view = self.controller.view
        offers = self.offer.offers
        examples = snapshot.dataset.examples
        inputs = len(examples.inputs) if examples.is_drawable else 0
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
        self.drawing.present(snapshot.dataset, is_active=can_draw and view.tool is not None)

    def resizeEvent(self, event: QResizeEvent | None = None) -> None:
        if len(self.controller.snapshot.dataset.examples.inputs) != 2:
            self.fit.setMaximumSize(UNBOUNDED, UNBOUNDED)
            return
        beside = [view.widget for view in self._views.values() if view.is_beside]
        width = self.width() - sum(widget.width() for widget in beside if widget.isVisibleTo(self))
        surround = px(96)  # the heading, the legend and the axes
        self.fit.setMaximumWidth(int(MOST_OBLONG * max(self.height() - surround, px(60))) + px(80))
        self.fit.setMaximumHeight(max(int(MOST_OBLONG * (width - surround)), px(60)) + px(44))
