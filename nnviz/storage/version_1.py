"""Brings the content of a version 1 file up to version 2.

Version 1 stored neither the split nor the scaling, and left some settings to the defaults of its day.
Those defaults are written down here, and never change.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from nnviz.data.examples import Examples
from nnviz.data.preparation import prepare
from nnviz.experiment import Data, Experiment
from nnviz.experiment.sections import FEWEST_TO_SPLIT
from nnviz.experiment.validation import explained
from nnviz.storage import stored_data
from nnviz.storage.archive import Reader


class Defaults(NamedTuple):
    samples: int | None = None
    noise: float = 0.0
    test_fraction: float = 0.0
    standardize: bool = False


_TABLE = Defaults(None, 0.0, 0.2, True)
_FORMULA = Defaults(300, 0.0, 0.2, True)
_SETS = {
    **dict.fromkeys(("xor", "and", "or", "parity"), Defaults()),
    **dict.fromkeys(("circle", "quadrants", "gauss", "spiral"), Defaults(500, 0.0, 0.5)),
    **dict.fromkeys(("plane", "cones"), Defaults(1200, 0.0, 0.5)),
    "parabola": Defaults(300, 0.05),
    "sine": Defaults(200, 0.05, 0.2),
    "step": Defaults(200, 0.02, 0.2),
    "x-sin-x": Defaults(300, 0.2, 0.2, True),
    "noisy-sum": Defaults(128, 0.05),
    "moons": Defaults(400, 0.1, 0.2),
    "checkerboard": Defaults(1000, 0.0, 0.2),
    "three-blobs": Defaults(450, 0.1, 0.2),
    "three-spirals": Defaults(600, 0.03, 0.2),
    "iris": Defaults(None, 0.0, 0.2, True),
    "digits": Defaults(None, 0.0, 0.2),
}


def upgraded(reader: Reader) -> dict[str, Any]:
    if reader.kind == "run":
        return _run(reader.content, reader)
    scenes = []
    for scene in reader.content["scenes"]:
        parts = {key: _run(scene[key], reader) for key in ("run", "work") if key in scene}
        if "recipe" in scene:
            parts["recipe"] = _recipe(scene["recipe"]).to_dict()
        scenes.append(parts)
    return {**reader.content, "scenes": scenes}


def _defaults(data: Data) -> Defaults:
    if data.source:
        return _SETS[data.source]
    return _TABLE if data.formula is None else _FORMULA


def _recipe(stored: dict[str, Any], examples: Examples | None = None) -> Experiment:
    """The recipe, spelling out each default that has since changed."""
    experiment = Experiment.from_dict(stored)
    data = experiment.data
    changes = {
        f"data.{key}": value
        for key, value in _defaults(data)._asdict().items()
        if getattr(data, key) is None and data.setting(key) != value
    }
    rows = len(examples.x) if examples else len(data.points or ()) or data.samples or FEWEST_TO_SPLIT
    if data.test_fraction is None and data.test_share(rows) != _defaults(data).test_fraction:
        changes["data.test_fraction"] = _defaults(data).test_fraction
    return experiment.changed(changes)


def _run(stored: dict[str, Any], reader: Reader) -> dict[str, Any]:
    is_digits = _recipe(stored["recipe"]).data.source == "digits"
    data = {**stored["data"], "image_shape": (1, 8, 8) if is_digits else None}
    with explained():
        examples = stored_data.restore_examples(stored_data.StoredExamples.model_validate(data), reader)
    experiment = _recipe(stored["recipe"], examples)
    as_a_table = replace(examples, image_shape=None)  # version 1 standardized each pixel by itself
    preparation = stored_data.store_preparation(prepare(as_a_table, experiment), reader)
    return {**stored, "recipe": experiment, "data": data, "preparation": preparation, "pins": []}
