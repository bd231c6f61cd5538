"""The version, the credits and every key."""

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QGridLayout, QWidget

from nnviz import __version__
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit.boxes import boxed, column, label, scrolling

CREDITS = (
    "Iris: measured by E. Anderson, published by R. A. Fisher (1936). "
    "Digits: E. Alpaydin and C. Kaynak (1998), from the UCI Machine Learning Repository. "
    "Type: Inter. Built with Qt (under the LGPL), pyqtgraph, NumPy and Numba."
)


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget, actions: list[QAction]) -> None:
        super().__init__(parent, "About nnviz", 780, 560)
        keyed = [action for action in actions if action.shortcuts() and action.text()]
        grid = QGridLayout()
        for index, action in enumerate(keyed):
            side, line = divmod(index, (len(keyed) + 1) // 2)
            grid.addWidget(
                label(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), "strong"),
                line,
                2 * side,
            )
            grid.addWidget(label(action.text().replace("&", ""), "muted"), line, 2 * side + 1)
        keys = scrolling(boxed(column(grid, margin=12), "card"))
        self.setLayout(
            column(
                label(f"nnviz {__version__}", "figure"),
                label(CREDITS, "muted", wrap=True),
                keys,
                spacing=10,
                margin=14,
            )
        )
