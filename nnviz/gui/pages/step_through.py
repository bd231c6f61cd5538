"""One row's way forward and back, a stage at a time, for the blackboard."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QHideEvent, QPainter

from nnviz.analysis import step_through
from nnviz.data.dataset import Dataset
from nnviz.experiment import Experiment
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, boxed, column, label, row, scrolling, sized
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import NumberBox, Picker, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.lab import Lab
from nnviz.gui.pages.page import Page
from nnviz.gui.plotting.canvas import LEFT, Canvas, text_width, write
from nnviz.session.snapshot import Probe, Snapshot

LINE = 22


def _row_and_stage(experiment: Experiment, dataset: Dataset) -> tuple[int, int]:
    """Those of the view, as far as the data and the network still have them."""
    view = experiment.view
    stages = step_through.stages(len(experiment.layers))
    return min(view.row, len(dataset.train[0]) - 1), view.stage if view.stage < len(stages) else 0


def turn_stage(controller: Controller, by: int) -> None:
    count = len(step_through.stages(len(controller.snapshot.experiment.layers)))
    stage = controller.view.stage if controller.view.stage < count else 0
    controller.set_view(stage=(stage + by) % count)


class Board(Canvas):
    def __init__(self) -> None:
        super().__init__("The working")
        self.lines: list[str] = []
        self._widest = 0

    def set_lines(self, lines: list[str], is_new_stage: bool) -> None:
        self.lines = lines
        self._widest = 0 if is_new_stage else self._widest
        self.setMinimumHeight(px(LINE) * len(lines))
        self.setAccessibleDescription("\n".join(lines))
        self.update()

    def draw(self, painter: QPainter) -> None:
        shown = self.visibleRegion().boundingRect() if painter.device() is self else self.rect()
        for index, line in enumerate(self.lines):
            if shown.top() - px(LINE) < index * px(LINE) < shown.bottom():
                write(
                    painter,
                    QRectF(px(4), index * px(LINE), 5000, px(LINE)),
                    line,
                    theme.colours.text,
                    13,
                    LEFT,
                )
        self._widest = max(
            self._widest, text_width(painter, max(self.lines, key=len, default=""), 13) + px(12)
        )
        if self._widest != self.minimumWidth():
            self.setMinimumWidth(self._widest)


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
            "Previous stage (Ctrl+,)",
            "left",
            text=False,
        )
        forward = Tool(
            "Next stage", lambda: turn_stage(controller, 1), "Next stage (Ctrl+.)", "right", text=False
        )
        self.tools.setLayout(
            row(STRETCH, label("Row", "muted"), self.row, 8, back, self.stage, forward, spacing=4)
        )
        self.formulas = sized(label("", "strong", wrap=True), 230)
        self.board = Board()
        self.formulas.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.formulas.setMinimumHeight(1)
        area = scrolling(self.board)
        self.setLayout(
            row(
                boxed(column(self.formulas, margin=10), "layer"),
                area,
                spacing=12,
                margin=(4, 4, 0, 2),
                grow=area,
            )
        )
        self._shown: tuple[int, int] | None = None  # the row and the stage

    def _choose_row(self, number: object) -> None:
        count = len(self.controller.snapshot.dataset.train[0])
        number = min(max(number, 1), count) if isinstance(number, int) else 1
        self.controller.set_view(row=number - 1)
        self.row.set_value(number)

    def probes(self) -> dict[str, Probe]:
        return {
            "working": lambda run: step_through.working(run, *_row_and_stage(run.experiment, run.dataset))
        }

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
        self.controller.lit = stages[stage].layer, stages[stage].backward
        formulas, lines = snapshot.answers.get("working", ([], []))
        self.formulas.setText("\n".join(formulas))
        self.board.set_lines(lines, chosen != self._shown or not snapshot.playing)
        self._shown = chosen
