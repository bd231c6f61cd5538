import numpy as np
import pytest

import nnviz
from nnviz.experiment.layout import Place
from nnviz.session import undo
from nnviz.session.commands import comparing, data, editing, playing
from nnviz.session.session import Session
from tests.helpers import changed, same_weights, trained, uncaptioned


def test_undo_and_redo_bring_the_weights_back_and_an_edit_ends_redo(desk):
    work = desk("xor")
    work.train(1500)
    work.edit(layers__0__units=3)
    work.do(Session.undo)
    assert same_weights(work.run, trained("xor"))
    work.do(Session.redo)
    assert (work.run.step, work.run.experiment.layers[0].units) == (0, 3)
    work.do(Session.undo)
    work.edit(optimizer__learning_rate=0.5)
    work.do(Session.redo)
    assert uncaptioned(work.run.experiment) == uncaptioned(changed("xor", optimizer__learning_rate=0.5))


def test_one_gesture_is_one_undo_and_a_refusal_is_none(desk):
    work = desk("xor")
    for rate in (0.1, 0.2, 0.3):
        work.do(editing.change, {"optimizer.learning_rate": rate}, "drag")
    for refused in ({"layers.1.units": 3}, {"data.edits": [{"row": 99}]}):
        with pytest.raises(nnviz.Error):
            work.do(editing.change, refused)
    assert len(work.session.history.past) == 1
    work.do(Session.undo)
    assert work.run.experiment == changed("xor")


def test_a_restart_or_a_branch_leaves_a_trace_and_a_live_change_does_not(desk):
    work = desk("xor")
    work.train(512)
    work.edit(optimizer__learning_rate=0.02)
    assert not work.session.traces
    work.train(512)
    work.do(playing.seek, 100)
    work.edit(optimizer__learning_rate=0.03)
    work.edit(seed=5)
    assert [trace.step[-1] for trace in work.session.traces] == [1024, 98]


@pytest.mark.parametrize("command", [playing.toggle, playing.skip_to_end])
@pytest.mark.parametrize(("steps", "stops_at"), [(50, 100), (100, 100), (130, 130), (2000, 2000)])
def test_playing_stops_at_a_new_last_step_or_at_once_if_that_has_passed(desk, command, steps, stops_at):
    session = desk("xor").session
    command(session)
    session.playback.advance(session.run, 100)
    editing.change(session, {"training.steps": steps})
    for _ in range(5):
        if session.playback.is_playing:
            session.playback.advance(session.run, 1000)
    assert (session.run.step, session.playback.is_playing) == (stops_at, False)


def test_play_at_the_end_trains_on_and_a_restart_plays_on(desk):
    work = desk("xor")
    work.do(playing.skip_to_end)
    work.do(playing.toggle)
    work.session.playback.advance(work.run, 5000)
    assert work.run.step == 6500
    work.do(editing.add_layer)
    assert (work.run.step, work.session.playback.until) == (0, 1500)


def test_instant_mode_ends_each_edit_on_the_finished_run(desk):
    work = desk("xor")
    work.do(playing.toggle_instant)
    work.edit(optimizer__learning_rate=0.02)
    work.edit(training__steps=700)
    assert same_weights(work.run, trained(changed("xor", optimizer__learning_rate=0.02, training__steps=700)))


def test_the_view_and_the_pins_are_not_edits(desk):
    work = desk("xor")
    work.edit(layers__0__units=3)
    work.do(Session.set_view, {"warp": True})
    work.do(comparing.pin)
    work.do(Session.undo)
    assert work.run.experiment == changed("xor", view__warp=True)
    assert [pin.experiment.layers[0].units for pin in work.run.pins] == [3]
    work.do(Session.set_view, {"page": "layers"})
    work.do(Session.redo)
    work.do(playing.reset)
    assert (work.run.experiment.layers[0].units, work.run.experiment.view.page) == (3, "layers")
    assert len(work.run.pins) == 1


