"""Going through a lesson, and writing one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nnviz.errors import Error
from nnviz.experiment.recipe import SCENE_KEYS
from nnviz.experiment.view import OFFER
from nnviz.session.commands import playing
from nnviz.session.session import Session, Whereabouts
from nnviz.storage.document import Document, Home, as_opened
from nnviz.training.lesson import Lesson, Scene
from nnviz.training.run import Run
from nnviz.training.state import Authorship


def turn(session: Session, by: int) -> None:
    """To a later or an earlier scene. That is no edit, so it leaves nothing to save."""
    lesson = session.lesson
    if lesson and 0 <= lesson.current + by < len(lesson.scenes):
        turned = replace(lesson.with_work(session.run.state()), current=lesson.current + by)
        session.open(Document(turned, session.home, session.revision))


def advance(session: Session) -> str | None:
    """What a clicker's forward button does. Returns the name of a race to start, as Play does."""
    if playing.is_unplayed(session):
        return playing.toggle(session)
    if session.run.experiment.reveal and not session.run.has_ended:  # or the class would never see it
        playing.skip_to_end(session)
    else:
        turn(session, 1)
    return None


def leave(session: Session) -> str | None:
    """Carry on with the run on screen as a document of its own, with every view and control."""
    if not session.lesson:
        return None
    plain = dict.fromkeys((*SCENE_KEYS, "notes", "view.advice", *(f"view.{key}" for key in OFFER)))
    state = session.run.state().relabelled(session.run.experiment.changed(plain))
    session.open(as_opened(state, is_preset=session.home.is_preset))
    return "You have left the lesson. Undo goes back to it."


def write_answer(session: Session, place: Whereabouts, answer: str) -> None:
    if session.lesson and place.home is session.home and place.scene is not None:
        session.lesson = session.lesson.with_answer(place.scene, answer)


def write_name(session: Session, name: str) -> None:
    if session.lesson:
        session.lesson = replace(session.lesson, student=name)


def reset_scene(session: Session) -> None:
    if session.lesson:
        session.revise(session.lesson.with_work(None))


def describe(session: Session, labels: Mapping[str, Any], with_design: bool = False) -> None:
    """Change the words, the goal or the view. They outlast a reset only for the lesson's author.

    The author can also make the design on screen the one that the scene starts with.
    """
    run = session.run
    described = run.experiment.changed(labels)
    lesson = session.lesson
    if lesson and session.is_authoring and with_design:
        start = Run(described, data=run.dataset, parameters=session.scenes_first_weights(described)).state()
        lesson = lesson.with_original(replace(start, pins=run.pins))
    elif lesson and session.is_authoring:
        lesson = lesson.with_description(described)
    with session.undoable():
        run.change(described)
        session.lesson = lesson


def toggle_authoring(session: Session) -> str | None:
    if not session.lesson:
        return None
    if session.is_authoring:
        session.draft = None
        return "The lesson's original scenes now stay as they are."
    session.draft = session.document()
    return "You are editing the lesson: F2 changes a scene's original, and scenes can be moved or removed."


def add(session: Session, labels: Mapping[str, Any], trained: bool, lesson_title: str) -> str:
    """Add the work on screen as the last scene of the lesson with that title."""
    run = session.run
    experiment = run.experiment.changed(labels)
    state = run.state().relabelled(experiment) if trained else Run(experiment, data=run.dataset).state()
    scene = Scene(replace(state, pins=run.pins, authorship=Authorship()))
    draft = session.draft
    is_on_screen = session.lesson is not None and session.lesson.title == lesson_title
    if draft and draft.title == lesson_title and not (is_on_screen or session.is_authoring):
        session.open(draft)
    if session.lesson:
        session.revise(replace(session.lesson.with_last(scene), title=lesson_title))
    else:  # the run stays a document of its own, with its own file
        session.open(Document(Lesson(lesson_title, "", (scene,)), Home()))
    session.draft = session.document()
    return "Added. Present it to see it as a class will; Save writes the lesson."


def _own_lesson(session: Session) -> Lesson:
    if not (session.lesson and session.is_authoring):
        raise Error("To change the lesson itself, first choose Lessons > Edit this lesson.")
    return session.lesson.with_work(session.run.state())


def move(session: Session, by: int) -> None:
    lesson = _own_lesson(session)
    if 0 <= lesson.current + by < len(lesson.scenes):
        session.revise(lesson.with_current_at(lesson.current + by))


def remove(session: Session) -> str:
    lesson = _own_lesson(session)
    if len(lesson.scenes) == 1:
        raise Error("A lesson needs at least one scene.")
    session.revise(lesson.without_current())
    return "The scene is removed. Undo brings it back."
