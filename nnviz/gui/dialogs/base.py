"""What the dialogs share."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLayout, QWidget

from nnviz.gui.kit import settings
from nnviz.gui.kit.boxes import STRETCH, row
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, width: int, height: int = 0) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        room = self.screen().availableGeometry()
        self.resize(min(px(width), room.width() - 40), min(px(height), room.height() - 60))

    def buttons(self, name: str, act: Callable[[], object]) -> QLayout:
        self.main = Button(name, act, primary=True)
        self.main.setDefault(True)
        return row(STRETCH, Button("Cancel", self.reject), self.main)


def show_dialog(parent: QWidget, kind: type[Dialog], *arguments: Any) -> Dialog:
    """In place of any other of its kind."""
    for other in parent.findChildren(kind):
        other.close()
    dialog = kind(parent, *arguments)
    dialog.show()
    return dialog


def _file_dialog(parent: QWidget, title: str, chosen: Callable[[str], object]) -> QFileDialog:
    """It starts in the folder that was last used, or else in Documents."""

    def take(path: str) -> None:
        settings.stored().setValue("folder", str(Path(path).parent))
        chosen(path)

    folder = str(settings.stored().value("folder", ""))
    if not os.path.isdir(folder):
        folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    dialog = QFileDialog(parent.window(), title, folder if os.path.isdir(folder) else str(Path.home()))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(take)
    return dialog


def choose_file(
    parent: QWidget, title: str, filters: str, chosen: Callable[[str], object], save_as: str | None = None
) -> None:
    """Ask for a file to open, or for where to save under a suggested name."""
    dialog = _file_dialog(parent, title, chosen)
    dialog.setNameFilter(filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile if save_as is None else QFileDialog.FileMode.AnyFile)
    if save_as is not None:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(save_as).suffix)
        if Path(save_as).is_absolute():
            dialog.setDirectory(str(Path(save_as).parent))
        dialog.selectFile(Path(save_as).name)
    dialog.open()  # with show(), Windows would get Qt's own dialog


def choose_folder(parent: QWidget, title: str, chosen: Callable[[str], object]) -> None:
    dialog = _file_dialog(parent, title, chosen)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def file_name(title: str, suffix: str) -> str:
    return (re.sub(r"\W+", "_", title.lower()).strip("_")[:60] or "network") + suffix
