import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnviz.gui.dialogs.formula import FormulaDialog
from nnviz.gui.dialogs.table import TableDialog
from nnviz.gui.dialogs.weights import WeightsDialog
from nnviz.gui.kit import theme
from nnviz.gui.output.views import FitView
from nnviz.gui.plotting.geometry import contour, thinned_curve
from tests.gui.driver import count, pixels
from tests.helpers import changed, design, flat, trained, uncaptioned


def weights(app):
    return app.ask(lambda session: session.run.weights)


def test_hovering_puts_a_neuron_in_the_large_plot(start):
    app = start("xor")
    diagram = app.find("Network diagram")
    before = pixels(app.find("Output"))
    QTest.mouseMove(diagram, diagram.placement.columns[1].tile(3).center().toPoint())
    app.settle()
    assert (
        app.snapshot.answers["output"][FitView].neuron == (0, 3)
        and (pixels(app.find("Output")) != before).mean() > 0.1
    )


def test_a_weight_can_be_dragged_and_a_bias_typed(start):
    app = start("parabola")
    diagram = app.find("Network diagram")
    before = weights(app)
    x0, y0, x1, y1 = diagram.placement.edges[0][0]
    x = 0.2 * x0 + 0.8 * x1
    y = 0.2 * y0 + 0.8 * y1
    app.drag(diagram, (x, y), (x, y - 10), (x, y - 30))
    assert np.flatnonzero(flat(weights(app)) > flat(before)).tolist() == [0]
    app.click("Weights")
    matrix = app.dialog(WeightsDialog).content.matrix
    app.pick("Layer", "Layer 2 (output)")
    matrix.setData(matrix.index(10, 0), "−2,5")
    app.settle()
    assert weights(app)[1][1] == -2.5 and matrix.data(matrix.index(10, 0)) == "−2.5"


def test_points_are_added_dragged_sprayed_and_erased_without_losing_the_weights(start):
    app = start("parabola")
    app.finish()
    app.click("Draw")
    plot = app.find("Output")
    before = flat(weights(app))
    app.drag(plot, (0, 0.4), (0.2, 0.3), (0.3, 0.5))
    assert (app.snapshot.dataset.x[-1, 0], app.snapshot.dataset.y[-1, 0]) == pytest.approx(
        (0.3, 0.5), abs=0.02
    )
    app.click("Spray")
    app.drag(plot, (0, 0.3))
    assert (sprayed := len(app.snapshot.dataset.x)) > 301
    app.click("Erase")
    app.drag(plot, (0, -0.5), (0.1, -0.5))
    assert len(app.snapshot.dataset.x) < 300 and (flat(weights(app)) == before).all()
    app.key("Ctrl+Z")
    assert len(app.snapshot.dataset.x) == sprayed


def test_a_truth_tables_target_flips(start):
    app = start("xor")
    table = app.find("Truth table")
    app.drag(table, table._line(4).center().toTuple())
    assert app.snapshot.dataset.y[:, 0].tolist() == [0, 1, 1, 1]


def test_a_tile_changes_the_data_and_the_ending_follows(start):
    app = start("parabola")
    app.click("All data")
    app.click("Three spirals")
    assert (app.experiment.output.units, app.experiment.training.loss) == (3, "cross_entropy")
    app.click("More settings for the data")
    app.click("xy")
    assert app.experiment.data.features == ("x", "y", "x*y")
    assert all(count(app.find("Output"), theme.series(index)) > 300 for index in range(3))


def test_a_formula_is_checked_as_it_is_typed(start):
    app = start("xor")
    app.key("Ctrl+F")
    dialog = app.dialog(FormulaDialog)
    dialog.text.setText("sinn(x)")
    assert "'sin'" in dialog.problem.text() and not dialog.main.isEnabled()
    assert count(dialog.picture, theme.colours.points) > 300 and dialog.picture.isVisible()
    app.type("Formula", "x*y")
    assert app.experiment.data.formula == "x*y" and app.experiment.training.loss == "mse"


