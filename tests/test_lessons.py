"""Every scene is run, and what it reveals is checked on the numbers that the class sees.

A claim must hold for the scene's own seed and, unless luck is the lesson, for most others.
"""

import contextlib
import functools

import numpy as np
import pytest

from nnviz import Diverged
from nnviz.analysis import bias_variance, mistakes, sweep
from nnviz.analysis import race as races
from nnviz.analysis.advice import first_advice
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.text import PRESETS
from nnviz.homework.marker import Marker
from nnviz.storage import lessons
from nnviz.training.lesson import as_run
from nnviz.training.run import Run
from nnviz.training.state import best_step

LESSONS = {name: lessons.from_toml(path).scenes for name, path in lessons.SHIPPED.items()}
OTHER_SEEDS = (101, 102, 103, 104)


def played(run):
    with contextlib.suppress(Diverged):
        run.train(run.experiment.training.steps)
        run.keep_best()
    return run


@functools.lru_cache(8)
def _played_once(experiment):
    return played(Run(experiment))


def scene_run(name, index, seed=None):
    scene = LESSONS[name][index]
    if scene.original is not scene.experiment:  # it has weights of its own
        return played(as_run(scene.original))
    words = dict.fromkeys(("title", "notes", "predict", "reveal"))
    shown = {} if scene.experiment.view.race else {"view": None}  # so that scenes of one run share it
    return _played_once(scene.experiment.changed(words | shown | ({} if seed is None else {"seed": seed})))


def outputs(run):
    return run.predict(run.dataset.x)


def after(run, steps):
    run = run.fork()
    run.seek(steps)
    return run


def line(run):
    return tuple(part.item() for part in run.weights[0])


def on_test(run):
    return run.score(test=True)


def recall(run):
    return run.dataset.recalls(run.forward(run.dataset.test[0]), run.dataset.test[1])[1]


def precision(run):
    return mistakes.of(run).classes[1].precision


def outcomes(run, trials, **options):
    return list(sweep.train_all(trials, run.experiment, run.dataset, **options))


def solved(run):
    return sum(each.data_loss < 0.01 for each in outcomes(run, sweep.grid(run.experiment, {}, 100)))


def race(run):
    trials = races.entrants(run.experiment, after(run, 0).parameters, run.experiment.view.race)
    return {each.trial.name: each for each in races.at_their_best(outcomes(run, trials), lambda: None)}


def split(run):
    truth = bias_variance.Truth(run.experiment, run.dataset)
    trials = sweep.redrawn(run.experiment, 20)
    return truth.split([each.kept for each in outcomes(run, trials, keep=truth.sample)])


def gradient_ratio(run):
    first, *_, last = (
        np.sqrt(np.mean(layer.weight_gradient**2)) for layer in run.lens.trace(*run.lens.sample())[1]
    )
    return last / first


def zigzags(run):
    return all(np.diff(np.sign(np.diff([line(after(run, step))[1] for step in range(8)]))))


def loss_at(run, rate):
    experiment = run.experiment.changed({"optimizer.learning_rate": rate})
    return played(Run(experiment, parameters=after(run, 0).parameters)).data_loss()


def three_rates(run, _):
    slow, right, fast = (each.curve.loss for each in race(run).values())
    return (np.diff(slow) < 0).all() and slow[-1] > 10 * right[-1] and fast[-1] > 100 * fast[0]


def sgd_is_at_its_best(run, _):
    best = min(loss_at(run, rate) for rate in np.arange(0.02, 0.5, 0.01))
    return 0.001 < run.data_loss() < 1.3 * best and loss_at(run, 0.31) > after(run, 0).data_loss()


def momentum_wins(run, _):
    ends = {name: each.data_loss for name, each in race(run).items()}
    best_sgd = min(loss_at(run, rate) for rate in np.arange(0.02, 0.5, 0.01))  # finer than the race's rates
    return max(ends[name] for name in ("Momentum", "Nesterov", "Adam", "AdamW")) < best_sgd / 200


def sigmoid_comes_last(run, _):
    ends = {name: each.data_loss for name, each in race(run).items()}
    return max(ends, key=ends.get) == "Sigmoid" and ends["Sigmoid"] > 0.69


def only_the_live_unit_moves(run, _):
    moved = {name: (values != after(run, 0).tensors[name]).tolist() for name, values in run.tensors.items()}
    return list(moved.values()) == [[[True, True], [False, False]], [True, False], [[True, False]], [True]]


