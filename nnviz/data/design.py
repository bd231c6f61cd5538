"""Designs that suit the data, and changes that keep a design in one piece."""

from typing import Any

import numpy as np

from nnviz.data.encoding import fitting_units
from nnviz.data.examples import Examples
from nnviz.data.features import available_features
from nnviz.experiment import Data, Experiment, choices


def _natural_ending(examples: Examples) -> tuple[dict[str, Any], str]:
    """The textbook output layer and loss."""
    if len(examples.classes) > 2:
        return {"units": len(examples.classes), "activation": "softmax"}, "cross_entropy"
    if examples.classes:
        return {"units": 1, "activation": "sigmoid"}, "binary_cross_entropy"
    return {"units": len(examples.targets), "activation": "linear"}, "mse"


def default(data: Data, examples: Examples, title: str = "") -> Experiment:
    """A design that learns most tables: two ReLU layers, Adam, and a penalty that suits the size.

    Its rate is constant, so that training on past the last step still learns.
    """
    output, loss = _natural_ending(examples)
    rows = len(examples.x)
    # A spiral or a formula has fine detail and little noise, so it needs longer and has less to overfit.
    is_made_up = examples.is_drawable and bool(data.source or data.formula)
    steps = 10_000 if rows >= 20_000 else 6000 if is_made_up else 2000
    width = 16 if len(examples.inputs) <= 16 and rows < 1000 else 32
    return Experiment.from_dict(
        {
            "title": title,
            "data": data,
            "layers": [{"units": width}, {"units": width}, output],
            "training": {
                "loss": loss,
                "batch_size": 128 if is_made_up else 32,
                "steps": steps,
                "l2": float(f"{min(1 / rows, 0.0001 if is_made_up else 0.003):.1g}"),
            },
            "optimizer": {"kind": "adam", "learning_rate": 0.01 if is_made_up else 0.003},
        }
    )


def adapted(experiment: Experiment, data: Data, old: Examples, new: Examples) -> Experiment:
    """The design on other data: its hidden layers stay, and its ending changes only if it has to."""
    features = [name for name in data.features or () if name in available_features(new)]
    same_inputs = len(old.inputs) == len(new.inputs)
    changes: dict[str, Any] = {"data": data, "data.features": features if features and same_inputs else None}
    low, high = choices.RANGES.get(experiment.output.activation, (-np.inf, np.inf))
    reachable = bool(new.classes) or low <= new.y.min() <= new.y.max() <= high
    if old.task != new.task or experiment.output.units not in fitting_units(new) or not reachable:
        output, changes["training.loss"] = _natural_ending(new)
        changes |= {f"layers.-1.{key}": value for key, value in output.items()}
    return experiment.changed(changes)


def with_loss(experiment: Experiment, loss: str, examples: Examples) -> Experiment:
    """The design with this loss, and with the output layer that the loss needs."""
    changes: dict[str, Any] = {"training.loss": loss}
    if activation := choices.REQUIRED_OUTPUT.get(loss):
        changes["layers.-1.activation"] = activation
        changes["layers.-1.units"] = fitting_units(examples)[-1 if activation == "softmax" else 0]
    elif loss == "hinge" and choices.RANGES.get(experiment.output.activation, (-1, 1))[0] > -1:
        changes["layers.-1.activation"] = "linear"  # its targets are -1 and 1
    return experiment.changed(changes)


def with_output(experiment: Experiment, activation: str) -> Experiment:
    """The design with this output activation, and with a loss that can follow it."""
    loss = experiment.training.loss
    if choices.REQUIRED_OUTPUT.get(loss, activation) != activation:
        loss = {needed: name for name, needed in choices.REQUIRED_OUTPUT.items()}.get(activation, "mse")
    return experiment.changed({"layers.-1.activation": activation, "training.loss": loss})
