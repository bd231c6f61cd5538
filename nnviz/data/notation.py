"""Reads a formula as it is written at school: 2x^2, sin x, |x|, f(x) = ..., or an inequality.

Each method reads one rule of the grammar, from the loosest binding to the tightest.
"""

import re
import string
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from nnviz.arrays import Array
from nnviz.data.symbols import CONSTANTS, FUNCTIONS, NAMES, VARIABLES, FormulaError, Symbol, symbols_of

Function = Callable[[Array], Any]  # from the rows of inputs to a value for each, or to one for all

_OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.mod,
}
_SMALL_LETTERS = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_HEADING = re.compile(r"\s*(?:[fgh]\s*\([\sxy12,]*\)|(?P<result>[yz]))\s*=")  # f(x) =, y = or z =


def _applied(operation: Callable[..., Any], *operands: Function) -> Function:
    return lambda x: operation(*(operand(x) for operand in operands))


def _margin(larger: Any, smaller: Any, may_be_equal: bool) -> Any:
    """Above 0 exactly where the comparison holds."""
    gap = np.subtract(larger, smaller)
    return np.where(may_be_equal & (gap == 0), np.finfo(np.float64).tiny, gap)


class Formula:
    """An inequality's value is how well it holds: above 0 where it is true."""

    def __init__(self, text: str) -> None:
        text = text.translate(_SMALL_LETTERS)
        self.text = text
        self.inputs = 1
        self.is_inequality = False
        heading = _HEADING.match(text)
        self._result = heading["result"] if heading else None
        self._symbols = list(symbols_of(text, heading.end() if heading else 0))
        self._place = 0
        self._is_between_bars = False
        try:
            self._function = self._inequality()
        except RecursionError:
            raise self._too_deep() from None
        if self._next.text:
            raise self._out_of_place()

    def __call__(self, x: Array) -> Array:
        try:
            with np.errstate(all="ignore"):
                return np.broadcast_to(self._function(x), len(x)).astype(np.float64)
        except RecursionError:
            raise self._too_deep() from None

    @property
    def _next(self) -> Symbol:
        return self._symbols[self._place]

    def _take(self, *texts: str) -> Symbol | None:
        """The next symbol, if it is one of these."""
        symbol = self._next
        if symbol.text not in texts:
            return None
        self._place += 1
        return symbol

    def _inequality(self) -> Function:
        left = self._sum()
        margins: list[Function] = []
        while sign := self._take("<", "<=", ">", ">="):
            right = self._sum()
            sides = (left, right) if ">" in sign.text else (right, left)
            margins.append(_applied(partial(_margin, may_be_equal="=" in sign.text), *sides))
            left = right
        self.is_inequality = bool(margins)
        return reduce(partial(_applied, np.minimum), margins) if margins else left

    def _sum(self) -> Function:
        total = self._product()
        while sign := self._take("+", "-"):
            total = _applied(_OPERATORS[sign.text], total, self._product())
        return total

    def _product(self) -> Function:
        product = self._signed()
        has_divided = False
        while True:
            if sign := self._take("*", "/", "%"):
                has_divided = sign.text != "*"
                product = _applied(_OPERATORS[sign.text], product, self._signed())
            elif not self._is_at_factor():
                return product
            elif has_divided:
                raise self._mistake(self._next, "This reads two ways. Add brackets: 1/(2x), or (1/2)x.")
            else:
                product = _applied(np.multiply, product, self._power())

    def _is_at_factor(self) -> bool:
        """Whether something follows that multiplies without a sign, as the x of 2x does."""
        text = self._next.text
        return text in NAMES or text == "(" or (text == "|" and not self._is_between_bars)

    def _signed(self) -> Function:
        sign = self._take("+", "-")
        if not sign:
            return self._power()
        return _applied(np.negative if sign.text == "-" else np.positive, self._signed())

    def _power(self) -> Function:
        first = self._next
        base = self._factor()
        if not self._take("^"):
            return base
        exponent = self._signed()
        # x^2y is plainly a product, but most people mean e^2x as e^(2x).
        if (first.is_number or first.text in CONSTANTS) and self._next.text in VARIABLES:
            raise self._mistake(self._next, "This reads two ways. Add brackets: e^(2x), or (e^2)x.")
        return _applied(np.power, base, exponent)

    def _factor(self) -> Function:
        symbol = self._next
        if self._take("(", "|"):
            (inside,) = self._enclosed(symbol, 1)
            return _applied(np.absolute, inside) if symbol.text == "|" else inside
        if self._take(*FUNCTIONS):
            return self._call(symbol)
        if self._take(*VARIABLES):
            if symbol.text == self._result:
                raise self._mistake(symbol, "y is on both sides. For a surface, start with z =.")
            column = VARIABLES[symbol.text]
            self.inputs = max(self.inputs, column + 1)
            return lambda x: x[:, column]
        if not (symbol.is_number or symbol.text in CONSTANTS):
            raise self._mistake(symbol, "A number, x or a bracket is missing here.")
        self._take(symbol.text)
        value = float(symbol.text.replace("_", "")) if symbol.is_number else CONSTANTS[symbol.text]
        return lambda x: value

    def _enclosed(self, opening: Symbol, most: int) -> list[Function]:
        """What stands between this bracket or bar and its partner, split at commas."""
        was_between_bars = self._is_between_bars
        self._is_between_bars = opening.text == "|"
        parts = [self._sum()]
        while len(parts) < most and self._take(","):
            parts.append(self._sum())
        if not self._take("|" if opening.text == "|" else ")"):
            if self._next.text:
                raise self._out_of_place()
            raise self._mistake(opening, "The brackets do not match.")
        self._is_between_bars = was_between_bars
        return parts

    def _call(self, name: Symbol) -> Function:
        operation = FUNCTIONS[name.text]
        exponent = self._functions_exponent() if self._take("^") else None
        opening = self._take("(")
        operands = self._enclosed(opening, 2) if opening else [self._bare_argument(name)]
        if len(operands) != operation.nin:
            values = "one value" if operation.nin == 1 else "two values"
            raise self._mistake(name, f"{name.text} takes {values}.")
        result = _applied(operation, *operands)
        return _applied(np.power, result, exponent) if exponent else result

    def _functions_exponent(self) -> Function:
        """As in sin^2 x. With -1 it would mean the inverse."""
        if not self._next.is_number:
            raise self._mistake(self._next, "Put the power at the end, as in sin(x)^2. The inverse is asin.")
        return self._factor()

    def _bare_argument(self, name: Symbol) -> Function:
        """It runs to the next sign or function: sin 2x cos x is sin(2x) cos(x)."""
        if not (self._is_at_factor() or self._next.is_number or self._next.text == "-"):
            raise self._mistake(name, f"{name.text} needs a value, as in {name.text}(x).")
        argument = self._signed()
        while self._next.text in VARIABLES or self._next.text in CONSTANTS:
            argument = _applied(np.multiply, argument, self._power())
        return argument

    def _mistake(self, symbol: Symbol, reason: str) -> FormulaError:
        return FormulaError(self.text, symbol.position, reason)

    def _too_deep(self) -> FormulaError:
        return FormulaError(self.text, 0, "The formula is nested too deeply.")

    def _out_of_place(self) -> FormulaError:
        symbol = self._next
        if symbol.text in (")", "|"):
            return self._mistake(symbol, "The brackets do not match.")
        if symbol.is_number:
            return self._mistake(symbol, "An operator is missing here.")
        if symbol.text == ",":
            return self._mistake(symbol, "This comma is out of place. Write decimals with a point: 0.5.")
        return self._mistake(symbol, f"{symbol.text} cannot stand inside brackets.")
