import contextlib
import os

import numpy as np
import pytest

import nnviz
from nnviz.analysis import sweep
from nnviz.analysis.advice import SteadyConcern, advise, concern, first_advice, is_of_concern
from nnviz.analysis.yardstick import PASS, Yardstick
from nnviz.experiment.text import PRESETS
from nnviz.storage import opening
from tests.helpers import FIXTURES, changed, design, trained

XOR = {"source": "xor"}
PARABOLA = {"source": "parabola"}
IN_THOUSANDS = {"formula": "(x / 1000)^2", "range": [-1000, 1000], "standardize": False}

# A design with just that fault.
FAULTS = {
    "diverged": changed("parabola", optimizer__learning_rate=3),
    "single_softmax": design((8, "tanh"), (1, "softmax"), data=XOR),
    "dead_output": design(
        (8,), {"units": 1, "activation": "relu", "bias_init": -20}, data={"source": "noisy-sum"}
    ),
    "dead_units": design({"units": 16, "bias_init": -4}, (1,), data=PARABOLA),
    "unreachable_targets": design((8, "tanh"), (1, "sigmoid"), data=PARABOLA),
    "no_nonlinearity": design((8, "linear"), (1,), data=XOR),
    "symmetric_units": design(
        {"units": 8, "activation": "tanh", "init": "zeros"}, {"units": 1, "init": "zeros"}, data=XOR
    ),
    "vanishing_gradients": design(
        *[(8, "sigmoid")] * 6, (1,), data=PARABOLA, optimizer={"kind": "sgd", "learning_rate": 0.1}
    ),
    "over_regularized": design((16,), (1,), data=PARABOLA, training__l2=0.5),
    "unscaled_inputs": design((16, "tanh"), (1,), data=IN_THOUSANDS, training__steps=500),
    "too_few_units": design((1, "tanh"), (1,), data=XOR, training__steps=5000),
    "rate_too_low": design((16,), (1,), data=PARABOLA, optimizer__learning_rate=1e-6),
    "rate_too_high": design(
        (16, "tanh"), (1,), data=PARABOLA, optimizer={"kind": "rmsprop", "learning_rate": 1}
    ),
}
MEMORIZER = design(
    (48,),
    (48,),
    (1, "sigmoid"),
    data={"source": "moons", "samples": 160, "noise": 0.3, "test_fraction": 0.7},
    training={"loss": "binary_cross_entropy", "steps": 1000},
)


def case(name):
    return opening.load(str(FIXTURES / "advice" / name)).content.experiment


def score(run):
    return -np.inf if run.diverged else Yardstick.of(run.dataset).score(run, run.dataset.train)


def following_the_advice(experiment):
    """Each run on the way, for at most four fixes."""
    runs = [trained(experiment)]
    while len(runs) < 5 and (found := runs[-1].diagnose()) and found[0].fix:
        runs.append(trained(found[0].fix))
    return runs


@pytest.mark.parametrize("code", FAULTS)
@pytest.mark.parametrize("seed", [0, 1])
def test_a_real_run_gets_its_finding_and_the_fix_cures_it(code, seed):
    run = trained(changed(FAULTS[code], seed=seed))
    finding = run.diagnose()[0]
    assert finding.code == code and "seed" in finding.outcome
    assert score(run) < PASS <= score(trained(finding.fix))


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("xor-left-slow.toml", {"needs_more_steps", "rate_too_low"}),
        ("worse-than-the-mean.toml", {"rate_too_high"}),
        ("heavy-dropout.toml", {"too_much_dropout"}),
        ("huge-targets.toml", {"unscaled_targets"}),
        ("sorted-no-shuffle.toml", {"unshuffled"}),
        ("tags-softmax.toml", {"exclusive_outputs"}),
        ("unreachable-unnamed.toml", {"unreachable_targets"}),
        ("rare-class.csv", {"majority_class"}),
    ],
)
def test_a_hard_case_is_named_and_helped(name, codes):
    run = trained(case(name))
    finding = run.diagnose()[0]
    assert finding.code in codes and score(trained(finding.fix)) > score(run) + 0.1


@pytest.mark.parametrize("name", ["spiral-too-small", "penalty-unnamed", "rate-up-and-down", "many-waves"])
def test_each_fix_raises_the_score_until_it_passes(name):
    scores = [score(run) for run in following_the_advice(case(f"{name}.toml"))]
    assert scores == sorted(set(scores)) and scores[-1] >= PASS


def test_luck_is_told_from_design_with_the_odds():
    run = trained(case("xor-unlucky.toml"))
    finding = run.diagnose()[0]
    others = [seed for seed in range(51) if seed != run.experiment.seed][:50]
    passed = sum(trained(changed(run.experiment, seed=seed)).score() == 1 for seed in others)
    assert finding.code == "unlucky_start" and f"{passed} of 50 other seeds" in finding.message
    assert list(sweep.differences([run.experiment, finding.fix])) == ["seed"]
    assert trained(finding.fix).score() == 1
    assert trained(case("or-is-solved.toml")).diagnose() == []


def test_the_evidence_is_what_those_seeds_do():
    run = trained(changed(FAULTS["too_few_units"], seed=0))
    finding = run.diagnose()[0]
    passed = sum(score(trained(changed(finding.fix, seed=seed))) >= PASS for seed in range(20))
    assert f"{passed} of 20 seeds reach 90% accuracy; without that, none did" in finding.outcome


