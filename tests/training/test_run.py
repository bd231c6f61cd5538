import threading

import numpy as np
import pytest

import nnviz
from nnviz.errors import Cancelled
from nnviz.experiment import choices
from nnviz.session import pace
from nnviz.training import timeline
from tests.helpers import changed, design, eventful_run, flat, same_weights, trained


def test_the_split_into_calls_changes_neither_weights_nor_history():
    experiment = changed(
        "deep-l2",
        training__shuffle=True,
        layers__0__dropout=0.1,
        optimizer={"kind": "adam"},
        data__test_fraction=0.2,
    )
    whole = trained(experiment)
    pieces = nnviz.Run(experiment)
    random = np.random.default_rng(0)
    while pieces.step < whole.step:
        pieces.train(min(random.integers(0, 300), whole.step - pieces.step))
        pieces.diagnose()
        pieces.lens.next_update()
    assert same_weights(whole, pieces)
    for a, b in zip(whole.history, pieces.history, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("spacing", [1e5, 1e12])
def test_seek_replays_every_kind_of_change_exactly(spacing, monkeypatch):
    monkeypatch.setattr(timeline, "FIRST_SPACING", spacing)
    run, seen = eventful_run()
    assert (len(run.timeline.checkpoints) > 5) == (spacing == 1e5)
    for step in np.random.default_rng(0).choice(list(seen), 40):
        run.seek(step)
        assert (run.step, flat(run.weights).tobytes()) == (step, seen[step].tobytes())
    run.seek(5)
    assert run.experiment.optimizer.kind == "adam"
    run.train(max(seen) - 5)  # playing on replays the changes too
    assert (run.experiment.optimizer.kind, flat(run.weights).tobytes()) == (
        "momentum",
        seen[max(seen)].tobytes(),
    )


def test_a_change_after_a_rewind_is_as_if_the_future_never_was():
    rewound = trained("deep-l2")
    straight = nnviz.Run(changed("deep-l2"))
    rewound.seek(1234)
    straight.train(1234)
    for run in (rewound, straight):
        run.change(changed(run.experiment, optimizer__learning_rate=0.01))
        run.train(2000)
    assert same_weights(rewound, straight)
    for a, b in zip(rewound.history, straight.history, strict=True):
        np.testing.assert_array_equal(a, b)
    with pytest.raises(nnviz.Error, match="0 to 3,234"):
        rewound.seek(5000)


def test_a_new_title_keeps_the_future_and_a_refused_change_does_too():
    run = trained("xor")
    run.seek(10)
    run.change(changed(run.experiment, title="Mine"))
    for bad in ({"layers.0.units": 3}, {"data.edits": [{"row": 99}]}):
        with pytest.raises(nnviz.Error):
            run.change(run.experiment.changed(bad))
    run.seek(1500)
    assert (run.experiment.title, same_weights(run, trained("xor"))) == ("Mine", True)


def test_a_new_optimizer_starts_from_zero_state():
    switched = nnviz.Run(changed("xor"))
    switched.train(50)
    switched.change(changed(switched.experiment, optimizer__kind="rmsprop"))
    fresh = nnviz.Run(switched.experiment)
    fresh.weights = switched.weights
    switched.train(50)
    fresh.train(50)
    assert same_weights(switched, fresh)


@pytest.mark.parametrize(
    "paths",
    [
        {"optimizer__learning_rate": 5},
        {"training__l2": 25, "training__batch_size": 7},
        {"optimizer__learning_rate": 1e38},
    ],
)
def test_a_divergence_leaves_the_last_finite_state_however_it_is_reached(paths):
    at_once = nnviz.Run(changed("parabola", **paths))
    by_steps = nnviz.Run(changed("parabola", **paths))
    with pytest.raises(nnviz.Diverged, match="diverged after step"):
        at_once.train(100_000)
    with pytest.raises(nnviz.Diverged):
        while True:
            by_steps.train(1)
            assert np.isfinite(by_steps.loss())
    assert (at_once.step, same_weights(at_once, by_steps)) == (by_steps.step, True)
    assert np.isfinite([at_once.loss(), *flat(at_once.weights)]).all()
    assert at_once.history.marks[-1, 0] <= at_once.step
    at_once.seek(0)
    at_once.change(changed("parabola"))
    at_once.train(1000)
    assert same_weights(at_once, trained("parabola"))  # nothing of the blow-up is left in the buffers


def test_memory_is_bounded_and_a_spike_survives(monkeypatch):
    monkeypatch.setattr(timeline, "CHECKPOINT_COUNT", 8)
    run = nnviz.Run(changed("xor"))
    run.train(700_001)
    good = run.weights
    run.weights = [(-w, b) for w, b in good]
    run.train(1)
    run.weights = good
    run.train(700_000)
    marks, buckets = run.history
    assert max(len(marks), len(buckets)) < 4000 and len(run.timeline.checkpoints) <= 8
    assert buckets[buckets[:, 0] > 10_000, 3].max() > 0.1


@pytest.mark.parametrize(
    ("init", "activation", "deviation", "bounded"),
    [
        ("he", "tanh", 0.1, False),
        ("auto", "relu", 0.1, False),
        ("glorot", "relu", 0.004**0.5, True),
        ("auto", "tanh", 0.004**0.5, True),
        ("lecun", "relu", 0.005**0.5, False),
        ("normal", "relu", 1, False),
        ("uniform", "relu", 12**-0.5, True),
        ("zeros", "relu", 0, True),
    ],
)
def test_initializers(init, activation, deviation, bounded):
    assert init in choices.INITIALIZERS
    layer = {"units": 300, "init": init, "activation": activation, "bias": "shared", "bias_init": "normal"}
    w, b = nnviz.Run(design((200,), layer, (1,), data__source="sine")).weights[1]
    assert (w.std(), w.mean()) == (pytest.approx(deviation, rel=0.02), pytest.approx(0, abs=deviation / 50))
    assert (abs(w).max() <= deviation * 3**0.5 + 1e-6) == bounded
    assert len(set(b)) == 1 and b[0] != 0


def test_assigned_weights_are_checked_and_read_weights_are_copies():
    run = nnviz.Run(changed("xor"))
    (w, b), last = run.weights
    for bad, words in (
        ([last], "1 .W, b. pairs"),
        ([(w.T, b), last], "shapes"),
        ([(w, np.arange(16)), last], "shared"),
        ([(w * np.nan, b), last], "finite"),
        (3, "pairs"),
    ):
        with pytest.raises(nnviz.Error, match=words):
            run.weights = bad
    w[:] = 0
    assert run.weights[0][0].any()


@pytest.mark.parametrize(
    "call",
    [
        lambda run: run.train(-1),
        lambda run: run.train(1.5),
        lambda run: run.seek(1),
        lambda run: run.predict([[1, 2, 3]]),
        lambda run: run.predict([[np.nan, 1]]),
    ],
)
def test_bad_arguments_are_errors(call):
    with pytest.raises(nnviz.Error):
        call(nnviz.Run(changed("xor")))


def test_train_ignores_the_recipes_stopping_points_but_advance_can_use_them():
    run = nnviz.Run(changed("xor", training__stop_below=0.1))
    assert run.advance(1500, 0.1)
    assert run.history.marks[-1, 1] < 0.1 <= run.history.marks[-2, 1]
    step = run.step
    run.train(2000)
    assert run.step == step + 2000


def test_a_stop_from_another_thread_loses_only_the_step_in_progress():
    experiment = design((64, "tanh"), (64, "tanh"), (1,), data={"source": "sine", "samples": 20_000})
    run = nnviz.Run(experiment)
    again = nnviz.Run(experiment)
    run.train(1)
    threading.Timer(0.05, run.stop.set).start()
    with pytest.raises(Cancelled):
        run.train(10**9)
    run.stop.clear()
    run.train(1)
    again.train(run.step)
    assert same_weights(run, again)


@pytest.mark.parametrize("steps", [100, 1000, 100_000])
def test_the_automatic_pace_starts_slowly_and_lasts_ten_seconds(steps):
    assert pace.rate(pace.AUTOMATIC, 0, steps) == 3
    assert sum(1 / pace.rate(pace.AUTOMATIC, step, steps) for step in range(steps)) == pytest.approx(
        10, abs=0.3
    )


def test_a_large_tables_curve_follows_the_early_fall():
    x = np.random.default_rng(0).normal(size=(100_000, 4))
    recipe = {"layers": [{"units": 16}, {"units": 1}], "training": {"batch_size": 32}}
    run = nnviz.Run(nnviz.Experiment.from_dict(recipe), x, x.sum(axis=1))
    run.train(1000)
    assert run.history.marks[:, 0].tolist() == [0, 16, 32, 64, 128, 256, 512]


def test_a_missing_label_is_not_a_class():
    with pytest.raises(nnviz.Error, match="is a label missing"):
        nnviz.Run(nnviz.Experiment.from_dict({"layers": [{"units": 1}]}), [1, 2, 3], ["a", "b", float("nan")])


def test_a_branch_forgets_the_changes_of_the_future_that_it_leaves():
    run = nnviz.Run(changed("xor"))
    run.train(100)
    run.change(changed(run.experiment, optimizer__kind="sgd"))
    run.train(100)
    run.seek(50)
    run.change(changed(run.experiment, optimizer__learning_rate=0.02))
    run.train(200)
    weights = flat(run.weights)
    run.seek(0)
    run.seek(249)
    run.train(1)
    assert [event.step for event in run.timeline.events] == [50]
    assert run.experiment.optimizer.kind == "adam" and (flat(run.weights) == weights).all()


@pytest.mark.parametrize("change", [{"training.batch_size": 2}, {"data.edits": [{"row": 7}]}])
def test_other_batches_start_a_new_epoch(change):
    """With these weights and this loss, a batch's loss is the mean of its rows' numbers."""
    settings = {"loss": "mae", "batch_size": 3, "shuffle": False}
    data = {"test_fraction": 0, "standardize": False}
    recipe = design({"units": 1, "init": "zeros"}, data=data, training=settings, optimizer__learning_rate=0)
    run = nnviz.Run(recipe, np.ones(8), np.arange(8))
    run.train(1)
    run.change(run.experiment.changed(change))
    run.train(1)
    assert run.history.batches.mean.tolist() == [1, np.arange(run.batch_size).mean()]


def test_a_change_measures_its_steps_loss_again():
    run = nnviz.Run(changed("xor"))
    run.train(16)
    run.change(changed(run.experiment, training__loss="mae"))
    loss = run.data_loss()
    run.train(1)
    curve = run.history.curve
    assert curve.loss[curve.step == 16].tolist() == [loss]


def test_checkpoints_stay_within_their_memory_whatever_adds_them(monkeypatch):
    monkeypatch.setattr(timeline, "CHECKPOINT_BYTES", 10_000)  # 12 of Adam's, or 38 of plain descent's
    monkeypatch.setattr(timeline, "FIRST_SPACING", 1e5)
    run = nnviz.Run(changed("xor"))
    seen = {}
    for turn in range(200):
        if turn % 50 == 25:
            run.change(changed(run.experiment, optimizer__kind="sgd" if turn < 100 or turn > 150 else "adam"))
        run.train(37)
        seen[run.step] = flat(run.weights)
        end = run.step
        run.seek(end - 20)
        run = run.fork()
        run.seek(end)
        assert sum(kept.state.buffers.nbytes for kept in run.timeline.checkpoints) <= 10_000
    for step in list(seen)[::10]:
        run.seek(step)
        assert (flat(run.weights) == seen[step]).all()


def test_a_stop_cannot_leave_a_divergence_half_rolled_back(monkeypatch):
    experiment = changed("parabola", optimizer__learning_rate=5)
    run = nnviz.Run(experiment)
    roll_back = nnviz.Run._roll_back
    monkeypatch.setattr(run, "_roll_back", lambda: (run.stop.set(), roll_back(run)))
    with pytest.raises(nnviz.Diverged):
        run.train(1000)
    assert run.diverged and same_weights(run, trained(experiment))
