"""Random actions in the real window. pytest runs a few hundred; for the long run:

xvfb-run uv run python -m tests.gui.stress --actions 10000 --seed 1
"""

import argparse
import faulthandler
import logging
import os
import random
import sys
import tempfile
import threading
import warnings
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QTableWidget,
    QWidget,
)

from nnviz import export
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.text import PRESETS
from nnviz.gui.dialogs.base import show_dialog
from nnviz.gui.dialogs.marks import MarksDialog
from nnviz.gui.kit import settings
from nnviz.gui.kit.widgets import Picker, Slider
from nnviz.gui.plotting import pictures
from nnviz.gui.plotting.canvas import Canvas
from nnviz.gui.plotting.plot import Plot
from nnviz.session.commands import playing, scenes
from nnviz.storage import lessons
from tests.data.test_images import write_classes
from tests.gui.driver import LEFT, Driver, pause, pixels, wheel

TYPED = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "30",
    "200",
    "0.5",
    "0,01",
    "1e-9",
    "1e30",
    "-1",
    "",
    "nan",
    "x*y",
    "<b>",
    "9" * 30,
]
PROSE = ["a*b*c ", "$x^2$ ", "$\\frac{$ ", "=1+1 ", "<img src=x> ", "**", "$$"]
TABLES = {
    "classes.csv": "a,b,c,kind\n"
    + "".join(f"{n % 7},{n * n % 5},{'pq'[n % 2]},{'xyz'[n % 3]}\n" for n in range(40)),
    "curve.csv": "t;v\n" + "".join(f"{n},5;{n * n}e6\n" for n in range(12)),
    "blanks.csv": "when,size,kind,y\n"
    + "".join(
        f"2024-01-{n % 28 + 1:02},{f'{n * n % 17} cm' * (n % 5 > 0)},{'pq '[n % 3]},{n % 9 == 0:d}\n"
        for n in range(60)
    ),
    "flat.csv": "a,b,y\n1,1,5\n1,1,5\n1,1,5\n",
    "broken.nnviz": "PK and nothing more",
}


def settled_pixels(part):
    """Points are cached from their second paint on, which rounds a heap of them differently."""
    part.grab()
    return pixels(part)


