"""The questions that views ask about a run. Each costs little, however large the network or the data."""

from typing import NamedTuple

import numpy as np

from nnviz.analysis.evidence import dead_units
from nnviz.arrays import Array, Doubles, Floats, spread
from nnviz.data.dataset import Dataset
from nnviz.training.run import Run

Neuron = tuple[int, int]  # layer, unit
PICTURE = 20  # points along each side of a neuron's picture
MOST_PICTURES = 64  # in one layer
BINS = 24


def bounds(values: Doubles) -> Array:
    """The (low, high) of each column, with a margin."""
    rows = values[spread(len(values), 5000)]
    low = rows.min(axis=0)
    high = rows.max(axis=0)
    margin = np.where(high > low, high - low, np.maximum(np.abs(high), 1) * 4) * (
        0.25 if len(values) <= 8 else 0.07
    )
    return np.column_stack([low - margin, high + margin])


def lattice(dataset: Dataset, side: int) -> Doubles:
    """Raw inputs evenly spread over the plot: a line of them, or a square row by row."""
    # The unedited rows set the bounds, so that drawing a point moves no axis.
    axes = [np.linspace(low, high, side) for low, high in bounds(dataset.examples.x)]
    return np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])


class Field(NamedTuple):
    """What the network, or one neuron, gives over the whole plot."""

    side: int
    values: Array  # (points, outputs)
    neuron: Neuron | None = None
    pieces: Array | None = None  # the last hidden layer's weighted outputs and the bias, which add up to z


def field(run: Run, neuron: Neuron | None = None, pieces: bool = False, side: int | None = None) -> Field:
    encoder = run.dataset.encoder
    inputs = len(run.dataset.examples.inputs)
    side = side or max(min(int(run.lens.affordable_rows() ** (1 / inputs)), 240 if inputs == 1 else 80), 8)
    x = encoder.encode_inputs(lattice(run.dataset, side))
    layers = run.experiment.layers
    if neuron and neuron[0] < len(layers) - (encoder.units == 1) and neuron[1] < layers[neuron[0]].units:
        return Field(side, run.lens.activations(x)[neuron[0]][:, neuron[1] : neuron[1] + 1], neuron)
    values = encoder.decode(run.trainer.evaluator.forward(x))
    if not pieces or inputs > 1:
        return Field(side, values)
    weights = run.trainer.parameters.matrices[-1][0, :, 0]
    parts = (
        np.column_stack([[x, *run.lens.activations(x)][-2], np.ones(side)])
        * weights
        * encoder.target_scaling.scale[0]
    )
    parts[:, -1] += encoder.target_scaling.mean[0]
    return Field(side, values, None, parts)


class LayerPicture(NamedTuple):
    matrix: Floats  # the weights or their gradients, with the biases as the last row; thinned if large
    rows: Array  # which rows of the whole matrix those are
    units: Array  # and which columns
    pictures: Array  # for the first units: a curve or a histogram (unit, point), or an image (unit, y, x)
    dead: Array


def network(run: Run, gradients: bool) -> tuple[str, Array | None, list[LayerPicture]]:
    """The kind of picture, the input features' pictures if they have any, and each layer."""
    dataset = run.dataset
    lens = run.lens
    x, y = lens.sample(budget=0.5)
    traces = lens.trace(x, y)[1] if gradients else None
    on_data = [trace.a for trace in traces] if traces else lens.activations(x)
    inputs = len(dataset.examples.inputs)
    features = None
    if dataset.examples.is_drawable:
        kind, side = (
            ("curve", PICTURE) if inputs == 1 else ("image", min(PICTURE, int(lens.affordable_rows() ** 0.5)))
        )
        grid = dataset.encoder.encode_inputs(lattice(dataset, side))
        features, *pictures = (
            a[:, :MOST_PICTURES].T.reshape(-1, *[side] * inputs) for a in (grid, *lens.activations(grid))
        )
    else:
        kind = "histogram"
        pictures = [_histograms(a[spread(len(a), 200), :MOST_PICTURES]) for a in on_data]
        features = _histograms(x[spread(len(x), 200), :MOST_PICTURES])
        if run.experiment.data.source == "digits":
            features = x[min(2, len(x) - 1)].reshape(64, 1, 1)  # one digit, a pixel for each input
            pictures[0] = (
                run.trainer.parameters.matrices[0][0, :-1, :MOST_PICTURES].T.reshape(-1, 8, 8)[:, ::-1].copy()
            )

    layers = []
    for index, (design, whole) in enumerate(
        zip(run.experiment.layers, run.trainer.parameters.matrices, strict=True)
    ):
        matrix = whole[run.trainer.parameters.GRADIENT if gradients else 0]
        rows = spread(matrix.shape[0], 129)
        units = spread(matrix.shape[1], 128)
        thinned = matrix.copy() if matrix.size == len(rows) * len(units) else matrix[rows].take(units, 1)
        dead = dead_units(design.activation, on_data[index])
        # A unit that is quiet on a few rows may not be dead.
        dead &= len(x) >= min(len(dataset.train[0]), 100)
        layers.append(LayerPicture(thinned, rows, units, pictures[index], dead))
    return kind, features, layers


def _histograms(values: Array, bins: int = 10) -> Array:
    """Each column's histogram over its own range, as (column, bin)."""
    values = values.astype(np.float64)
    values[~np.isfinite(values)] = 0
    values -= values.min(axis=0)
    slots = (values * ((bins - 1e-3) / (values.max(axis=0) + 1e-300))).astype(np.intp)
    slots += bins * np.arange(columns := values.shape[1])
    return np.bincount(slots.ravel(), minlength=bins * columns).reshape(-1, bins)


class Distribution(NamedTuple):
    low: float
    high: float
    counts: Array


def distributions(run: Run) -> list[tuple[Distribution, ...]]:
    """For each layer: its weights, its activations and its weights' gradients."""

    def of(values: Array) -> Distribution:
        some = values.ravel()[spread(values.size, 2000)]
        return Distribution(float(some.min()), float(some.max()), _histograms(some[:, None], BINS)[0])

    traces = run.lens.trace(*run.lens.sample(256, budget=0.5))[1]
    weights = (matrix[0, :-1][spread(matrix.shape[1] - 1, 64)] for matrix in run.trainer.parameters.matrices)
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
    if projected := a.shape[1] > 2:
        a -= a.mean(axis=0)
        a = a @ np.linalg.eigh(a.T @ a)[1][:, -2:]
        # Main directions can flip from frame to frame, so turn the picture to match the inputs.
        left, _, right = np.linalg.svd(a.T @ (raw - raw.mean(axis=0)))
        a = a @ left @ right
    a = np.pad(a, ((0, 0), (0, 2 - a.shape[1])))
    mesh = a[: side * side].reshape(side, side, 2)
    return Warp(np.concatenate([mesh[::2], mesh.transpose(1, 0, 2)[::2]]), rows, a[side * side :], projected)


class Answers(NamedTuple):
    rows: Array  # which of the data's rows
    outputs: Array  # in the targets' own units


def answers(run: Run, test_only: bool = False) -> Answers:
    dataset = run.dataset
    rows = spread(len(dataset.x), min(800, run.lens.affordable_rows()))
    if test_only and len(dataset.test[0]):
        rows = dataset.test_rows[spread(len(dataset.test_rows), min(2000, run.lens.affordable_rows()))]
    return Answers(
        rows,
        dataset.encoder.decode(run.trainer.evaluator.forward(dataset.encoder.encode_inputs(dataset.x[rows]))),
    )
