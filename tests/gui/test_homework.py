"""Setting, doing and marking homework, and giving a lesson, through the real widgets."""

import csv
import threading

import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from nnviz.gui.dialogs.marks import MarksDialog
from nnviz.gui.dialogs.question import Question
from nnviz.gui.dialogs.scene import SceneDialog
from nnviz.gui.kit import theme
from nnviz.gui.kit.prose import Prose
from nnviz.gui.panels.status import StatusBar
from nnviz.session.commands import playing
from nnviz.storage import saved
from nnviz.training.lesson import Lesson
from tests.gui.driver import LEFT, count, pause, wheel


def set_homework(app, path):
    app.type("Layer 1 units", 1)
    app.key("Ctrl+Shift+N")
    dialog = app.dialog(SceneDialog)
    dialog.tabs.setCurrentIndex(2)
    QTest.keyClicks(app.find("Question to answer"), "Why is $n = 1$ too few?")
    QTest.keyClicks(app.find("Test accuracy at least"), "0.95")
    app.click("Add scene")
    assert "percentage" in app.find("What is wrong").text()
    app.find("Test accuracy at least").setText("95%")
    app.click("Add scene")
    app.type("Layer 1 units", 8)  # the teacher's own try
    app.finish()
    assert app.find("Verdict").text() == "Goal\nmet"
    app.key("Ctrl+S")
    app.choose_file(path)


def hand_in(app, folder, name, answer):
    QTest.keyClicks(app.find("Your answer"), answer)
    QTest.keyClicks(app.find("Your name"), name)
    app.click("Hand in…")
    app.choose_file(folder / f"{name}.nnviz")
    assert not app.window.isWindowModified()
    app.close()


