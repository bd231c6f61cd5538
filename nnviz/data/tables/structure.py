"""Where the table is among a file's rows: below titles and comments, and above notes and totals."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from statistics import median_high

from nnviz.data.tables.cells import is_number, is_text, number, plain

Row = list[str]

SUMS = {"total", "totals", "sum", "grand total", "subtotal", "sub-total"}
_TOTALS = SUMS | {"mean", "average", "avg", "median"}
_TOTALS |= {"std dev", "std", "stdev", "standard deviation"}

# So much of a table is enough to find its numeric columns.
_SAMPLE_ROWS = 30
_SAMPLE_COLUMNS = 200


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def extent(row: Row) -> int:
    """The row's length without its empty tail."""
    length = len(row)
    while length and not row[length - 1].strip():
        length -= 1
    return length


def is_comment(row: Row, width: int, starts_with_label: bool = False) -> bool:
    first = row[0].lstrip()
    if first.startswith(("# ", "//")):
        return not (starts_with_label and len(row) == width and any(map(is_number, row[1:])))
    # A row of data may begin with a label such as #1.
    return first.startswith("#") and (len(row) != width or filled(row) == 1)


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
    cells = _filled_cells(row)
    if not cells:
        return True
    first = cells[0]
    if first.lower().rstrip(":") in _TOTALS:
        return True
    if header and len(header) == 1:  # with one column, a note looks just like data
        return False
    if not is_text(first):
        return False
    if spaced:  # each word of a note is then a cell
        fits_the_header = header is not None and len(row) == len(header)
        return not fits_the_header and not any(map(is_number, cells))
    return len(cells) == 1 and (" " in first or len(row) == 1)


def _filled_cells(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


class _Layout:
    """What the rows of data look like, judged by those that are too far down to be titles."""

    def __init__(self, head: list[Row]) -> None:
        body = head[len(head) // 3 :] if len(head) > 2 else head[-1:]
        lengths = Counter(map(len, body))
        self.width = max(lengths, key=lambda length: lengths[length])
        self.usually_filled = median_high(map(filled, body))
        self.numeric: list[int] = []  # the columns that hold more numbers than text
        for index in range(min(self.width, _SAMPLE_COLUMNS)):
            cells = [row[index] for row in body[:_SAMPLE_ROWS] if index < len(row)]
            if sum(map(is_number, cells)) > sum(map(is_text, cells)):
                self.numeric.append(index)

    def numeric_cells(self, row: Row) -> list[str]:
        """The row's cells in the numeric columns."""
        return [row[index] for index in self.numeric if index < len(row)]

    def numbers_in(self, row: Row) -> int:
        """How many of the numeric columns hold a number in this row."""
        return sum(map(is_number, self.numeric_cells(row)))

    def texts_in(self, row: Row) -> int:
        """How many of the numeric columns hold text in this row."""
        return sum(map(is_text, self.numeric_cells(row)))

    def is_wide(self, row: Row) -> bool:
        """Whether the row holds more than a title would."""
        return filled(row) > self.usually_filled / 2

    def could_be_data(self, row: Row) -> bool:
        if is_comment(row, self.width, 0 not in self.numeric):
            return False
        return not self.numeric or self.numbers_in(row) >= max(self.texts_in(row), 1)

    def is_sparse_data(self, row: Row) -> bool:
        """Whether a row with too many blanks to tell by is shaped like the rest."""
        return len(row) == self.width and bool(self.numeric) and self.could_be_data(row)

    def could_be_header(self, row: Row) -> bool:
        return not self.numeric or self.texts_in(row) > 0

    def fits_as_header(self, row: Row) -> bool:
        """Whether the row has a name for each column. One may be lacking, above R's row names."""
        header = _as_header(row, self.width)
        return len(header) >= self.width - 1 and extent(header) <= self.width


def starts_with_label(head: list[Row]) -> bool:
    return 0 not in _Layout(head).numeric


def locate(head: list[Row], has_header: bool | None) -> tuple[Row | None, int]:
    """The header, if there is one, and the first row of data, given the first rows that are not empty."""
    layout = _Layout(head)
    wide = [index for index, row in enumerate(head) if layout.is_wide(row)]
    start = next((index for index in wide if layout.could_be_data(head[index])), wide[-1])
    above = [index for index in wide if index < start and layout.could_be_header(head[index])]
    if has_header is None:
        first_is_header = _names_columns(head[start], head[start + 1 :], layout)
    else:
        first_is_header = has_header

    fitting = _fitting_headers(head, above, layout)
    uncommented = [index for index in fitting if not is_comment(head[index], layout.width)]
    header: Row | None
    if uncommented:
        header = _as_header(head[uncommented[-1]], layout.width)
        start = _below_units(head, above[-1] + 1, start, layout)
    elif first_is_header:
        header = head[start]
        start += 1
    elif start - 1 in above:
        header = _last_resort(head[start - 1], layout, fits=start - 1 in fitting)
    else:
        header = None

    while header is None and start > 0 and layout.is_sparse_data(head[start - 1]):
        start -= 1
    if has_header is False:
        return None, start
    return header, start


def _fitting_headers(head: list[Row], above: list[int], layout: _Layout) -> list[int]:
    """Which of the rows above the data could name its columns."""
    fitting = [index for index in above if layout.fits_as_header(head[index])]
    if len(fitting) > 1 and _is_units(head[fitting[-1]], head[fitting[-2]]):
        fitting.pop()
    return fitting


def _below_units(head: list[Row], index: int, start: int, layout: _Layout) -> int:
    """The index, or the next if its row gives a few columns' units. The data begins at `start` at latest."""
    if index < start and layout.texts_in(head[index]) and not layout.numbers_in(head[index]):
        return index + 1
    return index


def _last_resort(row: Row, layout: _Layout, fits: bool) -> Row | None:
    """The row just above the data, if it can serve as the header when nothing else can.

    A comment needs exactly a name for each column. Any other row needs text over several numeric ones.
    """
    header = _as_header(row, layout.width)
    if fits and len(header) == layout.width:
        return header
    if not is_comment(row, layout.width) and layout.texts_in(row) > 1:
        return header
    return None


def _as_header(row: Row, width: int) -> Row:
    """NumPy writes its header as a comment."""
    if row[0].strip() == "#" and len(row) == width + 1:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]]


