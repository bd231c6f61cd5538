"""How to send a batch through a network: which way round, and how many rows at a time."""

from functools import lru_cache
from typing import NamedTuple

from nnviz.kernel.buffers import round_up

Shapes = tuple[tuple[int, int], ...]  # each layer's inputs and units

CACHE_FLOATS = 8192  # a block's buffers should fit the 32 KB first-level cache, if they can
REDUCTION = 3  # what adding up one dot product's lanes costs, in multiply-adds


class Plan(NamedTuple):
    units_along_lanes: bool
    block: int
    cost: float  # of one training step, in vector multiply-adds: about a quarter of a nanosecond each


@lru_cache(maxsize=256)
def choose(shapes: Shapes, batch: int, lanes: int) -> Plan:
    return min(
        rows_along_lanes(shapes, batch, lanes), units_along_lanes(shapes, batch, lanes), key=lambda p: p.cost
    )


def _block(shapes: Shapes, batch: int, lanes: int, least: int) -> int:
    per_row = shapes[0][0] + 3 * sum(units for _, units in shapes)
    most = min(max(CACHE_FLOATS // per_row, least), 512)
    return round_up(-(-batch // -(-batch // most)), lanes)  # equal blocks, so that the last is not a stub


def _overhead(shapes: Shapes, lanes: int) -> float:
    """The loops' set-up, and the optimizer."""
    return sum(200 + 8 * (inputs + 1) * round_up(units, lanes) / lanes for inputs, units in shapes)


def rows_along_lanes(shapes: Shapes, batch: int, lanes: int) -> Plan:
    block = _block(shapes, batch, lanes, least=16 * lanes)
    width = round_up(batch, lanes) / lanes
    blocks = -(-batch // block)
    cost = 3.0 * shapes[0][0] * batch
    for index, (inputs, units) in enumerate(shapes):
        weights = (inputs + 1) * units
        cost += weights * ((3 if index else 2) * width + REDUCTION * blocks) + 10 * units * width
    return Plan(False, block, cost + _overhead(shapes, lanes))


def units_along_lanes(shapes: Shapes, batch: int, lanes: int) -> Plan:
    cost = 3.0 * sum(divmod(shapes[0][0], lanes)) + 8 * shapes[-1][1]
    for index, (inputs, units) in enumerate(shapes):
        width = round_up(units, lanes) / lanes
        cost += 2 * (inputs + 1) * width + 10 * width + (inputs * (width + REDUCTION) if index else 0)
    return Plan(True, _block(shapes, batch, 1, least=64), batch * cost + _overhead(shapes, lanes))
