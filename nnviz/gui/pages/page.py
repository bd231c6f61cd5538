"""A page of the lower card."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame

from nnviz.experiment import Experiment
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.part import Part
from nnviz.session.commands.comparing import Batch
from nnviz.session.snapshot import Snapshot

if TYPE_CHECKING:  # it loads the plotting library, which waits for the first paint
    from nnviz.gui.plotting.plot import Plot


class Page(Part):
    """A page shows snapshots, the lab's results, or both. Its tools go beside the tabs."""

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab.controller)
        self.lab = lab
        self.tools = QFrame()
        self._compared: object = None
        lab.changed.connect(self._lab_changed)

    def mark_if_outdated(self, plot: Plot, batch: Batch | None, now: Experiment) -> None:
        subject = (batch.design if batch else None, now)
        if subject != self._compared:
            self._compared = subject
            plot.caveat = "From an earlier design or other data" if batch and batch.is_outdated(now) else ""
            plot.refresh()

    def _lab_changed(self) -> None:
        if self.isVisible():
            self.present(self.controller.snapshot)

    def present(self, snapshot: Snapshot) -> None:
        raise NotImplementedError
