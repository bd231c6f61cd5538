import numpy as np
import pytest

import nnviz
from nnviz.analysis import sweep
from nnviz.analysis.diagnosis import SteadyDiagnosis
from nnviz.experiment.text import PRESETS
from tests.helpers import changed, design, trained

SEEDS = range(20)
XOR = {"source": "xor"}
PARABOLA = {"source": "parabola"}
IN_THOUSANDS = {"formula": "(x / 1000)^2", "range": [-1000, 1000], "standardize": False}

# A design with just that fault, and the recipe paths that its fix may touch.
FAULTS = {
    "diverged": (changed("parabola", optimizer__learning_rate=3), ["optimizer.learning_rate"]),
    "single_softmax": (design((8, "tanh"), (1, "softmax"), data=XOR), ["layers.1.activation"]),
    "dead_output": (
        design((8,), {"units": 1, "activation": "relu", "bias_init": -20}, data={"source": "noisy-sum"}),
        ["layers.1.activation"],
    ),
    "dead_units": (
        design({"units": 16, "bias_init": -4}, (1,), data=PARABOLA),
        ["layers.0.bias_init"],
    ),
    "unreachable_targets": (design((8, "tanh"), (1, "sigmoid"), data=PARABOLA), ["layers.1.activation"]),
    "no_nonlinearity": (design((8, "linear"), (1,), data=XOR), ["layers.0.activation"]),
    "symmetric_units": (
        design({"units": 8, "activation": "tanh", "init": "zeros"}, {"units": 1, "init": "zeros"}, data=XOR),
        ["layers.0.init", "layers.1.init"],
    ),
    "vanishing_gradients": (
        design(*[(8, "sigmoid")] * 6, (1,), data=PARABOLA, optimizer={"kind": "sgd", "learning_rate": 0.1}),
        [f"layers.{index}.activation" for index in range(6)],
    ),
    "over_regularized": (design((16,), (1,), data=PARABOLA, training__l2=0.5), ["training.l2"]),
    "unscaled_inputs": (
        design((16, "tanh"), (1,), data=IN_THOUSANDS, training__steps=500),
        ["data.standardize"],
    ),
    "overfitting": (
        design(
            (48,),
            (48,),
            (1, "sigmoid"),
            data={"source": "moons", "samples": 160, "noise": 0.3, "test_fraction": 0.7},
            training={"loss": "binary_cross_entropy", "steps": 1000},
        ),
        ["training.l2"],
    ),
    "too_few_units": (design((1, "tanh"), (1,), data=XOR, training__steps=5000), ["layers.0.units"]),
    "rate_too_low": (
        design((16,), (1,), data=PARABOLA, optimizer__learning_rate=1e-6),
        ["optimizer.learning_rate"],
    ),
    "plateau": (
        design((16, "tanh"), (1,), data=PARABOLA, optimizer={"kind": "rmsprop", "learning_rate": 1}),
        ["optimizer.learning_rate"],
    ),
}


def error(run):
    """The test loss of a classification that has one; else the squared error in the data's own units."""
    if run.diverged or (run.dataset.examples.classes and run.test_loss()):
        return np.inf if run.diverged else run.test_loss()
    return np.square(run.predict(run.dataset.x) - run.dataset.y).mean()


@pytest.mark.parametrize("code", FAULTS)
def test_a_real_run_triggers_the_finding_and_its_fix_helps(code):
    faulty, touched = FAULTS[code]
    helped = 0
    for seed in SEEDS:
        run = trained(changed(faulty, seed=seed))
        if (found := run.diagnose()) and found[0].code == code:
            assert list(sweep.differences([run.experiment, found[0].fix])) == touched
            helped += error(trained(found[0].fix)) < 0.8 * error(run)
    assert helped >= 0.8 * len(SEEDS)


