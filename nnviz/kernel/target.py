"""The processor that the kernel is built for."""

import functools
import os
from typing import NamedTuple

from nnviz.errors import Error


class Target(NamedTuple):
    triple: str
    cpu: str
    lanes: int  # floats in one vector

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def registers(self) -> int:
        return 16 if self.cpu in ("x86-64-v2", "x86-64-v3") else 32


X86_LEVELS = {4: "x86-64-v2", 8: "x86-64-v3", 16: "x86-64-v4"}
_X86_NEEDS = {
    8: ("avx2", "fma", "bmi", "bmi2", "lzcnt", "movbe", "f16c"),
    16: ("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
}


@functools.cache
def current() -> Target:
    """This processor at its widest vectors, or at the width that NNVIZ_LANES asks for."""
    import llvmlite.binding as llvm

    asked = os.environ.get("NNVIZ_LANES")
    if asked not in (None, "4", "8", "16"):
        raise Error(f"NNVIZ_LANES should be 4, 8 or 16, not {asked!r}.")
    triple = llvm.get_process_triple()
    if not triple.startswith("x86_64"):
        return Target(triple, "generic", int(asked or 4))
    features = llvm.get_host_cpu_features()
    widest = max([4, *(lanes for lanes, needs in _X86_NEEDS.items() if all(map(features.get, needs)))])
    lanes = int(asked or widest)
    return Target(triple, X86_LEVELS[min(lanes, widest)], lanes)  # LLVM splits vectors that are too wide
