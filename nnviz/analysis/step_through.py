"""One row's way through the network and back, written out with the kernel's own numbers."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from nnviz.arrays import Array, Floats
from nnviz.experiment import choices
from nnviz.kernel.network import LayerTrace
from nnviz.training.run import Run

MOST_LINES = 16
MOST_TERMS = 3
LONGEST_UPDATE = 4e8  # in the units of `Plan.cost`: about a tenth of a second

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Stage(NamedTuple):
    title: str
    layer: int | None  # the layer to light up: -1 for the inputs, None for all
    backward: bool = False


class Working(NamedTuple):
    """A stage's formulas, and the same with the numbers put in."""

    formulas: list[str]
    lines: list[str]


def stages(depth: int) -> list[Stage]:
    return [
        Stage("The row", -1),
        *(Stage(f"Forward: layer {index + 1}", index) for index in range(depth)),
        Stage("The loss", depth - 1),
        *(Stage(f"Backward: layer {index + 1}", index, True) for index in reversed(range(depth))),
        Stage("The update", None, True),
    ]


def _n(value: float) -> str:
    return f"{value + 0.0:.4g}".replace("e-0", "e-").replace("-", "−")


def _factor(value: float) -> str:
    return f"({_n(value)})" if value < 0 else _n(value)


def _sub(name: str, *indices: int) -> str:
    return name + ",".join(str(index + 1) for index in indices).translate(_SUBSCRIPTS)


def _sum_of_products(a: Array, b: Array) -> str:
    """The largest terms written out, and the rest as one number, so that the line always adds up."""
    products = a.astype(np.float64) * b
    shown = np.sort(np.argsort(-np.abs(products), kind="stable")[:MOST_TERMS])
    text = " + ".join(f"{_factor(a[i])}·{_factor(b[i])}" for i in shown)
    rest = len(a) - len(shown)
    return f"{text} + {_n(products.sum() - products[shown].sum())} ({rest} more)" if rest else text


def _listed(lines: Iterable[str], count: int) -> list[str]:
    listed = list(lines)
    if count > MOST_LINES:
        listed.append(f"… and {count - MOST_LINES} more")
    return listed


def working(run: Run, row: int, stage: int) -> Working:
    """The working for one of `stages`, on one of the training rows."""
    x, y = (table[row % len(table)][None].copy() for table in run.dataset.train)
    loss, layers = run.lens.trace(x, y, penalized=False)
    inputs = [x[0], *(layer.a[0] for layer in layers)]  # of each layer
    depth = len(layers)
    if stage == 0:
        return _row(run, x[0], y[0])
    if stage <= depth:
        index = stage - 1
        return _forward(run, index, inputs[index], layers[index])
    if stage == depth + 1:
        return _loss(run, loss, layers[-1].a[0], y[0])
    if stage <= 2 * depth + 1:
        index = 2 * depth + 1 - stage
        return _backward(run, index, inputs[index], layers)
    return _update(run)


def _row(run: Run, x: Floats, y: Floats) -> Working:
    encoder = run.dataset.encoder
    formulas = ["x: the inputs", "y: the target"]
    if not (encoder.input_scaling.is_identity and encoder.target_scaling.is_identity):
        formulas.append("both after standardizing")
    inputs = [
        f"{_sub('x', i)} = {_n(x[i])}   ({term.name})" for i, term in enumerate(encoder.terms[:MOST_LINES])
    ]
    targets = "y = " + ", ".join(map(_n, y[:MOST_LINES]))
    return Working(formulas, [targets, *_listed(inputs, len(x))])


def _forward(run: Run, index: int, inputs: Floats, layer: LayerTrace) -> Working:
    design = run.experiment.layers[index]
    weights = run.lens.values(run.layout.layers[index].weight)
    biases = run.lens.values(run.layout.layers[index].bias)
    lines = []
    for j in range(min(design.units, MOST_LINES)):
        z = f"{_sum_of_products(inputs, weights[:, j])} + {_n(biases[j])} = {_n(layer.z[0, j])}"
        lines.append(f"{_sub('z', j)} = {z}   →   {_sub('a', j)} = {_n(layer.a[0, j])}")
    formulas = ["z = Σ input × weight + bias", f"a = {choices.ACTIVATIONS[design.activation].formula}"]
    if design.dropout:
        formulas.append("(dropout is off here)")
    return Working(formulas, _listed(lines, design.units))


