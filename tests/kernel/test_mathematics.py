"""The kernel against recorded runs and its twin. test_builds.py repeats this file at each vector width."""

import ctypes
import json
import mmap
import sys

import numpy as np
import pytest

import nnviz
from nnviz.experiment import choices
from nnviz.kernel import buffers, network, plan
from tests.helpers import FIXTURES, HIDDEN_ACTIVATIONS, design, flat, trained
from tests.kernel import twin

RECORDED = [
    case for name in ("designs", "tutorials") for case in json.loads((FIXTURES / f"{name}.json").read_text())
]
RAW = {"test_fraction": 0, "standardize": False}
USUAL_PLANS = {"choose": plan.choose, "cheapest": plan.cheapest}


@pytest.fixture(params=["rows_along_lanes", "units_along_lanes"])
def layout(request, monkeypatch):
    for chooser in USUAL_PLANS:  # for training, and for measuring
        monkeypatch.setattr(plan, chooser, getattr(plan, request.param))


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["name"])
def test_it_follows_the_runs_recorded_from_tensorflow_and_pytorch(case, layout):
    follow(case)


@pytest.mark.parametrize(
    "case", json.loads((FIXTURES / "deep.json").read_text()), ids=lambda case: case["name"]
)
def test_it_follows_pytorch_through_norms_skips_freezing_and_warm_up(case):
    follow(case)


@pytest.mark.parametrize(
    "case", json.loads((FIXTURES / "conv.json").read_text()), ids=lambda case: case["name"]
)
def test_it_follows_pytorch_through_convolutions(case):
    follow(case)


def follow(case):
    x = np.array(case["x"])
    tolerance = case["tolerance"]
    run = nnviz.Run(nnviz.Experiment.from_dict(case["recipe"]), x=x, y=np.array(case["y"]))
    if "tensors" in case:
        run.tensors = case["tensors"]
    else:
        run.weights = case["weights"]
    for step, expected in case["loss_after"].items():
        run.train(int(step) - run.step)
        np.testing.assert_allclose(run.loss(), expected, rtol=tolerance, atol=1e-6)
    np.testing.assert_allclose(run.predict(x), case["final_outputs"], rtol=tolerance, atol=tolerance)


def random_run(seed, dropout=0.0, **settings):
    random = np.random.default_rng(seed)
    sizes = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65, 128]
    names = list(choices.ACTIVATIONS)
    layers = [
        {
            "units": random.choice(sizes),
            "activation": random.choice(HIDDEN_ACTIVATIONS),
            "bias": random.choice(list(choices.BIAS_MODES)),
            "bias_init": 0.1,
            "dropout": dropout,
        }
        for _ in range(random.integers(1, 5))
    ]
    loss = list(choices.LOSSES)[seed % len(choices.LOSSES)]
    layers[-1] |= {"activation": choices.REQUIRED_OUTPUT.get(loss, random.choice(names)), "dropout": 0}
    rows = random.choice([*sizes, 600, 1100])
    training = {
        "loss": loss,
        "batch_size": random.integers(1, rows + 1),
        "shuffle": False,
        "l1": 0.01 * (seed % 2),
        "l2": 0.02,
    }
    x = random.normal(size=(rows, random.choice(sizes)))
    y = random.uniform(size=(rows, layers[-1]["units"]))
    return nnviz.Run(
        design(*layers, data=RAW, training=training | settings, optimizer={"learning_rate": 0}), x, y
    )


@pytest.mark.parametrize("seed", range(90))
def test_gradients_equal_the_twins_in_every_batch_of_an_epoch(seed, layout):
    run = random_run(seed)
    x, y = run.dataset.train
    size = run.batch_size
    assert run.data_loss() == pytest.approx(
        twin.gradient(run.experiment, run.weights, x, y)[0], rel=2e-5, abs=1e-6
    )
    for batch in {0, run.steps_per_epoch - 1}:  # the last is usually short
        run.train(batch - run.step)
        rows = slice(batch * size, (batch + 1) * size)
        expected = twin.gradient(run.experiment, run.weights, x[rows], y[rows])[1]
        np.testing.assert_allclose(
            run.lens.next_update().gradient, expected, rtol=1e-3, atol=2e-5 * abs(expected).max() + 1e-8
        )