def test_a_fix_for_xor_works_from_most_seeds_that_were_never_tried():
    fix = trained("xor-first-try").diagnose()[0].fix
    assert sum(trained(changed(fix, seed=seed)).score() == 1 for seed in range(100, 200)) >= 60


def test_where_nothing_helps_it_says_what_was_tried():
    (finding,) = trained(case("even-or-odd.csv")).diagnose()
    assert finding.code == "no_signal" and finding.fix is None
    assert all(subject in finding.message for subject in ("the rate", "the width", "the steps"))


def test_memorizing_is_curbed_on_held_out_rows():
    run = trained(MEMORIZER)
    advice = first_advice(run)
    assert advice.held_out and advice.findings[0].code == "overfitting"
    assert trained(advice.findings[0].fix).test_loss() < 0.8 * run.test_loss()


def test_the_test_rows_never_choose_a_fix():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 2))
    y = x[:, 0] * x[:, 1] + 0.1 * random.normal(size=200)
    experiment = design((16, "linear"), (1,), data__test_fraction=0.3)
    run = trained(experiment, x=x, y=y)
    spoilt = trained(experiment, x=x, y=np.where(run.dataset.is_test, random.normal(size=200), y))
    scores = [[(each.action, each.score) for each in list(advise(one))[-1].attempts] for one in (run, spoilt)]
    assert run.test_loss() != spoilt.test_loss() and len(scores[0]) > 10
    assert scores[0] == scores[1] and run.diagnose()[0].action == spoilt.diagnose()[0].action


def test_advice_repeats_on_any_number_of_cores_and_leaves_the_run_alone(monkeypatch):
    run = trained(case("spiral-too-small.toml"))
    before = (run.step, run.parameters.tobytes())
    found = []
    for cores in (1, 5):
        monkeypatch.setattr(os, "process_cpu_count", lambda cores=cores: cores)
        found.append(run.diagnose())
    assert found[0] == found[1] and before == (run.step, run.parameters.tobytes())


def test_each_attempt_is_what_a_click_would_give():
    *_, advice = advise(trained(FAULTS["no_nonlinearity"]))
    assert advice.attempts[0].action == "As it is" and len(advice.attempts) > 10
    assert [each.score for each in advice.attempts] == [
        score(trained(each.experiment)) for each in advice.attempts
    ]


def test_a_network_too_big_for_the_budget_gets_observations_until_trials_are_asked_for(monkeypatch):
    monkeypatch.setattr(concern, "DEAREST_RUN", 1)
    run = trained(FAULTS["no_nonlinearity"])
    advice = first_advice(run)
    assert advice.can_try and advice.findings[0].fix is None and "cannot bend" in advice.findings[0].message
    assert run.diagnose(trials=True)[0].fix


def test_a_late_collapse_is_noticed():
    run = trained(design((16, "tanh"), (1,), data=PARABOLA, training__steps=1000))
    assert run.diagnose() == []
    run.change(changed(run.experiment, optimizer__learning_rate=3))
    with contextlib.suppress(nnviz.Diverged):
        run.train(200)
    finding = run.diagnose()[0]
    assert "and then rose" in finding.message and score(trained(finding.fix)) >= PASS


@pytest.mark.parametrize(
    "code", ["single_softmax", "unreachable_targets", "no_nonlinearity", "symmetric_units", "unscaled_inputs"]
)
def test_faults_of_design_show_before_training(code):
    assert nnviz.Run(FAULTS[code]).diagnose()[0].code == code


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


def test_a_fair_fit_to_a_few_noisy_rows_is_not_told_to_grow():
    data = {"source": "sine", "samples": 30, "noise": 0.4, "test_fraction": 0.5}
    for seed in range(2):
        run = trained(design((64,), (64,), (1,), data=data, seed=seed))
        assert {finding.code for finding in run.diagnose()} <= {"overfitting"}


@pytest.mark.parametrize("preset", ["deep-l2-dead", "xor-first-try"])
def test_the_failing_presets_are_cured_from_any_seed(preset):
    assert all(score(following_the_advice(changed(preset, seed=seed))[-1]) >= PASS for seed in range(8))


def test_runs_that_end_well_show_no_finding_on_the_way():
    runs = [trained(changed(preset, seed=seed)) for preset in PRESETS for seed in range(30)]
    well = [run for run in runs if score(run) >= PASS]
    for run in well:
        assert not any(run.seek(step) or run.diagnose() for step in (0, 10, 100, 300, 700, run.step))
    assert len(well) > 45


def test_a_concern_must_hold_for_a_while_before_it_shows(monkeypatch):
    monkeypatch.setattr(SteadyConcern, "INTERVAL", -1)
    monkeypatch.setattr(SteadyConcern, "SHARE", float("inf"))
    run = nnviz.Run(changed("deep-l2-dead"))
    steady = SteadyConcern()
    assert not steady(run, playing=True)
    run.train(100)
    assert is_of_concern(run, playing=True)
    assert [steady(run, playing=True) for _ in range(3)] == [False, False, True]


def test_a_schedule_that_has_run_out_is_named():
    run = trained(changed("parabola", schedule={"kind": "cosine", "period": 5}))
    finding = run.diagnose()[0]
    assert finding.code == "rate_too_low" and "schedule" in finding.message
    assert trained(finding.fix).loss() < 0.01
