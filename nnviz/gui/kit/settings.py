"""What the window remembers from one launch to the next."""

from PySide6.QtCore import QSettings

from nnviz import files


def stored() -> QSettings:
    return QSettings(str(files.folder("data") / "settings.ini"), QSettings.Format.IniFormat)
