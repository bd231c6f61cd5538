"""A question whose answer may cost the user some work, so that doing nothing is always the default."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit.boxes import STRETCH, column, label, row
from nnviz.gui.kit.widgets import Button


class Answer(NamedTuple):
    text: str
    act: Callable[[], object] = lambda: None


class Question(Dialog):
    def __init__(
        self, parent: QWidget, headline: str, detail: str, risky: Answer, safe: Sequence[Answer]
    ) -> None:
        """The last of the safe answers is the one that Enter gives."""
        super().__init__(parent, "nnviz", 500)
        self.headline = label(headline, "strong", wrap=True)
        self.detail = label(detail, wrap=True)
        buttons = [
            Button(answer.text, partial(self._answer, answer), primary=answer is safe[-1])
            for answer in (risky, *safe)
        ]
        answers = row(buttons[0], STRETCH, *buttons[1:])
        layout = column(self.headline, self.detail, 6, answers, spacing=8, margin=18)
        self.setLayout(layout)
        self.resize(self.width(), layout.totalHeightForWidth(self.width()))
        buttons[-1].setDefault(True)
        buttons[-1].setFocus()

    def _answer(self, answer: Answer) -> None:
        self.accept()
        answer.act()
