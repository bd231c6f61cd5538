"""The questions that views ask about a run. Each costs little, however large the network or the data."""

from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles, Floats, spread
from nnviz.data.dataset import Dataset
from nnviz.experiment.layout import LayerLayout, Place
from nnviz.training.learner import Learner
from nnviz.training.run import Run
from nnviz.training.state import Fit

Neuron = tuple[int, int]  # layer, unit
PICTURE = 20  # points along each side of a neuron's picture
MOST_PICTURES = 64  # in one layer
MOST_CELLS = 128  # along each side of a matrix's picture
BINS = 24


def bounds(values: Doubles) -> Array:
    """The (low, high) of each column, with a margin."""
    rows = values[spread(len(values), 5000)]
    low = np.nan_to_num(np.fmin.reduce(rows))  # these pass over blanks
    high = np.nan_to_num(np.fmax.reduce(rows))
    extent = np.where(high > low, high - low, np.maximum(np.abs(high), 1) * 4)
    margin = extent * (0.25 if len(values) <= 8 else 0.07)  # a truth table's large points need more room
    return np.column_stack([low - margin, high + margin])


def lattice(dataset: Dataset, side: int, extent: Array | None = None) -> Doubles:
    """Raw inputs evenly spread over each input's (low, high): a line of them, or a square row by row."""
    if extent is None:
        extent = bounds(dataset.examples.x)  # of the unedited rows, so that drawing a point moves no axis
    axes = [np.linspace(low, high, side) for low, high in extent]
    return np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])


class Field(NamedTuple):
    """What the network, or one neuron, gives over the whole plot."""

    side: int
    extent: Array
    values: Array  # (points, outputs)
    neuron: Neuron | None = None
    pieces: Array | None = None  # the last hidden layer's weighted outputs and the bias, which add up to z


def field(
    run: Learner,
    neuron: Neuron | None = None,
    pieces: bool = False,
    side: int | None = None,
    extent: Array | None = None,
) -> Field:
    encoder = run.dataset.encoder
    inputs = len(run.dataset.examples.inputs)
    if side is None:
        affordable = int(run.lens.affordable_rows() ** (1 / inputs))
        side = max(min(affordable, 240 if inputs == 1 else 80), 8)
    extent = bounds(run.dataset.examples.x) if extent is None else extent
    x = encoder.encode_inputs(lattice(run.dataset, side, extent))
    if neuron and _is_inner(run, neuron):
        layer, unit = neuron
        return Field(side, extent, run.lens.activations(x)[layer][:, unit : unit + 1], neuron)
    values = encoder.decode(run.forward(x))
    if not pieces or inputs > 1:
        return Field(side, extent, values)
    output = run.layout.layers[-1]
    below = [x, *run.lens.activations(x)][-2]
    weighted = below * run.lens.values(output.weight)[:, 0]
    bias = np.full(side, run.lens.values(output.bias)[0])
    parts = np.column_stack([weighted, bias]) * encoder.target_scaling.scale[0]
    parts[:, -1] += encoder.target_scaling.mean[0]
    return Field(side, extent, values, None, parts)


def _is_inner(run: Learner, neuron: Neuron) -> bool:
    """Whether the network has that neuron, and it is not simply the network's one output."""
    layer, unit = neuron
    layers = run.layout.layers
    is_the_output = layer == len(layers) - 1 and run.layout.outputs == 1
    return layer < len(layers) and unit < layers[layer].units and not is_the_output


def small_fit(run: Learner, extent: Array | None = None) -> Fit | None:
    """Enough for a thumbnail, if the data can be drawn."""
    examples = run.dataset.examples
    if not examples.is_drawable:
        return None
    return as_fit(run.dataset, field(run, side=48 if len(examples.inputs) == 1 else 24, extent=extent))


class Guesses(NamedTuple):
    """Enough for a thumbnail of data that cannot be drawn: some rows' classes, or their first target."""

    actual: Array
    predicted: Array
    classes: int

    def confusion(self) -> Array:
        """Counts of each actual class (rows) by the class that the network chose (columns)."""
        counts = np.zeros((self.classes, self.classes), np.intp)
        np.add.at(counts, (self.actual, self.predicted), 1)
        return counts


def guesses(run: Learner, x: Floats, y: Floats) -> Guesses:
    rows = spread(len(x), 300)
    encoder = run.dataset.encoder
    outputs = run.forward(x[rows])
    if encoder.classes:
        return Guesses(encoder.classify(y[rows]), encoder.classify(outputs), len(encoder.classes))
    return Guesses(y[rows, 0], outputs[:, 0], 0)


