"""The lower card: a row of tabs, the current page's tools, and the page."""

from importlib import import_module

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QTabBar

from nnviz.experiment import View
from nnviz.gui.kit.boxes import boxed, column, row
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.lab import Lab
from nnviz.gui.pages.page import Page

# Each page's module in this folder, its tab, and its name among the pages that share the tab.
PAGES = {
    "loss": ("Loss", "Loss"),
    "layers": ("Layers", "Layers"),
    "step_through": ("Step through", "Step through"),
    "compare": ("Compare", "Runs"),
    "seeds": ("Compare", "Seeds"),
    "sweep": ("Compare", "Sweep"),
    "landscape": ("Landscape", "Landscape"),
}


def shown_pages(view: View) -> list[str]:
    return [name for name in view.views or PAGES if name in PAGES and view.shows(name)]


class Tabs(QFrame):
    def __init__(self, lab: Lab, view: View, first: str | None) -> None:
        super().__init__()
        self.setObjectName("card")
        self._lab = lab
        self.names = shown_pages(view)
        self.pages: dict[str, Page] = {}  # each is built when it is first opened
        self._titles = list(dict.fromkeys(PAGES[name][0] for name in self.names))
        self.bar = QTabBar()
        self.bar.setAccessibleName("Views")
        self.bar.setDrawBase(False)
        self.bar.setExpanding(False)
        self.bar.setUsesScrollButtons(False)
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for title in self._titles:
            self.bar.addTab(title)
        self.bar.currentChanged.connect(
            lambda index: self.open(next(n for n in self.names if PAGES[n][0] == self._titles[index]))
        )
        siblings = [name for name in self.names if PAGES[name][0] == "Compare"]
        self._chips = {
            name: Tool(PAGES[name][1], lambda _, name=name: self.open(name), toggles=True)
            for name in siblings
        }
        self._chip_box = boxed(row(*self._chips.values(), spacing=0))
        self._header = row(self.bar, 10, self._chip_box, spacing=4)
        self._header.addStrut(px(30))
        self._body = column()
        self.setLayout(column(self._header, self._body, spacing=2, margin=(6, 4, 6, 4), grow=self._body))
        self.current = first if first in self.names else self.names[0]
        self.open(self.current)

    def open(self, name: str) -> None:
        if name not in self.names:
            return
        if name not in self.pages:
            module = import_module(f"nnviz.gui.pages.{name}")
            page = self.pages[name] = getattr(module, f"{name.title().replace('_', '')}Page")(self._lab)
            self._body.addWidget(page)
            self._header.addWidget(page.tools, 1)
        self.current = name
        for other, page in sorted(self.pages.items(), key=lambda item: item[0] == name):
            page.setVisible(other == name)
            page.tools.setVisible(other == name)
        for other, chip in self._chips.items():
            chip.setChecked(other == name)
        self._chip_box.setVisible(name in self._chips and len(self._chips) > 1)
        self.bar.blockSignals(True)
        self.bar.setCurrentIndex(self._titles.index(PAGES[name][0]))
        self.bar.blockSignals(False)
