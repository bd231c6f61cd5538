"""Designs that suit the data, and changes that keep a design in one piece."""

import hashlib
import math
from typing import Any

import numpy as np

from nnviz.data import image_design, noise
from nnviz.data.dataset import Dataset
from nnviz.data.encoding import fitting_units
from nnviz.data.examples import Examples
from nnviz.data.features import available_features
from nnviz.errors import Error
from nnviz.experiment import Data, Experiment, Layer, choices
from nnviz.experiment.layout import Shape, layout_of
from nnviz.experiment.sections import FEWEST_TO_SPLIT

SECTIONS = ("layers", "training", "optimizer", "schedule")  # the part of a recipe that is its design
LARGEST_UNSCALED = 10
LEAST_SPREAD = 0.1


def natural_ending(examples: Examples) -> tuple[dict[str, Any], str]:
    """The textbook output layer and loss."""
    if len(examples.classes) > 2:
        return {"units": len(examples.classes), "activation": "softmax"}, "cross_entropy"
    if examples.classes:
        return {"units": 1, "activation": "sigmoid"}, "binary_cross_entropy"
    is_picture = examples.is_reconstruction or examples.painting
    if (
        len(examples.targets) > 1 and not is_picture and np.isin(examples.y, (0, 1)).all()
    ):  # several yes-or-no answers
        return {"units": len(examples.targets), "activation": "sigmoid"}, "binary_cross_entropy"
    return {"units": len(examples.targets), "activation": "linear"}, "mse"


