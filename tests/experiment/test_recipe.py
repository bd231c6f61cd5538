import json

import numpy as np
import pytest

import nnviz
from nnviz import Experiment
from nnviz.experiment.text import PRESETS
from tests.helpers import FIXTURES, changed, trained

LINK = (
    "http://playground.tensorflow.org/#activation=relu&amp;regularization=L2&batchSize=11&dataset=spiral&learningRate=0.1"
    "&regularizationRate=0.01&noise=5&networkShape=7,3&seed=0.97185&percTrainData=70&x=false&xTimesY=true&sinY=true&cosX=true"
)


def test_only_the_layers_are_required():
    recipe = Experiment.from_dict({"layers": [{"units": 3}, {"units": 1}]}).to_dict()
    assert [layer["activation"] for layer in recipe["layers"]] == ["relu", "linear"]
    assert (recipe["training"]["loss"], recipe["training"]["steps"], recipe["seed"]) == ("mse", 2000, 0)
    assert recipe["optimizer"] == {"kind": "adam", "learning_rate": 0.01}


@pytest.mark.parametrize("name", PRESETS)
def test_dicts_and_toml_round_trip(name, tmp_path):
    experiment = changed(name, title='"""\n\\ 题', notes="a\r\nb")
    experiment.save(tmp_path / "recipe.toml")
    assert (
        Experiment.from_dict(experiment.to_dict()) == Experiment.load(tmp_path / "recipe.toml") == experiment
    )


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("optimizer.learning_rat", 1, "optimizer.learning_rat: unknown key. Did you mean 'learning_rate'?"),
        (
            "layers.0.activation",
            "rellu",
            "layers.0.activation: 'rellu' is not a choice. Did you mean 'relu'?",
        ),
        ("layers.0.activation", "softmax", "output layer only"),
        ("layers.1.dropout", 0.5, "hidden layers only"),
        ("layers.0.units", 1025, "layers.0.units: should be less than or equal to 1024"),
        ("layers.0.units", True, "not true or false"),
        ("layers.0.bias_init", "big", "a number or 'normal'"),
        ("layers.7.units", 1, "no '7'"),
        ("layers", [{"units": 1}] * 33, "1 to 32 layers"),
        ("layers", [{"units": 1024}] * 7, "the limit is 5,000,000"),
        ("training.loss", "cross_entropy", "needs a softmax output"),
        ("optimizer.learning_rate", float("nan"), "finite"),
        ("optimizer.momentum", 0.5, "adam has no such constant"),
        ("data.formula", "x", "already comes from"),
        ("data.samples", 1_000_001, "1000000"),
    ],
)
def test_a_refusal_gives_the_path_and_the_reason(path, value, words):
    with pytest.raises(nnviz.Error) as refusal:
        Experiment.load("xor").changed({path: value})
    assert words in str(refusal.value)


def test_a_new_optimizer_keeps_only_the_constants_that_it_has():
    experiment = changed("xor", optimizer__eps=1e-3, optimizer__betas=[0.5, 0.5])
    assert changed(experiment, optimizer__kind="rmsprop").optimizer.constants == {
        "alpha": 0.99,
        "eps": 1e-3,
        "momentum": 0,
    }


def test_a_table_is_found_beside_its_recipe_wherever_that_is_saved(tmp_path):
    (tmp_path / "points.csv").write_text("x,y\n0.5,1\n2.5,4\n")
    (tmp_path / "a.toml").write_text(
        '\ufefflayers = [{units = 1}]\r\ndata.file = "points.csv"', encoding="utf-8", newline=""
    )
    (tmp_path / "sub").mkdir()
    Experiment.load(tmp_path / "a.toml").save(tmp_path / "sub" / "b.toml")
    assert '"../points.csv"' in (tmp_path / "sub" / "b.toml").read_text()
    assert nnviz.Run(Experiment.load(tmp_path / "sub" / "b.toml")).dataset.x.tolist() == [[0.5], [2.5]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"#" * 1_000_001, "limit is 1 MB"),
        (b"layers = [", "not valid TOML"),
        ("a = 1".encode("utf-16"), "UTF-8"),
        (b"data.file = '//host/a.csv'", "another computer"),
    ],
    ids=["large", "broken", "utf-16", "remote"],
)
def test_bad_recipe_files(content, words, tmp_path):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(nnviz.Error, match=words):
        Experiment.load(tmp_path / "bad.toml")


def test_deep_l2_has_the_tutorials_own_rows():
    recorded = json.loads((FIXTURES / "tutorials.json").read_text())[1]
    dataset = nnviz.Run(Experiment.load("deep-l2")).dataset
    np.testing.assert_allclose(
        np.hstack([dataset.x, dataset.y]), np.hstack([recorded["x"], recorded["y"]]), atol=1e-6
    )


def test_a_playground_link_is_the_same_experiment():
    e = Experiment.load(LINK)
    assert [(layer.units, layer.activation, layer.init, layer.bias_init) for layer in e.layers] == [
        (units, activation, "uniform", 0.1) for units, activation in ((7, "relu"), (3, "relu"), (1, "tanh"))
    ]
    assert (
        e.optimizer.kind,
        e.optimizer.learning_rate,
        e.training.l2,
        e.training.batch_size,
        e.training.shuffle,
    ) == ("sgd", 0.05, 0.02, 11, False)
    assert (e.data.source, e.data.noise, e.data.test_fraction, e.data.features) == (
        "spiral",
        0.05,
        0.3,
        ("y", "x*y", "sin(y)"),
    )
    assert set(nnviz.Run(e).dataset.train[1].ravel()) == {-1, 1}


def test_playground_defaults_and_hidden_controls():
    e = Experiment.load(
        "https://playground.tensorflow.org/#noise=90&networkShape=&problem=regression&activation_hide=true&y_hide=true&regularizationRate=1"
    )
    assert ([layer.activation for layer in e.layers], e.data.source, e.data.noise, e.data.features) == (
        ["linear"],
        "plane",
        0.5,
        ("x",),
    )
    assert (e.training.l2, e.view.offers("activation"), e.view.offers("noise")) == (0, False, True)
    assert trained("https://playground.tensorflow.org/").score(test=True) > 0.95


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"schedule": {"factor": 0.5}}, "schedule.kind: is required"),
        ({"training": {"learning_rate": 0.1}}, r"belongs in \[optimizer\]"),
        ({"layers": {"units": 1}}, r"\[\[layers\]\]"),
        ({"layers": [{"units": 1, "activation": "ReLU"}]}, "Did you mean 'relu'"),
        ({"data": {"source": "moons", "inputs": ["x1"]}}, "data.inputs: this is for a table"),
        ({"data": {"source": "moons", "task": "regression"}}, "is a classification"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(sections, words):
    with pytest.raises(nnviz.Error, match=words):
        nnviz.Run(nnviz.Experiment.from_dict({"layers": [{"units": 1}], **sections}))
