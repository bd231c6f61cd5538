"""One table for each kind of choice. Menus, validation, the kernel and the tests all read these.

A choice's position in its table is the code by which the kernel knows it.
"""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Choice:
    label: str
    formula: str
    summary: str


Table = dict[str, Choice]


ACTIVATIONS: Table = {
    "linear": Choice("Linear", "z", "Passes its input on unchanged."),
    "relu": Choice("ReLU", "max(z, 0)", "Builds curves from straight pieces; a unit stuck below 0 is dead."),
    "leaky_relu": Choice("Leaky ReLU", "max(z, 0.01z)", "A ReLU whose small left slope keeps it alive."),
    "elu": Choice("ELU", "z if z > 0, else eᶻ − 1", "A ReLU that levels off smoothly at −1."),
    "gelu": Choice("GELU", "z Φ(z)", "A smooth ReLU, the usual choice in transformers."),
    "silu": Choice("SiLU", "z σ(z)", "A smooth ReLU with a slight dip below 0."),
    "softplus": Choice("Softplus", "ln(1 + eᶻ)", "A smooth ReLU that is always positive."),
    "sigmoid": Choice("Sigmoid", "1 / (1 + e⁻ᶻ)", "Squashes into 0 to 1, like a probability."),
    "tanh": Choice("Tanh", "tanh z", "Squashes into −1 to 1."),
    "sine": Choice("Sine", "sin z", "Repeats for ever, which suits waves."),
    "softmax": Choice("Softmax", "eᶻ / Σ eᶻ", "Turns the outputs into probabilities that add up to 1."),
}

# Each activation's derivative, as it is written out for a class.
SLOPES = {
    "linear": "1",
    "relu": "1 if z > 0, else 0",
    "leaky_relu": "1 if z > 0, else 0.01",
    "elu": "1 if z > 0, else eᶻ",
    "gelu": "Φ(z) + z φ(z)",
    "silu": "σ(z) (1 + z (1 − σ(z)))",
    "softplus": "σ(z)",
    "sigmoid": "a (1 − a)",
    "tanh": "1 − a²",
    "sine": "cos z",
}

# What an activation can put out, where that is not every number.
RANGES = {
    "relu": (0.0, float("inf")),
    "elu": (-1.0, float("inf")),
    "gelu": (-0.17, float("inf")),
    "silu": (-0.28, float("inf")),
    "softplus": (0.0, float("inf")),
    "sigmoid": (0.0, 1.0),
    "tanh": (-1.0, 1.0),
    "sine": (-1.0, 1.0),
    "softmax": (0.0, 1.0),
}

# These pass about half of their input's variance, which He's initializer makes up for.
RECTIFIERS = ("relu", "leaky_relu", "elu", "gelu", "silu", "softplus")

LOSSES: Table = {
    "mse": Choice("Squared error", "mean (ŷ − y)²", "Punishes large misses most."),
    "mae": Choice("Absolute error", "mean |ŷ − y|", "Gives an outlier no more pull than any other point."),
    "huber": Choice(
        "Huber", "mean ½e² if |e| < 1, else |e| − ½", "Squared error for small misses, absolute for large."
    ),
    "hinge": Choice("Hinge", "mean max(0, 1 − yŷ)", "Wants each answer on the right side, with a margin."),
    "binary_cross_entropy": Choice(
        "Binary cross-entropy",
        "mean −y ln ŷ − (1 − y) ln(1 − ŷ)",
        "For yes-or-no answers from a sigmoid output.",
    ),
    "cross_entropy": Choice("Cross-entropy", "mean −Σ y ln ŷ", "For one of several classes from a softmax."),
}

# Each loss's derivative for one output: by that output, or by z for those that start from the logits.
LOSS_SLOPES = {
    "mse": "2 (ŷ − y)",
    "mae": "sign(ŷ − y)",
    "huber": "(ŷ − y, kept within ±1)",
    "hinge": "(−y if yŷ < 1, else 0)",
    "binary_cross_entropy": "(ŷ − y)",
    "cross_entropy": "(ŷ − y)",
}

# These losses start from the logits, so each belongs to one output activation.
REQUIRED_OUTPUT = {"binary_cross_entropy": "sigmoid", "cross_entropy": "softmax"}

OPTIMIZERS: Table = {
    "sgd": Choice("SGD", "w ← w − ηg", "Steps straight downhill."),
    "momentum": Choice("Momentum", "v ← μv + g;  w ← w − ηv", "Gathers speed, like a rolling ball."),
    "nesterov": Choice("Nesterov", "v ← μv + g;  w ← w − η(g + μv)", "Momentum that looks a step ahead."),
    "adagrad": Choice("Adagrad", "s ← s + g²;  w ← w − ηg / √s", "Slows the weights that have moved most."),
    "rmsprop": Choice("RMSprop", "s ← αs + (1 − α)g²;  w ← w − ηg / √s", "Adagrad with a fading memory."),
    "adadelta": Choice(
        "Adadelta", "w ← w − ηg √(mean Δw² / mean g²)", "Sizes each step by earlier ones; try a rate of 1."
    ),
    "adam": Choice("Adam", "w ← w − η m̂ / √v̂", "Momentum plus a step size for each weight: a safe start."),
    "adamw": Choice("AdamW", "w ← w − ηλw − η m̂ / √v̂", "Adam that also shrinks every weight a little."),
}

