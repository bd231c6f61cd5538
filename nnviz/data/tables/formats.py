"""Delimited text and workbooks, each as a stream of rows of text."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from nnviz import limits
from nnviz.data.examples import label
from nnviz.data.tables import arff
from nnviz.errors import Error, suggestion
from nnviz.experiment import Data

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces", "|": "bar"}
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp932", "cp949", "gb18030", "big5hkscs"),
)
_SPARE_LINES = 1000  # for titles, comments and notes
_HEAD_LINES = 200  # the first lines, which the format is judged by


class Stream(NamedTuple):
    rows: Iterator[list[str]]
    share_read: Callable[[int], float]  # given the rows read so far
    settings: dict[str, str]  # how it is being read, under the recipe's names
    sheets: tuple[str, ...] = ()
    nominal: Collection[str] | None = None  # if the file declares its columns: those that are categories


def delimited(content: bytes, name: str, data: Data) -> Stream:
    encoding = data.encoding or _encoding(content, name)
    buffer = io.BytesIO(content)
    lines = _lines(buffer, encoding, name)
    head = list(islice(lines, _HEAD_LINES))
    if any("\0" in line for line in head):
        raise Error(f"{name}, read as {encoding}, holds NUL characters. Choose its encoding, or repair it.")

    if arff.is_arff(head) or name.lower().endswith(".arff"):
        reader = arff.Reader(chain(head, lines), name)
        return Stream(
            reader.rows(), lambda _: buffer.tell() / len(content), {"encoding": encoding}, (), reader.nominal
        )

    separator = data.separator
    first_line = head[0] if head else ""
    if hint := re.fullmatch(r"sep=(.)\s*", first_line):  # Excel's way to name the separator
        head[0] = "\n"
        separator = separator or hint[1]
    if not separator:
        separator = _separator(head)
    _check_line_count(content, head, separator, name)

    rows = _split(chain(head, lines), separator, name)
    settings = {"encoding": encoding, "separator": separator}
    return Stream(rows, lambda _: buffer.tell() / len(content), settings)


def _encoding(content: bytes, name: str) -> str:
    import chardet

    # Digits say nothing about the encoding, and would drown the lines that do.
    lines = content.split(b"\n") if b"\0" in content or not content.isascii() else []
    evidence = b"\n".join(line for line in lines if b"\0" in line or not line.isascii()) or content[:10_000]
    encoding = chardet.detect(evidence, max_bytes=max(len(evidence), 1), include_encodings=_ENCODINGS)[
        "encoding"
    ]
    if encoding is None:
        raise Error(f"{name} is not a table: it is neither text nor a workbook.")
    return encoding


def _check_line_count(content: bytes, head: list[str], separator: str, name: str) -> None:
    """Refuse a table that is far too large early: counting lines is far quicker than reading them."""
    line_count = content.count(b"\n")
    fewest_rows = line_count - _SPARE_LINES
    each_line_is_a_row = all(line.strip() for line in head[_HEAD_LINES // 2 :])
    if fewest_rows > 0 and each_line_is_a_row:
        last_row = next(_split(iter(head[-1:]), separator, name))
        width = len(last_row)
        if fewest_rows > limits.ROWS or fewest_rows * width > limits.CELLS:
            limits.check_table(name, line_count, width)


def _lines(buffer: io.BytesIO, encoding: str, name: str) -> Iterator[str]:
    try:
        text = io.TextIOWrapper(buffer, encoding)
        yield text.readline().removeprefix("\ufeff")
        yield from iter(text.readline, "")
        text.detach()  # or it would close the buffer
    except (LookupError, ValueError) as error:
        raise Error(f"{name} cannot be read as {encoding} text ({error}). Choose its encoding.") from None


def _separator(head: list[str]) -> str:
    import clevercsv

    sample = _sample(head)
    candidates = [separator for separator in SEPARATORS if _is_in_most_lines(separator, sample)]
    if len(candidates) > 1 and all(map(_has_only_decimal_commas, sample)):
        candidates = [separator for separator in candidates if separator != ","]
    if set(candidates) == {"\t", " "} and all(map(_has_spaced_numbers, sample)):
        return " "  # columns lined up by eye, with the odd tab
    if len(candidates) > 1:
        candidates = [separator for separator in candidates if separator != " "]
    if len(candidates) > 1 and "," in candidates:  # commas in dates or prose, which the header lacks
        lines_with = {mark: sum(mark in line for line in head) for mark in candidates}
        candidates = [
            mark for mark in candidates if mark != "," or lines_with[","] == max(lines_with.values())
        ]
    if len(candidates) > 1:
        dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=candidates)
        if dialect and dialect.delimiter in candidates:
            return str(dialect.delimiter)
    return candidates[0] if candidates else ","


def _sample(head: list[str]) -> list[str]:
    """A few typical lines, with one letter in place of anything in quotes."""
    lines = [line for line in head if line.strip() and not line.lstrip().startswith("#")]
    below_titles = lines[len(lines) // 3 :]
    unquoted = [re.sub(r'"[^"]*"', "q", line) for line in below_titles[:20]]
    return [line[:2000].rstrip("\n") for line in unquoted]


def _is_in_most_lines(separator: str, lines: list[str]) -> bool:
    return sum(separator in line.strip(" ") for line in lines) > len(lines) / 2


def _has_only_decimal_commas(line: str) -> bool:
    """Whether every comma stands between digits, and is the only mark in its number."""
    return not re.search(r"(?<!\d),|,(?!\d)|,\d+,|\.\d+,\d+\.", line)


def _has_spaced_numbers(line: str) -> bool:
    return bool(re.search(r"(?:^|\s)[-+.,\d]+ {2,}[-+.\d]", line))


def _split(lines: Iterator[str], separator: str, name: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    end = ["\0"]  # an open quote swallows this marker too
    rows_read = 0
    try:
        reader = csv.reader(chain(lines, end), delimiter=separator, skipinitialspace=True)
        previous = next(reader)
        for row in reader:
            yield previous
            previous = row
            rows_read += 1
    except (csv.Error, ValueError, TypeError) as error:
        raise Error(f"{name}, row {rows_read + 1:,}: {error}. Is a closing quote missing?") from None
    if previous != end:
        raise Error(f"{name}, row {rows_read + 1:,}: a quote is opened and never closed.")


def workbook(content: bytes, name: str, data: Data) -> Stream:
    import python_calamine

    try:
        if content.startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(content)), name)
        book = python_calamine.load_workbook(io.BytesIO(content))
        names = book.sheet_names
        if data.sheet is not None and data.sheet not in names:
            raise Error(f"{name} has no sheet named {data.sheet!r}. {suggestion(data.sheet, names)}")
        sheet = _sheet_with_a_table(book, names if data.sheet is None else [data.sheet])
    except Error, KeyboardInterrupt:
        raise
    except BaseException as error:  # the reader is Rust, and a panic there is no Exception
        raise Error(f"{name} is not a workbook that can be read: {error}") from None
    limits.check_table(name, max(sheet.height - _SPARE_LINES, 0), sheet.width)
    return Stream(_rows(sheet), lambda done: done / max(sheet.height, 1), {"sheet": sheet.name}, tuple(names))


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.height:
        for row in sheet.iter_rows():
            yield [label(cell) for cell in row]


def _sheet_with_a_table(book: CalamineWorkbook, names: list[str]) -> CalamineSheet:
    """The first of these sheets that is large enough for a table, or else the first of all."""
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
    return book.get_sheet_by_name(names[0], load_merged_cells=False)


def _check_size(package: zipfile.ZipFile, name: str) -> None:
    """The reader lays each sheet out in full, so one far-flung cell could use up all memory."""
    limits.check_bytes(f"Unpacked, {name}", sum(member.file_size for member in package.infolist()))
    for member in package.namelist():
        if "worksheets/" in member and member.endswith(".xml"):
            try:
                xml = package.read(member)
            except zlib.error as error:
                raise Error(f"{name} is damaged: {error}.") from None
            cells = _sheet_height(xml) * _sheet_width(xml)
            limits.check(name, cells, limits.CELLS, "cells in its used range")


def _sheet_height(xml: bytes) -> int:
    """The row of the last cell that holds anything. A cell is written as <c r="B7">...</c>."""
    end = xml.rfind(b"</c>")
    start = max(xml.rfind(b"<c ", 0, end), 0)
    address = re.match(rb'<c r="[A-Z]+(\d+)"', xml[start : start + 40])
    return int(address[1]) if address else 0


def _sheet_width(xml: bytes) -> int:
    """The furthest column that holds anything. It is taken to be Z at least, which saves most of the work."""
    beyond_z = re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>', xml)
    furthest = max(beyond_z, key=lambda letters: (len(letters), letters), default=b"Z")
    width = 0
    for letter in furthest:
        width = 26 * width + (letter - ord("A") + 1)
    return width
