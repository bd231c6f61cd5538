"""The cards that draw: the network, the output and the tabs, laid out for the views that are on offer."""

import math
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from nnviz.analysis import flow
from nnviz.experiment import View
from nnviz.gui.kit.boxes import yielding
from nnviz.gui.kit.theme import px
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.form import is_brief
from nnviz.gui.link.lab import Lab
from nnviz.gui.network.card import NetworkCard
from nnviz.gui.pages.tabs import Tabs, shown_pages
from nnviz.session.snapshot import Snapshot

Cell = tuple[int, int, int, int]  # row, column, rows, columns
WHOLE: Cell = (0, 0, 2, 2)
LEFT: Cell = (0, 0, 2, 1)
RIGHT: Cell = (0, 1, 2, 1)
TOP: Cell = (0, 0, 1, 2)
BOTTOM: Cell = (1, 0, 1, 2)
TOP_LEFT: Cell = (0, 0, 1, 1)
TOP_RIGHT: Cell = (0, 1, 1, 1)
BOTTOM_LEFT: Cell = (1, 0, 1, 1)
NARROW_PAGES = ("loss", "landscape")


def _cells(panels: list[str], needs_width: bool) -> dict[str, Cell]:
    """The output has the whole height, until a page needs the whole width. The tabs stay in their corner."""
    if len(panels) == 3 and needs_width:
        return {"network": TOP_LEFT, "output": TOP_RIGHT, "page": BOTTOM}
    if len(panels) == 3:
        return {"network": TOP_LEFT, "output": RIGHT, "page": BOTTOM_LEFT}
    if len(panels) == 2 and "page" in panels and needs_width:
        return {panels[0]: TOP, "page": BOTTOM}
    if len(panels) == 2:
        left, right = sorted(panels, key=["network", "page", "output"].index)
        return {left: LEFT, right: RIGHT}
    return dict.fromkeys(panels, WHOLE)


def _under_strip(cell: Cell) -> Cell:
    """A strip of controls takes a row above the others, but leaves the right-hand panel its height."""
    row, column, rows, columns = cell
    return (row, column, rows + 1, columns) if column else (row + 1, column, rows, columns)


class ViewArea(QWidget):
    """It starts empty, so that the window can show while the plotting library is still to be loaded."""

    enlarged = Signal(bool)

    def __init__(self, controller: Controller, strip: QWidget | None) -> None:
        super().__init__()
        self._controller = controller
        self.panels: dict[str, QWidget] = {}
        self.tabs: Tabs | None = None
        self._is_brief = False
        self._subject: object = None
        self._cells: dict[str, Cell] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(px(8))
        self._strip = strip
        if strip:
            self._grid.addWidget(strip, 0, 0)

    def fill(self, lab: Lab, offer: View, perform: Callable[..., None]) -> None:
        from nnviz.gui.output.card import OutputCard

        controller = self._controller
        self._is_brief = is_brief(offer)
        first_row = 1 if self._strip else 0
        upper = 58 if offer.shows("output") else 50
        self._grid.setRowStretch(first_row, upper)
        self._grid.setRowStretch(first_row + 1, 100 - upper)
        if offer.shows("network"):
            self.panels["network"] = NetworkCard(controller, offer, perform)
        if offer.shows("output"):
            self.panels["output"] = OutputCard(lab, offer, perform)
        if shown_pages(offer):
            self.panels["page"] = self.tabs = Tabs(lab, offer)
        for panel in self.panels.values():
            yielding(panel, height=True).setParent(self)
        self._arrange()
        controller.view_changed.connect(self._arrange)
        controller.arrived.connect(self._follow_data)

    @property
    def is_enlarged(self) -> bool:
        return self._controller.view.enlarged in self.panels

    def _arrange(self) -> None:
        enlarged = self._controller.view.enlarged
        shown = [enlarged] if enlarged in self.panels else list(self.panels)
        cells = _cells(shown, needs_width=bool(self.tabs and self.tabs.current not in NARROW_PAGES))
        if cells != self._cells:
            self._cells = cells
            for name, panel in self.panels.items():
                self._grid.removeWidget(panel)
                if name in cells:
                    self._grid.addWidget(panel, *(_under_strip(cells[name]) if self._strip else cells[name]))
                panel.setVisible(name in cells)
            if self._strip:
                has_room_beside = RIGHT in cells.values() or TOP_RIGHT in cells.values()
                self._grid.addWidget(self._strip, 0, 0, 1, 1 if has_room_beside else 2)
        self.enlarged.emit(self.is_enlarged)
        self._share_width()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.panels:
            self._share_width()

    def _follow_data(self, snapshot: Snapshot) -> None:
        if (snapshot.dataset, snapshot.layout.has_conv) != self._subject:
            self._subject = snapshot.dataset, snapshot.layout.has_conv
            self._share_width()

    def _share_width(self) -> None:
        """An output with a table or a pad beside it needs more room, and a scene with few controls has it."""
        from nnviz.gui.output.views import suiting

        snapshot = self._controller.snapshot
        has_extra = any(view.is_beside for view in suiting(snapshot.dataset))
        if self._cells.get("page") == BOTTOM:  # the plot is low, so width is no use to it
            share = 54 if has_extra else 46
        else:
            share = 63 if self._is_brief else 62 if has_extra else 56
            if flow.shows_maps(snapshot.dataset, snapshot.layout):  # they need the room too
                share = 53
            if self.tabs and self.tabs.names == ["landscape"] and "network" not in self.panels:
                share = 46  # a scene about the landscape
            if self.tabs:  # whose names should be whole
                share = max(
                    min(share, 100 - math.ceil(100 * self.tabs.least_width / max(self.width(), 1))), 46
                )
        if share != self._grid.columnStretch(1):
            self._grid.setColumnStretch(0, 100 - share)
            self._grid.setColumnStretch(1, share)
