import random
import re

import numpy as np
import pytest

import nnviz
from nnviz.data import design as designs
from nnviz.data import sources
from nnviz.data.edits import with_points
from nnviz.data.notation import Formula
from nnviz.data.symbols import FormulaError
from nnviz.experiment import Data, choices
from nnviz.experiment.sets import DATA_SETS
from tests.helpers import changed, design, trained


@pytest.mark.parametrize("name", DATA_SETS)
def test_every_built_in_set_is_repeatable_and_the_default_design_learns_it(name):
    examples = sources.load(data := Data(source=name))
    assert (examples.x == sources.load(data).x).all()
    assert len(examples.x) == DATA_SETS[name].samples or not DATA_SETS[name].samples
    assert trained(designs.default(data, examples)).score() > 0.85


@pytest.mark.parametrize("name", ["iris", "digits"])
def test_the_default_design_reaches_95_percent_on_the_median_split(name):
    experiment = designs.default(data := Data(source=name), sources.load(data))
    assert (
        np.median([trained(changed(experiment, data__seed=seed)).score(test=True) for seed in range(10)])
        >= 0.95
    )


def test_playgrounds_sets_have_their_shapes():
    circle, quadrants, plane, cones = (
        sources.load(Data(source=name)) for name in ("circle", "quadrants", "plane", "cones")
    )
    assert ((np.hypot(*circle.x.T) < 2.5) == circle.y[:, 0]).all()
    assert ((quadrants.x.prod(axis=1) > 0) == quadrants.y[:, 0]).all()
    assert abs(quadrants.x).min() >= 0.3
    np.testing.assert_allclose(plane.y[:, 0], plane.x.sum(axis=1) / 10)
    assert [
        np.sign(cones.y[np.hypot(*(cones.x - top).T).argmin(), 0])
        for top in ((-4, 2.5), (0, 2.5), (-4, -2.5))
    ] == [1, -1, -1]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sin(3*x) + x^2", np.sin(6) + 4),
        ("x*y", 6),
        ("-x^2", -4),
        ("2^3^2", 512),
        (" max(x, y) − x²", -1),
        ("e + π", np.e + np.pi),
        ("7 % x", 1),
        ("2x^2 + 3xy", 26),
        ("f(x) = 2(x + 1)(x - 1)", 6),
        ("y = -x^2", -4),
        ("Y=3X+2", 8),
        ("z = x^2y", 12),
        ("2e3 + 2e - x1 x2", 2000 + 2 * np.e - 6),
        ("sin 2x cos x + 1", np.sin(4) * np.cos(2) + 1),
        ("sin2πx/4 + sinh x", np.sinh(2)),
        ("sin²x + cos^2 x", 1),
        ("sin x^2 - sin(x)^2", np.sin(4) - np.sin(2) ** 2),
        ("e^-x", np.exp(-2)),
        ("|x - y| + 2|1 - |y||", 5),
        ("√x√x", 2),
    ],
)
def test_formulas(text, value):
    assert Formula(text)(np.array([[2.0, 3.0]])) == pytest.approx([value])


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("x^2 + sinn(x)", 6, "Did you mean 'sin'"),
        ("sin(x", 3, "brackets"),
        ("x + sin", 4, "needs a value"),
        ("max(x)", 0, "two values"),
        ("__import__('os')", 0, "unknown"),
        ("x.real", 1, "cannot be part"),
        ("1 + [x]", 4, "cannot be part"),
        ("x^2 + y^2 = 1", 10, "use <"),
        ("x 2", 2, "missing"),
        ("2x +", 4, "missing"),
        ("1/2x", 3, "two ways"),
        ("e^2x", 3, "two ways"),
        ("sin^-1 x", 4, "asin"),
        ("0,5x", 1, "with a point"),
        ("y = x + y", 8, "both sides"),
        ("(" * 999, 0, "too deeply"),
    ],
)
def test_a_mistake_in_a_formula_is_pointed_at(text, position, words):
    with pytest.raises(FormulaError, match=words) as mistake:
        Formula(text)
    assert mistake.value.position == position


@pytest.mark.parametrize("text", ["log(x)", "9^9^9^9", "1/(x - x)"])
def test_a_formula_without_a_value_says_where(text):
    with pytest.raises(nnviz.Error, match="no usable value at x = -1"):
        sources.load(Data(formula=text))


