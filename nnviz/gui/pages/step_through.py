"""One row's way forward and back, a stage at a time, for the blackboard."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QHideEvent, QPainter

from nnviz.analysis import step_through
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, boxed, column, label, row, scrolling, sized
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import NumberBox, Picker, Tool
from nnviz.gui.link.lab import Lab
from nnviz.gui.pages.page import Page
from nnviz.gui.plotting.canvas import LEFT, Canvas, text_width, write
from nnviz.session.snapshot import Probe, Snapshot

LINE = 22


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
        self.row = sized(
            NumberBox(
                "Row",
                self._choose_row,
                "Which training row to follow. Up and Down step through them.",
                whole=True,
            ),
            64,
        )
        self.row.set_value(1)
        self.stage = sized(Picker("Stage", {}, lambda _: self._ask()), 170)
        back = Tool("Previous stage", lambda: self.turn(-1), "Previous stage (Ctrl+,)", "left", text=False)
        forward = Tool("Next stage", lambda: self.turn(1), "Next stage (Ctrl+.)", "right", text=False)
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
        self._stages: list[step_through.Stage] = []
        self._is_new_stage = True

    def _choose_row(self, number: object) -> None:
        count = len(self.controller.snapshot.dataset.train[0])
        self.row.set_value(min(max(number, 1), count) if isinstance(number, int) else 1)
        self._ask()

    def turn(self, by: int) -> None:
        self.stage.set_value(((self.stage.value() or 0) + by) % max(len(self._stages), 1))
        self._ask()

    def _ask(self) -> None:
        stage = self._stages[self.stage.value()]
        self._is_new_stage = True
        self.controller.lit = stage.layer, stage.backward
        self.controller.ask()

    def probes(self) -> dict[str, Probe]:
        row = self.row.value() - 1
        stage = self.stage.value() or 0
        return {"working": lambda session: step_through.working(session.run, row, stage)}

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.lit = None
        self._stages = []
        super().hideEvent(event)

    def present(self, snapshot: Snapshot) -> None:
        if (
            stages := step_through.stages(len(snapshot.experiment.layers))
        ) != self._stages or self.row.value() > len(snapshot.dataset.train[0]):
            self._stages = stages
            self.stage.set_options({index: stage.title for index, stage in enumerate(stages)})
            self._choose_row(self.row.value())
        formulas, lines = snapshot.answers.get("working", ([], []))
        self.formulas.setText("\n".join(formulas))
        self.board.set_lines(lines, self._is_new_stage or not snapshot.playing)
        self._is_new_stage = False
