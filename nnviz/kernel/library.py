"""The kernel as machine code: found in a cache, or else compiled once, then loaded.

Only the child process that compiles imports Numba. That keeps the window responsive through the
first compile, and every later start needs nothing but LLVM's loader.
"""

import contextlib
import ctypes
import hashlib
import logging
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from nnviz import files
from nnviz.errors import Cancelled, Error
from nnviz.kernel import codes, target
from nnviz.kernel.target import Target

SHIPPED = files.RESOURCES / "kernels"  # a bundle brings its kernels along
COMPILE_FLAG = "--compile-kernel"
_DIGEST_BYTES = 32


class Library(NamedTuple):
    """The entry points of `source/entries.py`. ctypes releases the GIL around each call."""

    train: Callable[[Any, int], int]
    assist: Callable[[Any], None]
    evaluate: Callable[[Any, Any, Any, bool], float]
    differentiate: Callable[[Any, Any, int], float]
    draw_dropout: Callable[[Any, int, int], None]
    penalty: Callable[[Any], float]
    engine: object  # owns the code


_lock = threading.Lock()
_loaded: Library | None = None


def load(compiling: Callable[[], None] = lambda: None, stop: threading.Event | None = None) -> Library:
    """The kernel for this processor. `compiling` is called first if this is going to take seconds."""
    global _loaded
    if _loaded:
        return _loaded
    with _lock:
        if _loaded is None:
            here = target.current()
            name = file_name(here)
            cached = files.folder("cache") / name
            code = _read(SHIPPED / name) or _read(cached)
            if code is None:
                compiling()
                code = build(here, stop)
                with contextlib.suppress(Error, OSError):  # then the next start compiles too
                    store(cached, code)
            _loaded = _link(code)
        return _loaded


def file_name(machine: Target) -> str:
    """A name that changes with the target and with anything that the code was made from."""
    folder = Path(__file__).parent
    sources = [*sorted(folder.glob("source/**/*.py")), folder / "records.py", folder / "target.py"]
    constants = {name: value for name, value in vars(codes).items() if name.isupper()}
    ingredients = b"".join(path.read_bytes() for path in sources) + repr(constants).encode()
    stamp = hashlib.sha256(ingredients).hexdigest()[:16]
    architecture = machine.triple.split("-")[0]  # the rest can hold the system's version
    return f"kernel-{sys.platform}-{architecture}-{machine.cpu}-{machine.lanes}-{stamp}.bin"


def build(machine: Target, stop: threading.Event | None = None) -> bytes:
    # -P keeps the working folder, which may hold anyone's files, off the child's import path.
    python = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "nnviz"]
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+b") as log:
        result = Path(scratch, "kernel.o")
        command = [*python, COMPILE_FLAG, *map(str, machine), str(result)]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as child:
            while child.poll() is None:
                if (stop or threading.Event()).wait(0.02):
                    child.kill()
                    raise Cancelled
        if child.returncode:
            log.seek(0)
            output = log.read().decode(errors="replace").strip()
            logging.getLogger("nnviz").info("The compiler's output:\n%s", output)
            reason = output.rpartition("\n")[2] or f"the compiler ended with status {child.returncode}"
            raise Error(f"The training kernel did not compile: {reason[:300]}")
        return result.read_bytes()


def store(path: Path, code: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write(path, hashlib.sha256(code).digest() + code)


def _read(path: Path) -> bytes | None:
    try:
        content = files.read(path)
    except Error:
        return None
    digest = content[:_DIGEST_BYTES]
    code = content[_DIGEST_BYTES:]
    return code if hashlib.sha256(code).digest() == digest else None


def _link(code: bytes) -> Library:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()

    def entry(name: str, *signature: Any) -> Any:
        return ctypes.CFUNCTYPE(*signature)(engine.get_function_address(f"nnviz_{name}"))

    pointer = ctypes.c_void_p
    number = ctypes.c_double
    return Library(
        train=entry("train", ctypes.c_int64, pointer, ctypes.c_int64),
        assist=entry("assist", None, pointer),
        evaluate=entry("evaluate", number, pointer, pointer, pointer, ctypes.c_int64),
        differentiate=entry("differentiate", number, pointer, pointer, ctypes.c_int64),
        draw_dropout=entry("draw_dropout", None, pointer, ctypes.c_int64, ctypes.c_int64),
        penalty=entry("penalty", number, pointer),
        engine=engine,
    )
