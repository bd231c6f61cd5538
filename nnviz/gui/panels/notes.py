"""The strip under the top bar: the title and the notes, and in a lesson the way between its scenes."""

from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QResizeEvent, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextEdit

from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import boxed, label, row
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.part import Part
from nnviz.session.captions import without_preset_caption
from nnviz.session.commands import scenes
from nnviz.session.snapshot import Snapshot


class _Prose(QTextDocument):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        # A note fetches nothing, from the disk or the network.
        return QImage(1, 1, QImage.Format.Format_Alpha8)


class Notes(QTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self._least_height = 0
        self.setObjectName("clear")
        self.setAccessibleName("Notes")
        self.setDocument(_Prose(self))
        self.setReadOnly(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        self.document().setDefaultFont(theme.font())

    def show_notes(self, title: str, notes: str, keep_height: bool) -> None:
        self._least_height = self.height() if keep_height else 0
        features = QTextDocument.MarkdownFeature
        self.document().setMarkdown(
            notes[:20_000], features.MarkdownDialectCommonMark | features.MarkdownNoHTML
        )
        cursor = QTextCursor(self.document())
        bold = QTextCharFormat()
        bold.setFont(theme.font(14, bold=True))
        cursor.insertText(title[:200] + "   ", bold)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self.setFixedHeight(max(min(int(self.document().size().height()) + 2, px(72)), self._least_height))


class NotesStrip(Part):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.notes = Notes()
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
        self.scenes = boxed(row(again, self.back, self.place, self.next, spacing=0))
        self.setLayout(row(self.notes, self.scenes, spacing=12, margin=(16, 6, 10, 0), grow=self.notes))

    def present(self, snapshot: Snapshot) -> None:
        experiment = snapshot.experiment
        if not (experiment.view.advice or snapshot.lesson):  # a preset's caption would give the answer away
            experiment = without_preset_caption(experiment)
        words = (experiment.title or "Untitled", experiment.notes)
        if words != self._shown:
            self._shown = words
            # A caption that goes must not pull the controls from under the pointer.
            self.notes.show_notes(*words, keep_height=snapshot.place == self._place)
        self._place = snapshot.place
        self.scenes.setVisible(snapshot.lesson is not None)
        lesson = snapshot.lesson
        if lesson:
            self.place.setText(f"{lesson.current + 1} of {len(lesson.scenes)}")
            self.back.setEnabled(lesson.current > 0)
            self.next.setEnabled(lesson.current + 1 < len(lesson.scenes))
