"""Takes the manual's pictures in the real window: `uv run python -m tests.gui.screenshots`."""

import os
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtWidgets import QApplication

from nnviz.gui.dialogs.attempts import AttemptsDialog
from tests.gui.driver import Driver, pause, pixels
from tests.helpers import FIXTURES, design

FOLDER = Path(__file__).parents[2] / "docs" / "pictures"

TINY = design(
    (2, "tanh"), (1, "sigmoid"), data={"source": "xor"}, training__steps=150, view__row=1, view__advice=False
)

# Each picture's subject, its theme, and the keys that are pressed once it has trained.
PICTURES = {
    "window": ("spiral", "light", []),
    "diagnosis": ("deep-l2-dead", "light", ["Ctrl+2"]),
    "what-else": (str(FIXTURES / "advice" / "spiral-too-small.toml"), "light", []),
    "step-through": (TINY, "light", ["Ctrl+3", *["Ctrl+."] * 5]),
    "seeds": ("xor", "dark", ["Ctrl+Shift+D"]),
    "landscape": ("parabola", "dark", ["Ctrl+7"]),
    "digits": ("digits", "light", []),
    "filters": ("mnist", "light", []),
    "presentation": ("curves", "light", ["PgDown", "PgDown", "PgDown", "Ctrl+End"]),
}


def take(name, what, theme, keys):
    if what is TINY:
        what = str(Path(os.environ["NNVIZ_DATA_DIR"], "tiny.toml"))
        TINY.changed({"title": "A tiny XOR network"}).save(what)
    app = Driver(what, (1440, 810))
    app.window.appearance.set_theme(theme)
    if name == "presentation":
        app.key("F11")
        app.window.resize(app.window.screen().size())  # even with no window manager to do it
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
    pause(1)
    picture = Image.fromarray(pixels(subject).astype("uint8"))
    picture.save(FOLDER / f"{name}.webp", quality=92)
    app.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NNVIZ_DATA_DIR"] = scratch
        application = QApplication([])
        for name, picture in PICTURES.items():
            take(name, *picture)
