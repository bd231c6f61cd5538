"""Shares a large task among threads, as parts that any of them can take.

The thread that trains posts a task and starts on it from the front, while its helpers take parts from the
back. It waits only for parts that have been taken, so a helper that is late or asleep holds nobody up.
"""

from nnviz.kernel.records import Layer, Network, Optimizer, Stage, Team
from nnviz.kernel.source import optimizers, stages
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.processor import (
    add_one,
    is_set,
    load_shared,
    pause,
    store_shared,
    swap_if_equal,
)

UPDATE = Stage.UPDATE.value
FRONT = 1 << 16  # `unclaimed` is first × FRONT + end, so that one swap can take from either side
NO_PART = -1


@compiled
def _on_units(network: Network, layer: Layer, which: int, first: int, last: int) -> None:
    if which & stages.FORWARD:
        stages.forward(network, layer, which, first, last)
    else:
        stages.backward(network, layer, which, first, last)


@inlined
def _claim(team: Team, from_the_front: bool) -> int:
    while True:
        unclaimed = load_shared(team.unclaimed)
        first = unclaimed // FRONT
        end = unclaimed % FRONT
        if first == end:
            return NO_PART
        if swap_if_equal(team.unclaimed, unclaimed, unclaimed + FRONT if from_the_front else unclaimed - 1):
            return int(first if from_the_front else end - 1)


@compiled
def _take_parts(team: Team, from_the_front: bool) -> None:
    """The task is read after a part is claimed, since until that part is finished it cannot change."""
    while True:
        part = _claim(team, from_the_front)
        if part == NO_PART:
            return
        if team.stages == UPDATE:
            optimizers.update(team.optimizer, team.rate, team.age, part, team.parts)
        else:
            layer = team.layer
            first = part * layer.part_size
            _on_units(team.network, layer, team.stages, first, min(first + layer.part_size, layer.units))
        add_one(team.finished)


@compiled
def _lead(team: Team, which: int, parts: int) -> None:
    team.stages = which
    team.parts = parts
    team.finished[0] = 0
    store_shared(team.unclaimed, parts)  # last, since this shows all the above to the helpers
    _take_parts(team, True)
    while load_shared(team.finished) < parts:
        pause()


@inlined
def assist(team: Team) -> None:
    """A helper's whole life."""
    while not is_set(team.dismissed):
        _take_parts(team, False)
        pause()


@compiled
def in_parts(network: Network, layer: Layer, which: int) -> None:
    """Those stages, for all of a large layer's units."""
    if not layer.mixes_units:
        _each_part(network, layer, which)
    elif which & stages.FORWARD:  # then only its products can be divided
        _each_part(network, layer, stages.SUMS)
        _on_units(network, layer, stages.OUTPUTS, 0, layer.units)
    else:
        if which & stages.DELTA:
            _each_part(network, layer, stages.DELTA)
            _on_units(network, layer, stages.NORM, 0, layer.units)
        _each_part(network, layer, stages.GRADIENT)


@inlined
def _each_part(network: Network, layer: Layer, which: int) -> None:
    size = layer.part_size
    if network.threads > 1:
        team = network.team
        team.network = network
        team.layer = layer
        _lead(team, which, (layer.units + size - 1) // size)
        return
    first = 0
    while first < layer.units:  # even alone, since a part at a time stays in the cache
        _on_units(network, layer, which, first, min(first + size, layer.units))
        first += size


@inlined
def update(network: Network, optimizer: Optimizer, rate: float, age: int) -> None:
    if optimizer.parts <= 1:
        optimizers.update(optimizer, rate, age, 0, 1)
        return
    team = network.team
    team.optimizer = optimizer
    team.rate = rate
    team.age = age
    _lead(team, UPDATE, optimizer.parts)
