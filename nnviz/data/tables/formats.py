"""Delimited text and workbooks, each as a stream of rows of text."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from nnviz import limits
from nnviz.data.examples import label
from nnviz.errors import Error, suggestion
from nnviz.experiment import Data

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces", "|": "bar"}
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SPARE_LINES = 1000  # for titles, comments and notes


class Stream(NamedTuple):
    rows: Iterator[list[str]]
    share_read: Callable[[int], float]  # given the rows read so far
    settings: dict[str, str]  # how it is being read, under the recipe's names
    sheets: tuple[str, ...] = ()


def delimited(content: bytes, name: str, data: Data) -> Stream:
    import chardet

    encoding = data.encoding or chardet.detect(content, max_bytes=len(content) or 1)["encoding"]
    if encoding is None:
        raise Error(f"{name} is not a table: it is neither text nor a workbook.")
    buffer = io.BytesIO(content)
    lines = _lines(buffer, encoding, name)
    head = list(islice(lines, 200))
    if any("\0" in line for line in head):
        raise Error(f"{name}, read as {encoding}, holds NUL characters. Choose its encoding, or repair it.")
    if hint := re.fullmatch(r"sep=(.)\s*", head[0] if head else ""):  # Excel's way to name the separator
        head[0] = "\n"
    separator = data.separator or (hint[1] if hint else _separator(head))
    if (count := content.count(b"\n")) > _SPARE_LINES and all(line.strip() for line in head[100:]):
        # Counting lines is far quicker than reading them.
        rows = count - _SPARE_LINES
        width = len(next(_split(iter(head[-1:]), separator, name)))
        if rows > limits.ROWS or rows * width > limits.CELLS:
            limits.check_table(name, count, width)
    settings = {"encoding": encoding, "separator": separator}
    return Stream(
        _split(chain(head, lines), separator, name), lambda _: buffer.tell() / len(content), settings
    )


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

    lines = [line for line in head if line.strip() and not line.lstrip().startswith("#")]
    # The titles are at the top, so judge by the rows further down. Decimal commas would count as columns.
    sample = lines[len(lines) // 3 :][:20]
    sample = [re.sub(r'"[^"]*"', "q", line)[:2000].rstrip("\n") for line in sample]
    usual = [s for s in SEPARATORS if sum(s in line.strip(" ") for line in sample) > len(sample) / 2]
    only_decimal_commas = not any(re.search(r"(?<!\d),|,(?!\d)|,\d+,|\.\d+,\d+\.", line) for line in sample)
    if len(usual) > 1 and only_decimal_commas:
        usual = [s for s in usual if s != ","]
    if set(usual) == {"\t", " "} and all(
        re.search(r"(?:^|\s)[-+.,\d]+ {2,}[-+.\d]", line) for line in sample
    ):
        return " "  # columns lined up by eye, with the odd tab
    usual = [s for s in usual if s != " "] or usual
    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=usual) if len(usual) > 1 else None
    return str(dialect.delimiter if dialect and dialect.delimiter in usual else next(iter(usual), ","))


def _split(lines: Iterator[str], separator: str, name: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    end = ["\0"]
    read = 0  # an open quote swallows this marker too
    try:
        reader = csv.reader(chain(lines, end), delimiter=separator, skipinitialspace=True)
        previous = next(reader)
        for row in reader:
            yield previous
            previous = row
            read = read + 1
    except (csv.Error, ValueError, TypeError) as error:
        raise Error(f"{name}, row {read + 1:,}: {error}. Is a closing quote missing?") from None
    if previous != end:
        raise Error(f"{name}, row {read + 1:,}: a quote is opened and never closed.")


def workbook(content: bytes, name: str, data: Data) -> Stream:
    import python_calamine

    try:
        if content.startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(content)), name)
        book = python_calamine.load_workbook(io.BytesIO(content))
        names = book.sheet_names
        if data.sheet is not None and data.sheet not in names:
            raise Error(f"{name} has no sheet named {data.sheet!r}. {suggestion(data.sheet, names)}")
        get = partial(book.get_sheet_by_name, load_merged_cells=False)
        sheets = map(get, names if data.sheet is None else [data.sheet])
        sheet = next((sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1), None)
        sheet = sheet or get(data.sheet or names[0])
    except (Error, KeyboardInterrupt):
        raise
    except BaseException as error:  # the reader is Rust, and a panic there is no Exception
        raise Error(f"{name} is not a workbook that can be read: {error}") from None
    limits.check_table(name, max(sheet.height - _SPARE_LINES, 0), sheet.width)
    rows = ([label(cell) for cell in row] for row in sheet.iter_rows()) if sheet.height else iter(())
    return Stream(rows, lambda done: done / max(sheet.height, 1), {"sheet": sheet.name}, tuple(names))


def _check_size(package: zipfile.ZipFile, name: str) -> None:
    """The reader lays each sheet out in full, so one far-flung cell could use up all memory."""
    limits.check_bytes(f"Unpacked, {name}", sum(member.file_size for member in package.infolist()))
    for member in package.namelist():
        if "worksheets/" in member and member.endswith(".xml"):
            try:
                xml = package.read(member)
            except zlib.error as error:
                raise Error(f"{name} is damaged: {error}.") from None
            last = re.match(
                rb'<c r="[A-Z]+(\d+)"', xml[max(xml.rfind(b"<c ", 0, xml.rfind(b"</c>")), 0) :][:40]
            )
            letters = max(
                re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>', xml),
                key=lambda s: (len(s), s),
                default=b"Z",
            )
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
            limits.check(name, int(last[1]) * width if last else 0, limits.CELLS, "cells in its used range")
