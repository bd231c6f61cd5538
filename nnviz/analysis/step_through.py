"""One row's way through the network and back, written out with the kernel's own numbers."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from nnviz.analysis.probes import thinned
from nnviz.arrays import Array, Floats
from nnviz.experiment import choices
from nnviz.experiment.layout import Place
from nnviz.kernel.network import LayerTrace
from nnviz.training.run import Run

MOST_LINES = 64
MOST_TERMS = 4
MOST_UPDATES = 600  # a larger network lists those of one unit in each layer
NUDGE = 0.01  # any smaller, and float32's rounding would show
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
    deltas: dict[int, Floats] | None = None  # going back: by layer, for those that have been reached
    gradients: dict[int, Floats] | None = None  # likewise, as in `LayerPicture.matrix`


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


def _sum_of_products(a: Array, b: Array, symbols: Callable[[int], str]) -> tuple[str, str]:
    """In symbols and in numbers: the largest terms, and the rest as one, so that the line always adds up."""
    products = a.astype(np.float64) * b
    shown = np.sort(np.argsort(-np.abs(products), kind="stable")[:MOST_TERMS]).tolist()
    general = [symbols(i) for i in shown]
    numbers = [f"{_factor(a[i])}·{_factor(b[i])}" for i in shown]
    if len(a) > len(shown):
        general.append(f"{len(a) - len(shown):,} smaller terms")
        numbers.append(_factor(products.sum() - products[shown].sum()))
    return " + ".join(general), " + ".join(numbers)


def _listed(lines: Iterable[str], count: int) -> list[str]:
    listed = list(lines)
    if count > MOST_LINES:
        listed.append(f"… and {count - MOST_LINES} more")
    return listed


def working(run: Run, row: int, stage: int, unit: int = 0, checked: int = 0) -> Working:
    """The working for one of `stages`, on one of the training rows, for one of the layer's units."""
    if run.dataset.is_empty:
        return Working([], ["Draw some points first."])
    x, y = (table[row % len(table)][None].copy() for table in run.dataset.train)
    loss, layers = run.lens.trace(x, y, penalized=False)
    inputs = [x[0], *(layer.a[0] for layer in layers)]  # of each layer
    depth = len(layers)
    if stage == 0:
        return _row(run, x[0], y[0])
    if stage == depth + 1:
        return _loss(run, loss, layers[-1].a[0], y[0])
    if stage > 2 * depth + 1:
        return _update(run, unit)
    index = stage - 1 if stage <= depth else 2 * depth + 1 - stage
    unit = min(unit, len(inputs[index + 1]) - 1)
    if stage <= depth:
        return _forward(run, index, unit, inputs[index], layers[index])
    lines = [
        *_delta(run, index, unit, layers),
        *_gradients(run, index, unit, inputs[index], layers[index]),
        _check(run, Place(index, "weight", unit, checked), layers[index], x, y),
    ]
    reached = dict(list(enumerate(layers))[index:])
    return Working(
        [
            "δ: how the loss changes with a unit's sum z",
            "By the chain rule, each δ comes from those above it.",
        ],
        lines,
        {number: layer.delta[0] for number, layer in reached.items()},
        {number: thinned(layer.weight_gradient, layer.bias_gradient) for number, layer in reached.items()},
    )


def _input(layer: int, source: int) -> str:
    """The layer below's outputs are h, to tell them from this layer's a."""
    return _sub("h" if layer else "x", source)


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


def _forward(run: Run, index: int, unit: int, inputs: Floats, layer: LayerTrace) -> Working:
    design = run.experiment.layers[index]
    weights = run.lens.values(run.layout.layers[index].weight)[:, unit]
    general, numbers = _sum_of_products(weights, inputs, lambda i: f"{_sub('w', i, unit)}·{_input(index, i)}")
    if design.bias != "none":
        general += f" + {_sub('b', unit)}"
        numbers += f" + {_factor(run.lens.values(run.layout.layers[index].bias)[unit])}"
    activation = choices.ACTIVATIONS[design.activation]
    z = _sub("z", unit)
    lines = [
        f"{z} = {general}",
        f"{z} = {numbers} = {_n(layer.z[0, unit])}",
        f"{_sub('a', unit)} = {activation.label}({_n(layer.z[0, unit])}) = {_n(layer.a[0, unit])}",
    ]
    formulas = ["z = Σ weight × input + bias", f"a = {activation.formula}"]
    if index:
        formulas.append("h: the outputs of the layer before")
    if design.dropout:
        formulas.append("(dropout is off here)")
    return Working(formulas, lines)


def _loss(run: Run, loss: float, outputs: Floats, y: Floats) -> Working:
    lines = [
        f"{_sub('ŷ', j)} = {_n(outputs[j])},   {_sub('y', j)} = {_n(y[j])}"
        for j in range(min(len(y), MOST_LINES))
    ]
    formula = f"L = {choices.LOSSES[run.experiment.training.loss].formula}"
    return Working([formula], [f"L = {_n(loss)}", *_listed(lines, len(y))])


def _loss_slope(run: Run) -> str:
    training = run.experiment.training
    text = choices.LOSS_SLOPES[training.loss]
    if run.layout.outputs > 1 and training.loss != "cross_entropy":
        text += f" ÷ {run.layout.outputs} outputs"
    return f"{text} × the class's weight" if training.balance else text


