"""A lesson: scenes in order, each with what the student has made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from nnviz import files
from nnviz.errors import Error
from nnviz.experiment import Experiment, text
from nnviz.experiment.validation import Section, explained
from nnviz.storage import archive, runs
from nnviz.training.timeline import RunState

# The number in front of a file's name is its place in the gallery.
SHIPPED = {path.stem.partition("-")[2]: path for path in sorted((files.RESOURCES / "lessons").glob("*.toml"))}


@dataclass(frozen=True)
class Scene:
    original: Experiment | RunState  # a run, where the scene brings its own data or trained weights
    work: RunState | None = None

    @property
    def experiment(self) -> Experiment:
        return self.original.experiment if isinstance(self.original, RunState) else self.original


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    scenes: tuple[Scene, ...]
    current: int = 0

    def with_work(self, work: RunState | None) -> "Lesson":
        """The lesson with this as the student's work on the current scene."""
        return self._with_scene(work=work)

    def with_labels(self, labels: Mapping[str, Any]) -> "Lesson":
        """The lesson with another title, notes or view for the current scene's original."""
        scene = self.scenes[self.current]
        labelled = scene.experiment.changed(labels)
        if not isinstance(scene.original, RunState):
            return self._with_scene(original=labelled)
        (timeline := scene.original.timeline.copy()).relabel(labelled)
        return self._with_scene(original=replace(scene.original, timeline=timeline))

    def _with_scene(self, **changes: Any) -> "Lesson":
        scenes = list(self.scenes)
        scenes[self.current] = replace(scenes[self.current], **changes)
        return replace(self, scenes=tuple(scenes))


class _Written(Section):
    title: str = ""
    summary: str = ""
    scenes: Annotated[tuple[Experiment, ...], Field(min_length=1)]


def from_toml(path: files.StrPath) -> Lesson | Experiment:
    """A lesson if the file has [[scenes]], and otherwise a single recipe."""
    content = text.read(path)
    if "scenes" not in content:
        return Experiment.from_dict(content)
    with explained():
        written = _Written.model_validate(content)
    if any(scene.data.file for scene in written.scenes):
        raise Error("A lesson carries its data: give each scene a source, a formula or points, not a file.")
    return Lesson(written.title or Path(path).stem, written.summary, tuple(map(Scene, written.scenes)))


def save(document: Lesson | RunState, path: files.StrPath) -> None:
    writer = archive.Writer()
    if isinstance(document, RunState):
        writer.save(path, "run", runs.store(document, writer))
        return
    scenes = []
    for scene in document.scenes:
        parts = {"run": scene.original, "work": scene.work}
        stored = {key: runs.store(part, writer) for key, part in parts.items() if isinstance(part, RunState)}
        scenes.append(stored if "run" in stored else {"recipe": scene.experiment.to_dict(), **stored})
    writer.save(path, "lesson", {**vars(document), "scenes": scenes})


def load(path: files.StrPath) -> Lesson | RunState:
    with archive.opened(path) as reader:
        content = reader.content
        if reader.kind == "run":
            return runs.restore(content, reader)
        title = content["title"]
        summary = content["summary"]
        current = content["current"]
        scenes = tuple(_scene(scene, reader) for scene in content["scenes"])
        archive.require(isinstance(title, str) and isinstance(summary, str), "its title is not text")
        archive.require(
            isinstance(current, int) and 0 <= current < len(scenes), "its current scene is missing"
        )
        return Lesson(title, summary, scenes, current)


def _scene(stored: dict[str, Any], reader: archive.Reader) -> Scene:
    work = runs.restore(stored["work"], reader) if "work" in stored else None
    if "run" in stored:
        return Scene(runs.restore(stored["run"], reader), work)
    recipe = Experiment.from_dict(stored["recipe"])
    archive.require(recipe.data.file is None, "a scene's data is missing")
    return Scene(recipe, work)