class Stress:
    def __init__(self, seed, folder):
        self.chance = random.Random(seed)
        self.folder = folder
        settings.stored().setValue("folder", str(folder))  # or a typed name would be saved in Documents
        self.app = Driver("parabola")
        self.trail = []
        for name, text in TABLES.items():
            (folder / name).write_text(text)
        self.pictures = [str(write_classes(folder / "pictures")), str(folder / "pictures" / "dark" / "0.png")]

    def some(self, kinds):
        top = QApplication.activePopupWidget() or self.app.window
        found = [
            w for w in top.findChildren(QWidget) if isinstance(w, kinds) and w.isVisible() and w.isEnabled()
        ]
        # Qt's own file dialog answers a wrong name with a message box, and waits there for a click.
        found = [w for w in found if not isinstance(w.window(), QFileDialog)]
        chosen = self.chance.choice(found) if found else None
        self.trail.append(chosen and chosen.accessibleName())
        return chosen

    def place(self, widget):
        return QPoint(self.chance.randint(0, widget.width()), self.chance.randint(0, widget.height()))

    def press(self):
        button = self.some(QAbstractButton)
        if button:
            button.click()

    def choose(self):
        if (picker := self.some(Picker)) and picker.count():
            picker.setCurrentIndex(index := self.chance.randrange(picker.count()))
            picker.activated.emit(index)

    def write(self):
        if box := self.some(QLineEdit):
            box.selectAll()
            QTest.keyClicks(box, self.chance.choice(TYPED))
            QTest.keyClick(box, Qt.Key.Key_Return)

    def compose(self):
        if box := self.some(QPlainTextEdit):
            QTest.keyClicks(box, self.chance.choice(PROSE))

    def homework(self):
        """Go to an exercise, or mark whatever has been saved so far."""
        app = self.app
        lesson = app.snapshot.lesson
        if lesson and self.chance.random() < 0.4:
            show_dialog(
                app.window, MarksDialog, app.window.documents, lambda: (lesson, None), str(self.folder)
            )
        elif lesson:
            app.controller.send(scenes.turn, len(lesson.scenes) - 1 - lesson.current)
        else:
            app.window.files.open(self.chance.choice(list(lessons.SHIPPED)))

    def pick_row(self):
        if (table := self.some(QTableWidget)) and table.rowCount():
            table.cellClicked.emit(self.chance.randrange(table.rowCount()), 0)

    def drag(self):
        if widget := self.some(Slider | Plot | Canvas | QTabBar):
            widget = widget.viewport() if isinstance(widget, Plot) else widget
            QTest.mousePress(widget, LEFT, pos=self.place(widget))
            for _ in range(self.chance.randrange(3)):
                QTest.mouseMove(widget, self.place(widget))
            QTest.mouseRelease(widget, LEFT, pos=self.place(widget))

    def scroll(self):
        if plot := self.some(Plot):
            wheel(plot, QPointF(self.place(plot)), self.chance.choice([-40, -3, 1, 3, 40]))

    def menu(self):
        names = [name for name in self.app.window.commands.entries if name not in ("quit", "log")]
        self.trail.append(name := self.chance.choice(names + ["undo", "redo", "play", "end"] * 4))
        self.app.window.perform(name)

    def file(self):
        window = self.app.window
        path = str(self.folder / f"{self.chance.randrange(3)}.nnviz")
        things = [
            *PRESETS,
            *lessons.SHIPPED,
            *DATA_SETS,
            *[str(self.folder / name) for name in TABLES] * 3,
            *self.pictures * 8,
            *[path] * 20,
        ]
        match self.chance.randrange(9):
            case 0 | 1:
                window.documents.save(Path(path))
            case 2:
                window.documents.export(str(self.folder / "export"), self.chance.choice(list(export.FORMATS)))
            case 3 if shown := pictures.pictures_in(window.workspace.views):
                picture = self.chance.choice(shown)
                with pictures.laid_out(picture, self.chance.choice(list(pictures.SIZES.values()))):
                    pictures.as_file(picture, self.chance.random() < 0.5)
            case 4:
                window.files.predict(str(self.folder / self.chance.choice(list(TABLES))))
            case _:
                self.trail.append(what := self.chance.choice(things))
                window.files.open(what)

    def resize(self):
        self.app.window.resize(self.chance.randint(800, 1600), self.chance.randint(480, 900))

    def relaunch(self):
        self.close()
        self.app = Driver(None)

    def check(self):
        """At rest, the window shows the worker's very state, and a fresh answer paints nothing new."""
        app = self.app
        for name in list(app.controller.jobs.running):
            app.controller.jobs.cancel(name)
        app.settle(jobs=False)
        app.controller.send(playing.pause)
        app.settle(jobs=False)
        assert (app.snapshot.step, app.experiment) == app.ask(
            lambda session: (session.run.step, session.run.experiment)
        )
        panels = app.window.workspace.views.panels
        parts = [part for name, part in panels.items() if name != "page" and part.isVisible()]
        layout = app.window.workspace.layout()
        layout.activate()
        layout.setEnabled(False)  # or a message that comes or goes would resize the panels in between
        before = [settled_pixels(part) for part in parts]
        app.controller.ask()
        app.settle(jobs=False)
        for part, old in zip(parts, before, strict=True):
            assert abs(settled_pixels(part) - old).max() <= 8, (
                f"A picture was stale after {self.trail[-12:]}."
            )
        layout.setEnabled(True)
        layout.invalidate()

    def close(self):
        self.app.close()
        assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("nnviz")]

    def run(self, actions):
        weights = {
            self.press: 28,
            self.choose: 12,
            self.write: 10,
            self.drag: 16,
            self.menu: 24,
            self.file: 6,
        }
        weights |= {self.compose: 3, self.homework: 2, self.pick_row: 2}
        weights |= {self.scroll: 5, self.resize: 1, self.check: 2, self.relaunch: 0.4}
        for act in self.chance.choices(list(weights), list(weights.values()), k=actions):
            self.trail.append(act.__name__)
            act()
            for dialog in self.app.window.findChildren(QDialog):
                if isinstance(dialog, QFileDialog) or self.chance.random() < 0.15:
                    dialog.close()
            if (popup := QApplication.activePopupWidget()) and self.chance.random() < 0.3:
                popup.close()
            pause(self.chance.choice([0, 0, 0.002, 0.01, 0.03]))
            yield self.trail
        self.check()
        self.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    application = QApplication([])
    faults = []
    warnings.simplefilter("error", RuntimeWarning)
    logging.getLogger("nnviz").addFilter(lambda record: faults.append(record) or True)
    sys.excepthook = lambda *error: logging.getLogger("nnviz").error("Uncaught", exc_info=error)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NNVIZ_DATA_DIR"] = folder
        stress = Stress(options.seed, Path(folder))
        known = 0
        try:
            for trail in stress.run(options.actions):
                faulthandler.dump_traceback_later(150, exit=True)  # a hang
                if len(faults) > known:
                    known = len(faults)
                    print("after", trail[-12:], file=sys.stderr)
        finally:
            stress.app.close()
    print(f"{options.actions:,} actions, {len(faults)} faults")
    sys.exit(bool(faults))