def _delta(run: Run, index: int, unit: int, layers: list[LayerTrace]) -> list[str]:
    """Each factor of the chain rule, and then their product."""
    activation = run.experiment.layers[index].activation
    delta = layers[index].delta[0, unit]
    slope = layers[index].slope[0, unit]
    a = _sub("a", unit)
    z = _sub("z", unit)
    start = f"{_sub('δ', unit)} = ∂L/∂{z}"
    is_output = index == len(layers) - 1
    if is_output and run.experiment.training.loss in choices.REQUIRED_OUTPUT:
        return [f"{start} = {_loss_slope(run)} = {_n(delta)}"]
    if activation == "softmax":
        return [f"{start} = {a} ( ∂L/∂{a} − Σ a ∂L/∂a ) = {_n(delta)}"]
    if is_output:
        by_output = _factor(delta / slope) if slope else "anything"
        first = f"∂L/∂{a} = {_loss_slope(run)}" + (f" = {_n(delta / slope)}" if slope else "")
    else:
        above = run.lens.values(run.layout.layers[index + 1].weight)[unit]
        deltas = layers[index + 1].delta[0]
        numbers = _sum_of_products(above, deltas, str)[1]
        total = float(above.astype(np.float64) @ deltas)
        by_output = _factor(total)
        first = f"∂L/∂{a} = Σ weight·δ of the next layer = {numbers} = {_n(total)}"
    second = f"∂{a}/∂{z} = {choices.SLOPES[activation]} = {_n(slope)}"
    product = f"{start} = ∂L/∂{a} × ∂{a}/∂{z} = {by_output} × {_factor(slope)} = {_n(delta)}"
    return [f"{first};      {second}", product]


def _gradients(run: Run, index: int, unit: int, inputs: Floats, layer: LayerTrace) -> list[str]:
    delta = _sub("δ", unit)
    lines = [
        f"∂L/∂{_sub('w', i, unit)} = {_input(index, i)} × {delta} = {_factor(inputs[i])} × "
        f"{_factor(layer.delta[0, unit])} = {_n(layer.weight_gradient[i, unit])}"
        for i in range(min(len(inputs), MOST_LINES))
    ]
    lines = _listed(lines, len(inputs))
    bias = run.experiment.layers[index].bias
    if bias != "none":
        how = "∂L/∂b = Σ δ" if bias == "shared" else f"∂L/∂{_sub('b', unit)} = {delta}"
        lines.append(f"{how} = {_n(layer.bias_gradient[unit])}")
    return lines


def _check(run: Run, place: Place, layer: LayerTrace, x: Floats, y: Floats) -> str:
    """By finite differences. An input past the last stands for the bias, if there is one."""
    dense = run.layout.layers[place.layer]
    bias = run.experiment.layers[place.layer].bias
    entry: Any
    if place.input >= dense.inputs and bias != "none":
        tensor = dense.bias
        entry = slice(None) if bias == "shared" else place.unit
        name = "b" if bias == "shared" else _sub("b", place.unit)
        gradient = layer.bias_gradient[place.unit]
    else:
        tensor = dense.weight
        entry = (min(place.input, dense.inputs - 1), place.unit)
        name = _sub("w", *entry)
        gradient = layer.weight_gradient[entry]
    higher, lower = (run.lens.loss_if_moved(tensor, entry, by, x, y) for by in (NUDGE, -NUDGE))
    estimate = (higher - lower) / (2 * NUDGE)
    nudged = f"Check: with {name} ± {NUDGE}, ({higher:.6g} − {lower:.6g}) ÷ {2 * NUDGE} = {_n(estimate)}"
    return f"{nudged};   the chain rule gives {_n(gradient)}"


def _update(run: Run, unit: int) -> Working:
    formulas = [choices.OPTIMIZERS[run.experiment.optimizer.kind].formula]
    if run.step_cost > LONGEST_UPDATE:
        return Working(formulas, ["A step of this size takes too long to preview. Press Step to take it."])
    update = run.lens.next_update()
    if update is None:
        return Working(formulas, ["The next step diverges."])
    formulas.append(
        f"g: the mean of the batch's {update.rows:,} rows' gradients, with any penalty, dropout and clipping"
    )
    lists_all = run.layout.parameter_count <= MOST_UPDATES
    if not lists_all:
        formulas.append("Choose a unit to see its parameters.")
    lines = []
    for index, (weights, biases) in enumerate(run.weights):
        weight_gradient, bias_gradient = update.gradient[index]
        new_weights, new_biases = update.after[index]
        free_biases = run.layout.layers[index].bias.free
        for j in range(len(biases)) if lists_all else [min(unit, len(biases) - 1)]:
            for at in ((i, j) for i in range(len(weights))):
                lines.append(
                    _change(index, _sub("w", *at), weight_gradient[at], weights[at], new_weights[at])
                )
            if j < free_biases:
                lines.append(_change(index, _sub("b", j), bias_gradient[j], biases[j], new_biases[j]))
    return Working(formulas, lines)


def _change(layer: int, name: str, gradient: Any, old: Any, new: Any) -> str:
    difference = float(new) - float(old)
    return f"Layer {layer + 1}, {name}:   g = {_n(gradient)},   {_n(old)} → {_n(new)}   ({_n(difference)})"
