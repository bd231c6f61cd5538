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
    """One layer's tensors."""

    inputs: int
    units: int
    weight: Tensor
    bias: Tensor
    norm: tuple[Tensor, ...]  # the gain and the shift, and then for batch norm the running mean and variance

    @property
    def size(self) -> int:
        return self.weight.size + self.bias.size


class Place(NamedTuple):
    """One parameter: a unit's weight for one of its inputs, or its bias."""

    layer: int
    role: Literal["weight", "bias"]
    unit: int
    input: int = 0


class Layout:
    """Made by `layout_of`, and never changed."""

    def __init__(self, designs: tuple[Layer, ...], input_shape: Shape) -> None:
        self.inputs = math.prod(input_shape)  # a dense layer sees an image as one long row
        self.outputs = designs[-1].units
        self.layers: list[LayerLayout] = []
        self.tensors: list[Tensor] = []
        self.size = 0
        inputs = self.inputs
        for index, design in enumerate(designs):
            units = design.units
            free_biases = {"per_unit": units, "shared": 1, "none": 0}[design.bias_mode]
            weight = self._add(index, "weight", (inputs, units), inputs * units)
            bias = self._add(index, "bias", (units,), free_biases)
            norm = tuple(self._add(index, role, (units,), units) for role in _NORM_ROLES[design.norm])
            self.layers.append(LayerLayout(inputs, units, weight, bias, norm))
            if design.residual and inputs != units:
                raise Error(
                    f"layers.{index}.residual: a skip adds the layer's input to its result, "
                    f"but it has {inputs} inputs and {units} units."
                )
            inputs = units
        self.parameter_count = sum(tensor.free for tensor in self.tensors if tensor.is_learnt)
        self.has_batch_norm = any(design.norm == "batch" for design in designs)
        self.is_plain = not any(design.norm != "none" or design.residual for design in designs)
        self.units = sum(layer.units for layer in self.layers)

    def _add(self, layer: int, role: Role, shape: Shape, free: int) -> Tensor:
        tensor = Tensor(layer, role, shape, self.size, free)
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
