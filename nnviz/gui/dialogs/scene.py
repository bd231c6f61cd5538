"""Adds the work on screen to a lesson, or edits its title and notes."""

from collections.abc import Iterable

from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QPlainTextEdit, QWidget

from nnviz.errors import Error
from nnviz.experiment import choices
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit.boxes import column, described, label, named
from nnviz.gui.kit.widgets import Switch
from nnviz.gui.link.controller import Controller

USUAL_VIEWS = ("network", "output", "loss")
USUAL_CONTROLS = ("play", "step", "reset", "seed", "learning_rate")


def _switches(names: Iterable[str], chosen: Iterable[str]) -> tuple[QLayout, dict[str, Switch]]:
    grid = QGridLayout()
    switches = {name: Switch(name.replace("_", " ").capitalize(), lambda _: None) for name in names}
    for index, (name, switch) in enumerate(switches.items()):
        switch.setChecked(name in chosen)
        grid.addWidget(switch, *divmod(index, 5))
    for place in range(5):
        grid.setColumnStretch(place, 1)
    return grid, switches


class SceneDialog(Dialog):
    def __init__(self, parent: QWidget, controller: Controller, adding: bool) -> None:
        super().__init__(
            parent, "Add this as a scene" if adding else "Title and notes", 720, 560 if adding else 300
        )
        self.controller = controller
        self.adding = adding
        lesson = controller.snapshot.lesson
        experiment = controller.snapshot.experiment
        self._place = controller.snapshot.place
        home = lesson or controller.snapshot.draft
        self.lesson = described(QLineEdit(home.title if home else "My lesson"), "Lesson title")
        self.title = described(QLineEdit(experiment.title), "Title")
        self.notes = described(QPlainTextEdit(experiment.notes), "Notes", "A few sentences, in Markdown")
        self.notes.setTabChangesFocus(True)
        views, self.views = _switches(choices.VIEWS, experiment.view.views or USUAL_VIEWS)
        controls, self.controls = _switches(
            choices.CONTROLS, USUAL_CONTROLS if experiment.view.controls is None else experiment.view.controls
        )
        self.trained = Switch("Start the scene from the trained weights", lambda _: None)
        self._has_layout = adding or lesson is not None
        items: list[QWidget | QLayout] = [named("Lesson", self.lesson, 50)] if adding else []
        items += [named("Title", self.title, 50), named("Notes", self.notes, 50)]
        items += [
            label("Views to show", "heading"),
            views,
            label("Controls to offer", "heading"),
            controls,
        ] * self._has_layout
        items += [self.trained] * adding
        self.setLayout(
            column(
                *items, self.buttons("Add scene" if adding else "Apply", self._apply), spacing=10, margin=14
            )
        )

    def _apply(self) -> None:
        if not self.adding and self._place != self.controller.snapshot.place:
            self.controller.fail(Error("These notes are for another scene or file. Go back to it first."))
            return
        changes: dict[str, object] = {"title": self.title.text(), "notes": self.notes.toPlainText()[:20_000]}
        for key, switches in (
            (("view.views", self.views), ("view.controls", self.controls)) if self._has_layout else ()
        ):
            changes[key] = [name for name, switch in switches.items() if switch.isChecked()]
        trained = self.trained.isChecked()
        lesson = self.lesson.text()
        if self.adding:
            self.controller.send(
                lambda session: session.add_scene(session.run.experiment.changed(changes), trained, lesson)
            )
            self.controller.notify("Added. Present it to see it as a class will; Save writes the lesson.")
        else:
            self.controller.send(lambda session: session.describe(changes))
        self.accept()
