"""The Qt application: what it opens on, and what happens to an error that nothing else caught."""

import contextlib
import gc
import signal
import sys
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from nnviz import __version__, files
from nnviz.errors import Error
from nnviz.gui.main.window import Window
from nnviz.storage import opening, recovery
from nnviz.storage.document import Document

QUICK_BYTES = 2_000_000  # a larger table is read behind the window, with a progress bar


class FileOpener(QObject):
    """macOS delivers a double-clicked file as an event, not as an argument."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.files.open(event.file() or event.url().toString())
        return False


def first_window(what: str | None) -> Window:
    """The window on the named thing; or else on the last work, or the first screen."""
    if what is None:
        return Window(_last_work() or opening.first_screen())
    is_slow = opening.is_images(what) or (opening.is_table(what) and files.size(what) > QUICK_BYTES)
    if not is_slow:
        try:
            document = opening.load(what)
            window = Window(document)
            window.documents.note_opened(what, document)
            return window
        except Error:
            # A terminal gets the message. After a double click there is none, so the window must show it.
            if not (opening.is_table(what) or getattr(sys, "frozen", False)):
                raise
    window = Window(opening.first_screen())
    QTimer.singleShot(0, window, lambda: window.files.open(what))
    return window


def _last_work() -> Document | None:
    for copy in recovery.everything()[:1]:
        with contextlib.suppress(Error):
            return recovery.restore(copy)
    return None


def qt_arguments() -> list[str]:
    """macOS sends the command line again as files to open, and Qt drops only those that it has been shown."""
    return ["nnviz", *sys.orig_argv[1:], *sys.argv[1:]] if sys.platform == "darwin" else ["nnviz"]


def show_refusal(message: str) -> None:
    """For a program that has no terminal to print on."""
    application = QApplication(qt_arguments())
    box = QMessageBox(QMessageBox.Icon.Information, "nnviz", message)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.show()
    application.exec()


def run(what: str | None, self_test: str | None, others: int) -> int:
    application = QApplication(qt_arguments())
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("nnviz")
    application.setWindowIcon(QIcon(str(files.RESOURCES / "icons" / "nnviz.svg")))
    window = first_window(what)

    def carry_on(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        window.controller.fail(error)

    sys.excepthook = carry_on
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: window.controller.later(application.quit))
    if sys.platform == "darwin":
        application.installEventFilter(FileOpener(window))
    if self_test:
        from nnviz.gui.self_test import SelfTest

        SelfTest(window, self_test)
    window.show()
    window.files.note_unopened(others)
    gc.freeze()  # what start-up made will never be garbage, so no collection need look at it
    try:
        return application.exec()
    finally:
        window.quit_regardless()
