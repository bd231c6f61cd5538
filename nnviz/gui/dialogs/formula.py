"""Data from a formula, with its picture as you type."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QLineEdit, QWidget

from nnviz import limits
from nnviz.data import formula, sources
from nnviz.errors import Error
from nnviz.experiment import Data
from nnviz.experiment.validation import explained
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit.boxes import STRETCH, column, described, label, row, sized
from nnviz.gui.kit.theme import px
from nnviz.gui.link.controller import Controller
from nnviz.gui.plotting import thumbnails
from nnviz.session.commands.data import use_data


class FormulaDialog(Dialog):
    def __init__(self, parent: QWidget, controller: Controller) -> None:
        super().__init__(parent, "Data from a formula", 520)
        self.controller = controller
        current = controller.snapshot.experiment.data
        self.data: Data | None = None
        self.text = described(
            QLineEdit(current.formula or "sin(3*x) + x^2"),
            "Formula",
            "In x for a curve, or in x and y for a surface",
        )
        self.text.setMaxLength(limits.FORMULA_CHARACTERS + 1)
        self.ends = [
            sized(described(QLineEdit(f"{value:g}"), name), 70)
            for name, value in zip(("From", "To"), current.range or formula.DEFAULT_RANGE, strict=True)
        ]
        self.picture = label()
        self.problem = label("", "problem", wrap=True)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        # So that the ^ lines up.
        self.problem.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        for widget in (self.picture, self.problem):
            widget.setFixedHeight(px(200))
        span = row(
            label("x and y run from", "muted"), self.ends[0], label("to", "muted"), self.ends[1], STRETCH
        )
        names = label(f"Use + − * / ^ %, pi, e and: {', '.join(formula.FUNCTIONS)}.", "caption", wrap=True)
        buttons = self.buttons("Use this data", self._use)
        self.setLayout(
            column(self.text, span, self.picture, self.problem, names, buttons, spacing=10, margin=14)
        )
        for box in (self.text, *self.ends):
            box.textChanged.connect(self._check)
        self._check()

    def _check(self) -> None:
        try:
            with explained():
                ends = [box.text().replace("−", "-").replace(",", ".") for box in self.ends]
                self.data = Data.model_validate({"formula": self.text.text(), "range": ends})
            self.picture.setPixmap(thumbnails.picture(sources.load(self.data), px(490), px(200)))
        except Error as error:
            self.data = None
            self.problem.setText(str(error))
        # One hides before the other shows, or the dialog would grow to hold both.
        shown, hidden = (self.picture, self.problem) if self.data else (self.problem, self.picture)
        hidden.hide()
        shown.show()
        self.main.setEnabled(self.data is not None)

    def _use(self) -> None:
        if self.data:
            self.controller.fetch(self.controller.notify, use_data, self.data, self.text.text()[:60])
            self.accept()
