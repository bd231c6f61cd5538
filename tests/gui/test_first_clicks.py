"""What a newcomer does first must work."""

import random

import pytest

from nnviz.experiment import choices
from nnviz.experiment.sets import DATA_SETS
from nnviz.session.commands import playing
from tests.helpers import changed


def pick_set(app, name):
    app.click("All data")
    app.click(DATA_SETS[name].label)


def learns(app):
    if app.experiment.data.source == "mnist":  # its whole run is in test_sources.py
        app.controller.send(playing.take_steps, 400)
        app.wait(lambda: app.snapshot.step == 400 and not app.snapshot.playing)
    else:
        app.finish()
    return app.snapshot.metrics.score >= 0.9


@pytest.mark.parametrize("order", [0, 1])
def test_every_built_in_set_learns_in_any_order(start, order):
    app = start(None)
    for name in random.Random(order).sample(list(DATA_SETS), len(DATA_SETS)):
        pick_set(app, name)
        assert app.experiment.data.source == name and learns(app), name


def test_the_first_network_learns_with_more_layers_other_widths_and_each_optimizer(start):
    app = start(None)
    for units in (4, 256, 8):
        app.type("Layer 1 units", units)
        assert learns(app), units
    for _ in range(5):
        app.click("Layer")
        assert learns(app), len(app.experiment.layers)
    for kind, choice in choices.OPTIMIZERS.items():
        app.pick("Optimizer", choice.label)
        app.key("Ctrl+R")
        assert app.experiment.optimizer.learning_rate == choices.USUAL_RATES[kind] and learns(app), kind


def test_an_edited_design_is_kept_and_the_suggested_one_is_a_click_away(start):
    app = start(None)
    app.type("Layer 1 units", 3)
    pick_set(app, "spiral")
    assert app.experiment.layers[0].units == 3 and "stay" in app.notices[-1]
    app.click("Use the suggested design")
    assert learns(app)
    app.key("Ctrl+Z")
    assert app.experiment.layers[0].units == 3


def test_a_preset_keeps_its_design_but_not_its_caption_or_its_curves(start):
    app = start("parabola")
    app.finish()
    app.click("New seed")
    assert app.snapshot.traces and not app.experiment.notes
    pick_set(app, "sine")
    assert app.experiment.layers == changed("parabola").layers
    assert app.experiment.title == DATA_SETS["sine"].label and not app.snapshot.traces