def _is_units(row: Row, above: Row) -> bool:
    """Units are in brackets, or fewer than the names above them, or repeat themselves."""
    cells = _filled_cells(row)
    if all(cell[0] in "([" or cell == "-" for cell in cells):
        return True
    if len(cells) == filled(above):
        return len(set(cells)) < len(cells)
    return len(cells) < filled(above)


def _names_columns(row: Row, rest: list[Row], layout: _Layout) -> bool:
    """Whether a first row that could be data is a header after all."""
    if layout.texts_in(row):
        return True
    words_are_new = [
        not _is_in_column(cell, index, rest)
        for index, cell in enumerate(row)
        if index not in layout.numeric and is_text(cell)
    ]
    if not layout.numeric:
        return all(words_are_new)

    # Numbers that count up may be years, or a data frame's column numbers.
    numbers = _filled_cells(layout.numeric_cells(row))
    has_new_label = any(
        _is_new_label(row, index, rest) for index in range(len(row)) if index not in layout.numeric
    )
    if has_new_label and _rises(numbers):  # as wavelengths do
        return True
    if not _counts_up(numbers):
        return False
    has_empty_corner = not row[0].strip()
    is_above_decimals = bool(rest) and all("." in cell for cell in rest[0])
    is_data_frame = numbers[0] == "0" and is_above_decimals
    return any(words_are_new) or has_empty_corner or is_data_frame


def _is_in_column(cell: str, index: int, rows: list[Row]) -> bool:
    return plain(cell) in {plain(row[index]) for row in rows if index < len(row)}


def _is_new_label(row: Row, index: int, rest: list[Row]) -> bool:
    """Whether the cell is a word that its column of often repeated labels never has again."""
    labels = [plain(other[index]) for other in rest if index < len(other)]
    return is_text(row[index]) and plain(row[index]) not in labels and 0 < len(set(labels)) <= len(labels) / 5


def _rises(cells: list[str]) -> bool:
    values = [number(cell, ".") or 0 for cell in cells]
    return len(values) > 1 and all(a < b for a, b in pairwise(values))


def _counts_up(cells: list[str]) -> bool:
    if len(cells) < 3:
        return False
    # Only the first digits are read, since int() refuses very long text.
    return all(cell.isdecimal() and after == str(int(cell[:18]) + 1) for cell, after in pairwise(cells))