def default(data: Data, examples: Examples, title: str = "") -> Experiment:
    """A design that learns most tables: two ReLU layers, Adam, and a penalty that suits the size.

    Its rate is constant, so that training on past the last step still learns.
    """
    if data.source == "parabola":
        return _for_playing(data, title)
    output, loss = natural_ending(examples)
    if special := image_design.suiting(examples, output):
        special["training"]["loss"] = loss
        return Experiment.from_dict({"title": title, "data": data, **special})
    rows = len(examples.x)
    # Made-up data has fine detail and little noise, so it needs longer and has less to overfit.
    is_made_up = examples.is_drawable and bool(data.source or data.formula or (data.points and data.edits))
    steps = 10_000 if rows >= 20_000 else 6000 if is_made_up else 2000
    width = 16 if len(examples.inputs) <= 16 and rows < 1000 else 32
    experiment = Experiment.from_dict(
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
    is_table = not (is_made_up or data.source or examples.image_shape) and rows >= FEWEST_TO_SPLIT
    return _for_a_table(experiment, examples) if is_table else experiment


def _for_a_table(experiment: Experiment, examples: Examples) -> Experiment:
    """Noisy targets and few rows call for a strong penalty. The two rules were fitted to real tables."""
    sample, rows = noise.training_sample(examples, experiment.data)
    all_for_training = {
        "data.test_fraction": 0,
        "data.validation_fraction": 0,
        "data.edits": None,
        "data.standardize": True,
    }
    dataset = Dataset(sample, experiment.changed(all_for_training))
    share, is_straight = noise.estimate(dataset)
    if experiment.training.loss == "mse":
        l2 = min((4 if is_straight else 2.5) * share / math.sqrt(rows), 0.2)
    else:
        breadth = max(len(dataset.encoder.terms) / 16, 1)  # each input is one more way to learn by heart
        evenness = 2 * float(dataset.train[1].std(axis=0).mean())  # 1 for two classes of one size
        l2 = breadth * (0.7 if is_straight else 0.2) * math.sqrt(share / rows)
        l2 = evenness**2 * min(l2, 0.03)  # much more would flatten a classifier altogether
    return experiment.changed(
        {
            "training.l2": float(f"{max(l2, 0.0001):.1g}"),
            "training.batch_size": 128,
            "training.steps": max(experiment.training.steps, 4000 if rows >= 2000 else 0),
        }
    )


def _for_playing(data: Data, title: str) -> Experiment:
    """The first screen's design, which must still learn whatever a newcomer clicks.

    GELUs do not die, however narrow and deep the stack. Glorot's first weights shrink as the layer widens,
    so that one rate suits every width, and clipping catches the first steps of a deep stack.
    """
    return Experiment.from_dict(
        {
            "title": title,
            "data": data,
            "layers": [{"units": 8, "activation": "gelu", "init": "glorot"}, {"units": 1}],
            "training": {"batch_size": 60, "steps": 4000, "clip_norm": 1},
            "optimizer": {"kind": "adam", "learning_rate": choices.USUAL_RATES["adam"]},
        }
    )


def scaled_if_needed(data: Data, examples: Examples) -> Data:
    """Made-up values are left as they are if they can be, so that fitting 2x + 1 finds 2 and 1."""
    if data.formula is None and data.points is None:
        return data
    columns = examples.x if examples.classes else np.hstack([examples.x, examples.y])
    is_modest = np.abs(columns).max() <= LARGEST_UNSCALED and columns.std(axis=0).min() >= LEAST_SPREAD
    return data.model_copy(update={"standardize": False}) if is_modest else data


def digest(experiment: Experiment) -> str:
    """The same for equal designs, whatever their data, seed and labels."""
    text = experiment.model_dump_json(include=set(SECTIONS), exclude_defaults=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def suggested(experiment: Experiment, examples: Examples) -> Experiment:
    """The default design in place of this one, with the data's usual features and scaling."""
    data = experiment.changed({"data.features": None, "data.standardize": None}).data
    data = scaled_if_needed(data, examples)
    fresh = default(data, examples)
    return experiment.changed({key: getattr(fresh, key) for key in ("data", *SECTIONS)})


def next_layer(experiment: Experiment) -> Layer:
    """Like the last hidden layer, but with first weights that suit its place."""
    hidden = experiment.layers[:-1]
    if not hidden:
        return Layer(units=8)
    last = hidden[-1]
    if last.is_conv:
        return Layer(units=32, activation=last.activation)
    return Layer(
        **{key: getattr(last, key) for key in ("units", "activation", "bias", "norm", "dropout", "residual")}
    )


def with_possible_skips(hidden: list[Layer], input_shape: Shape) -> list[Layer]:
    """A layer whose input is no longer its own shape loses its skip."""
    plain = tuple(layer.model_copy(update={"residual": False}) for layer in hidden)
    shapes = layout_of(plain, input_shape).layers if hidden else []
    return [
        layer if each.input_shape == each.output_shape else without
        for layer, without, each in zip(hidden, plain, shapes, strict=True)
    ]


def with_units(experiment: Experiment, index: int, units: object) -> dict[str, Any]:
    """The changes for a new width. Layers that a skip joins have it too."""
    layers = experiment.layers
    first = last = index
    while first > 0 and layers[first].residual:
        first -= 1
    while last + 1 < len(layers) and layers[last + 1].residual:
        last += 1
    changes = {f"layers.{each}.units": units for each in range(first, last + 1)}
    return changes | {f"layers.{first}.residual": False}


def _for_other_pictures(layers: tuple[Layer, ...], shape: Shape | None) -> list[Layer]:
    """Without the convolutions that no longer fit."""
    convolutions = [layer for layer in layers if layer.is_conv and shape]
    dense = [layer.model_copy(update={"residual": False}) for layer in layers if not layer.is_conv]
    while convolutions and shape:
        try:
            return with_possible_skips(convolutions, shape) + dense
        except Error:
            convolutions.pop()
    return dense


def adapted(experiment: Experiment, data: Data, old: Examples, new: Examples) -> Experiment:
    """The design on other data: its hidden layers stay, and its ending changes only if it has to."""
    features = [name for name in data.features or () if name in available_features(new)]
    same_inputs = len(old.inputs) == len(new.inputs)
    changes: dict[str, Any] = {"data": data, "data.features": features if features and same_inputs else None}
    if not new.classes:
        changes["training.balance"] = False
    if not data.validation_fraction:
        changes["training.keep_best"] = False
    if old.image_shape != new.image_shape and experiment.layers[0].is_conv:
        changes["layers"] = _for_other_pictures(experiment.layers, new.image_shape)
    if old.inputs != new.inputs:
        changes["layers.0.residual"] = False
    low, high = choices.RANGES.get(experiment.output.activation, (-np.inf, np.inf))
    reachable = bool(new.classes) or low <= new.y.min() <= new.y.max() <= high
    if old.task != new.task or experiment.output.units not in fitting_units(new) or not reachable:
        output, changes["training.loss"] = natural_ending(new)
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
