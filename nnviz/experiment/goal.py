"""What a scene asks a network to achieve, and how near one is."""

import math
from typing import Annotated, NamedTuple

from pydantic import Field

from nnviz import limits
from nnviz.experiment.sections import Size
from nnviz.experiment.validation import NUMERIC, Section

Score = Annotated[float, Field(ge=-1e6, le=1), NUMERIC]
Whole = Annotated[int, Field(ge=0, le=limits.STEPS), NUMERIC]

SCORES = ("score", "test_score", "test_recall")  # these are the least that will do, and the others the most


class Measures(NamedTuple):
    """NaN where the data has no such rows. A score is accuracy or R²."""

    score: float
    test_score: float
    test_recall: float  # of the class that is found least often
    data_loss: float
    test_loss: float
    parameters: int
    steps: int


def name_of(key: str, has_classes: bool) -> str:
    return {
        "score": "Accuracy" if has_classes else "R²",
        "test_score": "Test accuracy" if has_classes else "Test R²",
        "test_recall": "Lowest test recall",
        "data_loss": "Loss",
        "test_loss": "Test loss",
        "parameters": "Parameters",
        "steps": "Steps",
    }[key.removeprefix("most_")]


def as_text(key: str, value: float, has_classes: bool, digits: int = 3) -> str:
    if math.isnan(value):
        return "–"
    if key.removeprefix("most_") in ("parameters", "steps"):
        return f"{value:,.0f}"
    if key in SCORES and has_classes:
        return f"{100 * value:.{digits}g}%"
    return f"{value:.{digits}g}".replace("-", "−")


class Condition(NamedTuple):
    """One key of a goal, with the value that was measured."""

    key: str
    bound: float
    value: float

    @property
    def is_met(self) -> bool:
        return self.value >= self.bound if self.key in SCORES else self.value <= self.bound

    @property
    def nearness(self) -> float:
        """From 0 to 1."""
        if self.is_met:
            return 1
        if not (self.value > 0 and self.bound > 0):
            return 0
        return min(self.value, self.bound) / max(self.value, self.bound)

    def demand(self, has_classes: bool) -> str:
        sign = "≥" if self.key in SCORES else "≤"
        return f"{name_of(self.key, has_classes)} {sign} {as_text(self.key, self.bound, has_classes, 6)}"

    def reading(self, has_classes: bool) -> str:
        """With more digits where a near miss would otherwise read as a hit."""
        looks_equal = as_text(self.key, self.value, has_classes) == as_text(self.key, self.bound, has_classes)
        return as_text(self.key, self.value, has_classes, 6 if looks_equal and not self.is_met else 3)


class Goal(Section):
    score: Score | None = None
    test_score: Score | None = None
    test_recall: Score | None = None
    data_loss: Size | None = None
    test_loss: Size | None = None
    most_parameters: Whole | None = None
    most_steps: Whole | None = None

    @property
    def bounds(self) -> dict[str, float]:
        return {key: bound for key, bound in self if bound is not None}

    def conditions(self, measures: Measures | None) -> list[Condition]:
        return [
            Condition(key, bound, getattr(measures, key.removeprefix("most_")) if measures else math.nan)
            for key, bound in self.bounds.items()
        ]
