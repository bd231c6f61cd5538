"""A piece of the window that follows the snapshots for as long as it is visible."""

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.controller import Controller
from nnviz.session.snapshot import Probe, Snapshot


class Part(QFrame):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller

    def probes(self) -> dict[str, Probe]:
        return {}

    def present(self, snapshot: Snapshot) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self.controller.watch(self, True)
        self.present(self.controller.snapshot)

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.watch(self, False)


class ViewToggle(Tool):
    """A button that stands for one of the view's switches."""

    def __init__(self, controller: Controller, key: str, name: str, explanation: str) -> None:
        super().__init__(name, lambda on: controller.set_view(**{key: on}), explanation, toggles=True)
        self._controller = controller
        self._key = key
        controller.view_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setChecked(getattr(self._controller.view, self._key))
