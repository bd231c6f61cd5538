import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

import nnviz
from nnviz import export
from nnviz.gui import launch
from nnviz.gui.dialogs.export import ExportDialog
from nnviz.gui.dialogs.gallery import Gallery
from nnviz.gui.dialogs.scene import SceneDialog
from nnviz.gui.kit import theme
from nnviz.gui.plotting import pictures
from nnviz.storage import recovery, saved
from tests.export.cases import run_onnx
from tests.helpers import FIXTURES, changed, same_weights, trained


def test_save_marks_the_work_as_saved_and_open_brings_it_back(start, tmp_path):
    app = start("xor")
    app.finish()
    assert app.window.isWindowModified()
    app.key("Ctrl+S")
    app.choose_file(path := tmp_path / "mine.nnviz")
    assert not app.window.isWindowModified() and app.window.documents.recent == [str(path)]
    assert same_weights(nnviz.Run.load(path), trained("xor"))
    app.click("Parabola")
    app.key("Ctrl+O")
    app.choose_file(path)
    assert (app.snapshot.step, app.experiment) == (1500, changed("xor"))


def test_a_damaged_file_leaves_the_work_alone(start, tmp_path):
    (path := tmp_path / "cut.nnviz").write_bytes((FIXTURES / "version-1" / "run.nnviz").read_bytes()[:5000])
    app = start("xor")
    app.finish()
    app.key("Ctrl+O")
    app.choose_file(path)
    assert "cut.nnviz is damaged" in app.errors.pop() and app.snapshot.step == 1500


def test_the_last_work_returns_unless_something_is_named(start):
    app = start("xor")
    app.type("Layer 1 units", 7)
    app.finish()
    app.close()
    app = start(None)
    assert (app.experiment.layers[0].units, app.snapshot.step) == (7, 1500) and app.window.isWindowModified()
    app.close()
    assert start("parabola").experiment == changed("parabola")


def test_work_is_kept_without_a_quit(start, monkeypatch):
    monkeypatch.setattr("nnviz.gui.link.documents.KEEP_MILLISECONDS", 10)
    app = start("xor")
    app.finish()

    def finished_copies():
        return [copy for copy in recovery.everything() if recovery.restore(copy).content.step == 1500]

    def look():  # on the keeper's thread, which could otherwise replace a copy while it is being read
        return app.controller.keeper.submit(finished_copies).result()

    app.wait(look, 30)
    assert look()[0].note.unsaved


def test_the_export_dialog_previews_each_format_and_exports_the_step_on_screen(start, tmp_path):
    app = start("xor")
    app.finish()
    app.key("Ctrl+Home")
    app.key("Ctrl+E")
    dialog = app.dialog(ExportDialog)
    for row in (*range(len(export.FORMATS)), list(export.FORMATS).index("onnx")):
        dialog.formats.setCurrentRow(row)
        app.settle()
        assert len(dialog.preview.toPlainText()) > 40
    app.click("Export…")
    app.choose_file(path := tmp_path / "xor.onnx")
    outputs = run_onnx(path, np.float32([[0, 1]]))
    assert outputs == pytest.approx(nnviz.Run(changed("xor")).predict([[0, 1]]), rel=1e-5)


@pytest.mark.parametrize("name", ["Output", "Network diagram", "Loss curve"])
def test_pictures(start, tmp_path, name):
    app = start("parabola")
    app.finish()
    for suffix in (".png", ".svg"):
        app.window.files.save_picture(app.find(name), suffix)
        app.choose_file(tmp_path / f"picture{suffix}")
    picture = Image.open(tmp_path / "picture.png").convert("RGB")
    assert picture.size == (1920, 1080)
    assert theme.colour(theme.colours.accent).getRgb()[:3] in {
        colour for _, colour in picture.getcolors(10**6)
    }
    assert len(list(ElementTree.parse(tmp_path / "picture.svg").iter())) > 50
    app.window.files.copy_picture(app.find(name))
    assert QApplication.clipboard().image().width() == picture.width


@pytest.mark.parametrize("name", ["Output", "Network diagram", "Loss curve"])
def test_an_svg_shows_what_the_png_shows(start, name, monkeypatch):
    monkeypatch.setattr(pictures, "SHARPNESS", 1)  # so that a hairline is as wide in both
    app = start("deep-l2")
    app.finish()
    png = pictures.as_image(app.find(name))
    svg = pictures.as_file(app.find(name), is_svg=True)
    drawn = png.copy()
    drawn.fill(0)
    with QPainter(drawn) as painter:
        # Slide programs know nothing of this effect.
        plain = svg.replace(b"non-scaling-stroke", b"none")
        QSvgRenderer(plain).render(painter, QRectF(png.rect()))
    blurred = [
        np.array(Image.frombytes("RGBX", each.size().toTuple(), each.constBits()).reduce(4), float)
        for each in (png, drawn)
    ]
    assert np.percentile(np.abs(blurred[0] - blurred[1]).max(axis=-1), 99) < 30


