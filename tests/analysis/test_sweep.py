import numpy as np
import pytest

import nnviz
from nnviz.analysis import race, sweep
from nnviz.errors import Cancelled
from nnviz.kernel.buffers import Stop
from tests.helpers import changed, design, flat, trained


def outcomes(experiment, trials, **options):
    return list(sweep.train_all(trials, experiment, nnviz.Run(experiment).dataset, **options))


@pytest.mark.parametrize("threads", [1, 3])
def test_swept_rewound_and_straight_runs_have_identical_weights(threads):
    base = design(
        {"units": 9, "dropout": 0.1},
        (1,),
        data={"source": "moons"},
        training={"batch_size": 16, "steps": 300},
    )
    trials = sweep.grid(base, {"layers.0.units": [3, 9], "data.noise": [0.1, 0.3]}, seeds=2)
    for outcome in outcomes(base, trials, keep=lambda run: flat(run.weights), threads=threads):
        straight = trained(outcome.trial.experiment)
        rewound = trained(outcome.trial.experiment)
        rewound.train(1000)
        rewound.seek(17)
        rewound.seek(300)
        assert outcome.kept.tobytes() == flat(straight.weights).tobytes() == flat(rewound.weights).tobytes()


@pytest.mark.parametrize(("units", "share"), [(16, 0.75), (2, 0.2)])
def test_how_often_xor_is_solved(units, share):
    experiment = changed("xor", layers__0__units=units)
    solved = sum(
        outcome.data_loss < 0.01 for outcome in outcomes(experiment, sweep.grid(experiment, {}, 1000))
    )
    low, high = sweep.wilson_interval(solved, 1000)
    assert low < share < high


def test_wilsons_interval_matches_a_published_case():
    assert sweep.wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe, 1998


@pytest.mark.parametrize("what", ["optimizers", "activations"])
def test_a_race_starts_everyone_from_the_same_weights(what):
    experiment = design((8,), (1,), data={"source": "xor"}, training__steps=0)
    start = nnviz.Run(experiment).parameters
    results = outcomes(experiment, race.entrants(experiment, start, what), keep=lambda run: flat(run.weights))
    assert len(results) >= 6 and all((outcome.kept == start).all() for outcome in results)


def test_a_race_ranks_rates_whose_losses_go_below_zero():
    training = {"loss": "binary_cross_entropy", "steps": 300}
    experiment = design((8,), (1, "sigmoid"), data={"source": "parabola"}, training=training)
    trials = [
        sweep.Trial({}, experiment.changed({"optimizer.learning_rate": rate}), name="adam")
        for rate in (0, 0.1)
    ]
    (best,) = race.at_their_best(outcomes(experiment, trials), lambda: None)
    assert best.trial is trials[1] and best.data_loss < 0


def test_a_sweep_can_be_cancelled():
    experiment = changed("xor")
    stop = Stop()
    results = sweep.train_all(
        sweep.grid(experiment, {}, 5000), experiment, nnviz.Run(experiment).dataset, stop
    )
    next(results)
    stop.set()
    with pytest.raises(Cancelled):
        list(results)


def test_only_the_settings_that_differ_are_listed():
    runs = [changed("xor"), changed("xor", title="Other", layers__0__units=2)]
    assert sweep.differences(runs) == {"layers.0.units": [16, 2]}


def test_a_run_that_is_used_again_gives_what_a_new_one_would():
    """Some of these seeds diverge, and leave NaN wherever they can."""
    hidden = {"units": 5, "init": "normal", "init_scale": 1.5, "dropout": 0.1}
    experiment = design(
        hidden | {"activation": "linear"},
        hidden | {"residual": True},
        (1, "linear"),
        data={"source": "sine", "samples": 40},
        training={"batch_size": 7, "steps": 3},
        optimizer={"kind": "momentum", "learning_rate": 0.03},
    )
    for each in (
        experiment,
        experiment.changed({"layers.1.norm": "batch", "training.steps": 20}),
        experiment.changed({"training.steps": 200}),
    ):
        trials = sweep.grid(each, {}, 12)
        found = list(
            sweep.train_all(trials, each, nnviz.Run(each).dataset, keep=lambda run: run.parameters, threads=1)
        )
        for outcome in found:
            new = trained(outcome.trial.experiment)
            np.testing.assert_array_equal(outcome.curve, new.history.curve)
            assert outcome.diverged == new.diverged
            assert outcome.diverged or (outcome.kept == new.parameters).all()
    assert 0 < sum(each.diverged for each in found) < 12
