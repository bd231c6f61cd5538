"""A lesson: scenes in order, each with what the student has made of it."""

from dataclasses import dataclass, replace

from nnviz.experiment import Experiment
from nnviz.training.state import RunState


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

    @property
    def scene(self) -> Scene:
        return self.scenes[self.current]

    def _with_scene(self, scene: Scene) -> Lesson:
        scenes = list(self.scenes)
        scenes[self.current] = scene
        return replace(self, scenes=tuple(scenes))

    def with_work(self, work: RunState | None) -> Lesson:
        """The lesson with this as the student's work on the current scene."""
        return self._with_scene(replace(self.scene, work=work))

    def with_description(self, source: Experiment) -> Lesson:
        """The lesson with the source's title, notes and view on the current scene's original."""
        scene = self.scene
        described = scene.experiment.changed(
            {"title": source.title, "notes": source.notes, "view": source.view}
        )
        original = scene.original.relabelled(described) if isinstance(scene.original, RunState) else described
        return self.with_original(original)

    def with_original(self, original: Experiment | RunState) -> Lesson:
        return self._with_scene(replace(self.scene, original=original))

    def with_last(self, scene: Scene) -> Lesson:
        return replace(self, scenes=(*self.scenes, scene), current=len(self.scenes))

    def without_current(self) -> Lesson:
        scenes = self.scenes[: self.current] + self.scenes[self.current + 1 :]
        return replace(self, scenes=scenes, current=min(self.current, len(scenes) - 1))

    def with_current_at(self, index: int) -> Lesson:
        scenes = list(self.scenes)
        scenes.insert(index, scenes.pop(self.current))
        return replace(self, scenes=tuple(scenes), current=index)


Content = RunState | Lesson  # what a file holds
