"""Tools to add, move, spray and erase points on the output plot, while the network trains on."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QFrame

from nnviz.arrays import Array
from nnviz.data import canvas
from nnviz.data.dataset import Dataset
from nnviz.data.edits import Changes
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, row, sized, tip
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import NumberBox, Picker, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.output.fit import FitPlot
from nnviz.gui.plotting.canvas import SMOOTH, mark
from nnviz.gui.plotting.points import heights
from nnviz.session.commands import data

NEW = 10**9  # ids from here up are surely unused

# Reaches, in pixels.
GRAB = 9
SPACING = 14  # between the points of a stroke
ERASE = 16
SPRAY = 11

TOOLS = {
    "point": ("Point", "Click to add a point, drag to draw a line of them, or drag one to move it", "pencil"),
    "spray": ("Spray", "Hold to spray points", "spray"),
    "erase": ("Erase", "Rub points out", "eraser"),
}


def _places(dataset: Dataset) -> Array:
    return (
        dataset.x
        if dataset.x.shape[1] == 2
        else np.column_stack([dataset.x[:, 0], heights(dataset, dataset.y[:, 0])])
    )


def _distances(dataset: Dataset, place: Array, pixel: Array) -> Array:
    """Of each point, in pixels."""
    return np.asarray(np.hypot(*((_places(dataset) - place) / pixel).T))


def _drawn_class(dataset: Dataset, wanted: int) -> int:
    return wanted if wanted < len(dataset.examples.classes) else 0


def _point(dataset: Dataset, place: Array, targets: Array) -> tuple[float, ...]:
    """A row for a place on the plot. On a curve's plot, the height is the target."""
    x, y = (float(f"{value:.6g}") for value in place)
    if dataset.x.shape[1] == 2:
        return (x, y, *targets)
    return (x, *targets) if dataset.examples.classes else (x, y, *targets[1:])


