"""The kernels of Arm Linux and of macOS, for .ci/arm.

`python -m tests.kernel.arm compile` puts both in the cache, from any processor: it is slow under an emulator.
`python -m tests.kernel.arm SYSTEM ARGUMENT...` runs pytest on one of them. That needs Arm Linux.
"""

import ctypes
import sys
from unittest import mock

import llvmlite.binding as llvm
import pytest

from nnviz import files
from nnviz.kernel import library
from nnviz.kernel.source.machine.compiler import C_LIBRARY
from nnviz.kernel.target import Target

TRIPLES = {"linux": "aarch64-unknown-linux-gnu", "macos": "arm64-apple-darwin24.0.0"}
FIRST_BYTES = {"linux": b"\x7fELF", "macos": b"\xcf\xfa\xed\xfe"}


def compile_both():
    for triple in TRIPLES.values():
        machine = Target(triple, "generic", 4)
        library.store(files.folder("cache") / library.file_name(machine), library.build(machine))


def lend_the_c_library():
    """Mach-O's names start with an underscore. For macOS, LLVM turns some calls of memset into bzero."""
    maths = ctypes.CDLL("libm.so.6")  # it finds libc's names too
    for name in (*C_LIBRARY, "bzero"):
        llvm.add_symbol(f"_{name}", ctypes.cast(maths[name], ctypes.c_void_p).value)


def load(system):
    """As nnviz does on that system. The triple chooses both the cached file and LLVM's loader."""
    with (
        mock.patch.object(llvm, "get_process_triple", return_value=TRIPLES[system]),
        mock.patch.object(library, "build", side_effect=SystemExit("Compile the kernels first.")),
        mock.patch.object(library, "_link", wraps=library._link) as link,
    ):
        library.load()
    (code,) = link.call_args.args
    assert code.startswith(FIRST_BYTES[system])


def main(action, *arguments):
    if action == "compile":
        return compile_both()
    if action == "macos":
        lend_the_c_library()
    load(action)
    return pytest.main(["--numprocesses=0", *arguments])  # a worker would load a kernel of its own


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
