"""A few lines of Markdown, with mathematics between dollar signs."""

import re
from functools import lru_cache
from math import ceil
from typing import Any, NamedTuple

from PySide6.QtCore import QByteArray, QRectF, Qt, QUrl
from PySide6.QtGui import (
    QFontMetrics,
    QImage,
    QPainter,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QTextEdit

from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px

LONGEST = 20_000
MOST_FORMULAS = 100
LARGEST_FORMULA = 2000  # pixels, either way
FORMULA_SIZE = 15.5  # beside text of 13, since its font runs small
PLACE = "\ue000"  # where a formula goes. It is private to fonts, so no text needs it

_SPECIAL = re.compile(
    r"""
      (?P<kept> \\. | (?P<ticks>`+) .+? (?P=ticks) )
    | \$\$ (?P<display> [^$]{1,500} ) \$\$
    | \$ (?P<inline> (?=\S) [^$`]{1,500} (?<![\s\\]) ) \$ (?!\d)  # so that "$5 or $10" is money
    | (?<=[\w)\]]) (?P<stars> \*\*? ) (?=[\w(\[])  # a product, and not emphasis
    """,
    re.VERBOSE,
)


class Formula(NamedTuple):
    svg: bytes
    box: QRectF  # with the baseline at 0


@lru_cache(4 * MOST_FORMULAS)
def typeset(latex: str, size: int, colour: str) -> Formula | None:
    """None if it is not LaTeX that can be set."""
    import ziamath

    ziamath.config.svg2 = False  # Qt cannot draw SVG 2's symbols
    try:
        svg = ziamath.Latex(latex, size=size, color=colour, inline=True).svg().encode()
    except Exception:  # the parser has no error of its own
        return None
    box = QSvgRenderer(QByteArray(svg)).viewBoxF()
    return Formula(svg, box) if 0 < max(box.width(), box.height()) < LARGEST_FORMULA else None


def _split(text: str) -> tuple[str, list[Formula]]:
    """Markdown with a place for each formula, and the formulas. One that cannot be set stays as typed."""
    formulas: list[Formula] = []

    def replace(match: re.Match[str]) -> str:
        if match["kept"]:
            return match[0]
        latex = match["display"] or match["inline"]
        has_room = len(formulas) < MOST_FORMULAS
        formula = typeset(latex, px(FORMULA_SIZE), theme.colours.text) if latex and has_room else None
        if formula is None:
            return re.sub(r"[\\*_]", r"\\\g<0>", match[0])
        formulas.append(formula)
        return PLACE

    return _SPECIAL.sub(replace, text[:LONGEST].replace(PLACE, "")), formulas


class _Document(QTextDocument):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        # A note fetches nothing, from the disk or the network.
        return QImage(1, 1, QImage.Format.Format_Alpha8)


class Prose(QTextEdit):
    """As tall as its text, up to a limit, after which it scrolls."""

    def __init__(self, name: str, tallest: int = 72) -> None:
        super().__init__()
        self.least_height = 0
        self._tallest = px(tallest)
        self.setObjectName("clear")
        self.setAccessibleName(name)
        self.setDocument(_Document(self))
        self.setReadOnly(True)
        self.resize(0, 0)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        self.document().setDefaultFont(theme.font())
        self._fit()

    def show_text(self, lead: str, text: str, lead_colour: str = "") -> None:
        """The lead is plain text, in bold."""
        markdown, formulas = _split(text)
        features = QTextDocument.MarkdownFeature
        document = self.document()
        document.setMarkdown(markdown, features.MarkdownDialectCommonMark | features.MarkdownNoHTML)
        for number, formula in enumerate(formulas):
            self._insert(document.find(PLACE), formula, QUrl(f"formula:{number}"))
        bold = QTextCharFormat()
        bold.setFont(theme.font(14, bold=True))
        bold.setForeground(theme.colour(lead_colour or theme.colours.text))
        QTextCursor(document).insertText(lead[:200] + "   ", bold)
        self.setAccessibleDescription(text[:LONGEST])
        self._fit()

    def _insert(self, cursor: QTextCursor, formula: Formula, name: QUrl) -> None:
        # Qt lets a picture hang below the line by its font's descent, so the font must be deep enough.
        font = theme.font()
        while QFontMetrics(font).descent() < formula.box.bottom():
            font.setPixelSize(font.pixelSize() + 1)
        above = ceil(-formula.box.top())
        width = ceil(formula.box.width())
        height = above + QFontMetrics(font).descent()
        ratio = self.devicePixelRatioF()
        picture = QImage(ceil(width * ratio), ceil(height * ratio), QImage.Format.Format_ARGB32_Premultiplied)
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            place = formula.box.translated(-formula.box.left(), above)
            QSvgRenderer(QByteArray(formula.svg)).render(painter, place)
        self.document().addResource(QTextDocument.ResourceType.ImageResource.value, name, picture)
        image = QTextImageFormat()
        image.setName(name.toString())
        image.setWidth(width)
        image.setHeight(height)
        image.setFont(font)
        image.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignBaseline)
        cursor.insertImage(image)

    @property
    def wanted_height(self) -> int:
        if self.width() < px(200):  # it has not been given its place yet
            return QFontMetrics(theme.font(14)).height() + 1
        return min(ceil(self.document().size().height()) + 1, self._tallest)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self.setFixedHeight(max(self.wanted_height, self.least_height))
