"""The .nnviz container: a zip of one JSON manifest and plain arrays. Nothing in it is ever executed."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from nnviz import __version__, files, limits
from nnviz.arrays import Array
from nnviz.errors import Error

SUFFIX = ".nnviz"
VERSION = 1
MANIFEST = "manifest.json"


class Writer:
    def __init__(self) -> None:
        self._arrays: dict[int, tuple[str, Array]] = {}

    def add(self, array: Array) -> str:
        """The name under which the array is stored. Scenes that share their data store it once."""
        return self._arrays.setdefault(id(array), (f"arrays/{len(self._arrays)}.npy", array))[0]

    def save(self, path: files.StrPath, kind: str, content: dict[str, Any]) -> None:
        manifest = {
            "format": "nnviz",
            "version": VERSION,
            "written_by": __version__,
            "kind": kind,
            kind: content,
        }
        text = json.dumps(manifest)
        size = len(text) + sum(array.nbytes + 512 for _, array in self._arrays.values())
        limits.check_bytes(f"The {kind}", size)  # whatever is saved must open again
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as package:
            package.writestr(zipfile.ZipInfo(MANIFEST), text, zipfile.ZIP_DEFLATED)
            for name, array in self._arrays.values():
                with package.open(zipfile.ZipInfo(name), "w") as member:
                    np.lib.format.write_array(member, np.ascontiguousarray(array), (1, 0), allow_pickle=False)
        files.write(path, buffer.getvalue())


class Reader:
    def __init__(self, package: zipfile.ZipFile, kind: str, content: Any) -> None:
        self._package = package
        self.kind = kind
        self.content = content
        self._arrays: dict[str, Array] = {}

    def array(self, name: str, dtype: str, *shape: int | None) -> Array:
        """The stored array, which must have this type and shape. None matches any length."""
        if name not in self._arrays:
            content = self._package.read(name)
            stream = io.BytesIO(content)
            np.lib.format.read_magic(stream)
            stored_shape, _, stored_type = np.lib.format.read_array_header_1_0(stream)
            self._arrays[name] = np.frombuffer(content, stored_type, offset=stream.tell()).reshape(
                stored_shape
            )
        array = self._arrays[name]
        fits = array.ndim == len(shape) and all(
            want in (None, got) for want, got in zip(shape, array.shape, strict=True)
        )
        require(fits and array.dtype == dtype, f"{name} has the wrong shape or type")
        return array


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


@contextmanager
def opened(path: files.StrPath) -> Iterator[Reader]:
    """Open a file. Whatever goes wrong while it is being read becomes an `Error` that names it."""
    name = Path(path).name
    content = files.read(path)
    foreign = Error(f"{name} is not a run or a lesson saved by nnviz.")
    if not content.startswith(b"PK"):
        raise foreign if content else Error(f"{name} is empty.")
    with _as_damage(name):
        package = zipfile.ZipFile(io.BytesIO(content))
    members = package.infolist()
    limits.check_bytes(f"Unpacked, {name}", sum(member.file_size for member in members))
    # Other methods of compression unpack without a bound.
    if MANIFEST not in package.namelist() or {m.compress_type for m in members} - {
        zipfile.ZIP_STORED,
        zipfile.ZIP_DEFLATED,
    }:
        raise foreign
    with _as_damage(name):
        manifest = json.loads(package.read(MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != "nnviz":
        raise foreign
    if isinstance(version := manifest.get("version"), int) and version > VERSION:
        raise Error(
            f"{name} was saved by a newer nnviz, in format version {version}. Update nnviz to open it."
        )
    with _as_damage(name):
        require(
            version == VERSION and manifest["kind"] in ("run", "lesson"), "its version or kind is unknown"
        )
        yield Reader(package, manifest["kind"], manifest[manifest["kind"]])


@contextmanager
def _as_damage(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zip, zlib, JSON and NumPy each have several ways to say the same thing
        raise Error(f"{name} is damaged or incomplete: {str(error)[:200].rstrip('.')}.") from None
