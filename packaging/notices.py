"""The licences and credits of everything that the bundle carries."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from nnviz.files import RESOURCES

NAME = "THIRD-PARTY-NOTICES.txt"
LICENCES = Path(__file__).parent / "licences"  # those that the wheels leave out
QT = """Qt and PySide6 are used unmodified, under the GNU Lesser General Public License, version 3, which
follows. They are shared libraries in this folder, and you may replace them.
Their source is at https://code.qt.io."""
STIX = """Copyright 2001-2020 The STIX Fonts Project Authors (https://github.com/stipub/stixfonts)
It is used unmodified, under the SIL Open Font License, Version 1.1, which is given above."""


def _distributions(name: str, found: dict[str, metadata.Distribution]) -> dict[str, metadata.Distribution]:
    for needed in map(Requirement, metadata.requires(name) or ()):
        if not needed.marker or needed.marker.evaluate({"extra": ""}):
            distribution = metadata.distribution(needed.name)
            if found.setdefault(distribution.name, distribution) is distribution:
                _distributions(needed.name, found)
    return found


def _sections(binaries: list[str]) -> Iterator[tuple[str, list[str | Path]]]:
    yield "Data", [RESOURCES / "data/CREDITS.txt"]
    yield "The Inter typeface", [RESOURCES / "fonts/LICENSE.txt"]
    yield "The STIX Two Math typeface", [STIX]
    yield "Qt", [QT, LICENCES / "LGPL-3", LICENCES / "GPL-3"]
    base = Path(sys.base_prefix).resolve()
    yield "Python", ["PSF License", *base.glob("LICENSE*.txt"), *base.glob("lib/python3*/LICENSE.txt")]
    for name, each in sorted(_distributions("nnviz", {"": metadata.distribution("pyinstaller")}).items()):
        terms = each.metadata.get("License-Expression") or each.metadata.get("License") or ""
        files = [f for f in each.files or () if re.match(r"(?i)licen[cs]e|copying|notice", f.name)]
        texts = [*(Path(file.locate()) for file in files), *LICENCES.glob(each.name)]
        yield f"{name or each.name} {each.version}", [terms[:200], *texts]
    # A Python from conda brings its own zlib, libffi and so on. The system's copies have the same licences.
    folders = ("/lib", "/usr/lib", str(base / "lib/lib"))
    system = [f"*/{Path(path).name}" for path in binaries if path.startswith(folders)]
    if system and shutil.which("dpkg"):
        owners = subprocess.run(["dpkg", "--search", *system], capture_output=True, text=True).stdout
        for package in sorted({line.partition(":")[0] for line in owners.splitlines()}):
            yield package, list(Path("/usr/share/doc", package).glob("copyright"))


def write(path: Path, binaries: list[str]) -> None:
    parts = []
    for title, texts in _sections(binaries):
        parts.append(f"{'=' * 78}\n{title}\n{'=' * 78}")
        parts += [text if isinstance(text, str) else text.read_text("utf-8", "replace") for text in texts]
    path.write_text("\n\n".join(parts), "utf-8")