class DrawingTools(QFrame):
    def __init__(self, controller: Controller, plot: FitPlot) -> None:
        super().__init__()
        self.controller = controller
        self.plot = plot
        self.tools = {
            tool: Tool(name, partial(self._choose, tool), explanation, symbol, text=False, toggles=True)
            for tool, (name, explanation, symbol) in TOOLS.items()
        }
        self.colours = [self._swatch(index) for index in range(len(canvas.CLASSES))]
        self.label = Picker("Class to draw", {}, self._choose_class)  # for more classes than that
        clear = Tool(
            "Clear all", lambda: controller.send(data.clear_points), "Start from an empty canvas", "trash"
        )
        self.value = sized(NumberBox("Value to draw", self._set_value, "The target that new points get"), 70)
        self.setLayout(
            row(
                *self.tools.values(),
                6,
                *self.colours,
                self.label,
                self.value,
                STRETCH,
                clear,
                spacing=2,
                margin=(4, 0, 0, 0),
            )
        )
        self._gesture: object = None
        self._held: list[int] = []  # the id of the point being dragged, once the worker has found it
        self._at = np.zeros(2)
        self._random = np.random.default_rng()
        self._sprayer = QTimer(self, interval=50)
        self._sprayer.timeout.connect(self._spray)
        plot.pressed.connect(self._press)
        plot.dragged.connect(self._drag)
        plot.released.connect(self._release)

    def _swatch(self, index: int) -> Tool:
        swatch = Tool(f"Colour {index + 1}", lambda _: self._choose_class(index), toggles=True)
        picture = QPixmap(px(32), px(32))
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHints(SMOOTH)
            mark(painter, px(16), px(16), theme.SYMBOLS[index], theme.series(index), 28)
        swatch.setIcon(QIcon(picture))
        return swatch

    def _choose_class(self, index: int) -> None:
        self.controller.set_view(drawn_class=index)
        self.controller.send(data.choose_class, index)
        self._show_tool()

    def _show_classes(self, dataset: Dataset) -> None:
        classes = dataset.examples.classes
        is_few = len(classes) <= len(self.colours)
        can_add = data.can_add_classes(dataset)
        for index, swatch in enumerate(self.colours):
            swatch.setVisible(can_add or (is_few and index < len(classes)))
            swatch.setToolTip(
                tip(f"Draw {classes[index]}" if index < len(classes) else "Draw one more class")
            )
        self.label.set_options(dict(enumerate(classes)))
        self.label.set_value(self.controller.view.drawn_class)
        self.label.setVisible(not is_few)

    @property
    def tool(self) -> str | None:
        return self.controller.view.tool

    def present(self, dataset: Dataset, is_active: bool) -> None:
        classes = dataset.examples.classes
        self._show_classes(dataset)
        self.value.set_value(self.controller.view.drawn_value)
        self.value.setVisible(not classes and dataset.x.shape[1] == 2)
        self._show_tool()
        self.setVisible(is_active)
        self.plot.takes_drags = is_active
        self.plot.viewport().setCursor(
            Qt.CursorShape.CrossCursor if is_active else Qt.CursorShape.ArrowCursor
        )

    def _choose(self, tool: str, _: bool) -> None:
        self.controller.set_view(tool=tool)
        self._show_tool()

    def _show_tool(self) -> None:
        for tool, button in self.tools.items():
            button.setChecked(tool == self.tool)
        chosen = _drawn_class(self.controller.snapshot.dataset, self.controller.view.drawn_class)
        for index, swatch in enumerate(self.colours):
            swatch.setChecked(index == chosen)

    def _set_value(self, value: object) -> None:
        self.controller.set_view(drawn_value=value)
        self.value.set_value(self.controller.view.drawn_value)

    @property
    def _pixel(self) -> Array:
        """One pixel, in the data's units."""
        area = self.plot.area
        return np.asarray(np.ptp(self.plot.ranges, axis=1) / (area.width(), area.height()) * theme.zoom)

    def _adder(self) -> Callable[[Dataset, Array], tuple[float, ...]]:
        wanted = self.controller.view.drawn_class
        value = self.value.value()

        def new_point(dataset: Dataset, place: Array) -> tuple[float, ...]:
            rows = dataset.examples if dataset.is_empty else dataset
            nearest = rows.y[np.abs(rows.x[:, 0] - place[0]).argmin()]  # for any further targets
            label = _drawn_class(dataset, wanted)
            return _point(
                dataset, place, np.array([label if dataset.examples.classes else value, *nearest[1:]])
            )

        return new_point

    def _edit(self, changes: Callable[[Dataset], Changes]) -> None:
        def if_drawable(dataset: Dataset) -> Changes:
            return changes(dataset) if dataset.examples.is_drawable else {}

        self.controller.send(data.edit_points, if_drawable, self._gesture)

    def _press(self, x: float, y: float) -> None:
        if not self.isVisible():
            return
        self._gesture = object()
        self._at = np.array([x, y])
        self._held = []
        at = self._at
        pixel = self._pixel
        held = self._held
        new_point = self._adder()

        def grab_or_add(dataset: Dataset) -> Changes:
            distances = _distances(dataset, at, pixel)
            if distances.min(initial=np.inf) < GRAB:
                held.append(int(dataset.ids[distances.argmin()]))
                return {}
            return {NEW: new_point(dataset, at)}

        if self.tool == "point":
            self._edit(grab_or_add)
        elif self.tool == "spray":
            self._spray()
            self._sprayer.start()
        else:
            self._drag(x, y)

    def _drag(self, x: float, y: float) -> None:
        self._at = at = np.array([x, y])
        pixel = self._pixel
        held = self._held
        new_point = self._adder()

        def erase(dataset: Dataset) -> Changes:
            return dict.fromkeys(dataset.ids[_distances(dataset, at, pixel) < ERASE].tolist())

        def move_or_draw_on(dataset: Dataset) -> Changes:
            if held:
                rows = np.flatnonzero(np.isin(dataset.ids, held))
                return {int(dataset.ids[row]): _point(dataset, at, dataset.y[row]) for row in rows}
            has_room = _distances(dataset, at, pixel).min(initial=np.inf) >= SPACING
            return {NEW: new_point(dataset, at)} if has_room else {}

        if self._gesture and self.tool != "spray":
            self._edit(erase if self.tool == "erase" else move_or_draw_on)

    def _spray(self) -> None:
        places = self._at + self._random.normal(0, SPRAY, (2, 2)) * self._pixel
        new_point = self._adder()
        self._edit(
            lambda dataset: {NEW + index: new_point(dataset, place) for index, place in enumerate(places)}
        )

    def _release(self) -> None:
        self._gesture = None
        self._sprayer.stop()
