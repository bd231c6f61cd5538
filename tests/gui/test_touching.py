"""Room for the result, and what the mouse does to the plots and the diagram."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, QSize
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QMenu

import nnviz
from nnviz import export
from nnviz.gui.kit import theme
from nnviz.gui.main.appearance import Appearance
from nnviz.gui.network import numbers
from nnviz.gui.plotting import pictures
from tests.gui.driver import count, pixels, wheel
from tests.helpers import design


@pytest.fixture
def printed(monkeypatch):
    """The numbers that the diagram draws."""
    texts = []
    tag = numbers.tag
    monkeypatch.setattr(numbers, "tag", lambda *parts: texts.append(parts[2]) or tag(*parts))

    def printed(app):
        texts.clear()
        app.find("Network diagram").grab()
        return list(texts)

    return printed


def share_of_window(app):
    area = app.find("Output").area
    return area.width() * area.height() / (app.window.width() * app.window.height())


def predict(app, *inputs):
    return app.ask(lambda session: session.run.predict([inputs]))[0]


@pytest.mark.parametrize("what", [None, "xor", "spiral"])
def test_the_output_is_a_fifth_of_a_laptops_screen(start, what):
    assert share_of_window(start(what, (1366, 768))) >= 0.2


@pytest.fixture
def project(start, monkeypatch):
    """Presents at 1280 × 720."""
    look = Appearance.look
    monkeypatch.setattr(Appearance, "look", lambda self, offer, _: look(self, offer, QSize(1280, 720)))

    def project(what):
        app = start(what)
        app.key("F11")
        app.settle()
        assert app.window.size().toTuple() == (1280, 720)
        return app

    return project


def test_a_presented_truth_table_is_written_on_the_plot(project):
    app = project("hidden-layer")
    app.finish()
    plot = app.find("Output")
    placed = plot.placed_verdicts()
    assert [verdict.output for _, verdict in placed] == [
        f"{predict(app, *x)[0]:.3f}" for x in app.snapshot.dataset.x.tolist()
    ]
    assert all(verdict.is_right and plot.area.contains(place) for place, verdict in placed)
    app.drag(plot, plot.to_data(placed[0][0].center()))
    assert app.snapshot.dataset.y[0, 0] == 1


def test_a_clicker_reaches_every_line_of_the_working(project):
    app = project("xor-first-try")
    app.key("Ctrl+3")
    app.pick("Stage", "The update")
    board = app.find("The working")
    seen = []
    while app.find("Stage").currentText() == "The update":
        seen += [line.text for line in board.leaves[board.leaf]]
        assert all(line.middle < board.height() for line in board.leaves[board.leaf])
        lines = board.lines
        app.key("PgDown")
    assert len(board.lines) < len(seen) and seen == lines and len(seen) == app.snapshot.layout.parameter_count


def test_an_input_that_is_typed_comes_into_view(start):
    app = start("parabola")
    app.finish()
    app.type("Try an input", "3")
    (_, right), (_, top) = app.find("Output").ranges
    assert right > 3 and top > predict(app, 3)[0] > 1


@pytest.mark.parametrize("what", ["spiral", "curves", "hidden-layer", "outliers"])
def test_presented_with_the_network_it_is_nearly_a_third_of_a_projectors(project, what):
    app = project(what)
    assert app.find("Network diagram") and share_of_window(app) >= 0.3


@pytest.mark.parametrize(("panel", "picture"), [("network", "Network diagram"), ("page", "Loss curve")])
def test_a_panel_fills_the_window_and_comes_back(start, panel, picture):
    app = start("xor")
    before = app.find(picture).size()
    app.click(f"Enlarge the {panel}")
    assert app.find(picture).width() > 1200 and app.find(picture).height() > 400
    app.key("Esc")
    assert app.find(picture).size() == before and app.find("Output")


def test_no_page_takes_the_other_panels_room_or_moves_the_tabs(start):
    app = start("xor")
    app.key("Ctrl+Shift+D")
    places = set()
    for page in range(1, 8):
        app.key(f"Ctrl+{page}")
        places.add(app.find("Views").mapTo(app.window, QPointF()).toTuple())
        assert app.find("Network diagram").visibleRegion().boundingRect().height() > 120
    assert len(places) == 1


def test_adding_layers_leaves_the_button_in_place_and_the_output_in_sight(start):
    app = start("xor", (1366, 768))
    place = app.find("Layer").mapTo(app.window, QPointF())
    for _ in range(11):
        app.click("Layer")
    diagram = app.find("Network diagram")
    assert app.find("Layer").mapTo(app.window, QPointF()) == place
    assert diagram.visibleRegion().boundingRect().contains(diagram.placement.columns[-1].bounds.toRect())
    app.click("Layer 7 in brief")
    app.type("Layer 7 units", 3)
    assert app.experiment.layers[6].units == 3


def test_the_wheel_zooms_about_the_pointer_and_the_curve_goes_on_beyond_the_data(start):
    app = start("parabola")
    app.finish()
    plot = app.find("Output")
    home = plot.ranges
    place = QPointF(*plot.to_pixels(0.5, 0.2))
    wheel(plot, place, -6)
    app.settle()
    app.settle()
    assert plot.to_data(place) == pytest.approx((0.5, 0.2)) and plot.ranges[0][0] < -4
    column, row = map(round, plot.to_pixels(-1.6, predict(app, -1.6)[0]))
    accent = theme.colour(theme.colours.accent).getRgb()[:3]
    assert (abs(pixels(plot)[row - 3 : row + 4, column] - accent).sum(axis=1) < 30).any()
    app.click("Show everything again")
    assert plot.ranges == home


def test_a_drag_pans_with_equal_axes_and_other_data_starts_at_home(start):
    app = start("circle")
    plot = app.find("Output")
    before = np.array(plot.ranges)
    app.drag(plot, (0, 0), (1, 0.5), (2, 1))
    np.testing.assert_allclose(before - plot.ranges, [[2, 2], [1, 1]], atol=0.05)
    across, up = np.ptp(plot.ranges, axis=1) / (plot.area.width(), plot.area.height())
    assert across == pytest.approx(up) and app.experiment.view.probe is None
    app.key("Ctrl+-")
    assert app.find("Output").frame is not None
    app.click("Moons")
    assert app.find("Output").frame is None


def test_pointing_sends_an_input_through_the_diagram_and_a_click_keeps_it(start_on, printed):
    app = start_on(design((2, "tanh"), (1,), data={"source": "sine"}, training__steps=200))
    plot = app.find("Output")
    app.point_at(plot, 0.5, 0)
    (x,) = app.controller.pointed
    (w, b), _ = app.ask(lambda session: session.run.weights)
    seen = app.snapshot.dataset.encoder.encode_inputs(np.array([[x]]))[0]
    assert x == pytest.approx(0.5, abs=0.01)
    assert {numbers.short(value) for value in (*np.tanh(seen @ w + b).round(3), *w.ravel())} <= set(
        printed(app)
    )
    assert f"{predict(app, x)[0]:.4g}" in app.find("Prediction").text()
    app.drag(plot, (0.5, 0))
    app.point_at(plot, -9, 0)
    app.click("Step")
    assert app.controller.pointed is None and f"{predict(app, x)[0]:.4g}" in app.find("Prediction").text()
    app.click("Forget this input")
    assert app.find("Prediction").text() == ""


def test_an_input_or_a_row_can_be_typed(start):
    app = start("iris")
    app.finish()
    app.type("Try an input", "5, 3.4, 1.5, 0.2")
    assert "setosa" in app.find("Prediction").text()
    app.type("Try an input", "row 150")
    assert app.find("Prediction").text().count("virginica") == 2
    for wrong, words in (("1, 2", "each input"), ("row 151", "1 to 150"), ("1, 2, x, 4", "x")):
        app.type("Try an input", wrong)
        assert words in app.errors.pop()


def test_a_scaled_line_is_written_in_the_users_units(start_on):
    data = {"formula": "200x - 3000", "range": [0, 50]}
    app = start_on(design((1,), data=data, optimizer={"kind": "sgd", "learning_rate": 0.1}))
    assert app.find("Prediction").text() == "y = 200 x − 3000"


def test_stepping_back_puts_the_rows_gradients_on_the_diagram(start_on, printed):
    app = start_on(design((2, "tanh"), (1, "sigmoid"), data={"source": "xor"}, training__steps=30))
    app.key("Ctrl+3")
    app.type("Row", 2)
    for _ in range(5):
        app.key("PgDown")
    x, y = (table[1:2] for table in app.snapshot.dataset.train)
    hidden = app.ask(lambda session: session.run.lens.trace(x, y)[1][0])
    assert app.find("Stage").currentText() == "Backward: layer 1"
    assert {numbers.short(value) for value in hidden.weight_gradient.ravel()} | {
        f"δ {numbers.short(value)}" for value in hidden.delta[0]
    } <= set(printed(app))
    assert app.find("Prediction").text().startswith("Row 2")
    diagram = app.find("Network diagram")
    app.drag(diagram, diagram.placement.columns[1].tile(1).center().toTuple())
    assert app.find("The working").lines[1].startswith("δ₂")


def test_each_output_has_its_own_classs_colour(start):
    app = start("three-blobs", (1366, 768))
    app.finish()
    diagram = app.find("Network diagram")
    for unit in range(3):
        place = diagram.placement.columns[-1].tile(unit).toRect()
        tile = pixels(diagram)[place.top() : place.bottom(), place.left() : place.right()]
        colour = np.array(theme.colour(theme.series(unit)).getRgb()[:3]) * 0.85 + 0.15 * 255
        assert (abs(tile - colour).sum(axis=-1) < 12).mean() > 0.1


@pytest.mark.parametrize("name", ["Output", "Loss curve", "Network diagram"])
def test_a_right_click_offers_the_picture_and_taking_it_moves_nothing(start, name):
    app = start("circle")
    picture = app.find(name)
    before = (picture.geometry(), getattr(picture, "ranges", None))
    target = picture.viewport() if hasattr(picture, "viewport") else picture
    middle = target.rect().center()
    reason = QContextMenuEvent.Reason.Mouse
    QApplication.sendEvent(target, QContextMenuEvent(reason, middle, target.mapToGlobal(middle)))
    menu = picture.findChild(QMenu)
    menu.actions()[0].trigger()
    menu.close()
    app.settle()
    assert QApplication.clipboard().image().height() == pytest.approx(1080, abs=3)
    assert (picture.geometry(), getattr(picture, "ranges", None)) == before


def test_a_gif_of_one_plot_has_only_that_plot(start, tmp_path, monkeypatch):
    monkeypatch.setattr("nnviz.gui.main.recording.FRAMES", 4)
    app = start("parabola")
    app.window.files.record(only="Output")
    app.choose_file(tmp_path / "fit.gif")
    assert (
        Image.open(tmp_path / "fit.gif").size == pictures.together([app.find("Output")], "").size().toTuple()
    )


def test_zooming_the_loss_keeps_its_curve_in_sight(start):
    app = start("parabola")
    app.finish()
    plot = app.find("Loss curve")
    wheel(plot, plot.area.center(), 8)
    assert np.ptp(plot.ranges[0]) < 200 and plot.ranges[1] == plot.home[1]


def test_a_presentation_can_turn_to_any_page(start):
    app = start("xor")
    app.key("F11")
    app.key("Ctrl+3")
    assert app.find("The working")


def test_the_other_curves_wait_to_be_asked_for(start):
    app = start("deep-l2")
    app.finish()
    plot = app.find("Loss curve")
    assert count(plot, theme.series(3)) == 0
    app.click("Curve options")
    app.click("Penalty")
    assert count(plot, theme.series(3)) > 20


def test_classes_are_drawn_on_an_empty_canvas_that_never_moves(start, tmp_path):
    app = start("xor")
    app.key("Ctrl+N")
    app.key("Space")
    plot = app.find("Output")
    before = (plot.mapTo(app.window, plot.area.topLeft()), plot.ranges)
    assert app.snapshot.dataset.is_empty and app.snapshot.step == 0 and "draw" in app.advice()
    app.click("Point")
    corners = {1: (-0.6, -0.6), 2: (0.6, -0.6), 3: (0, 0.6)}
    for colour, (x, y) in corners.items():
        app.click(f"Colour {colour}")
        for step in range(4):
            app.drag(plot, (x + 0.1 * step, y))
    assert (plot.mapTo(app.window, plot.area.topLeft()), plot.ranges) == before
    app.finish()
    assert app.snapshot.dataset.class_counts.tolist() == [4, 4, 4] and app.snapshot.metrics.score == 1
    app.window.documents.save(tmp_path / "drawing.nnviz")
    app.wait_for_files()
    assert nnviz.Run.load(tmp_path / "drawing.nnviz").predict(list(corners.values())).argmax(1).tolist() == [
        0,
        1,
        2,
    ]
    app.click("Clear all")
    assert app.snapshot.dataset.is_empty
    app.key("Ctrl+Z")
    assert len(app.snapshot.dataset.x) == 12 and app.snapshot.step


def test_a_drawn_curve_is_fitted_in_its_own_units(start):
    app = start(None)
    app.click("Canvas")
    app.click("A curve")
    app.drag(app.find("Output"), *((x, 2 * x) for x in np.linspace(-0.5, 0.5, 9)))
    assert len(app.snapshot.dataset.x) == 9
    app.controller.edit({"layers": [{"units": 1}]})
    app.finish()
    assert app.ask(lambda session: session.run.weights)[0][0].item() == pytest.approx(2, abs=0.05)
    app.click("Circle")
    app.drag(app.find("Output"), (0, 0), (2, 2))
    assert app.experiment.data.edits is None


@pytest.mark.parametrize("new", ["new", "new curve"])
def test_an_empty_canvas_can_be_looked_at_saved_and_exported(start, tmp_path, new):
    app = start("xor")
    app.window.perform(new)
    app.settle()
    app.click("Draw")
    app.click("Warp" if new == "new" else "Pieces")
    for key in (*(f"Ctrl+{page}" for page in range(1, 8)), "Ctrl+I", "Ctrl+Right", "Ctrl+P"):
        app.key(key)
    app.window.documents.save(tmp_path / "empty.nnviz")
    app.wait_for_files()
    run = nnviz.Run.load(tmp_path / "empty.nnviz")
    for name in export.FORMATS:
        run.export(tmp_path / name, format=name)
    with pytest.raises(nnviz.Error, match="no points"):
        run.train(1)
    app.key("Ctrl+Shift+D")
    assert "no points" in app.errors.pop()


def test_test_scores_stay_in_a_narrow_window(start):
    app = start("spiral", (900, 560))
    assert "Test accuracy" in [name for name, _ in app.find("Step, loss and score").shown]
