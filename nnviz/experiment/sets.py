"""The built-in data sets' names and defaults. `nnviz.data.builtin` makes their rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataSet:
    label: str
    summary: str
    samples: int | None = None  # None: the rows are fixed, and take neither samples nor noise
    noise: float = 0.0
    test_fraction: float = 0.0
    standardize: bool = False


DATA_SETS = {
    "parabola": DataSet("Parabola", "y = x² − 0.5, with Gaussian noise", 300, 0.05),
    "sine": DataSet("Sine", "One period of a sine wave", 200, 0.05, 0.2),
    "step": DataSet("Step", "A jump from −0.5 to 0.5", 200, 0.02, 0.2),
    "x-sin-x": DataSet("x·sin x", "A wave that grows", 300, 0.2, 0.2, standardize=True),
    "noisy-sum": DataSet("Noisy sum", "x1 + x2, with uniform noise", 128, 0.05),
    "xor": DataSet("XOR", "The truth table of exclusive or"),
    "and": DataSet("AND", "The truth table of and"),
    "or": DataSet("OR", "The truth table of or"),
    "parity": DataSet("Parity", "Is an odd number of three bits set?"),
    "circle": DataSet("Circle", "A disc inside a ring", 500, 0.0, 0.5),
    "quadrants": DataSet("Quadrants", "XOR as a cloud of points", 500, 0.0, 0.5),
    "gauss": DataSet("Two blobs", "Two Gaussian clouds", 500, 0.0, 0.5),
    "spiral": DataSet("Spiral", "Two arms wound together", 500, 0.0, 0.5),
    "plane": DataSet("Plane", "A tilted plane", 1200, 0.0, 0.5),
    "cones": DataSet("Cones", "Six hills and hollows", 1200, 0.0, 0.5),
    "moons": DataSet("Moons", "Two interlocking half circles", 400, 0.1, 0.2),
    "checkerboard": DataSet("Checkerboard", "Four by four squares", 1000, 0.0, 0.2),
    "three-blobs": DataSet("Three blobs", "Three Gaussian clouds", 450, 0.1, 0.2),
    "three-spirals": DataSet("Three spirals", "Three arms wound together", 600, 0.03, 0.2),
    "iris": DataSet(
        "Iris", "Three species of iris (Anderson; Fisher, 1936)", test_fraction=0.2, standardize=True
    ),
    "digits": DataSet("Digits", "Handwritten 8 × 8 digits (Alpaydin and Kaynak, 1998)", test_fraction=0.2),
    "mnist": DataSet(
        "MNIST", "10,000 handwritten 28 × 28 digits (LeCun and Cortes)", test_fraction=0.2, standardize=True
    ),
}