def validation_picks_the_middle(run, _):
    view = run.experiment.view
    found = outcomes(run, sweep.grid(run.experiment, sweep.varied_in(view), view.sweep_seeds))
    medians = np.median(np.reshape([each.results for each in found], (5, view.sweep_seeds, 6)), axis=1)
    training, validation, test = medians[:, ::2].argmin(axis=0)
    return training == 0 and validation == test == 2


def zero_is_a_ring(run):
    template = run.tensors["layers.0.weight"][0].reshape(28, 28)
    return template[12:17, 13:17].max() < 0 < min(template[14:19, 6:9].mean(), template[10:15, 20:23].mean())


def neighbours_share_labels(run):
    """On the map. By chance it would be one in ten."""
    rows = run.dataset.test_rows[:1000]
    codes = run.lens.activations(run.dataset.test[0][:1000])[1]
    distances = np.linalg.norm(codes[:, None] - codes, axis=2) + np.diag(np.full(len(codes), np.inf))
    labels = run.dataset.examples.groups[rows, 0]
    return np.mean(labels[distances.argmin(axis=1)] == labels)


def lucky(claim):
    """For a scene whose point is what one start happened to do."""
    claim.is_for_one_seed = True
    return claim


of_many = lucky  # for a scene that tries many seeds itself, or whose start is the same from any


# A claim for each scene but the last. It gets the finished run, and a way to the lesson's other scenes.
CLAIMS = {
    "curves": [
        lambda run, _: np.allclose(line(run), (0.8, 0.3), atol=0.06),
        lambda run, _: abs(outputs(run) - run.dataset.y.mean()).max() < 0.05,
        lucky(lambda run, _: run.score() > 0.9),
        lambda run, _: 0.7 < run.data_loss() / 0.0025 < 1.3,
    ],
    "rate": [
        lambda run, _: run.data_loss() < 0.012 and not zigzags(run),
        lambda run, scene: scene(0).data_loss() < run.data_loss() + 1e-5 < 0.012 and zigzags(run),
        three_rates,
    ],
    "optimizers": [
        of_many(sgd_is_at_its_best),
        of_many(lambda run, _: np.allclose(line(run), (0.8, 0.3), atol=0.01)),
        of_many(momentum_wins),
    ],
    "outliers": [
        lambda run, _: line(run)[0] < 0.6,
        lambda run, _: abs(line(run)[0] - 1) < 0.05,
        lambda run, scene: (line(scene(0))[0] + line(scene(1))[0]) / 2 < line(run)[0] < 0.9,
    ],
    "hidden-layer": [
        lambda run, _: run.score() == 1,
        lambda run, _: abs(outputs(run) - 0.5).max() < 0.01,
        lambda run, _: abs(outputs(run) - 0.5).max() < 0.01,
        lambda run, _: run.score() == 1,
    ],
    "backpropagation": [
        of_many(lambda run, _: np.allclose(line(run), (0.9, 1.2))),
        of_many(only_the_live_unit_moves),
    ],
    "stuck": [
        lucky(lambda run, _: abs(outputs(run) - 0.5).max() < 0.05 and first_advice(run, False).findings),
        lambda run, _: 0.01 < run.data_loss() < after(run, 0).data_loss(),
        lambda run, _: run.score() == 1 and run.data_loss() < 0.01,
        of_many(lambda run, _: solved(run) >= 95),
    ],
    "overfitting": [
        lambda run, _: run.score() > 0.95 and on_test(run) < 0.9 < run.history.curve.test_accuracy.max(),
        lambda run, _: abs(run.score() - 0.85) < 0.03 and on_test(run) > 0.95,
        lambda run, _: on_test(run) > 0.94,
    ],
    "capacity": [
        lambda run, _: (parts := split(run)).bias > 10 * parts.variance,
        lambda run, _: (parts := split(run)).variance > 5 * parts.bias and run.layout.parameter_count > 600,
        lambda run, scene: (
            sum(ours := split(run)) < sum(theirs := split(scene(1)))
            and 0.35 < ours.variance / theirs.variance < 0.65
            and run.layout.parameter_count == 10
        ),
    ],
    "validation": [
        lambda run, _: best_step(run.history.curve) < 400 and run.validation_loss() > 0.5,
        lambda run, scene: on_test(run) > on_test(scene(0)) + 0.05,
        of_many(validation_picks_the_middle),
    ],
    "lopsided": [
        lambda run, _: round(on_test(run), 2) == round(run.dataset.guessing_score, 2) == 0.97,
        lambda run, _: recall(run) < 0.2,
        lambda run, _: on_test(run) < 0.92 and abs(np.divide(*run.dataset.class_counts) - 35) < 2,
        lambda run, _: recall(run) > 0.85 and 0.15 < precision(run) < 0.25,
    ],
    "dying": [
        lambda run, _: not outputs(run).any() and not outputs(after(run, 10)).any(),
        of_many(lambda run, _: solved(run) < 10),
        lambda run, _: run.data_loss() < 0.01,
        of_many(lambda run, _: solved(run) > 90),
    ],
    "vanishing": [
        lambda run, _: run.score() < 0.6,
        lambda run, _: gradient_ratio(run) > 1000,
        lambda run, _: on_test(run) > 0.95 and 0.1 < gradient_ratio(after(run, 0)) < 10,
        sigmoid_comes_last,
    ],
    "batch-norm": [
        lambda run, _: on_test(run) == 0.5,
        lambda run, _: on_test(run) < 0.6,
        lambda run, _: on_test(run) > 0.95,
        lambda run, _: on_test(run) > 0.9,
    ],
    "skips": [
        lambda run, _: on_test(run) > 0.95,
        lambda run, _: on_test(run) == 0.5,
        lambda run, _: on_test(run) > 0.95,
    ],
    "handwriting": [
        lambda run, _: 0.87 < on_test(run) < 0.9 and zero_is_a_ring(run),
        lambda run, _: 0.92 < on_test(run) < 0.94 and run.layout.parameter_count == 19_090,
        lambda run, _: on_test(run) < 0.96,
    ],
    "autoencoder": [
        lambda run, _: on_test(run) > 0.6,
        lambda run, _: 0.2 < on_test(run) < 0.45,
        lambda run, _: neighbours_share_labels(run) > 0.35,
    ],
    "convolution": [
        lambda run, _: on_test(run) > 0.96,
        lambda run, _: on_test(run) > 0.96 and run.layout.parameter_count == 3898,
    ],
}

