"""The ways in which a window could lose work, each tried as a user would."""

import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

import nnviz
from nnviz import files
from nnviz.gui.dialogs.question import Question
from nnviz.gui.dialogs.scene import SceneDialog
from nnviz.gui.dialogs.table import TableDialog
from nnviz.kernel import library
from nnviz.storage import recovery, saved
from tests.gui.driver import pixels
from tests.helpers import changed, flat, trained


@pytest.fixture
def file(tmp_path):
    trained("xor").save(tmp_path / "a.nnviz")
    return tmp_path / "a.nnviz"


def add_scene(app, with_weights=False):
    app.key("Ctrl+Shift+N")
    app.dialog(SceneDialog).trained.setChecked(with_weights)
    app.click("Add scene")


def save(app):
    app.key("Ctrl+S")
    app.wait_for_files()


def recovery_menu(app):
    menu = next(each for each in app.window.findChildren(QMenu) if each.title() == "Re&cover earlier work")
    menu.aboutToShow.emit()
    return [action for action in menu.actions() if action.isEnabled()]


def test_a_table_is_not_saved_over_the_file_that_was_open(start, file, table):
    before = file.read_bytes()
    app = start(str(file))
    app.key("Ctrl+O")
    app.choose_file(table)
    app.dialog(TableDialog)
    app.click("Use this data")
    save(app)
    assert file.read_bytes() == before
    assert app.window.windowTitle().startswith("table") and app.dialog(QFileDialog)


def test_a_lesson_is_not_saved_over_a_run_that_joined_it(start, file, tmp_path):
    before = file.read_bytes()
    app = start("parabola")
    add_scene(app)
    app.key("Ctrl+S")
    app.choose_file(tmp_path / "lesson.nnviz")
    app.key("Ctrl+O")
    app.choose_file(file)
    add_scene(app)
    save(app)
    assert file.read_bytes() == before and len(saved.load(tmp_path / "lesson.nnviz").scenes) == 2


def test_plain_launches_keep_one_copy(start):
    app = start("xor")
    app.type("Layer 1 units", 7)
    for _ in range(3):
        app.close()
        app = start(None)
    assert app.experiment.layers[0].units == 7
    assert len(list((files.folder("data") / "work").glob("*.nnviz"))) == 1


def test_presets_that_were_left_at_once_can_each_be_recovered(start):
    app = start("xor")
    for _ in range(2):  # so that two entries have the same words
        app.finish()
        app.window.files.open("xor")
        app.settle()
    app.wait_for_files()
    entries = recovery_menu(app)
    assert len(entries) == 2
    entries[0].trigger()
    app.settle()
    assert app.snapshot.step == 1500 and app.window.isWindowModified()


def test_save_asks_before_it_replaces_a_file_that_has_changed(start, file):
    app = start(str(file))
    app.type("Seed", 41)
    trained("parabola").save(file)
    save(app)
    assert nnviz.Run.load(file).experiment == changed("parabola")
    assert "a.nnviz has changed" in app.dialog(Question).headline.text()
    app.click("Replace it")
    app.wait_for_files()
    assert nnviz.Run.load(file).experiment.seed == 41 and not app.window.isWindowModified()


def test_an_answer_that_comes_after_other_work_was_opened_saves_nothing(start, file):
    before = file.read_bytes()
    app = start(str(file))
    app.key("Ctrl+Shift+S")
    app.window.files.open("parabola")
    app.settle()
    app.choose_file(file)
    assert file.read_bytes() == before and "nothing was saved" in app.errors.pop()


def test_a_save_that_fails_just_before_quitting_keeps_the_window_open(start, file):
    before = file.read_bytes()
    file.chmod(0o444)
    app = start(str(file))
    app.type("Seed", 41)
    app.window.perform("save")
    app.window.perform("quit")
    assert app.window.isVisible() and file.read_bytes() == before
    app.settle()
    assert "write-protected" in app.errors.pop()


@pytest.mark.parametrize("answer", ["Save as…", "Quit anyway"])
def test_quitting_with_a_full_disk_asks_first(start, full_disk, tmp_path, answer):
    app = start("xor")
    app.type("Seed", 41)
    full_disk()
    app.window.perform("quit")
    assert app.window.isVisible()
    assert "no space left" in app.dialog(Question).detail.text() and "no recovery copy" in app.errors.pop()
    if answer == "Save as…":
        app.click(answer)
        full_disk(False)
        app.dialog(QFileDialog).fileSelected.emit(str(tmp_path / "rescued.nnviz"))
    else:
        app.find(answer).click()
    app.wait(lambda: not app.window.isVisible())
    assert (tmp_path / "rescued.nnviz").exists() == (answer == "Save as…")


def test_unsaved_work_is_deleted_only_when_the_user_says_so(start, desk, monkeypatch):
    for seed in range(41, 46):
        work = desk("xor")
        work.edit(seed=seed)
        work.quit()
    monkeypatch.setattr(recovery, "MOST_COPIES", 5)
    app = start("xor")
    app.type("Seed", 46)
    app.window.files.open("parabola")
    app.dialog(Question)
    assert len(recovery.unsaved_work()) == 6
    app.click("Delete these")
    assert sorted(saved.load(copy.path).experiment.seed for copy in recovery.unsaved_work()) == [
        43,
        44,
        45,
        46,
    ]


