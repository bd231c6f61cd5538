"""The words of a formula: its numbers, names and signs, however they are spelt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnviz.errors import Error, suggestion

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
CONSTANTS = {"pi": np.pi, "e": np.e}
VARIABLES = {"x": 0, "y": 1, "x1": 0, "x2": 1}
NAMES = [*VARIABLES, *CONSTANTS, *FUNCTIONS]

_SPELLINGS = {
    "**": ["^"],
    "²": ["^", "2"],
    "³": ["^", "3"],
    "×": ["*"],
    "·": ["*"],
    "÷": ["/"],
    "−": ["-"],
    "≤": ["<="],
    "≥": [">="],
    "π": ["pi"],
    "√": ["sqrt"],
}
_SIGNS = {"+", "-", "*", "/", "%", "^", "(", ")", ",", "|", "<", "<=", ">", ">="}
_PIECE = re.compile(
    r"""(?P<number> ([0-9][0-9_]*\.?[0-9]* | \.[0-9]+) ([eE][-+]?[0-9]+)? )
      | (?P<word> [A-Za-z_][A-Za-z_0-9]* )
      | \*\* | <= | >= | \S""",
    re.VERBOSE,
)
_NAME = re.compile("|".join(sorted(NAMES, key=len, reverse=True)))  # so that sinh is not sin and h
_COEFFICIENT = re.compile(r"[0-9]+(?=[a-zπ])")


class FormulaError(Error):
    def __init__(self, formula: str, position: int, reason: str) -> None:
        start = max(position - 40, 0)
        excerpt = " ".join(formula[start : start + 80].splitlines())
        pointer = " " * (position - start) + "^"
        super().__init__(f"{reason}\n  {excerpt}\n  {pointer}")
        self.position = position
        self.reason = reason


class Symbol(NamedTuple):
    text: str  # empty at the end of the formula
    position: int

    @property
    def is_number(self) -> bool:
        return self.text[:1].isdigit() or self.text.startswith(".")


def symbols_of(formula: str, start: int = 0) -> Iterator[Symbol]:
    for piece in _PIECE.finditer(formula, start):
        text = piece.group()
        if piece["word"]:
            yield from _names(formula, piece)
        elif piece["number"] or text in _SIGNS:
            yield Symbol(text, piece.start())
        elif text in _SPELLINGS:
            yield from (Symbol(each, piece.start()) for each in _SPELLINGS[text])
        elif text == "=":
            raise FormulaError(formula, piece.start(), "Write y = … for a curve, or use < for two classes.")
        else:
            raise FormulaError(formula, piece.start(), f"{text!r} cannot be part of a formula.")
    yield Symbol("", len(formula))


def _names(formula: str, word: re.Match[str]) -> Iterator[Symbol]:
    """A word can be several, as in xy and sin2x."""
    position = word.start()
    follows_function = False
    while position < word.end():
        name = _NAME.match(formula, position)
        number = _COEFFICIENT.match(formula, position) if follows_function else None
        found = name or number
        if not found:
            reason = f"{word.group()} is unknown. {suggestion(word.group(), NAMES)}"
            raise FormulaError(formula, word.start(), reason)
        yield Symbol(found.group(), position)
        follows_function = found.group() in FUNCTIONS
        position = found.end()
