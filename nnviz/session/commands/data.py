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


def use_data(session: Session, data: Data, title: str) -> None:
    """Start again on a built-in set or a formula. The design stays if it can."""
    old = session.run.experiment
    known = session.run.dataset.examples
    examples = sources.load(data)
    if old.data.file and not session.lesson:  # nothing of the work on the table would be left
        _start_document(session, data, title, examples)
    elif examples.is_drawable and known.is_drawable and not old.data.file:
        experiment = design.adapted(old, data, known, examples)
        session.restart(experiment.changed({"title": title, "notes": ""}), examples)
    else:
        session.restart(design.default(data, examples, title), examples)


def use_table(session: Session, data: Data, examples: Examples, reread_for: Home | None) -> None:
    """A table is a new document, unless it is the one on screen with other columns."""
    title = opening.table_title(data.file or "")
    if reread_for is session.home and session.run.experiment.data.file == data.file:
        session.restart(design.default(data, examples, title), examples)
    else:
        _start_document(session, data, title, examples)


def _start_document(session: Session, data: Data, title: str, examples: Examples) -> None:
    documents.open_document(session, Document(Start(design.default(data, examples, title), examples), Home()))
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
