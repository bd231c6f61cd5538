"""All that is inside the window, laid out for the views and controls that are on offer."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QSplitter, QWidget

from nnviz.experiment import View
from nnviz.gui import tabs
from nnviz.gui.lab import Lab
from nnviz.gui.layout import STRETCH, boxed, column, row, scrolling, sized
from nnviz.gui.panels import data, training
from nnviz.gui.panels.form import is_brief
from nnviz.gui.panels.layers import NetworkPanel
from nnviz.gui.panels.notes import NotesStrip
from nnviz.gui.panels.status import StatusBar
from nnviz.gui.panels.transport import Transport
from nnviz.gui.theme import px
from nnviz.gui.views.diagram_layout import least_width
from nnviz.gui.views.output import OutputView
from nnviz.gui.views.truth_table import TruthTable
from nnviz.training.snapshot import Snapshot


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
    def __init__(self, lab: Lab, view: View, perform: Callable[..., None], page: str | None) -> None:
        super().__init__()
        controller, across, down = lab.controller, Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        # So that a click anywhere takes the focus out of a box.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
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
        self._across: QWidget | None = None
        if self.network and self.output and self.tabs:
            self._across = _split(across, (self.network, 1), (self.output, 1))
            stage = _split(down, (self._across, 61), (self.tabs, 39))
        elif self.network and self.tabs and self.tabs.current != "loss":  # both need the width
            stage = _split(down, (self.network, 50), (self.tabs, 50))
        else:
            stage = self._across = _split(across, (self.network, 1), (self.output, 1), (self.tabs, 1))
        self.stage = boxed(column(stage or QWidget()))

        if is_brief(view):
            strip = (
                [boxed(row(*panels, STRETCH, spacing=24, margin=(12, 3, 12, 3)), "card")] if panels else []
            )
            middle: QLayout = column(*strip, self.stage, spacing=8, margin=8, grow=self.stage)
        else:
            content = scrolling(boxed(column(*panels, STRETCH, spacing=10, margin=(10, 6, 8, 6))))
            sidebar = sized(boxed(column(content, margin=2), "card"), 246)
            middle = row(sidebar, self.stage, spacing=8, margin=8, grow=self.stage)
        self.setLayout(column(self.transport, self.notes, middle, self.status, spacing=0, grow=middle))
        self._wishes: list[int] = []
        self._share_width(controller.snapshot)
        controller.arrived.connect(self._share_width)

    def _share_width(self, snapshot: Snapshot) -> None:
        """A deep network needs more room, and so does an output that has a table or a pad beside it."""
        has_extra = TruthTable.suits(snapshot.dataset) or snapshot.experiment.data.source == "digits"
        wishes = {
            self.network: min(max(least_width(len(snapshot.experiment.layers)) + px(24), px(470)), px(760)),
            self.output: px(535 if has_extra else 385),
            self.tabs: px(400 if self.tabs and self.tabs.current == "loss" else 860),
        }
        if isinstance(splitter := self._across, QSplitter):
            sizes = [10 * wish for part, wish in wishes.items() if part and part.parent() is splitter]
            if sizes != self._wishes:  # or it would undo a drag of the handle
                self._wishes = sizes
                splitter.setSizes(sizes)
