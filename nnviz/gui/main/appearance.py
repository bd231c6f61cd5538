"""The theme, the size of text and presentation mode. They belong to the window, not to a document."""

from collections.abc import Iterable
from typing import NamedTuple

from PySide6.QtCore import QObject, QSettings, QSize, Qt, Signal
from PySide6.QtWidgets import QApplication

from nnviz.experiment import View, choices
from nnviz.gui.pages.tabs import shown_pages

ZOOMS = (0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)


class Look(NamedTuple):
    theme: str
    zoom: float
    system_colours: Qt.ColorScheme


class Appearance(QObject):
    changed = Signal()

    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self._settings = settings
        self.theme = str(settings.value("theme", "system"))
        stored_zoom = str(settings.value("zoom"))
        self.zoom = next((each for each in ZOOMS if str(each) == stored_zoom), 1.0)
        self.presenting = False
        self.everything = False  # show what the scene hides
        QApplication.styleHints().colorSchemeChanged.connect(self.changed)

    def set_theme(self, name: str) -> None:
        self.theme = name
        self._settings.setValue("theme", name)
        self.changed.emit()

    def set_zoom(self, zoom: float) -> None:
        self.zoom = zoom
        self._settings.setValue("zoom", str(zoom))
        self.changed.emit()

    def shift_zoom(self, by: int) -> None:
        index = ZOOMS.index(self.zoom) + by
        if 0 <= index < len(ZOOMS):
            self.set_zoom(ZOOMS[index])

    def toggle_presenting(self) -> None:
        self.presenting = not self.presenting
        if self.presenting:
            self.everything = False
        self.changed.emit()

    def show_everything(self, on: bool) -> None:
        self.everything = on
        self.changed.emit()

    def offer(self, view: View) -> View:
        """The views and controls to build, given those that the recipe asks for."""
        if self.everything:
            return View()
        if self.presenting and not view.views:
            controls = choices.USUAL_CONTROLS if view.controls is None else view.controls
            return View(views=("network", "output", view.page or "loss"), controls=controls)
        return View(views=view.views, controls=view.controls)

    def look(self, views: Iterable[View], screen: QSize) -> Look:
        """One that suits all of these views, so that type keeps its size through a lesson."""
        system_colours = QApplication.styleHints().colorScheme()
        if not self.presenting:
            return Look(self.theme, self.zoom, system_colours)
        width, height = max(_room_for(self.offer(view)) for view in views)
        enlargement = max(min(screen.width() / width, screen.height() / height), 1)
        return Look("contrast", self.zoom * enlargement, system_colours)


def _room_for(offer: View) -> tuple[int, int]:
    """A presentation is laid out as if the screen were this small, and then enlarged to fit."""
    if offer.controls is None:
        return 1200, 640
    has_three_cards = offer.shows("network") and offer.shows("output") and shown_pages(offer)
    return (960, 600) if has_three_cards else (800, 500)
