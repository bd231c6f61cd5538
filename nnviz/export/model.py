"""Everything that an export needs to know about a trained network."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles, Floats, spread
from nnviz.data.encoding import Encoder
from nnviz.data.examples import DATE
from nnviz.data.features import values_of
from nnviz.experiment import Experiment, Layer, choices
from nnviz.experiment.layout import LayerLayout
from nnviz.experiment.sections import CONV_KEYS
from nnviz.training.run import Run

BLUR = 1e-4  # of a column's spread: the most that float32 may lose
_ABOUT_CONVOLUTIONS = (
    "A picture is `image_shape`, flattened in (channel, row, column) order, and so are a layer's maps.",
    "A `conv` layer takes each window of `size` by `size`, so flattened, as its a. With `same` padding, "
    "the picture has a border of zeros. After the activation, `pool` takes 2 by 2 squares, with stride 2.",
)


class Trained(NamedTuple):
    """One layer."""

    design: Layer
    weights: Floats  # (inputs, units)
    biases: Floats  # one for each unit, whatever the bias mode
    norm: dict[str, Floats]  # the gain, the shift and any running statistics, by their roles
    layout: LayerLayout
    reshape: str  # what must come before it: "unflatten", "flatten" or nothing

    @property
    def inputs(self) -> int:
        return len(self.weights)

    @property
    def units(self) -> int:
        return self.design.units

    @property
    def filters(self) -> Floats:
        """A convolution's weights, as (filters, channels, size, size)."""
        return self.weights.T.reshape(self.units, *self.layout.weight.window)

    @property
    def parts(self) -> list[str]:
        """What it does before any skip, in order. The macros in resources/exports/layers spell each."""
        parts = [self.design.kind]
        if self.norm:
            parts.append(f"{self.design.norm}_norm")
        if self.design.activation != "linear":
            parts.append(self.design.activation)
        if self.design.pool != "none":
            parts.append(f"{self.design.pool}_pool")
        if self.design.dropout:
            parts.append("dropout")
        return parts


