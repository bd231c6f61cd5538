"""Norms, skips, frozen layers, warm-up and held-out rows, through rewinding and saving."""

import json

import numpy as np
import pytest

import nnviz
from nnviz import cli
from nnviz.analysis import bias_variance, spreads, step_through, sweep
from nnviz.data.preparation import in_fold
from tests.helpers import changed, design, trained


def deep(**paths):
    """Twenty ReLU layers whose first weights are the textbook's small ones."""
    hidden = {"units": 16, "init": "normal", "init_scale": 0.01}
    training = {"loss": "binary_cross_entropy", "batch_size": 32, "steps": 1500}
    optimizer = {"kind": "adam", "learning_rate": 0.003}
    experiment = design(
        hidden, (1, "sigmoid"), data={"source": "moons"}, training=training, optimizer=optimizer
    )
    return changed(experiment, depth=20, **paths)


def every_option():
    return design(
        {"units": 7, "norm": "batch", "dropout": 0.1},
        {"units": 7, "norm": "layer", "residual": True, "activation": "tanh"},
        (3, "softmax"),
        data={"source": "three-blobs", "validation_fraction": 0.2, "label_noise": 0.1},
        training={"loss": "cross_entropy", "batch_size": 16},
        schedule={"warmup": 20},
    )


def same(a, b):
    return a.parameters.tobytes() == b.parameters.tobytes()


@pytest.mark.parametrize("cure", [{"layers__hidden__norm": "batch"}, {"layers__hidden__residual": True}])
def test_twenty_layers_that_fail_from_small_weights_are_rescued(cure):
    failed = trained(deep())
    assert failed.score(test=True) < 0.6 and spreads.of(failed).gradients[0] < 1e-12
    assert trained(deep(**cure)).score(test=True) > 0.95


def test_the_advice_blames_the_small_weights_and_thaws_what_is_frozen():
    small = trained(changed(deep(), depth=6)).diagnose()[0]
    assert trained(small.fix).score() > 0.9
    frozen = trained(changed("xor", layers__0__frozen=True, layers__1__frozen=True)).diagnose()[0]
    assert frozen.action.startswith("Thaw every layer")


def test_rewinding_and_reopening_are_exact_with_running_statistics_and_freezing(tmp_path):
    run = nnviz.Run(every_option())
    run.train(70)
    at_70 = run.fork()
    run.change(changed(run.experiment, layers__0__frozen=True))
    before = run.tensors
    run.train(60)
    at_130 = run.fork()
    moved = {name for name, values in run.tensors.items() if (values != before[name]).any()}
    assert {name for name in moved if name.startswith("layers.0")} == {
        "layers.0.running_mean",
        "layers.0.running_var",
    }
    run.change(changed(run.experiment, layers__0__frozen=False))
    assert run._trainer.progress.age == 0
    run.train(3000)
    run.save(tmp_path / "run.nnviz")
    again = nnviz.Run.load(tmp_path / "run.nnviz")
    assert again.validation_loss() == run.validation_loss() and (again.dataset.y == run.dataset.y).all()
    for each in (run, again):
        each.train(50)
    assert same(again, run)
    for earlier in (at_130, at_70):
        again.seek(earlier.step)
        assert same(again, earlier)


def test_looking_changes_no_running_statistic():
    run, other = (trained(changed(every_option(), training__steps=30)) for _ in range(2))
    spreads.of(run)
    spreads.update_ratios(run)
    run.lens.dropped(0)
    for each in (run, other):
        each.train(30)
    assert same(run, other)