# For each lesson's exercise: a change, within the controls on offer, that meets its goal.
SOLUTIONS = {
    "curves": {"layers.0.units": 13},
    "rate": {"optimizer.learning_rate": 0.1},
    "optimizers": {"optimizer.kind": "adam", "optimizer.learning_rate": 0.03},
    "outliers": {"training.loss": "mae"},
    "hidden-layer": {"layers.0.units": 3},
    "backpropagation": {"optimizer.learning_rate": 0.5},
    "stuck": {"layers.0.activation": "sine"},
    "overfitting": {"training.l2": 0.01},
    "capacity": {"layers.0.units": 3},
    "validation": {"training.l2": 0.02},
    "lopsided": {"training.balance": True},
    "dying": {"layers.3.activation": "linear", "optimizer.kind": "adam", "optimizer.learning_rate": 0.01},
    "vanishing": {"optimizer.kind": "adam", "optimizer.learning_rate": 0.03},
    "batch-norm": {"layers.hidden.norm": "batch"},
    "skips": {"layers.hidden.residual": True},
    "handwriting": {"layers.0.units": 16},
    "autoencoder": {"layers.1.units": 8},
    "convolution": {"layers.0.units": 4, "layers.1.units": 7},
}


def holds_mostly(check):
    """For at least three of five seeds, of which the scene's own is one. It stops as soon as it knows."""
    assert check(None)
    passes = (seed for seed in OTHER_SEEDS if check(seed))
    return next(passes, None) and next(passes, None)


def test_no_lesson_hides_a_preset_or_a_data_set():
    assert not set(LESSONS) & {*PRESETS, *DATA_SETS}


def test_the_released_lessons_keep_their_names():
    released = "curves hidden-layer stuck rate dying overfitting vanishing optimizers outliers handwriting"
    assert set(released.split()) < set(LESSONS)


@pytest.mark.parametrize(
    ("name", "index"), [(name, index) for name, scenes in LESSONS.items() for index in range(len(scenes) - 1)]
)
def test_the_scene_does_what_it_reveals(name, index):
    claim = CLAIMS[name][index]

    def check(seed):
        return claim(scene_run(name, index, seed), lambda other: scene_run(name, other, seed))

    assert LESSONS[name][index].experiment.predict and LESSONS[name][index].experiment.reveal
    assert check(None) if hasattr(claim, "is_for_one_seed") else holds_mostly(check)


@pytest.mark.parametrize("name", LESSONS)
def test_the_exercise_needs_work_and_can_be_done(name):
    exercise = LESSONS[name][-1].experiment
    marker = Marker(exercise)
    marker.check_goal()

    def meets(changes):
        run = Run(exercise.changed(changes), data=marker.teacher.dataset)
        return marker.standing(played(run)).meets(exercise.goal)

    assert exercise.question and not exercise.view.advice
    assert meets({}) is False
    assert holds_mostly(lambda seed: meets(SOLUTIONS[name] | ({"seed": seed} if seed else {})))
