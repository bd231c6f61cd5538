"""Random numbers as pure functions of (seed, step, position), so that a replay draws the same ones."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from nnviz.kernel.source.machine.jit import compiled, inlined, primitive
from nnviz.kernel.source.machine.vectors import INTEGERS, LANES, VECTOR, Ints, broadcast

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inlined
def mixed(key: Any, number: int) -> Any:
    """The number-th draw of the SplitMix64 stream that starts at key (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(key) + np.uint64(number + 1) * GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def shuffle(order: Ints, count: int, key: Any) -> None:
    """Fisher and Yates's shuffle, in the form that needs nothing from the earlier order."""
    for i in range(count):
        j = int(((mixed(key, i) >> np.uint64(32)) * np.uint64(i + 1)) >> np.uint64(32))  # 0 to i
        order[i] = order[j]
        order[j] = i


@primitive
def uniform(_: Any, key: Any, first: Any, gap: Any) -> Any:
    """Draws first, first + gap, ... of a stream on [0, 1), one in each lane, by MurmurHash3's mixer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def all_lanes(value: int) -> Any:
            return ir.Constant(INTEGERS, [value] * LANES)

        key, first, gap = (broadcast(builder, value) for value in arguments)
        number = builder.add(first, builder.mul(gap, ir.Constant(INTEGERS, list(range(LANES)))))
        bits = builder.add(key, builder.mul(number, all_lanes(0x9E3779B9)))
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
            bits = builder.mul(builder.xor(bits, builder.lshr(bits, all_lanes(shift))), all_lanes(factor))
        top_bits = builder.sitofp(builder.lshr(bits, all_lanes(8)), VECTOR.llvm)
        return builder.fmul(top_bits, ir.Constant(VECTOR.llvm, [2.0**-24] * LANES))

    return VECTOR(types.uint32, types.uint32, types.uint32), generate
