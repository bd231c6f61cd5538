"""The optimizers and schedules, as PyTorch defines them. Each is found by its name in `choices`.

An optimizer is one loop over a stretch of the flat buffers; `age` counts its earlier updates.
"""

import math

from nnviz.kernel import codes
from nnviz.kernel.records import Optimizer
from nnviz.kernel.source.machine.functions import expm1
from nnviz.kernel.source.machine.jit import inlined, switch
from nnviz.kernel.source.machine.vectors import splat, sqrt


@inlined
def sgd(o: Optimizer, start: int, stop: int, rate: float, age: int) -> None:
    w = o.parameters
    g = o.gradient
    for i in range(start, stop):
        w[i] -= rate * g[i]


@inlined
def momentum(o: Optimizer, start: int, stop: int, rate: float, age: int) -> None:
    """Polyak, 1964. The rate multiplies the velocity; Keras folds it in, which differs under a schedule."""
    w = o.parameters
    g = o.gradient
    velocity = o.first
    mu = o.momentum
    push = 1 - o.dampening if age else 1.0
    for i in range(start, stop):
        v = mu * velocity[i] + push * g[i]
        velocity[i] = v
        w[i] -= rate * v


@inlined
def nesterov(o: Optimizer, start: int, stop: int, rate: float, age: int) -> None:
    """In the form of Sutskever and others, 2013."""
    w = o.parameters
    g = o.gradient
    velocity = o.first
    mu = o.momentum
    for i in range(start, stop):
        v = mu * velocity[i] + g[i]
        velocity[i] = v
        w[i] -= rate * (g[i] + mu * v)


@inlined
def adagrad(o: Optimizer, start: int, stop: int, rate: float, age: int) -> None:
    """Duchi, Hazan and Singer, 2011."""
    w = o.parameters
    g = o.gradient
    squares = o.second
    first_sum = o.initial_accumulator_value
    eps = o.eps
    rate /= 1 + age * o.lr_decay
    for i in range(start, stop):
        s = squares[i] + g[i] * g[i]
        squares[i] = s
        w[i] -= rate * g[i] / (sqrt(s + first_sum) + eps)


@inlined
def rmsprop(o: Optimizer, start: int, stop: int, rate: float, age: int) -> None:
    """Tieleman and Hinton, 2012. eps is outside the root; Keras puts it inside."""
    w = o.parameters
    g = o.gradient
    velocity = o.first
    squares = o.second
    alpha = o.alpha
    mu = o.momentum
    eps = o.eps
    for i in range(start, stop):
        s = alpha * squares[i] + (1 - alpha) * g[i] * g[i]
        v = mu * velocity[i] + g[i] / (sqrt(s) + eps)
        squares[i] = s
        velocity[i] = v
        w[i] -= rate * v


@inlined
def adadelta(o: Optimizer, start: int, stop: int, rate: float, age: int) -> None:
    """Zeiler, 2012."""
    w = o.parameters
    g = o.gradient
    changes = o.first
    squares = o.second
    rho = o.rho
    eps = o.eps
    for i in range(start, stop):
        s = rho * squares[i] + (1 - rho) * g[i] * g[i]
        change = sqrt((changes[i] + eps) / (s + eps)) * g[i]
        squares[i] = s
        changes[i] = rho * changes[i] + (1 - rho) * change * change
        w[i] -= rate * change


@inlined
def adamw(o: Optimizer, start: int, stop: int, rate: float, age: int) -> None:
    """Kingma and Ba, 2015, with the decay of Loshchilov and Hutter, 2019."""
    w = o.parameters
    g = o.gradient
    means = o.first
    squares = o.second
    beta1 = o.beta1
    beta2 = o.beta2
    eps = o.eps
    shrink = 1 - rate * o.weight_decay
    # Both averages start at 0, so they fall short by a factor of 1 - βᵗ.
    step_size = rate / -expm1(splat((age + 1) * o.log_beta1))
    correction = 1 / sqrt(-expm1(splat((age + 1) * o.log_beta2)))
    for i in range(start, stop):
        m = beta1 * means[i] + (1 - beta1) * g[i]
        v = beta2 * squares[i] + (1 - beta2) * g[i] * g[i]
        means[i] = m
        squares[i] = v
        w[i] = shrink * w[i] - step_size * m / (sqrt(v) * correction + eps)


adam = adamw  # with a decay of 0

_update_span = switch([globals()[name] for name in codes.OPTIMIZERS])


@inlined
def update(o: Optimizer, rate: float, age: int, part: int, parts: int) -> None:
    """That part of each stretch."""
    for span in range(o.span_count):
        start = o.spans[2 * span]
        stop = start + o.spans[2 * span + 1]
        if parts > 1:
            length = stop - start
            stop = start + length * (part + 1) // parts
            start += length * part // parts
        _update_span(o.kind, o, start, stop, rate, age)


@inlined
def constant(o: Optimizer, step: int) -> float:
    return o.learning_rate


@inlined
def exponential(o: Optimizer, step: int) -> float:
    periods = step // o.every if o.staircase else step / o.every
    return o.learning_rate * math.exp(o.log_factor * periods)


@inlined
def cosine(o: Optimizer, step: int) -> float:
    return o.learning_rate * (1 + math.cos(math.pi * min(step / o.period, 1.0))) / 2


_scheduled = switch([globals()[name] for name in codes.SCHEDULES])


@inlined
def scheduled_rate(o: Optimizer, step: int) -> float:
    warmth = (step + 1) / o.warmup if step < o.warmup else 1.0
    return float(warmth * _scheduled(o.schedule, o, step))
