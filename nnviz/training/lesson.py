"""A lesson: scenes in order, each with what the student has made of it."""

from dataclasses import dataclass, replace

from nnviz.experiment import Experiment
from nnviz.kernel.buffers import Stop
from nnviz.training.run import Run
from nnviz.training.state import RunState


@dataclass(frozen=True)
class Scene:
    original: Experiment | RunState  # a run, where the scene brings its own data or trained weights
    work: RunState | None = None
    answer: str = ""  # the student's, to the question

    @property
    def experiment(self) -> Experiment:
        return self.original.experiment if isinstance(self.original, RunState) else self.original


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    scenes: tuple[Scene, ...]
    current: int = 0
    student: str = ""  # whose work it holds

    @classmethod
    def of(cls, content: Lesson | RunState | Experiment) -> Lesson:
        """A single recipe or run is a lesson of one scene."""
        return content if isinstance(content, Lesson) else cls("", "", (Scene(content),))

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

    @property
    def writing(self) -> tuple[str, ...]:
        return (self.student, *(scene.answer for scene in self.scenes))

    def with_answer(self, index: int, answer: str) -> Lesson:
        scenes = list(self.scenes)
        scenes[index] = replace(scenes[index], answer=answer)
        return replace(self, scenes=tuple(scenes))

    def with_writing_of(self, other: Lesson) -> Lesson:
        """The lesson with the other's name, and its answer to each scene that they share."""
        answers = {id(scene.original): scene.answer for scene in other.scenes}
        scenes = (replace(each, answer=answers.get(id(each.original), each.answer)) for each in self.scenes)
        return replace(self, scenes=tuple(scenes), student=other.student)

    def for_the_class(self) -> Lesson:
        """From the beginning, and without the author's solutions. A hand-in keeps all that it has."""
        if any(self.writing):
            return replace(self, current=0)
        scenes = (Scene(each.original) if each.experiment.is_exercise else each for each in self.scenes)
        return Lesson(self.title, self.summary, tuple(scenes))

    def with_description(self, source: Experiment) -> Lesson:
        """The lesson with the source's words, goal and view on the current scene's original."""
        scene = self.scene
        described = scene.experiment.changed(source.description)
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


def as_run(source: Experiment | RunState, stop: Stop | None = None) -> Run:
    """A run of its own, from a scene's original or its work."""
    return Run.from_state(source, stop) if isinstance(source, RunState) else Run(source, stop=stop)
