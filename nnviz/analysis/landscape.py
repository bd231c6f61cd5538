"""The real loss, on a plane through the space of parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from nnviz.analysis.path import weights_along
from nnviz.arrays import Array, Floats, spread
from nnviz.errors import Error
from nnviz.experiment.layout import Layout, Place
from nnviz.kernel.buffers import Rows, Stop
from nnviz.training.run import Run
from nnviz.training.state import RunState

PATH_VALUES = 20_000_000  # parameters × steps kept in memory
POINT_WORK = 5e7  # multiply-adds for one point. With more, the loss is of a sample of the rows
FEWEST_ROWS = 64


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
    rivals: dict[str, Array]  # other runs' paths, by their names
    done: float = 0
    sampled_rows: int = 0  # 0 if the loss is on them all

    def locate(self, run: Run) -> Array | None:
        """Where the run is on the plane, if it is still a network of this size."""
        if run.layout.size != len(self.origin):
            return None
        return _coordinates(run.parameters, self.origin, self.axes)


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


def _along(layout: Layout, places: tuple[Place, Place]) -> Array:
    """The direction of each of two parameters."""
    positions = [layout.positions(place) for place in places]
    if not all(positions):
        raise Error("This network has no such weight. Choose two others.")
    if positions[0] == positions[1]:
        raise Error("Choose two different weights.")
    axes = np.zeros((2, layout.size))
    for axis, chosen in zip(axes, positions, strict=True):
        axis[chosen] = 1
    return axes


def path_points(layout: Layout, paths: int = 1) -> int:
    return int(np.clip(PATH_VALUES // layout.size // paths, 6, 120))


def survey(
    state: RunState,
    stop: Stop,
    places: tuple[Place, Place] | None = None,
    size: int = 64,
    rivals: Mapping[str, Array] | None = None,
) -> Iterator[Landscape]:
    """The landscape, coarse at first and then finer. With places, the other parameters stay as they are.

    `rivals` are other runs' parameters along their ways. The plane then suits those, and not the run's own.
    """
    run = Run.from_state(state, stop)
    steps, own = weights_along(state, path_points(run.layout), stop)
    shown = list((rivals or {}).values()) or [own]
    points = np.concatenate(shown)
    if places:
        axes = _along(run.layout, places)
        explained = None
        origin = np.where(axes.any(axis=0), 0, run.parameters)
    else:
        origin = np.mean([each[-1] for each in shown], axis=0)
        axes, explained = _main_directions(points - origin)
    path = _coordinates(points, origin, axes)
    extent = np.ptp(path, axis=0)
    margin = np.maximum(0.35 * extent, 1.0 if places else 0.25 * extent.max())
    if places:  # a square, to fill a plot whose axes are equal
        margin += ((extent + 2 * margin).max() - (extent + 2 * margin)) / 2
    across, up = np.linspace(path.min(axis=0) - margin, path.max(axis=0) + margin, size).T
    unknown = np.full((size, size), np.nan)
    others = {name: _coordinates(each, origin, axes) for name, each in (rivals or {}).items()}
    path = _coordinates(own, origin, axes)
    yield from _measure(
        run, Landscape(origin, axes.astype(np.float32), steps, path, explained, across, up, unknown, others)
    )


def _measure(run: Run, landscape: Landscape) -> Iterator[Landscape]:
    size = len(landscape.up)
    losses = landscape.losses
    x, y = run.dataset.train
    rows = spread(len(x), max(int(POINT_WORK / run.layout.work), FEWEST_ROWS))
    if len(rows) < len(x):
        x, y = x[rows], y[rows]
        landscape = replace(landscape, sampled_rows=len(rows))
    sample = Rows(x, y)
    known = np.zeros((size, size), bool)
    # At each point: the whole origin, and so much of each axis.
    shares = np.stack(np.broadcast_arrays(1, landscape.across, landscape.up[:, None]), axis=-1)
    shares = shares.astype(np.float32)
    with run.lens.mixing([landscape.origin, *landscape.axes]) as move_to:
        for stride in (16, 8, 4, 2, 1):
            for row in range(0, size, stride):
                with np.errstate(all="ignore"):
                    for column in range(0, size, stride):
                        if not known[row, column]:
                            move_to(shares[row, column])
                            losses[row : row + stride, column : column + stride] = run.lens.objective(sample)
                            known[row, column] = True
                yield replace(landscape, losses=losses.copy(), done=float(known.mean()))
