"""Each activation returns its value and its slope, and is found by its name in `choices.ACTIVATIONS`."""

from collections.abc import Callable

from nnviz.kernel import codes
from nnviz.kernel.source.machine.functions import exp, expm1, log1p, maximum, normal_cdf_and_pdf, sin_and_cos
from nnviz.kernel.source.machine.jit import inlined, switch
from nnviz.kernel.source.machine.vectors import Vector, Vectors, absolute, splat, where

ValueAndSlope = tuple[Vector, Vector]


@inlined
def linear(z: Vector) -> ValueAndSlope:
    return z, splat(1)


@inlined
def relu(z: Vector) -> ValueAndSlope:
    off = z <= 0  # false for NaN, which therefore gets through
    return where(off, 0, z), where(off, 0, 1)


@inlined
def leaky_relu(z: Vector) -> ValueAndSlope:
    slope = where(z <= 0, 0.01, 1)
    return slope * z, slope


@inlined
def elu(z: Vector) -> ValueAndSlope:
    left = expm1(z)
    return where(z <= 0, left, z), where(z <= 0, left + 1, 1)


@inlined
def gelu(z: Vector) -> ValueAndSlope:
    cdf, pdf = normal_cdf_and_pdf(z)
    return z * cdf, cdf + z * pdf


@inlined
def sigmoid(z: Vector) -> ValueAndSlope:
    a = 1 / (1 + exp(-z))
    return a, a * (1 - a)


@inlined
def silu(z: Vector) -> ValueAndSlope:
    gate, gate_slope = sigmoid(z)
    return z * gate, gate + z * gate_slope


@inlined
def softplus(z: Vector) -> ValueAndSlope:
    small = exp(-absolute(z))  # never overflows
    return maximum(z, splat(0)) + log1p(small), where(z < 0, small, 1) / (1 + small)


@inlined
def tanh(z: Vector) -> ValueAndSlope:
    grown = expm1(2 * z)
    a = grown / (grown + 2)
    return a, 1 - a * a


@inlined
def sine(z: Vector) -> ValueAndSlope:
    return sin_and_cos(z)


softmax = linear  # its units depend on each other, so `normalize` follows
SOFTMAX = codes.ACTIVATIONS.index("softmax")


def _over_buffer(activation: Callable[[Vector], ValueAndSlope]) -> Callable[..., None]:
    @inlined
    def apply(z: Vectors, a: Vectors, slope: Vectors, count: int) -> None:
        for i in range(count):
            a[i], slope[i] = activation(z[i])

    return apply


activate = switch([_over_buffer(globals()[name]) for name in codes.ACTIVATIONS])


@inlined
def largest(values: Vectors, units: int, width: int) -> Vector:
    """Each row's largest value, in a [unit][row] buffer that is `width` vectors across."""
    result = values[0]
    for unit in range(1, units):
        result = maximum(result, values[unit * width])
    return result


@inlined
def normalize(a: Vectors, units: int, width: int) -> None:
    """Softmax, in place."""
    for column in range(width):
        rows = a + column
        top = largest(rows, units, width)
        total = splat(0)
        for unit in range(units):
            rows[unit * width] = exp(rows[unit * width] - top)
            total += rows[unit * width]
        for unit in range(units):
            rows[unit * width] /= total


@inlined
def through_softmax(delta: Vectors, a: Vectors, units: int, width: int) -> None:
    """Turn dloss/da into dloss/dz = a (dloss/da - Σ a dloss/da)."""
    for column in range(width):
        expected = splat(0)
        for unit in range(units):
            expected += a[unit * width + column] * delta[unit * width + column]
        for unit in range(units):
            i = unit * width + column
            delta[i] = a[i] * (delta[i] - expected)
