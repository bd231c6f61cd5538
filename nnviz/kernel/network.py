"""A network as the kernel sees it. Every shape is checked here, since the kernel checks none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnviz.arrays import Floats
from nnviz.experiment import Layer, Training, choices
from nnviz.kernel import library, records
from nnviz.kernel.buffers import Parameters, Rows, Stop, address, carve, round_up
from nnviz.kernel.plan import Plan


class LayerTrace(NamedTuple):
    """What one layer held for each row, as (rows, units), and the gradient of its weights."""

    z: Floats
    a: Floats
    slope: Floats  # da/dz
    delta: Floats  # dloss/dz
    weight_gradient: Floats
    bias_gradient: Floats


class Network:
    """Buffers for one block of rows, over parameters that several networks may share."""

    def __init__(
        self, parameters: Parameters, layers: Sequence[Layer], plan: Plan, stop: Stop, keep_z: bool = False
    ) -> None:
        self.parameters = parameters
        self.plan = plan
        self.stop = stop
        self.inputs = parameters.shapes[0][0]
        self.outputs = parameters.shapes[-1][1]
        self._layers = (records.Layer * len(layers))()
        self.record = records.Network(
            layers=address(self._layers),
            depth=len(layers),
            output=address(self._layers[-1]),
            block=plan.block,
            units_along_lanes=plan.units_along_lanes,
            stop=address(stop.flag),
        )
        self._describe(layers)
        self._lay_out(keep_z)

    def _describe(self, layers: Sequence[Layer]) -> None:
        p = self.parameters
        for record, layer, shape, stride, offset in zip(
            self._layers, layers, p.shapes, p.strides, p.offsets, strict=True
        ):
            record.inputs, record.units = shape
            record.activation = choices.code(choices.ACTIVATIONS, layer.activation)
            record.bias = choices.code(choices.BIAS_MODES, layer.bias)
            record.dropout = layer.dropout
            record.stride = stride // p.lanes
            record.weights = p.address(p.VALUES, offset)
            record.gradient = p.address(p.GRADIENT, offset)

    def _lay_out(self, keep_z: bool) -> None:
        strides = self.parameters.strides
        block = self.plan.block
        padded = round_up(block, self.parameters.lanes)
        self._layers[0].x_stride = line = round_up(self.inputs, self.parameters.lanes)
        wanted = [
            (
                self._layers[0],
                "x",
                block * line if self.plan.units_along_lanes else (self.inputs + 1) * padded,
            ),
            (self.record, "y", self.outputs * padded),
            (self.record, "transposed", block * strides[-1] if self.plan.units_along_lanes else 1),
        ]
        for index, (layer, stride) in enumerate(zip(self._layers, strides, strict=True)):
            is_output = index == len(strides) - 1
            size = (
                block * stride
                if self.plan.units_along_lanes and not is_output
                else (layer.units + 1) * padded
            )
            wanted += [
                (layer, name, size) for name in ("a", "slope", "delta", "z")[: 3 + (keep_z or is_output)]
            ]
        self._buffers: dict[int, Floats] = {}  # by address
        for (record, name, _), buffer in zip(wanted, carve([size for *_, size in wanted]), strict=True):
            setattr(record, name, place := address(buffer))
            self._buffers[place] = buffer

        for below, layer, stride in zip(self._layers, self._layers[1:], strides, strict=False):
            layer.x = below.a
            layer.x_stride = stride
            below.z = below.z or below.a  # unless z is wanted, the activation overwrites it

    def set_objective(self, training: Training) -> None:
        self.record.loss = choices.code(choices.LOSSES, training.loss)
        self.record.l1 = training.l1
        self.record.l2 = training.l2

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
        return [self._read(layer, "a", len(x)) for layer in self._layers]

    def trace(self, rows: Rows) -> tuple[float, list[LayerTrace]]:
        """Forward and back without dropout: one block's data loss, and all that each layer held."""
        self._check_block(count := len(rows.x))
        if self.check(rows).y is None:
            raise ValueError("A gradient needs targets.")
        loss = library.load().differentiate(address(self.record), address(rows.record))
        self.stop.check()
        return loss, [
            LayerTrace._make(
                [*(self._read(layer, name, count) for name in ("z", "a", "slope", "delta")), *gradient]
            )
            for layer, gradient in zip(self._layers, self.parameters.layers(Parameters.GRADIENT), strict=True)
        ]

    def _check_block(self, rows: int) -> None:
        if self.plan.units_along_lanes or not 0 < rows <= self.plan.block:
            raise ValueError(f"Only 1 to {self.plan.block} rows, along the lanes, can be looked at.")

    def _read(self, layer: records.Layer, name: str, rows: int) -> Floats:
        buffer = self._buffers[getattr(layer, name)]
        padded = round_up(rows, self.parameters.lanes)
        return buffer[: layer.units * padded].reshape(-1, padded)[:, :rows].copy().T
