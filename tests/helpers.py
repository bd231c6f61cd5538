import contextlib
from pathlib import Path

import numpy as np

import nnviz
from nnviz.experiment.choices import ACTIVATIONS

FIXTURES = Path(__file__).parent / "fixtures"
HIDDEN_ACTIVATIONS = [name for name in ACTIVATIONS if name != "softmax"]


def design(*layers, **paths):
    """An experiment from (units, activation) pairs or layer dicts, and paths written with __ for the dot."""
    layers = [
        layer if isinstance(layer, dict) else dict(zip(("units", "activation"), layer, strict=False))
        for layer in layers
    ]
    return changed(nnviz.Experiment.from_dict({"layers": layers}), **paths)


def changed(experiment, **paths):
    experiment = nnviz.Experiment.load(experiment) if isinstance(experiment, str) else experiment
    return experiment.changed({path.replace("__", "."): value for path, value in paths.items()})


def uncaptioned(experiment):
    """An edit takes a preset's title and notes away."""
    return changed(experiment, title="", notes="")


def trained(experiment, **arrays):
    run = nnviz.Run(changed(experiment), **arrays)
    with contextlib.suppress(nnviz.Diverged):
        run.train(run.experiment.training.steps)
    return run


def flat(weights):
    return np.concatenate([part.ravel() for pair in weights for part in pair])


def same_weights(a, b):
    return flat(a.weights).tobytes() == flat(b.weights).tobytes()


def eventful_run():
    """A run whose log has every kind of event. Returns it, with its weights at some steps on the way."""
    run = nnviz.Run(
        design(
            {"units": 9, "activation": "gelu", "dropout": 0.2, "bias": "shared"},
            {"units": 5, "activation": "tanh", "bias": "none"},
            (1, "linear"),
            data={
                "source": "moons",
                "samples": 60,
                "standardize": True,
                "features": ["x", "y", "x*y", "sin(y)"],
            },
            training={"batch_size": 7, "l1": 1e-4, "l2": 1e-3, "clip_norm": 2},
            schedule={"kind": "exponential", "every": 50},
        )
    )
    seen = {}
    for change in (
        {"optimizer.learning_rate": 0.02},
        {"optimizer.kind": "momentum", "optimizer.momentum": 0.8},
        {"training.batch_size": 16, "training.loss": "hinge"},
        {"data.edits": [{"point": [0.5, 0.5, 1]}, {"row": 3}, {"row": 4, "point": [0, 0, 0]}]},
        None,
    ):
        for steps in (130, 171):
            seen[run.step] = flat(run.weights)
            run.train(steps)
        if change:
            run.change(run.experiment.changed(change))
        else:
            run.weights = [(w * 0.9, b) for w, b in run.weights]
    run.train(95)
    return run, seen | {run.step: flat(run.weights)}