@pytest.mark.parametrize("seed", range(40))
def test_gradients_through_norms_and_skips_equal_finite_differences(seed):
    """Of a float64 forward pass, in batches that end anywhere in a vector or span many blocks."""
    random = np.random.default_rng(seed)
    inputs = units = int(random.choice([2, 5, 9, 17]))
    layers = []
    for _ in range(random.integers(1, 5)):
        residual = bool(random.integers(2))
        units = units if residual else int(random.choice([3, 8, 17, 33]))
        activation = random.choice(["tanh", "gelu", "sigmoid", "linear"])
        layers.append(
            {
                "units": units,
                "activation": activation,
                "norm": random.choice(list(choices.NORMS)),
                "residual": residual,
            }
        )
    rows = int(random.choice([7, 16, 33, 700]))
    x = random.normal(size=(rows, inputs))
    y = random.normal(size=(rows, 2))
    check_gradients(nnviz.Run(design(*layers, (2,), data=RAW, training__l2=0.01), x, y), random)


def random_conv_run(seed, dropout=0.0, **paths):
    """Odd pictures, filters and batches, with every option."""
    random = np.random.default_rng(seed)
    picture = channels, *sides = random.integers(1, 4), random.integers(2, 12), random.integers(2, 12)
    layers = []
    for _ in range(random.integers(1, 4)):
        size = int(random.choice(choices.FILTER_SIZES))
        layer = {"kind": "conv", "size": size, "dropout": dropout, "norm": random.choice(["none", "batch"])}
        layer["activation"] = random.choice(["tanh", "softplus", "linear"])
        layer["residual"] = bool(random.random() < 0.25)
        if not layer["residual"]:
            channels = int(random.choice([1, 2, 3, 4, 5, 9, 17]))
            if min(sides) > size and random.integers(2):
                layer["padding"] = "valid"
                sides = [side - size + 1 for side in sides]
            if min(sides) > 1 and random.integers(3):
                layer["pool"] = random.choice(["max", "average"])
                sides = [side // 2 for side in sides]
        layers.append(layer | {"units": channels})
    rows = int(random.choice([3, 7, 16, 17, 41]))
    experiment = design(*layers, *[(5, "tanh")] * (seed % 2), (2,), data=RAW, training__l2=0.01, **paths)
    return nnviz.Run(experiment, random.normal(size=(rows, *picture)), random.normal(size=(rows, 2)))


@pytest.mark.parametrize("seed", range(60))
def test_gradients_through_convolutions_equal_finite_differences(seed):
    check_gradients(random_conv_run(seed), np.random.default_rng(seed))


@pytest.mark.parametrize("pool", choices.POOLS)
def test_dropout_on_maps_is_the_same_forward_and_back_and_differs_between_rows(pool):
    """With all inputs and weights 1, the output is what dropout kept, and so is the filter's gradient."""
    maps = {"kind": "conv", "units": 1, "size": 1, "activation": "linear", "pool": pool, "dropout": 0.5}
    experiment = design(maps, (1,), data=RAW, training__loss="mae", optimizer__learning_rate=0)
    run = nnviz.Run(experiment, np.ones((2, 80, 80)), [-1e5] * 2)
    run.weights = [(np.ones_like(w), 0 * b) for w, b in run.weights]
    gradient = run.lens.next_update().gradient
    below, above = (gradient[layer.weight.span] for layer in run.layout.layers)
    assert below[0] == pytest.approx(above.sum(), rel=1e-5)
    np.testing.assert_allclose(
        np.bincount(np.rint(above).astype(int)) / len(above), [0.25, 0.5, 0.25], atol=0.04
    )


def check_gradients(run, random):
    x, y = (table.astype(float) for table in run.dataset.train)
    run.tensors = {name: each + random.uniform(0, 0.3, each.shape) for name, each in run.tensors.items()}
    gradient = run.lens.next_update().gradient
    start = run.parameters.astype(float)
    for tensor in run.layout.tensors:
        if tensor.free and tensor.is_learnt:
            direction = np.zeros(len(start))
            direction[tensor.span] = random.normal(size=tensor.size)
            higher, lower = (twin.objective(run, start + by * direction, x, y) for by in (1e-6, -1e-6))
            assert gradient @ direction == pytest.approx((higher - lower) / 2e-6, rel=2e-3, abs=2e-4)


@pytest.mark.parametrize("loss", choices.LOSSES)
def test_balanced_classes_weigh_the_same_in_the_loss_and_the_gradient(loss, layout):
    random = np.random.default_rng(0)
    counts = {"a": 60, "b": 9, "c": 4} if loss in ("cross_entropy", "mse") else {"a": 60, "b": 13}
    labels = random.permutation(np.repeat(list(counts), list(counts.values())))
    output = (3 if len(counts) == 3 else 1, choices.REQUIRED_OUTPUT.get(loss, "linear"))
    training = {"loss": loss, "balance": True, "batch_size": 73, "shuffle": False}
    experiment = design((5, "tanh"), output, data=RAW | {"task": "classification"}, training=training)
    run = nnviz.Run(experiment, random.normal(size=(73, 2)), labels)
    row_weights = np.array([[73 / len(counts) / counts[label]] for label in labels])
    value, gradient = twin.gradient(experiment, run.weights, *run.dataset.train, row_weights)
    assert run.data_loss() == pytest.approx(value, rel=2e-5)
    np.testing.assert_allclose(run.lens.next_update().gradient, gradient, rtol=1e-3, atol=1e-6)


def test_balancing_a_regression_is_refused():
    with pytest.raises(nnviz.Error, match=r"training\.balance"):
        nnviz.Run(design((4,), (1,), data={"source": "sine"}, training__balance=True))


@pytest.mark.parametrize("name", HIDDEN_ACTIVATIONS)
def test_each_activation_is_accurate_to_float32(name):
    z = np.concatenate(
        [np.linspace(-30, 30, 801), np.geomspace(1e-20, 1e3, 100), -np.geomspace(1e-20, 1e3, 100), [0]]
    ).astype(np.float32)
    run = nnviz.Run(design((1, name), data=RAW), z, z)
    run.weights = [([[1]], [0])]
    layer = run.lens.trace(*run.dataset.train)[1][0]
    value, slope = (function(z.astype(float)) for function in twin.ACTIVATIONS[name])
    np.testing.assert_allclose(
        layer.a[:, 0], value, rtol=2e-6, atol={"sine": 3e-7, "gelu": 1e-7}.get(name, 1e-30)
    )
    np.testing.assert_allclose(layer.slope[:, 0], slope, atol=2e-6)


@pytest.mark.parametrize("name", choices.ACTIVATIONS)
def test_no_activation_swallows_nan(name):
    run = nnviz.Run(design((2, name), data=RAW), [1.0], [[0.5, 0.5]])
    assert np.isnan(run.forward(np.float32([[np.nan]]))).all()


@pytest.mark.parametrize(("loss", "y"), [("binary_cross_entropy", [[0, 1]]), ("cross_entropy", [[0, 1]])])
def test_cross_entropies_survive_a_saturated_output(loss, y):
    run = nnviz.Run(design((2, choices.REQUIRED_OUTPUT[loss]), data=RAW, training__loss=loss), [1.0], y)
    run.weights = [([[500, -500]], [0, 0])]
    assert run.loss() == {"binary_cross_entropy": 500, "cross_entropy": 1000}[loss]


CONSTANTS = {"momentum": 0.7, "dampening": 0.2, "betas": (0.8, 0.95), "alpha": 0.9, "rho": 0.8, "eps": 1e-3}
CONSTANTS |= {"weight_decay": 0.3, "lr_decay": 0.1, "initial_accumulator_value": 0.2}


@pytest.mark.parametrize("kind", choices.OPTIMIZERS)
def test_each_optimizer_uses_its_own_constants(kind):
    optimizer = {
        "kind": kind,
        "learning_rate": 0.05,
        **{key: CONSTANTS[key] for key in choices.CONSTANTS[kind]},
    }
    run = nnviz.Run(design((5, "tanh"), (1,), data={"source": "sine", "samples": 20}, optimizer=optimizer))
    w = flat(run.weights).astype(float)
    m = 0
    v = 0
    for t in range(1, 15):
        g = twin.gradient(run.experiment, run.weights, *run.dataset.train)[1]
        w, m, v = twin.update(run.experiment.optimizer, t, w, g, m, v)
        run.train(1)
    np.testing.assert_allclose(flat(run.weights), w, atol=5e-6)


def test_dropout_is_inverted_fresh_each_step_and_off_for_predictions(layout):
    hidden = {"units": 500, "activation": "linear", "dropout": 0.3}
    run = nnviz.Run(
        design(hidden, (1,), data=RAW, training__loss="mae", optimizer__learning_rate=0), [1.0], [-1e6]
    )
    run.weights = [(np.ones((1, 500)), np.zeros(500)), (np.ones((500, 1)), [0])]
    masks = []
    for _ in range(40):
        gradient = run.lens.next_update().gradient
        below, above = (gradient[each.weight.span].reshape(each.weight.shape) for each in run.layout.layers)
        assert (below[0] == above[:, 0]).all()  # the same mask forward and back
        masks.append(below[0])
        run.train(1)
    np.testing.assert_allclose(np.unique(masks), [0, 1 / 0.7], rtol=1e-6)
    assert np.mean(np.equal(masks, 0)) == pytest.approx(0.3, abs=0.015)
    assert abs(np.corrcoef(masks) - np.eye(40)).max() < 0.2
    assert run.predict([1.0]) == 500


def test_dropout_does_not_depend_on_the_layout(monkeypatch):
    gradients = []
    for name in ("rows_along_lanes", "units_along_lanes"):
        monkeypatch.setattr(plan, "choose", getattr(plan, name))
        gradients.append(
            np.concatenate([random_run(seed, dropout=0.4).lens.next_update().gradient for seed in range(12)])
        )
    np.testing.assert_allclose(*gradients, atol=1e-4)


def test_shuffling_visits_every_row_once_in_a_new_order_each_epoch(layout):
    run = nnviz.Run(
        design(
            {"units": 1, "init": "zeros"},
            data=RAW,
            training={"loss": "mae", "batch_size": 1},
            optimizer__learning_rate=0,
        ),
        np.ones(5),
        np.arange(5),
    )
    run.train(500)
    epochs = run.history.buckets[:, 2].reshape(100, 5)  # each batch's loss is its row's number
    assert (np.sort(epochs) == np.arange(5)).all()
    assert len(np.unique(epochs, axis=0)) > 55  # of 120 orders
    assert abs(epochs.mean(axis=0) - 2).max() < 0.45


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("flush", ["start", "end"])
def test_the_kernel_stays_inside_its_buffers(flush, layout, monkeypatch):
    """Every buffer gets one of its ends against a page that cannot be touched, so a stray access crashes."""

    def guarded(count):
        pages = -(-4 * count // mmap.PAGESIZE) + 2
        room = np.frombuffer(mmap.mmap(-1, pages * mmap.PAGESIZE), np.uint8)
        for page in (0, pages - 1):
            assert (
                ctypes.CDLL(None).mprotect(
                    ctypes.c_void_p(room.ctypes.data + page * mmap.PAGESIZE), mmap.PAGESIZE, 0
                )
                == 0
            )
        inside = room[mmap.PAGESIZE : -mmap.PAGESIZE].view(np.float32)
        return inside[:count] if flush == "start" else inside[len(inside) - count :]

    def copy(table):
        result = guarded(table.size).reshape(table.shape)
        result[:] = table
        return result

    monkeypatch.setattr(buffers, "aligned", guarded)
    monkeypatch.setattr(network, "carve", lambda sizes: [guarded(size) for size in sizes])
    for seed in range(200):
        if seed < 150:
            run = random_run(seed, dropout=0.1 * (seed % 3), shuffle=bool(seed % 2), clip_norm=1)
        else:
            for chooser, usual in USUAL_PLANS.items():
                monkeypatch.setattr(plan, chooser, usual)
            run = random_conv_run(seed, 0.1 * (seed % 3), optimizer__learning_rate=0, training__batch_size=11)
        expected = run.penalty() if run.layout.has_batch_norm else run.loss()  # its statistics do move
        training = run.experiment.training
        x, y = map(copy, run.dataset.train)
        run._trainer.set_data((x, y), (x, y), (x, y), training.batch_size, training.shuffle)
        run._trainer.set_rules(run.experiment)
        run.train(min(run.steps_per_epoch + 1, 30))
        run.lens.trace(*map(copy, run.lens.sample()))
        assert run.forward(x).shape == y.shape
        # The rate is 0, so nothing may have touched the weights.
        assert (run.penalty() if run.layout.has_batch_norm else run.loss()) == expected


@pytest.mark.parametrize(
    "x", [np.zeros((4, 3), "f4"), np.zeros((4, 2)), np.zeros(4, "f4"), np.zeros((2, 4), "f4").T]
)
def test_wrong_arrays_never_reach_the_kernel(x):
    trainer = nnviz.Run(nnviz.Experiment.load("xor"))._trainer
    for attempt in (
        lambda: trainer.evaluator.forward(x),
        lambda: trainer.set_data(
            (x, np.zeros((4, 1), "f4")), trainer.test.tables, trainer.test.tables, 2, True
        ),
    ):
        with pytest.raises(ValueError, match=r"takes"):
            attempt()


def test_the_presets_tell_their_stories():
    assert trained("parabola").data_loss() < 0.005
    assert trained("xor").data_loss() < 0.005
    assert trained("deep-l2").data_loss() < 0.01
    first_try = trained("xor-first-try")
    dead = nnviz.Run(nnviz.Experiment.load("deep-l2-dead"))
    assert abs(first_try.predict(first_try.dataset.x) - 0.5).max() < 0.05
    assert dead.predict(dead.dataset.x).any()
    for steps in (10, 4990):
        dead.train(steps)
        assert not dead.predict(dead.dataset.x).any()


def test_the_processors_rounding_mode_is_left_as_it_was():
    trained("xor")
    assert np.float32(1e-38) * np.float32(0.01) > 0
