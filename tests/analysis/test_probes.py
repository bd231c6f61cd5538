"""The values that the views draw, against plain NumPy."""

import numpy as np
import pytest

import nnviz
from nnviz.analysis import probes
from nnviz.experiment.layout import Place
from nnviz.storage import opening
from tests.helpers import design, flat, trained
from tests.kernel import twin


@pytest.fixture
def run():
    data = {"source": "moons", "samples": 50, "standardize": True}
    return trained(design((3, "tanh"), (1,), data=data, training={"steps": 20, "l2": 0.1}))


def test_the_diagram_gets_the_weights_or_their_gradients(run):
    def matrices(gradients):
        return np.concatenate([layer.matrix.ravel() for layer in probes.network(run, gradients).layers])

    assert (matrices(gradients=False) == flat(run.weights)).all()
    expected = twin.gradient(run.experiment, run.weights, *run.dataset.train)[1]
    np.testing.assert_allclose(matrices(gradients=True), expected, rtol=1e-4, atol=1e-7)


def test_a_thinned_matrix_knows_which_values_it_has():
    run = nnviz.Run(design((300,), (200,), (1,), data={"source": "xor"}, layers__1__bias_init="normal"))
    picture = probes.network(run, gradients=False).layers[1]
    w, b = run.weights[1]
    assert picture.matrix.shape == (129, 128)
    assert picture.value(Place(1, "weight", unit=199, input=2)) == w[2, 199]
    assert picture.value(Place(1, "bias", unit=199)) == b[199]
    assert picture.value(Place(1, "weight", unit=199, input=1)) is None


def test_the_field_is_the_prediction_with_the_first_input_across(run):
    fit = probes.small_fit(run)
    (left, right), (bottom, top) = probes.bounds(run.dataset.examples.x)
    corners = [fit.outputs[0, 0], fit.outputs[0, -1], fit.outputs[-1, 0]]
    np.testing.assert_allclose(
        corners, run.predict([[left, bottom], [right, bottom], [left, top]]), rtol=1e-5
    )


def test_a_neurons_field_and_picture_are_its_activation(run):
    w, b = run.weights[0]

    def activation(side):
        return np.tanh(run.dataset.encoder.encode_inputs(probes.lattice(run.dataset, side)) @ w + b)[:, 2]

    np.testing.assert_allclose(probes.field(run, (0, 2), side=9).values[:, 0], activation(9), atol=1e-6)
    picture = probes.network(run, gradients=False).layers[0].pictures[2]
    np.testing.assert_allclose(picture.ravel(), activation(probes.PICTURE), atol=1e-6)


def test_the_distributions_are_of_weights_activations_and_gradients_in_that_order(run):
    w, b = run.weights[0]
    x, y = run.dataset.train
    gradient = twin.gradient(run.experiment, run.weights, x, y)[1][: w.size]
    for found, values in zip(probes.distributions(run)[0], (w, np.tanh(x @ w + b), gradient), strict=True):
        assert (found.low, found.high) == pytest.approx((values.min(), values.max()), rel=1e-4)
        assert found.counts.sum() == values.size


def test_the_confusion_matrix_has_the_actual_class_down():
    run = nnviz.Run(opening.load("iris").content.experiment)
    run.tensors = {"layers.2.bias": [0, 0, 1000]}  # so it always answers with the third class
    counts = probes.confusion(run.dataset, probes.answers(run, test_only=True))
    assert counts.tolist() == [[0, 0, 10]] * 3


def test_a_two_unit_layer_warps_the_points_to_its_activations():
    run = trained(design((2, "tanh"), (1,), data={"source": "xor"}, training__steps=20))
    w, b = run.weights[0]
    warp = probes.warp(run, 0)
    np.testing.assert_allclose(warp.points, np.tanh(run.dataset.x @ w + b), atol=1e-6)
    assert not warp.projected


def test_only_data_with_an_images_shape_gets_templates():
    digits = nnviz.Run(opening.load("digits").content.experiment)
    template = probes.network(digits, gradients=False).layers[0].pictures[5]
    assert (template[::-1].ravel() == digits.weights[0][0][:, 5]).all()
    table = nnviz.Run(design((4,), (1,)), digits.dataset.x, digits.dataset.y)
    assert probes.network(table, gradients=False).layers[0].pictures.ndim == 2