def _loss(run: Run, loss: float, outputs: Floats, y: Floats) -> Working:
    lines = [
        f"{_sub('ŷ', j)} = {_n(outputs[j])},   {_sub('y', j)} = {_n(y[j])}"
        for j in range(min(len(y), MOST_LINES))
    ]
    formula = f"L = {choices.LOSSES[run.experiment.training.loss].formula}"
    return Working([formula], [f"L = {_n(loss)}", *_listed(lines, len(y))])


def _backward(run: Run, index: int, inputs: Floats, layers: list[LayerTrace]) -> Working:
    design = run.experiment.layers[index]
    layer = layers[index]
    is_output = index == len(layers) - 1
    is_joint = run.experiment.training.loss in choices.REQUIRED_OUTPUT or design.activation == "softmax"
    lines = []
    for j in range(min(design.units, MOST_LINES)):
        delta = layer.delta[0, j]
        slope = layer.slope[0, j]
        if not is_output:
            above = run.lens.values(run.layout.layers[index + 1].weight)[j]
            how = f"({_sum_of_products(above, layers[index + 1].delta[0])}) × {_n(slope)} = "
        elif not is_joint:
            how = f"{_n(delta / slope) if slope else '∂L/∂a'} × {_n(slope)} = "
        else:
            how = ""
        gradients = [
            f"∂L/∂{_sub('w', i, j)} = {_n(inputs[i])} × δ = {_n(layer.weight_gradient[i, j])}"
            for i in range(min(len(inputs), 2))
        ]
        if len(inputs) > 2:
            gradients.append("…")
        lines += [f"{_sub('δ', j)} = {how}{_n(delta)}", "        " + ",  ".join(gradients)]

    if not is_output:
        formulas = ["δ = (Σ weight × δ above) × slope"]
    elif is_joint:
        formulas = ["δ = ∂L/∂z, through the loss and its activation at once"]
    else:
        formulas = ["δ = ∂L/∂a × slope"]
    formulas.append("∂L/∂w = input × δ")
    if design.bias == "per_unit":
        formulas.append("∂L/∂b = δ")
    elif design.bias == "shared":
        formulas.append(f"∂L/∂b = Σ δ = {_n(layer.bias_gradient[0])}")
    return Working(formulas, _listed(lines, design.units))


def _update(run: Run) -> Working:
    formulas = [choices.OPTIMIZERS[run.experiment.optimizer.kind].formula]
    if run.step_cost > LONGEST_UPDATE:
        return Working(formulas, ["A step of this size takes too long to preview. Press Step to take it."])
    update = run.lens.next_update()
    if update is None:
        return Working(formulas, ["The next step diverges."])
    formulas.append(
        f"g: the gradient over the batch's {update.rows:,} rows, with any penalty, dropout and clipping"
    )
    lines = []
    for index, (weights, biases) in enumerate(run.weights):
        weight_gradient, bias_gradient = update.gradient[index]
        new_weights, new_biases = update.after[index]
        for at in islice(np.ndindex(weights.shape), 4):
            lines.append(_change(index, _sub("w", *at), weight_gradient[at], weights[at], new_weights[at]))
        if run.layout.layers[index].bias.free:
            lines.append(_change(index, _sub("b", 0), bias_gradient[0], biases[0], new_biases[0]))
    return Working(formulas, lines)


def _change(layer: int, name: str, gradient: Any, old: Any, new: Any) -> str:
    difference = float(new) - float(old)
    return f"Layer {layer + 1}, {name}:   g = {_n(gradient)},   {_n(old)} → {_n(new)}   ({_n(difference)})"
