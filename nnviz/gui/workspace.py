"""All that is inside the window, laid out for the views and controls that are on offer."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from nnviz.experiment import View
from nnviz.gui import tabs
from nnviz.gui.lab import Lab
from nnviz.gui.layout import STRETCH, boxed, column, row, scrolling, sized
from nnviz.gui.panels import data, training
from nnviz.gui.panels.layers import NetworkPanel
from nnviz.gui.panels.notes import NotesStrip
from nnviz.gui.panels.status import StatusBar
from nnviz.gui.panels.transport import Transport
from nnviz.gui.theme import px
from nnviz.gui.views.output import OutputView


def _split(orientation: Qt.Orientation, *shares: tuple[QWidget | None, int]) -> QWidget | None:
    present = [(widget, share) for widget, share in shares if widget]
    if len(present) < 2:
        return present[0][0] if present else None
    splitter = QSplitter(orientation)
    splitter.setHandleWidth(px(8))
    splitter.setChildrenCollapsible(False)
    for index, (widget, _) in enumerate(present):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, 1)
    splitter.setSizes([100 * share for _, share in present])
    return splitter


class Workspace(QWidget):
    def __init__(
        self, lab: Lab, view: View, perform: Callable[..., None], page: str | None, presenting: bool
    ) -> None:
        super().__init__()
        controller, across, down = lab.controller, Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        self.setFocusPolicy(
            Qt.FocusPolicy.ClickFocus
        )  # so that a click anywhere takes the focus out of a box
        self.transport, self.notes, self.status = (
            Transport(controller, view, perform),
            NotesStrip(controller),
            StatusBar(controller),
        )
        self.network = NetworkPanel(controller, view, perform) if view.shows("network") else None
        self.output = OutputView(controller, view) if view.shows("output") else None
        self.tabs = (
            tabs.Tabs(lab, view, lambda batch: perform("export sweep", batch), page)
            if tabs.shown_pages(view)
            else None
        )

        panels: list[QWidget] = []
        if any(map(view.offers, data.CONTROLS)):
            panels.append(data.DataPanel(controller, view, perform))
        if any(map(view.offers, training.CONTROLS)):
            panels.append(training.TrainingPanel(controller, view))
        sidebar = [
            sized(
                boxed(
                    column(
                        scrolling(boxed(column(*panels, STRETCH, spacing=10, margin=(10, 6, 8, 6)))), margin=2
                    ),
                    "card",
                ),
                210 if presenting else 246,
            )
        ] * bool(panels)

        if self.network and self.output and self.tabs:
            top = _split(across, (self.network, 55), (self.output, 45))
            stage = _split(down, (top, 61), (self.tabs, 39))
        elif self.tabs and self.tabs.current != "loss":  # these pages need the width
            stage = _split(down, (self.network or self.output, 50), (self.tabs, 50))
        else:
            stage = _split(across, (self.network, 50), (self.output, 50), (self.tabs, 50))
        self.stage = boxed(column(stage or QWidget()))
        middle = row(*sidebar, self.stage, spacing=8, margin=8, grow=self.stage)
        self.setLayout(column(self.transport, self.notes, middle, self.status, spacing=0, grow=middle))
