"""Measures any network on one scene's own rows, by that scene's loss and scaling."""

import math
from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Floats
from nnviz.errors import Error
from nnviz.experiment import Experiment, choices
from nnviz.experiment.goal import Goal, Measures, name_of
from nnviz.training.lesson import as_run
from nnviz.training.run import Run
from nnviz.training.state import RunState

LEAST_CHANCE = 1e-7  # a cross-entropy of a chance of 0 would be infinite


class Standing(NamedTuple):
    measures: Measures | None  # None if the network does not suit the scene's data
    problem: str = ""  # why it cannot count

    def meets(self, goal: Goal) -> bool | None:
        """None if there is no goal."""
        if not goal.bounds:
            return None
        return not self.problem and all(each.is_met for each in goal.conditions(self.measures))


def _logits(chances: Array, activation: str) -> Array:
    chances = chances.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    return np.asarray(np.log(chances if activation == "softmax" else chances / (1 - chances)))


class Marker:
    def __init__(self, original: Experiment | RunState) -> None:
        self.teacher = as_run(original)
        self.goal = self.teacher.experiment.goal
        self.has_classes = bool(self.teacher.dataset.examples.classes)

    def check_goal(self) -> None:
        """Refuse one that no network could be measured against."""
        for key in self.goal.bounds:
            name = name_of(key, self.has_classes).lower()
            if key.startswith("test") and not len(self.teacher.dataset.test_rows):
                raise Error(f"The goal asks for a {name}, but the scene has no test rows.")
            if key == "test_recall" and not self.has_classes:
                raise Error(f"The goal asks for a {name}, but the scene has no classes.")

    def standing(self, student: Run) -> Standing:
        if mismatch := self._mismatch(student):
            return Standing(None, mismatch)
        with np.errstate(all="ignore"):  # a network may be far off on rows that it has never met
            measures = self._measure(student)
        if leaked := self._leaked_rows(student):
            return Standing(measures, f"It was trained on {leaked:,} of the scene's test rows.")
        return Standing(measures)

    def _mismatch(self, student: Run) -> str:
        ours = self.teacher.dataset.examples
        theirs = student.dataset.examples
        if self.teacher.dataset.is_empty:
            return "The scene has no points of its own to measure on."
        if not set(theirs.inputs) <= set(ours.inputs):
            return "The network takes inputs that the scene's data does not have."
        if (theirs.targets, theirs.classes) != (ours.targets, ours.classes):
            return "The network predicts other targets or classes than the scene's."
        return ""

    def _columns(self, student: Run) -> list[int]:
        """Where the student's inputs are among the scene's. A student may have left some out."""
        places = {column: place for place, column in enumerate(self.teacher.dataset.examples.inputs)}
        return [places[column] for column in student.dataset.examples.inputs]

    # Scores and losses

    def _measure(self, student: Run) -> Measures:
        dataset = self.teacher.dataset
        score, _, data_loss = self._on_rows(student, dataset.is_training, dataset.train[1])
        test_score, test_recall, test_loss = self._on_rows(student, dataset.is_test, dataset.test[1])
        parameters = student.layout.parameter_count
        return Measures(score, test_score, test_recall, data_loss, test_loss, parameters, student.step)

    def _on_rows(self, student: Run, rows: Array, targets: Floats) -> tuple[float, float, float]:
        """The score, the lowest recall and the loss."""
        if not len(targets):
            return math.nan, math.nan, math.nan
        dataset = self.teacher.dataset
        x = student.dataset.encoder.encode_inputs(dataset.x[rows].take(self._columns(student), axis=1))
        outputs = self._translated(student, student.forward(x))
        recall = float(dataset.recalls(outputs, targets).min()) if self.has_classes else math.nan
        return dataset.score(outputs, targets), recall, self._loss(student, x, outputs, targets)

    def _translated(self, student: Run, outputs: Floats) -> Array:
        """The same answers, in the form that the scene's own network gives them."""
        ours = self.teacher.dataset.encoder
        theirs = student.dataset.encoder
        if not self.has_classes:
            return np.asarray((theirs.decode(outputs) - ours.target_scaling.mean) / ours.target_scaling.scale)
        shares = (outputs.astype(np.float64) - theirs.negative) / (1 - theirs.negative)
        if theirs.units < ours.units:
            shares = np.hstack([1 - shares, shares])
        elif theirs.units > ours.units:
            shares = (1 + shares[:, 1:] - shares[:, :1]) / 2
        return np.asarray(ours.negative + shares * (1 - ours.negative))

    def _loss(self, student: Run, x: Floats, outputs: Array, targets: Floats) -> float:
        teacher = self.teacher
        activation = choices.REQUIRED_OUTPUT.get(teacher.experiment.training.loss, "linear")
        output = student.experiment.output
        is_alike = (output.activation, output.units) == (activation, targets.shape[1]) and np.array_equal(
            student.dataset.encoder.target_scaling, teacher.dataset.encoder.target_scaling
        )
        if activation == "linear":
            sums = outputs
        elif is_alike:  # a sure answer has been rounded to 1, so only its sum says how wrong it is
            sums = student.lens.sums(x)
        else:
            sums = _logits(outputs, activation)
        return teacher.lens.loss_of(sums.astype(np.float32, order="C"), activation, targets)

    # Test rows that were trained on

    def _fingerprints(self, x: Array, y: Array) -> list[int]:
        """Equal for equal rows. A class is left out, since label noise may have changed it.

        They are of float32, because another computer may make the same row with another last digit.
        """
        has_amounts = not (self.has_classes or self.teacher.dataset.examples.is_reconstruction)
        table = np.hstack([x, y]) if has_amounts else x
        return [hash(row.astype(np.float32).tobytes()) for row in table]

    def _leaked_rows(self, student: Run) -> int:
        dataset = self.teacher.dataset
        x = dataset.given_x.take(self._columns(student), axis=1)
        fingerprints = np.array(self._fingerprints(x, dataset.y))
        # A test row with a twin among the others would be trained on by anyone.
        secret = np.setdiff1d(fingerprints[dataset.is_test], fingerprints[~dataset.is_test])
        return int(np.isin(secret, self._trained_rows(student)).sum())

    def _trained_rows(self, student: Run) -> list[int]:
        """At any time: erasing a point afterwards does not undo what was learnt from it."""
        examples = student.dataset.examples
        preparation = student.dataset.preparation
        is_held = preparation.is_test
        if preparation.is_validation is not None:
            is_held = is_held | preparation.is_validation
        rows = self._fingerprints(examples.x[~is_held], examples.y[~is_held])
        edits = {
            edit for each in student.timeline.experiments(student.step) for edit in each.data.edits or ()
        }
        inputs = len(examples.inputs)
        for edit in edits:
            is_moved_out = edit.row is not None and edit.row < len(is_held) and is_held[edit.row]
            if edit.point and not is_moved_out:
                point = np.array([edit.point])
                rows += self._fingerprints(point[:, :inputs], point[:, inputs:])
        return rows
