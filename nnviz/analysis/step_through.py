"""One row's way through the network and back, written out with the kernel's own numbers."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from nnviz.analysis import maps
from nnviz.analysis.probes import thinned
from nnviz.analysis.spreads import LONGEST_UPDATE
from nnviz.arrays import Array, Floats
from nnviz.experiment import choices
from nnviz.experiment.layout import NORM_EPSILON, Place
from nnviz.kernel.network import LayerTrace
from nnviz.training.run import Run

MOST_LINES = 64
MOST_TERMS = 4
MOST_UPDATES = 600  # a larger network lists those of one unit in each layer
NUDGE = 0.01  # any smaller, and float32's rounding would show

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


def _bracketed(rule: str) -> str:
    return f"({rule})" if " if " in rule else rule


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
    unit = min(unit, run.layout.layers[index].units - 1)
    is_conv = run.layout.layers[index].is_conv
    if stage <= depth:
        return (_filter_forward if is_conv else _forward)(run, index, unit, inputs[index], layers[index])
    if is_conv:
        lines = _filter_gradients(run, index, unit, inputs[index], layers[index])
    else:
        lines = _delta(run, index, unit, layers, inputs[index])
        lines += _gradients(run, index, unit, inputs[index], layers[index])
    lines.append(_check(run, Place(index, "weight", unit, checked), layers[index], x, y))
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
    # A picture's first pixels are all background.
    order = np.argsort(-np.abs(x - np.median(x)), kind="stable") if encoder.image_shape else np.arange(len(x))
    shown = np.sort(order[:MOST_LINES]).tolist()
    inputs = [f"{_sub('x', i)} = {_n(x[i])}   ({encoder.terms[i].name})" for i in shown]
    targets = "y = " + ", ".join(map(_n, y[:MOST_LINES]))
    return Working(formulas, [targets, *_listed(inputs, len(x))])


class _Norm(NamedTuple):
    """What a norm does to one unit's sum, for one row."""

    total: float
    mean: float
    deviation: float
    gain: float
    shift: float

    @classmethod
    def of(cls, run: Run, index: int, inputs: Floats, unit: int) -> _Norm:
        tensors = run.layout.layers[index]
        sums = inputs.astype(np.float64) @ run.lens.values(tensors.weight) + run.lens.values(tensors.bias)
        gain, shift, *running = (float(run.lens.values(tensor)[unit]) for tensor in tensors.norm)
        mean, variance = running or (sums.mean(), sums.var())
        return cls(sums[unit], mean, math.sqrt(max(variance, 0) + NORM_EPSILON), gain, shift)


def _forward(run: Run, index: int, unit: int, inputs: Floats, layer: LayerTrace) -> Working:
    design = run.experiment.layers[index]
    weights = run.lens.values(run.layout.layers[index].weight)[:, unit]
    general, numbers = _sum_of_products(weights, inputs, lambda i: f"{_sub('w', i, unit)}·{_input(index, i)}")
    if design.bias_mode != "none":
        general += f" + {_sub('b', unit)}"
        numbers += f" + {_factor(run.lens.values(run.layout.layers[index].bias)[unit])}"
    activation = choices.ACTIVATIONS[design.activation]
    z = _sub("z", unit)
    result = f"{activation.label}({_n(layer.z[0, unit])})"
    if design.residual:
        result = f"{_input(index, unit)} + {activation.label}({z}) = {_factor(inputs[unit])} + {result}"
    if design.norm == "none":
        lines = [f"{z} = {general}", f"{z} = {numbers} = {_n(layer.z[0, unit])}"]
    else:
        norm = _Norm.of(run, index, inputs, unit)
        s = _sub("s", unit)
        shown = f"({_n(norm.total)} − {_factor(norm.mean)}) ÷ {_n(norm.deviation)}"
        lines = [
            f"{s} = {general}",
            f"{s} = {numbers} = {_n(norm.total)}",
            f"{z} = gain × ({s} − mean) ÷ deviation + shift"
            f" = {_factor(norm.gain)} × {shown} + {_factor(norm.shift)} = {_n(layer.z[0, unit])}",
        ]
    lines.append(f"{_sub('a', unit)} = {result} = {_n(layer.a[0, unit])}")
    formulas = ["z = Σ weight × input + bias", f"a = {activation.formula}"]
    if design.norm != "none":
        whose = "the running ones" if design.norm == "batch" else "over this row's sums"
        formulas[0] = f"s = Σ weight × input{' + bias' if design.bias_mode != 'none' else ''}"
        formulas.insert(1, f"The mean and the deviation are {whose}.")
    if design.residual:
        formulas.append("The skip adds the input.")
    if index:
        formulas.append("h: the outputs of the layer before")
    if design.dropout:
        formulas.append("Dropout is off here. To see it, press Step on another page.")
    return Working(formulas, lines)


