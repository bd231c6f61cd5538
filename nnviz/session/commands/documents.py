"""Opening a document, and handing the one on screen to the keeper."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from nnviz.errors import Error
from nnviz.experiment import View
from nnviz.session.session import Session, Whereabouts
from nnviz.storage.document import Document, Home
from nnviz.storage.keeper import Keeper
from nnviz.storage.saved import File
from nnviz.training.run import Run
from nnviz.training.state import RunState, Start

# Someone who looks through the presets wants these to stay as they are.
LASTING_SWITCHES = ("page", "unfolded", "gradients", "log_scale", "advice")


def open_document(session: Session, document: Document) -> str | None:
    """Says where the work on screen has gone, if it is not saved."""
    old = session.run
    saved = session.home.saved
    is_edited = saved is None or saved.revision != session.revision
    was_lesson = session.lesson is not None
    session.open(document)
    if isinstance(document.content, Start) and not was_lesson:
        _carry_over(session, old)
    return (
        "Your unsaved work is under File > Recover earlier work. Undo also goes back to it."
        if is_edited
        else session.run.experiment.data.idle_settings
    )


def _carry_over(session: Session, old: Run) -> None:
    """To a new document, which has no view or pins of its own yet."""
    view = session.run.experiment.view
    usual = View()
    unset = [key for key in LASTING_SWITCHES if getattr(view, key) == getattr(usual, key)]
    session.set_view({key: getattr(old.experiment.view, key) for key in unset})
    # A pin holds its rows, and the user's own must not find their way into another file.
    session.run.pins = tuple(pin for pin in old.pins if pin.experiment.data.source)
    if session.home.saved:  # they are safe with the document that they came from
        session.home.saved = session.version


def keep(session: Session, keeper: Keeper) -> None:
    keeper.keep(session.document())


def pause_and_keep(session: Session, keeper: Keeper) -> None:
    session.playback.pause()
    keep(session, keeper)


def save(
    session: Session,
    keeper: Keeper,
    path: Path | None,
    meant_for: Home | None,
    then: Callable[[Home, Future[File]], object],
) -> None:
    """To the document's own file, unless there is a path. `then` is called once that is over."""
    home = session.home
    if meant_for not in (None, home):
        raise Error("Other work has been opened since you chose Save, so nothing was saved.")
    document = session.document()
    if document.lesson and session.is_authoring:
        document = replace(document, content=document.lesson.for_the_class())
    keeper.save(document, path, lambda outcome: then(home, outcome))


def whereabouts(session: Session) -> Whereabouts:
    return session.place


def run_state(session: Session) -> RunState:
    """For work on a copy."""
    return session.run.state()


def hand_over_run(session: Session, receive: Callable[[RunState], object]) -> None:
    receive(session.run.state())
