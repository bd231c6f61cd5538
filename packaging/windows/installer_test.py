"""Installs, uses, upgrades and removes the installer in dist/, on Windows.

An installer writes to the real Start menu and registry. So this is for a throwaway account, and it stops if
nnviz has been used there.
"""

import contextlib
import ctypes
import os
import shutil
import subprocess
import tempfile
import time
import winreg
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
APP = Path(os.environ["LOCALAPPDATA"], "Programs/nnviz")
USER_DATA = Path(os.environ["LOCALAPPDATA"], "nnviz")
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/nnviz.lnk")
UNINSTALLER = APP / "uninstall-nnviz.exe"
FILE_TYPE = r"Software\Classes\.nnviz"
OPEN_COMMAND = r"Software\Classes\nnviz.document\shell\open\command"
LISTING = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\nnviz"
PATIENCE_SECONDS = 180
WM_CLOSE = 0x10
ABORTED = 2  # NSIS's exit status


def require(is_true: object, expectation: str) -> None:
    if not is_true:
        raise SystemExit(f"Expected that {expectation}.")


def wait_until(condition: Callable[[], object], expectation: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        require(time.monotonic() < deadline, expectation)
        time.sleep(0.2)


def run(command: str | list[str | Path]) -> int:
    return subprocess.run(command, timeout=PATIENCE_SECONDS).returncode


def registered(key: str, name: str = "") -> str:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            return winreg.QueryValueEx(opened, name)[0]
    except FileNotFoundError:
        return ""


def traces() -> list[object]:
    """What an installation leaves outside its folder."""
    keys = [registered(FILE_TYPE), registered(OPEN_COMMAND), registered(LISTING, "DisplayName")]
    return [SHORTCUT.exists(), *keys]


def files_in(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def contents(folder: Path) -> dict[Path, bytes]:
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


def has_exited() -> bool:
    """A running program cannot be opened for writing."""
    try:
        (APP / "nnviz.exe").open("ab").close()
    except PermissionError:
        return False
    return True


@contextlib.contextmanager
def window(title: str) -> Iterator[None]:
    """Waits for the window, and afterwards closes it as its close button would."""
    user32 = ctypes.windll.user32
    wait_until(lambda: user32.FindWindowW(None, title), f"a window called {title!a} opens")
    try:
        yield
    finally:
        user32.PostMessageW(user32.FindWindowW(None, title), WM_CLOSE, 0, 0)
    wait_until(has_exited, "nnviz quits when its window is closed")


def install(installer: Path) -> None:
    require(run([installer, "/S"]) == 0, "the installer succeeds")
    require(all(traces()), "there is a Start menu entry, a file type and an entry in Installed apps")
    require(files_in(APP) >= files_in(ROOT / "dist/nnviz"), "every file of the app is installed")


def check(installer: Path, documents: Path) -> None:
    install(installer)
    document = documents / "my rün.nnviz"
    title = f"{document.name} – nnviz"
    require(run([APP / "nnviz-cli.exe", "train", "xor", "--save", document]) == 0, "the command line trains")
    onnx = documents / "network.onnx"
    require(run([APP / "nnviz.exe", "--self-test", "parabola", onnx]) == 0, "the window trains")

    # As Explorer does on a double-click. Wine's own shell does not look at one user's file types.
    command = registered(rf"Software\Classes\{registered(FILE_TYPE)}\shell\open\command")
    with subprocess.Popen(command.replace("%1", str(document))), window(title):
        require(run([installer, "/S"]) == ABORTED, "the installer refuses while nnviz runs")
        require(run(f'"{UNINSTALLER}" /S _?={APP}') == ABORTED, "the uninstaller refuses while nnviz runs")
    os.startfile(SHORTCUT)
    with window(title):  # it carries on with the last work
        pass

    kept = contents(USER_DATA)
    require(any(name.suffix == ".nnviz" for name in kept), "nnviz has kept a copy of the work")
    saved_in_app = {Path("mine.nnviz"), Path("_internal/mine.nnviz")}
    for name in saved_in_app:
        shutil.copy(document, APP / name)
    install(installer)

    # The uninstaller hands over to a copy of itself, and removes the listing last.
    run(registered(LISTING, "QuietUninstallString"))
    wait_until(lambda: not any(traces()), "the Start menu entry, the file type and the listing go")
    require(files_in(APP) == saved_in_app, "the user's files stay in the app's folder, and no others")
    require(contents(USER_DATA) == kept, "the user's recent work and settings are untouched")


def main() -> None:
    if APP.exists() or USER_DATA.exists() or any(traces()):
        raise SystemExit("nnviz has been installed or used in this account. Test in a throwaway one.")
    (installer,) = (ROOT / "dist").glob("*-setup.exe")
    for kind in ("CACHE", "DATA", "LOG"):
        os.environ.pop(f"NNVIZ_{kind}_DIR", None)
    with tempfile.TemporaryDirectory() as documents:
        check(installer, Path(documents))
    shutil.rmtree(APP)
    shutil.rmtree(USER_DATA)
    print("The installer works.")


if __name__ == "__main__":
    main()
