"""Tools to add, move, spray and erase points on the output plot, while the network trains on."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from nnviz.arrays import Array
from nnviz.data.dataset import Dataset
from nnviz.data.edits import Changes
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, row, sized
from nnviz.gui.kit.widgets import NumberBox, Picker, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.output.fit import FitPlot
from nnviz.gui.plotting.points import heights
from nnviz.session.commands import data

NEW = 10**9  # ids from here up are surely unused

# Reaches, in pixels.
GRAB = 9
ERASE = 16
SPRAY = 11

TOOLS = {
    "point": ("Point", "Click to add a point; drag to move one", "pencil"),
    "spray": ("Spray", "Hold to spray points", "spray"),
    "erase": ("Erase", "Rub points out", "eraser"),
}


def _places(dataset: Dataset) -> Array:
    return (
        dataset.x
        if dataset.x.shape[1] == 2
        else np.column_stack([dataset.x[:, 0], heights(dataset, dataset.y[:, 0])])
    )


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
            tool: Tool(name, partial(self._choose, tool), explanation, symbol, toggles=True)
            for tool, (name, explanation, symbol) in TOOLS.items()
        }
        self.label = Picker("Class to draw", {}, lambda index: controller.set_view(drawn_class=index))
        self.value = sized(NumberBox("Value to draw", self._set_value, "The target that new points get"), 70)
        self.setLayout(
            row(*self.tools.values(), 6, self.label, self.value, STRETCH, spacing=2, margin=(4, 0, 0, 0))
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

    @property
    def tool(self) -> str | None:
        return self.controller.view.tool

    def present(self, dataset: Dataset, is_active: bool) -> None:
        classes = dataset.examples.classes
        self.label.set_options(dict(enumerate(classes)))
        self.label.set_value(self.controller.view.drawn_class)
        self.label.setVisible(bool(classes))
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

    def _set_value(self, value: object) -> None:
        self.controller.set_view(drawn_value=value)
        self.value.set_value(self.controller.view.drawn_value)

    @property
    def _pixel(self) -> Array:
        """One pixel, in the data's units."""
        area = self.plot.area
        return np.asarray(np.ptp(self.plot.ranges, axis=1) / (area.width(), area.height()) * theme.zoom)

    def _adder(self) -> Callable[[Dataset, Array], tuple[float, ...]]:
        label = self.label.value() or 0
        value = self.value.value()

        def new_point(dataset: Dataset, place: Array) -> tuple[float, ...]:
            nearest = dataset.y[np.abs(dataset.x[:, 0] - place[0]).argmin()]  # for any further targets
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
            distances = np.hypot(*((_places(dataset) - at) / pixel).T)
            if distances.min() < GRAB:
                held.append(int(dataset.ids[distances.argmin()]))
                return {}
            held.append(max(int(dataset.ids[-1]) + 1, len(dataset.examples.x)))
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
        if self._gesture and self.tool == "erase":
            self._edit(
                lambda d: dict.fromkeys(d.ids[np.hypot(*((_places(d) - at) / pixel).T) < ERASE].tolist())
            )
        elif self._gesture and self.tool == "point":
            self._edit(
                lambda d: {
                    int(d.ids[row]): _point(d, at, d.y[row]) for row in np.flatnonzero(np.isin(d.ids, held))
                }
            )

    def _spray(self) -> None:
        places = self._at + self._random.normal(0, SPRAY, (2, 2)) * self._pixel
        new_point = self._adder()
        self._edit(
            lambda dataset: {NEW + index: new_point(dataset, place) for index, place in enumerate(places)}
        )

    def _release(self) -> None:
        self._gesture = None
        self._sprayer.stop()
