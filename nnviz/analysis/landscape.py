"""The real loss, on a plane through the space of parameters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nnviz.analysis.path import revisit
from nnviz.arrays import Array, Floats
from nnviz.errors import Error
from nnviz.kernel.buffers import Parameters, Stop
from nnviz.training.run import Run
from nnviz.training.timeline import RunState

PATH_VALUES = 20_000_000  # parameters × steps kept in memory


class Place(NamedTuple):
    """One parameter. The row after the last input holds the biases."""

    layer: int
    row: int
    unit: int


@dataclass(frozen=True, eq=False)
class Landscape:
    origin: Floats  # packed parameters
    axes: Floats  # two directions, whose values are the coordinates
    steps: Array
    path: Array  # the coordinates at those steps
    explained: float | None  # the share of the path's movement that lies in the plane
    across: Array
    up: Array
    losses: Array  # [up][across], NaN until known
    done: float = 0

    def locate(self, run: Run) -> Array | None:
        """Where the run is on the plane, if it is still a network of this size."""
        parameters = run.trainer.parameters.pack(1)[0]
        return (
            _coordinates(parameters, self.origin, self.axes) if len(parameters) == len(self.origin) else None
        )


def _coordinates(parameters: Array, origin: Array, axes: Array) -> Array:
    result: Array = (parameters - origin) @ axes.T / np.square(axes).sum(axis=1)
    return result


def _main_directions(moves: Array) -> tuple[Array, float]:
    """The two leading singular vectors, from the small matrix of the steps' dot products."""
    scale = np.abs(moves).max()
    if not scale:
        raise Error("The weights have not moved yet. Train for a few steps, or choose two weights.")
    moves = moves.astype(np.float64) / scale
    strengths, mixes = np.linalg.eigh(moves @ moves.T)
    axes = mixes[:, :-3:-1].T @ moves
    if strengths[-2] < 1e-12 * strengths[-1]:  # a straight path: any direction across it will do
        axes[1] = np.roll(axes[0], 1) * (axes[0] != 0)
        axes[1] -= axes[0] * (axes[1] @ axes[0]) / (axes[0] @ axes[0])
    if not axes[1].any():
        raise Error("Only one weight has moved. Choose two weights instead.")
    axes *= np.where(axes @ moves[0] > 0, -1, 1)[:, None]  # so that the path runs to the right, and up
    return axes / np.linalg.norm(axes, axis=1, keepdims=True), float(strengths[-2:].sum() / strengths.sum())


def _along(run: Run, place: Place) -> Array:
    matrices = [np.zeros((inputs + 1, units)) for inputs, units in run.trainer.parameters.shapes]
    matrix = matrices[place.layer]
    bias = run.experiment.layers[place.layer].bias
    is_bias = place.row == len(matrix) - 1
    matrix[place.row, slice(None) if is_bias and bias == "shared" else place.unit] = 1
    return np.concatenate([matrix.ravel() for matrix in matrices])


def survey(
    state: RunState, stop: Stop, places: tuple[Place, Place] | None = None, size: int = 64
) -> Iterator[Landscape]:
    """The landscape, coarse at first and then finer. With places, the other parameters stay as they are."""
    run = Run.from_state(state, stop)
    parameters = run.trainer.parameters
    most = int(np.clip(PATH_VALUES // parameters.size, 6, 120))
    steps, points = zip(
        *((at.step, at.trainer.parameters.pack(1)[0]) for at in revisit(state, most, stop)), strict=True
    )
    if places:
        if places[0] == places[1]:
            raise Error("Choose two different weights.")
        axes = np.array([_along(run, place) for place in places])
        explained = None
        origin = parameters.pack(1)[0] * ~axes.any(axis=0)
    else:
        origin = points[-1]
        axes, explained = _main_directions(np.array(points) - origin)
    path = _coordinates(np.array(points), origin, axes)
    extent = np.ptp(path, axis=0)
    margin = np.maximum(0.35 * extent, 1.0 if places else 0.25 * extent.max())
    across, up = np.linspace(path.min(axis=0) - margin, path.max(axis=0) + margin, size).T
    axes = axes.astype(np.float32)
    landscape = Landscape(
        origin, axes, np.array(steps), path, explained, across, up, np.full((size, size), np.nan)
    )
    yield from _measure(run, landscape)


def _measure(run: Run, landscape: Landscape) -> Iterator[Landscape]:
    parameters = run.trainer.parameters
    size = len(landscape.up)
    values = parameters.buffers[Parameters.VALUES]
    basis = []
    for packed in (landscape.origin, *landscape.axes):  # laid out as the kernel wants them
        parameters.unpack(packed[None])
        basis.append(values.copy())
    matrix = np.array(basis)
    losses = landscape.losses
    known = np.zeros((size, size), bool)
    mixes = np.stack(np.broadcast_arrays(1, landscape.across, landscape.up[:, None]), axis=-1).astype(
        np.float32
    )
    for stride in (16, 8, 4, 2, 1):
        for row in range(0, size, stride):
            with np.errstate(all="ignore"):
                for column in range(0, size, stride):
                    if not known[row, column]:
                        np.dot(mixes[row, column], matrix, out=values)
                        losses[row : row + stride, column : column + stride] = run.loss()
                        known[row, column] = True
            yield replace(landscape, losses=losses.copy(), done=float(known.mean()))
