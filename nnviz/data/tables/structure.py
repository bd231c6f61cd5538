"""Where the table is among a file's rows: below titles and comments, and above notes and totals."""

from collections import Counter
from collections.abc import Callable, Collection
from itertools import pairwise
from statistics import median_high

from nnviz.data.tables.cells import is_number, is_text, plain

Row = list[str]

_TOTALS = {"total", "totals", "sum", "grand total", "mean", "average", "avg", "median"}
_TOTALS |= {"std dev", "std", "stdev", "standard deviation"}


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def extent(row: Row) -> int:
    """The row's length without its empty tail."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def is_comment(row: Row, width: int) -> bool:
    first = row[0].lstrip()
    return first.startswith(("#", "//")) and (
        first.startswith(("# ", "//")) or len(row) != width or filled(row) == 1
    )


def notes_start(rows: list[Row], header: Row | None, spaced: bool, labels: Collection[str]) -> int:
    """Where the notes and totals below the data begin. "Total" is data if it is a label of other rows too."""
    start = len(rows)
    while start > 1 and _is_footer(rows[start - 1], header, spaced):
        first = plain(rows[start - 1][0])
        if first and (first in labels or any(plain(row[0]) == first for row in rows[: start - 1])):
            break
        start -= 1
    return start


def _is_footer(row: Row, header: Row | None, spaced: bool) -> bool:
    """A note such as "Source: ...", or a row of totals."""
    if not (cells := [cell.strip() for cell in row if cell.strip()]):
        return True
    is_prose = not any(map(is_number, cells)) and len(row) != len(header or ()) if spaced else len(cells) == 1
    is_note = (
        is_prose
        and is_text(cells[0])
        and (spaced or " " in cells[0] or len(row) == 1)
        and len(header or "  ") > 1
    )
    return is_note or cells[0].lower().rstrip(":") in _TOTALS


def locate(head: list[Row], has_header: bool | None) -> tuple[Row | None, int]:
    """The header, if there is one, and the first row of data, given the first rows that are not empty."""
    body = head[len(head) // 3 :] if len(head) > 2 else head[-1:]
    width = Counter(map(len, body)).most_common(1)[0][0]
    usual = median_high(map(filled, body))
    columns = [[row[i] for row in body[:30] if i < len(row)] for i in range(min(width, 200))]
    numeric = [i for i, cells in enumerate(columns) if sum(map(is_number, cells)) > sum(map(is_text, cells))]

    def count(test: Callable[[str], bool], row: Row) -> int:
        return sum(test(row[i]) for i in numeric if i < len(row))

    def is_data(row: Row) -> bool:
        numbers = count(is_number, row)
        return not is_comment(row, width) and (not numeric or numbers >= max(count(is_text, row), 1))

    wide = [index for index, row in enumerate(head) if filled(row) > usual / 2]
    start = next((index for index in wide if is_data(head[index])), wide[-1])
    above = [index for index in wide if index < start and (not numeric or count(is_text, head[index]))]
    headers = {index: _as_header(head[index], width) for index in above}
    fitting = [
        index for index in above if width - 1 <= len(headers[index]) and extent(headers[index]) <= width
    ]
    if len(fitting) > 1 and _is_units(head[fitting[-1]], head[fitting[-2]]):
        fitting.pop()
    # A comment is the header only if nothing else can be, and if it has exactly a name for each column.
    uncommented = [index for index in above if not is_comment(head[index], width)]
    chosen = [index for index in fitting if index in uncommented]
    first_is_header = has_header or _names_columns(
        head[start], head[start + 1 :], numeric, count(is_text, head[start])
    )
    if not chosen and not first_is_header:
        chosen = [index for index in fitting if len(headers[index]) == width and index == start - 1]
        chosen = chosen or [
            index for index in uncommented if index == start - 1 and count(is_text, head[index]) > 1
        ]
    if chosen:
        first = above[-1] + 1
        has_few_units = first < start and count(is_text, head[first]) and not count(is_number, head[first])
        return None if has_header is False else headers[chosen[-1]], first + bool(has_few_units)
    return (head[start], start + 1) if first_is_header and has_header is not False else (None, start)


def _as_header(row: Row, width: int) -> Row:
    """NumPy writes its header as a comment."""
    if row[0].strip() == "#" and len(row) == width + 1:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]]


def _is_units(row: Row, above: Row) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    in_brackets = all(cell[0] in "([" or cell == "-" for cell in cells)
    return in_brackets or (
        filled(above) >= filled(row) and (filled(above) > filled(row) or len(set(cells)) < len(cells))
    )


def _names_columns(row: Row, rest: list[Row], numeric: list[int], texts_over_numbers: int) -> bool:
    """Whether a first row that could be data is a header after all."""
    if texts_over_numbers:
        return True
    new_words = [
        plain(cell) not in {plain(other[i]) for other in rest if i < len(other)}
        for i, cell in enumerate(row)
        if i not in numeric and is_text(cell)
    ]
    if not numeric:
        return all(new_words)
    cells = [row[i].strip() for i in numeric if i < len(row) and row[i].strip()]
    counts_up = len(cells) > 2 and all(
        a.isdecimal() and b == str(int(a[:18]) + 1) for a, b in pairwise(cells)
    )
    # They may be years, or a data frame's column numbers.
    is_default = cells[:1] == ["0"] and any(all("." in cell for cell in other) for other in rest[:1])
    return counts_up and (any(new_words) or not row[0].strip() or is_default)
