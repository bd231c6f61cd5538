"""Takes out of PyInstaller's findings what nnviz never loads. LLVM alone is 55 MB of the download."""

import re
import subprocess
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]  # its name in the bundle, where it comes from, and its kind

UNUSED_MODULES = [
    # Libraries' optional extras, which would be swept in whenever they happen to be installed.
    *("jax", "torch", "keras", "scipy", "pandas", "matplotlib", "onnxruntime", "openpyxl", "psutil", "yaml"),
    *("mypy", "pytest", "setuptools", "pkg_resources", "IPython", "rich", "pygments", "tkinter", "readline"),
    *("onnx.reference", "onnx.backend", "numba.tests", "PIL._avif", "PIL._imagingcms"),
    *("ssl", "_ssl", "_hashlib", "PySide6.QtNetwork", "PySide6.QtTest", "PySide6.QtUiTools"),
]
_UNUSED_FILES = re.compile(
    r"translations|egldevice|(?i:eglfs)|libq(vnc|linuxfb|vkkhr|minimal|gtk3|pdf|tiff|webp)|plugins.generic"
    r"|virtualkeyboard|Qt6(Qml|Quick|Pdf|Network|Test)|opengl32sw"
    # These must be the system's own: its graphics drivers and its font settings depend on them.
    r"|^lib(stdc\+\+|gcc_s|fontconfig|freetype)\.so"
)
# Stripping is unsafe for libraries whose wheels have patched them, as NumPy's has.
_SAFE_TO_STRIP = re.compile(r"libpython|lib-dynload|libllvmlite")


def used(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if not _UNUSED_FILES.search(entry[0])]


def slim(binaries: list[Entry], scratch: Path) -> list[Entry]:
    binaries = used(binaries)
    if sys.platform != "linux":
        return binaries
    system = {
        entry for entry in binaries if entry[1].startswith(("/lib", "/usr/lib")) and "python" not in entry[1]
    }
    needed = {name for _, source, _ in set(binaries) - system for name, _ in get_imports(source)}
    scratch.mkdir(exist_ok=True)
    result = []
    for name, source, kind in binaries:
        if _SAFE_TO_STRIP.search(name):
            subprocess.run(
                ["strip", "--strip-unneeded", "-o", copy := scratch / Path(name).name, source], check=True
            )
            result.append((name, str(copy), kind))
        elif (name, source, kind) not in system or name in needed:
            result.append((name, source, kind))
    return result
