"""A folder of hand-ins, marked against the teacher's lesson. A row opens that student's work."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QTableWidgetItem, QWidget

from nnviz import files
from nnviz.errors import Error
from nnviz.experiment.goal import name_of
from nnviz.gui.dialogs.base import Dialog, choose_file, choose_folder, file_name, show_dialog
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, column, described, label, row, tip
from nnviz.gui.kit.table import ReadOnlyTable
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button
from nnviz.gui.link.documents import Documents
from nnviz.gui.link.jobs import Job
from nnviz.homework import marks
from nnviz.homework.marks import Mark, Marking
from nnviz.storage import opening
from nnviz.training.lesson import Lesson

JOB = "marks"
ROWS_THAT_SET_WIDTHS = 100  # measuring them all again for each new file would freeze a large class's table
WIDEST_COLUMN = 220
ANSWERS = 4  # the column that gets any spare width
LONGEST_TIP = 2000
Source = Callable[[], tuple[Lesson, Path | None]]  # gives the teacher's lesson, and its file


def choose_and_mark(parent: QWidget, documents: Documents) -> None:
    """Against the lesson on screen, unless that is somebody's hand-in, whose goal could be anything."""

    def choose_hand_ins(source: Source) -> None:
        mark = partial(show_dialog, parent, MarksDialog, documents, source)
        choose_folder(parent, "The folder of hand-ins", mark)

    def take_lesson(path: str) -> None:
        choose_hand_ins(partial(opening.load_lesson, path))

    snapshot = documents.controller.snapshot
    lesson = snapshot.lesson
    file = snapshot.home.file
    if lesson and not (any(lesson.writing) or snapshot.home.is_being_marked):
        choose_hand_ins(lambda: (lesson, file.path if file else None))
    else:
        documents.controller.notify("Marks are against the lesson that you set, so choose that first.")
        choose_file(parent, "First, the lesson that you set", "Lessons (*.nnviz *.toml)", take_lesson)


def _verdict(mark: Mark) -> tuple[str, str]:
    """The words, and their colour."""
    if mark.problem:
        return "⚠ Problem", theme.colours.negative
    if mark.measures and not (mark.met or mark.measures.steps or mark.changes or mark.answer):
        return "Not tried", theme.colours.muted
    if mark.met is None:
        return "–", theme.colours.muted
    return ("✓ Met", theme.colours.second) if mark.met else ("Not met", theme.colours.text)


