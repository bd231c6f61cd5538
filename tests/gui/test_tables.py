"""What a trained table can tell."""

import csv

import numpy as np
import pytest

from nnviz.gui.dialogs.table import TableDialog
from tests.helpers import FIXTURES


@pytest.fixture
def on_table(start):
    def on_table(name):
        app = start("xor", (1366, 768))
        app.window.files.open(str(FIXTURES / name))
        app.dialog(TableDialog)
        app.click("Use this data")
        app.controller.edit({"training.steps": 300})
        app.finish()
        return app

    return on_table


def predict(app, rows):
    return app.ask(lambda session: session.run.answer(np.array(rows, float)))[:, 0]


def test_a_row_is_slid_typed_and_picked_and_plotted_against_one_input(on_table):
    app = on_table("tables/na-means-none.csv")
    app.click("Inputs")
    lines = app.find("Prediction against one input").parent().parent().parent().lines
    assert lines[0].name.facts[0] == "area" and lines[0].name.facts[1] > 10 * lines[2].name.facts[1]
    slider = app.find("area slider")
    app.drag(slider, (slider.width() / 2, 10), (slider.width(), 10))
    app.pick("garage category", "(missing)")
    row = app.experiment.view.probe
    assert row[0] == app.snapshot.dataset.ranges[1][0]
    assert f"{predict(app, [row])[0]:.0f}" in app.find("Prediction").text()
    app.click("Plot against area")
    _, values, outputs = app.find("Prediction against one input").response
    assert outputs[:, 0] == pytest.approx(predict(app, [(value, *row[1:]) for value in values]))
    app.type("area value", 5000)
    assert "area is far outside" in app.find("Note on the prediction").text()
    app.type("area value", "large")
    assert "expects a number" in app.errors.pop()


def test_the_typical_error_and_the_worst_row(on_table):
    app = on_table("tables/mass.csv")
    app.click("Errors")
    dataset = app.snapshot.dataset
    misses = np.abs(predict(app, dataset.x[dataset.test_rows]) - dataset.y[dataset.test_rows, 0])
    assert f"y by {misses.mean():.3g}" in app.find("Typical error").text()
    table = app.find("Worst rows")
    app.drag(table.viewport(), table.visualItemRect(table.item(0, 1)).center().toTuple())
    assert app.experiment.view.probe_row == dataset.test_rows[misses.argmax()]


def test_unequal_classes_show_what_guessing_would_score(on_table):
    app = on_table("advice/rare-class.csv")
    dataset = app.snapshot.dataset
    commonest = np.bincount(dataset.y[dataset.test_rows, 0].astype(int)).max() / len(dataset.test_rows)
    assert ("Guessing", f"{commonest:.1%}") in app.find("Step, loss and score").shown
    app.click("Errors")
    assert app.find("Precision and recall").rowCount() == 2


def test_a_second_table_is_answered_into_a_csv_and_never_written_over(on_table, tmp_path):
    app = on_table("tables/na-means-none.csv")
    content = "name;stove;garage;area\n=Ann;gas;;80,5\nBo;coal;double;70\n"
    (second := tmp_path / "second.csv").write_text(content)
    for target in (second, tmp_path / "answers.csv"):
        app.click("Predict…")
        app.choose_file(second)
        app.choose_file(target)
    assert "Will not write over" in app.errors.pop() and second.read_text() == content
    ann, bo = csv.DictReader((tmp_path / "answers.csv").read_text("utf-8-sig").splitlines())
    expected = app.ask(lambda session: session.run.predict([[80.5, None, "gas"]]))
    assert ann["name"] == "'=Ann" and float(ann["predicted price"]) == pytest.approx(expected.item())
    assert bo["predicted price"] and "stove is a category that was never seen" in bo["note on the answer"]
