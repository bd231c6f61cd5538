"""Data from a formula, with its picture as you type."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QLineEdit, QWidget

from nnviz import limits
from nnviz.data import design, formula, sources
from nnviz.data.dataset import Dataset
from nnviz.data.symbols import FUNCTIONS
from nnviz.errors import Error
from nnviz.experiment import Data
from nnviz.experiment.validation import explained
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit.boxes import STRETCH, column, described, label, row, sized
from nnviz.gui.kit.theme import px
from nnviz.gui.link.controller import Controller
from nnviz.session.commands.data import use_data

EXAMPLES = "Try 2x + 1, |x|, the surface xy, or the two classes x^2 + y^2 < 0.5."


class FormulaDialog(Dialog):
    def __init__(self, parent: QWidget, controller: Controller) -> None:
        from nnviz.gui.plotting.points import Preview  # late, so that the window can show before it loads

        super().__init__(parent, "Data from a formula", 520, 560)
        self.controller = controller
        current = controller.snapshot.experiment.data
        self.data: Data | None = None
        self.text = described(
            QLineEdit(current.formula or "sin 3x + x^2"),
            "Formula",
            "In x for a curve, in x and y for a surface, or an inequality for two classes",
        )
        self.text.setMaxLength(limits.FORMULA_CHARACTERS + 1)
        self.ends = [
            sized(described(QLineEdit(f"{value:g}"), name), 70)
            for name, value in zip(("From", "To"), current.range or formula.DEFAULT_RANGE, strict=True)
        ]
        self.picture = Preview()
        self.problem = label("", "problem", wrap=True)
        # So that the ^ lines up.
        self.problem.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.picture.setFixedHeight(px(250))
        self.problem.setFixedHeight(px(78))
        policy = self.problem.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.problem.setSizePolicy(policy)
        self.problem.setAlignment(Qt.AlignmentFlag.AlignTop)
        span = row(
            label("The inputs run from", "muted"), self.ends[0], label("to", "muted"), self.ends[1], STRETCH
        )
        names = label(f"{EXAMPLES}\nAlso pi, e and: {', '.join(FUNCTIONS)}.", "caption", wrap=True)
        buttons = self.buttons("Use this data", self._use)
        self.setLayout(
            column(self.text, self.problem, self.picture, span, names, buttons, spacing=10, margin=14)
        )
        for box in (self.text, *self.ends):
            box.textChanged.connect(self._check)
        self._check()

    def _check(self) -> None:
        try:
            with explained():
                ends = [box.text().replace("−", "-").replace(",", ".") for box in self.ends]
                data = Data.model_validate({"formula": self.text.text(), "range": ends})
            examples = sources.load(data)
            self.data = design.scaled_if_needed(data, examples)
            preview = design.default(self.data, examples).changed({"data.test_fraction": 0})
            self.picture.present(Dataset(examples, preview))
        except Error as error:
            self.data = None
            self.problem.setText(str(error))
        self.problem.setVisible(self.data is None)
        self.picture.caveat = "" if self.data else "The last formula that was complete"
        self.picture.refresh()
        self.main.setEnabled(self.data is not None)

    def _use(self) -> None:
        if self.data:
            self.controller.fetch(self.controller.notify, use_data, self.data, self.text.text()[:60])
            self.accept()
