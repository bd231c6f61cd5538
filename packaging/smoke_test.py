"""Uses the download in dist/ as a student would: moved, read-only, with an empty home and no Python.

It needs a display. On Linux:  xvfb-run -a -s -ac uv run python packaging/smoke_test.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import onnxruntime

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = {
    "linux": ["nnviz/nnviz"] * 2,
    "win32": ["nnviz/nnviz.exe", "nnviz/nnviz-cli.exe"],
    "darwin": ["nnviz.app/Contents/MacOS/nnviz"] * 2,
}
DOWNLOADS = {"linux": "*.tar.gz", "win32": "*.zip", "darwin": "*.dmg"}
SYSTEM_VARIABLES = ("DISPLAY", "XAUTHORITY", "SYSTEMROOT", "WINDIR", "TEMP", "TMPDIR")


def copy_from_disk_image(image: Path, folder: Path) -> None:
    volume = folder.with_name("volume")
    volume.mkdir()
    subprocess.run(["hdiutil", "attach", "-nobrowse", "-readonly", "-mountpoint", volume, image], check=True)
    try:
        subprocess.run(["ditto", volume / "nnviz.app", folder / "nnviz.app"], check=True)
    finally:
        subprocess.run(["hdiutil", "detach", "-force", volume], check=True)


def home_variables(home: Path) -> dict[str, str]:
    """Windows ignores HOME. platformdirs asks it for the user's folder, unless that is overridden."""
    if sys.platform != "win32":
        return {"HOME": str(home)}
    local = home / "AppData/Local"
    local.mkdir(parents=True)
    return {"USERPROFILE": str(home), "LOCALAPPDATA": str(local), "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(local)}


def unpack(folder: Path) -> None:
    (archive,) = (ROOT / "dist").glob(DOWNLOADS[sys.platform])
    if sys.platform == "darwin":
        copy_from_disk_image(archive, folder)
    else:
        shutil.unpack_archive(archive, folder)
    for path in folder.rglob("*"):
        path.chmod(path.stat().st_mode & ~0o222)


def check(scratch: Path) -> None:
    place = scratch / "moved hère"
    home = scratch / "home"
    unpack(place)
    home.mkdir()
    shutil.copy(ROOT / "tests/fixtures/version-1/run.nnviz", home)
    (home / "table.csv").write_text("größe;kind\n" + "1,5;a\n2,5;b\n" * 10, "cp1252")
    scratch.chmod(0o755)
    home.chmod(0o777)
    window, console = (place / name for name in PROGRAMS[sys.platform])
    variables = {name: os.environ[name] for name in SYSTEM_VARIABLES if name in os.environ}
    variables |= home_variables(home) | {"PATH": str(home)}
    # Nothing is read-only to root.
    user = {"user": "nobody"} if hasattr(os, "geteuid") and os.geteuid() == 0 else {}

    def run(*command: str | Path, expecting: str = "") -> None:
        done = subprocess.run(command, cwd=home, env=variables, capture_output=True, timeout=300, **user)
        said = (done.stdout + done.stderr).decode(errors="replace")
        if done.returncode or expecting not in said:
            raise SystemExit(f"{command[1:]} exited with {done.returncode}, or lacks {expecting!r}:\n{said}")

    run(console, "--self-test", "run.nnviz", "first.onnx", expecting="without compiling")
    run(window, "--self-test", "overfitting", "second.onnx")
    run(window, "--self-test", "backpropagation", "third.onnx")  # its first note has mathematics
    (chances,) = onnxruntime.InferenceSession(home / "first.onnx").run(None, {"input": [[0, 1]]})
    if not abs(chances.sum() - 1) < 1e-5:
        raise SystemExit(f"The exported network's probabilities are {chances}.")
    exports = [part for ending in ("safetensors", "npz", "py", "h") for part in ("--export", f"net.{ending}")]
    run(console, "train", "table.csv", *exports, expecting="accuracy")

    for kernel in place.rglob("kernel-*.bin"):
        kernel.chmod(0o644)
        kernel.write_bytes(b"damaged")
    run(console, "train", "xor", expecting="Compiling")
    for pattern in ("kernel-*.bin", "work/*.nnviz", "nnviz.log"):
        if not any(home.rglob(pattern)):
            raise SystemExit(f"The empty home has no {pattern}, so the app may have used the real one.")
    (log,) = home.rglob("nnviz.log")
    if "Traceback" in (text := log.read_text("utf-8", "replace")):
        raise SystemExit(f"The app carried on after an error:\n{text}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check(Path(folder))
    print("The bundle works.")
