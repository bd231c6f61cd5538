"""A network as the kernel sees it. Every shape is checked here, since the kernel checks none."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Floats
from nnviz.experiment import Layer, Training
from nnviz.experiment.layout import LayerLayout
from nnviz.kernel import codes, library, records
from nnviz.kernel.buffers import Parameters, Rows, Stop, address, carve, round_up
from nnviz.kernel.plan import Plan, part_sizes
from nnviz.kernel.records import Mode

# For each of a norm's tensors: its field, and that of its place in the gradient.
_NORM_FIELDS = (
    ("gain", "gain_gradient"),
    ("shift", "shift_gradient"),
    ("running_mean", "batch_mean"),
    ("running_variance", "batch_variance"),
)


class LayerTrace(NamedTuple):
    """What one layer held for each row, as (rows, values), and the gradient of its weights."""

    z: Floats
    a: Floats  # its output
    slope: Floats  # da/dz
    delta: Floats  # dloss/dz
    weight_gradient: Floats
    bias_gradient: Floats
    norm_gradients: list[Floats]  # of the gain and the shift, if there are any


class Wanted(NamedTuple):
    """A buffer of so many floats, whose address goes in a field of a record."""

    record: records.Layer | records.Network
    field: str
    size: int


class Network:
    """Buffers for one block of rows, over parameters that several networks may share."""

    def __init__(
        self, parameters: Parameters, layers: Sequence[Layer], plan: Plan, stop: Stop, keep_z: bool = False
    ) -> None:
        self.parameters = parameters
        self.plan = plan
        self.stop = stop
        self.inputs = parameters.layout.inputs
        self.outputs = parameters.layout.outputs
        self._layers = (records.Layer * len(layers))()
        self.record = records.Network(
            layers=address(self._layers),
            depth=len(layers),
            inputs=self.inputs,
            output=address(self._layers[-1]),
            block=plan.block,
            has_batch_norm=parameters.layout.has_batch_norm,
            units_along_lanes=plan.units_along_lanes,
            stop=address(stop.flag),
        )
        self._offsets: list[Array] = []
        self._describe(layers)
        self._allocate(keep_z)
        self.divide(1)

    def _describe(self, designs: Sequence[Layer]) -> None:
        parameters = self.parameters
        for index, layer in enumerate(parameters.layout.layers):
            design = designs[index]
            offset = parameters.offsets[layer.weight]
            record = self._layers[index]
            record.inputs = layer.inputs
            record.units = layer.units
            record.activation = codes.ACTIVATIONS.index(design.activation)
            record.bias = codes.BIAS_MODES.index(design.bias_mode)
            record.dropout = design.dropout
            record.norm = codes.NORMS.index(design.norm)
            record.residual = design.residual
            record.places = layer.places
            record.outputs = layer.outputs
            record.unit_outputs = layer.outputs // layer.units
            record.index = index
            record.mixes_units = design.norm == "layer" or design.activation == "softmax"
            if layer.is_conv:
                self._describe_convolution(record, layer, design)
            record.stride = parameters.strides[index] // parameters.lanes
            record.weights = parameters.address(Parameters.VALUES, offset)
            record.gradient = parameters.address(Parameters.GRADIENT, offset)
            for tensor, (value, beside) in zip(layer.norm, _NORM_FIELDS, strict=False):
                setattr(record, value, parameters.address(Parameters.VALUES, parameters.offsets[tensor]))
                setattr(record, beside, parameters.address(Parameters.GRADIENT, parameters.offsets[tensor]))
        for below, above in pairwise(self._layers):
            below.keeps_error = any((below.residual, below.pool, above.residual, above.is_conv))

    def _describe_convolution(self, record: records.Layer, layer: LayerLayout, design: Layer) -> None:
        record.is_conv = True
        record.channels, record.height, record.width = layer.input_shape
        record.border = design.border
        _, record.map_height, record.map_width = layer.map_shape
        record.pool = codes.POOLS.index(design.pool)
        pixels = np.arange(math.prod(layer.framed_shape), dtype=np.int32).reshape(layer.framed_shape)
        self._offsets.append(np.append(pixels[:-1, : design.size, : design.size], pixels[-1, 0, 0]))
        record.offsets = address(self._offsets[-1])

    def divide(self, threads: int) -> None:
        """Into parts that suit so many. More than one needs `record.team`."""
        if threads != self.record.threads:
            self.record.threads = threads
            sizes = part_sizes(self.parameters.layout, self.plan, self.parameters.lanes, threads)
            for record, size in zip(self._layers, sizes, strict=True):
                record.part_size = size

    def freeze(self, frozen: Sequence[bool]) -> None:
        for record, is_frozen in zip(self._layers, frozen, strict=True):
            record.frozen = is_frozen

    def _wanted_buffers(self, keep_z: bool) -> list[Wanted]:
        strides = self.parameters.strides
        block = self.plan.block
        padded_rows = round_up(block, self.parameters.lanes)
        first = self._layers[0]
        if self.plan.units_along_lanes:
            x_size = block * first.x_stride
            transposed_size = block * strides[-1]
        else:
            x_size = (self.inputs + 1) * padded_rows  # with a row of ones for the biases
            transposed_size = 1
        wanted = [
            Wanted(first, "x", x_size),
            Wanted(self.record, "y", self.outputs * padded_rows),
            Wanted(self.record, "transposed", transposed_size),
        ]
        for index, layer in enumerate(self._layers):
            is_output = index == len(strides) - 1
            size = (layer.units * layer.places + 1) * padded_rows
            if self.plan.units_along_lanes and not is_output:
                size = block * strides[index]
            wanted += [Wanted(layer, field, size) for field in ("a", "slope", "delta")]
            if keep_z or is_output:
                wanted.append(Wanted(layer, "z", size))
            if layer.norm:
                wanted.append(Wanted(layer, "normed", size))
                wanted.append(Wanted(layer, "inverse_deviation", max(strides[index], padded_rows)))
            output_size = (layer.outputs + 1) * padded_rows
            if layer.keeps_error:
                wanted.append(Wanted(layer, "error", output_size))
            if layer.pool:
                wanted += [Wanted(layer, field, output_size) for field in ("output", "output_slope")]
            if layer.is_conv:
                framed = math.prod(self.parameters.layout.layers[index].framed_shape)
                wanted.append(Wanted(layer, "framed", framed * padded_rows))
        return wanted

    def _allocate(self, keep_z: bool) -> None:
        self._layers[0].x_stride = round_up(self.inputs, self.parameters.lanes)
        wanted = self._wanted_buffers(keep_z)
        self._buffers: dict[int, Floats] = {}  # by address
        for each, buffer in zip(wanted, carve([each.size for each in wanted]), strict=True):
            start = address(buffer)
            setattr(each.record, each.field, start)
            self._buffers[start] = buffer

        for layer in self._layers:
            if not layer.pool:
                layer.output = layer.a
                layer.output_slope = layer.slope
        for index, (below, layer) in enumerate(pairwise(self._layers)):
            layer.x = below.output
            layer.x_stride = self.parameters.strides[index]
            if not keep_z:
                below.z = below.a  # the activation overwrites it

    def set_objective(self, training: Training, class_weights: Floats | None) -> None:
        if class_weights is not None and class_weights.shape != (max(self.outputs, 2),):
            raise ValueError("There should be a weight for each class.")
        self._class_weights = None if class_weights is None else class_weights.astype(np.float32)
        self.record.balanced = self._class_weights is not None
        if self._class_weights is not None:
            self.record.class_weights = address(self._class_weights)
        self.record.loss = codes.LOSSES.index(training.loss)
        self.record.l1 = training.l1
        self.record.l2 = training.l2

    def count_right_answers(self, threshold: float) -> None:
        self.record.classifies = True
        self.record.threshold = threshold

    def obey(self, stop: Stop) -> None:
        self.stop = stop
        self.record.stop = address(stop.flag)

    def clear(self) -> None:
        """Forget the last block, and any NaN that it left in the padding."""
        for buffer in self._buffers.values():
            buffer.fill(0)
        self.record.holds_all_rows = False

    def check(self, rows: Rows) -> Rows:
        if rows.x.shape[1] != self.inputs or (rows.y is not None and rows.y.shape[1] != self.outputs):
            raise ValueError(f"This network takes {self.inputs} inputs and has {self.outputs} outputs.")
        return rows

    def _evaluate(self, rows: Rows, outputs: Floats | None) -> float:
        place = None if outputs is None else address(outputs)
        loss = library.load().evaluate(address(self.record), address(rows.record), place, bool(place))
        self.stop.check()
        return loss

    def loss(self, rows: Rows) -> float:
        if self.check(rows).y is None:
            raise ValueError("A loss needs targets.")
        return self._evaluate(rows, None)

    def penalty(self) -> float:
        return library.load().penalty(address(self.record))

    def loss_and_outputs(self, rows: Rows) -> tuple[float, Floats]:
        """Both from one pass. The loss means nothing unless the rows have targets."""
        outputs = np.empty((len(self.check(rows).x), self.outputs), np.float32)
        return self._evaluate(rows, outputs), outputs

    def forward(self, x: Floats) -> Floats:
        return self.loss_and_outputs(Rows(x))[1]

    def activations(self, x: Floats) -> list[Floats]:
        """Every layer's output for one block of rows."""
        self._check_block(len(x))
        self.forward(x)
        return [self._read(layer, "output", len(x)) for layer in self._layers]

    def trace(self, rows: Rows, mode: Mode = Mode.EVALUATING) -> tuple[float, list[LayerTrace]]:
        """Forward and back without dropout: one block's data loss, and all that each layer held."""
        count = len(rows.x)
        self._check_block(count)
        if self.check(rows).y is None:
            raise ValueError("A gradient needs targets.")
        loss = library.load().differentiate(address(self.record), address(rows.record), mode)
        self.stop.check()
        traces = []
        for layer, tensors in zip(self._layers, self.parameters.layout.layers, strict=True):
            weights, biases, *norm = (
                self.parameters.views[tensor][Parameters.GRADIENT].copy()
                for tensor in (tensors.weight, tensors.bias, *tensors.norm[:2])
            )
            z, a, slope, delta = (
                self._read(layer, name, count) for name in ("z", "output", "slope", "delta")
            )
            traces.append(LayerTrace(z, a, slope, delta, weights, biases, norm))
        return loss, traces

    def dropped(self, seed: int, step: int) -> list[Array]:
        """Which of each layer's units the step left out, for the first row of its batch."""
        library.load().draw_dropout(address(self.record), seed, step)
        return [self._read(layer, "output", 1)[0] == 0 for layer in self._layers]

    def _check_block(self, rows: int) -> None:
        if self.plan.units_along_lanes or not 0 < rows <= self.plan.block:
            raise ValueError(f"Only 1 to {self.plan.block} rows, along the lanes, can be looked at.")

    def _read(self, layer: records.Layer, name: str, rows: int) -> Floats:
        buffer = self._buffers[getattr(layer, name)]
        padded = round_up(rows, self.parameters.lanes)
        values = layer.outputs if name == "output" else layer.units * layer.places
        return buffer[: values * padded].reshape(-1, padded)[:, :rows].copy().T
