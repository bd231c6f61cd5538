"""One input's way through the network: the value at every neuron, and the prediction in users' units."""

from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles, Floats
from nnviz.data.dataset import Dataset
from nnviz.experiment import View
from nnviz.experiment.layout import Layout
from nnviz.training.run import Run

DIGIT = (1, 8, 8)


class Flow(NamedTuple):
    raw: Doubles  # the input, in the user's units
    values: list[Floats]  # what the first layer sees, and then what each layer gives
    prediction: Array  # in the targets' own units
    row: int | None = None  # if the input is one of the data's


def of_input(run: Run, raw: Doubles, row: int | None = None) -> Flow:
    encoder = run.dataset.encoder
    x = encoder.encode_inputs(raw[None])
    layers = run.lens.activations(x)
    return Flow(raw, [each[0] for each in (x, *layers)], encoder.decode(layers[-1])[0], row)


class Line(NamedTuple):
    """A network with no hidden layer, in the user's units."""

    weights: Doubles  # for each term
    bias: float


def line(run: Run) -> Line | None:
    layers = run.experiment.layers
    if (
        len(layers) > 1
        or run.dataset.examples.image_shape
        or layers[0].units > 1
        or layers[0].activation != "linear"
    ):
        return None
    inputs = run.dataset.encoder.input_scaling
    target = run.dataset.encoder.target_scaling
    ((weights, bias),) = run.weights
    slopes = weights[:, 0] / inputs.scale
    intercept = bias[0] - slopes @ inputs.mean
    return Line(slopes * target.scale[0], float(intercept * target.scale[0] + target.mean[0]))


def _fits(dataset: Dataset, raw: tuple[float, ...]) -> bool:
    return len(raw) == len(dataset.examples.inputs)


def followed_row(view: View, dataset: Dataset) -> int:
    """Among the training rows. An input of 0 would make half of the working 0 too."""
    x = dataset.train[0]
    return int(np.count_nonzero(x[:20], axis=1).argmax()) if view.row is None else min(view.row, len(x) - 1)


def stepped(run: Run) -> Flow | None:
    """For the training row that is being stepped through."""
    if run.dataset.is_empty:
        return None
    rows = np.flatnonzero(run.dataset.is_training)
    row = int(rows[followed_row(run.experiment.view, run.dataset)])
    return of_input(run, run.dataset.x[row], row)


def kept(dataset: Dataset, view: View) -> Doubles | None:
    """The input or the row that the view keeps, if this data has such a one."""
    if view.probe and _fits(dataset, view.probe):
        return np.array(view.probe)
    is_row = view.probe_row is not None and view.probe_row < len(dataset.x)
    return dataset.x[view.probe_row] if is_row else None


def shows_maps(dataset: Dataset, layout: Layout) -> bool:
    """Whether the network is drawn as pictures, since it has filters or too many pixels for neurons."""
    return bool(dataset.examples.image_shape) and (layout.has_conv or dataset.examples.image_shape != DIGIT)


def chosen(run: Run, pointed: tuple[float, ...] | None) -> Flow | None:
    """For the input under the pointer, or else the one that is kept. A row to try starts as a typical one."""
    dataset = run.dataset
    view = run.experiment.view
    if pointed and _fits(dataset, pointed):
        return of_input(run, np.array(pointed))
    raw = kept(dataset, view)
    if raw is not None:
        return of_input(run, raw, None if view.probe and _fits(dataset, view.probe) else view.probe_row)
    if dataset.examples.image_shape and (shows_maps(dataset, run.layout) or view.sheet != "fit"):
        row = int(dataset.held_out[1][0])
        return of_input(run, dataset.x[row], row)
    return of_input(run, dataset.typical_row) if view.sheet == "inputs" and dataset.is_table else None
