"""exp, log, sine and the normal distribution on whole vectors, to about float32's precision.

Each shrinks its argument to a short range and there uses a polynomial. All of them pass NaN on.
"""

import math
from collections.abc import Callable

import numpy as np

from nnviz.kernel.source.machine.jit import inlined
from nnviz.kernel.source.machine.vectors import (
    Vector,
    absolute,
    binary_exponent,
    nearest_integer,
    splat,
    two_to_the,
    where,
)


def polynomial(
    function: Callable[[float], float], low: float, high: float, degree: int
) -> Callable[[Vector], Vector]:
    """The polynomial through the function's values at the Chebyshev points, as vector code."""
    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(function), degree, domain=(low, high))
    return _horner([float(np.float32(c)) for c in fit.convert(kind=np.polynomial.Polynomial).coef])


def _horner(coefficients: list[float]) -> Callable[[Vector], Vector]:
    terms = tuple(reversed(coefficients))

    @inlined
    def evaluate(x: Vector) -> Vector:
        result = splat(terms[0])
        for i in range(1, len(terms)):
            result = result * x + terms[i]
        return result

    return evaluate


# Constants split into a short head, whose multiples are exact, and the rest.
LN2 = math.log(2)
LN2_HEAD = 355 / 512
PI_HEAD = 201 / 64
PI_NECK = 2029 / 2**21

_exp_tail = polynomial(lambda r: sum(r**n / math.factorial(n + 2) for n in range(12)), -0.35, 0.35, 4)
_atanh_ratio = polynomial(lambda q: math.atanh(q**0.5) / q**0.5, 0, 1 / 9, 4)
_sin_ratio = polynomial(lambda q: math.sin(q**0.5) / q**0.5, 0, 2.5, 4)
_cos = polynomial(lambda q: math.cos(q**0.5), 0, 2.5, 5)
_tail_ratio = polynomial(
    lambda t: math.erfc((z := 4 / t - 4) / math.sqrt(2)) / 2 * math.exp(z * z / 2) / t, 0.25, 1, 8
)


@inlined
def maximum(a: Vector, b: Vector) -> Vector:
    """The larger one, or a if either is NaN."""
    return where(a < b, b, a)


@inlined
def clamp(x: Vector, limit: float) -> Vector:
    return maximum(where(x > limit, limit, x), splat(-limit))


@inlined
def sign(x: Vector) -> Vector:
    return where(x > 0, 1, where(x < 0, -1, 0))


@inlined
def _exp_parts(x: Vector) -> tuple[Vector, Vector]:
    """2ⁿ and eʳ - 1, where x = n ln 2 + r."""
    x = clamp(x, 87.0)
    n = nearest_integer(x * (1 / LN2))
    r = x - n * LN2_HEAD - n * (LN2 - LN2_HEAD)
    return two_to_the(n), r + r * r * _exp_tail(r)


@inlined
def exp(x: Vector) -> Vector:
    scale, rest = _exp_parts(x)
    return scale * rest + scale


@inlined
def expm1(x: Vector) -> Vector:
    """eˣ - 1, without losing the digits of a small x."""
    scale, rest = _exp_parts(x)
    return scale * rest + (scale - 1)


@inlined
def log1p(x: Vector) -> Vector:
    """ln(1 + x), for x from 0 to 1."""
    s = x / (x + 2)
    return 2 * s * _atanh_ratio(s * s)


@inlined
def log(x: Vector) -> Vector:
    n = binary_exponent(x)
    return n * LN2 + log1p(x * two_to_the(-n) - 1)


@inlined
def sin_and_cos(x: Vector) -> tuple[Vector, Vector]:
    half_turns = nearest_integer(x * (1 / math.pi))
    r = x - half_turns * PI_HEAD - half_turns * PI_NECK - half_turns * (math.pi - PI_HEAD - PI_NECK)
    r = clamp(r, 1.58)  # only matters where x is so large that its phase is rounding noise
    flip = 1 - 2 * absolute(half_turns - 2 * nearest_integer(half_turns * 0.5))
    return flip * r * _sin_ratio(r * r), flip * _cos(r * r)


@inlined
def normal_cdf_and_pdf(z: Vector) -> tuple[Vector, Vector]:
    bell = exp(-0.5 * z * z)
    t = 4 / (4 + absolute(z))
    tail = bell * t * _tail_ratio(t)
    return where(z < 0, tail, 1 - tail), bell * (1 / math.sqrt(2 * math.pi))