def as_fit(dataset: Dataset, found: Field) -> Fit:
    sides = [found.side for _ in dataset.examples.inputs]
    return Fit(dataset, found.values.reshape(*sides, -1))


class LayerPicture(NamedTuple):
    matrix: Floats  # the weights or their gradients, with the biases as the last row; thinned if large
    inputs: Array  # which inputs the other rows are for
    units: Array  # and which units the columns are for
    pictures: Array  # for the first units: a curve or a histogram (unit, point), or an image (unit, y, x)
    dead: Array
    dropped: Array | None = None  # by the last step, for its first row

    def value(self, place: Place) -> float | None:
        """None if it was thinned out."""
        rows = self.matrix[-1:] if place.role == "bias" else self.matrix[:-1][self.inputs == place.input]
        found = rows[:, self.units == place.unit]
        return float(found.item()) if found.size else None


class NetworkPicture(NamedTuple):
    kind: str  # of the neurons' pictures: "curve", "image" or "histogram"
    features: Array | None  # the inputs' pictures
    layers: list[LayerPicture]


def dead_units(activation: str, outputs: Floats) -> Array:
    """Which of a layer's units are ReLUs that gave 0 for every row."""
    return np.asarray(~outputs.any(axis=0) & (activation == "relu"))


def by_unit(layer: LayerLayout, outputs: Floats) -> Floats:
    """With a column for each unit, so that each place of a map is a row."""
    return outputs.reshape(len(outputs), layer.units, -1).transpose(0, 2, 1).reshape(-1, layer.units)


def thinned(weights: Floats, biases: Floats) -> Floats:
    """As `LayerPicture.matrix`."""
    matrix = np.vstack([weights[spread(len(weights), MOST_CELLS)], biases])
    return matrix.take(spread(len(biases), MOST_CELLS), axis=1) if len(biases) > MOST_CELLS else matrix


def network(run: Run, gradients: bool) -> NetworkPicture:
    x, y = run.lens.sample(budget=0.5)
    if gradients:
        traces = run.lens.trace(x, y, as_batch=True)[1]
        on_data = [trace.a for trace in traces]
        tensors = [(trace.weight_gradient, trace.bias_gradient) for trace in traces]
    else:
        on_data = run.lens.activations(x)
        tensors = [(run.lens.values(each.weight), run.lens.values(each.bias)) for each in run.layout.layers]
    kind, (features, *pictures) = _neuron_pictures(run, x, on_data)
    # A unit that is quiet on a few rows may not be dead.
    has_seen_enough = len(x) >= min(len(run.dataset.train[0]), 100)
    marks_dead = has_seen_enough and run.experiment.view.advice and not run.dataset.is_empty
    has_dropout = any(layer.dropout for layer in run.experiment.layers)
    dropped = run.lens.dropped(run.experiment.seed) if has_dropout and run.step else [None] * len(tensors)
    layers = []
    for index, (weights, biases) in enumerate(tensors):
        inputs = spread(len(weights), MOST_CELLS)
        units = spread(len(biases), MOST_CELLS)
        matrix = thinned(weights, biases)
        dead = dead_units(run.experiment.layers[index].activation, on_data[index]) & marks_dead
        layers.append(LayerPicture(matrix, inputs, units, pictures[index], dead, dropped[index]))
    return NetworkPicture(kind, features, layers)


