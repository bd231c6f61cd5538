"""Every scene is run, and the claim in its note is checked."""

import numpy as np
import pytest

from nnviz.analysis import race as races
from nnviz.analysis import sweep
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.text import PRESETS
from nnviz.storage import lessons
from tests.helpers import trained

LESSONS = {
    name: [scene.experiment for scene in lessons.from_toml(path).scenes]
    for name, path in lessons.SHIPPED.items()
}


def outputs(run):
    return run.predict(run.dataset.x)


def after(run, steps):
    run.seek(steps)
    return run


def slope(run):
    return run.weights[0][0].item()


def solved(run):
    return sum(
        o.data_loss < 0.01
        for o in sweep.train_all(sweep.grid(run.experiment, {}, 100), run.experiment, run.dataset)
    )


def race(run):
    trials = races.entrants(run.experiment, after(run, 0).parameters, run.experiment.view.race)
    outcomes = races.at_their_best(sweep.train_all(trials, run.experiment, run.dataset), lambda: None)
    return {o.trial.name: o.data_loss for o in outcomes}


def gradient_ratio(run):
    first, *_, last = (
        np.sqrt(np.mean(layer.weight_gradient**2)) for layer in run.lens.trace(*run.lens.sample())[1]
    )
    return last / first


def zigzags(run):
    return all(np.diff(np.sign(np.diff([after(run, step).weights[0][1].item() for step in range(8)]))))


# For each lesson, a claim for each scene. They get the scene's finished run, and the lesson's first.
CLAIMS = {
    "curves": [
        lambda run, _: run.score() > 0.9,
        lambda run, _: abs(outputs(run) - run.dataset.y.mean()).max() < 0.02,
        lambda run, _: run.score() > 0.9,
        lambda run, _: run.data_loss() < 1.3 * 0.05**2,
    ],
    "hidden-layer": [
        lambda run, _: run.score() == 1,
        lambda run, _: abs(outputs(run) - 0.5).max() < 0.01,
        lambda run, _: abs(outputs(run) - 0.5).max() < 0.01,
        lambda run, _: run.score() == 1,
    ],
    "stuck": [
        lambda run, _: abs(outputs(run) - 0.5).max() < 0.05 and run.diagnose(),
        lambda run, first: 0.01 < run.data_loss() < first.data_loss() / 2,
        lambda run, _: run.score() == 1 and run.data_loss() < 0.01,
        lambda run, _: solved(run) >= 95,
    ],
    "rate": [
        lambda run, _: run.score() < 0 and (np.diff(run.history.marks[:, 1]) < 0).all(),
        lambda run, _: after(run, 300).data_loss() < 0.01,
        lambda run, _: run.diverged,
        lambda run, _: run.data_loss() < 0.012 and zigzags(run),
    ],
    "dying": [
        lambda run, _: not outputs(run).any() and not outputs(after(run, 10)).any(),
        lambda run, _: solved(run) < 10,
        lambda run, _: run.data_loss() < 0.01,
        lambda run, _: solved(run) > 90,
    ],
    "overfitting": [
        lambda run, _: run.data_loss() < 0.01 and run.test_loss() > 3 * run.history.marks[:, 2].min(),
        lambda run, first: run.test_loss() < first.test_loss() / 2,
        lambda run, first: run.test_loss() < first.test_loss(),
    ],
    "vanishing": [
        lambda run, _: gradient_ratio(run) > 2000 and run.score() < 0.6,
        lambda run, _: run.score(test=True) > 0.95 and 0.2 < gradient_ratio(after(run, 0)) < 5,
        lambda run, _: max(losses := race(run), key=losses.get) == "Sigmoid",
    ],
    "optimizers": [
        lambda run, _: 0.55 < after(run, 100).score() < after(run, 600).score() < 0.7,
        lambda run, first: run.data_loss() < first.data_loss() / 10,
        lambda run, _: len(losses := race(run)) == 8 and losses["Adam"] < losses["SGD"],
    ],
    "outliers": [
        lambda run, _: slope(run) < 0.6,
        lambda run, _: abs(slope(run) - 1) < 0.05,
        lambda run, first: slope(first) + 0.1 < slope(run) < 0.9,
    ],
    "handwriting": [lambda run, _: run.score(test=True) > 0.9, lambda run, _: run.score(test=True) > 0.95],
}


def test_no_lesson_hides_a_preset_or_a_data_set():
    assert not set(LESSONS) & {*PRESETS, *DATA_SETS}


@pytest.mark.parametrize(
    ("name", "scene"), [(name, index) for name, scenes in LESSONS.items() for index in range(len(scenes))]
)
def test_the_scene_does_what_its_note_says(name, scene):
    assert CLAIMS[name][scene](trained(LESSONS[name][scene]), trained(LESSONS[name][0]))
