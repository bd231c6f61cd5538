"""Controls with nnviz's manners: the wheel needs the focus, and Enter presses a button, since Space plays."""

import contextlib
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QComboBox,
    QLineEdit,
    QPushButton,
    QSlider,
    QStyle,
    QStyledItemDelegate,
    QToolButton,
)

from nnviz.experiment.choices import Choice
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import described, tip
from nnviz.gui.kit.icons import icon
from nnviz.gui.kit.theme import px

# With Ctrl, a text box would keep these from the window's own shortcuts.
_WINDOW_KEYS = {
    Qt.Key.Key_Z,
    Qt.Key.Key_Y,
    Qt.Key.Key_D,
    Qt.Key.Key_E,
    Qt.Key.Key_K,
    Qt.Key.Key_Left,
    Qt.Key.Key_Right,
    Qt.Key.Key_Home,
    Qt.Key.Key_End,
}
_ARROW_STEPS = {Qt.Key.Key_Up.value: 1, Qt.Key.Key_Down.value: -1}


def _enter_clicks(button: QAbstractButton, event: QKeyEvent) -> bool:
    is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
    if is_enter:
        button.click()
    return is_enter


class Button(QPushButton):
    def __init__(
        self,
        text: str,
        pressed: Callable[[], object],
        explanation: str = "",
        symbol: str = "",
        primary: bool = False,
    ) -> None:
        super().__init__(text)
        described(self, text or explanation, explanation)
        self.setObjectName("primary" if primary else "")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)
        self.setIconSize(QSize(px(16), px(16)))
        if symbol:
            self.setIcon(icon(symbol, theme.colours.on_accent if primary else theme.colours.muted))
        self.clicked.connect(lambda: pressed())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not _enter_clicks(self, event):
            super().keyPressEvent(event)


class Tool(QToolButton):
    """A flat button: an icon, a word, or both. One that toggles reports its new state."""

    def __init__(
        self,
        name: str,
        pressed: Callable[..., object],
        explanation: str = "",
        symbol: str = "",
        text: bool = True,
        toggles: bool = False,
    ) -> None:
        super().__init__()
        described(self, name, explanation)
        self.setText(name)
        self.setCheckable(toggles)
        self.setIconSize(QSize(px(16), px(16)))
        if symbol:
            style = Qt.ToolButtonStyle
            self.setToolButtonStyle(style.ToolButtonTextBesideIcon if text else style.ToolButtonIconOnly)
            self.setIcon(icon(symbol, theme.colours.muted))
        if toggles:
            self.clicked.connect(lambda checked=False: pressed(checked))
        else:
            self.clicked.connect(lambda: pressed())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not _enter_clicks(self, event):
            super().keyPressEvent(event)


class Switch(QCheckBox):
    def __init__(self, text: str, chosen: Callable[[bool], object], explanation: str = "") -> None:
        super().__init__(text)
        described(self, text, explanation)
        self.clicked.connect(lambda checked=False: chosen(checked))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not _enter_clicks(self, event):
            super().keyPressEvent(event)

    def set_value(self, value: bool | None) -> None:
        self.setChecked(bool(value))


class Picker(QComboBox):
    def __init__(
        self, name: str, options: Mapping[Any, Choice | str], chosen: Callable[[Any], object]
    ) -> None:
        super().__init__()
        described(self, name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the style sheet
        self.setMaxVisibleItems(16)
        self.setMinimumWidth(px(50))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._options: Mapping[Any, Choice | str] = {}
        self.set_options(options)
        self.activated.connect(lambda _: chosen(self.value()))

    def set_options(self, options: Mapping[Any, Choice | str]) -> None:
        if options != self._options:
            value = self.value()
            self._options = options
            self.clear()
            for index, option in enumerate(options.values()):
                if isinstance(option, Choice):
                    self.addItem(option.label)
                    self.setItemData(index, tip(option.summary, option.formula), Qt.ItemDataRole.ToolTipRole)
                else:
                    self.addItem(option[:60])
            self.set_value(value)

    def value(self) -> Any:
        return list(self._options)[self.currentIndex()] if self._options else None

    def set_value(self, value: Any) -> None:
        index = list(self._options).index(value) if value in self._options else 0
        self.setCurrentIndex(index)
        if explanation := self.currentData(Qt.ItemDataRole.ToolTipRole):
            self.setToolTip(explanation)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + px(16))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class NumberBox(QLineEdit):
    """A typed number. The recipe judges its value; Up and Down step a whole one."""

    def __init__(
        self,
        name: str,
        entered: Callable[[Any], object],
        explanation: str = "",
        whole: bool = False,
        empty: str = "",
    ) -> None:
        super().__init__()
        described(self, name, explanation)
        self.setPlaceholderText(empty)  # what no number at all means, where that is allowed
        self.setAcceptDrops(False)
        self._entered = entered
        self._whole = whole
        self._value: Any = None
        self.editingFinished.connect(self._finish)

    def value(self) -> Any:
        return self._value

    def set_value(self, value: Any) -> None:
        self._value = value
        if value is None:
            text = ""
        elif isinstance(value, float):
            text = f"{value:.6g}"
        else:
            text = str(value)
        is_being_typed = self.hasFocus() and self.isModified()
        if text != self.text() and not is_being_typed:
            self.setText(text)
            self.setCursorPosition(0)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._entered(self.typed_value())

    def typed_value(self) -> Any:
        text = self.text().strip().replace("−", "-")
        if not text:
            may_be_empty = bool(self.placeholderText())
            return None if may_be_empty else self._value
        if self._whole:
            text = re.sub(r",(?=\d{3}\b)", "", text)  # as in 10,000
            with contextlib.suppress(ValueError):
                return int(text)
        else:
            text = text.replace(",", ".")
        try:
            return float(text)
        except ValueError:
            return text  # it goes on as it is, to be refused with a reason

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            has_control = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            is_command = has_control and event.key() in _WINDOW_KEYS
            if event.key() == Qt.Key.Key_Space or (is_command and not self.isModified()):
                self._finish()
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _ARROW_STEPS.get(event.key())
        if step and isinstance(self._value, int) and not self.isReadOnly():
            self._value = max(self._value + step, 0)
            self._entered(self._value)
        else:
            super().keyPressEvent(event)


class Slider(QSlider):
    """A slider over a list of values. `moved` also carries the gesture, which is one all through a drag."""

    moved = Signal(object, object)

    def __init__(self, name: str, stops: Iterable[Any], explanation: str = "") -> None:
        super().__init__(Qt.Orientation.Horizontal)
        described(self, name, explanation)
        self.stops = list(stops)
        self._gesture: object = None
        self.setRange(0, len(self.stops) - 1)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(lambda index: self.moved.emit(self.stops[index], self._gesture))

    def set_value(self, value: float) -> None:
        if self._gesture is None:
            index = min(bisect_left(self.stops, value), len(self.stops) - 1)
            self.blockSignals(True)
            self.setValue(index)
            self.blockSignals(False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._gesture is not None:
            # The handle's centre stops half a handle short of either end.
            position = int(event.position().x()) - px(8)
            travel = self.width() - px(16)
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), position, travel))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._gesture = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


def log_stops(low: int, high: int) -> list[float]:
    """Round numbers, about evenly spread on a log scale from 10 ** low to 10 ** high."""
    stops = []
    for exponent in range(low, high):
        for mantissa in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8):
            stops.append(float(f"{mantissa}e{exponent}"))  # multiplying would give 0.30000000000000004
    stops.append(10.0**high)
    return stops
