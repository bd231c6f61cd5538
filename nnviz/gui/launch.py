"""Starts the window, after checking what would otherwise make Qt abort without a useful word."""

import contextlib
import ctypes
import gc
import logging
import logging.handlers
import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from nnviz import files
from nnviz.errors import Error

# What Qt needs from a Linux system, and the Debian or Ubuntu package that holds each.
LINUX_LIBRARIES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}


def missing_packages(error: Exception) -> str:
    packages = []
    for library, package in LINUX_LIBRARIES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            packages.append(package)
    named = re.search(r"(lib[\w.+-]+?)\.so\.(\d+)", str(error))
    packages = packages or ([f"{named[1].lower()}{'-' * named[1][-1].isdigit()}{named[2]}"] if named else [])
    return f"Qt cannot start: {error}.\nOn Debian or Ubuntu, run: sudo apt install {' '.join(packages)}"


def _check_linux() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise Error(
            "There is no display to open a window on. `nnviz train` works without one; see `nnviz --help`."
        )
    spec = find_spec("PySide6")
    plugin = Path(str(spec and spec.origin)).parent / "Qt/plugins/platforms/libqxcb.so"
    try:
        import PySide6.QtWidgets  # noqa: F401

        if platform == "xcb" and plugin.is_file():
            ctypes.CDLL(str(plugin))
    except (ImportError, OSError) as error:
        raise Error(missing_packages(error)) from None


def _start_log() -> None:
    with contextlib.suppress(OSError):  # then errors go to standard error alone
        files.folder("log").mkdir(parents=True, exist_ok=True)
        handler = logging.handlers.RotatingFileHandler(
            files.folder("log") / "nnviz.log", "a", 1_000_000, 1, "utf-8"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(threadName)s %(message)s"))
        logging.getLogger("nnviz").addHandler(handler)
        logging.getLogger("nnviz").setLevel(logging.INFO)


def main(what: str | None = None, self_test: str | None = None, others: int = 0) -> int:
    """`others` is how many more files were named."""
    gc.disable()  # the imports would trip it hundreds of times; the window collects from here on
    if sys.platform == "linux":
        _check_linux()
    _start_log()
    from nnviz.gui import application

    return application.run(what, self_test, others)