def _filter_forward(run: Run, index: int, unit: int, inputs: Floats, layer: LayerTrace) -> Working:
    """At the place where the filter answers most strongly."""
    design = run.experiment.layers[index]
    tensors = run.layout.layers[index]
    sums = layer.z[0].reshape(tensors.map_shape)[unit]
    place = int(sums.argmax())
    y, x = divmod(place, sums.shape[1])
    window = maps.windows(tensors, inputs)[place]
    weights = run.lens.values(tensors.weight)[:, unit]
    bias = run.lens.values(tensors.bias)[unit]
    general, numbers = _sum_of_products(weights, window, lambda i: f"{_sub('w', i, unit)}·{_input(index, i)}")
    if design.bias_mode != "none":
        general += f" + {_sub('b', unit)}"
        numbers += f" + {_factor(bias)}"
    name = "z" if design.norm == "none" else "s"
    lines = [
        f"Filter {unit + 1} answers most at line {y + 1}, column {x + 1}. In the window there:",
        f"{name} = {general}",
        f"{name} = {numbers} = {_n(window.astype(np.float64) @ weights + bias)}",
    ]
    if design.norm != "none":
        lines.append(f"z = gain × (s − mean) ÷ deviation + shift = {_n(sums[y, x])}")
    lines.append(f"The same weights make all {tensors.places:,} places of its map.")
    formulas = [f"{name} = Σ weight × window + bias", f"a = {choices.ACTIVATIONS[design.activation].formula}"]
    if design.pool != "none":
        formulas.append(choices.POOLS[design.pool].summary)
    if design.residual:
        formulas.append("The skip adds the input.")
    return Working(formulas, lines)


def _filter_gradients(run: Run, index: int, unit: int, inputs: Floats, layer: LayerTrace) -> list[str]:
    tensors = run.layout.layers[index]
    deltas = layer.delta[0].reshape(tensors.units, -1)[unit]
    windows = maps.windows(tensors, inputs)
    lines = [
        f"∂L/∂{_sub('w', i, unit)} = Σ input × δ = {_sum_of_products(windows[:, i], deltas, str)[1]}"
        f" = {_n(layer.weight_gradient[i, unit])}"
        for i in range(min(tensors.inputs, MOST_LINES))
    ]
    lines = _listed(lines, tensors.inputs)
    if tensors.bias.free:
        lines.append(f"∂L/∂{_sub('b', unit)} = Σ δ = {_n(layer.bias_gradient[unit])}")
    shared = f"Each weight is used at {tensors.places:,} places, so its gradient is a sum over them"
    return [f"{shared}. δ is not 0 at {np.count_nonzero(deltas):,}.", *lines]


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


