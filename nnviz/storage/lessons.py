"""Lessons written as TOML, the shipped ones among them."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from nnviz import files
from nnviz.errors import Error
from nnviz.experiment import Experiment, text
from nnviz.experiment.validation import Section, explained
from nnviz.training.lesson import Lesson, Scene
from nnviz.training.run import Run
from nnviz.training.weights import from_tensors

# The course, in order.
CHAPTERS = {
    "Fitting a line": ("curves", "rate", "optimizers", "outliers"),
    "Hidden layers": ("hidden-layer", "backpropagation", "stuck"),
    "New data": ("overfitting", "capacity", "validation", "lopsided"),
    "Deep networks": ("dying", "vanishing", "batch-norm", "skips"),
    "Pictures": ("handwriting", "autoencoder", "convolution"),
}
SHIPPED = {
    name: files.RESOURCES / "lessons" / f"{name}.toml" for chapter in CHAPTERS.values() for name in chapter
}


class _Written(Section):
    title: str = ""
    summary: str = ""
    defaults: dict[str, Any] = Field(default_factory=dict)  # for every scene
    scenes: Annotated[tuple[dict[str, Any], ...], Field(min_length=1)]


def _scene(defaults: dict[str, Any], own: dict[str, Any]) -> Scene:
    """A section's keys join those of the defaults, and `changes` come last."""
    recipe = defaults | own
    for key, section in defaults.items():
        if isinstance(section, dict) and isinstance(own.get(key), dict):
            recipe[key] = section | own[key]
    changes = recipe.pop("changes", {})
    weights = recipe.pop("weights", None)
    if not isinstance(changes, dict):
        raise Error('changes: should be paths with their values, such as { "layers.0.units" = 4 }.')
    experiment = Experiment.from_dict(recipe).changed(changes)
    if experiment.data.file:
        raise Error("data.file: a lesson carries its data, so give a source, a formula or points.")
    if weights is None:
        return Scene(experiment)
    run = Run(experiment)
    parameters = from_tensors(weights, run.parameters, run.layout)
    return Scene(Run(experiment, data=run.dataset, parameters=parameters).state())


def from_toml(path: files.StrPath) -> Lesson | Experiment:
    """A lesson if the file has [[scenes]], and otherwise a single recipe."""
    content = text.read(path)
    if "scenes" not in content:
        return Experiment.from_dict(content)
    with explained():
        written = _Written.model_validate(content)
    scenes = []
    for index, own in enumerate(written.scenes):
        try:
            scenes.append(_scene(written.defaults, own))
        except Error as error:
            raise Error(f"scenes.{index}.{error}") from None
    return Lesson(written.title or Path(path).stem, written.summary, tuple(scenes))
