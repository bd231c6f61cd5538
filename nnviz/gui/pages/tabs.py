"""The lower card: a row of tabs, the current page's tools, and the page."""

from importlib import import_module
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QTabBar

from nnviz.experiment import View
from nnviz.gui.kit.boxes import boxed, column, row
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.part import Enlarger
from nnviz.gui.pages.page import Page


class Entry(NamedTuple):
    """A page's module has its name, and is imported when the page is first opened."""

    kind: str  # its class there
    tab: str
    chip: str = ""  # its name among the pages that share the tab


TABS = {
    "loss": "Loss",
    "layers": "Layers",
    "step_through": "Step through",
    "compare": "Compare",
    "landscape": "Landscape",
}
PAGES = {
    "loss": Entry("LossPage", "loss"),
    "layers": Entry("LayersPage", "layers"),
    "step_through": Entry("StepThroughPage", "step_through"),
    "compare": Entry("ComparePage", "compare", "Runs"),
    "seeds": Entry("SeedsPage", "compare", "Seeds"),
    "sweep": Entry("SweepPage", "compare", "Sweep"),
    "landscape": Entry("LandscapePage", "landscape"),
}


def shown_pages(offer: View) -> list[str]:
    return [name for name in offer.views or PAGES if name in PAGES and offer.shows(name)]


class Tabs(QFrame):
    def __init__(self, lab: Lab, offer: View) -> None:
        super().__init__()
        self.setObjectName("card")
        self._lab = lab
        self.names = shown_pages(offer)
        self.pages: dict[str, Page] = {}
        self.current = ""
        self._tabs = list(dict.fromkeys(PAGES[name].tab for name in self.names))
        self.bar = QTabBar()
        self.bar.setAccessibleName("Views")
        self.bar.setDrawBase(False)
        self.bar.setExpanding(False)
        self.bar.setUsesScrollButtons(False)
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for tab in self._tabs:
            self.bar.addTab(TABS[tab])
        self.bar.currentChanged.connect(self._choose_tab)
        self._chips = {
            name: Tool(PAGES[name].chip, lambda _, name=name: self._choose(name), toggles=True)
            for name in self.names
            if PAGES[name].chip
        }
        self._chip_box = boxed(row(*self._chips.values(), spacing=0))
        self._header = row(self.bar, self._chip_box, spacing=6)
        header = row(self._header, Enlarger(lab.controller, "page"), spacing=0, grow=self._header)
        header.addStrut(px(30))
        self._body = column()
        self.setLayout(column(header, self._body, spacing=2, margin=(6, 4, 6, 4), grow=self._body))
        lab.controller.view_changed.connect(self._follow)
        self._follow()

    @property
    def least_width(self) -> int:
        """For the tabs' names, and two buttons beside them."""
        return self.bar.sizeHint().width() + px(72)

    def hasHeightForWidth(self) -> bool:
        return False  # or a page's wrapped label would take its height from the other panels

    def _choose_tab(self, index: int) -> None:
        self._choose(next(name for name in self.names if PAGES[name].tab == self._tabs[index]))

    def _choose(self, name: str) -> None:
        self._lab.controller.set_view(page=name)

    def _follow(self) -> None:
        wanted = self._lab.controller.view.page
        name = wanted if wanted in self.names else self.names[0]
        if "loss" in self._tabs:
            controller = self._lab.controller
            is_accuracy = controller.view.scores and controller.snapshot.dataset.examples.classes
            self.bar.setTabText(self._tabs.index("loss"), "Accuracy" if is_accuracy else TABS["loss"])
        for other, chip in self._chips.items():
            chip.setChecked(other == name)
        if name != self.current:
            self._open(name)

    def _open(self, name: str) -> None:
        if name not in self.pages:
            module = import_module(f"nnviz.gui.pages.{name}")
            self.pages[name] = getattr(module, PAGES[name].kind)(self._lab)
            self._body.addWidget(self.pages[name])
            self._header.addWidget(self.pages[name].tools, 1)
        if self.current:
            self.pages[self.current].hide()
            self.pages[self.current].tools.hide()
        self.current = name
        self.pages[name].show()
        self.pages[name].tools.show()
        self._chip_box.setVisible(name in self._chips and len(self._chips) > 1)
        self.bar.blockSignals(True)
        self.bar.setCurrentIndex(self._tabs.index(PAGES[name].tab))
        self.bar.blockSignals(False)