def test_homework_is_set_done_by_three_students_and_marked(start, tmp_path):
    lesson = tmp_path / "week.nnviz"
    folder = tmp_path / "in"
    folder.mkdir()
    teacher = start("circle")
    set_homework(teacher, lesson)
    (scene,) = saved.load(lesson).scenes
    assert scene.work is None and scene.experiment.goal.bounds == {"test_score": 0.95}

    solver = start(str(lesson))
    assert not solver.window.commands.entries["advice"].isEnabled()
    solver.click("Hand in…")
    assert "name first" in solver.notices[-1]
    solver.key("Return")
    solver.type("Layer 1 units", 6)
    solver.finish()
    assert solver.find("Verdict").text() == "Goal\nmet"
    hand_in(solver, folder, "one", "=A line is no fence")

    idler = start(str(lesson))
    idler.finish()
    assert idler.find("Verdict").text() == "Goal" and 0.5 < idler.find("Goal").conditions[0].nearness < 0.9
    idler.advice()
    assert not idler.window.lab.advisor.advice.findings
    QTest.keyClicks(idler.find("Your name"), "t")
    idler.click("Hand in…")
    assert idler.dialog(Question).detail.text() == "Scene 1 has no answer."
    idler.click("Go back")
    idler.find("Your name").selectAll()
    hand_in(idler, folder, "two", "No idea")

    peeker = start(str(lesson))
    peeker.controller.edit({"data.test_fraction": 0, "layers.0.units": 6})
    peeker.finish()
    assert "250 of the scene's test rows" in peeker.find("Why it does not count").text()
    hand_in(peeker, folder, "three", "More data")
    (folder / "torn.nnviz").write_bytes(b"PK")

    teacher.window.perform("mark")
    teacher.choose_file(folder)
    dialog = teacher.dialog(MarksDialog)
    assert [dialog.table.item(line, 2).text() for line in range(4)] == [
        "✓ Met",
        "⚠ Problem",
        "⚠ Problem",
        "Not met",
    ]
    teacher.click("Save as CSV…")
    teacher.choose_file(tmp_path / "marks.csv")
    rows = list(csv.DictReader((tmp_path / "marks.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[0]["name"], rows[0]["answer"]) == ("one", "'=A line is no fence")

    QTest.mouseClick(
        dialog.table.viewport(), LEFT, pos=dialog.table.visualItemRect(dialog.table.item(3, 0)).center()
    )
    teacher.settle()
    assert teacher.find("Your answer").toPlainText() == "No idea" and teacher.snapshot.step
    teacher.window.perform("mark")  # what is on screen is now a student's, so it is not what to mark against
    teacher.choose_file(lesson)
    teacher.choose_file(folder)
    assert "1 met it" in teacher.find("Summary of the marks").text() and not teacher.errors


def test_marking_that_is_cancelled_says_so(start, tmp_path):
    app = start("xor")

    def source():
        is_cancelled.wait(60)
        return Lesson.of(app.experiment), None

    is_cancelled = threading.Event()
    (tmp_path / "one.nnviz").write_bytes(b"PK")
    dialog = MarksDialog(app.window, app.window.documents, source, str(tmp_path))
    app.window.findChild(StatusBar).cancel()
    is_cancelled.set()
    assert "was stopped" in dialog.summary.text() and not dialog.save.isEnabled()


def test_an_answer_outlasts_undo_reset_and_other_scenes_and_counts_as_unsaved(start):
    app = start("backpropagation")
    for _ in range(2):
        app.click("Next scene")
    QTest.keyClicks(app.find("Your answer"), "A half")
    app.settle()
    assert app.window.isWindowModified() and not app.snapshot.step  # its space did not play
    app.type("Learning rate", 0.5)
    for action in ("undo", "undo", "redo", "reset scene", "previous", "zoom in"):
        app.window.perform(action)
        app.settle()
    app.click("Next scene")
    assert app.find("Your answer").toPlainText() == "A half"


def test_a_clicker_asks_plays_and_reveals_with_nothing_moving(start):
    app = start("rate")
    app.key("F11")
    app.controller.send(playing.set_speed, 1)  # so that no run ends before the clicker skips it there
    zoom = theme.zoom
    for scene in app.snapshot.lesson.scenes[:3]:
        assert app.find("Predict and result").accessibleDescription() == scene.experiment.predict
        for _ in range(10):  # a new scene's nested layouts take a turn of the event loop each
            pause(0.01)
        place = app.window.workspace.views.geometry()
        app.key("PgDown")
        if not scene.experiment.view.race:  # which ends by itself
            app.key("PgDown")
        app.wait(lambda: not app.snapshot.playing)
        app.settle()
        assert app.find("Predict and result").accessibleDescription() == scene.experiment.reveal
        assert (app.window.workspace.views.geometry(), theme.zoom) == (place, zoom)
        app.key("PgDown")
    app.key("PgUp")
    assert [each.trial.name for each in app.window.lab.racers.outcomes] == ["0.01", "0.3", "1.1"]


def test_type_keeps_one_size_through_scenes_of_two_and_three_panels(start, tmp_path):
    scenes = "".join(
        f"[[scenes]]\nview.views = {views}\n" for views in (["output"], ["network", "output", "loss"])
    )
    (tmp_path / "a.toml").write_text(
        '[defaults]\ndata.source = "xor"\nlayers = [{ units = 1 }]\nview.controls = ["play"]\n' + scenes
    )
    app = start(str(tmp_path / "a.toml"))
    app.key("F11")
    zoom = theme.zoom
    app.click("Next scene")
    assert theme.zoom == zoom > 1


def test_a_scene_keeps_the_zoom_of_its_lower_plot_and_can_be_left(start):
    app = start("overfitting")
    app.finish()
    plot = app.find("Loss curve")
    wheel(plot, QPointF(*plot.to_pixels(300, 80)), 3)
    frame = plot.frame
    app.click("Next scene")
    assert app.find("Loss curve").frame is None
    app.click("Previous scene")
    assert frame and app.find("Loss curve").frame == frame
    app.click("Leave the lesson")
    assert app.snapshot.lesson is None and app.snapshot.step == 1500 and not app.experiment.reveal
    assert app.find("Layer 1 units") and app.experiment.view.advice


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("w1*h1 + w2*h2", "w1*h1 + w2*h2"),
        ("(a)*(b)*c, x**2 + y**2, and *this* or **that**", "(a)*(b)*c, x**2 + y**2, and this or that"),
        ("$5 or $10, `$a*b*c$` and \\$x\\$", "$5 or $10, $a*b*c$ and $x$"),
        ("$a_1 * b_1$ and $$\\frac{1}{2}$$", "\ufffc and \ufffc"),
        ("$a_1 \\frac{ *b* \\left($", "$a_1 \\frac{ *b* \\left($"),
        ("$\\hspace{9999em}x$", "$\\hspace{9999em}x$"),
    ],
)
def test_notes_keep_their_stars_and_set_their_mathematics(qtbot, written, shown):
    theme.apply("light", 1)
    prose = Prose("Notes")
    qtbot.addWidget(prose)
    prose.show_text("", written)
    assert prose.toPlainText().strip() == shown


def test_a_formula_is_really_drawn(qtbot):
    theme.apply("light", 2)
    prose = Prose("Notes")
    qtbot.addWidget(prose)
    prose.resize(600, 100)
    prose.show_text("", r"$\frac{\partial L}{\partial w}$")
    assert count(prose, theme.colours.text) > 50
    theme.apply("light", 1)
