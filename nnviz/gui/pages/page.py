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
        self._zoomed: dict[str, Plot] = {}
        lab.changed.connect(self.show_again)
        lab.controller.view_changed.connect(self._follow_zooms)

    def keep_zoom(self, plot: Plot, key: str) -> None:
        """In the view, so that a scene or a saved run has it."""
        controller = self.controller

        def store() -> None:
            others = [each for each in controller.view.zooms if each[0] != key]
            controller.set_view(zooms=[*others, (key, *plot.frame)] if plot.frame else others)

        plot.framed.connect(store)
        self._zoomed[key] = plot
        self._follow_zooms()

    def _follow_zooms(self) -> None:
        frames = {key: (across, up) for key, across, up in self.controller.view.zooms}
        for key, plot in self._zoomed.items():
            if plot.frame != frames.get(key):
                plot.set_frame(frames.get(key))

    def mark_if_outdated(self, plot: Plot, batch: Batch | None, now: Experiment) -> None:
        subject = (batch.design if batch else None, now)
        if subject != self._compared:
            self._compared = subject
            plot.caveat = "From an earlier design or other data" if batch and batch.is_outdated(now) else ""
            plot.refresh()

    def present(self, snapshot: Snapshot) -> None:
        raise NotImplementedError
