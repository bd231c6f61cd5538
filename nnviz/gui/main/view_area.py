"""The cards that draw: the network, the output and the tabs, laid out for the views that are on offer."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from nnviz.experiment import View
from nnviz.gui.kit.boxes import column
from nnviz.gui.kit.theme import px
from nnviz.gui.link.lab import Lab
from nnviz.gui.network.card import NetworkCard
from nnviz.gui.network.placement import least_width
from nnviz.gui.pages.tabs import Tabs, shown_pages
from nnviz.session.snapshot import Snapshot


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


class ViewArea(QWidget):
    """It starts empty, so that the window can show while the plotting library is still to be loaded."""

    def __init__(self) -> None:
        super().__init__()
        self.network: QWidget | None = None
        self.output: QWidget | None = None
        self.tabs: Tabs | None = None
        self._across: QWidget | None = None
        self._wishes: list[int] = []
        self._layout = column()
        self.setLayout(self._layout)

    def fill(self, lab: Lab, offer: View, perform: Callable[..., None]) -> None:
        from nnviz.gui.output.card import OutputCard

        controller = lab.controller
        across = Qt.Orientation.Horizontal
        down = Qt.Orientation.Vertical
        self.network = NetworkCard(controller, offer, perform) if offer.shows("network") else None
        self.output = OutputCard(controller, offer) if offer.shows("output") else None
        self.tabs = Tabs(lab, offer) if shown_pages(offer) else None
        if self.network and self.output and self.tabs:
            self._across = _split(across, (self.network, 1), (self.output, 1))
            cards = _split(down, (self._across, 61), (self.tabs, 39))
        elif self.network and self.tabs and self.tabs.current != "loss":  # both need the width
            cards = _split(down, (self.network, 1), (self.tabs, 1))
        else:
            cards = self._across = _split(across, (self.network, 1), (self.output, 1), (self.tabs, 1))
        self._layout.addWidget(cards or QWidget())
        self._share_width(controller.snapshot)
        controller.arrived.connect(self._share_width)

    def _share_width(self, snapshot: Snapshot) -> None:
        """A deep network needs more room, and so does an output that has a table or a pad beside it."""
        from nnviz.gui.output.views import suiting

        splitter = self._across
        if not isinstance(splitter, QSplitter):
            return
        has_extra = any(view.is_beside for view in suiting(snapshot.dataset))
        wishes = {
            self.network: min(max(least_width(len(snapshot.experiment.layers)) + px(24), px(470)), px(760)),
            self.output: px(535 if has_extra else 385),
            self.tabs: px(400 if self.tabs and self.tabs.current == "loss" else 860),
        }
        sizes = [10 * wish for part, wish in wishes.items() if part and part.parent() is splitter]
        if sizes != self._wishes:  # or it would undo a drag of the handle
            self._wishes = sizes
            splitter.setSizes(sizes)
