"""Lessons written as TOML, the shipped ones among them."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from nnviz import files
from nnviz.errors import Error
from nnviz.experiment import Experiment, text
from nnviz.experiment.validation import Section, explained
from nnviz.training.lesson import Lesson, Scene

# The number in front of a file's name is its place in the gallery.
SHIPPED = {path.stem.partition("-")[2]: path for path in sorted((files.RESOURCES / "lessons").glob("*.toml"))}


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
