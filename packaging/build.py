"""Builds the app for this system into dist/:  uv run --group bundle python packaging/build.py"""

import platform
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import deflate
import notices
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from nnviz import __version__
from nnviz.files import RESOURCES
from nnviz.kernel import library, target

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
DIST = HERE.parent / "dist"
ICON = RESOURCES / "icons" / "nnviz.svg"
DOWNLOAD_BYTES = 140_000_000
DISK_IMAGE_ATTEMPTS = 10


def compile_kernels() -> None:
    """One for every processor of this architecture, so that no user waits for a compiler."""
    here = target.current()
    levels = target.X86_LEVELS if here.is_x86 else {here.lanes: here.cpu}
    machines = [target.Target(here.triple, cpu, lanes) for lanes, cpu in levels.items()]
    with ThreadPoolExecutor() as pool:
        for machine, code in zip(machines, pool.map(library.build, machines), strict=True):
            library.store(BUILD / "kernels" / library.file_name(machine), code)


def draw_icon() -> None:
    """PyInstaller makes Windows's and macOS's own formats from a PNG."""
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(512, 512))
    if not reader.read().save(str(BUILD / "nnviz.png")):
        raise SystemExit(f"The icon could not be drawn: {reader.errorString()}")


def make_deb() -> Path:
    root = BUILD / "deb"
    shutil.copytree(DIST / "nnviz", root / "opt/nnviz", symlinks=True)
    for source, place in (
        (HERE / "linux/nnviz.desktop", "usr/share/applications/nnviz.desktop"),
        (HERE / "linux/nnviz.xml", "usr/share/mime/packages/nnviz.xml"),
        (ICON, "usr/share/icons/hicolor/scalable/apps/nnviz.svg"),
        (DIST / "nnviz" / notices.NAME, "usr/share/doc/nnviz/copyright"),
    ):
        (root / place).parent.mkdir(parents=True)
        shutil.copy(source, root / place)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/nnviz").symlink_to("/opt/nnviz/nnviz")
    fields = {
        "version": __version__,
        "architecture": subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
        "libc": platform.libc_ver()[1],  # the libraries copied from this system need at least its own
        "size": sum(path.lstat().st_size for path in root.rglob("*")) // 1024,
    }
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text((HERE / "linux/control").read_text().format(**fields))
    deb = DIST / f"nnviz_{__version__}_{fields['architecture']}.deb"
    subprocess.run(["dpkg-deb", "--root-owner-group", "-Zxz", "-z2", "--build", root, deb], check=True)
    return deb


def make_disk_image(image: Path) -> Path:
    """The app, beside a link to Applications to drag it onto."""
    root = BUILD / "image"
    # ditto keeps the signature, which shutil could lose.
    subprocess.run(["ditto", DIST / "nnviz.app", root / "nnviz.app"], check=True)
    (root / "Applications").symlink_to("/Applications")
    options = ["-volname", "nnviz", "-fs", "HFS+", "-format", "ULMO", "-ov"]  # ULMO is LZMA
    for _ in range(DISK_IMAGE_ATTEMPTS):
        if subprocess.run(["hdiutil", "create", *options, "-srcfolder", root, image]).returncode == 0:
            return image
        time.sleep(10)  # it says "Resource busy" while macOS scans the new files
    raise SystemExit("hdiutil could not make the disk image.")


def make_downloads() -> list[Path]:
    stem = DIST / f"nnviz-{__version__}-{platform.system()}-{platform.machine()}".lower()
    if sys.platform == "darwin":
        return [make_disk_image(Path(f"{stem}.dmg"))]
    if sys.platform == "win32":
        return [Path(shutil.make_archive(str(stem), "zip", DIST, "nnviz"))]
    tar = Path(shutil.make_archive(str(BUILD / "nnviz"), "tar", DIST, "nnviz", owner="root", group="root"))
    archive = Path(f"{stem}.tar.gz")
    archive.write_bytes(deflate.gzip_compress(tar.read_bytes(), 11))  # 5 MB smaller than zlib's best
    return [archive, make_deb()]


def main() -> None:
    for folder in (BUILD, DIST):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    compile_kernels()
    draw_icon()
    folders = ["--distpath", DIST, "--workpath", BUILD / "pyinstaller", "--log-level", "WARN"]
    subprocess.run([sys.executable, "-m", "PyInstaller", *folders, HERE / "nnviz.spec"], check=True)
    shutil.copy(BUILD / notices.NAME, DIST / "nnviz")
    for path in make_downloads():
        print(f"{path.name}: {path.stat().st_size / 1e6:.0f} MB")
        if path.stat().st_size > DOWNLOAD_BYTES:
            raise SystemExit(f"That is over {DOWNLOAD_BYTES / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
