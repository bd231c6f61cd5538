"""Which parameters a network has, and where each lies when they are packed into one flat array."""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

from nnviz.errors import Error
from nnviz.experiment.sections import Layer

Role = Literal["weight", "bias", "gain", "shift", "running_mean", "running_var"]
Shape = tuple[int, ...]

NORM_EPSILON = 1e-5
NORM_MOMENTUM = 0.1
_NORM_ROLES: dict[str, tuple[Role, ...]] = {
    "none": (),
    "layer": ("gain", "shift"),
    "batch": ("gain", "shift", "running_mean", "running_var"),
}


class Tensor(NamedTuple):
    layer: int
    role: Role
    shape: Shape  # (inputs, units) for weights, and (units,) for the others
    start: int
    free: int  # how many of its values can be chosen: a shared bias has one, and an absent bias none
    window: Shape = ()  # a filter's inputs, as (channels, size, size)

    @property
    def name(self) -> str:
        return f"layers.{self.layer}.{self.role}"

    @property
    def is_learnt(self) -> bool:
        """By the optimizer. Running statistics only follow the batches."""
        return not self.role.startswith("running")

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.size)


class LayerLayout(NamedTuple):
    """One layer's tensors and shapes."""

    inputs: int  # of one unit, at one place
    units: int
    weight: Tensor
    bias: Tensor
    norm: tuple[Tensor, ...]  # the gain and the shift, and then for batch norm the running mean and variance
    input_shape: Shape
    map_shape: Shape  # (filters, height, width), or (units,) for a dense layer
    output_shape: Shape  # after pooling
    border: int

    @property
    def is_conv(self) -> bool:
        return len(self.map_shape) > 1

    @property
    def places(self) -> int:
        return math.prod(self.map_shape[1:])

    @property
    def outputs(self) -> int:
        return math.prod(self.output_shape)

    @property
    def framed_shape(self) -> Shape:
        """Of a convolution's input with its border, and with a channel for the biases."""
        channels, *sides = self.input_shape
        return channels + 1, *(side + 2 * self.border for side in sides)

    @property
    def size(self) -> int:
        return self.weight.size + self.bias.size


class Place(NamedTuple):
    """One parameter: a unit's weight for one of its inputs, or its bias."""

    layer: int
    role: Literal["weight", "bias"]
    unit: int
    input: int = 0


def shape_text(shape: Shape) -> str:
    return " × ".join(map(str, shape))


def _shapes(index: int, design: Layer, given: Shape) -> tuple[Shape, Shape]:
    """Of the layer's maps, and of its output."""
    if not design.is_conv:
        return (design.units,), (design.units,)
    if len(given) == 1:
        raise Error(
            f"layers.{index}.kind: a convolution needs pictures. For a table of pixels, set data.shape."
        )
    sides = [side + 2 * design.border - design.size + 1 for side in given[1:]]
    if min(sides) < 1:
        raise Error(
            f"layers.{index}.size: a filter of {design.size} × {design.size} does not fit in "
            f"layer {index + 1}'s input, maps of "
            f"{shape_text(given[1:])}. Pad them, or pool less."
        )
    pooled = sides if design.pool == "none" else [side // 2 for side in sides]
    if min(pooled) < 1:
        raise Error(f"layers.{index}.pool: layer {index + 1}'s maps are only {shape_text(tuple(sides))}.")
    return (design.units, *sides), (design.units, *pooled)


class Layout:
    """Made by `layout_of`, and never changed."""

    def __init__(self, designs: tuple[Layer, ...], input_shape: Shape) -> None:
        self.inputs = math.prod(input_shape)  # a dense layer sees an image as one long row
        self.outputs = designs[-1].units
        self.layers: list[LayerLayout] = []
        self.tensors: list[Tensor] = []
        self.size = 0
        shape = input_shape
        for index, design in enumerate(designs):
            units = design.units
            map_shape, output_shape = _shapes(index, design, shape)
            if not design.is_conv:
                shape = (math.prod(shape),)
            window = (shape[0], design.size, design.size) if design.is_conv else ()
            inputs = math.prod(window or shape)
            free_biases = {"per_unit": units, "shared": 1, "none": 0}[design.bias_mode]
            weight = self._add(index, "weight", (inputs, units), inputs * units, window)
            bias = self._add(index, "bias", (units,), free_biases)
            norm = tuple(self._add(index, role, (units,), units) for role in _NORM_ROLES[design.norm])
            self.layers.append(
                LayerLayout(inputs, units, weight, bias, norm, shape, map_shape, output_shape, design.border)
            )
            if design.residual and shape != output_shape:
                raise Error(
                    f"layers.{index}.residual: a skip adds the layer's input to its result, but it has "
                    f"{shape_text(shape)} inputs and {shape_text(output_shape)} units."
                )
            shape = output_shape
        self.parameter_count = sum(tensor.free for tensor in self.tensors if tensor.is_learnt)
        self.has_batch_norm = any(design.norm == "batch" for design in designs)
        self.has_conv = designs[0].is_conv
        self.is_plain = not any(
            design.norm != "none" or design.residual or design.kind != "dense" for design in designs
        )
        self.values = sum(layer.units * layer.places for layer in self.layers)  # for one row
        self.work = self.size + sum(layer.size * (layer.places - 1) for layer in self.layers)  # multiply-adds

    def _add(self, layer: int, role: Role, shape: Shape, free: int, window: Shape = ()) -> Tensor:
        tensor = Tensor(layer, role, shape, self.size, free, window)
        self.tensors.append(tensor)
        self.size += tensor.size
        return tensor

    def positions(self, place: Place) -> range:
        """Where the parameter is packed. A shared bias has a copy for each unit.

        The range is empty if this network has no such parameter.
        """
        if not 0 <= place.layer < len(self.layers):
            return range(0)
        layer = self.layers[place.layer]
        tensor = layer.weight if place.role == "weight" else layer.bias
        if not (tensor.free and 0 <= place.unit < layer.units and 0 <= place.input < layer.inputs):
            return range(0)
        if tensor.free < tensor.size:
            return range(tensor.start, tensor.start + tensor.size)
        row = place.input if place.role == "weight" else 0
        position = tensor.start + row * layer.units + place.unit
        return range(position, position + 1)


@lru_cache(maxsize=256)
def layout_of(designs: tuple[Layer, ...], input_shape: Shape) -> Layout:
    return Layout(designs, input_shape)
