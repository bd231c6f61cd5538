"""What Windows and macOS do differently. .ci/run also runs these on Windows Python."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog

import nnviz
from nnviz import cli, files
from nnviz.experiment import text
from nnviz.gui import application, launch
from nnviz.gui.kit import keys

ROOT = Path(__file__).parents[2]


def test_a_table_is_spared_under_any_other_name(table, tmp_path, capsys):
    other = tmp_path / "Table.csv"
    if not other.exists():  # this disk tells cases apart, so a link stands in
        os.link(table, other)
    before = table.read_bytes()
    assert cli.main(["train", str(table), "--steps", "1", "--save", str(tmp_path / "run.nnviz")]) == 0
    assert cli.main(["train", str(table), "--export", str(other)]) == 2
    assert cli.main(["export", str(tmp_path / "run.nnviz"), str(other)]) == 2
    assert capsys.readouterr().err.count("Will not write over") == 2 and table.read_bytes() == before


@pytest.mark.parametrize("path", [r"C:\Users\me\cars.csv", r"data\cars.csv", r"temp\new.csv"])
def test_a_backslash_in_a_recipe_is_explained(tmp_path, path):
    (tmp_path / "a.toml").write_text(f'layers = [{{ units = 1 }}]\ndata.file = "{path}"\n')
    with pytest.raises(nnviz.Error, match="single quotes"):
        nnviz.Experiment.load(tmp_path / "a.toml")


def test_a_recipe_that_would_not_load_is_not_saved(tmp_path):
    recipe = nnviz.Experiment.load("xor").changed({"data": {"file": "//server/share/tables/cars.csv"}})
    with pytest.raises(nnviz.Error, match="same network share"):
        text.as_toml(recipe.to_dict(), tmp_path)
    assert b'file = "tables/cars.csv"' in text.as_toml(recipe.to_dict(), Path("//server/share/"))


@pytest.mark.skipif(sys.platform != "win32", reason="Only Windows will not replace an open file.")
def test_a_file_that_another_program_holds_is_explained(table):
    with table.open(), pytest.raises(nnviz.Error, match="such as Excel"):
        files.write(table, b"")
    assert table.read_text().startswith("a,b,y")


def test_redirected_errors_keep_any_name():
    command = [sys.executable, "-m", "nnviz", "inspect", "数据.csv"]
    done = subprocess.run(
        command, capture_output=True, cwd=ROOT, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.returncode == 2 and "数据.csv" in done.stderr.decode()


def test_a_pipe_that_closes_early_is_no_error(tmp_path, monkeypatch):
    class Closed(io.StringIO):
        def write(self, _):
            raise OSError(errno.EINVAL if sys.platform == "win32" else errno.EPIPE, "")

        def fileno(self):
            return file.fileno()

    with (tmp_path / "out").open("w") as file:
        monkeypatch.setattr(sys, "stdout", Closed())
        assert cli.main(["list"]) == 0


def test_a_command_with_nowhere_to_print_says_so_in_a_window(monkeypatch):
    said = []
    monkeypatch.setattr(application, "show_refusal", said.append)
    with monkeypatch.context() as windowed:
        for name, value in (("stdout", None), ("stderr", None), ("platform", "win32")):
            windowed.setattr(sys, name, value)
        statuses = [cli.main(arguments) for arguments in (["train", "xor"], ["--help"])]
    assert statuses == [2, 2] and len(said) == 2 and "nnviz-cli.exe" in said[0]


def test_two_dropped_files_open_the_first(table, monkeypatch):
    monkeypatch.setattr(launch, "main", lambda what, others: (what, others))
    assert cli.main([str(table), __file__]) == (str(table), 1)


def test_qt_is_shown_the_arguments_that_macos_sends_back_as_files(monkeypatch):
    monkeypatch.setattr(sys, "orig_argv", ["python", "/bin/nnviz", "--self-test", "xor", "a.onnx"])
    monkeypatch.setattr(sys, "platform", "darwin")
    assert {"/bin/nnviz", "xor", "a.onnx"} <= set(application.qt_arguments())


def test_keys_suit_a_mac_and_any_keyboard(qapp, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    used = [key.toString() for action in keys.KEYS for key in keys.of(action)]
    assert len(used) == len(set(used)) and not {"Ctrl+,", "Ctrl+."} & set(used)
    assert not [action for action in keys.KEYS if keys.name(action)[-1] in "[]{}\\|@"]
    sources = [path for path in (ROOT / "nnviz/gui").rglob("*.py") if path.name != "keys.py"]
    assert not [path.name for path in sources if "Ctrl+" in path.read_text("utf-8")]


def test_file_dialogs_start_in_documents_and_then_in_the_last_folder(start, tmp_path):
    app = start("xor")
    app.window.perform("save as")
    dialog = app.dialog(QFileDialog)
    documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    assert Path(dialog.directory().path()) == (documents if documents.is_dir() else Path.home())
    assert dialog.isModal()  # or Windows would not use its own
    app.choose_file(tmp_path / "run.nnviz")
    app.window.perform("open")
    assert Path(app.dialog(QFileDialog).directory().path()) == tmp_path


def test_leaving_full_screen_by_the_systems_button_ends_the_presentation(start):
    app = start("xor")
    app.key("F11")
    app.window.showNormal()
    app.settle()
    assert not app.window.appearance.presenting and app.window.menuBar().isVisible()
