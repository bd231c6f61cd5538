"""Deep networks and held-out comparisons, by mouse."""

import numpy as np
import pytest

from nnviz.analysis import spreads
from nnviz.gui.kit import theme
from nnviz.gui.kit.widgets import NumberBox
from tests.gui.driver import count
from tests.helpers import design

NOISY = {"source": "sine", "samples": 40, "noise": 0.4, "test_fraction": 0.5}


def test_a_deep_stack_is_built_from_one_layers_settings(start):
    app = start("moons", (1366, 768))
    app.click("Layer 2 settings")
    app.pick("Norm", "Batch norm")
    app.click("Skip")
    app.type("Scale of the first weights", 0.1)
    app.type("Hidden layers", 4)
    app.click("Make them all like this one")
    hidden = app.experiment.layers[:-1]
    assert [(each.norm, each.init_scale, each.residual) for each in hidden] == [
        ("batch", 0.1, index > 0) for index in range(4)
    ]
    app.type("Hidden layers", 2)
    app.find("Hidden layers").window().close()
    app.click("More units in layer 2")
    assert [each.units for each in app.experiment.layers] == [17, 17, 1]
    assert count(app.find("Network diagram"), theme.colours.second) > 200
    app.key("Ctrl+2")
    app.finish()
    charts = app.find("Spread by layer")
    assert charts.now[1] == pytest.approx(app.ask(lambda session: spreads.of(session.run)).gradients)
    assert charts.now[2] == pytest.approx(app.ask(lambda session: spreads.update_ratios(session.run)))
    assert (charts.first[1] != charts.now[1]).all()


def test_a_large_networks_numbers_are_whole_and_so_is_its_confusion_matrix(start_on):
    layers = [(1000, "relu"), (120, "relu"), (10, "softmax")]
    app = start_on(
        design(*layers, data={"source": "digits"}, training__loss="cross_entropy", training__steps=3)
    )
    app.wait(lambda: app.find("Confusion matrix").counts.sum() == len(app.snapshot.dataset.test_rows))
    for width in (1200, 1366, 1600):
        app.window.resize(width, 768)
        app.settle()
        for box in app.window.findChildren(NumberBox):
            if box.isVisible() and box.accessibleName().endswith("units"):
                assert box.fontMetrics().horizontalAdvance(box.text()) + 4 <= box.width()


def test_a_layer_can_go_while_its_settings_are_open(start_on):
    app = start_on(design(*[(3,)] * 11, (1,), data={"source": "sine"}))
    app.click("Layer 7 in brief")
    assert app.find("Frozen")
    app.controller.edit({"layers": [{"units": 1}]})
    app.settle()
    assert len(app.experiment.layers) == 1 and not app.errors


def test_freezing_keeps_the_run_and_a_single_step_shows_what_it_dropped(start_on):
    app = start_on(design({"units": 6, "dropout": 0.5}, (1,), data={"source": "sine"}, training__steps=50))
    app.click("Layer 1 settings")
    app.click("Frozen")
    app.find("Frozen").window().close()
    assert app.snapshot.step == 50 and app.experiment.layers[0].frozen
    grey = count(app.find("Network diagram"), theme.colours.muted)
    app.click("Step")
    assert count(app.find("Network diagram"), theme.colours.muted) > grey + 300


def test_keeping_the_best_step_rewinds_to_it(start_on):
    app = start_on(design((64,), (64,), (1,), data=NOISY | {"test_fraction": 0.1}))
    app.click("More settings for training")
    app.click("Keep the best step")
    app.finish()
    curve = app.snapshot.history.curve
    assert app.snapshot.step == curve.step[curve.validation_loss.argmin()] < app.snapshot.end
    assert count(app.find("Loss curve"), theme.colours.negative) > 30


def test_an_l2_sweep_shows_that_it_helps_the_test_rows(start_on):
    app = start_on(design((32,), (32,), (1,), data=NOISY))
    app.key("Ctrl+6")
    app.pick("Setting across", "L2")
    app.click("Run sweep")
    training, test = (app.page.quantiles(part, 0.5)[:, 0] for part in ("training", "test"))
    assert training.argmin() == 0 and 0 < test.argmin() < 4
    assert count(app.find("Sweep"), theme.colours.second) > 100
    app.type("Folds", 2)
    app.type("Seeds", 1)
    app.click("Run sweep")
    assert app.page.results["validation"].shape == (5, 1, 2)


def test_seeds_redraw_the_data_and_split_the_error(start_on):
    app = start_on(design((8,), (1,), data=NOISY, training__steps=100))
    app.key("Ctrl+5")
    app.click("New data")
    app.click("100 seeds")
    assert "+ noise 0.1" in app.page.detail.text()
    assert count(app.find("Fits of many seeds"), theme.colours.negative) > 100


def test_the_optimizers_race_on_the_exact_landscape_of_w_and_b(start_on):
    data = {"formula": "2x + 1", "range": [0, 3], "standardize": False}
    app = start_on(design((1,), data=data, training__steps=300))
    app.key("Ctrl+Shift+O")
    rates = {
        each.trial.name: each.trial.experiment.optimizer.learning_rate
        for each in app.window.lab.racers.outcomes
    }
    assert len(rates) == 8 and rates["Adam"] > 0.01
    app.click("Paths")
    app.settle()
    landscape = app.window.lab.landscape
    assert app.find("Loss landscape")._labels == ("w", "b") and list(landscape.rivals) == list(rates)
    assert np.array([path[-1] for path in landscape.rivals.values()]) == pytest.approx(
        np.tile([2, 1], (8, 1)), abs=0.15
    )
    x, y = (table[:, 0] for table in app.snapshot.dataset.train)
    assert landscape.losses[5, 9] == pytest.approx(
        np.mean((landscape.across[9] * x + landscape.up[5] - y) ** 2), rel=1e-4
    )
    app.key("Ctrl+4")
    app.type("Race's rate", 0.02)
    assert {each.trial.experiment.optimizer.learning_rate for each in app.window.lab.racers.outcomes} == {
        0.02
    }
