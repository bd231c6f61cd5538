"""One row's way through the network and back, written out with the kernel's own numbers."""

from collections.abc import Iterable
from typing import NamedTuple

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
    return [*lines, *([f"… and {count - MOST_LINES} more"] if count > MOST_LINES else [])]


def working(run: Run, row: int, stage: int) -> Working:
    """The working for one of `stages`, on one of the training rows."""
    x, y = (table[row % len(table)][None].copy() for table in run.dataset.train)
    loss, layers = run.lens.trace(x, y, penalized=False)
    depth = len(layers)
    if stage == 0:
        return _row(run, x[0], y[0])
    if stage <= depth:
        return _forward(run, stage - 1, [x, *(layer.a for layer in layers)][stage - 1][0], layers[stage - 1])
    if stage == depth + 1:
        pairs = zip(layers[-1].a[0, :MOST_LINES], y[0], strict=False)
        lines = _listed(
            (f"{_sub('ŷ', j)} = {_n(a)},   {_sub('y', j)} = {_n(t)}" for j, (a, t) in enumerate(pairs)),
            y.size,
        )
        return Working(
            [f"L = {choices.LOSSES[run.experiment.training.loss].formula}"], [f"L = {_n(loss)}", *lines]
        )
    if stage <= 2 * depth + 1:
        index = 2 * depth + 1 - stage
        return _backward(run, index, [x, *(layer.a for layer in layers)][index][0], layers)
    return _update(run)


def _row(run: Run, x: Floats, y: Floats) -> Working:
    encoder = run.dataset.encoder
    is_scaled = not (encoder.input_scaling.is_identity and encoder.target_scaling.is_identity)
    inputs = (
        f"{_sub('x', i)} = {_n(value)}   ({term.name})"
        for i, (term, value) in enumerate(zip(encoder.terms, x[:MOST_LINES], strict=False))
    )
    targets = "y = " + ", ".join(map(_n, y[:MOST_LINES]))
    return Working(
        ["x: the inputs", "y: the target", *["both after standardizing"] * is_scaled],
        [targets, *_listed(inputs, len(x))],
    )


def _forward(run: Run, index: int, inputs: Floats, layer: LayerTrace) -> Working:
    design = run.experiment.layers[index]
    matrix = run.trainer.parameters.matrices[index][0]
    lines = (
        f"{_sub('z', j)} = {_sum_of_products(inputs, matrix[:-1, j])} + {_n(matrix[-1, j])}"
        f" = {_n(layer.z[0, j])}"
        f"   →   {_sub('a', j)} = {_n(layer.a[0, j])}"
        for j in range(min(design.units, MOST_LINES))
    )
    formulas = ["z = Σ input × weight + bias", f"a = {choices.ACTIVATIONS[design.activation].formula}"]
    return Working(formulas + ["(dropout is off here)"] * bool(design.dropout), _listed(lines, design.units))


def _backward(run: Run, index: int, inputs: Floats, layers: list[LayerTrace]) -> Working:
    design = run.experiment.layers[index]
    layer = layers[index]
    is_output = index == len(layers) - 1
    rule = "δ = (Σ weight × δ above) × slope"
    if is_output:
        is_joint = run.experiment.training.loss in choices.REQUIRED_OUTPUT or design.activation == "softmax"
        rule = "δ = ∂L/∂z, through the loss and its activation at once" if is_joint else "δ = ∂L/∂a × slope"
    lines = []
    for j in range(min(design.units, MOST_LINES)):
        delta = layer.delta[0, j]
        slope = layer.slope[0, j]
        how = ""
        if not is_output:
            above = run.trainer.parameters.matrices[index + 1][0, j]
            how = f"({_sum_of_products(above, layers[index + 1].delta[0])}) × {_n(slope)} = "
        elif not is_joint:
            how = f"{_n(delta / slope) if slope else '∂L/∂a'} × {_n(slope)} = "
        gradients = ",  ".join(
            f"∂L/∂{_sub('w', i, j)} = {_n(inputs[i])} × δ = {_n(layer.weight_gradient[i, j])}"
            for i in range(min(len(inputs), 2))
        )
        lines += [f"{_sub('δ', j)} = {how}{_n(delta)}", f"        {gradients}{',  …' * (len(inputs) > 2)}"]
    bias = {"per_unit": ["∂L/∂b = δ"], "shared": [f"∂L/∂b = Σ δ = {_n(layer.bias_gradient[0])}"], "none": []}[
        design.bias
    ]
    return Working([rule, "∂L/∂w = input × δ", *bias], _listed(lines, design.units))


def _update(run: Run) -> Working:
    formulas = [choices.OPTIMIZERS[run.experiment.optimizer.kind].formula]
    if run.trainer.network.plan.cost > LONGEST_UPDATE:
        return Working(formulas, ["A step of this size takes too long to preview. Press Step to take it."])
    update = run.lens.next_update()
    if update is None:
        return Working(formulas, ["The next step diverges."])
    formulas.append(
        f"g: the gradient over the batch's {update.rows:,} rows, with any penalty, dropout and clipping"
    )
    lines = []
    for index, (before, gradient, after) in enumerate(
        zip(run.weights, update.gradient, update.after, strict=True)
    ):
        places = list(np.ndindex(*(min(length, 4) for length in before[0].shape)))[:4]
        entries = [(_sub("w", *place), 0, place) for place in places]
        entries += [(_sub("b", 0), 1, (0,))] * (run.experiment.layers[index].bias != "none")
        for name, part, place in entries:
            old = before[part].item(place)
            new = after[part].item(place)
            lines.append(
                f"Layer {index + 1}, {name}:   g = {_n(gradient[part].item(place))},"
                f"   {_n(old)} → {_n(new)}   ({_n(new - old)})"
            )
    return Working(formulas, lines)
