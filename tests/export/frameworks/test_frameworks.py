"""The exports that need PyTorch or Keras. .ci/run runs these; without the frameworks they fail."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import nnviz
from nnviz.experiment import choices
from nnviz.export.model import Model
from tests.export.cases import agrees, convolutional, deep, script
from tests.helpers import changed, design, trained

os.environ["KERAS_BACKEND"] = "torch"


@pytest.mark.parametrize("name", ["pytorch", "keras"])
def test_the_script_predicts_as_we_do(run, tmp_path, name):
    agrees(script(run, tmp_path, name)["predict"](run.dataset.given_x), run)


def test_safetensors_loads_strictly_into_the_exported_module(run, tmp_path):
    names = script(run, tmp_path, "pytorch")
    run.export(tmp_path / "network.safetensors")
    names["model"] = model = names["Network"]().eval()
    model.load_state_dict(load_file(tmp_path / "network.safetensors"), strict=True)
    agrees(names["predict"](run.dataset.given_x), run)


def test_the_module_holds_no_doubles_unless_its_data_needs_them(run, tmp_path):
    """Apple's graphics chips have none."""
    model = Model.of(run)
    tensors = script(run, tmp_path, "pytorch")["model"].state_dict().values()
    has_doubles = any(each.dtype == torch.float64 for each in tensors)
    assert has_doubles == bool(model.scaling and (model.takes_doubles or model.gives_doubles))


def both_losses(experiment, folder, name, steps):
    """Each step's objective on its batch, from the exported training function and from nnviz."""
    run = experiment if isinstance(experiment, nnviz.Run) else nnviz.Run(experiment)
    names = script(run, folder, name)
    classes = run.dataset.examples.classes
    y = np.take(classes, run.dataset.y.astype(int)) if classes else run.dataset.y
    theirs = names["train"](names["model"], run.dataset.x, y, steps=steps)
    ours = []
    for _ in range(steps):
        rows = slice(start := run._trainer.progress.position, start + run.batch_size)
        x, y = (table[rows] for table in run.dataset.train)
        ours.append(run.lens.trace(x, y, as_batch=True)[0] + run._trainer.evaluator.penalty())
        run.train(1)
    return theirs, ours


@pytest.mark.parametrize("name", ["pytorch", "keras"])
@pytest.mark.parametrize("preset", ["parabola", "deep-l2", "xor"])
def test_the_exported_training_reproduces_the_tutorials(tmp_path, preset, name):
    experiment = changed(preset)
    theirs, ours = both_losses(
        experiment, tmp_path, name, experiment.training.steps if name == "pytorch" else 50
    )
    np.testing.assert_allclose(theirs[:50], ours[:50], rtol=2e-3)
    np.testing.assert_allclose(
        np.mean(theirs[-32:]), np.mean(ours[-32:]), rtol=0.1
    )  # rounding differences grow


@pytest.mark.parametrize("name", ["pytorch", "keras"])
@pytest.mark.parametrize(("index", "optimizer"), list(enumerate(choices.OPTIMIZERS)))
def test_the_exported_training_has_each_loss_optimizer_and_schedule(tmp_path, name, index, optimizer):
    loss = list(choices.LOSSES)[index % len(choices.LOSSES)]
    experiment = design(
        {"units": 6, "activation": "tanh", "bias": list(choices.BIAS_MODES)[index % 3]},
        (1 + (loss == "cross_entropy"), choices.REQUIRED_OUTPUT.get(loss, "linear")),
        data={"source": "moons", "samples": 50, "test_fraction": 0, "standardize": True},
        training={"loss": loss, "batch_size": 16, "shuffle": False, "l1": 1e-3, "l2": 1e-2, "clip_norm": 0.5},
        optimizer={"kind": optimizer, "learning_rate": 0.03},
        schedule={
            "kind": ("exponential", "constant", "constant", "cosine")[index % 4],
            "every": 5,
            "period": 30,
        },
    )
    np.testing.assert_allclose(*both_losses(experiment, tmp_path, name, 20), rtol=1e-3)


@pytest.mark.parametrize("name", ["pytorch", "keras"])
@pytest.mark.parametrize("loss", choices.LOSSES)
def test_the_exported_training_balances_the_classes(tmp_path, name, loss):
    labels = "aaaaaabbc" if loss in ("cross_entropy", "mse") else "aaaab"
    points = [[np.sin(n), np.cos(3 * n), labels[n % len(labels)]] for n in range(45)]
    experiment = design(
        (5, "tanh"),
        (3 if "c" in labels else 1, choices.REQUIRED_OUTPUT.get(loss, "linear")),
        data={"points": [[float(a), float(b), c] for a, b, c in points], "test_fraction": 0},
        training={"loss": loss, "batch_size": 16, "shuffle": False, "balance": True},
    )
    np.testing.assert_allclose(*both_losses(experiment, tmp_path, name, 20), rtol=1e-3)


@pytest.mark.parametrize("name", ["pytorch", "keras"])
@pytest.mark.parametrize("frozen", [0, 2])
def test_the_exported_training_has_norms_skips_freezing_and_warm_up(tmp_path, name, frozen):
    experiment = deep(
        schedule={"kind": "cosine", "period": 30, "warmup": 5},
        optimizer={"kind": "sgd", "learning_rate": 0.2},
    )
    experiment = experiment.changed({f"layers.{frozen}.frozen": True})
    np.testing.assert_allclose(*both_losses(experiment, tmp_path, name, 20), rtol=1e-3)


@pytest.mark.parametrize("name", ["pytorch", "keras"])
def test_the_exported_training_has_convolutions(tmp_path, name):
    np.testing.assert_allclose(*both_losses(convolutional(), tmp_path, name, 12), rtol=1e-3)


def test_tensors_are_taken_as_arrays_are():
    x = torch.linspace(-1, 1, 30, requires_grad=True)
    run = nnviz.Run(design((1,)), x=x, y=(2 * x).bfloat16())
    assert (run.predict(x) == run.predict(x.tolist())).all()
    with pytest.raises(nnviz.Error):
        run.predict(torch.eye(1).to_sparse())


@pytest.mark.parametrize("name", ["pytorch", "keras"])
def test_run_directly_it_prints_predictions(tmp_path, name):
    trained("xor").export(tmp_path / "xor.py", format=name)
    assert subprocess.check_output([sys.executable, "xor.py"], cwd=tmp_path, text=True).count("nnviz:") == 4
