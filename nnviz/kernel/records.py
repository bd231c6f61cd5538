"""The structures that Python fills in and the kernel reads. The network is data, so no edit compiles.

Every field is 8 bytes: an int, a float, or the address of an array or of another record.
"""

from __future__ import annotations

import ctypes
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from nnviz.arrays import Array


class Pointer[T](Protocol):
    def __getitem__(self, index: int) -> T: ...
    def __setitem__(self, index: int, value: T) -> None: ...
    def __add__(self, count: int) -> Pointer[T]: ...


Vector = Any  # to mypy; Numba infers the real type
Vectors = Pointer[Vector]
Floats = Pointer[float]
Doubles = Pointer[float]
Ints = Pointer[int]


def record[R: type[ctypes.Structure]](cls: R) -> R:
    """Lay a structure out from its annotations."""
    plain: dict[str, Any] = {"int": ctypes.c_int64, "float": ctypes.c_double}
    cls._fields_ = [(name, plain.get(kind, ctypes.c_void_p)) for name, kind in cls.__annotations__.items()]
    return cls


class Mode(IntEnum):
    """What a forward pass does about batch norm and dropout."""

    EVALUATING = 0  # running statistics, and no dropout
    LOOKING = 1  # the batch's statistics, and no dropout
    TRAINING = 2  # the batch's statistics, and dropout


class Stage(IntEnum):
    """What can be done for some of a layer's units, or some parameters. They are bits, to be joined."""

    SUMS = 1  # z
    OUTPUTS = 2  # from z to what the layer passes on
    DELTA = 4  # from the layer above
    NORM = 8  # the delta, back through the norm
    GRADIENT = 16
    UPDATE = 32


class Status(IntEnum):
    """Why a call to `train` returned."""

    DONE = 0
    STOPPED = 1
    DIVERGED = 2
    GOAL_MET = 3
    LOG_FULL = 4


@record
class Layer(ctypes.Structure):
    inputs: int  # of one unit, at one place
    units: int
    activation: int
    bias: int
    norm: int
    dropout: float
    residual: int
    frozen: int
    places: int  # how many values each unit has for one row
    outputs: int  # how many the layer passes on
    unit_outputs: int  # how many of those are one unit's
    index: int
    mixes_units: int  # layer norm and softmax need all of them at once
    part_size: int  # units are worked on so many at a time
    keeps_error: int  # a plain layer below a plain layer goes straight to its delta
    # `inputs` rows of weights and then one of biases, each `stride` vectors long and padded with zeros.
    weights: Vectors
    gradient: Vectors
    stride: int
    # One block of rows: the layer's input, and its length per row when units lie along the lanes.
    x: Vectors
    x_stride: int
    z: Vectors  # x @ W + b, and then its norm
    a: Vectors  # activation(z)
    slope: Vectors  # da/dz
    output: Vectors  # after pooling, dropout and the skip. Without pooling, it overwrites a
    output_slope: Vectors  # what dropout multiplies. Without pooling, it is `slope`
    error: Vectors  # dloss/doutput
    delta: Vectors  # dloss/dz, and then the same before the norm
    # For a norm, a number for each unit.
    gain: Floats
    shift: Floats
    running_mean: Floats
    running_variance: Floats
    gain_gradient: Floats
    shift_gradient: Floats
    batch_mean: Floats
    batch_variance: Floats
    normed: Vectors  # z with mean 0 and variance 1
    inverse_deviation: Vectors  # for each unit, or for each row
    # For a convolution: the shape of its input, and of each filter's map.
    is_conv: int
    channels: int
    height: int
    width: int
    border: int  # of zeros, round the input
    map_height: int
    map_width: int
    pool: int
    framed: Vectors  # the input inside its border
    offsets: Ints  # for each row of weights, where in `framed` its first pixel is

    if TYPE_CHECKING:

        def __add__(self, count: int) -> Layer: ...


