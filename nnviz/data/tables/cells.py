"""What a column's cells mean: numbers, text, or nothing."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from nnviz.arrays import Array, Doubles, spread
from nnviz.data import dates
from nnviz.data.examples import DATE, label, tidy

MISSING = {"", "?", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
MISSING |= {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
# Among text, these may be categories.
NOT_A_NUMBER = MISSING | {"-", "–", "—", "--", ".", "..", "None", "none", "missing", "Missing", "MISSING"}
_AS_NAN = dict.fromkeys(NOT_A_NUMBER, "nan")

MANY = 12  # more distinct values than this are measurements or names, not levels
_SAMPLE_CELLS = 500  # enough to tell what a column is meant to hold
_MOST_UNITS = 3  # with more endings than this, cells such as 12A are codes
_AMOUNT = re.compile(r"(\W{0,2}\d[\d.,' ]*?) ?((?:[^\W\d_]|[°℃℉㎡])[^\s.,]{0,11})")  # as in 84.2 m2
_CURRENCY = re.compile(r"R\$|[$€£¥₹]")


def _grouping(other: str) -> re.Pattern[str]:
    """A mark between groups of digits, as in 1,234,567 or India's 12,34,567."""
    return re.compile(rf"(?<=\d)[{other}'’ \u00a0\u202f](?=\d{{3}}(?!\d)|(?:\d\d,)+\d{{3}}(?!\d))")


def _whole_cell(number: str) -> re.Pattern[str]:
    """A cell that holds the number, and at most an exponent, a unit and symbols such as − or € besides."""
    return re.compile(
        rf"^(?:R\$|[^\w.,\n])*(?:{number})(?:[eE][-+]?\d+)?[^\w.,\n]*(?:[^\W\d]\S{{0,11}} *)?$", re.MULTILINE
    )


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
    text = _CURRENCY.sub("", text).strip().replace("．", ".").replace("－", "-")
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


class Fault(NamedTuple):
    """Why a column that seems meant for numbers cannot be read as them."""

    row: int
    complaint: str  # it follows the cell and the column's name


class Reading(NamedTuple):
    numbers: Doubles | None
    unit: str = ""
    fault: Fault | None = None


@dataclass
class Cells:
    """One column. Its text is kept in chunks, a line for each cell: compact, and quick to search."""

    name: str
    chunks: list[str]
    decimal: str = "."
    given: Doubles | None = None  # a data frame's numbers, which have no text
    is_nominal: bool = False  # the file itself says that they are categories

    def without(self, rows: Array) -> Cells:
        cells = "\n".join(self.chunks).split("\n")
        return replace(self, chunks=["\n".join(compress(cells, ~rows))])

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
    def _reading(self) -> Reading:
        if self.is_nominal:
            return Reading(None)
        numbers = self._bare_numbers() if self.given is None else self.given
        return Reading(numbers) if numbers is not None else self._dates() or self._amounts() or self._words()

    @property
    def numbers(self) -> Doubles | None:
        """The cells as numbers, NaN where missing; or None if they are text."""
        return self._reading.numbers

    @property
    def unit(self) -> str:
        return self._reading.unit

    @property
    def fault(self) -> Fault | None:
        return self._reading.fault

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit not in ("", DATE) else self.name

    def cell(self, row: int) -> str:
        code = self.text.codes[row]
        return "" if math.isnan(code) else self.text.distinct[int(code)]

    def _bare_numbers(self) -> Doubles | None:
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
        with_nans = list(map(_AS_NAN.get, cells, cells, strict=True))  # any other cell is its own default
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
        for chunk in self.chunks if self.given is None else ["\n".join(map(label, self.given.tolist()))]:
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
    def _present(self) -> list[str]:
        """The distinct texts that stand for something."""
        return [text for text in self.text.distinct if text not in NOT_A_NUMBER]

    @cached_property
    def _sample(self) -> list[str]:
        return [self._present[index] for index in spread(len(self._present), _SAMPLE_CELLS)]

    def _for_each_cell(self, values: Iterable[float | None]) -> Doubles:
        """From a value for each text that is present."""
        by_text = dict(zip(self._present, values, strict=True))
        by_code = np.array([*(by_text.get(text) for text in self.text.distinct), None], np.float64)
        return by_code[np.nan_to_num(self.text.codes, nan=-1).astype(np.intp)]

    def _first_of(self, texts: Iterable[str], complaint: str) -> Reading:
        wrong = set(texts)
        is_wrong = self._for_each_cell(text in wrong for text in self._present) == 1
        return Reading(None, fault=Fault(int(is_wrong.argmax()), complaint))

    def _dates(self) -> Reading | None:
        found = dates.as_days(self._present)
        if found and found.unclear:
            unclear = (text for text in self._present if text.startswith(found.unclear))
            return self._first_of(unclear, "could be day first or month first. Write dates as 2024-01-31.")
        if found:
            return Reading(self._for_each_cell(found.days), DATE)
        if len(self._present) <= MANY or np.mean([*map(dates.is_date, self._sample[::25])]) < 0.8:
            return None
        is_odd = dates.odd_ones(self._present)
        return self._first_of(is_odd, "is not a date like the others. Correct it, or leave the cell empty.")

    def _amounts(self) -> Reading | None:
        """Numbers that all have one unit. A few levels, such as 4 and 5more, are no such thing."""
        if not self._present or np.mean([bool(_AMOUNT.fullmatch(text)) for text in self._sample]) <= 0.5:
            return None
        parts = [
            found.groups() if (found := _AMOUNT.fullmatch(text)) else (text, "") for text in self._present
        ]
        values = [number(amount, self.decimal) for amount, _ in parts]
        units = Counter(unit for _, unit in parts)
        if len(units) == 1 and None not in values:
            return Reading(self._for_each_cell(values), parts[0][1])
        if len(parts) <= MANY or len(units) > _MOST_UNITS:
            return None
        usual = units.most_common(1)[0][0]
        cells = zip(self._present, parts, values, strict=True)
        others = (text for text, (_, unit), value in cells if unit != usual or value is None)
        return self._first_of(others, f"is not a number of {usual!r}, as most are. Use one unit.")

    @property
    def has_many_numbers(self) -> bool:
        return not self.is_nominal and sum(map(is_number, self._sample)) > MANY

    def _words(self) -> Reading:
        """Categories or free text, unless the words are mistakes among measurements."""
        numbers = [text for text in self._sample if is_number(text)]
        if not numbers or (len(numbers) < len(self._sample) / 2 and len(self._sample) > MANY):
            return Reading(None)
        is_word = self._for_each_cell(number(text, self.decimal) is None for text in self._present)
        words = int(np.sum(is_word == 1))
        measurements = int(np.sum(is_word == 0))
        are_levels = len(numbers) <= MANY and all(map(str.isdigit, numbers))  # such as 0, 1, 2 and 3+
        are_slips = words < measurements and words <= max(2, 0 if are_levels else 0.1 * measurements)
        longest = max(map(len, set(self._sample) - set(numbers)), default=0)
        if are_levels and measurements > 3 * len(numbers) and longest > 3:  # a level with a name
            return Reading(None)
        is_one_word = len(numbers) > MANY and len(self._sample) - len(numbers) <= _MOST_UNITS
        if not (are_slips or is_one_word):
            return Reading(None)
        complaint = "is not a number. Correct it, or leave the cell empty."
        return Reading(None, fault=Fault(int((is_word == 1).argmax()), complaint))
