import os

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QApplication, QComboBox, QLineEdit, QWidget

from nnviz import cores
from nnviz.experiment.text import PRESETS
from nnviz.gui.kit import theme
from nnviz.session import pace
from nnviz.session.commands import playing
from tests.gui.driver import count, pixels
from tests.helpers import changed, flat, trained


def weights(app):
    return flat(app.ask(lambda session: session.run.weights)).tobytes()


def test_a_first_launch_is_the_parabola_and_space_trains_it(start):
    app = start(None)
    first = app.experiment
    assert first.data.source == "parabola" and app.snapshot.step == 0
    app.find("New seed").setFocus()
    app.key("Space")
    app.wait(lambda: app.snapshot.step > 1)
    app.key("Space")
    assert not app.snapshot.playing and app.experiment.seed == first.seed
    app.finish()
    assert weights(app) == flat(trained(first).weights).tobytes()


def test_the_curve_is_drawn_through_the_parabola(start):
    app = start("parabola")
    app.finish()
    plot = app.find("Output")
    picture = pixels(plot)
    accent = theme.colour(theme.colours.accent).getRgb()[:3]
    for x in (-0.8, 0, 0.5):
        column, row = map(round, plot.to_pixels(x, x * x - 0.5))
        assert (abs(picture[row - 12 : row + 12, column] - accent).sum(axis=1) < 30).any()


def test_the_surface_has_each_rows_colour_under_it(start):
    app = start("xor")
    app.finish()
    picture = pixels(plot := app.find("Output"))
    for x, y in ((0, 0), (0, 1), (1, 0), (1, 1)):
        column, row = map(round, plot.to_pixels(1.3 * x - 0.15, 1.3 * y - 0.15))
        red, _, blue = picture[row, column]
        assert (blue - red) * (1 if x != y else -1) > 40
    assert count(app.find("Truth table"), theme.colours.second) > 20 and not count(
        app.find("Truth table"), theme.series(7)
    )


@pytest.mark.parametrize("look", ["light", "dark"])
def test_every_preset_paints_and_fits_a_small_screen(start, look):
    app = start("parabola", (1280, 640))
    app.window.appearance.set_theme(look)
    for preset in PRESETS:
        app.window.files.open(preset)
        app.settle()
        app.finish()
        assert count(app.find("Loss curve"), theme.colours.accent) > 300
        red, _, blue = pixels(app.find("Network diagram")).T
        assert (blue - red > 50).sum() > 100 and (red - blue > 50).sum() > 100
        assert (
            app.window.size().toTuple() == (1280, 640)
            and app.window.workspace.minimumSizeHint().width() <= 1280
        )


def test_step_epoch_and_reset(start):
    app = start("deep-l2")
    first = weights(app)
    app.click("Step")
    app.key("Ctrl+Shift+Right")
    app.wait(lambda: app.snapshot.step == 17)
    app.click("Reset")
    assert app.snapshot.step == 0 and weights(app) == first
    app.click("New seed")
    assert weights(app) != first
    app.click("To the end")
    app.wait(lambda: app.snapshot.step == 5000 and not app.snapshot.playing)


def test_a_new_rate_applies_live_and_a_drag_is_one_undo(start):
    app = start("xor")
    app.finish()
    before = weights(app)
    app.drag(app.find("Learning rate slider"), (30, 8), (60, 8), (90, 8))
    assert app.experiment.optimizer.learning_rate != 0.01 and weights(app) == before
    assert app.snapshot.events[-1].step == 1500
    app.key("Ctrl+Z")
    assert app.experiment == changed("xor") and not app.snapshot.can_undo


def test_new_layers_restart_still_playing_and_undo_brings_the_weights_back(start):
    app = start("xor")
    app.finish()
    before = weights(app)
    app.type("Layer 1 units", 5)
    assert (app.snapshot.step, len(app.snapshot.traces)) == (0, 1)
    app.key("Ctrl+Z")
    assert weights(app) == before
    app.key("Ctrl+Y")
    app.click("Play")
    app.click("Layer")
    assert app.snapshot.playing and [layer.units for layer in app.experiment.layers] == [5, 5, 1]


