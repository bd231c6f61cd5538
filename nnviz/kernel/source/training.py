"""The step loop."""

import math

from nnviz.kernel.records import Status, Trainer
from nnviz.kernel.source.batches import batch_gradient
from nnviz.kernel.source.history import add_batch_loss, is_full, measure, measurement_is_due
from nnviz.kernel.source.machine.jit import compiled
from nnviz.kernel.source.machine.processor import is_set
from nnviz.kernel.source.machine.randomness import mixed, shuffle
from nnviz.kernel.source.objective import clip, complete_gradient
from nnviz.kernel.source.optimizers import scheduled_rate, update

# The seed's two streams.
SHUFFLING = 0
DROPOUT = 1


@compiled
def train(trainer: Trainer, until: int) -> int:
    """Make updates until the step count is `until`. A step that is cut short changes nothing."""
    network = trainer.network
    optimizer = trainer.optimizer
    progress = trainer.progress
    data = trainer.batches
    shuffling = mixed(trainer.seed, SHUFFLING)
    dropout = mixed(trainer.seed, DROPOUT)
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
        loss = batch_gradient(network, data, progress.position, batch, True, mixed(dropout, step))
        if is_set(network.stop) or not math.isfinite(loss):
            break

        complete_gradient(network)
        if optimizer.clip_norm > 0:
            clip(network, optimizer)
        update(optimizer.kind, optimizer, scheduled_rate(optimizer.schedule, optimizer, step), progress.age)

        progress.step += 1
        progress.age += 1
        progress.position += batch
        if progress.position == data.count:
            progress.position = 0
            progress.epoch += 1
        add_batch_loss(trainer, progress, loss)
    return Status.STOPPED.value if is_set(network.stop) else Status.DIVERGED.value
