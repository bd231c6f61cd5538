"""The boxes in which a teacher sets a scene's goal."""

import contextlib
from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from nnviz.data.dataset import Dataset
from nnviz.errors import Error
from nnviz.experiment.goal import SCORES, Goal, as_text, name_of
from nnviz.gui.kit.boxes import label, sized
from nnviz.gui.kit.widgets import NumberBox
from nnviz.session.snapshot import Snapshot


def _applies(key: str, dataset: Dataset) -> bool:
    if key == "test_recall" and not dataset.examples.classes:
        return False
    return bool(len(dataset.test_rows)) or not key.startswith("test")


class GoalForm(QWidget):
    """Each box stands beside what the run on screen achieves, to help with choosing a bound."""

    def __init__(self, goal: Goal, snapshot: Snapshot) -> None:
        super().__init__()
        self._has_classes = has_classes = bool(snapshot.dataset.examples.classes)
        metrics = snapshot.metrics
        now = {
            "score": metrics.score,
            "test_score": metrics.test_score,
            "data_loss": metrics.loss,
            "test_loss": metrics.test_loss,
            "most_parameters": snapshot.layout.parameter_count,
            "most_steps": snapshot.step,
        }
        self.boxes: dict[str, NumberBox] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        keys = [key for key, bound in goal if bound is not None or _applies(key, snapshot.dataset)]
        for index, key in enumerate(keys):
            words = f"{name_of(key, has_classes)} {'at least' if key in SCORES else 'at most'}"
            box = NumberBox(
                words,
                partial(self._keep, key),
                empty="any",
                whole=key.startswith("most"),
            )
            bound = getattr(goal, key)
            box.set_value(100 * bound if bound is not None and self._is_percent(key) else bound)
            self.boxes[key] = box
            reading = f"now {as_text(key, now[key], has_classes)}" if key in now else ""
            unit = "%   " if self._is_percent(key) else ""
            place, line = divmod(index, (len(keys) + 1) // 2)
            grid.addWidget(label(words, "muted"), line, 3 * place)
            grid.addWidget(sized(box, 70), line, 3 * place + 1)
            grid.addWidget(label(unit + reading, "caption"), line, 3 * place + 2)
            grid.setColumnStretch(3 * place + 2, 1)

    def _keep(self, key: str, value: object) -> None:
        self.boxes[key].set_value(value)

    def _is_percent(self, key: str) -> bool:
        return self._has_classes and key in SCORES

    def value(self) -> dict[str, float]:
        bounds = {}
        for key, box in self.boxes.items():
            bound = box.typed_value()
            if isinstance(bound, str) and self._is_percent(key):
                with contextlib.suppress(ValueError):
                    bound = float(bound.removesuffix("%"))
            if isinstance(bound, str):
                raise Error(f"{box.accessibleName()}: {bound[:30]!r} is not a number.")
            if bound is not None and self._is_percent(key):
                if not 1 < bound <= 100:
                    raise Error(f"{box.accessibleName()}: give a percentage, such as 92.")
                bound = round(bound / 100, 8)
            if bound is not None:
                bounds[key] = bound
        return bounds