def test_a_line_is_fitted_in_its_own_units(start):
    app = start(None)
    app.key("Ctrl+F")
    app.dialog(FormulaDialog)
    app.type("Formula", "f(x) = 2x + 1")
    app.controller.edit({"layers": [{"units": 1}], "training.l2": 0})
    app.finish()
    ((weight, bias),) = app.ask(lambda session: session.run.weights)
    assert (weight.item(), bias.item()) == pytest.approx((2, 1), abs=0.01)


def test_a_dropped_table_is_previewed_and_its_roles_can_change(start, tmp_path):
    rows = [f"{n % 9},5;{n * n % 7};{n % 5};{'<b>a' if n % 2 else 'b'}" for n in range(50)]
    (path := tmp_path / "mine.csv").write_text("\n".join(["p;q;r;kind", *rows, "?;1;1;b"]))
    app = start("xor")
    offer = QMimeData()
    offer.setUrls([QUrl.fromLocalFile(path)])
    app.window.files.receive(offer)
    dialog = app.dialog(TableDialog)
    assert "51 rows and 3 inputs" in dialog.summary.text() and "p (1)" in dialog.summary.text()
    app.pick("Missing", "Drop those rows")
    assert "50 rows and 3 inputs" in dialog.summary.text() and "missing value" in dialog.summary.text()
    app.pick("Role of p", "Target")
    app.pick("Role of kind", "Input")
    app.click("Use this data")
    app.finish()
    assert app.snapshot.dataset.examples.targets == ("p",)
    assert count(app.find("Predicted against actual"), theme.colours.points) > 100


def test_a_pasted_link_opens_with_its_controls_hidden(start):
    app = start("xor")
    QApplication.clipboard().setText(
        "https://playground.tensorflow.org/#dataset=spiral&learningRate_hide=true"
    )
    app.key("Ctrl+V")
    assert app.experiment.data.source == "spiral"
    with pytest.raises(AssertionError):
        app.find("Learning rate")


def test_the_pad_recognises_a_drawn_seven(start):
    app = start("digits")
    app.finish()
    pad = app.find("Drawing pad")
    corners = [(0.25, 0.15), (0.7, 0.15), (0.4, 0.9)]
    app.drag(pad, *((pad._square.topLeft() + QPointF(*c) * pad._square.width()).toTuple() for c in corners))
    assert app.find("Class probabilities").values.argmax() == 7
    assert np.trace(counts := app.find("Confusion matrix").counts) > 0.9 * counts.sum()


@pytest.mark.parametrize(("what", "switch"), [("parabola", "Pieces"), ("xor", "Warp"), ("xor", "Gradients")])
def test_the_overlays_change_the_picture(start, what, switch):
    app = start(what)
    picture = app.find("Network diagram" if switch == "Gradients" else "Output")
    before = pixels(picture)
    app.click(switch)
    assert (pixels(picture) != before).mean() > 0.01


def test_the_layers_step_through_and_landscape_tabs(start):
    app = start("xor")
    app.finish()
    app.key("Ctrl+2")
    app.click("Histograms")
    assert count(app.find("Distributions by layer"), theme.colours.positive) > 500
    assert count(app.find("Gradient size by layer"), theme.series(0)) > 100
    app.key("Ctrl+3")
    app.key("Ctrl+.")
    assert app.find("The working").lines[0].startswith("z₁ =") and app.controller.lit == (0, False)
    app.key("Ctrl+7")
    assert "of the movement" in app.page.caption.text() and app.controller.lit is None
    app.drag(app.find("Loss landscape"), app.window.lab.landscape.path[0])
    assert app.snapshot.step < 5


def test_the_passing_score_can_change_once_the_seeds_have_gone(start):
    app = start("xor")
    app.key("Ctrl+Shift+D")
    app.window.files.open("moons")
    app.settle()
    app.key("Ctrl+5")
    assert app.window.lab.seeds is None
    app.type("Passing score", 75)
    assert app.experiment.view.seed_score == 0.75 and not app.errors


