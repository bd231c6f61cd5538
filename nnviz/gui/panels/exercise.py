"""A scene's question and goal: how near the network is, and where a student writes."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from nnviz.experiment.goal import Condition, Goal
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, boxed, column, described, label, row, sized, tip, yielding
from nnviz.gui.kit.prose import Prose
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.part import Part
from nnviz.gui.plotting.canvas import LEFT, RIGHT, Canvas, write
from nnviz.homework.marker import Standing
from nnviz.session.commands import scenes
from nnviz.session.session import Whereabouts
from nnviz.session.snapshot import Snapshot

LONGEST_NAME = 200
FOR_THE_AUTHOR = "Students write their answer and name here. Try it yourself: Save leaves your solution out."


class Gauges(Canvas):
    """A line and a bar for each of the goal's conditions."""

    LINE = 24

    def __init__(self) -> None:
        super().__init__("Goal")
        self.conditions: list[Condition] = []
        self._has_classes = False
        self.setToolTip(tip("Measured as it will be marked: on the scene's own data, with its own loss."))

    def show_conditions(self, conditions: list[Condition], has_classes: bool) -> None:
        self.conditions = conditions
        self._has_classes = has_classes
        self.setFixedHeight(px(self.LINE) * len(conditions))
        self.setAccessibleDescription(
            ", ".join(f"{each.demand(has_classes)}: {each.reading(has_classes)}" for each in conditions)
        )
        self.update()

    def draw(self, painter: QPainter) -> None:
        colours = theme.colours
        for index, each in enumerate(self.conditions):
            words = QRectF(0, index * px(self.LINE), self.width(), px(17))
            colour = colours.second if each.is_met else colours.accent
            reading = each.reading(self._has_classes)
            write(painter, words, each.demand(self._has_classes), colours.text, 12, LEFT)
            write(painter, words, f"✓ {reading}" if each.is_met else reading, colour, 13, RIGHT, bold=True)
            painter.setPen(Qt.PenStyle.NoPen)
            for share, fill in ((1, colours.border), (each.nearness, colour)):
                painter.setBrush(theme.colour(fill))
                painter.drawRoundedRect(QRectF(0, words.bottom(), share * self.width(), px(4)), px(2), px(2))


class ExerciseBar(Part):
    def __init__(self, lab: Lab, perform: Callable[[str], None]) -> None:
        controller = lab.controller
        super().__init__(controller)
        self._lab = lab
        self._perform = perform
        self._place: Whereabouts | None = None
        self._question: str | None = None
        self._judged: object = None
        self.gauges = Gauges()
        self.verdict = sized(described(label("", "verdict"), "Verdict"), 46)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.problem = described(label("", "objection", wrap=True), "Why it does not count")
        self.goal = boxed(row(self.verdict, sized(self.gauges, 220), spacing=8))
        self.question = Prose("Question", tallest=56)
        self.answer = described(QPlainTextEdit(), "Your answer")
        self.answer.setPlaceholderText("Your answer")
        self.answer.setTabChangesFocus(True)
        self.answer.setFixedHeight(px(54))
        self.answer.textChanged.connect(self._send_answer)
        self.name = described(QLineEdit(maxLength=LONGEST_NAME, placeholderText="Your name"), "Your name")
        self.name.textEdited.connect(lambda name: controller.send_latest("name", scenes.write_name, name))
        self.name.returnPressed.connect(self.name.clearFocus)  # so that Space plays again
        explanation = "Save one file with your name, and your answers and networks from every scene"
        hand_in = Button("Hand in…", self._hand_in, explanation)
        self.signing = sized(boxed(column(STRETCH, self.name, hand_in, STRETCH, spacing=4)), 150)
        self.remark = yielding(label(FOR_THE_AUTHOR, "muted"))
        words = column(STRETCH, self.question, self.answer, self.remark, self.problem, STRETCH, spacing=3)
        card = boxed(
            row(self.goal, words, self.signing, spacing=18, margin=(8, 5, 10, 5), grow=words), "card"
        )
        self.setLayout(row(card, margin=(6 if controller.is_presented else 8, 4, 8, 0)))
        lab.changed.connect(self.show_again)

    def _send_answer(self) -> None:
        if self._place:
            key = ("answer", self._place)
            self.controller.send_latest(key, scenes.write_answer, self._place, self.answer.toPlainText())

    def _hand_in(self) -> None:
        if self.name.text().strip():
            self._perform("hand in")
        else:
            self.name.setFocus()
            self.controller.notify("Write your name first, so that your work can be told from the others.")

    def present(self, snapshot: Snapshot) -> None:
        lesson = snapshot.lesson
        if not lesson:
            return
        scene = lesson.scene.experiment
        is_trying = snapshot.is_authoring and not any(lesson.writing)
        can_write = not (self.controller.is_presented or is_trying)
        self.answer.setVisible(can_write and bool(scene.question))
        self.signing.setVisible(can_write)
        self.remark.setVisible(is_trying and not self.controller.is_presented)
        self.question.setVisible(bool(scene.question))
        if scene.question != self._question:
            self._question = scene.question
            self.question.show_text("Question", scene.question, theme.colours.accent)
        if self.controller.settled or snapshot.place != self._place:  # or the boxes are ahead of the snapshot
            self._show_writing(snapshot.place, lesson.scene.answer, lesson.student)
        self.goal.setVisible(bool(scene.goal.bounds))
        self._show_standing(snapshot, scene.goal)

    def _show_writing(self, place: Whereabouts, answer: str, name: str) -> None:
        is_elsewhere = place != self._place
        self._place = None  # so that showing an answer is not taken for typing one
        if is_elsewhere or (answer != self.answer.toPlainText() and not self.answer.hasFocus()):
            self.answer.setPlainText(answer)
        if name != self.name.text() and (is_elsewhere or not self.name.hasFocus()):
            self.name.setText(name)
        self._place = place

    def _show_standing(self, snapshot: Snapshot, goal: Goal) -> None:
        judged = self._lab.judged() if goal.bounds else None
        if (judged, goal) == self._judged:
            return
        self._judged = (judged, goal)
        marker, standing = judged or (None, Standing(None))
        has_classes = marker.has_classes if marker else bool(snapshot.dataset.examples.classes)
        self.gauges.show_conditions(goal.conditions(standing.measures), has_classes)
        is_met = standing.meets(goal)
        self.verdict.setText("Goal\nmet" if is_met else "Goal")
        self.verdict.setProperty("met", bool(is_met))
        self.verdict.style().polish(self.verdict)
        self.problem.setText(f"This does not count. {standing.problem} Reset scene starts again.")
        is_building = snapshot.is_authoring and not standing.measures  # the next scene, on other data
        self.problem.setVisible(bool(standing.problem) and not is_building)