def test_the_dropped_units_are_those_that_the_step_left_out():
    layers = {"units": 40, "activation": "tanh", "dropout": 0.5}, (1,)
    run = nnviz.Run(
        design(*layers, data={"source": "sine"}, training__batch_size=1, optimizer={"kind": "sgd"})
    )
    run.train(4)
    before = run.weights[1][0]
    run.train(1)
    assert (run.lens.dropped(0)[0] == (run.weights[1][0] == before)[:, 0]).all() and run.lens.dropped(0)[
        0
    ].any()


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        ({"training__batch_size": 1}, "two rows or more"),
        ({"layers__1__units": 5}, "needs 7 units"),
        ({"layers__0__residual": True}, "2 inputs and 7 units"),
        ({"layers__2__norm": "layer"}, "hidden layers only"),
        ({"data__validation_fraction": 0.8}, "none to train on"),
        ({"data__validation_fraction": 0, "training__keep_best": True}, "validation_fraction"),
        ({"depth": 32}, "0 to 31"),
        ({"data__samples": 10**6, "training__batch_size": None, "layers__hidden__units": 64}, "activations"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(paths, words):
    with pytest.raises(nnviz.Error, match=words):
        nnviz.Run(changed(every_option(), **paths))


def test_the_three_parts_and_the_wrong_labels():
    run = trained(changed(every_option(), training__steps=64))
    dataset = run.dataset
    assert [len(x) for x, _ in (dataset.train, dataset.validation, dataset.test)] == [270, 90, 90]
    assert (
        dataset.is_test == nnviz.Run(changed(every_option(), data__validation_fraction=0)).dataset.is_test
    ).all()
    is_wrong = (dataset.y != dataset.examples.y)[:, 0]
    assert is_wrong.sum() == is_wrong[dataset.is_training].sum() == 27
    curve = run.history.curve
    results = run.results()
    assert run.history.marks.shape[1] == 5 and curve.step[-1] == 64
    assert [curve.accuracy[-1], curve.validation_accuracy[-1], curve.test_accuracy[-1]] == pytest.approx(
        results[1::2]
    )
    assert curve.validation_loss[-1] == run.validation_loss() == results.validation_loss


OVERFITS = {"source": "sine", "samples": 40, "noise": 0.4, "validation_fraction": 0.3}


def test_train_rewinds_to_the_best_step(tmp_path, capsys):
    design((64,), (64,), (1,), data=OVERFITS, training={"keep_best": True}).save(path := tmp_path / "a.toml")
    assert cli.main(["train", str(path), "--json", "--save", str(tmp_path / "a.nnviz")]) == 0
    result = json.loads(capsys.readouterr().out)
    run = nnviz.Run.load(tmp_path / "a.nnviz")
    assert result["step"] == run.step < run.timeline.end == 2000
    assert result["validation_loss"] == run.history.curve.validation_loss.min()


def test_folds_share_out_the_rows_that_are_not_for_testing(capsys):
    dataset = nnviz.Run(every_option()).dataset
    folds = np.array([in_fold(dataset.examples, dataset.is_test, fold, 4, 0) for fold in range(4)])
    assert (folds.sum(axis=0) == ~dataset.is_test).all()
    assert [np.bincount(dataset.examples.y[fold, 0].astype(int)).tolist() for fold in folds] == [[30] * 3] * 4
    line = "sweep iris --seeds 1 --steps 50 --folds 3 --vary layers.hidden.units=4,8 --json"
    assert cli.main(line.split()) == 0
    runs = json.loads(capsys.readouterr().out)["runs"]
    assert [run["fold"] for run in runs] == [1, 2, 3] * 2 and len(
        {run["validation_loss"] for run in runs}
    ) == 6
    assert all(0 < run["test_score"] <= 1 and run["score"] and run["test_loss"] for run in runs)


def test_bias_variance_and_noise_are_those_of_least_squares():
    """A line through n noisy points scatters by 2σ²/n, and its bias is all that a parabola has of a bend."""
    data = {"source": "parabola", "samples": 50, "noise": 0.3}
    experiment = design((1,), data=data, optimizer={"kind": "sgd", "learning_rate": 0.3}, training__steps=200)
    dataset = nnviz.Run(experiment).dataset
    truth = bias_variance.Truth(experiment, dataset)
    outcomes = sweep.train_all(sweep.redrawn(experiment, 300), experiment, dataset, keep=truth.sample)
    split = truth.split([each.kept for each in outcomes])
    assert split == pytest.approx((truth.y.var(), 2 * 0.09 / 50, 0.09), rel=0.12)


def test_the_working_adds_up_through_norms_and_skips():
    run = trained(changed(every_option(), training__steps=30))
    for stage in (1, 2):
        *_, normed, _ = step_through.working(run, 0, stage, unit=3).lines
        sums, result = normed.replace("−", "-").replace("×", "*").replace("÷", "/").split(" = ")[-2:]
        assert eval(sums) == pytest.approx(float(result), abs=2e-3)
    for stage in (6, 7):
        for line in step_through.working(run, 0, stage, unit=3).lines[1:3]:
            sums, result = line.replace("−", "-").replace("×", "*").replace("÷", "/").split(" = ")[-2:]
            assert eval(sums) == pytest.approx(float(result), rel=5e-3, abs=1e-7)
    assert len(step_through.working(run, 0, 8).lines) == run.layout.parameter_count


def test_noise_on_fixed_rows_is_said_to_do_nothing(tmp_path, capsys):
    experiment = design((3, "softmax"), data={"source": "iris", "noise": 0.5}, training__steps=1)
    with pytest.warns(UserWarning, match="ignores data.noise"):
        nnviz.Run(experiment)
    experiment.save(path := tmp_path / "a.toml")
    assert cli.main(["train", str(path)]) == 0 and "ignores data.noise" in capsys.readouterr().err
    assert cli.main(["sweep", "iris", "--vary", "data.samples=10,20"]) == 2
