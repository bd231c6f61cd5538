"""Adds the work on screen to a lesson, or edits its words, views and homework."""

from collections.abc import Collection, Iterable

from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QPlainTextEdit, QTabWidget, QWidget

from nnviz.errors import Error
from nnviz.experiment import Experiment, View, choices
from nnviz.experiment.recipe import SCENE_KEYS
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.dialogs.goal import GoalForm
from nnviz.gui.kit.boxes import STRETCH, boxed, column, described, label, named, row
from nnviz.gui.kit.prose import LONGEST
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Picker, Switch
from nnviz.gui.link.controller import Controller
from nnviz.session.commands import scenes

ACROSS = 5
EXERCISE_CONTROLS = ("layers", "units", "activation", "optimizer", "batch_size", "penalty", "steps")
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


def _text_box(name: str, text: str, hint: str, height: int = 0) -> QPlainTextEdit:
    box = described(QPlainTextEdit(text), name, "Markdown, with LaTeX between dollar signs")
    box.setPlaceholderText(hint)
    box.setTabChangesFocus(True)
    if height:
        box.setFixedHeight(px(height))
    return box


class SceneDialog(Dialog):
    def __init__(self, parent: QWidget, controller: Controller, adding: bool) -> None:
        snapshot = controller.snapshot
        height = 550 if adding or snapshot.lesson else 300
        title = "Edit this scene" if snapshot.is_authoring else "Title and notes"
        super().__init__(parent, "Add this as a scene" if adding else title, 720, height)
        # The author is shown the original's words, even if a student has written over them.
        original = snapshot.lesson.scene.experiment if snapshot.lesson and snapshot.is_authoring else None
        experiment = original if original and not adding else snapshot.experiment
        if adding and snapshot.lesson:  # these words belong to the scene that is on screen
            experiment = experiment.changed(dict.fromkeys(("title", "notes", *SCENE_KEYS)))
        self.controller = controller
        self.adding = adding
        self._place = snapshot.place
        self._has_offer = adding or snapshot.lesson is not None
        self._is_author = adding or original is not None
        known = snapshot.lesson or snapshot.draft
        self.lesson = described(QLineEdit(known.title if known else "My lesson"), "Lesson title")
        self.title = described(QLineEdit(experiment.title), "Title")
        self.notes = _text_box(
            "Notes", experiment.notes, "A few sentences. Mathematics goes in dollars: $w x + b$"
        )
        self.trained = Switch("Start the scene from the trained weights", lambda _: None)
        self.with_design = Switch(
            "Also start the scene with the design and settings on screen", lambda _: None
        )
        self.destination = label("", "muted")
        self.refusal = described(label("", "objection", wrap=True), "What is wrong")
        self.lesson.textChanged.connect(self._show_destination)
        self._show_destination()

        pages = {"Words": self._words(experiment)}
        if self._has_offer:
            pages["Views and controls"] = self._offer(controller.view if adding else experiment.view)
        if self._is_author:
            pages["Homework"] = self._homework(experiment)
        items: list[QWidget | QLayout] = [self._tabs(pages)]
        if adding:
            items = [named("Lesson", self.lesson, 60), named("", self.destination, 60), *items, self.trained]
        elif original:
            items += [self.with_design, label(FOR_THE_AUTHOR, "muted", wrap=True)]
        elif snapshot.lesson:
            items.append(label(FOR_A_STUDENT, "muted", wrap=True))
        buttons = self.buttons("Add scene" if adding else "Apply", self._apply)
        self.setLayout(column(*items, self.refusal, buttons, spacing=10, margin=14))
        self.refusal.hide()

    def _tabs(self, pages: dict[str, QLayout]) -> QTabWidget:
        self.tabs = described(QTabWidget(documentMode=True, tabBarAutoHide=True), "Parts of the scene")
        self.tabs.setToolTip("")
        self.tabs.tabBar().setDrawBase(False)
        for name, layout in pages.items():
            self.tabs.addTab(boxed(column(layout, margin=(0, 10, 0, 0))), name)
        return self.tabs

    def _words(self, experiment: Experiment) -> QLayout:
        layout = column(named("Title", self.title, 60), named("Notes", self.notes, 60), spacing=8)
        if self._is_author:
            self.predict = _text_box(
                "Predict", experiment.predict, "What to ask the class before Play, if anything", 50
            )
            self.reveal = _text_box(
                "Result", experiment.reveal, "What takes its place when the run has ended", 50
            )
            layout.addWidget(named("Predict", self.predict, 60))
            layout.addWidget(named("Result", self.reveal, 60))
        return layout

    def _offer(self, view: View) -> QLayout:
        ticked_views, ticked_controls = _first_ticks(view, self.adding)
        views, self.views = _switches(choices.VIEWS, ticked_views)
        controls, self.controls = _switches(choices.CONTROLS, ticked_controls)
        self.race = Picker("Play also", {None: "Nothing else", **choices.RACES}, lambda _: None)
        self.race.set_value(view.race)
        headings = [label(text, "heading") for text in ("Views to show", "Controls to offer")]
        race = row(label("Play also", "muted"), self.race, STRETCH)
        return column(headings[0], views, 4, headings[1], controls, 4, race, STRETCH)

    def _homework(self, experiment: Experiment) -> QLayout:
        self.question = _text_box(
            "Question to answer", experiment.question, "For students to answer in writing", 64
        )
        self.goal = GoalForm(experiment.goal, self.controller.snapshot)
        explanation = "The advice says what is wrong with a network, and offers a fix that works."
        self.advice = Switch("Show advice", lambda _: None, explanation)
        self.advice.setChecked(self.controller.view.advice if self.adding else experiment.view.advice)
        self.question.textChanged.connect(self._become_exercise)
        for box in self.goal.boxes.values():
            box.textEdited.connect(self._become_exercise)
        self.adjustment = label("", "muted", wrap=True)
        self._is_exercise = experiment.is_exercise
        return column(
            label("Question", "heading"),
            self.question,
            4,
            label("Goal", "heading"),
            self.goal,
            4,
            self.advice,
            self.adjustment,
            STRETCH,
        )

    def _become_exercise(self) -> None:
        """The advice would solve it, and the usual few controls would not be enough to."""
        if self._is_exercise:
            return
        self._is_exercise = True
        self.advice.setChecked(False)
        self.adjustment.setText("The advice is now off, since it would solve the exercise.")
        if set(_ticked(self.controls)) == set(choices.USUAL_CONTROLS):
            for name in EXERCISE_CONTROLS:
                self.controls[name].setChecked(True)
            more = " Students also get the layers and the training settings: see Views and controls."
            self.adjustment.setText(self.adjustment.text() + more)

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

    def _labels(self) -> dict[str, object]:
        labels: dict[str, object] = {"title": self.title.text(), "notes": self.notes.toPlainText()[:LONGEST]}
        if self._has_offer:
            labels["view.views"] = _ticked(self.views)
            labels["view.controls"] = _ticked(self.controls)
            labels["view.race"] = self.race.value()
        if self._is_author:
            for key, box in (("predict", self.predict), ("reveal", self.reveal), ("question", self.question)):
                labels[key] = box.toPlainText().strip()[:LONGEST]
            labels["goal"] = self.goal.value()
            labels["view.advice"] = self.advice.isChecked()
        return labels

    def _apply(self) -> None:
        controller = self.controller
        if not self.adding and self._place != controller.snapshot.place:
            controller.fail(Error("These notes are for another scene or file. Go back to it first."))
            return
        try:
            labels = self._labels()
            controller.snapshot.experiment.changed(labels)  # refused here, the words stay to be put right
        except Error as error:
            self.refusal.setText(str(error))
            self.refusal.show()
            return
        if self.adding:
            controller.fetch(
                controller.notify, scenes.add, labels, self.trained.isChecked(), self.lesson.text()
            )
        else:
            controller.send(scenes.describe, labels, self.with_design.isChecked())
        self.accept()
