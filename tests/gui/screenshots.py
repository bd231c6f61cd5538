"""Takes the manual's pictures in the real window: `uv run python -m tests.gui.screenshots`."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtWidgets import QApplication

from nnviz.gui.dialogs.attempts import AttemptsDialog
from nnviz.gui.dialogs.marks import MarksDialog
from nnviz.session.commands import playing, scenes
from nnviz.storage import lessons, saved
from tests.gui.driver import Driver, pause, pixels
from tests.helpers import FIXTURES, design, trained

FOLDER = Path(__file__).parents[2] / "docs" / "pictures"

FRAMES = 48

TINY = design(
    (2, "tanh"), (1, "sigmoid"), data={"source": "xor"}, training__steps=150, view__row=1, view__advice=False
)

# Each picture's subject, its theme, and the keys that are pressed once it has trained.
PICTURES = {
    "window": ("spiral", "light", []),
    "diagnosis": ("deep-l2-dead", "light", ["Ctrl+2"]),
    "what-else": (str(FIXTURES / "advice" / "spiral-too-small.toml"), "light", []),
    "step-through": (TINY, "light", ["Ctrl+3", *["Ctrl+J"] * 5]),
    "seeds": ("xor", "dark", ["Ctrl+Shift+D"]),
    "landscape": ("parabola", "dark", ["Ctrl+7"]),
    "digits": ("digits", "light", []),
    "filters": ("mnist", "light", []),
    "homework": ("hidden-layer", "light", []),
    "marks": ("hidden-layer", "light", []),
    "presentation": ("curves", "light", [*["PgDown"] * 5, "Ctrl+End"]),
}


def do_homework(app):
    app.controller.send(scenes.turn, 4)
    app.settle()
    app.type("Layer 1 units", 3)
    app.find("Your answer").setPlainText(
        "Three. Each unit is one straight side, and a fence needs three sides."
    )


def mark_homework(app):
    folder = Path(os.environ["NNVIZ_DATA_DIR"], "hand-ins")
    folder.mkdir()
    lesson = replace(app.snapshot.lesson, current=4)
    attempts = {
        "Three. Each unit is one side of the fence.": {"layers.0.units": 3},
        "Two, I think, but it stays open at the ends.": {"layers.0.units": 2},
        "Three, and more data helps.": {"layers.0.units": 3, "data.test_fraction": 0},
    }
    for number, (answer, changes) in enumerate(attempts.items(), start=1):
        done = lesson.with_work(trained(lesson.scene.experiment.changed(changes)).state())
        saved.save(
            replace(done.with_answer(4, answer), student=f"Student {number}"), folder / f"{number}.nnviz"
        )
    (folder / "4.nnviz").write_bytes((folder / "1.nnviz").read_bytes()[:5000])
    app.window.perform("mark")
    app.choose_file(lessons.SHIPPED["hidden-layer"])
    app.choose_file(folder)
    dialog = app.dialog(MarksDialog)
    dialog.resize(dialog.width(), 400)
    return dialog


def take(name, what, theme, keys):
    if what is TINY:
        what = str(Path(os.environ["NNVIZ_DATA_DIR"], "tiny.toml"))
        TINY.changed({"title": "A tiny XOR network"}).save(what)
    app = Driver(what, (1440, 810))
    app.window.appearance.set_theme(theme)
    if name == "presentation":
        app.key("F11")
        app.window.resize(app.window.screen().size())  # even with no window manager to do it
    if name in ("homework", "marks"):
        do_homework(app)
    app.finish()
    for key in keys:
        app.key(key)
    if name == "filters":
        app.click("Filters")
    app.advice()
    subject = app.window
    if name == "what-else":
        app.click("What else?")
        subject = app.dialog(AttemptsDialog)
    if name == "marks":
        subject = mark_homework(app)
    pause(1)
    picture = Image.fromarray(pixels(subject).astype("uint8"))
    picture.save(FOLDER / f"{name}.webp", quality=92)
    app.close()


def record():
    """The README's opening: the whole window, from the first weights to the last."""
    app = Driver("spiral", (1280, 720))
    app.window.appearance.set_theme("light")
    frames = []
    for step in np.unique(np.rint(np.linspace(0, 1, FRAMES) ** 3 * app.experiment.training.steps)):
        app.controller.send(playing.go_to, int(step))
        app.settle()
        app.wait(lambda: not app.snapshot.playing)
        app.settle()
        frames.append(Image.fromarray(pixels(app.window).astype("uint8")))
    durations = [600, *[110] * (len(frames) - 2), 2500]
    options = {"save_all": True, "append_images": frames[1:], "duration": durations, "loop": 0, "quality": 70}
    frames[0].save(FOLDER / "learning.webp", **options)
    app.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NNVIZ_DATA_DIR"] = scratch
        application = QApplication([])
        for name, picture in PICTURES.items():
            take(name, *picture)
        record()
