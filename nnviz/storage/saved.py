"""Runs and lessons, to and from .nnviz files."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from nnviz.experiment import Experiment
from nnviz.files import StrPath
from nnviz.storage import archive, stored_run, version_1
from nnviz.training.lesson import Content, Lesson, Scene
from nnviz.training.state import RunState


class File(NamedTuple):
    """A file as it was when it was read or written."""

    path: Path
    fingerprint: str

    def is_unchanged(self) -> bool:
        return archive.fingerprint(self.path) == self.fingerprint

    def has_been_changed(self) -> bool:
        """Whether writing here would replace something else. It would not if the file has gone."""
        return os.path.exists(self.path) and not self.is_unchanged()


def save(content: Content, path: StrPath, shares: bool = False) -> File:
    writer = archive.Writer(shares)
    if isinstance(content, RunState):
        fingerprint = writer.save(path, "run", stored_run.store(content, writer))
    else:
        scenes = [_store_scene(scene, writer) for scene in content.scenes]
        fingerprint = writer.save(path, "lesson", {**vars(content), "scenes": scenes})
    return File(Path(path).absolute(), fingerprint)


def _store_scene(scene: Scene, writer: archive.Writer) -> dict[str, Any]:
    stored: dict[str, Any]
    if isinstance(scene.original, RunState):
        stored = {"run": stored_run.store(scene.original, writer)}
    else:
        stored = {"recipe": scene.original.to_dict()}
    if scene.work:
        stored["work"] = stored_run.store(scene.work, writer)
    if scene.answer:
        stored["answer"] = scene.answer
    return stored


def load(path: StrPath) -> Content:
    return read(path)[0]


def read(path: StrPath) -> tuple[Content, File]:
    with archive.opened(path) as reader:
        file = File(Path(path).absolute(), reader.fingerprint)
        stored = version_1.upgraded(reader) if reader.version == 1 else reader.content
        if reader.kind == "run":
            return stored_run.restore(stored, reader), file
        return _lesson(stored, reader), file


def _lesson(stored: dict[str, Any], reader: archive.Reader) -> Lesson:
    scenes = tuple(_scene(scene, reader) for scene in stored["scenes"])
    lesson = Lesson(stored["title"], stored["summary"], scenes, stored["current"], stored.get("student", ""))
    words = (lesson.title, lesson.summary, *lesson.writing)
    archive.require(all(isinstance(each, str) for each in words), "a title, a name or an answer is not text")
    has_current = isinstance(lesson.current, int) and 0 <= lesson.current < len(scenes)
    archive.require(has_current, "its current scene is missing")
    return lesson


def _scene(stored: dict[str, Any], reader: archive.Reader) -> Scene:
    work = stored_run.restore(stored["work"], reader) if "work" in stored else None
    answer = stored.get("answer", "")
    if "run" in stored:
        return Scene(stored_run.restore(stored["run"], reader), work, answer)
    recipe = Experiment.from_dict(stored["recipe"])
    archive.require(recipe.data.file is None, "a scene's data is missing")
    return Scene(recipe, work, answer)
