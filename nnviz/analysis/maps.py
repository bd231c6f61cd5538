"""What an image network's views ask: its filters, the pixels that matter, and what it draws."""

from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles, Floats, spread
from nnviz.experiment import Experiment
from nnviz.experiment.layout import LayerLayout
from nnviz.training.learner import Learner

MOST_SHOWN = 64  # of one layer's units
COVERS_ACROSS = 10
MAP_POINTS = 1500


def windows(layer: LayerLayout, inputs: Floats) -> Floats:
    """A row for each place: the inputs that a filter's weights meet there."""
    border = (layer.border, layer.border)
    framed = np.pad(inputs.reshape(layer.input_shape), ((0, 0), border, border))
    return np.lib.stride_tricks.sliding_window_view(framed, layer.weight.window).reshape(layer.places, -1)


class Filters(NamedTuple):
    """A layer's first units."""

    weights: Floats  # (unit, channel, y, x)
    biases: Floats


def filters(run: Learner) -> list[Filters]:
    """Those of each convolution. A dense first layer's are templates, as large as the picture."""
    layers = [layer for layer in run.layout.layers if layer.is_conv] or run.layout.layers[:1]
    found = []
    for layer in layers:
        weights = run.lens.values(layer.weight)[:, :MOST_SHOWN].T.copy()
        shape = layer.weight.window or run.dataset.input_shape
        found.append(Filters(weights.reshape(-1, *shape), run.lens.values(layer.bias)[:MOST_SHOWN].copy()))
    return found


class Evidence(NamedTuple):
    raw: Array
    answer: int  # the class, or the first target
    support: Array  # (y, x): how much the answer weakens when that pixel is covered


def evidence(run: Learner, raw: Array) -> Evidence:
    """Covers each patch in turn with the picture's background (Zeiler and Fergus, 2014)."""
    encoder = run.dataset.encoder
    picture = encoder.encode_inputs(raw[None]).reshape(run.dataset.input_shape)
    down, across = (_bands(side) for side in picture.shape[1:])
    covers = (down[:, None, :, None] & across[None, :, None, :]).reshape(-1, *picture.shape[1:])
    background = np.median(picture, axis=(1, 2), keepdims=True)
    covered = np.where(covers[:, None], background, picture)
    outputs = run.forward(np.concatenate([picture[None], covered]).reshape(len(covers) + 1, -1))
    answer = int(encoder.classify(outputs[:1])[0]) if encoder.classes else 0
    strengths = _strengths(run, outputs.astype(np.float64), answer)
    support = np.einsum("c,cyx->yx", strengths[0] - strengths[1:], covers) / covers.sum(axis=0)
    return Evidence(raw, answer, support)


def _bands(side: int) -> Array:
    """Which pixels each of some overlapping bands has."""
    width = max(round(side / 6), 1)
    starts = spread(side - width + 1, COVERS_ACROSS)[:, None]
    return (starts <= np.arange(side)) & (np.arange(side) < starts + width)


def _strengths(run: Learner, outputs: Doubles, answer: int) -> Array:
    """A chance near 1 hardly moves, so its log odds are taken."""
    own = outputs[:, answer if outputs.shape[1] > 1 else 0]
    activation = run.experiment.output.activation
    if run.dataset.encoder.classes and activation in ("softmax", "sigmoid"):
        rest = np.delete(outputs, answer, axis=1).sum(axis=1) if outputs.shape[1] > 1 else 1 - own
        own = np.log(own + 1e-30) - np.log(rest + 1e-30)
    is_for_no = run.dataset.encoder.classes and outputs.shape[1] == 1 and answer == 0
    return -own if is_for_no else own


def bottleneck(experiment: Experiment) -> int | None:
    """A hidden layer of two units, whose outputs are places on a map."""
    hidden = enumerate(experiment.layers[:-1])
    return next((index for index, layer in hidden if layer.units == 2 and not layer.is_conv), None)


class Chart(NamedTuple):
    rows: Array
    places: Floats


def chart(run: Learner, layer: int) -> Chart:
    rows = spread(len(run.dataset.x), min(MAP_POINTS, run.lens.affordable_rows(8)))
    return Chart(rows, run.lens.activations(run.dataset.encoder.encode_inputs(run.dataset.x[rows]))[layer])


def decoded(run: Learner, layer: int, place: tuple[float, float]) -> Array:
    """The picture for a place on the map, in the data's own units."""
    outputs = run.lens.finish(layer, np.array([place], np.float32))
    picture: Array = run.dataset.encoder.decode(outputs)[0]
    return picture
