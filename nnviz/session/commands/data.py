"""Other data, other features, and points drawn by hand."""

import random
from collections.abc import Callable, Hashable

import numpy as np

from nnviz.data import canvas, design, sources
from nnviz.data.dataset import Dataset
from nnviz.data.edits import Changes, with_points
from nnviz.data.examples import Examples
from nnviz.data.features import active_features
from nnviz.experiment import Data, choices
from nnviz.session.commands import documents
from nnviz.session.commands.editing import SEEDS, change
from nnviz.session.session import Session
from nnviz.storage import opening
from nnviz.storage.document import Document, Home, as_opened
from nnviz.training.state import Start


def use_data(session: Session, data: Data, title: str) -> str | None:
    """Start again on a built-in set or a formula."""
    start = _start_on(session, data, sources.load(data), title)
    notice = _notice(session, start)
    _move_to(session, start)
    if not session.lesson:  # or the next drag would draw on it
        session.set_view({"tool": None})
    return notice


def _move_to(session: Session, start: Start) -> None:
    if session.run.experiment.data.file and not session.lesson:  # the work on the table keeps its document
        _start_document(session, start)
    else:
        _restart(session, start)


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


def use_pictures(session: Session, data: Data, examples: Examples, home: Home) -> str | None:
    """The pictures on screen, at another size or for another task."""
    if home is not session.home:  # another document has been opened meanwhile
        return None
    start = _start_on(session, data, examples, session.run.experiment.title)
    notice = _notice(session, start)
    _restart(session, start)
    return notice


def _start_on(session: Session, data: Data, examples: Examples, title: str) -> Start:
    """A design that nnviz suggested gives way to this data's own. Any other is kept, as far as it can be."""
    run = session.run
    old = run.experiment
    # Reconstruction needs a network of another kind altogether.
    is_other_kind = examples.is_reconstruction != run.dataset.examples.is_reconstruction
    if is_other_kind or run.authorship.suggested == design.digest(old):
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
    if start.examples.is_reconstruction != session.run.dataset.examples.is_reconstruction:
        return "This task needs another kind of network, so it brings its own design. Undo comes back."
    if start.authorship.suggested:
        is_same = design.digest(old) == design.digest(new)
        return None if is_same else "This data brings a design that suits it. One that you edit stays yours."
    if new.output == old.output and new.training.loss == old.training.loss:
        return "Your design stays as it was."
    return "Your hidden layers stay as they were. The output layer and the loss now suit this data."


def _restart(session: Session, start: Start) -> None:
    is_other_shape = start.examples.image_shape != session.run.dataset.examples.image_shape
    session.restart(start.experiment, start.examples)
    if is_other_shape:  # a drawing was made into a picture of the old shape
        session.set_view({"strokes": (), "probe": None, "probe_row": None})
    session.run.authorship = start.authorship


def _start_document(session: Session, start: Start) -> None:
    documents.open_document(session, Document(start, Home()))
    if session.playback.instant:
        session.playback.finish(session.run)


def new_drawing(session: Session, classes: int) -> str | None:
    """A new document, with the pencil in hand."""
    data = canvas.empty(classes)
    start = opening.suggestion_for(data, sources.load(data), canvas.TITLE)
    notice = documents.open_document(session, as_opened(start, is_preset=True))
    session.set_view({"tool": "spray" if classes else "point", "enlarged": None})
    return notice


def clear_points(session: Session) -> None:
    """An empty canvas of the same kind, with the same design where it can be."""
    examples = session.run.dataset.examples
    is_plane = len(examples.inputs) == 2
    _draw_on(
        session, canvas.empty(min(max(len(examples.classes), 2), len(canvas.CLASSES)) if is_plane else 0)
    )


def choose_class(session: Session, index: int) -> None:
    """On a canvas, a colour that has not been used yet adds its class."""
    dataset = session.run.dataset
    if can_add_classes(dataset) and index >= len(dataset.examples.classes):
        drawn = tuple(edit for edit in session.run.experiment.data.edits or () if edit.row is None)
        _draw_on(session, canvas.empty(index + 1, drawn))
    session.set_view({"drawn_class": index})


def can_add_classes(dataset: Dataset) -> bool:
    classes = dataset.examples.classes
    is_ours = bool(classes) and classes == tuple(canvas.CLASSES[: len(classes)])
    return is_ours and dataset.is_canvas and len(dataset.examples.inputs) == 2


def _draw_on(session: Session, data: Data) -> None:
    old = session.run.experiment
    title = old.title if session.run.dataset.is_canvas else canvas.TITLE
    _move_to(session, _start_on(session, data, sources.load(data), title))


def resample(session: Session) -> None:
    if not session.run.dataset.is_canvas:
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
    if edits != session.run.experiment.data.edits:
        change(session, {"data.edits": edits}, gesture)


def flip_target(session: Session, row_id: int) -> None:
    def flipped(dataset: Dataset) -> Changes:
        rows = np.flatnonzero(dataset.ids == row_id)
        return {int(dataset.ids[row]): (*dataset.x[row], 1 - dataset.y[row, 0]) for row in rows}

    edit_points(session, flipped)
