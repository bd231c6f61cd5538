import pytest
from PySide6.QtWidgets import QAbstractButton

from nnviz.analysis.advice import concern
from nnviz.gui.dialogs.attempts import AttemptsDialog
from tests.gui.driver import pixels
from tests.helpers import changed, trained


def buttons(app):
    status = app.find("Status").parent()
    return {each.accessibleName() for each in status.findChildren(QAbstractButton) if each.isVisible()}


def test_a_finding_has_evidence_and_a_fix_that_can_be_undone(start):
    app = start("deep-l2-dead")
    app.finish()
    assert "ReLU is dead" in app.advice() and "0 seeds reach" in app.advice()
    app.click("Fix")
    assert app.snapshot.playing
    app.finish()
    assert app.snapshot.metrics.score > 0.9 and not buttons(app)
    app.key("Ctrl+Z")
    assert app.experiment == changed("deep-l2-dead") and app.snapshot.step == 5000


def test_a_divergence_stops_and_says_so(start):
    app = start("parabola")
    app.type("Learning rate", "5,0")
    app.finish()
    assert app.snapshot.diverged and "blew up" in app.advice()


def test_what_else_shows_each_attempt_and_a_click_gives_its_score(start):
    app = start("xor-first-try")
    app.finish()
    app.advice()
    app.click("What else?")
    dialog = app.dialog(AttemptsDialog)
    tile = dialog.tiles["Use Tanh"]
    app.wait(lambda: not tile.picture.pixmap().isNull())
    assert len(dialog.tiles) > 10 and pixels(tile.picture).std() > 10
    attempt = tile.attempt
    app.click("Use Tanh")
    app.finish()
    assert app.snapshot.metrics.score == attempt.score
    assert app.experiment.layers == attempt.experiment.layers


def test_an_edit_takes_the_advice_away(start):
    app = start("xor-first-try")
    app.finish()
    assert app.advice() and "Fix" in buttons(app)
    app.type("Layer 1 units", 32)
    assert "Fix" not in buttons(app)


def test_hidden_advice_gives_nothing_away_until_it_is_switched_on(start, tmp_path):
    changed("deep-l2-dead", view__advice=False).save(tmp_path / "guess.toml")
    app = start(str(tmp_path / "guess.toml"))
    app.finish()
    assert "dead" not in app.advice() and buttons(app) == {"Show advice"}
    assert app.find("Notes").toPlainText().strip() == "Noisy sum"
    app.key("Ctrl+Return")
    assert app.snapshot.step == 5000
    app.click("Show advice")
    assert "ReLU is dead" in app.advice() and {"Fix", "What else?"} <= buttons(app)


def test_advice_is_whole_in_a_small_window_and_waits_for_no_notice(start):
    app = start("xor-first-try", (800, 560))
    app.finish()
    app.click("Spiral")
    app.finish()
    text = app.find("Status")
    assert "seed" in app.advice() and text.height() >= text.heightForWidth(text.width())


def test_a_big_network_waits_to_be_asked(start, monkeypatch):
    monkeypatch.setattr(concern, "DEAREST_RUN", 1)
    app = start("deep-l2-dead")
    app.finish()
    assert "ReLU is dead" in app.advice() and buttons(app) == {"Look for a fix"}
    app.click("Look for a fix")
    assert "seeds" in app.advice() and buttons(app) == {"Fix", "What else?"}


@pytest.mark.parametrize("preset", ["deep-l2-dead", "xor-first-try"])
def test_the_window_and_python_give_the_same_advice(start, preset):
    app = start(preset)
    app.finish()
    finding = trained(preset).diagnose()[0]
    assert app.advice() == f"{finding.message} {finding.outcome}"