def _delta(run: Run, index: int, unit: int, layers: list[LayerTrace], inputs: Floats) -> list[str]:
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
        general = "Σ weight·δ of the next layer"
        if run.experiment.layers[index + 1].residual:
            skipped = _error(run, index + 1, unit, layers)
            general += " + its skip's error"
            numbers += f" + {_factor(skipped)}"
            total += skipped
        by_output = _factor(total)
        first = f"∂L/∂{a} = {general} = {numbers} = {_n(total)}"
    second = f"∂{a}/∂{z} = {_bracketed(choices.SLOPES[activation])} = {_n(slope)}"
    factors = f"∂L/∂{a} × ∂{a}/∂{z} = {by_output} × {_factor(slope)}"
    if run.experiment.layers[index].norm == "none":
        return [f"{first};      {second}", f"{start} = {factors} = {_n(delta)}"]
    by_z = float(layers[index].norm_gradients[1][unit])  # for one row, the same as the shift's gradient
    norm = _Norm.of(run, index, inputs, unit)
    through = f"{_factor(by_z)} × {_factor(norm.gain)} ÷ {_n(norm.deviation)}"
    general = f"∂L/∂{z} × gain ÷ deviation"
    if run.experiment.layers[index].norm == "layer":
        general += " + what goes by the mean and the deviation"
        through += f" + {_factor(delta - by_z * norm.gain / norm.deviation)}"
    normed = (norm.total - norm.mean) / norm.deviation
    return [
        f"{first};      {second}",
        f"∂L/∂{z} = {factors} = {_n(by_z)}",
        f"{_sub('δ', unit)} = ∂L/∂{_sub('s', unit)} = {general} = {through} = {_n(delta)}",
        f"∂L/∂gain = {_factor(by_z)} × {_factor(normed)} = {_n(layers[index].norm_gradients[0][unit])};"
        f"      ∂L/∂shift = ∂L/∂{z} = {_n(by_z)}",
    ]


def _error(run: Run, index: int, unit: int, layers: list[LayerTrace]) -> float:
    """∂L/∂a for a hidden unit."""
    above = run.lens.values(run.layout.layers[index + 1].weight)[unit].astype(np.float64)
    skipped = _error(run, index + 1, unit, layers) if run.experiment.layers[index + 1].residual else 0
    return float(above @ layers[index + 1].delta[0]) + skipped


def _gradients(run: Run, index: int, unit: int, inputs: Floats, layer: LayerTrace) -> list[str]:
    delta = _sub("δ", unit)
    lines = [
        f"∂L/∂{_sub('w', i, unit)} = {_input(index, i)} × {delta} = {_factor(inputs[i])} × "
        f"{_factor(layer.delta[0, unit])} = {_n(layer.weight_gradient[i, unit])}"
        for i in range(min(len(inputs), MOST_LINES))
    ]
    lines = _listed(lines, len(inputs))
    bias = run.experiment.layers[index].bias_mode
    if bias != "none":
        how = "∂L/∂b = Σ δ" if bias == "shared" else f"∂L/∂{_sub('b', unit)} = {delta}"
        lines.append(f"{how} = {_n(layer.bias_gradient[unit])}")
    return lines


def _check(run: Run, place: Place, layer: LayerTrace, x: Floats, y: Floats) -> str:
    """By finite differences. An input past the last stands for the bias, if there is one."""
    dense = run.layout.layers[place.layer]
    bias = run.experiment.layers[place.layer].bias_mode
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
    formulas.append("η: the rate" + ("; m̂ and v̂: running means of g and g²" if "m̂" in formulas[0] else ""))
    if run.step_cost > LONGEST_UPDATE:
        return Working(formulas, ["A step of this size takes too long to preview. Press Step to take it."])
    update = run.lens.next_update()
    if update is None:
        return Working(formulas, ["The next step diverges."])
    rows = "one row" if update.rows == 1 else f"{update.rows:,} rows"
    formulas.append(f"g: the gradient for step {run.step + 1:,}, over {rows}, with any penalty")
    lists_all = run.layout.parameter_count <= MOST_UPDATES
    if not lists_all:
        formulas.append("Choose a unit to see its parameters.")
    before = run.parameters
    lines = []
    for index, layer in enumerate(run.layout.layers):
        if run.experiment.layers[index].frozen:
            lines.append(f"Layer {index + 1} is frozen.")
            continue
        for j in range(layer.units) if lists_all else [min(unit, layer.units - 1)]:
            places = {_sub("w", i, j): layer.weight.start + i * layer.units + j for i in range(layer.inputs)}
            if j < layer.bias.free:
                places[_sub("b", j)] = layer.bias.start + j
            places |= {_sub(tensor.role, j): tensor.start + j for tensor in layer.norm if tensor.is_learnt}
            for name, at in places.items():
                lines.append(_change(index, name, update.gradient[at], before[at], update.after[at]))
    return Working(formulas, lines)


def _change(layer: int, name: str, gradient: Any, old: Any, new: Any) -> str:
    difference = float(new) - float(old)
    return f"Layer {layer + 1}, {name}:   g = {_n(gradient)},   {_n(old)} → {_n(new)}   ({_n(difference)})"