def test_the_split_keeps_class_shares_and_only_training_rows_set_the_scaling():
    x = np.arange(200.0) ** 2
    y = np.repeat(["a", "b", "c"], [120, 70, 10])
    dataset = nnviz.Run(design((3, "softmax")), x, y).dataset
    assert dataset.test[1].sum(axis=0).tolist() == [24, 14, 2]
    np.testing.assert_allclose([dataset.train[0].mean(), dataset.train[0].std()], [0, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("output", "loss", "expected"),
    [
        ((1, "sigmoid"), "mse", [[0], [1]]),
        ((1, "tanh"), "mse", [[-1], [1]]),
        ((1,), "hinge", [[-1], [1]]),
        ((2, "softmax"), "mse", [[1, 0], [0, 1]]),
    ],
)
def test_labels_are_encoded_to_suit_the_output(output, loss, expected):
    assert (
        nnviz.Run(design(output, training__loss=loss, data__test_fraction=0), [1, 2], ["no", "yes"])
        .dataset.train[1]
        .tolist()
        == expected
    )


def test_predictions_are_in_the_users_units_and_a_constant_column_is_harmless():
    x = np.column_stack([1.7e9 + np.arange(100), np.full(100, 0.1)])
    y = np.column_stack([5000 + 3 * np.arange(100), np.arange(100) > 50])
    run = trained(design((2,), optimizer__learning_rate=0.02), x=x, y=y)
    np.testing.assert_allclose(run.predict(x)[:, 0], y[:, 0], atol=0.5)
    assert set(run.dataset.train[1][:, 1]) == {0, 1}  # never scaled


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        ([1, np.nan], [1, 2], "'x' is nan in row 2"),
        ([1, 2], [1, 1e39], "finite numbers"),
        ([1, 2, 3], [1, 2], "3 rows of inputs but 2"),
        ([], [], "no rows"),
        ([[1], [1, 2]], [1, 2], "same length"),
        (["a", "b"], [1, 2], "should hold numbers"),
        ([1, 2], [[1, 2], [3, 4]], "output layer has 1 unit"),
        (np.zeros(101), np.arange(101).astype(str), "limit is 100"),
        (np.broadcast_to(0.0, (1_000_001, 1)), np.broadcast_to(0.0, 1_000_001), "limit is 1,000,000"),
    ],
)
def test_bad_arrays_are_refused(x, y, words):
    with pytest.raises(nnviz.Error, match=words):
        nnviz.Run(design((1,)), x, y)


def test_drawing_keeps_the_scaling_and_the_other_rows_split():
    run = nnviz.Run(design((1,), data={"source": "x-sin-x"}))
    before = run.dataset
    edits = None
    for changes in ({999: (50, 50), 1000: (60, 60)}, {0: None, 5: (1, 2)}, {300: None}):
        edits = with_points(edits, 300, changes)
    run.change(changed(run.experiment, data__edits=edits))
    after = run.dataset
    assert (after.x[[4, -1], 0].tolist(), len(after.x)) == ([1, 60], 300)
    assert (after.is_test[:-1] == before.is_test[1:]).all()
    assert after.encoder.input_scaling == before.encoder.input_scaling


@pytest.mark.parametrize("loss", choices.LOSSES)
@pytest.mark.parametrize("name", ["sine", "circle", "three-blobs"])
def test_a_design_follows_new_data_and_a_new_loss(name, loss):
    old = sources.load(Data(source="parabola"))
    new = sources.load(Data(source=name))
    experiment = designs.with_loss(
        designs.adapted(changed("parabola"), Data(source=name), old, new), loss, new
    )
    assert (nnviz.Run(experiment).experiment.training.loss, experiment.layers[0].units) == (loss, 10)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("x^2 + y^2 < 0.5", lambda x, y: x**2 + y**2 < 0.5),
        ("0.2 < |x| + |y| ≤ 0.9", lambda x, y: (abs(x) + abs(y) > 0.2) & (abs(x) + abs(y) <= 0.9)),
        ("floor(2y) >= floor(2x)", lambda x, y: np.floor(2 * y) >= np.floor(2 * x)),
    ],
)
def test_an_inequality_makes_two_classes(text, holds):
    examples = sources.load(Data(formula=text))
    assert examples.classes == ("no", "yes") and (examples.y[:, 0] == holds(*examples.x.T)).all()


def test_an_inequality_with_one_side_is_refused():
    with pytest.raises(nnviz.Error, match="holds everywhere"):
        sources.load(Data(formula="x^2 + y^2 < 5"))


def test_what_python_would_accept_means_the_same():
    chance = random.Random(0)

    def expression(depth):
        if not depth:
            return chance.choice(["x", "y", "2", "0.5", "pi", "1e-1"])
        shape = chance.choice(
            ["{} + {}", "{}-{}", "{}*{}", "{}/{}", "{}%{}", "{}**{}", "-{}", "({})", "sin({})", "max({}, {})"]
        )
        return shape.format(expression(depth - 1), expression(chance.randrange(depth)))

    numbers = {"x": np.float64(0.7), "y": np.float64(1.3), "pi": np.pi, "sin": np.sin, "max": np.maximum}
    for _ in range(500):
        text = expression(4)
        with np.errstate(all="ignore"):
            expected = eval(re.sub(r"\b(2|0\.5|1e-1)\b", r"f(\1)", text), numbers | {"f": np.float64})
        np.testing.assert_allclose(Formula(text)(np.array([[0.7, 1.3]])), expected, rtol=1e-9, err_msg=text)
