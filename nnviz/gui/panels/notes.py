"""The strip under the top bar: the title and the notes, and in a lesson the way between its scenes."""

from PySide6.QtGui import QResizeEvent

from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import boxed, label, row
from nnviz.gui.kit.prose import Prose
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.part import Part
from nnviz.session.captions import without_preset_caption
from nnviz.session.commands import scenes
from nnviz.session.snapshot import Snapshot


class Prediction(Part):
    """What the class is asked before Play, and then what it should have seen."""

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab.controller)
        self._lab = lab
        self._shown: tuple[str, str, bool] | None = None
        self.text = Prose("Predict and result")
        self.band = boxed(row(self.text, margin=(8, 3, 8, 3)), "prediction")
        self.setLayout(row(self.band, margin=(8, 3, 8, 0)))
        lab.changed.connect(self.show_again)
        lab.controller.busy_changed.connect(self.show_again)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._shown = None
            self.show_again()

    def present(self, snapshot: Snapshot) -> None:
        experiment = snapshot.experiment
        is_revealed = bool(experiment.reveal) and snapshot.has_ended and self._lab.has_raced
        shown = (experiment.predict, experiment.reveal, is_revealed)
        if shown == self._shown:
            return
        self._shown = shown
        before = ("Predict", experiment.predict or "What will happen?", theme.colours.accent)
        after = ("Result", experiment.reveal, theme.colours.second)
        # With room for either, so that the plots stay still when one gives way to the other.
        self.text.show_text(*(before if is_revealed else after))
        self.text.least_height = self.text.wanted_height
        self.text.show_text(*(after if is_revealed else before))


class NotesStrip(Part):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.notes = Prose("Notes")
        self.place = label("", "muted")
        self._shown = ("", "")
        self._place: object = None
        self.back = Tool(
            "Previous scene",
            lambda: controller.send(scenes.turn, -1),
            "Previous scene (Page Up)",
            "left",
            text=False,
        )
        self.next = Tool(
            "Next scene",
            lambda: controller.send(scenes.turn, 1),
            "Next scene (Page Down)",
            "right",
            text=False,
        )
        again = Tool(
            "Reset scene",
            lambda: controller.send(scenes.reset_scene),
            "Reset scene: put it back as it was written",
            "reset",
            text=False,
        )
        leave = Tool(
            "Leave the lesson",
            lambda: controller.fetch(controller.notify, scenes.leave),
            "Leave the lesson, and carry on with this network and every control",
            "close",
            text=False,
        )
        if controller.is_presented:
            leave.hide()
        self.scenes = boxed(row(again, self.back, self.place, self.next, leave, spacing=0))
        self.setLayout(row(self.notes, self.scenes, spacing=12, margin=(16, 6, 10, 0), grow=self.notes))

    def present(self, snapshot: Snapshot) -> None:
        experiment = snapshot.experiment
        if not (experiment.view.advice or snapshot.lesson):  # a preset's caption would give the answer away
            experiment = without_preset_caption(experiment)
        words = (experiment.title or "Untitled", experiment.notes)
        if words != self._shown:
            self._shown = words
            # A caption that goes must not pull the controls from under the pointer.
            self.notes.least_height = self.notes.height() if snapshot.place == self._place else 0
            self.notes.show_text(*words)
        self._place = snapshot.place
        self.scenes.setVisible(snapshot.lesson is not None)
        lesson = snapshot.lesson
        if lesson:
            self.place.setText(f"{lesson.current + 1} of {len(lesson.scenes)}")
            self.back.setEnabled(lesson.current > 0)
            self.next.setEnabled(lesson.current + 1 < len(lesson.scenes))