def test_a_gif_is_recorded_and_the_run_is_left_where_it_was(start, tmp_path, monkeypatch):
    monkeypatch.setattr("nnviz.gui.main.recording.FRAMES", 8)
    app = start("xor")
    app.finish()
    app.key("Ctrl+Left")
    app.key("Ctrl+G")
    app.choose_file(path := tmp_path / "xor.gif")
    assert Image.open(path).n_frames == 8 and app.snapshot.step == 1499
    app.key("Ctrl+G")
    app.choose_file(tmp_path / "no.gif", jobs=False)
    app.window.workspace.status.cancel()
    app.settle()
    assert app.snapshot.step == 1499


def test_a_clicker_carries_a_lesson(start):
    app = start("parabola")
    app.key("Ctrl+L")
    app.click(app.dialog(Gallery).tiles["hidden-layer"].accessibleName())
    app.key("F11")
    assert app.window.isFullScreen() and theme.colours is theme.THEMES["contrast"] and theme.zoom > 1.4
    app.key("PgDown")
    assert app.snapshot.playing and app.snapshot.lesson.current == 0
    app.finish()
    app.key("PgDown")
    assert (app.snapshot.lesson.current, app.snapshot.step) == (1, 0)
    app.key("PgUp")
    assert app.snapshot.step == app.experiment.training.steps
    app.key("Ctrl+Shift+R")
    app.key("Esc")
    assert app.snapshot.step == 0 and not app.window.isFullScreen()


def test_a_teacher_builds_a_lesson_and_a_student_hands_it_in(start, tmp_path):
    app = start("xor")
    for title, with_weights in (("Before", False), ("After", True)):
        app.finish()
        app.key("Ctrl+Shift+N")
        dialog = app.dialog(SceneDialog)
        dialog.title.setText(title)
        dialog.trained.setChecked(with_weights)
        app.click("Add scene")
    app.key("PgUp")
    app.key("Ctrl+S")
    app.choose_file(path := tmp_path / "lesson.nnviz")
    app.close()
    app = start(str(path))
    app.type("Learning rate", 0.5)
    app.window.perform("next")
    app.window.perform("next")
    app.settle()
    assert (app.experiment.title, app.snapshot.step) == ("After", 1500)
    app.key("Ctrl+Shift+S")
    app.choose_file(tmp_path / "handed-in.nnviz")
    first = saved.load(tmp_path / "handed-in.nnviz").scenes[0]
    assert [each.experiment.optimizer.learning_rate for each in (first, first.work)] == [0.01, 0.5]


def test_a_lesson_grows_across_presets_and_its_edited_notes_outlast_a_reset(start):
    app = start("xor")
    app.key("Ctrl+Shift+N")
    app.dialog(SceneDialog)
    app.click("Add scene")
    assert app.find("Loss")  # which the scene itself does not offer
    app.window.files.open("parabola")
    app.settle()
    app.key("Ctrl+Shift+N")
    app.dialog(SceneDialog)
    app.click("Add scene")
    assert [scene.experiment.data.source for scene in app.snapshot.lesson.scenes] == ["xor", "parabola"]

    app.key("F2")
    app.dialog(SceneDialog).notes.setPlainText("Corrected")
    app.window.perform("previous")
    app.settle()
    app.click("Apply")
    assert "another scene" in app.errors.pop() and app.experiment.notes != "Corrected"
    app.click("Next scene")
    app.click("Apply")
    app.key("Ctrl+Shift+R")
    assert app.experiment.notes == "Corrected"


def test_notes_stay_text(start):
    app = start("xor")
    app.controller.edit({"title": "<h1>big", "notes": "<img src='/etc/passwd'> and **bold**"})
    app.settle()
    assert app.find("Notes").toPlainText() == "<h1>big   <img src='/etc/passwd'> and bold"


def test_the_program_opens_trains_exports_and_exits(tmp_path):
    command = [
        sys.executable,
        "-m",
        "nnviz",
        "--self-test",
        FIXTURES / "version-1" / "run.nnviz",
        tmp_path / "a.onnx",
    ]
    assert "Exported step" in subprocess.check_output(command, text=True, timeout=200)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have a display and Qt's libraries")
def test_what_linux_lacks_is_named(monkeypatch):
    monkeypatch.setitem(launch.LINUX_LIBRARIES, "libabsent.so.0", "libabsent0")
    assert (
        "apt install" in (advice := launch.missing_packages(OSError("no such file")))
        and "libabsent0" in advice
    )
    bare = {
        key: value for key, value in os.environ.items() if "DISPLAY" not in key and key != "QT_QPA_PLATFORM"
    }
    done = subprocess.run([sys.executable, "-m", "nnviz"], env=bare, capture_output=True, text=True)
    assert done.returncode == 2 and "no display" in done.stderr
