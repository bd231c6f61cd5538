"""Everything that an export needs to know about a trained network."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles, Floats
from nnviz.data.encoding import Encoder
from nnviz.experiment import Experiment, Layer
from nnviz.training.run import Run


class Dense(NamedTuple):
    design: Layer
    weights: Floats  # (inputs, units)
    biases: Floats  # one for each unit, whatever the bias mode


@dataclass(frozen=True)
class Model:
    experiment: Experiment
    step: int
    encoder: Encoder
    layers: list[Dense]
    sample_inputs: Doubles
    sample_outputs: Array

    @classmethod
    def of(cls, run: Run) -> "Model":
        layers = [
            Dense(design, *pair) for design, pair in zip(run.experiment.layers, run.weights, strict=True)
        ]
        x = _samples(run)
        return cls(run.experiment, run.step, run.dataset.encoder, layers, x, run.predict(x))

    @property
    def has_features(self) -> bool:
        """Whether the first layer's inputs are anything but the raw columns, in order."""
        plain = [("value", column) for column in range(len(self.encoder.inputs))]
        return [(term.kind, term.column) for term in self.encoder.terms] != plain

    @property
    def scaling(self) -> dict[str, Doubles]:
        """The standardizing in use: (features - input_mean) / input_scale, and the reverse for outputs."""
        both = {"input": self.encoder.input_scaling, "output": self.encoder.target_scaling}
        return {
            f"{side}_{part}": values
            for side, scaling in both.items()
            if not scaling.is_identity
            for part, values in scaling._asdict().items()
        }

    def description(self) -> dict[str, Any]:
        """All but the weights, as plain values."""
        encoder = self.encoder
        return {
            "format": "nnviz network",
            "version": 1,
            "title": self.experiment.title,
            "step": self.step,
            "how": [
                "x holds one number for each of `inputs`; for a text input, its position in `categories`.",
                "Each of `features` is: value, x[column]; sine, sin(x[column]); "
                "product, x[column] * x[other]; or equals, 1 if x[column] == other and else 0.",
                "a = (features - input_mean) / input_scale",
                "For each layer, a = activation(a @ W + b). Activations are PyTorch's, with its defaults.",
                "outputs = a * output_scale + output_mean",
                "The class is the largest output's, or for one output the second if it is above `threshold`.",
            ],
            "layout": "W is (inputs, units), and b has one value for each unit",
            "inputs": [{"name": name, "categories": list(categories)} for name, categories in encoder.inputs],
            "features": [term._asdict() for term in encoder.terms],
            "input_mean": encoder.input_scaling.mean.tolist(),
            "input_scale": encoder.input_scaling.scale.tolist(),
            "targets": list(encoder.targets),
            "classes": list(encoder.classes),
            "threshold": encoder.threshold if encoder.classes and encoder.units == 1 else None,
            "output_mean": encoder.target_scaling.mean.tolist(),
            "output_scale": encoder.target_scaling.scale.tolist(),
            "layers": [
                {
                    "inputs": len(w),
                    "units": design.units,
                    "activation": design.activation,
                    "bias": design.bias,
                }
                for design, w, _ in self.layers
            ],
        }


def _samples(run: Run) -> Doubles:
    """A few inputs to try the export on. They are made up, so that a shared script gives no rows away."""
    x = run.dataset.x
    if run.experiment.data.source and len(x) <= 8:
        return x
    centre = x.mean(axis=0)
    deviation = x.std(axis=0)
    shifts = (np.arange(4)[:, None] + np.arange(x.shape[1])) % 4 / 1.5 - 1
    unit = 10.0 ** (np.floor(np.log10(np.where(deviation > 1e-30, deviation, 1))) - 1)
    samples = np.round((centre + shifts * deviation) / unit) * unit
    for index, (_, categories) in enumerate(run.dataset.encoder.inputs):
        if categories:
            samples[:, index] = np.arange(4) % len(categories)
    return np.array([[float(f"{value:.12g}") for value in row] for row in np.clip(samples, -3e38, 3e38)])