@pytest.mark.parametrize(
    "code", ["single_softmax", "unreachable_targets", "no_nonlinearity", "symmetric_units", "unscaled_inputs"]
)
def test_faults_of_design_show_before_training(code):
    assert nnviz.Run(FAULTS[code][0]).diagnose()[0].code == code


@pytest.mark.parametrize(
    ("experiment", "cause"),
    [
        (changed("parabola", training__l2=25), "over_regularized"),
        (changed("parabola", data=IN_THOUSANDS), "unscaled_inputs"),
    ],
)
def test_a_divergence_is_traced_to_its_cause(experiment, cause):
    found = trained(experiment).diagnose()
    assert [finding.code for finding in found] == [cause, "diverged"] and not trained(found[0].fix).diverged


@pytest.mark.parametrize(
    ("data", "rate", "action"), [(XOR, 0.01, "Use SiLU"), (PARABOLA, 0.5, "Lower the rate")]
)
def test_the_fix_for_dead_units_suits_what_killed_them(data, rate, action):
    experiment = design((3,), (1,), data=data, optimizer__learning_rate=rate)
    runs = [trained(changed(experiment, seed=seed)) for seed in range(100)]
    fixed = [(run, f[0].fix) for run in runs if (f := run.diagnose()) and f[0].action.startswith(action)]
    assert len(fixed) >= 20 and np.mean([error(trained(fix)) < 0.8 * error(run) for run, fix in fixed]) > 0.8


def test_a_fair_fit_to_a_few_noisy_rows_is_not_told_to_grow():
    data = {"source": "sine", "samples": 30, "noise": 0.4, "test_fraction": 0.5}
    for seed in range(5):
        assert {f.code for f in trained(design((64,), (64,), (1,), data=data, seed=seed)).diagnose()} <= {
            "overfitting"
        }


def test_the_failing_presets_get_their_findings():
    assert trained("deep-l2-dead").diagnose()[0].code == "dead_output"
    assert trained("xor-first-try").diagnose()[0].code in ("too_few_units", "dead_units")


@pytest.mark.parametrize("preset", ["deep-l2-dead", "xor-first-try"])
def test_at_most_four_fixes_end_in_a_network_that_learns(preset):
    learnt = 0
    for seed in range(100):
        run = trained(changed(preset, seed=seed))
        for _ in range(4):
            if (found := run.diagnose()) and found[0].fix:
                run = trained(found[0].fix)
        learnt += run.data_loss() < 0.01
    assert learnt >= 90


def test_runs_that_end_well_show_no_finding_on_the_way():
    well = 0
    bothered = 0
    for preset in PRESETS:
        for seed in range(100):
            run = trained(changed(preset, seed=seed))
            if not run.diverged and run.data_loss() < 0.01:
                steps = (0, 10, 100, 300, 700, run.step)
                well = well + 1
                bothered += any(run.seek(step) or run.diagnose() for step in steps)
    assert well > 150 and bothered < 0.02 * well


def test_a_finding_must_hold_for_a_while_before_it_shows(monkeypatch):
    monkeypatch.setattr(SteadyDiagnosis, "INTERVAL", -1)
    run = nnviz.Run(changed("deep-l2-dead"))
    steady = SteadyDiagnosis()
    before = steady(run, playing=True)
    run.train(100)
    shown = [steady(run, playing=True) for _ in range(SteadyDiagnosis.PATIENCE)]
    assert shown[:-1] == [before] * 2 and shown[-1][0].code == "dead_output" and shown[-1] != before


def test_a_schedule_that_has_run_out_is_named():
    recipe = {"schedule.kind": "cosine", "schedule.period": 5, "training.steps": 5}
    run = nnviz.Run(nnviz.Experiment.load("parabola").changed(recipe))
    run.train(1000)
    (finding,) = run.diagnose()
    assert finding.code == "rate_too_low" and "schedule" in finding.message
    run.change(finding.fix)
    run.train(1000)
    assert run.loss() < 0.01
