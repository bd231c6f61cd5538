"""What training writes down. When it does depends on the step and the problem's size, and nothing else."""

import math

from nnviz.kernel.records import BUCKET_COLUMNS, CURVE_COLUMNS, Log, Network, Progress, Rows, Trainer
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


@inlined
def _loss_and_accuracy(evaluator: Network, data: Rows) -> tuple[float, float]:
    if data.count == 0:
        return math.nan, math.nan
    unused = data.x
    loss = evaluate(evaluator, data, unused, False)
    return loss, evaluator.right / data.count if evaluator.classifies else math.nan


@compiled
def measure(trainer: Trainer, step: int) -> float:
    """Log the losses on all the rows. Returns the training rows', or NaN if that is not finite."""
    evaluator = trainer.evaluator
    loss, accuracy = _loss_and_accuracy(evaluator, trainer.train)
    cost = penalty(evaluator)
    row = trainer.curve.values + CURVE_COLUMNS * trainer.curve.count  # see `records.Curve`
    row[0] = step
    row[1] = loss
    row[3] = cost
    row[4] = scheduled_rate(trainer.optimizer, step)
    row[6] = accuracy
    row[5], row[7] = _loss_and_accuracy(evaluator, trainer.validation)
    row[2], row[8] = _loss_and_accuracy(evaluator, trainer.test)
    if is_set(evaluator.stop) or not math.isfinite(loss + cost):
        return math.nan
    trainer.curve.count += 1
    return loss