@record
class Network(ctypes.Structure):
    layers: Layer  # the first of `depth`
    depth: int
    inputs: int
    output: Layer
    loss: int
    l1: float
    l2: float
    balanced: int  # each row counts by its class's weight
    class_weights: Floats
    classifies: int  # then `right` counts the rows that an evaluation got right
    threshold: float  # above this, a single output means the second class
    right: float
    has_batch_norm: int  # then a training block is the whole batch
    block: int  # rows that go through at a time
    units_along_lanes: int  # buffers are [row][unit] if set, else [unit][row]
    y: Vectors  # the block's targets. These and the output layer's buffers are always [unit][row]
    transposed: Vectors  # the output layer's z or delta as [row][unit]
    holds_all_rows: int  # the last block was the whole batch, so the next step need not fetch it again
    stop: Ints  # another thread sets stop[0] to end the call
    threads: int  # with more than one, the parts of a layer go to the team
    team: Team
    # The block that is going through.
    rows: int
    first_row: int  # its place in the batch. A later block adds to the gradient that the first has left
    mode: int
    key: int  # of the dropout


@record
class Rows(ctypes.Structure):
    x: Floats
    y: Floats
    count: int
    labelled: int  # y is there
    order: Ints
    shuffled: int  # take the rows in `order`
    order_epoch: int  # the epoch that `order` was drawn for


@record
class Optimizer(ctypes.Structure):
    kind: int
    parameters: Vectors
    gradient: Vectors
    first: Vectors  # the optimizer's two memories, whatever it keeps in them
    second: Vectors
    spans: Ints  # the start and the length, in vectors, of each stretch that is not frozen
    span_count: int
    parts: int  # that an update is shared in
    clip_norm: float  # 0 for none
    momentum: float
    dampening: float
    beta1: float
    beta2: float
    log_beta1: float
    log_beta2: float
    alpha: float
    rho: float
    eps: float
    weight_decay: float
    lr_decay: float
    initial_accumulator_value: float
    learning_rate: float
    schedule: int
    log_factor: float
    every: int
    staircase: int
    period: int
    warmup: int


@record
class Team(ctypes.Structure):
    """The task that the threads are sharing. See `source/teamwork.py`."""

    unclaimed: Ints  # the first part that nobody has taken, and one past the last, in 16 bits each
    finished: Ints  # how many parts are
    dismissed: Ints
    stages: int
    parts: int
    network: Network
    layer: Layer
    optimizer: Optimizer
    rate: float
    age: int


@record
class Progress(ctypes.Structure):
    """With the parameters and the optimizer's memories, this is the whole state of training."""

    step: int
    age: int  # updates made by this optimizer
    epoch: int
    position: int  # the next batch's first row within the epoch
    bucket_count: int  # the batch losses since the last bucket was logged
    bucket_low: float
    bucket_total: float
    bucket_high: float


@record
class Log(ctypes.Structure):
    """A growing table of float64 whose first column is the step."""

    values: Doubles
    count: int
    capacity: int


@record
class Trainer(ctypes.Structure):
    network: Network
    evaluator: Network  # the same weights, with blocks that suit passes over all rows
    optimizer: Optimizer
    progress: Progress
    batches: Rows
    train: Rows
    validation: Rows
    test: Rows
    batch_size: int
    seed: int
    logging: int  # off in a replay, whose history is already known
    buckets: Log
    curve: Log
    log_points_per_doubling: int
    least_spacing: int
    doubling_from: int  # each power of two from here on is measured, whatever the spacing
    steady_spacing: int
    goal: float  # stop at the first point of the curve whose training loss is below this


class Curve(NamedTuple):
    """The losses on all rows, without dropout, at some of the steps. Each field is a column of the log."""

    step: Array
    loss: Array  # on the training rows, without the penalty
    test_loss: Array
    penalty: Array
    rate: Array
    validation_loss: Array
    accuracy: Array  # these three are NaN for a regression
    validation_accuracy: Array
    test_accuracy: Array


class Buckets(NamedTuple):
    """The batch losses, gathered so that no spike is lost however long the run."""

    step: Array  # the bucket's last
    lowest: Array
    mean: Array
    highest: Array


CURVE_COLUMNS = len(Curve._fields)
BUCKET_COLUMNS = len(Buckets._fields)
