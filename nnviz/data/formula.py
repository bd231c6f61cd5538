"""Data from a formula. Python's parser reads it, and only arithmetic and the names below are worked out."""

import ast
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import RandomState

from nnviz.arrays import Array
from nnviz.data.builtin import regression
from nnviz.data.examples import Column, Examples
from nnviz.errors import Error, suggestion
from nnviz.experiment import Data
from nnviz.experiment.sections import FLOAT32_MAX

FUNCTIONS: dict[str, np.ufunc] = {
    **{name: getattr(np, name) for name in "sin cos tan sinh cosh tanh exp log log2 log10 sqrt".split()},  # noqa: SIM905
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "ln": np.log,
    "abs": np.absolute,
    "sign": np.sign,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": np.rint,
    "min": np.minimum,
    "max": np.maximum,
}
CONSTANTS = {"pi": np.pi, "π": np.pi, "e": np.e}
VARIABLES = {"x": 0, "y": 1, "x1": 0, "x2": 1}
DEFAULT_RANGE = (-1.0, 1.0)

_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_SPELLINGS = {
    "^": "**",
    "²": "**2",
    "³": "**3",
    "×": "*",
    "·": "*",
    "−": "-",
    "π": "(pi)",
    "\n": " ",
    "\t": " ",
}


class FormulaError(Error):
    def __init__(self, formula: str, position: int, reason: str) -> None:
        start = max(position - 40, 0)
        super().__init__(
            f"{reason}\n  {' '.join(formula[start : start + 80].splitlines())}\n  {' ' * (position - start)}^"
        )
        self.position = position
        self.reason = reason


class Formula:
    def __init__(self, text: str) -> None:
        self.text = text
        self.inputs = 1
        source = ""
        self._origins = []  # where in the text each character of the source came from
        for position, character in enumerate(text):
            spelling = _SPELLINGS.get(character, character)
            if not (spelling.isascii() and spelling.isprintable()) or spelling in "#\\'\"":
                raise FormulaError(text, position, f"{character!r} cannot be part of a formula.")
            if source or spelling != " ":
                source += spelling
                self._origins += [position] * len(spelling)
        try:
            with warnings.catch_warnings(action="ignore"):
                self._function = self._build(ast.parse(source, mode="eval").body)
        except SyntaxError as error:
            unclosed = source.count("(") != source.count(")")
            reason = "The brackets do not match." if unclosed else "An operator or a number is missing here."
            place = (error.offset or len(source) + 1) - 1
            if not unclosed and (touching := re.search(r"\b[\d.]+ *(?![eE][-+]?\d)(?=[a-z])", source)):
                place = touching.end()
                reason = "A product needs its star, as in 2*x."
            raise self._mistake(place, reason) from None
        except (RecursionError, MemoryError):
            raise self._mistake(0, "The formula is nested too deeply.") from None

    def __call__(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._function(x), len(x)).astype(np.float64)

    def _mistake(self, offset: int, reason: str) -> FormulaError:
        return FormulaError(
            self.text, [*self._origins, len(self.text)][min(offset, len(self._origins))], reason
        )

    def _build(self, node: ast.expr) -> Callable[[Array], Any]:
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return lambda x: float(min(number, 1e308))
            case ast.Name(id=name) if name in CONSTANTS:
                return lambda x: CONSTANTS[name]
            case ast.Name(id=name) if name in VARIABLES:
                self.inputs = max(self.inputs, VARIABLES[name] + 1)
                return lambda x: x[:, VARIABLES[name]]
            case ast.Name(id=name) if name in FUNCTIONS:
                raise self._mistake(node.col_offset, f"{name} needs brackets, as in {name}(x).")
            case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)) if name not in FUNCTIONS:
                known = name in VARIABLES or name in CONSTANTS
                advice = suggestion(name, [*VARIABLES, *CONSTANTS, *FUNCTIONS])
                raise self._mistake(
                    node.col_offset, f"Put * after {name}." if known else f"{name} is unknown. {advice}"
                )
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
                operation = FUNCTIONS[name]
                if len(operands) != operation.nin:
                    raise self._mistake(
                        node.col_offset, f"{name} takes {('one value', 'two values')[operation.nin - 1]}."
                    )
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                operation = _OPERATORS[type(op)]
                operands = [left, right]
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                operation = _OPERATORS[type(op)]
                operands = [operand]
            case _:
                raise self._mistake(node.col_offset, "Only + − * / ^ % and named functions can be used here.")
        parts = list(map(self._build, operands))
        return lambda x: operation(*map(lambda part: part(x), parts))  # noqa: C417


def sample(text: str, data: Data) -> Examples:
    formula = Formula(text)
    random = RandomState(data.seed)
    samples = data.setting("samples")
    low, high = data.range or DEFAULT_RANGE
    x = (
        np.linspace(low, high, samples)[:, None]
        if formula.inputs == 1
        else random.uniform(low, high, (samples, 2))
    )
    try:
        y = formula(x)
    except RecursionError:
        raise FormulaError(text, 0, "The formula is nested too deeply.") from None
    if (unusable := ~(np.abs(y) <= FLOAT32_MAX)).any():
        place = ", ".join(f"{name} = {value:.4g}" for name, value in zip("xy", x[unusable][0], strict=False))
        raise Error(f"The formula has no usable value at {place}. Choose another range.")
    examples = regression(x, y + random.normal(0, data.setting("noise"), samples))
    if formula.inputs == 2:
        examples = replace(examples, inputs=(Column("x"), Column("y")), targets=("z",))
    if data.task == "classification":
        return replace(examples, y=(examples.y > 0).astype(np.float64), classes=("≤ 0", "> 0"))
    return examples
