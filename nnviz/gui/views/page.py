"""A page of the lower card."""

from PySide6.QtWidgets import QFrame

from nnviz.gui.controller import Part
from nnviz.gui.lab import Lab
from nnviz.training.snapshot import Snapshot


class Page(Part):
    """A page shows snapshots, the lab's results, or both. Its tools go beside the tabs."""

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab.controller)
        self.lab, self.tools = lab, QFrame()
        lab.changed.connect(self._lab_changed)

    def _lab_changed(self) -> None:
        if self.isVisible():
            self.present(self.controller.snapshot)

    def present(self, snapshot: Snapshot) -> None:
        raise NotImplementedError