class MarksDialog(Dialog):
    def __init__(self, parent: QWidget, documents: Documents, source: Source, folder: str) -> None:
        super().__init__(parent, "Marks", 1100, 520)
        self._documents = documents
        self._folder = Path(folder)
        self._marking: Marking | None = None
        self._marks: list[Mark] = []
        self._is_unfinished = True
        self.shown: list[Mark] = []
        self.summary = described(label("Marking…", "strong", wrap=True), "Summary of the marks")
        self.table = ReadOnlyTable("Marks", picks_rows=True)
        self.table.setObjectName("marks")
        self.table.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.table.verticalHeader().setMaximumSectionSize(px(96))
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.cellClicked.connect(self._open)
        self.table.cellActivated.connect(self._open)
        self.save = Button(
            "Save as CSV…", self._save, "Every scene of every file, with all that was measured", primary=True
        )
        self.save.setEnabled(False)
        hint = label("Click a row to open that student's work.", "muted")
        again = Button(
            "Mark again",
            partial(show_dialog, parent, MarksDialog, documents, source, folder),
            "With any files that have come since",
        )
        buttons = row(hint, STRETCH, again, Button("Close", self.reject), self.save)
        self.setLayout(column(self.summary, self.table, buttons, spacing=10, margin=14, grow=self.table))
        jobs = documents.controller.jobs
        jobs.start(JOB, "Marking", partial(self._mark, source), self._show, self._refuse)
        self.finished.connect(lambda: jobs.cancel(JOB))
        documents.controller.busy_changed.connect(self._notice_stop)

    def _notice_stop(self) -> None:
        if self._is_unfinished and JOB not in self._documents.controller.jobs.running:
            self._is_unfinished = False
            self.summary.setText(
                "Marking was stopped before the last file. Press Mark again to mark them all."
            )

    def _mark(self, source: Source, job: Job) -> Iterator[tuple[Marking, list[Mark], int]]:
        """With each file: the marks so far, and how many files are left."""
        lesson, file = source()
        paths = marks.files_in([str(self._folder)], file)
        marking = Marking(lesson, job.stop)
        found: list[Mark] = []
        for done, path in enumerate(paths, start=1):
            found = [*found, *marking.of_file(path)]
            job.progress(done / len(paths))
            yield marking, found, len(paths) - done

    def _refuse(self, error: Exception) -> None:
        self._is_unfinished = False
        self.summary.setText(str(error))
        self._documents.controller.fail(error)

    def _show(self, progress: tuple[Marking, list[Mark], int]) -> None:
        marking, self._marks, left = progress
        self._marking = marking
        self._is_unfinished = left > 0
        scenes = marking.lesson.scenes
        exercises = [number for number, scene in enumerate(scenes, start=1) if scene.experiment.is_exercise]
        self.shown = [each for each in self._marks if each.scene in (None, *exercises) or not exercises]
        self.summary.setText(
            f"{self._summary(marking)} {left:,} more to mark…" if left else self._summary(marking)
        )
        self.save.setEnabled(not left)
        self._fill(marking)

    def _summary(self, marking: Marking) -> str:
        count = len({each.file for each in self._marks})
        parts = [
            f"{count:,} {'file' if count == 1 else 'files'}, marked against “{marking.lesson.title[:60]}”."
        ]
        for number, marker in enumerate(marking.markers, start=1):
            if marker.goal.bounds:
                goal = " and ".join(each.demand(marker.has_classes) for each in marker.goal.conditions(None))
                met = sum(bool(each.met) for each in self._marks if each.scene == number)
                parts.append(f"Scene {number} ({goal}): {met:,} met it.")
        return " ".join(parts)

    def _cells(self, marking: Marking, mark: Mark) -> dict[str, str]:
        readings = []
        if mark.scene and mark.measures:
            marker = marking.markers[mark.scene - 1]
            for each in marker.goal.conditions(mark.measures):
                name = name_of(each.key, marker.has_classes)
                readings.append(f"{'✓' if each.is_met else '✗'} {name} {each.reading(marker.has_classes)}")
        return {
            "Name": mark.name or f"({Path(mark.file).name})",
            "Scene": str(mark.scene or "–"),
            "Goal": _verdict(mark)[0],
            "Measured": "\n".join(filter(None, [mark.problem.replace(mark.file, "the file"), *readings])),
            "Answer": mark.answer,
            "Changed": "\n".join(mark.changes),
            "File": os.path.relpath(mark.file, self._folder),
        }

    def _fill(self, marking: Marking) -> None:
        table = self.table
        first_new = table.rowCount()
        table.setRowCount(len(self.shown))
        for line, mark in enumerate(self.shown[first_new:], start=first_new):
            cells = self._cells(marking, mark)
            table.setColumnCount(len(cells))
            table.setHorizontalHeaderLabels(list(cells))
            for place, (heading, text) in enumerate(cells.items()):
                item = QTableWidgetItem(text[:LONGEST_TIP])
                item.setToolTip(tip(text[:LONGEST_TIP]).replace("\n", "<br>") if text else "")
                if heading == "Goal":
                    item.setForeground(theme.colour(_verdict(mark)[1]))
                    item.setFont(theme.font(bold=True))
                table.setItem(line, place, item)
        if first_new < ROWS_THAT_SET_WIDTHS:
            self._fit_columns()
            first_new = 0
        for line in range(first_new, table.rowCount()):
            table.resizeRowToContents(line)

    def _fit_columns(self) -> None:
        table = self.table
        for place in range(table.columnCount()):
            table.resizeColumnToContents(place)
            table.setColumnWidth(place, min(table.columnWidth(place), px(WIDEST_COLUMN)))
        spare = table.viewport().width() - table.horizontalHeader().length()
        table.setColumnWidth(ANSWERS, table.columnWidth(ANSWERS) + max(spare, 0))

    def _open(self, line: int, _: int) -> None:
        mark = self.shown[line]
        scene = self._marking.lesson.scenes[mark.scene - 1] if self._marking and mark.scene else None
        self._documents.open_hand_in(
            mark.file, mark.place, scene.original if scene and mark.measures else None
        )

    def _save(self) -> None:
        assert self._marking
        content = marks.as_csv(self._marks).encode("utf-8-sig")
        marked = {each.file for each in self._marks if each.scene}

        def write(path: str) -> str:
            if any(files.is_same(path, file) for file in marked):
                raise Error(f"Will not write over {path}, which is a hand-in. Choose another name.")
            files.write(path, content)
            return f"Saved {Path(path).name}."

        def chosen(path: str) -> None:
            self._documents.write(partial(write, path))

        # Beside the folder, or the next marking would take it for a hand-in.
        suggestion = self._folder.parent / file_name(f"{self._marking.lesson.title} marks", ".csv")
        choose_file(self, "Save the marks", "CSV (*.csv)", chosen, str(suggestion))
