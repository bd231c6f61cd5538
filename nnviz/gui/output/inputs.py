"""A row to try, with a control for each input; which inputs matter; and the prediction against one."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame, QWidget

from nnviz.analysis import flow
from nnviz.analysis.importance import Response
from nnviz.arrays import Doubles
from nnviz.data import given
from nnviz.data.dataset import Dataset
from nnviz.data.examples import DATE, UNSEEN
from nnviz.data.preparation import filled
from nnviz.errors import Error
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import (
    STRETCH,
    Pair,
    boxed,
    column,
    figure,
    row,
    scrolling,
    sized,
    tip,
    yielding,
)
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import NumberBox, Picker, Slider
from nnviz.gui.link.controller import Controller
from nnviz.gui.plotting import points
from nnviz.gui.plotting.canvas import LEFT, RIGHT, Canvas, Key, Legend, draw_lines, mark, segments_of, write
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import widened

MOST_SHOWN = 80
NOTCHES = 100


def _rounded(dataset: Dataset, index: int, value: float) -> float:
    """To the digits that the column's range calls for, and to a whole number if it has only those."""
    low, high = (float(ends[index]) for ends in dataset.ranges)
    is_whole = not (dataset.x[:1000, index] % 1).any()
    digits = 2 - int(np.floor(np.log10(high - low or 1)))
    return round(value, min(digits, 0) if is_whole else digits)


def set_input(controller: Controller, index: int, value: float) -> None:
    """Change one input of the row that is being tried, and plot against that one."""
    raw = flow.kept(controller.snapshot.dataset, controller.view)
    raw = (controller.snapshot.dataset.typical_row if raw is None else raw).copy()
    raw[index] = value
    controller.set_view(probe=raw.tolist(), probe_row=None, varied=index)


class _Name(Canvas):
    """An input's name, on a bar as long as it is important."""

    is_picture = False

    def __init__(self, line: _Line) -> None:
        super().__init__("Input")
        self._line = line
        self.facts = ("", np.nan, 0.0, False)  # the name, its importance, the bar's length, whether chosen
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, _: object) -> None:
        self._line.choose()

    def draw(self, painter: QPainter) -> None:
        name, importance, length, is_chosen = self.facts
        place = QRectF(self.rect()).adjusted(0, px(2), 0, -px(2))
        bar = QRectF(place.left(), place.top(), length * place.width(), place.height())
        painter.fillRect(bar, theme.colour(theme.colours.accent, 0.25))
        colour = theme.colours.accent if is_chosen else theme.colours.text
        room = place.adjusted(px(5), 0, -px(44), 0)
        write(painter, room, name, colour, 12, LEFT, is_chosen, Qt.TextElideMode.ElideMiddle)
        rise = figure(round(importance, 3), 2)
        write(painter, place.adjusted(0, 0, -px(4), 0), rise, theme.colours.muted, 11, RIGHT)


