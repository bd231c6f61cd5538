import itertools
import re

import numpy as np
import pytest

import nnviz
from nnviz.analysis import landscape, path, probes, step_through
from nnviz.experiment import choices
from nnviz.experiment.layout import Place
from nnviz.kernel.buffers import Stop
from tests.helpers import changed, design, eventful_run, flat, same_weights, trained
from tests.kernel import twin


def last_numbers(lines, start):
    return [float(line.split("= ")[-1].replace("−", "-")) for line in lines if line.startswith(start)]


def test_step_through_shows_the_kernels_own_gradients():
    run = trained(design((3, "tanh"), (2, "elu"), (1, "sigmoid"), data={"source": "xor"}, training__steps=20))
    x, y = (table[2:3] for table in run.dataset.train)
    loss, expected = twin.gradient(run.experiment, run.weights, x, y)
    titles = [stage.title for stage in step_through.stages(3)]
    shown = []
    for layer, units in ((1, 3), (2, 2), (3, 1)):
        stage = titles.index(f"Backward: layer {layer}")
        by_unit = [step_through.working(run, 2, stage, unit).lines for unit in range(units)]
        weights = [last_numbers(lines, "∂L/∂w") for lines in by_unit]
        shown.append((np.array(weights).T, np.array([last_numbers(lines, "∂L/∂b") for lines in by_unit])))
    np.testing.assert_allclose(flat(shown), expected, rtol=1e-3, atol=1e-9)
    assert last_numbers(step_through.working(run, 2, 4).lines, "L") == [pytest.approx(loss, rel=1e-3)]
    assert last_numbers(step_through.working(run, 2, 3).lines, "a") == [
        pytest.approx(run.predict(x).item(), 1e-3)
    ]


@pytest.mark.parametrize("bias", choices.BIAS_MODES)
def test_finite_differences_agree_for_every_parameter_and_every_update_is_listed(bias):
    hidden = {"units": 3, "activation": "tanh", "bias": bias}
    run = trained(design(hidden, (1, "sigmoid"), data={"source": "xor"}, training__steps=20))
    before = flat(run.weights).tobytes()
    for stage, unit, source in itertools.product((4, 5), range(3), range(4)):
        (check,) = (
            line for line in step_through.working(run, 1, stage, unit, source).lines if "Check" in line
        )
        estimate, gradient = re.findall(r"(?:=|gives) ([-\d.e]+)", check.replace("−", "-"))
        assert float(estimate) == pytest.approx(float(gradient), rel=2e-3, abs=1e-5)
    assert flat(run.weights).tobytes() == before
    assert len(step_through.working(run, 0, 6).lines) == run.layout.parameter_count


def test_every_activation_and_loss_has_its_derivative_written_out():
    assert {*choices.SLOPES, "softmax"} == set(choices.ACTIVATIONS)
    assert set(choices.LOSS_SLOPES) == set(choices.LOSSES)


def test_the_previewed_update_is_the_one_that_happens_and_looking_changes_nothing():
    run, _ = eventful_run()
    untouched, _ = eventful_run()
    for stage in range(len(step_through.stages(3))):
        assert step_through.working(run, 5, stage).lines
    probes.network(run, gradients=True)
    probes.distributions(run)
    probes.warp(run, 0)
    run.diagnose()
    update = run.lens.next_update()
    run.train(1)
    assert (update.after == flat(run.weights)).all()
    run.train(99)
    untouched.train(100)
    assert same_weights(run, untouched)


def test_the_pieces_add_up_to_the_curve_in_the_users_units():
    run = trained(design((6,), (1,), data={"source": "x-sin-x"}))
    field = probes.field(run, pieces=True)
    np.testing.assert_allclose(field.pieces.sum(axis=1), field.values[:, 0], atol=1e-4)


def test_dead_neurons_are_marked():
    _, _, layers = probes.network(trained("deep-l2-dead"), gradients=False)
    assert layers[-1].dead.tolist() == [True] and not layers[0].dead.all()


def test_the_gradients_history_ends_at_the_present_gradient():
    run = trained("parabola")
    steps, sizes, *_ = path.course(run.state(), Stop())
    now = [np.sqrt(np.mean(layer.weight_gradient**2)) for layer in run.lens.trace(*run.lens.sample(256))[1]]
    assert (steps[0], steps[-1]) == (0, 1000) and sizes[-1] == pytest.approx(now, rel=1e-4)


@pytest.mark.parametrize("places", [None, (Place(0, "weight", 3, 1), Place(1, "bias", 0))])
def test_the_landscape_is_the_real_loss(places):
    run = trained("xor")
    first, *_, found = landscape.survey(run.state(), Stop(), places, size=32)
    assert first.done < found.done == 1 and np.isfinite(found.losses).all()
    assert found.locate(run) == pytest.approx(found.path[-1], abs=1e-4)
    assert found.explained is None if places else 0.9 < found.explained <= 1
    run.assign((found.origin + [found.across[5], found.up[21]] @ found.axes).astype(np.float32))
    assert found.losses[21, 5] == pytest.approx(run.loss(), rel=1e-4)


def test_a_run_that_has_not_moved_has_no_main_directions():
    with pytest.raises(nnviz.Error, match="not moved"):
        next(landscape.survey(nnviz.Run(changed("xor")).state(), Stop()))
