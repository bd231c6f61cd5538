"""A script that needs only NumPy."""

from nnviz.export import script
from nnviz.export.model import Model

_ACTIVATIONS = {
    "linear": "return z",
    "relu": "return np.maximum(z, 0)",
    "leaky_relu": "return np.where(z > 0, z, 0.01 * z)",
    "elu": "return np.where(z > 0, z, np.expm1(np.minimum(z, 0)))",
    "gelu": "return z * np.vectorize(math.erfc, otypes=[z.dtype])(-z / math.sqrt(2)) / 2",
    "silu": "return z * np.exp(-np.logaddexp(0, -z))",
    "softplus": "return np.logaddexp(0, z)",
    "sigmoid": "return np.exp(-np.logaddexp(0, -z))  # 1 / (1 + e^-z), without overflow",
    "tanh": "return np.tanh(z)",
    "sine": "return np.sin(z)",
    "softmax": "e = np.exp(z - z.max(axis=1, keepdims=True))\n    return e / e.sum(axis=1, keepdims=True)",
}


def render(model: Model) -> bytes:
    used = [layer.design.activation for layer in model.layers]
    return script.assemble(
        script.opening(
            model, "in plain NumPy", ("import math\n\n" if "gelu" in used else "") + "import numpy as np"
        ),
        *(f"def {name}(z):\n    {_ACTIVATIONS[name]}" for name in dict.fromkeys(used)),
        f"""def predict(x):
    a = prepare(x)
    for (W, b), activation in zip(WEIGHTS, [{", ".join(used)}]):
        a = activation(a @ W + b)
    return {script.unscaled(model, "a")}""",
        script.prepare(model),
        script.as_table(model),
        script.weights(model),
        script.demonstration(model),
    )
