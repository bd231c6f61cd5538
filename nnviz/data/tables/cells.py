"""What a column's cells mean: numbers, text, or nothing."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.arrays import Array, Doubles
from nnviz.data.examples import tidy

MISSING = {"", "?", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
MISSING |= {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
# Among text, these may be categories.
NOT_A_NUMBER = MISSING | {"-", "–", "—", "--", ".", "..", "None", "none"}
_AS_NAN = dict.fromkeys(NOT_A_NUMBER, "nan")

_CURRENCY = re.compile(r"R\$|[$€£¥₹]")
_GROUPING = {
    mark: re.compile(rf"(?<=\d)[{other}'’ \u00a0\u202f](?=\d{{3}}(?!\d)|(?:\d\d,)+\d{{3}}(?!\d))")
    for mark, other in (".,", ",.")
}


def _whole_cell(number: str) -> re.Pattern[str]:
    return re.compile(rf"^(?:R\$|[^\w.,\n])*(?:{number})(?:[eE][-+]?\d+)?[^\w.,\n]*$", re.MULTILINE)


def _proof(mark: str, other: str) -> re.Pattern[str]:
    """A number that only makes sense with this decimal mark."""
    m = re.escape(mark)
    o = re.escape(other)
    grouped = rf"\d{{1,3}}(?:[{o}'’ \u00a0\u202f]\d{{2,3}})+{m}\d+|\d{{1,3}}(?:{o}\d{{2,3}})+{o}\d{{3}}"
    return _whole_cell(rf"(?![1-9]\d{{0,2}}{m}\d{{3}}(?![\deE]))\d*{m}\d+|{grouped}")


_PROOF = {".": _proof(".", ","), ",": _proof(",", ".")}
_EITHER = {mark: _whole_cell(rf"[1-9]\d{{0,2}}{re.escape(mark)}\d{{3}}") for mark in ".,"}  # such as 1,234


def number(cell: str, decimal: str) -> float | None:
    """The cell's value, NaN if it is missing, or None if it is text."""
    text = cell.strip()
    if text in NOT_A_NUMBER:
        return np.nan
    text = _GROUPING[decimal].sub("", _CURRENCY.sub("", text).strip()).replace("−", "-").replace(decimal, ".")
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):  # and a ledger's
        text = "-" + text[:-1]
    try:
        return None if "_" in text else float(text[:-1].strip() + "e-2" if text.endswith("%") else text)
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    return any(value is not None and value == value for value in (number(cell, mark) for mark in ".,"))


def is_text(cell: str) -> bool:
    return cell.strip() not in NOT_A_NUMBER and not is_number(cell)


def plain(cell: str) -> str:
    """Text without its padding, or the apostrophe that keeps a spreadsheet from running it."""
    return re.sub(r"^'(?=[-=+@])", "", tidy(cell))


@dataclass
class Cells:
    """One column. Its text is kept in chunks, a line for each cell: compact, and quick to search."""

    name: str
    chunks: list[str]
    decimal: str = "."

    def find(self, pattern: re.Pattern[str]) -> str | None:
        return next((match[0].strip() for chunk in self.chunks if (match := pattern.search(chunk))), None)

    def has(self, mark: str) -> bool:
        return any(mark in chunk for chunk in self.chunks)

    def proof_of(self, mark: str) -> str | None:
        return self.find(_PROOF[mark]) if self.has(",") or self.has(".") else None

    def ambiguous(self, mark: str) -> str | None:
        return self.find(_EITHER[mark]) if self.has(mark) else None

    @cached_property
    def numbers(self) -> Doubles | None:
        """The cells as numbers, NaN where missing; or None if any is text."""
        parts = []
        for chunk in self.chunks:
            if (part := self._plain_numbers(chunk)) is None:
                values = {}
                for cell in dict.fromkeys(cells := chunk.split("\n")):
                    if (value := number(cell, self.decimal)) is None:
                        return None
                    values[cell] = value
                part = np.array([values[cell] for cell in cells])
            parts.append(part)
        return np.concatenate(parts)

    def _plain_numbers(self, chunk: str) -> Doubles | None:
        if "_" in chunk or (self.decimal == "," and "." in chunk):  # Python reads 1_000 as a number
            return None
        cells = chunk.replace(self.decimal, ".").split("\n")
        try:
            return np.array(list(map(_AS_NAN.get, cells, cells)), np.float64)
        except ValueError:
            return None

    @cached_property
    def text(self) -> tuple[tuple[str, ...], Doubles]:
        """The distinct texts in order, and each cell's position among them, NaN where missing."""
        seen: dict[str, int] = {}
        first = [
            np.array([seen.setdefault(cell, len(seen)) for cell in chunk.split("\n")])
            for chunk in self.chunks
        ]
        cleaned = [plain(cell) for cell in seen]
        distinct = sorted(set(cleaned) - MISSING)
        position = {text: index for index, text in enumerate(distinct)}
        return tuple(distinct), np.array([position.get(text, np.nan) for text in cleaned], np.float64)[
            np.concatenate(first)
        ]

    @property
    def two_spellings(self) -> tuple[str, str] | None:
        """Two labels, such as "Gentoo" and "gentoo.", that are probably one. Short codes keep their case."""
        seen: dict[str, str] = {}
        for text in self.text[0] if self.numbers is None else ():
            key = unicodedata.normalize("NFKC", text).rstrip(".")
            if (first := seen.setdefault(key.casefold() if len(key) > 2 else key, text)) != text:
                return first, text
        return None

    @property
    def values(self) -> Doubles:
        return self.text[1] if self.numbers is None else self.numbers

    @cached_property
    def stray(self) -> tuple[int, str] | None:
        """The first text in a column that is otherwise measurements: most likely a typing mistake."""
        if self.numbers is not None:
            return None
        sample = Counter(cell.strip() for cell in self.chunks[0].split("\n")[:500])
        texts = sum(count for cell, count in sample.items() if is_text(cell))
        numeric = [cell for cell in sample if is_number(cell)]
        count = sum(sample[cell] for cell in numeric)
        levels = len(numeric) <= 10 and all(cell.isdigit() for cell in numeric)  # such as 0, 1, 2 and 3+
        if texts >= count or texts > max(2, 0.1 * count) or (levels and texts >= 3):
            return None
        names, codes = self.text
        wrong: Array = np.flatnonzero([number(name, self.decimal) is None for name in names])
        row = int(np.isin(codes, wrong).argmax())
        return row, names[int(codes[row])]
