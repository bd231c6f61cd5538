"""Convolutions, autoencoders and paintings, in the real window."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from tests.data.test_images import DRAWN, write_classes
from tests.gui.driver import pixels
from tests.helpers import design


def train(app, steps):
    app.controller.edit({"training.steps": steps})
    app.finish()


def click_in(app, widget, place):
    app.drag(widget, place.center().toTuple())


def test_mnist_shows_its_maps_filters_mistakes_and_evidence(start):
    app = start("mnist")
    train(app, 400)
    diagram = app.find("Feature maps")
    assert [len(diagram.places(column)) for column in range(3)] == [1, 12, 24]
    QTest.mouseMove(diagram, diagram.places(1)[3].center().toPoint())
    sums, *_, result = diagram.caption().replace("−", "-").split("= ")[1].split(" → ")
    assert float(result) == max(0, *map(float, sums.split(", ")))

    confusion = app.find("Confusion matrix")
    assert confusion.counts.sum() == 2000
    real, guess = np.unravel_index((confusion.counts * (1 - np.eye(10))).argmax(), (10, 10))
    grid = confusion._grid()
    inside = QPointF((guess + 0.5) * grid.cell_width, (real + 0.5) * grid.cell_height)
    app.drag(confusion, (grid.box.topLeft() + inside).toTuple())
    mistakes = app.find("Mistakes")
    assert [each.caption for each in mistakes.exhibits] == [f"{real} → {guess}"] * confusion.counts[
        real, guess
    ]
    click_in(app, mistakes, mistakes.places[0])
    assert (
        f"class {guess}" in app.find("Prediction").text()
        and f"really {real}" in app.find("Prediction").text()
    )
    app.click("Pixels")
    assert app.find("Pixels that matter").exhibits[1].caption == f"Evidence for {guess}"

    click_in(app, diagram, diagram.places(2)[5])
    filters = app.find("Filters")
    assert len(filters.exhibits) == 1 and filters.places[0].height() > 200
    click_in(app, filters, filters.places[0])
    assert len(filters.exhibits) == 24

    app.click("Fit")
    pad = app.find("Drawing pad")
    app.drag(pad, *((pad._square.topLeft() + QPointF(*c) * 60).toTuple() for c in np.add(DRAWN[7][0], 0.2)))
    assert app.find("Class probabilities").values.argmax() == 7
    assert not app.errors


@pytest.mark.parametrize("key", ["Ctrl+2", "Ctrl+3", "Ctrl+7"])
def test_a_convolution_is_added_by_its_button_and_every_page_takes_it(start, key):
    app = start("digits")
    app.window.resize(1500, 800)
    app.click("Conv")
    app.click("Layer 1 settings")
    app.pick("Pooling", "Max")
    app.find("Pooling").window().close()
    assert any("8 × 4 × 4" in each.text() for each in app.window.findChildren(QLabel) if each.isVisible())
    train(app, 300)
    app.key(key)
    for _ in range(11 if key == "Ctrl+3" else 0):
        app.click("Next stage")
    assert app.snapshot.metrics.score > 0.9 and app.find("Feature maps").places(1)
    app.click("Spiral")
    assert not app.snapshot.layout.has_conv and app.find("Network diagram") and not app.errors


def test_an_autoencoder_decodes_the_place_under_the_pointer(start):
    app = start("digits")
    app.click("More settings for the data")
    app.click("Autoencoder")
    train(app, 1500)
    assert len(app.find("Reconstructions").exhibits) == 12
    app.click("Map")
    decoded = []
    for x in (30, 200):
        QTest.mouseMove(app.find("Map of the data"), QPoint(x, x))
        app.settle()
        decoded.append(pixels(app.find("Decoded picture")))
    assert (decoded[0] != decoded[1]).any()
    app.click("Autoencoder")
    assert len(app.snapshot.dataset.examples.classes) == 10 and not app.errors


def test_a_folder_opens_and_takes_another_size_and_one_picture_is_painted(start, tmp_path):
    app = start("xor")
    app.window.perform("open pictures")
    app.choose_file(write_classes(tmp_path / "shades"))
    app.click("More settings for the data")
    app.pick("Picture size", "16 × 16")
    assert app.snapshot.dataset.input_shape == (3, 16, 16) and app.experiment.title == "shades"
    Image.linear_gradient("L").resize((40, 30)).save(tmp_path / "ramp.png")
    app.window.files.open(str(tmp_path / "ramp.png"))
    app.settle()
    train(app, 1000)
    original, painted = (each.pictures[0] & 255 for each in app.find("Painting").exhibits)
    assert np.abs(original.astype(int) - painted).mean() < 8 and not app.errors


def test_advice_seeds_and_races_work_on_a_convolution(start, tmp_path):
    filters = {"kind": "conv", "units": 4, "pool": "max"}
    training = {"loss": "cross_entropy", "batch_size": 32, "steps": 300}
    stuck = design(
        filters, (10, "softmax"), data={"source": "digits"}, training=training, optimizer__learning_rate=1e-6
    )
    stuck.save(tmp_path / "stuck.toml")
    app = start(str(tmp_path / "stuck.toml"))
    app.finish()
    assert "rate" in app.advice()
    app.key("Ctrl+Return")
    app.finish()
    assert app.snapshot.layout.has_conv and app.snapshot.metrics.score > 0.85
    lab = app.window.lab
    lab.try_seeds(3)
    app.key("Ctrl+5")
    lab.race("activations")
    app.key("Ctrl+4")
    assert len(lab.seeds.outcomes) == 3 and len(lab.racers.outcomes) == 6 and not app.errors
