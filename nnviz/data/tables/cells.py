"""What a column's cells mean: numbers, text, or nothing."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles
from nnviz.data.examples import tidy

MISSING = {"", "?", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
MISSING |= {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
# Among text, these may be categories.
NOT_A_NUMBER = MISSING | {"-", "–", "—", "--", ".", "..", "None", "none"}
_AS_NAN = dict.fromkeys(NOT_A_NUMBER, "nan")

_SAMPLE_CELLS = 500  # enough to tell what a column is meant to hold
_CURRENCY = re.compile(r"R\$|[$€£¥₹]")


def _grouping(other: str) -> re.Pattern[str]:
    """A mark between groups of digits, as in 1,234,567 or India's 12,34,567."""
    return re.compile(rf"(?<=\d)[{other}'’ \u00a0\u202f](?=\d{{3}}(?!\d)|(?:\d\d,)+\d{{3}}(?!\d))")


def _whole_cell(number: str) -> re.Pattern[str]:
    """A cell that holds the number, and at most an exponent and symbols such as − or € besides."""
    return re.compile(rf"^(?:R\$|[^\w.,\n])*(?:{number})(?:[eE][-+]?\d+)?[^\w.,\n]*$", re.MULTILINE)


def _proof(mark: str, other: str) -> re.Pattern[str]:
    """A number that only makes sense with this decimal mark. The examples are for the point."""
    mark = re.escape(mark)
    other = re.escape(other)
    fraction = rf"(?![1-9]\d{{0,2}}{mark}\d{{3}}(?![\deE]))\d*{mark}\d+"  # 1.5, but not 1.234
    grouped_fraction = rf"\d{{1,3}}(?:[{other}'’ \u00a0\u202f]\d{{2,3}})+{mark}\d+"  # 1,234.5
    grouped_twice = rf"\d{{1,3}}(?:{other}\d{{2,3}})+{other}\d{{3}}"  # 1,234,567
    return _whole_cell(f"{fraction}|{grouped_fraction}|{grouped_twice}")


# The patterns for each decimal mark.
_GROUPING = {".": _grouping(","), ",": _grouping(".")}
_PROOF = {".": _proof(".", ","), ",": _proof(",", ".")}
_EITHER = {mark: _whole_cell(rf"[1-9]\d{{0,2}}{re.escape(mark)}\d{{3}}") for mark in ".,"}  # such as 1,234


def number(cell: str, decimal: str) -> float | None:
    """The cell's value, NaN if it is missing, or None if it is text."""
    text = cell.strip()
    if text in NOT_A_NUMBER:
        return np.nan
    text = _CURRENCY.sub("", text).strip()
    text = _GROUPING[decimal].sub("", text)
    text = text.replace("−", "-").replace(decimal, ".")
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):  # and a ledger's
        text = "-" + text[:-1]
    if text.endswith("%"):
        text = text[:-1].strip() + "e-2"
    if "_" in text:  # Python reads 1_000 as a number
        return None
    try:
        return float(text)
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    for mark in ".,":
        value = number(cell, mark)
        if value is not None and not math.isnan(value):
            return True
    return False


def is_text(cell: str) -> bool:
    return cell.strip() not in NOT_A_NUMBER and not is_number(cell)


def plain(cell: str) -> str:
    """Text without its padding, or the apostrophe that keeps a spreadsheet from running it."""
    return re.sub(r"^'(?=[-=+@])", "", tidy(cell))


class Texts(NamedTuple):
    distinct: tuple[str, ...]  # in order
    codes: Doubles  # each cell's position among them, NaN where missing


class Stray(NamedTuple):
    row: int
    text: str


@dataclass
class Cells:
    """One column. Its text is kept in chunks, a line for each cell: compact, and quick to search."""

    name: str
    chunks: list[str]
    decimal: str = "."

    def find(self, pattern: re.Pattern[str]) -> str | None:
        for chunk in self.chunks:
            if match := pattern.search(chunk):
                return match[0].strip()
        return None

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
            part = self._plain_numbers(chunk)
            if part is None:
                part = self._formatted_numbers(chunk)
            if part is None:
                return None
            parts.append(part)
        return np.concatenate(parts)

    def _plain_numbers(self, chunk: str) -> Doubles | None:
        """The quick way, for a chunk that NumPy can read all at once."""
        if "_" in chunk:  # Python reads 1_000 as a number
            return None
        if self.decimal == "," and "." in chunk:
            return None
        cells = chunk.replace(self.decimal, ".").split("\n")
        with_nans = list(map(_AS_NAN.get, cells, cells))  # any other cell is its own default
        try:
            return np.array(with_nans, np.float64)
        except ValueError:
            return None

    def _formatted_numbers(self, chunk: str) -> Doubles | None:
        """The slow way, for cells such as $1,200 or 5%. Each distinct cell is read once."""
        cells = chunk.split("\n")
        values = {}
        for cell in dict.fromkeys(cells):
            value = number(cell, self.decimal)
            if value is None:
                return None
            values[cell] = value
        return np.array([values[cell] for cell in cells])

    @cached_property
    def text(self) -> Texts:
        """The cells as categories. Each spelling is cleaned once, however many cells have it."""
        spellings: dict[str, int] = {}  # numbered as they are first met
        parts = []
        for chunk in self.chunks:
            part = [spellings.setdefault(cell, len(spellings)) for cell in chunk.split("\n")]
            parts.append(np.array(part))
        spelling_of_cell = np.concatenate(parts)

        cleaned = [plain(spelling) for spelling in spellings]
        distinct = sorted(set(cleaned) - MISSING)
        position = {text: index for index, text in enumerate(distinct)}
        code_of_spelling = np.array([position.get(text, np.nan) for text in cleaned], np.float64)
        return Texts(tuple(distinct), code_of_spelling[spelling_of_cell])

    @property
    def two_spellings(self) -> tuple[str, str] | None:
        """Two labels, such as "Gentoo" and "gentoo.", that are probably one. Short codes keep their case."""
        if self.numbers is not None:
            return None
        seen: dict[str, str] = {}
        for text in self.text.distinct:
            key = unicodedata.normalize("NFKC", text).rstrip(".")
            if len(key) > 2:
                key = key.casefold()
            if key in seen:
                return seen[key], text
            seen[key] = text
        return None

    @property
    def values(self) -> Doubles:
        return self.text.codes if self.numbers is None else self.numbers

    @cached_property
    def stray(self) -> Stray | None:
        """The first text in a column that is otherwise measurements: most likely a typing mistake."""
        if self.numbers is not None or not self._looks_like_measurements():
            return None
        names, codes = self.text
        wrong_codes: Array = np.flatnonzero([number(name, self.decimal) is None for name in names])
        row = int(np.isin(codes, wrong_codes).argmax())
        return Stray(row, names[int(codes[row])])

    def _looks_like_measurements(self) -> bool:
        first_cells = self.chunks[0].split("\n")[:_SAMPLE_CELLS]
        sample = Counter(cell.strip() for cell in first_cells)
        numeric = [cell for cell in sample if is_number(cell)]
        number_count = sum(sample[cell] for cell in numeric)
        text_count = sum(count for cell, count in sample.items() if is_text(cell))
        are_levels = len(numeric) <= 10 and all(cell.isdigit() for cell in numeric)
        if are_levels and text_count >= 3:  # such as 0, 1, 2 and 3+
            return False
        most_mistakes = max(2, 0.1 * number_count)
        return text_count < number_count and text_count <= most_mistakes
