"""How well a network does on its data, as one number: accuracy, mean recall or R²."""

import math
from typing import NamedTuple

from nnviz.arrays import Floats, spread
from nnviz.data.dataset import Dataset
from nnviz.training.learner import Learner

PASS = 0.9  # a network that scores this has learnt its data
POOR = 0.8
MOST_ROWS = 20_000


class Yardstick(NamedTuple):
    name: str
    guessing: float  # the score of a network that ignores its inputs
    is_share: bool = True
    by_recall: bool = False

    @classmethod
    def of(cls, dataset: Dataset) -> Yardstick:
        if not dataset.examples.classes:
            return cls("R²", 0, is_share=False)
        counts = dataset.class_counts
        if dataset.has_unequal_classes:
            return cls("mean recall", 1 / (counts > 0).sum(), by_recall=True)
        return cls("accuracy", counts.max() / counts.sum())

    def score(self, learner: Learner, rows: tuple[Floats, Floats], most: int = MOST_ROWS) -> float:
        """On those encoded rows, or on an even sample of them. Minus infinity if the outputs overflow."""
        x, y = rows
        if len(x) > most:
            chosen = spread(len(x), most)
            x = x[chosen]
            y = y[chosen]
        outputs = learner.forward(x)
        if not math.isfinite(outputs.sum()):
            return -math.inf
        if self.by_recall:
            return learner.dataset.mean_recall(outputs, y)
        return learner.dataset.score(outputs, y)

    def text(self, score: float) -> str:
        """Rounded down, so that a score just short of passing does not read as a pass."""
        if score == -math.inf:
            return "diverged"
        if score < -9:
            return "below −9"
        hundredths = math.floor(100 * score + 1e-6)
        return f"{hundredths}%" if self.is_share else f"{hundredths / 100:.2f}".replace("-", "−")

    def phrase(self, score: float) -> str:
        if self.is_share:
            return f"{self.text(score)} {self.name}"
        return f"an R² {self.text(score)}" if score < -9 else f"an R² of {self.text(score)}"
