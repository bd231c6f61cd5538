"""The step loop."""

import math
from typing import Any

from nnviz.kernel.records import Mode, Status, Trainer
from nnviz.kernel.source.batches import batch_gradient
from nnviz.kernel.source.history import add_batch_loss, is_full, measure, measurement_is_due
from nnviz.kernel.source.layers import norm
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.processor import is_set
from nnviz.kernel.source.machine.randomness import mixed, shuffle
from nnviz.kernel.source.objective import clip, complete_gradient
from nnviz.kernel.source.optimizers import scheduled_rate
from nnviz.kernel.source.teamwork import update

# The seed's two streams.
SHUFFLING = 0
DROPOUT = 1


@inlined
def dropout_key(seed: int, step: int) -> Any:
    return mixed(mixed(seed, DROPOUT), step)


@compiled
def train(trainer: Trainer, until: int) -> int:
    """Make updates until the step count is `until`. A step that is cut short changes nothing."""
    network = trainer.network
    optimizer = trainer.optimizer
    progress = trainer.progress
    data = trainer.batches
    shuffling = mixed(trainer.seed, SHUFFLING)
    while True:
        step = progress.step
        if trainer.logging:
            if is_full(trainer.curve) or is_full(trainer.buckets):
                return Status.LOG_FULL.value
            if measurement_is_due(trainer, step):
                loss = measure(trainer, step)
                if math.isnan(loss):
                    break
                if loss < trainer.goal:
                    return Status.GOAL_MET.value
        if step >= until:
            return Status.DONE.value

        if data.shuffled and data.order_epoch != progress.epoch:
            shuffle(data.order, data.count, mixed(shuffling, progress.epoch))
            data.order_epoch = progress.epoch
        batch = min(trainer.batch_size, data.count - progress.position)
        key = dropout_key(trainer.seed, step)
        loss = batch_gradient(network, data, progress.position, batch, Mode.TRAINING.value, key)
        if is_set(network.stop) or not math.isfinite(loss):
            break

        complete_gradient(network)
        if optimizer.clip_norm > 0:
            clip(network, optimizer)
        update(network, optimizer, scheduled_rate(optimizer, step), progress.age)
        if network.has_batch_norm:
            for index in range(network.depth):
                if (network.layers + index).norm == norm.BATCH:
                    norm.follow_batch(network.layers + index, batch)

        progress.step += 1
        progress.age += 1
        progress.position += batch
        rows_left = data.count - progress.position
        if rows_left == 0 or (rows_left == 1 and network.has_batch_norm):  # one row has no variance
            progress.position = 0
            progress.epoch += 1
        add_batch_loss(trainer, progress, loss)
    return Status.STOPPED.value if is_set(network.stop) else Status.DIVERGED.value
