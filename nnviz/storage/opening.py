"""Makes sense of whatever the user names: a preset, a lesson, a link, a recipe, a saved run or data."""

import os
from pathlib import Path

from nnviz.data import design, images, sources
from nnviz.data.examples import Examples
from nnviz.errors import Error, suggestion
from nnviz.experiment import Data, Experiment, playground
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.text import PRESETS
from nnviz.experiment.validation import explained
from nnviz.storage import archive, lessons, saved
from nnviz.storage.document import Document, as_opened
from nnviz.training.lesson import Lesson
from nnviz.training.state import Authorship, Start

NAMES = (*PRESETS, *lessons.SHIPPED, *DATA_SETS)


def is_table(what: str) -> bool:
    if what in PRESETS or what in lessons.SHIPPED or playground.is_link(what):
        return False
    if images.holds_images(what):
        return False
    return os.path.isfile(what) and Path(what).suffix.lower() not in (".toml", archive.SUFFIX)


def is_images(what: str) -> bool:
    """A name that nnviz ships wins over a folder that happens to share it."""
    return what not in NAMES and os.path.exists(what) and images.holds_images(what)


def table_data(path: str, **settings: object) -> Data:
    with explained():
        return Data.model_validate({"file": str(Path(path).absolute()), **settings})


def table_title(path: str) -> str:
    return (
        Path(path).absolute().stem.encode(errors="replace").decode()
    )  # a file's name need not be valid Unicode


def load(what: str, progress: sources.Progress = lambda share: None, **table_settings: object) -> Document:
    if is_table(what) or is_images(what):
        return as_opened(_designed(table_data(what, **table_settings), table_title(what), progress))
    if playground.is_link(what):
        return as_opened(_from_toml(what, progress))
    suffix = Path(what).suffix.lower()
    if suffix == archive.SUFFIX:
        return as_opened(*saved.read(what))
    if what in PRESETS or what in lessons.SHIPPED:
        return as_opened(_from_toml(lessons.SHIPPED.get(what, what), progress), is_preset=True)
    if what in DATA_SETS:
        return as_opened(_designed(Data(source=what), DATA_SETS[what].label, progress), is_preset=True)
    if not suffix:
        advice = suggestion(what, NAMES)
        raise Error(f"There is no preset, lesson, data set or file named {what[:100]!r}. {advice}")
    return as_opened(_from_toml(what, progress))


def load_lesson(what: str) -> tuple[Lesson, Path | None]:
    """The lesson, and the file that it is in."""
    content = load(what).content
    path = Path(what) if os.path.isfile(what) else None
    return Lesson.of(content.experiment if isinstance(content, Start) else content), path


def _from_toml(what: str | Path, progress: sources.Progress) -> Start | Lesson:
    found = lessons.from_toml(what)
    return Start(found, sources.load_for(found, progress)) if isinstance(found, Experiment) else found


def first_screen() -> Document:
    return as_opened(_designed(Data(source="parabola"), DATA_SETS["parabola"].label), is_preset=True)


def _designed(data: Data, title: str, progress: sources.Progress = lambda share: None) -> Start:
    return suggestion_for(data, sources.load(data, progress), title)


def suggestion_for(data: Data, examples: Examples, title: str) -> Start:
    experiment = design.default(data, examples, title)
    return Start(experiment, examples, authorship=Authorship(suggested=design.digest(experiment)))
