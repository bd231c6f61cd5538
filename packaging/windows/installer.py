"""Wraps the Windows app in dist/ in an installer:  uv run python packaging/windows/installer.py

It needs NSIS's makensis on PATH. It is apart from build.py so that Linux's makensis can follow a build
under Wine.
"""

import shutil
import subprocess
from pathlib import Path, PureWindowsPath

from PIL import Image

from nnviz import __version__

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
DIST = HERE.parents[1] / "dist"
APP = DIST / "nnviz"


def removals() -> str:
    """An NSIS line for each file and folder of the app, with a folder after what it holds."""
    lines = []
    for path in sorted(APP.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(APP))).replace("$", "$$")
        verb = "RMDir" if path.is_dir() else "Delete"
        lines.append(f'{verb} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def main() -> None:
    if not (APP / "nnviz.exe").is_file():
        raise SystemExit(f"There is no Windows app in {DIST}. Run packaging/build.py on Windows first.")
    if not shutil.which("makensis"):
        raise SystemExit("Install NSIS, and put its makensis on PATH.")
    icon = BUILD / "nnviz.ico"
    Image.open(BUILD / "nnviz.png").save(icon)
    removals_file = BUILD / "removals.nsh"
    removals_file.write_text(removals(), "utf-8")
    output = DIST / f"nnviz-{__version__}-windows-amd64-setup.exe"
    names = {"VERSION": __version__, "APP": APP, "ICON": icon, "REMOVALS": removals_file, "OUTPUT": output}
    definitions = [f"-D{name}={value}" for name, value in names.items()]
    subprocess.run(["makensis", "-V2", "-WX", *definitions, HERE / "installer.nsi"], check=True)
    print(f"{output.name}: {output.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
