"""Hand-ins, as a table with a row for each file and scene."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from nnviz import files
from nnviz.errors import Error
from nnviz.experiment.goal import Measures
from nnviz.export import spreadsheets
from nnviz.homework import changes
from nnviz.homework.marker import Marker
from nnviz.kernel.buffers import Stop
from nnviz.storage import saved
from nnviz.training.lesson import Lesson, Scene, as_run

SYSTEM_FILES = ("thumbs.db", "desktop.ini")
COLUMNS = ("file", "scene", "name", "answer", "met", "problem", *Measures._fields, "changes")


class Mark(NamedTuple):
    file: str
    scene: int | None  # from 1. None if the file could not be read
    name: str = ""
    answer: str = ""
    met: bool | None = False  # None if the scene has no goal
    problem: str = ""
    measures: Measures | None = None
    changes: tuple[str, ...] = ()
    place: int = 0  # of the scene in the student's file

    def as_dict(self) -> dict[str, Any]:
        """None stands for whatever was not measured."""
        measured = self.measures._asdict() if self.measures else {}
        known = {key: value for key, value in measured.items() if math.isfinite(value)}
        cells = self._asdict() | known | {"problem": self.problem or None}
        return {key: cells.get(key) for key in COLUMNS}


def _as_people_sort(path: Path) -> tuple[list[str], str]:
    """With student 2 before student 10, and the same on every system."""
    padded = [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), part.casefold()) for part in path.parts]
    return padded, str(path)


def files_in(paths: Iterable[str], lesson_file: Path | None) -> list[Path]:
    """A folder stands for all the files under it, but for the lesson itself and those that a system adds."""
    found = []
    for path in map(Path, paths):
        if not os.path.isdir(path):
            found.append(path)
            continue
        for each in sorted(path.rglob("*"), key=_as_people_sort):
            is_hidden = any(part.startswith(".") for part in each.relative_to(path).parts)
            is_added = is_hidden or each.name.lower() in SYSTEM_FILES
            is_lesson = lesson_file is not None and files.is_same(each, lesson_file)
            if os.path.isfile(each) and not (is_added or is_lesson):
                found.append(each)
    if not found:
        raise Error("There is nothing to mark: the folder has no hand-ins.")
    return found


def _place_of(lesson: Lesson, index: int, handed_in: Lesson) -> int | None:
    """Where the student's file has the teacher's scene: by its title, or else by its position."""
    title = lesson.scenes[index].experiment.title
    namesakes = [place for place, scene in enumerate(handed_in.scenes) if scene.experiment.title == title]
    if len(namesakes) == 1 == [scene.experiment.title for scene in lesson.scenes].count(title):
        return namesakes[0]
    return index if index in namesakes or len(handed_in.scenes) == len(lesson.scenes) else None


class Marking:
    def __init__(self, lesson: Lesson, stop: Stop | None = None) -> None:
        self.lesson = lesson
        self._stop = stop
        self._first_with: dict[tuple[int | None, str, int], str] = {}  # each scene, answer and weights
        self.markers = [Marker(scene.original) for scene in lesson.scenes]
        for number, marker in enumerate(self.markers, start=1):
            try:
                marker.check_goal()
            except Error as error:
                raise Error(f"Scene {number}: {error}") from None

    def of_file(self, path: Path) -> Iterator[Mark]:
        file = os.fsencode(path).decode(errors="replace")  # a file's name need not be valid Unicode
        try:
            content = saved.load(path)
        except Error as error:
            yield Mark(file, None, problem=str(error))
            return
        handed_in = Lesson.of(content)
        for index, marker in enumerate(self.markers):
            mark = Mark(file, index + 1, handed_in.student, met=False if marker.goal.bounds else None)
            place = _place_of(self.lesson, index, handed_in)
            if place is None:
                yield mark._replace(problem="The file does not have this scene.")
            else:
                yield self._of_scene(mark._replace(place=place), marker, handed_in.scenes[place])

    def _of_scene(self, mark: Mark, marker: Marker, scene: Scene) -> Mark:
        mark = mark._replace(answer=scene.answer)
        try:
            student = as_run(scene.work or scene.original, self._stop)
            standing = marker.standing(student)
            changed = changes.between(marker.teacher, student)
        except Error as error:
            return mark._replace(problem=str(error))
        theirs = scene.experiment
        ours = marker.teacher.experiment
        if (theirs.goal, theirs.question) != (ours.goal, ours.question):
            changed.append("the goal or the question was rewritten")
        # The same settings give the same weights, so only the same words as well are worth a look.
        work = (mark.scene, scene.answer.strip(), hash(student.parameters.tobytes()))
        first = self._first_with.setdefault(work, mark.file)
        if scene.answer.strip() and student.step and first != mark.file:
            changed.append(f"the same weights and answer as {Path(first).name}")
        return mark._replace(
            met=standing.meets(marker.goal),
            problem=standing.problem,
            measures=standing.measures,
            changes=tuple(changed),
        )


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return "; ".join(value)
    return float(f"{value:.7g}") if isinstance(value, float) else value


def as_csv(marks: Iterable[Mark]) -> str:
    rows = [mark.as_dict() for mark in marks]
    text = spreadsheets.as_csv([(key, [_cell(row[key]) for row in rows]) for key in COLUMNS])
    return text.encode(errors="replace").decode()  # one file's broken text must not cost the whole table
