"""A document: what the user is working on, together with where it is kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nnviz.experiment import View
from nnviz.storage.saved import File
from nnviz.training.lesson import Content, Lesson
from nnviz.training.run import Run
from nnviz.training.state import Pin, RunState, Start


class Version(NamedTuple):
    """Differs whenever there is something new to save."""

    revision: int  # 0 as it was opened, and a new number after each edit
    ends: tuple[int, ...]  # how far the run, or each scene, has been trained
    pins: tuple[Pin, ...]
    writing: tuple[str, ...]  # a student's name and answers


def version_of(revision: int, shown: object, lesson: Lesson | None) -> Version:
    """`shown` is the run on screen, which is newer than what the lesson holds of its current scene."""
    parts = [shown]
    if lesson:
        parts = [scene.work or scene.original for scene in lesson.scenes]
        parts[lesson.current] = shown
    ends = []
    pins: list[Pin] = []
    for part in parts:
        if isinstance(part, Run | RunState):
            ends.append(part.timeline.end)
            pins += part.pins
        else:
            ends.append(0)
    return Version(revision, tuple(ends), tuple(pins), lesson.writing if lesson else ())


class Moment(NamedTuple):
    """A version, and how it was being looked at: worth coming back to, but not worth a warning."""

    version: Version
    scene: int
    step: int
    view: View


@dataclass(eq=False)
class Home:
    """Where one document is kept, and so also which document it is.

    Every state of a document, on screen or in the undo history, shares its one home. So whichever is
    saved goes to the right file. Once it is in use, only the `Keeper`'s thread changes it.
    """

    file: File | None = None  # where Save writes
    saved: Version | None = None  # the version that can be opened again without a recovery copy
    is_preset: bool = False  # it came with nnviz, as a preset, a built-in set or a lesson
    is_being_marked: bool = False  # it was opened from a table of marks
    copy: Path | None = None  # the recovery copy
    kept: Moment | None = None  # what the copy holds


@dataclass(frozen=True, eq=False)
class Document:
    content: Start | Content
    home: Home
    revision: int = 0

    @property
    def lesson(self) -> Lesson | None:
        return self.content if isinstance(self.content, Lesson) else None

    @property
    def title(self) -> str:
        content = self.content
        return content.title if isinstance(content, Lesson) else content.experiment.title

    @property
    def _shown(self) -> object:
        lesson = self.lesson
        return (lesson.scene.work or lesson.scene.original) if lesson else self.content

    @property
    def version(self) -> Version:
        return version_of(self.revision, self._shown, self.lesson)

    @property
    def moment(self) -> Moment | None:
        """None until a session has shown it."""
        shown = self._shown
        if not isinstance(shown, RunState):
            return None
        scene = self.lesson.current if self.lesson else 0
        return Moment(self.version, scene, shown.step, shown.experiment.view)

    @property
    def is_unsaved(self) -> bool:
        return self.version != self.home.saved

    @property
    def is_unedited_preset(self) -> bool:
        """Whether opening it again and pressing Play would bring all of it back."""
        home = self.home
        if not home.is_preset or home.saved is None:
            return False
        return self.version._replace(ends=home.saved.ends) == home.saved

    def is_safe(self) -> bool:
        """Whether all of it could be opened again without a recovery copy."""
        file = self.home.file
        return not self.is_unsaved and (file is None or file.is_unchanged())


def as_opened(content: Start | Content, file: File | None = None, is_preset: bool = False) -> Document:
    """A new document with nothing to save yet."""
    document = Document(content, Home(file, is_preset=is_preset))
    document.home.saved = document.version
    return document