def test_a_tenth_pin_is_refused_and_none_is_dropped(desk):
    work = desk("xor")
    for _ in range(9):
        work.do(comparing.pin)
    pins = work.run.pins
    with pytest.raises(nnviz.Error, match="9 runs are pinned"):
        work.do(comparing.pin)
    assert work.run.pins == pins


def test_pins_follow_to_the_next_preset_unless_they_hold_the_users_rows(desk, table):
    work = desk(table)
    work.do(comparing.pin)
    work.open("xor")
    assert not work.run.pins
    work.do(comparing.pin)
    work.open("xor-first-try")
    assert len(work.run.pins) == 1 and not work.session.document().is_unsaved


def test_one_parameter_is_set_and_a_shared_bias_moves_as_one(desk):
    work = desk("xor")
    expected = work.run.weights
    expected[0][0][1, 3] = 7
    expected[0][1][:] = -2
    work.do(editing.set_parameter, Place(0, "weight", unit=3, input=1), 7)
    work.do(editing.set_parameter, Place(0, "bias", unit=5), -2)
    work.do(editing.set_parameter, Place(0, "weight", unit=16), 9)  # there is no such unit
    with pytest.raises(nnviz.Error, match="finite"):
        work.do(editing.set_parameter, Place(1, "bias", 0), 1e39)
    for pair, wanted in zip(work.run.weights, expected, strict=True):
        np.testing.assert_array_equal(np.vstack(pair), np.vstack(wanted))


def test_a_fix_that_an_edit_has_overtaken_is_dropped(desk):
    work = desk("xor")
    diagnosed = work.run.experiment
    work.edit(seed=9)
    work.do(editing.apply_fix, diagnosed, changed("xor", layers__0__units=2))
    assert uncaptioned(work.run.experiment) == uncaptioned(changed("xor", seed=9))


def test_a_run_from_a_sweep_cannot_replace_another_document(desk):
    work = desk("xor")
    batch = work.do(comparing.plan_sweep, {}, 3)
    work.open("parabola")
    work.do(comparing.adopt, batch, batch.trials[2])
    assert work.run.experiment == changed("parabola")


def test_a_flipped_target_keeps_the_weights(desk):
    work = desk("xor")
    work.train(10)
    work.do(data.flip_target, 3)
    assert (work.run.step, work.run.dataset.y[:, 0].tolist()) == (10, [0, 1, 1, 1])


def held_bytes(session):
    """Counted afresh, from all that the history refers to."""
    states = [each.document.content for each in (*session.history.past, *session.history.future)]
    arrays = [kept.state.buffers for state in states for kept in state.timeline.checkpoints]
    arrays += [array for state in states for array in (state.examples.x, state.examples.y, *state.history)]
    return sum({id(array): array.nbytes for array in arrays}.values())


def test_undo_stays_within_its_memory_however_many_checkpoints_a_run_has(desk, monkeypatch):
    monkeypatch.setattr("nnviz.training.timeline.FIRST_SPACING", 1)
    monkeypatch.setattr(undo, "MOST_BYTES", 5_000_000)
    work = desk("xor")
    work.edit(layers__0__units=100)
    for seed in range(8):
        for _ in range(300):
            work.run.train(1)
        work.edit(seed=100 + seed)
        assert work.session.history.bytes == held_bytes(work.session) <= 5_000_000
    assert len(work.session.history.past) == 3
    for _ in range(3):
        work.do(Session.undo)
        assert work.session.history.bytes == held_bytes(work.session) <= 5_000_000


def test_undo_keeps_so_many_steps_and_always_the_last(desk, monkeypatch):
    monkeypatch.setattr(undo, "MOST_STEPS", 5)
    work = desk("xor")
    for seed in range(100, 110):
        work.edit(seed=seed)
    assert len(work.session.history.past) == 5
    monkeypatch.setattr(undo, "MOST_BYTES", 0)
    work.edit(seed=7)
    work.do(Session.undo)
    assert (work.run.experiment.seed, work.session.history.past) == (109, [])
