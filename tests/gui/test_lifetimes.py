import gc

from PySide6.QtWidgets import QFileDialog

from nnviz.gui.dialogs.question import Question
from nnviz.gui.dialogs.scene import SceneDialog
from nnviz.gui.dialogs.table import TableDialog
from nnviz.storage.keeper import Changed, Unnamed
from tests.gui.driver import Driver
from tests.storage.lifetimes import Lifetimes


class RealWindow(Driver):
    """Does what `Desk` does, through the window's own actions and dialogs."""

    def __init__(self, what):
        super().__init__(what)
        self.window.documents._timer.stop()  # it ticks when the driver says, so that a seed repeats

    def do(self, command, *arguments):
        result = self.ask(lambda session: command(session, *arguments))
        self.wait(lambda: self.controller.settled and not self.snapshot.playing)
        self.controller.keeper.unkept()
        return result

    def open(self, what):
        self.window.files.open(str(what))
        self.wait_for_files()

    def open_table(self, path):
        self.open(path)
        self.dialog(TableDialog)
        self.click("Use this data")
        self.wait_for_files()

    def recover(self, copy):
        self.window.documents.recover(copy)
        self.wait_for_files()

    def add_scene(self, title, trained, lesson):
        self.window.perform("add scene")
        dialog = self.dialog(SceneDialog)
        dialog.title.setText(title)
        dialog.lesson.setText(lesson)
        dialog.trained.setChecked(trained)
        self.click("Add scene")
        self.wait_for_files()

    def tick(self):
        self.controller.keeper._rest_until = 0
        self.window.documents._timer.timeout.emit()
        self.wait_for_files()

    def save(self, path=None):
        for question in self.window.findChildren(Question):  # about room for recovery copies
            question.close()
        self.window.perform("save as" if path else "save")
        if path:
            self.choose_file(path)
        self.wait_for_files()
        for kind, refusal in ((QFileDialog, Unnamed), (Question, Changed)):
            for dialog in self.window.findChildren(kind):
                if dialog.isVisible():
                    dialog.close()
                    raise refusal

    def quit(self):
        self.window.perform("quit")
        assert not self.errors and not self.window.isVisible()
        self.close()


def test_two_windows_on_one_data_folder_lose_nothing_and_change_no_file_unasked(qtbot, tmp_path):
    days = Lifetimes(5, tmp_path, RealWindow)
    try:
        days.run(120)
    finally:
        for window in days.windows:
            window.close()
        gc.enable()
    assert len(days.counts) == 14
