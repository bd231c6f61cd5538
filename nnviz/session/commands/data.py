"""Other data, other features, and points drawn by hand."""

import random
from collections.abc import Callable, Hashable

import numpy as np

from nnviz.data import design, sources
from nnviz.data.dataset import Dataset
from nnviz.data.edits import Changes, with_points
from nnviz.data.examples import Examples
from nnviz.data.features import active_features
from nnviz.experiment import Data, choices
from nnviz.session.commands import documents
from nnviz.session.commands.editing import SEEDS, change
from nnviz.session.session import Session
from nnviz.storage import opening
from nnviz.storage.document import Document, Home
from nnviz.training.state import Start


def use_data(session: Session, data: Data, title: str) -> str | None:
    """Start again on a built-in set or a formula."""
    start = _start_on(session, data, sources.load(data), title)
    notice = _notice(session, start)
    if session.run.experiment.data.file and not session.lesson:  # the work on the table keeps its document
        _start_document(session, start)
    else:
        _restart(session, start)
    return notice


def use_table(session: Session, data: Data, examples: Examples, reread_for: Home | None) -> str | None:
    """A table is a new document, unless it is the one on screen with other columns."""
    experiment = session.run.experiment
    if reread_for is not session.home or experiment.data.file != data.file:
        _start_document(session, opening.suggestion_for(data, examples, opening.table_title(data.file or "")))
        return None
    start = _start_on(session, data, examples, experiment.title)
    notice = _notice(session, start)
    _restart(session, start._replace(experiment=start.experiment.changed({"notes": experiment.notes})))
    return notice


def _start_on(session: Session, data: Data, examples: Examples, title: str) -> Start:
    """A design that nnviz suggested gives way to this data's own. Any other is kept, as far as it can be."""
    run = session.run
    old = run.experiment
    if run.authorship.suggested == design.digest(old):
        start = opening.suggestion_for(data, examples, title)
    else:
        kept = design.adapted(old, data, run.dataset.examples, examples).changed(
            {"title": title, "notes": ""}
        )
        is_carried = run.authorship.is_carried or not sources.same_rows(old.data, data)
        start = Start(
            kept, examples, authorship=run.authorship._replace(suggested=None, is_carried=is_carried)
        )
    if session.lesson:  # a scene that offers other data still has the same things to say
        return start._replace(experiment=start.experiment.changed({"title": old.title, "notes": old.notes}))
    return start


def _notice(session: Session, start: Start) -> str | None:
    old = session.run.experiment
    new = start.experiment
    if start.authorship.suggested:
        is_same = design.digest(old) == design.digest(new)
        return None if is_same else "This data brings a design that suits it. One that you edit stays yours."
    if new.output == old.output and new.training.loss == old.training.loss:
        return "Your design stays as it was."
    return "Your hidden layers stay as they were. The output layer and the loss now suit this data."


def _restart(session: Session, start: Start) -> None:
    session.restart(start.experiment, start.examples)
    session.run.authorship = start.authorship


def _start_document(session: Session, start: Start) -> None:
    documents.open_document(session, Document(start, Home()))
    if session.playback.instant:
        session.playback.finish(session.run)


def resample(session: Session) -> None:
    change(session, {"data.seed": random.randrange(SEEDS), "data.edits": None})


def set_feature(session: Session, name: str, on: bool) -> None:
    active = set(active_features(session.run.dataset.examples, session.run.experiment.data.features))
    if on:
        active.add(name)
    else:
        active.discard(name)
    change(session, {"data.features": [each for each in choices.FEATURES if each in active]})


def edit_points(session: Session, changes: Callable[[Dataset], Changes], gesture: Hashable = None) -> None:
    """The changes are worked out here, from the data as it is by now."""
    dataset = session.run.dataset
    edits = with_points(session.run.experiment.data.edits, len(dataset.examples.x), changes(dataset))
    change(session, {"data.edits": edits}, gesture)


def flip_target(session: Session, row_id: int) -> None:
    def flipped(dataset: Dataset) -> Changes:
        rows = np.flatnonzero(dataset.ids == row_id)
        return {int(dataset.ids[row]): (*dataset.x[row], 1 - dataset.y[row, 0]) for row in rows}

    edit_points(session, flipped)
