"""What training writes down. When it does depends on the step and the problem's size, and nothing else."""

import math

from nnviz.kernel.records import BUCKET_COLUMNS, CURVE_COLUMNS, Log, Progress, Trainer
from nnviz.kernel.source.batches import evaluate
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.processor import is_set, leading_zeros
from nnviz.kernel.source.objective import penalty
from nnviz.kernel.source.optimizers import scheduled_rate

# Entries for each doubling of the step: enough for a smooth curve, and 8,500 in all after 10¹² steps.
RESOLUTION = 256


@inlined
def _power_of_two_below(number: int) -> int:
    return int(1 << (63 - leading_zeros(max(number, 1))))


@inlined
def add_batch_loss(trainer: Trainer, progress: Progress, loss: float) -> None:
    fresh = progress.bucket_count == 0
    progress.bucket_low = loss if fresh else min(loss, progress.bucket_low)
    progress.bucket_high = loss if fresh else max(loss, progress.bucket_high)
    progress.bucket_total = loss if fresh else loss + progress.bucket_total
    progress.bucket_count += 1
    if progress.step & (_power_of_two_below(progress.step // RESOLUTION) - 1) == 0:
        if trainer.logging:
            row = trainer.buckets.values + BUCKET_COLUMNS * trainer.buckets.count  # see `records.Buckets`
            row[0] = progress.step
            row[1] = progress.bucket_low
            row[2] = progress.bucket_total / progress.bucket_count
            row[3] = progress.bucket_high
            trainer.buckets.count += 1
        progress.bucket_count = 0


@inlined
def is_full(log: Log) -> bool:
    return log.count == log.capacity


@inlined
def measurement_is_due(trainer: Trainer, step: int) -> bool:
    """Points start dense, thin out to a steady spacing that costs little, and much later thin again."""
    early = min(_power_of_two_below(step) >> trainer.log_points_per_doubling, trainer.steady_spacing)
    spacing = max(trainer.least_spacing, early, _power_of_two_below(step // RESOLUTION))
    is_doubling = step >= trainer.doubling_from and step & (step - 1) == 0
    if step & (spacing - 1) and not is_doubling:
        return False
    curve = trainer.curve
    return curve.count == 0 or curve.values[CURVE_COLUMNS * (curve.count - 1)] < step


@compiled
def measure(trainer: Trainer, step: int) -> float:
    """Log the loss on all training and all test rows, and return the first, or NaN if it is not finite."""
    evaluator = trainer.evaluator
    unused = trainer.train.x
    loss = evaluate(evaluator, trainer.train, unused, False)
    cost = penalty(evaluator)
    test_loss = evaluate(evaluator, trainer.test, unused, False) if trainer.test.count else math.nan
    if is_set(evaluator.stop) or not math.isfinite(loss + cost):
        return math.nan
    row = trainer.curve.values + CURVE_COLUMNS * trainer.curve.count  # see `records.Curve`
    row[0] = step
    row[1] = loss
    row[2] = test_loss
    row[3] = cost
    row[4] = scheduled_rate(trainer.optimizer.schedule, trainer.optimizer, step)
    trainer.curve.count += 1
    return loss