def test_layers_are_duplicated_moved_and_removed(start):
    app = start("xor")
    for action, units in (("Duplicate", [16, 16, 1]), ("Move right", [16, 17, 1]), ("Remove", [17, 1])):
        if action == "Move right":
            app.click("More units in layer 1")
        app.click("Layer 1 settings")
        app.click(action)
        assert [layer.units for layer in app.experiment.layers] == units


def test_a_loss_brings_its_output_layer_and_says_so(start):
    app = start("xor")
    app.pick("Loss", "Cross-entropy")
    assert (app.experiment.output.units, app.experiment.output.activation) == (2, "softmax")
    assert "Softmax on 2 units" in app.find("Status").text()


def test_a_bad_value_is_explained_and_changes_nothing(start):
    app = start("xor")
    app.type("Layer 1 units", 5000)
    assert "1024" in app.errors.pop() and app.experiment == changed("xor")
    assert app.find("Layer 1 units").text() == "16"


def test_instant_mode_shows_the_finished_run(start):
    app = start("xor")
    app.click("Instant")
    app.type("Learning rate", 0.02)
    app.wait(lambda: not app.snapshot.playing)
    assert weights(app) == flat(trained(changed("xor", optimizer__learning_rate=0.02)).weights).tobytes()


def test_the_loss_curve_rewinds_and_a_change_branches(start):
    app = start("xor")
    app.finish()
    app.drag(app.find("Loss curve"), (900, -1), (300, -1))
    assert abs((step := app.snapshot.step) - 300) < 3 and app.snapshot.end == 1500
    assert weights(app) == flat(trained(changed("xor", training__steps=step)).weights).tobytes()
    app.pick("Optimizer", "SGD")
    assert app.snapshot.end == step and app.snapshot.traces[-1].step[-1] > 1400


def test_the_wheel_leaves_a_control_without_the_focus_alone(start):
    app = start("xor")
    for name in ("Learning rate slider", "Optimizer"):
        place = QPointF(5, 5)
        nothing = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
        wheel = QWheelEvent(
            place, place, QPoint(), QPoint(0, 120), *nothing, Qt.ScrollPhase.NoScrollPhase, False
        )
        QApplication.sendEvent(app.find(name), wheel)
    app.settle()
    assert app.experiment == changed("xor")


def test_every_control_has_a_name(start):
    app = start("spiral")
    app.click("More settings for training")
    app.click("More settings for the data")
    kinds = QAbstractButton | QAbstractSlider | QComboBox | QLineEdit
    controls = [
        w for w in app.window.workspace.findChildren(QWidget) if isinstance(w, kinds) and w.isVisible()
    ]
    assert len(controls) > 40 and not [
        w for w in controls if not w.accessibleName() and not w.inherits("QScrollBar")
    ]


def test_an_unexpected_error_is_logged_and_shown_and_the_app_carries_on(start, caplog):
    app = start("xor")
    app.controller.send(lambda session: 1 / 0)
    app.finish()
    assert "ZeroDivisionError" in app.errors.pop() and "ZeroDivisionError" in caplog.text
    assert app.snapshot.step == 1500
    caplog.clear()


def test_quitting_in_mid_training_ends_every_thread(start):
    app = start("digits")
    app.controller.edit({"layers.0.units": 1024, "layers.1.units": 1024, "training.batch_size": None})
    app.controller.send(playing.set_speed, pace.UNLIMITED)
    app.key("Space")
    app.key("Ctrl+Shift+D", jobs=False)
    assert app.snapshot.playing and app.controller.jobs.running
    app.window.workspace.setFocus()
    app.window.perform("quit")
    assert app.controller.closed and not app.window.isVisible()  # and conftest looks for threads


def test_a_window_keeps_cores_only_while_it_plays(start, monkeypatch):
    def free():
        with cores.for_helpers(9) as count:
            return count

    monkeypatch.setattr(os, "process_cpu_count", lambda: 4)
    monkeypatch.delenv("NNVIZ_THREADS", raising=False)
    app = start("xor")
    app.key("Space")
    assert free() == 2
    app.controller.send(playing.skip_to_end)
    app.wait(lambda: free() == 3, 20)  # with no further command to wake the worker
