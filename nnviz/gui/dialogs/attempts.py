"""What else was tried: each change with its score and a picture of its fit. A click applies one."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from nnviz.analysis.advice import Attempt
from nnviz.analysis.yardstick import PASS, Yardstick
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit.boxes import STRETCH, boxed, column, label, row, scrolling
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, Tool
from nnviz.gui.link.advisor import Advisor
from nnviz.gui.link.controller import Controller
from nnviz.gui.plotting import thumbnails

PICTURE = (132, 104)
TILE = (148, 196)
PICTURES_AT_A_TIME = 3


class Tile(Tool):
    def __init__(self, attempt: Attempt, yardstick: Yardstick, advisor: Advisor, is_present: bool) -> None:
        explanation = "The design on screen" if is_present else "Make this change, and play. Undo comes back."
        super().__init__(attempt.action, lambda: advisor.apply(attempt.experiment), explanation)
        self.attempt = attempt
        self.setText("")
        self.setObjectName("present" if is_present else "attempt")
        self.setFixedSize(*map(px, TILE))
        self.blockSignals(is_present)
        self.picture = label()
        self.picture.setFixedSize(*map(px, PICTURE))
        text = yardstick.text(attempt.score)
        self.score = label(f"{text}  ✓" if attempt.score >= PASS else text, "score")
        words = label(attempt.action, "words", wrap=True)
        words.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(column(self.picture, self.score, words, spacing=2, margin=8, grow=words))

    def draw(self) -> None:
        self.picture.setPixmap(thumbnails.of_trial(self.attempt.picture, *map(px, PICTURE)))


class AttemptsDialog(Dialog):
    def __init__(self, parent: QWidget, controller: Controller, advisor: Advisor) -> None:
        super().__init__(parent, "What else was tried", 980, 540)
        self._controller = controller
        self._advisor = advisor
        self.tiles: dict[str, Tile] = {}
        self._undrawn: list[Tile] = []
        self._grid = QGridLayout()
        self._grid.setSpacing(px(4))
        self._area = scrolling(boxed(column(row(self._grid, STRETCH), STRETCH, margin=8), "card"))
        self.caption = label("", "muted", wrap=True)
        footer = row(self.caption, Button("Close", self.reject), spacing=12, grow=self.caption)
        self.setLayout(column(self._area, footer, spacing=8, margin=10, grow=self._area))
        self._painter = QTimer(self, interval=0)  # a few at a time, so that the window stays lively
        self._painter.timeout.connect(self._draw_some)
        advisor.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        advice = self._advisor.advice
        if not advice.attempts:
            self.reject()
            return
        yardstick = Yardstick.of(self._controller.snapshot.dataset)
        # Those that come later join at the end, so that nothing moves from under the pointer.
        for index, attempt in enumerate(advice.attempts):
            if attempt.action not in self.tiles:
                tile = Tile(attempt, yardstick, self._advisor, is_present=index == 0)
                self.tiles[attempt.action] = tile
                self._undrawn.append(tile)
        if advice.held_out:
            scores = f"Scores are {yardstick.name} on rows that the copy never saw, so yours may differ."
        else:
            scores = f"Scores are {yardstick.name} on the training rows."
        passing = f"✓ marks {yardstick.text(PASS)} or more."
        self.caption.setText(f"Click one to use it. Each was tried on a copy. {scores} {passing}")
        self._arrange()
        self._painter.start()

    def _arrange(self) -> None:
        across = max((self.width() - px(50)) // px(TILE[0] + 4), 1)
        for index, tile in enumerate(self.tiles.values()):
            self._grid.addWidget(tile, *divmod(index, across))

    def _draw_some(self) -> None:
        for tile in self._undrawn[:PICTURES_AT_A_TIME]:
            tile.draw()
        del self._undrawn[:PICTURES_AT_A_TIME]
        if not self._undrawn:
            self._painter.stop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
