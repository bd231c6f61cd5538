"""One row's way forward and back, a stage at a time, for the blackboard."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent

from nnviz import limits
from nnviz.analysis import flow, step_through
from nnviz.data.dataset import Dataset
from nnviz.experiment import Experiment
from nnviz.gui.kit import keys
from nnviz.gui.kit.boxes import STRETCH, boxed, column, label, named, row, sized
from nnviz.gui.kit.widgets import NumberBox, Picker, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.lab import Lab
from nnviz.gui.pages.board import Board
from nnviz.gui.pages.page import Page
from nnviz.session.snapshot import Probe, Snapshot
from nnviz.training.run import Run


def _row_and_stage(experiment: Experiment, dataset: Dataset) -> tuple[int, int]:
    """Those of the view, as far as the data and the network still have them."""
    view = experiment.view
    stages = step_through.stages(len(experiment.layers))
    return flow.followed_row(view, dataset), view.stage if view.stage < len(stages) else 0


def turn_stage(controller: Controller, by: int) -> None:
    count = len(step_through.stages(len(controller.snapshot.experiment.layers)))
    stage = controller.view.stage if controller.view.stage < count else 0
    controller.set_view(stage=(stage + by) % count)


class StepThroughPage(Page):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        controller = self.controller
        self.row = sized(
            NumberBox(
                "Row",
                self._choose_row,
                "Which training row to follow. Up and Down step through them.",
                whole=True,
            ),
            64,
        )
        self.stage = sized(Picker("Stage", {}, lambda stage: controller.set_view(stage=stage)), 170)
        back = Tool(
            "Previous stage",
            lambda: turn_stage(controller, -1),
            f"Previous stage ({keys.name('previous stage')})",
            "left",
            text=False,
        )
        forward = Tool(
            "Next stage",
            lambda: turn_stage(controller, 1),
            f"Next stage ({keys.name('next stage')})",
            "right",
            text=False,
        )
        explanation = "Whose sum is written out. Up and Down step through them, or click a neuron."
        self.unit = sized(NumberBox("Unit", self._choose_unit, explanation, whole=True), 48)
        self.unit_box = boxed(row(label("Unit", "muted"), self.unit, spacing=4))
        self.checked = Picker("Gradient to check", {}, lambda source: controller.set_view(checked=source))
        self.check_box = named("Check", self.checked, 44)
        choosers = (self.unit_box, 4, label("Row", "muted"), self.row, 8, back, self.stage, forward)
        self.tools.setLayout(row(STRETCH, *choosers, spacing=4))
        self.formulas = sized(label("", "strong", wrap=True), 200)
        self.board = Board()
        self.formulas.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.formulas.setMinimumHeight(1)
        self.setLayout(
            row(
                boxed(column(self.formulas, self.check_box, margin=10, grow=self.formulas), "layer"),
                self.board,
                spacing=12,
                margin=(4, 4, 0, 2),
                grow=self.board,
            )
        )
        self._shown: tuple[int, int] | None = None  # the row and the stage

    def _choose_row(self, number: object) -> None:
        count = len(self.controller.snapshot.dataset.train[0])
        number = min(max(number, 1), count) if isinstance(number, int) else 1
        self.controller.set_view(row=number - 1)
        self.row.set_value(number)

    def _choose_unit(self, number: object) -> None:
        self.controller.set_view(unit=min(max(number, 1), limits.UNITS) - 1 if isinstance(number, int) else 0)

    def probes(self) -> dict[str, Probe]:
        def working(run: Run) -> step_through.Working:
            view = run.experiment.view
            return step_through.working(
                run, *_row_and_stage(run.experiment, run.dataset), view.unit, view.checked
            )

        return {"working": working}

    def _show_choices(self, snapshot: Snapshot, stage: step_through.Stage) -> None:
        view = self.controller.view
        layers = snapshot.layout.layers
        layer = (
            None
            if stage.layer is None or stage.title == "The loss" or stage.layer < 0
            else layers[stage.layer]
        )
        is_long_update = stage.layer is None and snapshot.layout.parameter_count > step_through.MOST_UPDATES
        units = layer.units if layer else max(each.units for each in layers) * is_long_update
        self.unit_box.setVisible(units > 1)
        self.unit.set_value(min(view.unit + 1, units))
        self.check_box.setVisible(bool(layer and stage.backward))
        if layer and stage.backward:
            options = {
                source: f"Weight from input {source + 1}" for source in range(min(layer.inputs, limits.UNITS))
            }
            self.checked.set_options(options | ({layer.inputs: "Bias"} if layer.bias.free else {}))
            self.checked.set_value(min(view.checked, layer.inputs - (not layer.bias.free)))

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.lit = None
        super().hideEvent(event)

    def present(self, snapshot: Snapshot) -> None:
        stages = step_through.stages(len(snapshot.experiment.layers))
        chosen = _row_and_stage(snapshot.experiment, snapshot.dataset)
        row, stage = chosen
        self.stage.set_options({index: each.title for index, each in enumerate(stages)})
        if self.controller.settled or self._shown is None:
            self.row.set_value(row + 1)
            self.stage.set_value(stage)
        self._show_choices(snapshot, stages[stage])
        was_lit = self.controller.lit is not None
        self.controller.lit = stages[stage].layer, stages[stage].backward
        if not was_lit:
            self.controller.ask()  # the row is now the input that flows
        formulas, lines, *_ = snapshot.answers.get("working", ([], []))
        self.formulas.setText("\n".join(formulas))
        self.board.set_lines(lines, is_new_stage=chosen != self._shown)
        self._shown = chosen
