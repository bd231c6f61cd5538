"""The same training in JAX (`jit` + `scan`) and in eager PyTorch, from a run's own data and weights."""

import importlib.util

import jax
import jax.numpy as jnp
import numpy as np

ACTIVATIONS = {
    "linear": lambda z: z,
    "gelu": lambda z: jax.nn.gelu(z, approximate=False),
    "tanh": jnp.tanh,
    "sine": jnp.sin,
    **{
        n: getattr(jax.nn, n) for n in ("relu", "leaky_relu", "elu", "silu", "softplus", "sigmoid", "softmax")
    },
}
LOSSES = {
    "mse": lambda z, a, y: jnp.mean((a - y) ** 2),
    "mae": lambda z, a, y: jnp.mean(jnp.abs(a - y)),
    "huber": lambda z, a, y: jnp.mean(jnp.where(jnp.abs(a - y) < 1, (a - y) ** 2 / 2, jnp.abs(a - y) - 0.5)),
    "hinge": lambda z, a, y: jnp.mean(jax.nn.relu(1 - y * a)),
    "binary_cross_entropy": lambda z, a, y: jnp.mean(jax.nn.softplus(z) - y * z),
    "cross_entropy": lambda z, a, y: -jnp.mean(jnp.sum(y * jax.nn.log_softmax(z), axis=1)),
}
MEMORIES = {
    "sgd": 0,
    "momentum": 1,
    "nesterov": 1,
    "adagrad": 1,
    "rmsprop": 1,
    "adadelta": 2,
    "adam": 2,
    "adamw": 2,
}


def update(kind, rate, t, g, w, m=None, v=None):
    match kind:
        case "sgd":
            return (w - rate * g,)
        case "momentum" | "nesterov":
            m = 0.9 * m + g
            return w - rate * (m if kind == "momentum" else g + 0.9 * m), m
        case "adagrad" | "rmsprop":
            m = m + g * g if kind == "adagrad" else 0.99 * m + 0.01 * g * g
            return w - rate * g / (jnp.sqrt(m) + 1e-8), m
        case "adadelta":
            v = 0.9 * v + 0.1 * g * g
            change = jnp.sqrt((m + 1e-6) / (v + 1e-6)) * g
            return w - rate * change, 0.9 * m + 0.1 * change * change, v
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    w = w * (1 - rate * 0.01) if kind == "adamw" else w
    return w - rate * (m / (1 - 0.9**t)) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8), m, v


def with_jax(run, steps, copies=None):
    """A compiled function that trains from the run's weights and returns each step's batch loss.

    It is spared shuffling, the short last batch, running statistics, the all-rows losses and the checkpoints.
    With `copies`, it trains so many at once by `vmap`.
    """
    e = run.experiment
    batch = run.batch_size
    x, y = (
        jnp.asarray(t[: len(t) // batch * batch].reshape(-1, batch, t.shape[1])) for t in run.dataset.train
    )
    start = []
    for layer, (w, b) in zip(e.layers, run.weights, strict=True):
        start += [jnp.asarray(w), jnp.asarray(b[:1] if layer.bias == "shared" else b)]
    biases_end = len(start)
    norms = {}  # where each layer's gain is
    for i, layer in enumerate(e.layers):
        if layer.norm != "none":
            norms[i] = len(start)
            start += [jnp.ones(layer.units), jnp.zeros(layer.units)]

    def objective(parameters, a, targets, t):
        for i, layer in enumerate(e.layers):
            below = a
            z = a @ parameters[2 * i] + (0 if layer.norm == "batch" else parameters[2 * i + 1])
            if i in norms:
                z = jax.nn.standardize(z, axis=0 if layer.norm == "batch" else 1, epsilon=1e-5)
                z = parameters[norms[i]] * z + parameters[norms[i] + 1]
            a = ACTIVATIONS[layer.activation](z)
            if layer.dropout:
                key = jax.random.fold_in(jax.random.key(i), t)
                a *= jax.random.bernoulli(key, 1 - layer.dropout, a.shape) / (1 - layer.dropout)
            if layer.residual:
                a += below
        loss = LOSSES[e.training.loss](z, a, targets)
        return (
            loss + e.training.l2 / 2 * sum(jnp.sum(w * w) for w in parameters[:biases_end:2])
            if e.training.l2
            else loss
        )

    @jax.jit
    def train(parameters, x, y):
        def step(state, t):
            i = t % len(x) if len(x) > 1 else 0
            loss, gradients = jax.value_and_grad(objective)([s[0] for s in state], x[i], y[i], t)
            rate = e.optimizer.learning_rate
            if e.schedule.kind == "exponential":
                rate *= e.schedule.factor ** (t // e.schedule.every)
            return [
                update(e.optimizer.kind, rate, t + 1, g, *s) for g, s in zip(gradients, state, strict=True)
            ], loss

        state = [(p, *[jnp.zeros_like(p)] * MEMORIES[e.optimizer.kind]) for p in parameters]
        return jax.lax.scan(step, state, jnp.arange(steps))

    if copies:
        start = [jnp.stack([each] * copies) for each in start]
        train = jax.jit(jax.vmap(train, in_axes=(0, None, None)))
    return lambda: jax.block_until_ready(train(start, x, y))[1]


def with_pytorch(run, steps):
    """The exported PyTorch script's training function, or None where PyTorch is not installed."""
    if not importlib.util.find_spec("torch"):
        return None
    import torch

    from nnviz.export import render

    torch.set_num_threads(1)
    script = {"__name__": "exported"}
    exec(render(run, "pytorch"), script)
    rows = run.dataset.is_training
    x = run.dataset.x[rows]
    y = run.dataset.y[rows]
    y = np.take(classes, y.astype(int)) if (classes := run.dataset.examples.classes) else y
    return lambda: script["train"](script["load_model"](), x, y, steps=steps)