class _Line(QFrame):
    """Stands for whichever input it is told to."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.index = 0
        self.name = _Name(self)
        self.slider = Slider("", range(NOTCHES + 1))
        self.slider.moved.connect(self._slide)
        self.box = sized(NumberBox("", self._type), 100)
        self.picker = Picker("", {}, lambda code: set_input(controller, self.index, code))
        control = boxed(row(self.slider, self.box, yielding(self.picker), grow=self.slider))
        layout = row(spacing=10)
        layout.addWidget(yielding(self.name), 1)
        layout.addWidget(yielding(control), 1)
        self.setLayout(layout)
        self.setFixedHeight(px(30))

    def choose(self) -> None:
        self._controller.set_view(varied=self.index)

    def _slide(self, notch: int, _: object) -> None:
        dataset = self._controller.snapshot.dataset
        low, high = (float(ends[self.index]) for ends in dataset.ranges)
        value = _rounded(dataset, self.index, low + (high - low) * notch / NOTCHES)
        set_input(self._controller, self.index, value)

    def _type(self, typed: object) -> None:
        dataset = self._controller.snapshot.dataset
        cells: list[object] = dataset.typical_row.tolist()
        cells[self.index] = typed
        try:
            raw = given.matched(np.array([cells], object), dataset.encoder).x
        except Error as error:
            self._controller.fail(Error(str(error).removeprefix("x, row 1: ")))
        else:
            set_input(self._controller, self.index, filled(raw, dataset.encoder.filling)[0, self.index])

    def stand_for(self, dataset: Dataset, index: int) -> None:
        self.index = index
        name, categories, _ = dataset.examples.inputs[index]
        self.name.setAccessibleName(f"Plot against {name}")
        self.name.setToolTip(tip(f"{name}: click to plot the prediction against it."))
        for control, kind in ((self.slider, "slider"), (self.box, "value"), (self.picker, "category")):
            control.setAccessibleName(f"{name} {kind}")
            control.setToolTip(tip(name))
            control.setVisible(bool(categories) == (control is self.picker))

    def show_value(self, dataset: Dataset, value: float) -> None:
        source = dataset.examples.inputs[self.index]
        low, high = (float(ends[self.index]) for ends in dataset.ranges)
        new = {UNSEEN: "(something new)"} if value == UNSEEN else {}
        self.picker.set_options(dict(enumerate(source.categories)) | new if source.categories else {})
        self.picker.set_value(value)
        self.box.set_value(source.text_of(value) if source.unit == DATE else value)
        self.slider.set_value(round(NOTCHES * (value - low) / (high - low or 1)))


class ResponsePlot(Plot):
    def __init__(self, controller: Controller) -> None:
        super().__init__("Prediction against one input")
        self._controller = controller
        self.response: Response | None = None
        self._flow: flow.Flow | None = None
        self.keys: list[Key] = []
        self.overlay = self._paint
        self.clicked.connect(self._choose)
        self._subject: object = None
        self._names: list[str] = []

    def _choose(self, x: float, _: float) -> None:
        if self.response:
            nearest = float(self.response.values[np.abs(self.response.values - x).argmin()])
            index = self.response.column
            set_input(self._controller, index, _rounded(self._controller.snapshot.dataset, index, nearest))

    def present(self, dataset: Dataset, response: Response | None, tried: flow.Flow | None) -> None:
        self.response = response
        self._flow = tried
        if response:
            if (dataset, response.column) != self._subject:
                self._subject = (dataset, response.column)
                self._label(dataset, response.column)
            self._name_categories(dataset.examples.inputs[response.column].categories)
            across = (float(response.values[0]), float(response.values[-1]))
            across = (across[0] - 0.5, across[1] + 0.5) if self._is_text or not np.ptp(across) else across
            known = response.outputs[np.isfinite(response.outputs)]
            up = (float(known.min(initial=self._usual[0])), float(known.max(initial=self._usual[1])))
            self.set_range(widened(across, 0.02), up)
        self.refresh()

    def _name_categories(self, categories: tuple[str, ...]) -> None:
        """Without room for all, only the one that is being tried."""
        letters = int(self.area.width() / px(7) / max(len(categories), 1))
        names = [name if len(name) <= letters else name[: letters - 1] + "…" for name in categories]
        if letters < 5 and self._flow and self.response:
            tried = self._flow.raw[self.response.column]
            names = [name[:20] if code == tried else "" for code, name in enumerate(categories)]
        if names != self._names:
            self._names = names
            self.set_names("bottom", names or None)

    def _label(self, dataset: Dataset, index: int) -> None:
        source = dataset.examples.inputs[index]
        encoder = dataset.encoder
        self.frame = None
        self.axes["bottom"].is_date = source.unit == DATE
        self._is_text = bool(source.categories)
        self._usual = (
            widened((encoder.negative, 1), 0.04) if encoder.classes else points.vertical_range(dataset)
        )
        is_one_chance = bool(encoder.classes) and encoder.units == 1
        name = f"Output for {encoder.classes[1]}" if is_one_chance else "Output"
        self.set_labels(source.name, name if encoder.classes or encoder.units > 1 else encoder.targets[0])
        outputs = encoder.output_names[: theme.SERIES_COUNT]
        first = len(encoder.classes) - encoder.units if encoder.classes else 0  # one unit means the second
        self.keys = [Key(name[:20], theme.series(first + unit)) for unit, name in enumerate(outputs)]
        if not encoder.classes and encoder.units == 1:
            self.keys = [Key("Prediction, with the other inputs as they are set", theme.colours.accent)]

    def _paint(self, painter: QPainter) -> None:
        if not self.response:
            return
        index, values, outputs = self.response
        for unit, key in enumerate(self.keys):
            if self._is_text:
                for x, y in np.transpose(self.to_pixels(values, np.nan_to_num(outputs[:, unit]))).tolist():
                    mark(painter, x, y, "o", key.colour, 9)
            else:
                segments = self.segments_to_pixels(segments_of(values, outputs[:, unit]))
                draw_lines(painter, segments, theme.pen(key.colour, 2.5, joined=True))
            if self._flow and np.isfinite(self._flow.prediction[unit]):
                x, y = self.to_pixels(self._flow.raw[index], self._flow.prediction[unit])
                mark(painter, x, y, "o", key.colour, 15, hollow=True)


class InputsSheet(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.plot = ResponsePlot(controller)
        self.lines: list[_Line] = []
        self.legend = yielding(Legend())
        self.caption = ""
        self._list = column(STRETCH, spacing=0, margin=(6, 0, 6, 0))
        self._area = scrolling(boxed(self._list))
        chart = boxed(column(self.legend, self.plot, spacing=0))
        self.setLayout(column(Pair(self._area, chart, across=(3, 2), down=(1, 1))))
        self._dataset: Dataset | None = None
        self._order: list[int] = []
        self._shown: object = None

    def present(self, dataset: Dataset, raw: Doubles, importance: dict[str, float]) -> None:
        facts = (dataset, raw.tolist(), importance, self._controller.view.varied)
        if facts == self._shown or not self._controller.settled:
            return
        self._shown = facts
        rises = np.array([importance.get(each.name, np.nan) for each in dataset.examples.inputs])
        if dataset is not self._dataset or not self._area.underMouse():  # nothing moves under the pointer
            self._arrange(dataset, np.argsort(-rises, kind="stable")[:MOST_SHOWN].tolist())
        largest = np.nanmax([1e-9, *rises])
        for line in self.lines:
            index = line.index
            length = float(np.nan_to_num(np.clip(rises[index] / largest, 0, 1)))
            is_chosen = index == min(self._controller.view.varied or 0, len(rises) - 1)
            line.name.facts = (dataset.examples.inputs[index].name, rises[index], length, is_chosen)
            line.name.update()
            line.show_value(dataset, float(raw[index]))

    def _arrange(self, dataset: Dataset, order: list[int]) -> None:
        if dataset is self._dataset and order == self._order:
            return
        self._dataset = dataset
        self._order = order
        while len(self.lines) > len(order):
            self.lines.pop().deleteLater()
        while len(self.lines) < len(order):
            self.lines.append(_Line(self._controller))
            self._list.insertWidget(len(self.lines) - 1, self.lines[-1])
        for line, index in zip(self.lines, order, strict=True):
            line.stand_for(dataset, index)
        text = (
            f"Bars: the rise in {dataset.held_out[0]} loss when an input is shuffled. Click one to plot it."
        )
        is_all = len(order) == len(dataset.examples.inputs)
        self.caption = text if is_all else f"{text} The first {len(order)}."
