"""The questions that saving and quitting can raise. Nothing is replaced, deleted or lost without one."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from PySide6.QtWidgets import QWidget

from nnviz.gui.dialogs.base import choose_file, file_name, show_dialog
from nnviz.gui.dialogs.question import Answer, Question
from nnviz.gui.link.documents import Documents
from nnviz.session.commands import playing
from nnviz.session.session import Session
from nnviz.storage import archive, recovery
from nnviz.storage.document import Document, Home
from nnviz.storage.saved import File
from nnviz.training.lesson import Lesson

FILTER = f"nnviz run or lesson (*{archive.SUFFIX})"
MOST_LISTED = 6


def describe(copy: recovery.Copy) -> str:
    when = time.strftime("%d %b %H:%M:%S", time.localtime(copy.time))
    note = copy.note
    title = note.title[:50] or "Untitled"
    name = f"{Path(note.path).name} ({title})" if note.path else title
    return ", ".join(part for part in (name, note.extent, when) if part)


def _gaps_in(lesson: Lesson) -> list[str]:
    gaps = [] if lesson.student.strip() else ["It has no name on it."]
    for number, scene in enumerate(lesson.scenes, start=1):
        timeline = scene.work.timeline if scene.work else None
        if scene.experiment.goal.bounds and not (timeline and (timeline.end or timeline.events)):
            gaps.append(f"Scene {number} has not been trained.")
        if scene.experiment.question and not scene.answer.strip():
            gaps.append(f"Scene {number} has no answer.")
    return gaps[:MOST_LISTED]


class Saving:
    def __init__(self, window: QWidget, documents: Documents) -> None:
        self._window = window
        self._documents = documents
        self._controller = documents.controller
        self._has_asked_for_room = False
        documents.name_wanted.connect(self._ask_for_name)
        documents.conflicted.connect(self._ask_about_conflict)
        self._controller.crowded.connect(self._ask_for_room)

    def save_as(self) -> None:
        self._ask_for_name(self._controller.snapshot.home)

    def hand_in(self) -> None:
        """Save as, under a name that tells this student's file from the others."""

        def check(document: Document) -> None:
            gaps = _gaps_in(document.lesson) if document.lesson else []
            if gaps:
                anyway = Answer("Hand in anyway", lambda: choose(document))
                show_dialog(
                    self._window,
                    Question,
                    "It is not finished.",
                    "\n".join(gaps),
                    anyway,
                    [Answer("Go back")],
                )
            else:
                choose(document)

        def choose(document: Document) -> None:
            home = document.home
            student = document.lesson.student if document.lesson else ""
            name = file_name(f"{student} {document.title}", archive.SUFFIX)
            suggestion = str(home.file.path.with_name(name)) if home.file else name
            choose_file(
                self._window,
                "Hand in",
                FILTER,
                lambda path: self._documents.save(Path(path), home),
                suggestion,
            )

        self._controller.send(playing.pause)  # so that what is saved is what they saw
        self._controller.fetch(check, Session.document)

    def _ask_for_name(self, home: Home) -> None:
        self._choose(home, self._controller.snapshot.title, lambda path: self._documents.save(path, home))

    def _choose(self, home: Home, title: str, chosen: Callable[[Path], object]) -> None:
        suggestion = str(home.file.path) if home.file else file_name(title, archive.SUFFIX)
        choose_file(self._window, "Save", FILTER, lambda path: chosen(Path(path)), suggestion)

    def _ask_about_conflict(self, home: Home) -> None:
        assert home.file
        path = home.file.path
        show_dialog(
            self._window,
            Question,
            f"{path.name} has changed since you opened it.",
            "Another window or program has written to it. Replacing it loses those changes.",
            Answer("Replace it", lambda: self._documents.save(path, home)),
            [Answer("Cancel"), Answer("Save as…", lambda: self._ask_for_name(home))],
        )

    def ask_before_quitting(self, unkept: list[Document], quit_anyway: Callable[[], object]) -> None:
        """About the last of them. Once that is saved, quitting is tried again."""
        document = unkept[-1]

        def saved(outcome: Future[File]) -> None:
            self._documents.report_save(document.home, outcome)
            if not outcome.exception():
                self._controller.later(self._window.close)

        def save(path: Path) -> None:
            self._controller.keeper.save(document, path, saved)

        titles = ", ".join(f"“{each.title[:50] or 'Untitled'}”" for each in unkept[::-1][:MOST_LISTED])
        reason = self._controller.keeper.last_failure
        show_dialog(
            self._window,
            Question,
            f"Quitting now would lose your unsaved work: {titles}.",
            f"No recovery copy could be made: {reason}",
            Answer("Quit anyway", quit_anyway),
            [Answer("Cancel"), Answer("Save as…", lambda: self._choose(document.home, document.title, save))],
        )

    def _ask_for_room(self) -> None:
        """Once in a window's life, and never in front of a class or over another question."""
        if self._has_asked_for_room or self._window.isFullScreen() or self._window.findChildren(Question):
            return
        oldest = recovery.oldest_to_clear()
        if not oldest:
            return
        self._has_asked_for_room = True
        lines = [describe(copy) for copy in oldest[:MOST_LISTED]]
        if len(oldest) > MOST_LISTED:
            lines.append(f"… and {len(oldest) - MOST_LISTED} more")

        def delete() -> None:
            for copy in oldest:
                recovery.remove(copy.path)

        show_dialog(
            self._window,
            Question,
            "Unsaved work has outgrown the room for it. Delete the oldest?",
            "\n".join([*lines, "", "To look at any of it first, choose File > Recover earlier work."]),
            Answer("Delete these", delete),
            [Answer("Keep everything")],
        )
