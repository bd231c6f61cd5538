"""The kernel's slow, obvious twin in NumPy and float64."""

import math

import numpy as np

erf = np.vectorize(math.erf)


def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))


def softmax(z):
    return np.exp(z - np.logaddexp.reduce(z, axis=1, keepdims=True))


def cdf(z):
    return (1 + erf(z / math.sqrt(2))) / 2


ACTIVATIONS = {  # value, slope
    "linear": (lambda z: z, np.ones_like),
    "relu": (lambda z: np.maximum(z, 0), lambda z: 1.0 * (z > 0)),
    "leaky_relu": (lambda z: np.maximum(z, 0.01 * z), lambda z: np.where(z > 0, 1, 0.01)),
    "elu": (lambda z: np.where(z > 0, z, np.expm1(np.minimum(z, 0))), lambda z: np.exp(np.minimum(z, 0))),
    "gelu": (lambda z: z * cdf(z), lambda z: cdf(z) + z * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)),
    "silu": (lambda z: z * sigmoid(z), lambda z: sigmoid(z) * (1 + z * sigmoid(-z))),
    "softplus": (lambda z: np.logaddexp(0, z), sigmoid),
    "sigmoid": (sigmoid, lambda z: sigmoid(z) * sigmoid(-z)),
    "tanh": (np.tanh, lambda z: 1 - np.tanh(z) ** 2),
    "sine": (np.sin, np.cos),
    "softmax": (softmax, None),
}
LOSSES = {  # each entry's loss, and its derivative by the output
    "mse": lambda a, y: ((a - y) ** 2, 2 * (a - y)),
    "mae": lambda a, y: (abs(a - y), np.sign(a - y)),
    "huber": lambda a, y: (
        np.where(abs(a - y) < 1, (a - y) ** 2 / 2, abs(a - y) - 0.5),
        np.clip(a - y, -1, 1),
    ),
    "hinge": lambda a, y: (np.maximum(1 - y * a, 0), -y * (y * a < 1)),
    "binary_cross_entropy": lambda a, y: (-y * np.log(a) - (1 - y) * np.log1p(-a), (a - y) / (a * (1 - a))),
    "cross_entropy": lambda a, y: (-y * np.log(a) * y.shape[1], -y / a * y.shape[1]),
}


def gradient(experiment, weights, x, y, row_weights=1):
    """The data loss, and the objective's gradient as one flat array."""
    training = experiment.training
    inputs = [x.astype(float)]
    zs = []
    for layer, (w, b) in zip(experiment.layers, weights, strict=True):
        zs.append(inputs[-1] @ w + b)
        inputs.append(ACTIVATIONS[layer.activation][0](zs[-1]))
    a = inputs.pop()
    losses, back = LOSSES[training.loss](a, y)
    losses = losses * row_weights
    back = back * row_weights / y.size
    result = []
    for layer, (w, _), below, z in reversed(list(zip(experiment.layers, weights, inputs, zs, strict=True))):
        slope = ACTIVATIONS[layer.activation][1]
        delta = back * slope(z) if slope else a * (back - (back * a).sum(axis=1, keepdims=True))
        biases = {"per_unit": delta.sum(axis=0), "shared": delta.sum() + 0 * z[0], "none": 0 * z[0]}[
            layer.bias
        ]
        result = [(below.T @ delta + training.l2 * w + training.l1 * np.sign(w)).ravel(), biases, *result]
        back = delta @ w.T
    return losses.mean(), np.concatenate(result)


def update(optimizer, t, w, g, m, v):
    """Update t, counted from 1, as PyTorch's documentation gives it. Returns the new w, m and v."""
    c = optimizer.constants
    rate = optimizer.learning_rate
    match optimizer.kind:
        case "sgd":
            return w - rate * g, m, v
        case "momentum":
            m = g if t == 1 else c["momentum"] * m + (1 - c["dampening"]) * g
            return w - rate * m, m, v
        case "nesterov":
            m = c["momentum"] * m + g
            return w - rate * (g + c["momentum"] * m), m, v
        case "adagrad":
            v = (c["initial_accumulator_value"] if t == 1 else v) + g * g
            return w - rate / (1 + (t - 1) * c["lr_decay"]) * g / (np.sqrt(v) + c["eps"]), m, v
        case "rmsprop":
            v = c["alpha"] * v + (1 - c["alpha"]) * g * g
            m = c["momentum"] * m + g / (np.sqrt(v) + c["eps"])
            return w - rate * m, m, v
        case "adadelta":
            v = c["rho"] * v + (1 - c["rho"]) * g * g
            change = np.sqrt(m + c["eps"]) / np.sqrt(v + c["eps"]) * g
            return w - rate * change, c["rho"] * m + (1 - c["rho"]) * change**2, v
    beta1, beta2 = c["betas"]
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    w = w * (1 - rate * c.get("weight_decay", 0))
    return w - rate * m / (1 - beta1**t) / (np.sqrt(v / (1 - beta2**t)) + c["eps"]), m, v


def convolved(a, w, shape, size, padding):
    """Flat maps in; a row for each place out."""
    border = size // 2 if padding == "same" else 0
    framed = np.pad(a.reshape(-1, *shape), ((0, 0), (0, 0), (border, border), (border, border)))
    height, width = (side - size + 1 for side in framed.shape[2:])
    w = w.reshape(shape[0], size, size, -1)
    shifts = ((i, j) for i in range(size) for j in range(size))
    return sum(
        np.einsum("rcyx,cf->ryxf", framed[:, :, i : i + height, j : j + width], w[:, i, j]) for i, j in shifts
    )


def flattened(a, pool):
    """From (row, y, x, filter), or a dense layer's (row, unit)."""
    if pool != "none":
        height, width = (side // 2 * 2 for side in a.shape[1:3])
        corners = [a[:, i:height:2, j:width:2] for i in (0, 1) for j in (0, 1)]
        a = (np.max if pool == "max" else np.mean)(corners, axis=0)
    return np.moveaxis(a, -1, 1).reshape(len(a), -1)


def objective(run, parameters, a, y):
    """Squared error and L2 in a training step, for packed parameters, with norms and skips."""
    penalty = 0
    for design, layer in zip(run.experiment.layers, run.layout.layers, strict=True):
        w, b, *norm = (
            parameters[each.span].reshape(each.shape) for each in (layer.weight, layer.bias, *layer.norm)
        )
        z = b + (convolved(a, w, layer.input_shape, design.size, design.padding) if layer.is_conv else a @ w)
        if norm:
            over = {"axis": tuple(range(z.ndim - 1)) if design.norm == "batch" else 1, "keepdims": True}
            z = norm[0] * (z - z.mean(**over)) / np.sqrt(z.var(**over) + 1e-5) + norm[1]
        a = flattened(ACTIVATIONS[design.activation][0](z), design.pool) + (a if design.residual else 0)
        penalty += run.experiment.training.l2 / 2 * np.sum(w * w)
    return np.mean((a - y) ** 2) + penalty
