"""The networks that every export must reproduce: each activation and bias mode, with and without scaling."""

import sys
from itertools import cycle

import numpy as np

import nnviz
from nnviz.experiment import choices
from tests.helpers import changed, design, trained

AWKWARD = 'a"\'\\ */ ??/ {0} %s\n"""; raise SystemExit(3) # é温度'


def _plain(activation, bias, scaled):
    hidden = {
        "activation": "tanh" if activation == "softmax" else activation,
        "bias": bias,
        "bias_init": "normal",
    }
    experiment = design(
        {"units": 4, **hidden},  # square, where a transposed matrix would go unnoticed by its shape
        {"units": 7, "dropout": 0.2, **hidden},
        {"units": 2, **hidden, "activation": "linear" if scaled and activation != "softmax" else activation},
        data__standardize=scaled,
    )
    random = np.random.default_rng(0)
    x = random.normal(size=(40, 4)) * ([1, 20, 0.1, 5] if scaled else 1) + 3 * scaled
    return nnviz.Run(experiment, x, 5 * random.normal(size=(40, 2)) + 10 * scaled)


def _features(scaled):
    data = {"source": "three-blobs", "features": list(choices.FEATURES), "standardize": scaled}
    return nnviz.Run(design((5,), (3, "softmax"), data=data, training__loss="cross_entropy"))


def awkward_table():
    points = [[n / 3, (AWKWARD, "=1+1", "plain")[n % 3], ("@yes", AWKWARD)[n % 2]] for n in range(30)]
    data = {"points": points, "columns": [AWKWARD, "=cmd()", "+kind"]}
    return nnviz.Run(
        design((3,), (1, "sigmoid"), title=AWKWARD, data=data, training__loss="binary_cross_entropy")
    )


def deep(**paths):
    """Trained a little, so that its gains and running statistics are not the first ones."""
    experiment = design(
        {"units": 2, "activation": "tanh", "residual": True},
        {"units": 5, "norm": "batch"},
        {"units": 5, "activation": "gelu", "norm": "layer", "residual": True, "bias": "shared"},
        {"units": 5, "activation": "sigmoid", "norm": "batch", "residual": True},
        (1,),
        data={"source": "cones", "samples": 49, "test_fraction": 0},
        training={"batch_size": 16, "shuffle": False, "steps": 20, "clip_norm": 0.5, "l2": 0.01},
        optimizer={"kind": "momentum"},
    )
    return changed(experiment, **paths)


def convolutional(**paths):
    """On colour pictures of bytes that are not square, with an odd line for pooling to drop."""
    conv = {"kind": "conv", "units": 3}
    experiment = design(
        conv | {"residual": True, "activation": "tanh"},
        conv | {"units": 4, "size": 5, "padding": "valid", "pool": "max", "norm": "batch"},
        conv | {"size": 1, "pool": "average", "activation": "gelu", "bias": "none"},
        (5, "tanh"),
        (2,),
        data__test_fraction=0,
        training={"batch_size": 8, "shuffle": False, "steps": 10, "l2": 0.01},
        optimizer={"kind": "momentum"},
    )
    random = np.random.default_rng(0)
    x = random.integers(0, 256, (24, 3, 11, 14), np.uint8)
    return nnviz.Run(changed(experiment, **paths), x, random.normal(size=(24, 2)))


def _trained_on_pictures():
    run = convolutional(layers__1__dropout=0.2)
    run.train(10)
    return run


def with_blanks():
    points = [["" if n % 7 == 0 else n / 3, ("a", "", "b")[n % 3], "pq"[n % 2], n / 9] for n in range(30)]
    return nnviz.Run(design((3, "tanh"), (1,), data={"points": points}))


def timestamps():
    """Neither its inputs nor its targets fit in float32."""
    seconds = np.arange(40.0)
    x = 1.79e9 + np.column_stack([seconds, seconds % 7])
    return nnviz.Run(
        design((5, "tanh"), (1,), data__features=["x", "sin(y)"]), x, 1.79e9 + 9 * np.sin(seconds)
    )


def inputs(run, rows=slice(None)):
    """With their blanks, and in the type that ONNX and C take."""
    x = run.dataset.given_x[rows]
    return x if x.max() > 1e9 else x.astype(np.float32)


CASES = {
    f"{activation}-{bias}-{'scaled' if scaled else 'raw'}": lambda a=activation, b=bias, s=scaled: _plain(
        a, b, s
    )
    for (activation, bias), scaled in zip(
        ((a, b) for a in choices.ACTIVATIONS for b in choices.BIAS_MODES), cycle((False, True))
    )
}
CASES |= {
    "features": lambda: _features(False),
    "features-scaled": lambda: _features(True),
    "table": awkward_table,
    "deep": lambda: trained(deep(layers__2__dropout=0.2, layers__0__frozen=True)),
    "conv": _trained_on_pictures,
    "blanks": with_blanks,
    "timestamps": timestamps,
}


def agrees(outputs, run, rows=slice(None)):
    expected = run.predict(run.dataset.x[rows])
    offset = 1.79e9 if expected.max() > 1e9 else 0  # or any error would be small beside it
    np.testing.assert_allclose(outputs - offset, expected - offset, rtol=2e-5, atol=2e-5)


def script(run, folder, name):
    """The exported script's names, after running it as a module."""
    run.export(path := folder / "network.py", format=name)
    names = {"__name__": "network"}
    exec(compile(path.read_text(encoding="utf-8"), path, "exec"), names)
    return names


def run_onnx(path, x):
    if sys.version_info < (3, 15):
        from onnxruntime import InferenceSession as Runner
    else:  # ONNX Runtime has no build for it yet
        from onnx.reference import ReferenceEvaluator as Runner
    return Runner(str(path)).run(None, {"input": x})[0]