def test_seeds_leave_the_run_alone_until_a_curve_is_clicked(start):
    app = start("xor")
    app.key("Ctrl+Shift+D")
    scores = [trained(changed("xor", seed=seed)).score() for seed in range(100)]
    assert app.page.share.text() == f"{scores.count(1)}%" and app.snapshot.step == 0
    app.type("Passing score", 75)
    assert app.page.share.text() == f"{sum(score >= 0.75 for score in scores)}%"
    assert "reach 75% accuracy" in app.page.detail.text()
    assert count(app.page.fan, theme.colours.positive) > 20
    app.drag(app.page.fan, (1400, -0.9))
    app.wait(lambda: app.snapshot.step == 1500)
    assert app.snapshot.metrics.loss == trained(app.experiment).data_loss() > 0.05


def test_seeds_judge_a_classifier_by_its_answers_and_a_regression_by_its_loss(start, tmp_path):
    # The answers are right long before the loss is small.
    training = {"loss": "binary_cross_entropy", "steps": 100}
    design((16, "tanh"), (1, "sigmoid"), data={"source": "xor"}, training=training).save(
        tmp_path / "held.toml"
    )
    app = start(str(tmp_path / "held.toml"))
    app.key("Ctrl+Shift+D")
    assert trained(app.experiment).data_loss() > 0.01 and int(app.page.share.text()[:-1]) > 80
    app = start("parabola")
    app.key("Ctrl+Shift+D")
    app.type("Goal", 0.003)
    reached = sum(trained(changed("parabola", seed=seed)).data_loss() < 0.003 for seed in range(100))
    assert app.page.share.text() == f"{reached}%" and 0 < reached < 100


def test_pins_and_races(start):
    app = start("xor")
    app.finish()
    app.key("Ctrl+P")
    app.type("Layer 1 units", 4)
    app.finish()
    app.key("Ctrl+P")
    table = app.find("Pinned runs")
    assert [table.verticalHeaderItem(row).text() for row in range(2, table.rowCount())] == [
        "loss",
        "layer 1 units",
    ]
    app.click("Optimizers")
    assert table.columnCount() == 8 and all(count(app.page.plot, theme.series(i)) > 20 for i in range(8))


def test_a_sweep_is_drawn_opened_and_exported(start, tmp_path):
    app = start("parabola")
    app.key("Ctrl+6")
    app.pick("Setting up", "Layer 1 units")
    app.type("Seeds", 2)
    app.click("Run sweep")
    assert count(app.page.plot, theme.colours.danger) > 500
    app.click("CSV…")
    app.choose_file(tmp_path / "sweep.csv")
    assert len((tmp_path / "sweep.csv").read_text().splitlines()) == 1 + 9 * 8 * 2
    app.drag(app.page.plot, (3, 2))
    expected = changed("parabola", seed=0, optimizer__learning_rate=0.01, layers__0__units=4)
    assert uncaptioned(changed(app.experiment, seed=0, view={})) == uncaptioned(expected)


def test_escape_cancels_a_job(start):
    app = start("digits")
    app.window.lab.try_seeds(1000)
    app.wait(lambda: app.controller.jobs.running)
    app.key("Esc")
    assert not app.window.lab.seeds or len(app.window.lab.seeds.outcomes) < 1000


def test_thinning_keeps_a_spike():
    y = np.zeros(100_000)
    y[54_321] = 9
    x, kept = thinned_curve(np.arange(len(y)), y, len(y), 600)
    assert len(x) < 300 and x[kept.argmax()] == 54_321


def test_a_contour_follows_a_circle():
    across = np.linspace(0, 1, 50)
    ends = contour(np.hypot(across - 0.5, across[:, None] - 0.5), 0.3).reshape(-1, 2)
    assert len(ends) > 100 and np.hypot(*(ends - 0.5).T) == pytest.approx(0.3, abs=1e-3)


def test_seeds_say_when_the_design_has_moved_on(start):
    app = start("xor")
    app.key("Ctrl+Shift+D")
    app.key("Ctrl+D")
    assert not app.page.fan.caveat
    app.key("Ctrl+K")
    assert "earlier design" in app.page.fan.caveat
