"""Rows, columns and labels on one spacing scale. Text is never taken for HTML."""

import html
import math
from collections.abc import Iterable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from nnviz.gui.kit.theme import px

STRETCH = None
Item = QWidget | QLayout | int | None  # an int is a gap, and None stretches
Margin = int | tuple[int, int, int, int]


def figure(value: float, digits: int = 3) -> str:
    """A number as it is shown on screen."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if 10**digits <= abs(value) + 0.5 < 1e7:  # 12,345 is easier to read than 1.23e4
        return f"{value:,.0f}".replace("-", "−")
    text = f"{value + 0.0:.{digits}g}"  # adding 0.0 turns -0.0 into 0.0
    text = text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return text.replace("-", "−")


def tip(text: str, formula: str = "") -> str:
    if formula:
        return f"<qt><b>{html.escape(formula)}</b><br>{html.escape(text)}</qt>"
    return f"<qt>{html.escape(text)}</qt>"


def described[W: QWidget](widget: W, name: str, explanation: str = "") -> W:
    widget.setAccessibleName(name)
    widget.setToolTip(tip(explanation or name))
    return widget


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    result = QLabel()
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(text.upper() if style == "heading" else text)
    result.setObjectName(style)
    result.setWordWrap(wrap)
    return result


def yielding[W: QWidget](widget: W, height: bool = False) -> W:
    """A widget that takes the width it is given, and perhaps the height, and never widens the window."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    if height:
        policy.setVerticalPolicy(QSizePolicy.Policy.Ignored)
    widget.setSizePolicy(policy)
    return widget


def sized[W: QWidget](widget: W, width: int) -> W:
    widget.setFixedWidth(px(width))
    return widget


def _filled[L: QBoxLayout](layout: L, items: Iterable[Item], spacing: int, margin: Margin, grow: Item) -> L:
    layout.setSpacing(px(spacing))
    if isinstance(margin, int):
        margin = (margin, margin, margin, margin)
    layout.setContentsMargins(*map(px, margin))
    for item in items:
        stretch = 1 if item is grow else 0
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(px(item))
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def row(*items: Item, spacing: int = 6, margin: Margin = 0, grow: Item = None) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margin, grow)


def column(*items: Item, spacing: int = 6, margin: Margin = 0, grow: Item = None) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margin, grow)


def shared_row(*shares: tuple[QWidget, int], spacing: int = 10) -> QHBoxLayout:
    """Widgets side by side, each with so many shares of the width."""
    layout = row(spacing=spacing)
    for widget, share in shares:
        layout.addWidget(yielding(widget), share)
    return layout


class Pair(QWidget):
    """Two widgets with these shares of the room: side by side, or stacked where there is height."""

    def __init__(
        self, first: QWidget, second: QWidget, across: tuple[int, int], down: tuple[int, int]
    ) -> None:
        super().__init__()
        self._layout = shared_row((first, across[0]), (second, across[1]))
        self._across = across
        self._down = down
        self.setLayout(self._layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_tall = self.height() > max(px(280), self.width() / 3.5)
        if is_tall:
            self._arrange(QBoxLayout.Direction.TopToBottom, self._down)
        else:
            self._arrange(QBoxLayout.Direction.LeftToRight, self._across)

    def _arrange(self, direction: QBoxLayout.Direction, shares: tuple[int, int]) -> None:
        self._layout.setDirection(direction)
        for index, share in enumerate(shares):
            self._layout.setStretch(index, share)


def boxed(layout: QLayout, style: str = "") -> QFrame:
    frame = QFrame()
    frame.setObjectName(style)
    frame.setLayout(layout)
    return frame


def named(name: str, control: QWidget | QLayout, width: int = 62) -> QWidget:
    caption = label(name, "muted")
    caption.setMinimumWidth(px(width))
    return boxed(row(caption, control, spacing=2, grow=control))


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setWidget(content)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.viewport().setObjectName("clear")
    content.setAutoFillBackground(False)
    return area


def popup(anchor: QWidget, content: QLayout) -> QFrame:
    """A panel under the anchor that closes at a click anywhere else."""
    frame = boxed(content, "popup")
    frame.setParent(anchor.window(), Qt.WindowType.Popup)  # or it would take on the anchor's styles
    frame.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    frame.adjustSize()
    place = anchor.mapToGlobal(QPoint(0, anchor.height() + 2))
    screen = anchor.screen().availableGeometry()
    left = min(place.x(), screen.right() - frame.width())
    top = min(place.y(), screen.bottom() - frame.height())
    frame.move(left, max(top, screen.top()))
    frame.show()
    frame.focusNextChild()
    return frame