def test_pins_are_saved_and_a_race_only_hides_them(start, file):
    app = start(str(file))
    app.key("Ctrl+P")
    app.type("Layer 1 units", 4)
    app.key("Ctrl+P")
    before = pixels(app.find("Pinned loss curves"))
    app.click("Optimizers")
    save(app)
    app.close()
    app = start(str(file))
    app.key("Ctrl+4")
    assert not app.page.plot.message and (pixels(app.find("Pinned loss curves")) == before).all()
    app.click("Activations")
    app.click("Clear")
    assert app.find("Pinned runs").columnCount() == 2


def after_zoom(app):
    app.key("Ctrl++")


def after_theme(app):
    app.window.appearance.set_theme("dark")
    app.settle()


def in_a_scene(app):
    app.key("Ctrl+Shift+N")
    for switch in app.dialog(SceneDialog).controls.values():
        switch.setChecked(True)
    app.click("Add scene")
    app.key("Ctrl+Shift+E")
    app.key("Ctrl+Shift+R")


@pytest.mark.parametrize("disturb", [after_zoom, after_theme, in_a_scene])
@pytest.mark.parametrize(("what", "switch"), [("parabola", "Pieces"), ("xor", "Warp")])
def test_the_view_outlasts_a_new_look_and_goes_into_a_scene(start, what, switch, disturb):
    app = start(what)
    app.finish()
    app.key("Ctrl+7")
    for name in (switch, "Gradients", "Two weights", "More settings for training"):
        app.click(name)
    app.pick("Weight across", "L1: bias → unit 1")
    disturb(app)
    assert [app.find(name).isChecked() for name in (switch, "Gradients", "Two weights")] == [True] * 3
    assert app.find("Weight across").currentText() == "L1: bias → unit 1"
    assert app.find("Steps") and app.window.lab.landscape.explained is None


def test_what_was_typed_or_drawn_outlasts_a_zoom(start):
    app = start("digits")
    pad = app.find("Drawing pad")
    app.drag(pad, *((pad._square.center() + QPointF(0, y)).toTuple() for y in (-30, 0, 30)))
    app.click("Curve options")
    app.click("Log scale")
    app.find("Log scale").window().close()
    app.key("Ctrl+3")
    app.type("Row", 12)
    app.key("Ctrl+.")
    app.key("Ctrl+5")
    app.type("Passing score", 85)
    app.key("Ctrl+6")
    app.pick("Setting up", "L2")
    app.type("Values up", "1, 2")
    app.key("Ctrl+-")
    assert (app.find("Setting up").currentText(), app.find("Values up").text()) == ("L2", "1, 2")
    assert app.find("Class probabilities").values.any()
    app.key("Ctrl+5")
    assert app.find("Passing score").text() == "85"
    app.key("Ctrl+3")
    assert (app.find("Row").text(), app.find("Stage").currentText()) == ("12", "Forward: layer 1")
    app.key("Ctrl+1")
    app.click("Curve options")
    assert not app.find("Log scale").isChecked()


def test_reset_goes_back_to_a_scenes_trained_weights(start):
    app = start("xor")
    app.finish()
    add_scene(app, with_weights=True)
    app.click("Step")
    app.click("Reset")
    assert (flat(app.ask(lambda session: session.run.weights)) == flat(trained("xor").weights)).all()


def test_f2_changes_the_original_only_while_the_lesson_is_being_edited(start):
    app = start("curves")
    original = app.experiment.notes
    for is_editing, outcome in ((False, original), (True, "Mine")):
        if is_editing:
            app.window.perform("author")
        app.key("F2")
        app.dialog(SceneDialog).notes.setPlainText("Mine")
        app.click("Apply")
        assert app.experiment.notes == "Mine"
        app.key("Ctrl+Shift+R")
        assert app.experiment.notes == outcome


def test_a_pasted_tables_columns_are_its_own(start):
    app = start("xor")
    for names in ("a,b,y", "p,q,z"):
        QApplication.clipboard().setText(
            names + "\n" + "".join(f"{n % 3},{n % 4},{n / 7}\n" for n in range(9))
        )
        app.key("Ctrl+V")
        app.dialog(TableDialog)
        app.click("Use this data")
    app.key("Ctrl+Z")
    app.key("Ctrl+T")
    assert app.dialog(TableDialog).examples.targets == ("y",)


def test_a_failed_compile_does_not_leave_compiling_on(start, monkeypatch):
    def fail(compiling, stop):
        compiling()
        raise nnviz.Error("The training kernel did not compile: no reason.")

    monkeypatch.setattr(library, "load", fail)
    monkeypatch.setattr("tests.gui.driver.Driver.settle", lambda *_: None)
    app = start("xor")
    app.wait(lambda: app.errors)
    app.click("Cancel")
    assert "no reason" in app.errors.pop()
    app.wait(lambda: "Play tries again" in app.find("Status").text(), 5)
