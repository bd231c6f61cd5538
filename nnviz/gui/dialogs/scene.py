"""Adds the work on screen to a lesson, or edits its title and notes."""

from collections.abc import Collection, Iterable

from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QPlainTextEdit, QWidget

from nnviz.errors import Error
from nnviz.experiment import View, choices
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit.boxes import column, described, label, named
from nnviz.gui.kit.widgets import Switch
from nnviz.gui.link.controller import Controller
from nnviz.session.commands import scenes

ACROSS = 5
LONGEST_NOTES = 20_000
FOR_THE_AUTHOR = "The scene's original gets these words, and the view as it is now."
FOR_A_STUDENT = (
    "This changes only your copy of the scene, and Reset scene brings the original back. "
    "To change the original, first choose Lessons > Edit this lesson."
)


def _switches(names: Iterable[str], chosen: Collection[str]) -> tuple[QLayout, dict[str, Switch]]:
    grid = QGridLayout()
    switches = {name: Switch(name.replace("_", " ").capitalize(), lambda _: None) for name in names}
    for index, (name, switch) in enumerate(switches.items()):
        switch.setChecked(name in chosen)
        grid.addWidget(switch, *divmod(index, ACROSS))
    for place in range(ACROSS):
        grid.setColumnStretch(place, 1)
    return grid, switches


def _ticked(switches: dict[str, Switch]) -> list[str]:
    return [name for name, switch in switches.items() if switch.isChecked()]


def _first_ticks(view: View, adding: bool) -> tuple[Collection[str], Collection[str]]:
    """The views and the controls. A new scene gets the usual few, with the page that is open."""
    if not adding:
        return view.views or choices.VIEWS, choices.CONTROLS if view.controls is None else view.controls
    views = view.views or ("network", "output")
    page = view.page or ("loss" if not view.views else "")
    return (*views, page), choices.USUAL_CONTROLS if view.controls is None else view.controls


class SceneDialog(Dialog):
    def __init__(self, parent: QWidget, controller: Controller, adding: bool) -> None:
        snapshot = controller.snapshot
        height = 560 if adding or snapshot.lesson else 300
        super().__init__(parent, "Add this as a scene" if adding else "Title and notes", 720, height)
        # The author is shown the original's words, even if a student has written over them.
        original = snapshot.lesson.scene.experiment if snapshot.lesson and snapshot.is_authoring else None
        experiment = original if original and not adding else snapshot.experiment
        self.controller = controller
        self.adding = adding
        self._place = snapshot.place
        self._has_offer = adding or snapshot.lesson is not None
        known = snapshot.lesson or snapshot.draft
        self.lesson = described(QLineEdit(known.title if known else "My lesson"), "Lesson title")
        self.title = described(QLineEdit(experiment.title), "Title")
        self.notes = described(QPlainTextEdit(experiment.notes), "Notes", "A few sentences, in Markdown")
        self.notes.setTabChangesFocus(True)
        ticked_views, ticked_controls = _first_ticks(controller.view if adding else experiment.view, adding)
        views, self.views = _switches(choices.VIEWS, ticked_views)
        controls, self.controls = _switches(choices.CONTROLS, ticked_controls)
        self.trained = Switch("Start the scene from the trained weights", lambda _: None)
        self.with_design = Switch(
            "Also start the scene with the design and settings on screen", lambda _: None
        )
        self.destination = label("", "muted")
        self.lesson.textChanged.connect(self._show_destination)
        self._show_destination()

        items: list[QWidget | QLayout] = [named("Title", self.title, 50), named("Notes", self.notes, 50)]
        if self._has_offer:
            items += [
                label("Views to show", "heading"),
                views,
                label("Controls to offer", "heading"),
                controls,
            ]
        if adding:
            items = [named("Lesson", self.lesson, 50), named("", self.destination, 50), *items, self.trained]
        elif original:
            items += [self.with_design, label(FOR_THE_AUTHOR, "muted", wrap=True)]
        elif snapshot.lesson:
            items.append(label(FOR_A_STUDENT, "muted", wrap=True))
        buttons = self.buttons("Add scene" if adding else "Apply", self._apply)
        self.setLayout(column(*items, buttons, spacing=10, margin=14))

    def _show_destination(self) -> None:
        snapshot = self.controller.snapshot
        named_ones = [
            each for each in (snapshot.lesson, snapshot.draft) if each and each.title == self.lesson.text()
        ]
        if named_ones:
            self.destination.setText(f"It becomes scene {len(named_ones[0].scenes) + 1} of that lesson.")
        elif snapshot.lesson:
            number = len(snapshot.lesson.scenes) + 1
            self.destination.setText(
                f"It becomes scene {number} of the lesson on screen, which takes this name."
            )
        else:
            self.destination.setText("It starts a new lesson.")

    def _apply(self) -> None:
        controller = self.controller
        if not self.adding and self._place != controller.snapshot.place:
            controller.fail(Error("These notes are for another scene or file. Go back to it first."))
            return
        labels: dict[str, object] = {
            "title": self.title.text(),
            "notes": self.notes.toPlainText()[:LONGEST_NOTES],
        }
        if self._has_offer:
            labels["view.views"] = _ticked(self.views)
            labels["view.controls"] = _ticked(self.controls)
        if self.adding:
            controller.fetch(
                controller.notify, scenes.add, labels, self.trained.isChecked(), self.lesson.text()
            )
        else:
            controller.send(scenes.describe, labels, self.with_design.isChecked())
        self.accept()