def _neuron_pictures(run: Run, x: Floats, on_data: list[Floats]) -> tuple[str, list[Array]]:
    """Their kind, and the pictures of the inputs and then of each layer."""
    dataset = run.dataset
    examples = dataset.examples
    if examples.is_drawable:
        is_curve = len(examples.inputs) == 1
        side = PICTURE if is_curve else min(PICTURE, int(run.lens.affordable_rows() ** 0.5))
        shape = (side,) if is_curve else (side, side)
        grid = dataset.encoder.encode_inputs(lattice(dataset, side))
        pictures = [a[:, :MOST_PICTURES].T.reshape(-1, *shape) for a in (grid, *run.lens.activations(grid))]
        return "curve" if is_curve else "image", pictures
    histograms = [_histograms(a[:: len(a) // 128 + 1, :MOST_PICTURES]) for a in (x, *on_data)]
    if examples.image_shape:
        _, height, width = examples.image_shape
        histograms[0] = x[min(2, len(x) - 1)].reshape(-1, 1, 1)  # one image, a pixel for each input
        templates = run.lens.values(run.layout.layers[0].weight)[: height * width, :MOST_PICTURES]
        histograms[1] = templates.T.reshape(-1, height, width)[:, ::-1].copy()
    return "histogram", histograms


def _histograms(values: Array, bins: int = 10) -> Array:
    """Each column's histogram over its own range, as (column, bin)."""
    columns = np.array(values.T, np.float64, order="C")  # NumPy is much quicker along rows
    if not np.isfinite(columns.sum()):
        columns[~np.isfinite(columns)] = 0
    columns -= columns.min(axis=1, keepdims=True)
    columns *= (bins - 1e-3) / (columns.max(axis=1, keepdims=True) + 1e-300)
    slots = columns.astype(np.intp)
    slots += bins * np.arange(len(columns))[:, None]
    return np.bincount(slots.ravel(), minlength=bins * len(columns)).reshape(-1, bins)


class Distribution(NamedTuple):
    low: float
    high: float
    counts: Array


def distributions(run: Run) -> list[tuple[Distribution, ...]]:
    """For each layer: its weights, its activations and its weights' gradients."""

    def of(values: Array) -> Distribution:
        some = values.ravel()[spread(values.size, 2000)]
        return Distribution(float(some.min()), float(some.max()), _histograms(some[:, None], BINS)[0])

    traces = run.lens.trace(*run.lens.sample(256, budget=0.5), as_batch=True)[1]
    weights = [run.lens.values(layer.weight)[spread(layer.inputs, 64)] for layer in run.layout.layers]
    return [(of(w), of(trace.a), of(trace.weight_gradient)) for w, trace in zip(weights, traces, strict=True)]


def neuron_histogram(run: Run, neuron: Neuron) -> Distribution | None:
    layer, unit = neuron
    outputs = run.lens.activations(run.lens.sample()[0])
    if layer >= len(outputs) or unit >= outputs[layer].shape[1]:
        return None
    values = outputs[layer][:, unit : unit + 1]
    return Distribution(float(values.min()), float(values.max()), _histograms(values, BINS)[0])


class Warp(NamedTuple):
    lines: Array  # (line, point, 2)
    rows: Array  # which of the data's rows the points are
    points: Array
    projected: bool  # the layer has more than two units, so these are its two main directions


def warp(run: Run, layer: int) -> Warp:
    """The input grid and the data, as a hidden layer moves them."""
    dataset = run.dataset
    side = 25 if run.lens.affordable_rows() > 1500 else 7
    rows = spread(len(dataset.x), min(400, run.lens.affordable_rows()))
    raw = np.vstack([lattice(dataset, side), dataset.x[rows]])
    a = run.lens.activations(dataset.encoder.encode_inputs(raw))[min(layer, len(run.experiment.layers) - 1)]
    a = np.nan_to_num(a[:, :MOST_PICTURES].astype(np.float64), posinf=0, neginf=0)
    projected = a.shape[1] > 2
    if projected:
        a -= a.mean(axis=0)
        a = a @ np.linalg.eigh(a.T @ a)[1][:, -2:]
        # Main directions can flip from frame to frame, so turn the picture to match the inputs.
        left, _, right = np.linalg.svd(a.T @ (raw - raw.mean(axis=0)))
        a = (a @ left @ right).astype(np.float32)
    a = np.pad(a, ((0, 0), (0, 2 - a.shape[1])))
    mesh = a[: side * side].reshape(side, side, 2)
    return Warp(np.concatenate([mesh[::2], mesh.transpose(1, 0, 2)[::2]]), rows, a[side * side :], projected)


class Answers(NamedTuple):
    rows: Array  # which of the data's rows
    outputs: Array  # in the targets' own units


def answers(run: Run, test_only: bool = False) -> Answers:
    dataset = run.dataset
    rows = spread(len(dataset.x), min(800, run.lens.affordable_rows()))
    kind, held_out = dataset.held_out
    if kind != "training":  # as many of these as can be, since the worst of them matter most
        held_out = held_out[
            spread(len(held_out), min(2000 if test_only else 800, run.lens.affordable_rows()))
        ]
        if test_only:
            rows = held_out
        elif len(rows) < len(dataset.x):
            rows = np.union1d(rows[::2], held_out)
    outputs = run.forward(dataset.encoder.encode_inputs(dataset.x[rows]))
    return Answers(rows, dataset.encoder.decode(outputs))


def held_out_answers(run: Run) -> Answers:
    dataset = run.dataset
    return Answers(dataset.held_out[1], dataset.encoder.decode(run.forward(dataset.held_out_tables[0])))


def confusion(dataset: Dataset, found: Answers) -> Array:
    actual = dataset.y[found.rows, 0].astype(np.intp)
    predicted = dataset.encoder.classify(found.outputs)
    return Guesses(actual, predicted, len(dataset.examples.classes)).confusion()
