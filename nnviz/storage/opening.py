"""Makes sense of whatever the user names: a preset, a lesson, a link, a recipe, a saved run or a table."""

import os
from collections.abc import Sequence
from pathlib import Path

from nnviz.data import design, sources
from nnviz.errors import Error, suggestion
from nnviz.experiment import Data, Experiment, playground
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.text import PRESETS
from nnviz.experiment.validation import explained
from nnviz.session.session import Start
from nnviz.storage import archive
from nnviz.training import lesson
from nnviz.training.lesson import Lesson
from nnviz.training.timeline import RunState


def is_table(what: str) -> bool:
    is_named = what in PRESETS or what in lesson.SHIPPED or playground.is_link(what)
    return (
        not is_named and os.path.isfile(what) and Path(what).suffix.lower() not in (".toml", archive.SUFFIX)
    )


def table_data(path: str, **settings: object) -> Data:
    with explained():
        return Data.model_validate({"file": str(Path(path).absolute()), **settings})


def load(
    what: str, progress: sources.Progress = lambda share: None, **table_settings: object
) -> Start | RunState | Lesson:
    if is_table(what):
        return designed(table_data(what, **table_settings), Path(what).stem, progress)
    if Path(what).suffix.lower() == archive.SUFFIX and not playground.is_link(what):
        return lesson.load(what)
    if what in DATA_SETS and what not in PRESETS:
        return designed(Data(source=what), DATA_SETS[what].label, progress)
    names: Sequence[str] = [*PRESETS, *lesson.SHIPPED, *DATA_SETS]
    if what not in names and not playground.is_link(what) and not Path(what).suffix:
        raise Error(
            f"There is no preset, lesson, data set or file named {what[:100]!r}. {suggestion(what, names)}"
        )
    found = lesson.from_toml(what if what in PRESETS else lesson.SHIPPED.get(what, what))
    return Start(found, sources.load(found.data, progress)) if isinstance(found, Experiment) else found


def designed(data: Data, title: str, progress: sources.Progress) -> Start:
    examples = sources.load(data, progress)
    return Start(design.default(data, examples, title.encode(errors="replace").decode()), examples)
