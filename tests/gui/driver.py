"""Uses the real window as a person would. The tests, the stress run and the benchmarks share it."""

import gc
import time

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from nnviz.gui import application

LEFT = Qt.MouseButton.LeftButton


def pause(seconds):
    """Run the event loop. Unlike QTest.qWait, this lets other threads have the interpreter."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def pixels(widget):
    picture = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(picture.constBits()).reshape(picture.height(), picture.width(), 4)[..., :3].astype(int)


def count(widget, colour):
    """How many of the widget's pixels are about that colour."""
    return int((np.abs(pixels(widget) - QColor(colour).getRgb()[:3]).sum(axis=-1) < 40).sum())


def wheel(plot, place, notches):
    anywhere = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    event = QWheelEvent(place, plot.mapToGlobal(place), QPoint(), QPoint(0, 120 * notches), *anywhere)
    QApplication.sendEvent(plot.viewport(), event)


class Driver:
    def __init__(self, what, size=(1280, 720)):
        self.window = application.first_window(what)
        self.controller = self.window.controller
        self.is_deleted = False
        self.errors = []
        self.notices = []
        self.controller.noticed.connect(
            lambda text, is_error: text and (self.errors if is_error else self.notices).append(text)
        )
        self.window.resize(*size)
        self.window.show()
        self.focus(self.window)
        self.settle()

    @property
    def snapshot(self):
        return self.controller.snapshot

    @property
    def experiment(self):
        return self.snapshot.experiment

    @property
    def page(self):
        tabs = self.window.workspace.views.tabs
        return tabs.pages[tabs.current]

    def wait(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "The window did not get there."
            pause(0.002)

    def ask(self, question):
        """The answer to a question about the session, from the worker."""
        answers = []
        self.controller.fetch(answers.append, question)
        self.wait(lambda: answers)
        return answers[0]

    def settle(self, jobs=True):
        """Wait until the window shows the outcome of all that has been done to it."""
        for _ in range(2):  # a snapshot can prompt a view to ask for more
            self.ask(lambda session: None)
            self.wait(
                lambda: self.controller.settled and self.snapshot.ready and not self.snapshot.is_hurried
            )
            self.wait(lambda: not (jobs and self.controller.jobs.running))

    def advice(self):
        """What the status bar says, once any trials are over."""
        self.wait(lambda: not self.window.lab.advisor.is_trying)
        self.settle()
        return self.find("Status").text()

    def finish(self):
        self.key("Ctrl+End")
        self.wait(lambda: not self.snapshot.playing)
        self.settle()

    def find(self, name):
        shown = [w for w in self.window.findChildren(QWidget) if w.accessibleName() == name and w.isVisible()]
        assert shown, f"Nothing on screen is called {name!r}."
        return shown[-1]

    def dialog(self, kind):
        self.wait(lambda: [each for each in self.window.findChildren(kind) if each.isVisible()], 10)
        self.settle()
        return next(each for each in self.window.findChildren(kind) if each.isVisible())

    def focus(self, window):
        if not window.isActiveWindow():
            window.activateWindow()
            self.wait(window.isActiveWindow, 10)

    def key(self, keys, jobs=True):
        self.focus(self.window)
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        self.settle(jobs)

    def click(self, name, jobs=True):
        widget = self.find(name)
        QTest.mouseClick(
            widget,
            LEFT,
            pos=widget.rect().center() if widget.width() < 60 else QPointF(10, widget.height() / 2).toPoint(),
        )
        self.settle(jobs)

    def type(self, name, text):
        (box := self.find(name)).selectAll()
        QTest.keyClicks(box, str(text))
        QTest.keyClick(box, Qt.Key.Key_Return)
        self.settle()

    def pick(self, name, text):
        picker = self.find(name)
        index = picker.findText(text)
        assert index >= 0
        picker.setCurrentIndex(index)
        picker.activated.emit(index)
        self.settle()

    def drag(self, widget, *points, jobs=True):
        """Press at the first point and let go at the last. On a plot, points are in its own units."""
        if hasattr(widget, "to_pixels"):
            widget, points = widget.viewport(), [widget.to_pixels(*point) for point in points]
        places = [QPointF(*point).toPoint() for point in points]
        QTest.mousePress(widget, LEFT, pos=places[0])
        for place in places[1:]:
            QTest.mouseMove(widget, place)
            pause(0.002)
        QTest.mouseRelease(widget, LEFT, pos=places[-1])
        self.settle(jobs)

    def point_at(self, plot, x, y):
        QTest.mouseMove(plot.viewport(), QPointF(*plot.to_pixels(x, y)).toPoint())
        self.settle()

    def choose_file(self, path, jobs=True):
        """Answer the file dialog that is open, and wait for any writing."""
        dialog = self.dialog(QFileDialog)
        dialog.fileSelected.emit(str(path))
        dialog.close()
        self.wait_for_files(jobs)

    def wait_for_files(self, jobs=True):
        self.settle(jobs)
        self.controller.keeper.unkept()
        self.settle(jobs)

    def close(self):
        if not self.is_deleted:
            self.is_deleted = True
            self.window.quit_regardless()
            self.window.deleteLater()
            pause(0)
            gc.collect()
