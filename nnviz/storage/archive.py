"""The .nnviz container: a zip of one JSON manifest and plain arrays. Nothing in it is ever executed."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np

from nnviz import __version__, files, limits
from nnviz.arrays import Array
from nnviz.errors import Error
from nnviz.storage import shared

SUFFIX = ".nnviz"
VERSION = 2
MANIFEST = "manifest.json"
LARGE_BYTES = 1_000_000
BOUNDED_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}  # the others unpack without a bound


class Arrays(Protocol):
    def add(self, array: Array) -> str:
        """The name by which the manifest refers to the array."""


class Writer:
    def __init__(self, shares: bool = False) -> None:
        """With `shares`, large sets of pictures lie beside the file, where other copies can use them too."""
        self._shares = shares
        self._arrays: dict[int, tuple[str, Array]] = {}

    def add(self, array: Array) -> str:
        """Scenes and pins that share their data store it once."""
        if id(array) not in self._arrays:
            is_shared = self._shares and array.dtype == np.uint8 and array.nbytes > LARGE_BYTES
            name = shared.name_for(array) if is_shared else f"arrays/{len(self._arrays)}.npy"
            self._arrays[id(array)] = name, array
        return self._arrays[id(array)][0]

    def save(self, path: files.StrPath, kind: str, content: dict[str, Any]) -> str:
        """Returns the file's fingerprint."""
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
        fingerprints = []

        def write(file: BinaryIO) -> None:
            with zipfile.ZipFile(file, "w") as package:
                package.writestr(zipfile.ZipInfo(MANIFEST), text, zipfile.ZIP_DEFLATED)
                for name, array in self._arrays.values():
                    if not shared.is_name(name):
                        _write_array(package, name, array)
            fingerprints.append(_fingerprint(package))

        for name, array in self._arrays.values():
            if shared.is_name(name):
                shared.put(Path(path), name, array)
        files.write(path, write)
        return fingerprints[-1]


def _write_array(package: zipfile.ZipFile, name: str, array: Array) -> None:
    with package.open(zipfile.ZipInfo(name), "w") as member:
        np.lib.format.write_array(member, np.ascontiguousarray(array), (1, 0), allow_pickle=False)


class Reader:
    def __init__(self, package: zipfile.ZipFile, manifest: dict[str, Any], path: Path) -> None:
        self._path = path
        self._package = package
        self._arrays: dict[str, Array] = {}
        self.version: int = manifest["version"]
        self.kind: str = manifest["kind"]
        self.content = manifest[self.kind]
        self.fingerprint = _fingerprint(package)

    def add(self, array: Array) -> str:
        """For a migration, to supply what an earlier version did not store."""
        name = f"migrated/{len(self._arrays)}"
        self._arrays[name] = array
        return name

    def array(self, name: str, dtype: str, *shape: int | None) -> Array:
        """The stored array, which must have this type and shape. None matches any length."""
        if name not in self._arrays:
            content = shared.read(self._path, name) if shared.is_name(name) else self._package.read(name)
            self._arrays[name] = _parse(content)
        array = self._arrays[name]
        complaint = f"{name} has the wrong shape or type"
        require(array.ndim == len(shape) and array.dtype == dtype, complaint)
        require(all(want in (None, got) for want, got in zip(shape, array.shape, strict=True)), complaint)
        return array


def _parse(content: bytes) -> Array:
    """Without a copy, and without believing the header about how much memory to take."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)


def _fingerprint(package: zipfile.ZipFile) -> str:
    members = [(member.filename, member.file_size, member.CRC) for member in package.infolist()]
    return hashlib.sha256(repr(members).encode()).hexdigest()


def fingerprint(path: Path) -> str | None:
    """Changes with the file's content, and not with its date. None if it is no archive.

    A zip lists each member's checksum at its end, so this is quick however large the file.
    """
    if not os.path.isfile(path):
        return None
    try:
        with zipfile.ZipFile(path) as package:
            return _fingerprint(package)
    except OSError, ValueError, NotImplementedError, zipfile.BadZipFile:
        return None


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
    methods = {member.compress_type for member in members}
    if MANIFEST not in package.namelist() or not methods <= BOUNDED_METHODS:
        raise foreign
    with _as_damage(name):
        manifest = json.loads(package.read(MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != "nnviz":
        raise foreign
    version = manifest.get("version")
    if isinstance(version, int) and version > VERSION:
        raise Error(
            f"{name} was saved by a newer nnviz, in format version {version}. Update nnviz to open it."
        )
    with _as_damage(name):
        require(version in range(1, VERSION + 1), "its version is unknown")
        require(manifest["kind"] in ("run", "lesson"), "its kind is unknown")
        yield Reader(package, manifest, Path(path))


@contextmanager
def _as_damage(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zip, zlib, JSON and NumPy each have several ways to say the same thing
        raise Error(f"{name} is damaged or incomplete: {str(error)[:200].rstrip('.')}.") from None
