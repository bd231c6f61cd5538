"""A run's recipe as TOML that stands on its own."""

import math
from pathlib import Path

import numpy as np

from nnviz import limits
from nnviz.data.examples import BLANK
from nnviz.experiment import text
from nnviz.experiment.sections import PREPARING_KEYS
from nnviz.training.run import Run


def _cell(value: float, names: tuple[str, ...]) -> float | str:
    if math.isnan(value):
        return ""
    cell = names[int(value)] if names else value
    return "" if cell == BLANK else cell


def render(run: Run, folder: Path) -> bytes:
    """Rows from arrays, the clipboard or a table that has gone are written into the recipe."""
    experiment = run.experiment
    examples = run.dataset.examples
    data = experiment.data
    if examples.dropped_rows and not examples.fills_blanks:  # as in a run of format version 1
        experiment = experiment.changed({"data.missing": "drop"})
    findable = data.file is not None and Path(data.file).is_absolute() and Path(data.file).exists()
    if not (findable or data.source or data.formula or data.points):
        limits.check_bytes("With its data, the recipe", 3 * examples.x.size, limits.RECIPE_BYTES)
        targets, y = examples.targets, examples.y
        if examples.is_reconstruction:  # a table has a target, even if nothing is made of it
            targets, y = ("unused",), np.arange(len(y))[:, None] + 0.5
        names = [
            *(column.categories for column in examples.inputs),
            *[examples.classes] * len(targets),
        ]
        points = [
            [_cell(value, known) for value, known in zip(row, names, strict=True)]
            for row in np.hstack([examples.x, y]).tolist()
        ]
        kept = {key: getattr(data, key) for key in ("seed", "missing", *PREPARING_KEYS, "edits")}
        columns = [*(column.name for column in examples.inputs), *targets]
        embedded = {"points": points, "columns": columns, "targets": targets, "task": examples.task}
        experiment = experiment.changed({"data": kept | embedded | {"shape": examples.image_shape}})
    return text.as_toml(experiment.to_dict(), folder)
