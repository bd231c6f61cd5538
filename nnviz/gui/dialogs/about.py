"""The version, the credits and every key."""

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QGridLayout, QWidget

from nnviz import __version__
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit.boxes import boxed, column, label, scrolling

CREDITS = (
    "MNIST: copyright Y. LeCun and C. Cortes, under CC BY-SA 3.0. "
    "Iris: measured by E. Anderson, published by R. A. Fisher (1936). "
    "Digits: E. Alpaydin and C. Kaynak (1998), from the UCI Machine Learning Repository. "
    "Type: Inter. Built with Qt (under the LGPL), pyqtgraph, NumPy and Numba."
)


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget, actions: list[QAction]) -> None:
        super().__init__(parent, "About nnviz", 780, 560)
        version = label(f"nnviz {__version__}", "figure")
        credits = label(CREDITS, "muted", wrap=True)
        card = boxed(column(_key_grid(actions), margin=12), "card")
        self.setLayout(column(version, credits, scrolling(card), spacing=10, margin=14))


def _key_grid(actions: list[QAction]) -> QGridLayout:
    """Each shortcut beside what it does, in two halves side by side."""
    keyed = [action for action in actions if action.shortcuts() and action.text()]
    lines = (len(keyed) + 1) // 2
    grid = QGridLayout()
    for index, action in enumerate(keyed):
        half, line = divmod(index, lines)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        name = action.text().replace("&", "")
        grid.addWidget(label(keys, "strong"), line, 2 * half)
        grid.addWidget(label(name, "muted"), line, 2 * half + 1)
    return grid
