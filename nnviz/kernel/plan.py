"""How to send a batch through a network: which way round, and how many rows at a time."""

import math
from functools import lru_cache
from typing import NamedTuple

from nnviz import limits
from nnviz.experiment.layout import Layout
from nnviz.kernel.buffers import ALIGNMENT, round_up

CACHE_FLOATS = 8192  # a block's buffers should fit the 32 KB first-level cache, if they can
LARGEST_BLOCK = 512
LONE_BLOCK = 1.3  # a batch may be so much larger and stay whole, since a whole set is fetched only once
CACHED_PARAMETERS = 250_000  # more do not fit the second-level cache
CACHED_INPUTS = 256  # from so many, a product's inputs do not fit the first

# What the parts of a step cost, in vector multiply-adds, from timing them.
FETCH = 3.0  # one input
REDUCTION = 3  # adding up one dot product's lanes
ACTIVATION = 10  # one vector
NORM = 60  # one unit's statistics, there and back
TRANSPOSITION = 8  # one output, there and back
UPDATE = 8  # one vector of parameters
UNCACHED = 1.06  # one multiply-add, with those inputs
SET_UP = 200  # one layer's loops

# Dividing a step into parts.
LEAST_PART = 30_000  # a smaller one costs more to hand to another thread than it saves
CACHED_UNITS = 64  # with their weights, so many stay in the second-level cache


class Plan(NamedTuple):
    units_along_lanes: bool
    block: int
    cost: float  # of one training step, in vector multiply-adds: about a quarter of a nanosecond each


def choose(layout: Layout, batch: int, lanes: int) -> Plan:
    if layout.has_batch_norm:  # its statistics are the whole batch's
        held = batch * (layout.inputs + 5 * layout.values)
        limits.check(
            "With batch norm, one batch", held, limits.ACTIVATIONS, "activations (try a smaller one)"
        )
        return rows_along_lanes(layout, batch, lanes)._replace(block=round_up(batch, lanes))
    return cheapest(layout, batch, lanes)


@lru_cache(maxsize=256)
def cheapest(layout: Layout, batch: int, lanes: int) -> Plan:
    """For rows that can be taken a block at a time."""
    if not layout.is_plain:
        return rows_along_lanes(layout, batch, lanes)
    plans = (rows_along_lanes(layout, batch, lanes), units_along_lanes(layout, batch, lanes))
    return min(plans, key=lambda plan: plan.cost)


def _block(layout: Layout, batch: int, lanes: int, least: int) -> int:
    floats_per_row = layout.inputs + 3 * layout.values  # each unit has an activation, a slope and a delta
    most = min(max(CACHE_FLOATS // floats_per_row, least), LARGEST_BLOCK)
    blocks = 1 if batch <= LONE_BLOCK * most else math.ceil(batch / most)
    return round_up(math.ceil(batch / blocks), lanes)  # equal blocks, so that the last is not a stub


def _overhead(layout: Layout, lanes: int) -> float:
    """What a step costs whatever its batch."""
    cost = 0.0
    for layer in layout.layers:
        parameters_per_unit = layer.size // layer.units
        cost += SET_UP + UPDATE * parameters_per_unit * math.ceil(layer.units / lanes)
    return cost


def rows_along_lanes(layout: Layout, batch: int, lanes: int) -> Plan:
    # A convolution has its places to reuse each weight on, and needs no more rows than fill a vector.
    block = _block(layout, batch, lanes, least=lanes if layout.has_conv else 16 * lanes)
    blocks = math.ceil(batch / block)
    width = math.ceil(batch / lanes)
    cost = FETCH * layout.inputs * batch
    for index, layer in enumerate(layout.layers):
        products = 3 if index else 2  # no delta goes back to the inputs
        slowness = UNCACHED if layer.inputs >= CACHED_INPUTS else 1
        cost += layer.size * (slowness * products * width * layer.places + REDUCTION * blocks)
        cost += ACTIVATION * layer.units * layer.places * width
        if layer.norm:
            cost += layer.units * (ACTIVATION * layer.places * width + NORM)
    return Plan(False, block, cost + _overhead(layout, lanes))


def units_along_lanes(layout: Layout, batch: int, lanes: int) -> Plan:
    whole_vectors, rest = divmod(layout.inputs, lanes)
    row_cost = FETCH * (whole_vectors + rest) + TRANSPOSITION * layout.outputs
    for index, layer in enumerate(layout.layers):
        width = math.ceil(layer.units / lanes)
        parameters_per_unit = layer.size // layer.units
        row_cost += (2 * parameters_per_unit + ACTIVATION) * width
        if index:
            row_cost += layer.inputs * (width + REDUCTION)
    least = 256 if layout.size > CACHED_PARAMETERS else 64  # each block fetches all the weights again
    return Plan(True, _block(layout, batch, 1, least), batch * row_cost + _overhead(layout, lanes))


def _parts(cost: float, threads: int) -> int:
    """Beyond two threads, there are spare parts for whichever cores are quickest."""
    return max(min(threads if threads <= 2 else 2 * threads, int(cost / LEAST_PART)), 1)


@lru_cache(maxsize=256)
def part_sizes(layout: Layout, plan: Plan, lanes: int, threads: int) -> tuple[int, ...]:
    """For each layer, how many units to work on at a time."""
    width = plan.block / lanes
    products = [layer.size * layer.places * width for layer in layout.layers]
    sizes = []
    for layer, own, above in zip(layout.layers, products, [*products[1:], 0], strict=True):
        size = math.ceil(layer.units / _parts(2 * own + above, threads))
        if layer.is_conv and not layer.norm:
            sizes.append(round_up(size, 4))  # the gradient takes four filters at a time
        else:  # whole cache lines of weights, which are also whole vectors of a norm's statistics
            sizes.append(min(round_up(size, ALIGNMENT), CACHED_UNITS))
    return tuple(sizes)


def update_parts(layout: Layout, lanes: int, threads: int) -> int:
    return _parts(2 * UPDATE * layout.size / lanes, threads)
