"""The parts that the three Python scripts share. Users' text only ever goes in through `repr`."""

import textwrap
from collections.abc import Iterable

from nnviz.arrays import Array
from nnviz.export.model import Model

_FEATURES = {
    "value": "x[:, {0}]",
    "sine": "{lib}.sin(x[:, {0}])",
    "product": "x[:, {0}] * x[:, {1}]",
    "equals": "x[:, {0}] == {1}",
}


def assemble(*parts: str) -> bytes:
    return ("\n\n\n".join(part.strip("\n") for part in parts if part) + "\n").encode()


def block(lines: Iterable[str], depth: int = 1) -> str:
    return textwrap.indent("\n".join(line for line in lines if line), "    " * depth)


def opening(model: Model, what: str, imports: str) -> str:
    encoder = model.encoder
    constants = {
        "TITLE": model.experiment.title,
        "INPUTS": [column.name for column in encoder.inputs],
        "CATEGORIES": {index: list(c.categories) for index, c in enumerate(encoder.inputs) if c.categories},
        "CLASSES": list(encoder.classes),
        "OUTPUTS": list(encoder.output_names),
        **{name.upper(): values.tolist() for name, values in model.scaling.items()},
    }
    return (
        f'"""A network trained in nnviz for {model.step:,} steps, {what}.\n\n'
        "predict(x) takes rows of INPUTS in the data's own units, and returns a column for each of OUTPUTS.\n"
        'Run this file to compare a few predictions with those of nnviz.\n"""\n\n'
        f"{imports}\n\n" + "\n".join(f"{name} = {value!r}" for name, value in constants.items() if value)
    )


def as_table(model: Model) -> str:
    lines = ["x = np.array(x, dtype=np.float64)", "return x.reshape(len(x), len(INPUTS))"]
    if any(column.categories for column in model.encoder.inputs):
        lines = [
            "x = np.array(x, dtype=object).reshape(len(x), len(INPUTS))",
            "for column, names in CATEGORIES.items():  # a category is its text, or its position",
            "    x[:, column] = [names.index(v) if v in names else float(v) for v in x[:, column]]",
            "return x.astype(np.float64)",
        ]
    return f'def as_table(x):\n    """The raw inputs as rows of numbers."""\n{block(lines)}'


def features(model: Model, library: str) -> list[str]:
    """The statements that turn the raw x into the features."""
    if not model.has_features:
        return []
    terms = [
        _FEATURES[term.kind].format(term.column, term.other, lib=library) for term in model.encoder.terms
    ]
    return [f"x = {library}.column_stack([", *(f"    {term}," for term in terms), "])"]


def prepare(model: Model) -> str:
    lines = ["x = as_table(x)", *features(model, "np")]
    lines += ["x = (x - INPUT_MEAN) / INPUT_SCALE"] if "input_mean" in model.scaling else []
    lines += ["return x.astype(np.float32)"]
    return f'def prepare(x):\n    """What the first layer sees."""\n{block(lines)}'


def unscaled(model: Model, outputs: str) -> str:
    return f"{outputs} * OUTPUT_SCALE + OUTPUT_MEAN" if "output_mean" in model.scaling else outputs


def targets(model: Model) -> str:
    encoder = model.encoder
    lines = ["y = np.array(y, dtype=np.float64).reshape(len(y), len(OUTPUTS))"]
    lines += ["y = (y - OUTPUT_MEAN) / OUTPUT_SCALE"] if "output_mean" in model.scaling else []
    if encoder.classes:
        lines = [
            'labels = [v if isinstance(v, str) else f"{v:.15g}" for v in np.ravel(y).tolist()]',
            "position = np.array([[CLASSES.index(label)] for label in labels])",
            f"y = np.where(position == {'np.arange(len(CLASSES))' if encoder.units > 1 else 1}, "
            f"1, {encoder.negative:.0f})",
        ]
    lines += ["return y.astype(np.float32)"]
    return f'def as_targets(y):\n    """What the output layer should give."""\n{block(lines)}'


def batches(model: Model) -> str:
    training = model.experiment.training
    order = "np.random.permutation(rows)" if training.shuffle else "np.arange(rows)"
    size = training.batch_size or "rows"
    return f'''def batches(rows):
    """Row numbers for one step after another. The last batch of an epoch may be short."""
    while True:
        order = {order}
        for start in range(0, rows, {size}):
            yield order[start : start + {size}]'''


def _matrix(values: Array) -> str:
    return 'matrix("""\n' + block(map(" ".join, values.astype(str).tolist()), 2) + '\n    """)'


def weights(model: Model) -> str:
    """Text is far quicker for Python to load than nested lists of numbers."""
    pairs = "".join(f"    ({_matrix(w)}, {_matrix(b[None])}[0]),\n" for _, w, b in model.layers)
    return f"""def matrix(text):
    return np.loadtxt(text.strip().splitlines(), dtype=np.float32, ndmin=2)


# Each layer's (W, b). W has a row for each input, and a column for each unit.
WEIGHTS = [
{pairs}]"""


def demonstration(model: Model) -> str:
    expected = [[float(f"{value:.7g}") for value in row] for row in model.sample_outputs.tolist()]
    return f"""if __name__ == "__main__":
    samples = {model.sample_inputs.tolist()}
    expected = np.array({repr(expected).replace("inf", "np.inf").replace("nan", "np.nan")})
    np.set_printoptions(precision=5, suppress=True, threshold=12)
    for x, here, there in zip(samples, predict(samples), expected):
        print(np.array(x), "->", here, " nnviz:", there)"""
