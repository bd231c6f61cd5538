"""`nnviz --self-test WHAT OUT.onnx` proves an installation: it opens WHAT, trains, exports and quits."""

import sys
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication

from nnviz.gui.main.window import Window
from nnviz.session.commands import playing
from nnviz.session.snapshot import Kernel, Snapshot

STEPS = 200
PATIENCE_MILLISECONDS = 180_000


class SelfTest(QObject):
    def __init__(self, window: Window, path: str) -> None:
        super().__init__(window)
        self._window = window
        self._path = path
        self._goal = window.controller.snapshot.step + STEPS
        self._trained = False
        self._has_compiled = False
        window.installEventFilter(self)
        window.controller.arrived.connect(self._follow)
        window.controller.noticed.connect(self._finish)
        window.controller.send(playing.take_steps, STEPS)
        QTimer.singleShot(PATIENCE_MILLISECONDS, self, lambda: self._finish("It took too long.", True))

    @staticmethod
    def _say(what: str) -> None:
        if sys.stdout:  # a windowed program on Windows has none
            print(f"{time.time():.3f} {what}", flush=True)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            watched.removeEventFilter(self)
            QTimer.singleShot(0, self, lambda: self._say("painted"))  # by then its children have too
        return False

    def _follow(self, snapshot: Snapshot) -> None:
        self._has_compiled |= snapshot.kernel is Kernel.COMPILING
        if snapshot.step >= self._goal and not self._trained:
            self._trained = True
            self._window.repaint()
            if self._has_compiled:
                self._say("trained and drawn, after compiling")
            else:
                self._say("trained and drawn, without compiling")
            self._window.documents.export(self._path, "onnx")

    def _finish(self, message: str, is_error: bool) -> None:
        self._say(message)
        QApplication.exit(int(is_error or not Path(self._path).is_file()))
