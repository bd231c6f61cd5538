"""Data from a formula."""

from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from nnviz.arrays import Array
from nnviz.data.builtin import regression
from nnviz.data.examples import Column, Examples
from nnviz.data.notation import Formula
from nnviz.errors import Error
from nnviz.experiment import Data
from nnviz.experiment.sections import FLOAT32_MAX

DEFAULT_RANGE = (-1.0, 1.0)


def sample(text: str, data: Data) -> Examples:
    formula = Formula(text)
    random = RandomState(data.seed)
    samples = data.setting("samples")
    low, high = data.range or DEFAULT_RANGE
    x: Array
    if formula.inputs == 1:
        x = np.linspace(low, high, samples)[:, None]
    else:
        x = random.uniform(low, high, (samples, 2))
    y = _usable_values(formula, x)
    noise = random.normal(0, data.setting("noise"), samples)
    examples = regression(x, y + noise)
    if formula.inputs == 2:
        examples = replace(examples, inputs=(Column("x"), Column("y")), targets=("z",))
    if formula.is_inequality or data.task == "classification":
        classes = ("no", "yes") if formula.is_inequality else ("≤ 0", "> 0")
        is_above = (y + noise > 0)[:, None]
        if formula.is_inequality and is_above.min() == is_above.max():
            where = "everywhere" if is_above.all() else "nowhere"
            raise Error(f"The inequality holds {where} in this range, so there is only one class.")
        return replace(examples, y=is_above.astype(np.float64), classes=classes)
    return examples


def _usable_values(formula: Formula, x: Array) -> Array:
    y = formula(x)
    is_usable = np.abs(y) <= FLOAT32_MAX  # false for NaN too
    if not is_usable.all():
        point = x[~is_usable][0]
        place = ", ".join(f"{name} = {value:.4g}" for name, value in zip("xy", point, strict=False))
        raise Error(f"The formula has no usable value at {place}. Choose another range.")
    return y
