"""A piece of the window that follows the snapshots for as long as it is visible."""

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from nnviz.gui.kit import theme
from nnviz.gui.kit.icons import icon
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

    def show_again(self) -> None:
        """For when something besides the snapshot has changed."""
        if self.isVisible():
            self.present(self.controller.snapshot)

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


class Enlarger(Tool):
    """Makes a panel fill the window, and brings the others back."""

    def __init__(self, controller: Controller, panel: str) -> None:
        explanation = "Fill the window with this, or come back (Esc)"
        super().__init__(f"Enlarge the {panel}", self._toggle, explanation, "enlarge", text=False)
        self._controller = controller
        self._panel = panel
        controller.view_changed.connect(self._follow)
        self._follow()

    def _toggle(self) -> None:
        toggle_enlarged(self._controller, self._panel)

    def _follow(self) -> None:
        is_enlarged = self._controller.view.enlarged == self._panel
        self.setIcon(icon("shrink" if is_enlarged else "enlarge", theme.colours.muted))


def toggle_enlarged(controller: Controller, panel: str) -> None:
    controller.set_view(enlarged=None if controller.view.enlarged == panel else panel)
