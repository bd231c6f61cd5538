"""All that is inside the window, laid out for the views and controls that are on offer."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from nnviz.experiment import View
from nnviz.gui.kit.boxes import STRETCH, boxed, column, row, scrolling, sized
from nnviz.gui.link.form import is_brief
from nnviz.gui.link.lab import Lab
from nnviz.gui.main.view_area import ViewArea
from nnviz.gui.panels import data, training
from nnviz.gui.panels.exercise import ExerciseBar
from nnviz.gui.panels.notes import NotesStrip, Prediction
from nnviz.gui.panels.status import StatusBar
from nnviz.gui.panels.transport import Transport
from nnviz.session.snapshot import Snapshot


class Workspace(QWidget):
    def __init__(self, lab: Lab, offer: View, perform: Callable[..., None]) -> None:
        super().__init__()
        controller = lab.controller
        self._lab = lab
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a click anywhere takes the focus out of a box
        self.offer = offer
        self._perform = perform
        self.transport = Transport(controller, offer, perform)
        self.notes = NotesStrip(controller)
        self.status = StatusBar(controller, lab.advisor, perform)
        panels: list[QWidget] = []
        if any(map(offer.offers, data.CONTROLS)):
            panels.append(data.DataPanel(controller, offer, perform))
        if any(map(offer.offers, training.CONTROLS)):
            panels.append(training.TrainingPanel(controller, offer))
        if is_brief(offer):
            strip = (
                boxed(row(*panels, STRETCH, spacing=24, margin=(12, 3, 12, 3)), "card") if panels else None
            )
            self.views = ViewArea(controller, strip)
            middle: QLayout = column(self.views, margin=6)
        else:
            self.views = ViewArea(controller, None)
            content = scrolling(boxed(column(*panels, STRETCH, spacing=10, margin=(8, 6, 3, 6))))
            sidebar = sized(boxed(column(content, margin=2), "card"), 244)
            self.views.enlarged.connect(sidebar.setHidden)
            middle = row(sidebar, self.views, spacing=8, margin=8, grow=self.views)
        self.prediction = Prediction(lab)
        self.exercise = ExerciseBar(lab, perform)
        above = (self.transport, self.notes, self.prediction, self.exercise)
        self.setLayout(column(*above, middle, self.status, spacing=0, grow=middle))
        controller.arrived.connect(self._follow)
        self._follow(controller.snapshot)

    def _follow(self, snapshot: Snapshot) -> None:
        self.prediction.setVisible(bool(snapshot.experiment.predict or snapshot.experiment.reveal))
        self.exercise.setVisible(snapshot.lesson is not None and snapshot.lesson.scene.experiment.is_exercise)

    def fill_views(self) -> None:
        self.views.fill(self._lab, self.offer, self._perform)
