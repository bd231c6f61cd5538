"""Turns the kernel into one self-contained object file. This runs in a process of its own."""

import gc
import os
from pathlib import Path
from typing import Any

from nnviz.kernel.target import Target

# What the kernel may call outside itself. Every process has these.
C_LIBRARY = {"cos", "exp", "memcpy", "memmove", "memset", "sqrt"}


def main(triple: str, cpu: str, lanes: str, result: str) -> None:
    os.environ.update(NUMBA_OPT="0", NUMBA_DISABLE_JIT="0", NNVIZ_TARGET=f"{triple} {cpu} {lanes}")
    gc.disable()  # the process is short-lived, and collecting costs seconds
    _translate_only()
    Path(result).write_bytes(_object_code(Target(triple, cpu, int(lanes))))


def _translate_only() -> None:
    """Stop Numba optimizing and emitting each function by itself: the whole is done once, below.

    This halves the compile. The names are Numba's own, hence the bound on its version.
    """
    from numba.core.codegen import JITCodeLibrary, JITCPUCodegen

    for step in ("_optimize_functions", "_optimize_final_module", "_finalize_specific"):
        setattr(JITCodeLibrary, step, lambda *arguments: None)
    JITCPUCodegen.set_env = lambda *arguments: None

    def link(library: Any, name: str) -> int:
        library._ensure_finalized()
        return id(library)  # in place of an address: never called, but Numba tells functions apart by it

    JITCodeLibrary.get_pointer_to_function = link


def _object_code(target: Target) -> bytes:
    import llvmlite.binding as llvm

    from nnviz.kernel.source import entries

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, opt=3, reloc="static" if target.is_x86 else "default", jit=True
    )
    program = llvm.parse_assembly("")
    for name, entry in entries.ENTRIES.items():
        module = llvm.parse_assembly(entry.inspect_llvm())
        module.get_function(entry.native_name).name = f"nnviz_{name}"
        program.link_in(module)
    program.triple = machine.triple
    program.data_layout = str(machine.target_data)
    _optimize(program, machine)

    outside = {f.name for f in program.functions if f.is_declaration and not f.name.startswith("llvm.")}
    if not outside <= C_LIBRARY:
        raise RuntimeError(f"The kernel must not raise or allocate, yet it calls {outside - C_LIBRARY}.")
    return bytes(machine.emit_object(program))


def _optimize(program: Any, machine: Any) -> None:
    import llvmlite.binding as llvm

    # Once nothing else is visible from outside, LLVM can prove Numba's error paths dead.
    for value in (*program.functions, *program.global_variables):
        if not value.is_declaration and not value.name.startswith("nnviz_"):
            value.linkage = "internal"
    # The vectors are explicit. Tiles must be unrolled whole; other loops are too short to gain from it.
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    tuning.loop_unrolling = True
    for option in ("-unroll-runtime=false", "-unroll-allow-partial=false"):
        llvm.set_option("nnviz", option)
    builder = llvm.create_pass_builder(machine, tuning)
    passes = builder.getModulePassManager()
    passes.add_ipsccp_pass()  # only now is it plain that no function fails
    passes.add_simplify_cfg_pass()
    passes.add_strip_dead_prototype_pass()
    passes.run(program, builder)
