"""How wrong the network is on rows that it has not seen, in the user's own terms."""

from typing import NamedTuple

import numpy as np

from nnviz.analysis.probes import Guesses
from nnviz.arrays import Array
from nnviz.data.dataset import Dataset
from nnviz.training.learner import Learner

MOST_WORST = 50


class ClassScore(NamedTuple):
    name: str
    rows: int
    precision: float  # of the rows that it called this, the share that are; NaN if there were none
    recall: float  # of the rows that are this, the share that it found


class Mistakes(NamedTuple):
    kind: str  # of the rows: "test" or "training"
    judged: int  # how many there are
    typical: list[float]  # for each target of a regression, the mean size of a miss
    classes: list[ClassScore]
    worst: Array  # rows, the worst first. For classes, only those that are wrong
    outputs: Array  # for those rows


def class_scores(confusion: Array, names: tuple[str, ...]) -> list[ClassScore]:
    right = np.diag(confusion)
    rows = confusion.sum(axis=1)
    with np.errstate(invalid="ignore"):
        columns = (rows, right / confusion.sum(axis=0), right / rows)
    return [ClassScore(*each) for each in zip(names, *(column.tolist() for column in columns), strict=True)]


def class_misses(dataset: Dataset, outputs: Array, actual: Array) -> Array:
    """How far each row's outputs are from those for its class."""
    return np.asarray(np.abs(outputs - dataset.encoder.encode_targets(actual[:, None])).sum(axis=1))


def of(run: Learner) -> Mistakes:
    dataset = run.dataset
    classes = dataset.examples.classes
    kind, rows = dataset.held_out
    outputs = run.answer(dataset.x[rows])
    if not len(rows):
        return Mistakes(kind, 0, [np.nan], [], rows, outputs)
    typical = []
    scores = []
    if classes:
        actual = dataset.y[rows, 0].astype(np.intp)
        chosen = dataset.encoder.classify(outputs)
        scores = class_scores(Guesses(actual, chosen, len(classes)).confusion(), classes)
        badness = np.where(chosen == actual, 0, class_misses(dataset, outputs, actual))
    else:
        with np.errstate(all="ignore"):
            misses = np.abs(outputs - dataset.y[rows])
            typical = misses.mean(axis=0).tolist()
            badness = (misses / dataset.encoder.target_scaling.scale).sum(axis=1)
    worst = np.argsort(-badness, kind="stable")[:MOST_WORST]
    worst = worst[badness[worst] > 0]
    return Mistakes(kind, len(rows), typical, scores, rows[worst], outputs[worst])