@dataclass(frozen=True)
class Model:
    experiment: Experiment
    step: int
    encoder: Encoder
    layers: list[Trained]
    sample_inputs: Doubles
    sample_outputs: Array
    takes_doubles: bool  # float32 would blur the inputs, as it does timestamps

    @classmethod
    def of(cls, run: Run) -> Model:
        parameters = run.parameters
        layers = []
        has_maps = False
        for design, tensors in zip(run.experiment.layers, run.layout.layers, strict=True):
            weights, biases = (
                parameters[each.span].reshape(each.shape) for each in (tensors.weight, tensors.bias)
            )
            norm: dict[str, Floats] = {each.role: parameters[each.span] for each in tensors.norm}
            reshape = "" if design.is_conv == has_maps else "flatten" if has_maps else "unflatten"
            has_maps = design.is_conv
            layers.append(Trained(design, weights, biases, norm, tensors, reshape))
        x = _samples(run)
        return cls(
            run.experiment, run.step, run.dataset.encoder, layers, x, run.answer(x), _blurs_inputs(run)
        )

    @property
    def input_names(self) -> list[str]:
        return [column.name for column in self.encoder.inputs]

    @property
    def categories(self) -> dict[int, list[str]]:
        """Each text input's categories, by the input's position."""
        columns = enumerate(self.encoder.inputs)
        return {index: list(column.categories) for index, column in columns if column.categories}

    @property
    def has_features(self) -> bool:
        return self.encoder.has_features

    @property
    def feature_columns(self) -> list[int]:
        """The raw column that each feature comes from."""
        return [term.column for term in self.encoder.terms]

    @property
    def scales_inputs(self) -> bool:
        return not self.encoder.input_scaling.is_identity

    @property
    def scales_outputs(self) -> bool:
        return not self.encoder.target_scaling.is_identity

    @property
    def gives_doubles(self) -> bool:
        mean, scale = self.encoder.target_scaling
        return bool((np.abs(mean) * np.finfo(np.float32).eps > BLUR * scale).any())

    @property
    def fills_blanks(self) -> bool:
        return self.encoder.filling is not None

    @property
    def has_dates(self) -> bool:
        return any(column.unit == DATE for column in self.encoder.inputs)

    @property
    def scaling(self) -> dict[str, Doubles]:
        """The standardizing in use: (features - input_mean) / input_scale, and the reverse for outputs.

        Before that, each blank input takes its place in input_fill.
        """
        arrays = {}
        if self.encoder.filling is not None:
            arrays["input_fill"] = self.encoder.filling
        if self.scales_inputs:
            arrays["input_mean"] = self.encoder.input_scaling.mean
            arrays["input_scale"] = self.encoder.input_scaling.scale
        if self.scales_outputs:
            arrays["output_mean"] = self.encoder.target_scaling.mean
            arrays["output_scale"] = self.encoder.target_scaling.scale
        return arrays

    @property
    def activations(self) -> list[str]:
        """One for each layer."""
        return [layer.design.activation for layer in self.layers]

    @property
    def parts(self) -> set[str]:
        """Every kind that some layer has."""
        skips = {"skip" for layer in self.layers if layer.design.residual}
        return skips.union(*(layer.parts for layer in self.layers))

    @property
    def has_norms(self) -> bool:
        return any(layer.norm for layer in self.layers)

    @property
    def is_plain(self) -> bool:
        """Whether each layer is just activation(a @ W + b)."""
        is_dense = all(layer.design.kind == "dense" for layer in self.layers)
        return is_dense and not (self.has_norms or "skip" in self.parts)

    def modules(self) -> Iterator[tuple[str, Trained, str]]:
        """Each part under its name in the PyTorch script, where a skip holds its layer's parts inside it."""
        position = 0
        for layer in self.layers:
            position += bool(layer.reshape)
            for index, part in enumerate(layer.parts):
                yield f"{position}.{index}" if layer.design.residual else str(position + index), layer, part
            position += 1 if layer.design.residual else len(layer.parts)

    @property
    def frozen_modules(self) -> list[str]:
        return [name for name, layer, _ in self.modules() if layer.design.frozen]

    @property
    def has_shared_bias(self) -> bool:
        return any(layer.design.bias_mode == "shared" for layer in self.layers)

    @property
    def widest(self) -> int:
        """The most numbers that any layer takes or gives."""
        return max(
            math.prod(shape)
            for each in self.layers
            for shape in (each.layout.input_shape, each.layout.map_shape)
        )

    @property
    def loss_takes_logits(self) -> bool:
        return self.experiment.training.loss in choices.REQUIRED_OUTPUT

    def description(self) -> dict[str, Any]:
        """All but the weights, as plain values."""
        encoder = self.encoder
        has_threshold = bool(encoder.classes) and encoder.units == 1
        return {
            "format": "nnviz network",
            "version": 1,
            "title": self.experiment.title,
            "step": self.step,
            "how": [
                "x holds one number for each of `inputs`; for a text input, its position in `categories`, "
                "or -1 for one that is not there. A date is days since 1970-01-01.",
                "If there is an `input_fill`, a missing x[column] (NaN) becomes input_fill[column].",
                "Each of `features` is: value, x[column]; sine, sin(x[column]); "
                "product, x[column] * x[other]; or equals, 1 if x[column] == other and else 0.",
                "a = (features - input_mean) / input_scale",
                "For each layer, a = activation(a @ W + b). Activations are PyTorch's, with its defaults.",
                "With a `norm`, z = a @ W + b becomes gain * (z - mean) / sqrt(variance + 1e-5) + shift. "
                "For batch, those are running_mean and running_var; for layer, they are over the row's z.",
                *(_ABOUT_CONVOLUTIONS if "conv" in self.parts else ()),
                "A `residual` layer adds its input to its result.",
                "outputs = a * output_scale + output_mean",
                "The class is the largest output's, or for one output the second if it is above `threshold`.",
            ],
            "layout": "W is (inputs, units), and b has one value for each unit",
            "inputs": [
                {**column._asdict(), "categories": list(column.categories)} for column in encoder.inputs
            ],
            "image_shape": encoder.image_shape,
            "input_fill": None if encoder.filling is None else encoder.filling.tolist(),
            "features": [term._asdict() for term in encoder.terms],
            "input_mean": encoder.input_scaling.mean.tolist(),
            "input_scale": encoder.input_scaling.scale.tolist(),
            "targets": list(encoder.targets),
            "classes": list(encoder.classes),
            "threshold": encoder.threshold if has_threshold else None,
            "output_mean": encoder.target_scaling.mean.tolist(),
            "output_scale": encoder.target_scaling.scale.tolist(),
            "layers": [
                {
                    "inputs": layer.inputs,
                    "units": layer.units,
                    "activation": layer.design.activation,
                    "bias": layer.design.bias_mode,
                    "norm": layer.design.norm,
                    "residual": layer.design.residual,
                    **layer.design.model_dump(
                        include={"kind", *CONV_KEYS} if layer.design.is_conv else {"kind"}
                    ),
                }
                for layer in self.layers
            ],
        }


def _blurs_inputs(run: Run) -> bool:
    """Found by preparing some rows in float32, as ONNX and C otherwise would."""
    encoder = run.dataset.encoder
    x = run.dataset.x[spread(len(run.dataset.x), 2000)]
    mean, scale = (part.astype(np.float32) for part in encoder.input_scaling)
    exact = encoder.encode_inputs(x)
    with np.errstate(all="ignore"):
        blurred = (values_of(encoder.terms, x.astype(np.float32)) - mean) / scale
    return not np.allclose(blurred, exact, rtol=BLUR, atol=BLUR)


def _samples(run: Run) -> Doubles:
    """A few inputs to try the export on. They are made up, so that a shared script gives no rows away."""
    x = run.dataset.examples.x if run.dataset.is_empty else run.dataset.x
    if run.experiment.data.source and len(x) <= 8:  # a tiny built-in set, such as XOR, is no secret
        return x

    if run.dataset.examples.image_shape:
        x = x[spread(len(x), 2000)]

    # Four levels, from one deviation below the mean to one above. Each column starts at a different one.
    rows = np.arange(4)
    columns = np.arange(x.shape[1])
    levels = (rows[:, None] + columns) % 4
    shifts = levels / 1.5 - 1
    deviation = x.std(axis=0)
    samples = x.mean(axis=0) + shifts * deviation

    # Round to the deviation's second digit, so that the numbers are short.
    unit = 10.0 ** (np.floor(np.log10(np.where(deviation > 1e-30, deviation, 1))) - 1)
    samples = np.round(samples / unit) * unit

    for index, column in enumerate(run.dataset.encoder.inputs):
        if column.categories:
            samples[:, index] = rows % len(column.categories)

    samples = np.clip(samples, -3e38, 3e38)  # the range of float32
    # Twelve digits turn 0.30000000000000004 back into 0.3.
    return np.array([[float(f"{value:.12g}") for value in row] for row in samples])