# A rate that suits each optimizer on most small networks.
USUAL_RATES = {
    "sgd": 0.05,
    "momentum": 0.01,
    "nesterov": 0.01,
    "adagrad": 0.03,
    "rmsprop": 0.002,
    "adadelta": 1.0,
    "adam": 0.003,
    "adamw": 0.003,
}

# Each optimizer's own constants, with PyTorch's names and defaults.
CONSTANTS: dict[str, dict[str, Any]] = {
    "sgd": {},
    "momentum": {"momentum": 0.9, "dampening": 0.0},
    "nesterov": {"momentum": 0.9},
    "adagrad": {"eps": 1e-10, "lr_decay": 0.0, "initial_accumulator_value": 0.0},
    "rmsprop": {"alpha": 0.99, "eps": 1e-8, "momentum": 0.0},
    "adadelta": {"rho": 0.9, "eps": 1e-6},
    "adam": {"betas": (0.9, 0.999), "eps": 1e-8},
    "adamw": {"betas": (0.9, 0.999), "eps": 1e-8, "weight_decay": 0.01},
}

SCHEDULES: Table = {
    "constant": Choice("Constant", "η", "The rate never changes."),
    "exponential": Choice("Exponential", "η × factor^(t / every)", "The rate shrinks by a fixed factor."),
    "cosine": Choice("Cosine", "η × (1 + cos(πt / period)) / 2", "The rate glides to 0 over one period."),
}

INITIALIZERS: Table = {
    "auto": Choice("Automatic", "He or Glorot", "He for ReLU and its kin, Glorot for the rest."),
    "he": Choice("He", "N(0, 2 / inputs)", "Keeps the signal's size steady through ReLU layers."),
    "glorot": Choice("Glorot", "U(±√(6 / (inputs + units)))", "Keeps it steady through tanh layers."),
    "lecun": Choice("LeCun", "N(0, 1 / inputs)", "Keeps it steady through linear layers."),
    "normal": Choice("Normal", "N(0, 1)", "Ignores the layer's size, so deep networks start far too loud."),
    "uniform": Choice("Uniform", "U(−0.5, 0.5)", "What TensorFlow Playground uses."),
    "zeros": Choice("Zeros", "0", "Every unit starts the same, and so stays the same."),
}

BIAS_MODES: Table = {
    "per_unit": Choice("One per unit", "xW + b", "Each unit shifts on its own."),
    "shared": Choice("Shared", "xW + b·1", "One number shifts the whole layer."),
    "none": Choice("None", "xW", "Every unit's boundary passes through the origin."),
}

NORMS: Table = {
    "none": Choice("None", "z", "The sums go to the activation as they are."),
    "batch": Choice(
        "Batch norm",
        "gain (z − mean) / deviation + shift",
        "Rescales each unit's sum over the rows of the batch.",
    ),
    "layer": Choice(
        "Layer norm",
        "gain (z − mean) / deviation + shift",
        "Rescales each row's sums over the layer's units.",
    ),
}

KINDS: Table = {
    "dense": Choice("Dense", "xW + b", "Each unit has a weight for every input."),
    "conv": Choice("Convolution", "window × W + b", "Each filter slides over the picture, and makes a map."),
}

FILTER_SIZES = (1, 3, 5, 7)

PADDINGS: Table = {
    "same": Choice("Same size", "n → n", "A border of zeros keeps the map as large as the picture."),
    "valid": Choice("None", "n → n − size + 1", "The filter stays inside the picture."),
}

POOLS: Table = {
    "none": Choice("None", "n → n", "The maps keep their size."),
    "max": Choice("Max", "n → n / 2", "Each 2 × 2 square gives its largest value."),
    "average": Choice("Average", "n → n / 2", "Each 2 × 2 square gives its average."),
}

FEATURES: Table = {
    "x": Choice("x", "x", "The first input."),
    "y": Choice("y", "y", "The second input."),
    "x^2": Choice("x²", "x²", "The first input, squared."),
    "y^2": Choice("y²", "y²", "The second input, squared."),
    "x*y": Choice("xy", "x × y", "The product of the two inputs."),
    "sin(x)": Choice("sin x", "sin x", "The sine of the first input."),
    "sin(y)": Choice("sin y", "sin y", "The sine of the second input."),
}

TASKS = ("regression", "classification", "reconstruction")
# What a scene's first Play can start as well.
RACES = {
    "optimizers": "Races the optimizers",
    "activations": "Races the activations",
    "values": "Races the values of the sweep's first setting",
    "seeds": "Tries 100 seeds",
    "sweep": "Runs the sweep",
}

# What a recipe's [view] section can name.
PAGES = ("loss", "layers", "step_through", "seeds", "compare", "sweep", "landscape")
VIEWS = ("network", "output", *PAGES)
USUAL_CONTROLS = ("play", "step", "reset", "seed", "learning_rate")
PANELS = ("network", "output", "page")
SHEETS = ("fit", "filters", "map", "inputs", "errors")
PLOTS = (
    "loss",
    "layers",
    "compare",
    "seeds",
    "fits",
    "sweep",
    "landscape",
)  # on the pages; "fits" is the seeds' second
TOOLS = ("point", "spray", "erase")
FOLDS = ("data", "training")
CONTROLS = (
    *("play", "step", "reset", "speed", "instant", "seed"),
    *("data", "samples", "noise", "test_fraction", "features", "draw", "test_points", "hard_boundaries"),
    *("validation_fraction", "label_noise"),
    *("layers", "units", "activation", "weights"),
    *("loss", "optimizer", "learning_rate", "batch_size", "penalty", "balance", "schedule", "steps"),
)
