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
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "exp": np.exp,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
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
_NUMBER_BEFORE_NAME = re.compile(r"\b[\d.]+ *(?![eE][-+]?\d)(?=[a-z])")  # 2x, but not 2e5
_LARGEST_NUMBER = 1e308  # float() refuses a whole number much beyond it

Function = Callable[[Array], Any]  # from the rows of inputs to a value for each, or to one for all


class FormulaError(Error):
    def __init__(self, formula: str, position: int, reason: str) -> None:
        start = max(position - 40, 0)
        excerpt = " ".join(formula[start : start + 80].splitlines())
        pointer = " " * (position - start) + "^"
        super().__init__(f"{reason}\n  {excerpt}\n  {pointer}")
        self.position = position
        self.reason = reason


def _as_python(text: str) -> tuple[str, list[int]]:
    """The formula as Python source, and where in the text each character of the source came from."""
    source = ""
    origins = []
    for position, character in enumerate(text):
        spelling = _SPELLINGS.get(character, character)
        if not (spelling.isascii() and spelling.isprintable()) or spelling in "#\\'\"":
            raise FormulaError(text, position, f"{character!r} cannot be part of a formula.")
        is_indent = not source and spelling == " "
        if not is_indent:
            source += spelling
            origins += [position] * len(spelling)
    return source, origins


class Formula:
    def __init__(self, text: str) -> None:
        self.text = text
        self.inputs = 1
        source, self._origins = _as_python(text)
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source, mode="eval")
                self._function = self._build(tree.body)
        except SyntaxError as error:
            raise self._syntax_mistake(source, error) from None
        except (RecursionError, MemoryError):
            raise self._mistake(0, "The formula is nested too deeply.") from None

    def __call__(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._function(x), len(x)).astype(np.float64)

    def _mistake(self, offset: int, reason: str) -> FormulaError:
        """An error that points into the text, given an offset into the Python source."""
        position = self._origins[offset] if offset < len(self._origins) else len(self.text)
        return FormulaError(self.text, position, reason)

    def _syntax_mistake(self, source: str, error: SyntaxError) -> FormulaError:
        offset = error.offset - 1 if error.offset else len(source)
        if source.count("(") != source.count(")"):
            return self._mistake(offset, "The brackets do not match.")
        if number := _NUMBER_BEFORE_NAME.search(source):
            return self._mistake(number.end(), "A product needs its star, as in 2*x.")
        return self._mistake(offset, "An operator or a number is missing here.")

    def _build(self, node: ast.expr) -> Function:
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return lambda x: float(min(number, _LARGEST_NUMBER))
            case ast.Name(id=name) if name in CONSTANTS:
                return lambda x: CONSTANTS[name]
            case ast.Name(id=name) if name in VARIABLES:
                self.inputs = max(self.inputs, VARIABLES[name] + 1)
                return lambda x: x[:, VARIABLES[name]]
            case ast.Name(id=name) if name in FUNCTIONS:
                raise self._mistake(node.col_offset, f"{name} needs brackets, as in {name}(x).")
            case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)) if name not in FUNCTIONS:
                if name in VARIABLES or name in CONSTANTS:
                    raise self._mistake(node.col_offset, f"Put * after {name}.")
                advice = suggestion(name, [*VARIABLES, *CONSTANTS, *FUNCTIONS])
                raise self._mistake(node.col_offset, f"{name} is unknown. {advice}")
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
                operation = FUNCTIONS[name]
                if len(operands) != operation.nin:
                    reason = f"{name} takes one value." if operation.nin == 1 else f"{name} takes two values."
                    raise self._mistake(node.col_offset, reason)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                operation = _OPERATORS[type(op)]
                operands = [left, right]
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                operation = _OPERATORS[type(op)]
                operands = [operand]
            case _:
                raise self._mistake(node.col_offset, "Only + − * / ^ % and named functions can be used here.")
        parts = list(map(self._build, operands))
        return lambda x: operation(*(part(x) for part in parts))


def sample(text: str, data: Data) -> Examples:
    formula = Formula(text)
    random = RandomState(data.seed)
    samples = data.setting("samples")
    low, high = data.range or DEFAULT_RANGE
    x: Array
    if formula.inputs == 1:
        x = np.linspace(low, high, samples)[:, None]
    else:
        x = random.uniform(low, high, (samples, 2))
    y = _usable_values(formula, x)
    noise = random.normal(0, data.setting("noise"), samples)
    examples = regression(x, y + noise)
    if formula.inputs == 2:
        examples = replace(examples, inputs=(Column("x"), Column("y")), targets=("z",))
    if data.task == "classification":
        return replace(examples, y=(examples.y > 0).astype(np.float64), classes=("≤ 0", "> 0"))
    return examples


def _usable_values(formula: Formula, x: Array) -> Array:
    try:
        y = formula(x)
    except RecursionError:
        raise FormulaError(formula.text, 0, "The formula is nested too deeply.") from None
    is_usable = np.abs(y) <= FLOAT32_MAX  # false for NaN too
    if not is_usable.all():
        point = x[~is_usable][0]
        place = ", ".join(f"{name} = {value:.4g}" for name, value in zip("xy", point, strict=False))
        raise Error(f"The formula has no usable value at {place}. Choose another range.")
    return y
