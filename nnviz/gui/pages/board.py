"""Lines of mathematics, set in as many columns as fit. What is left over goes on further leaves."""

import re
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetrics, QPainter, QResizeEvent, QWheelEvent

from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, boxed, label, row
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.plotting.canvas import Canvas, draw_lines, write

TYPE = 14
LINE = 23
TALL_LINE = 37  # one with a fraction
GUTTER = 28
FOOTER = 24
MOST_CLICKS = 5
_AS_ZEROS = str.maketrans("123456789₁₂₃₄₅₆₇₈₉", "000000000₀₀₀₀₀₀₀₀₀")
_DERIVATIVE = re.compile(r"(∂[^\s/]+/∂[^\s;]+)")
_BREAK = re.compile(r"(?<=;)\s+|\s(?=[=+] )")  # where a line that is too long may be broken


class Placed(NamedTuple):
    text: str
    x: int
    middle: float


def _pieces(line: str) -> list[list[str]]:
    """Plain text has one part. A derivative such as ∂L/∂z has two, which are set as a fraction."""
    return [piece.split("/") if index % 2 else [piece] for index, piece in enumerate(_DERIVATIVE.split(line))]


def _piece_width(parts: list[str]) -> int:
    metrics = QFontMetrics(theme.figures_font(TYPE))
    return max(map(metrics.horizontalAdvance, parts)) + 2


@lru_cache(maxsize=2048)
def _measured(line: str, zoom: float) -> int:
    return sum(map(_piece_width, _pieces(line)))


def width_of(line: str) -> int:
    """Digits have one width, so most lines need measuring only once while their numbers change."""
    return _measured(line.translate(_AS_ZEROS), theme.zoom)


def _height_of(line: str) -> int:
    return px(TALL_LINE if _DERIVATIVE.search(line) else LINE)


def _wrapped(line: str, room: int) -> list[str]:
    if width_of(line) <= room:
        return [line]
    first, *clauses = _BREAK.split(line)
    lines = [first]
    for clause in clauses:
        longer = f"{lines[-1]} {clause}"
        if width_of(longer) <= room and not lines[-1].endswith(";"):
            lines[-1] = longer
        else:
            lines.append(clause if lines[-1].endswith(";") else f"      {clause}")
    return [each.removesuffix(";") for each in lines]


def _kind(line: str) -> str:
    """The items of a list begin alike, and only they share a row."""
    return line[:5].translate(_AS_ZEROS)


def _leaves(lines: list[str], width: int, height: int, column_width: int) -> list[list[Placed]]:
    """From left to right along a row while the lines fit their columns, and then down."""
    leaves: list[list[Placed]] = [[]]
    x = top = row_height = 0
    for line in lines:
        needed = width_of(line)
        if x and (x + needed > width or _kind(line) != _kind(leaves[-1][-1].text)):
            x = 0
            top += row_height
        row_height = _height_of(line)
        if top and top + row_height > height:
            leaves.append([])
            x = top = 0
        leaves[-1].append(Placed(line, x, top + row_height / 2))
        x = x + column_width if needed < column_width else width
    return leaves


def _column_width(lines: list[str], width: int) -> int:
    """0 for no columns. They share the width equally, so that changing numbers stay put."""
    short = [needed for needed in map(width_of, lines) if needed + px(GUTTER) <= width // 2]
    return width // (width // (max(short) + px(GUTTER))) if 2 * len(short) > len(lines) else 0


class Board(Canvas):
    def __init__(self) -> None:
        super().__init__("The working")
        self.lines: list[str] = []
        self.leaves: list[list[Placed]] = [[]]
        self.leaf = 0
        self._place = label("", "caption")
        earlier = Tool("Earlier lines", lambda: self.turn_leaf(-1), symbol="left", text=False)
        later = Tool("Later lines", lambda: self.turn_leaf(1), symbol="right", text=False)
        self._footer = boxed(row(STRETCH, earlier, self._place, later, spacing=2))
        self._footer.setParent(self)

    def set_lines(self, lines: list[str], is_new_stage: bool) -> None:
        if is_new_stage:
            self.leaf = 0
        if lines != self.lines or is_new_stage:
            self.lines = lines
            self.setAccessibleDescription("\n".join(lines))
            self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._footer.setGeometry(0, self.height() - px(FOOTER), self.width(), px(FOOTER))
        self._lay_out()

    def _lay_out(self) -> None:
        width = max(self.width() - px(8), px(100))
        lines = [part for line in self.lines for part in _wrapped(line, width)]
        is_long = sum(map(_height_of, lines)) > self.height()
        column_width = _column_width(lines, width) if is_long else 0
        self.leaves = _leaves(lines, width, self.height(), column_width)
        if len(self.leaves) > 1:
            self.leaves = _leaves(lines, width, self.height() - px(FOOTER), column_width)
        self._show_leaf(min(self.leaf, len(self.leaves) - 1))

    def _show_leaf(self, leaf: int) -> None:
        self.leaf = leaf
        self._footer.setVisible(len(self.leaves) > 1)
        self._place.setText(f"{leaf + 1} of {len(self.leaves)}")
        self.update()

    @property
    def is_short(self) -> bool:
        """A clicker goes through these leaves. A long list is for looking things up in."""
        return len(self.leaves) <= MOST_CLICKS

    def turn_leaf(self, by: int) -> bool:
        """Returns whether there was one to turn to."""
        has_leaf = 0 <= self.leaf + by < len(self.leaves)
        if has_leaf:
            self._show_leaf(self.leaf + by)
        return has_leaf

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.turn_leaf(-round(event.angleDelta().y() / 120))

    def draw(self, painter: QPainter) -> None:
        colour = theme.colours.text
        height = px(TYPE + 3)
        for text, x, middle in self.leaves[self.leaf]:
            for parts in _pieces(text):
                width = _piece_width(parts)
                top = middle - len(parts) * height / 2
                for place, part in enumerate(parts):
                    write(painter, QRectF(x, top + place * height, width, height), part, colour, TYPE)
                if len(parts) == 2:
                    draw_lines(painter, [[x, middle, x + width, middle]], theme.pen(colour))
                x += width
