"""Tools to add, move, spray and erase points on the output plot, while the network trains on."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from nnviz.arrays import Array
from nnviz.data.dataset import Dataset, with_points
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, row, sized
from nnviz.gui.kit.widgets import NumberBox, Picker, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.output.fit import FitPlot, heights
from nnviz.session.session import Session

Changes = dict[int, tuple[float, ...] | None]
NEW = 10**9  # ids from here up are surely unused
GRAB = 9
ERASE = 16
SPRAY = 11  # reaches, in pixels


def edit_points(
    controller: Controller, changes: Callable[[Dataset], Changes], gesture: object = None
) -> None:
    """The changes are worked out on the worker, from the data as it is by then."""

    def command(session: Session) -> None:
        dataset = session.run.dataset
        edits = with_points(session.run.experiment.data.edits, len(dataset.examples.x), changes(dataset))
        session.edit(lambda experiment: experiment.changed({"data.edits": edits}), gesture)

    controller.send(command)


def flip(controller: Controller, row_id: int) -> None:
    def flipped(dataset: Dataset) -> Changes:
        rows = np.flatnonzero(dataset.ids == row_id)
        return {int(dataset.ids[row]): (*dataset.x[row], 1 - dataset.y[row, 0]) for row in rows}

    edit_points(controller, flipped)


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
        self.tool = "Point"
        self.tools = {
            name: Tool(name, lambda _, name=name: self.choose(name), explanation, symbol, toggles=True)
            for name, symbol, explanation in (
                ("Point", "pencil", "Click to add a point; drag to move one"),
                ("Spray", "spray", "Hold to spray points"),
                ("Erase", "eraser", "Rub points out"),
            )
        }
        self.label = Picker("Class to draw", {}, lambda _: None)
        self.value = sized(NumberBox("Value to draw", self._set_value, "The target that new points get"), 70)
        self.value.set_value(1.0)
        self.setLayout(
            row(*self.tools.values(), 6, self.label, self.value, STRETCH, spacing=2, margin=(4, 0, 0, 0))
        )
        self.choose(self.tool)
        self._gesture: object = None
        self._held: list[int] = []  # the id of the point being dragged, once the worker has found it
        self._at = np.zeros(2)
        self._random = np.random.default_rng()
        self._sprayer = QTimer(self, interval=50)
        self._sprayer.timeout.connect(self._spray)
        plot.pressed.connect(self._press)
        plot.dragged.connect(self._drag)
        plot.released.connect(self._release)

    def present(self, dataset: Dataset) -> None:
        self.label.set_options(dict(enumerate(dataset.examples.classes)))
        self.label.setVisible(bool(dataset.examples.classes))
        self.value.setVisible(not dataset.examples.classes and dataset.x.shape[1] == 2)

    def choose(self, tool: str) -> None:
        self.tool = tool
        for name, button in self.tools.items():
            button.setChecked(name == tool)

    def _set_value(self, value: object) -> None:
        self.value.set_value(value if isinstance(value, float) else self.value.value())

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
        edit_points(
            self.controller,
            lambda dataset: changes(dataset) if dataset.examples.is_drawable else {},
            self._gesture,
        )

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

        if self.tool == "Point":
            self._edit(grab_or_add)
        elif self.tool == "Spray":
            self._spray()
            self._sprayer.start()
        else:
            self._drag(x, y)

    def _drag(self, x: float, y: float) -> None:
        self._at = at = np.array([x, y])
        pixel = self._pixel
        held = self._held
        if self._gesture and self.tool == "Erase":
            self._edit(
                lambda d: dict.fromkeys(d.ids[np.hypot(*((_places(d) - at) / pixel).T) < ERASE].tolist())
            )
        elif self._gesture and self.tool == "Point":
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

    def set_active(self, active: bool) -> None:
        self.setVisible(active)
        self.plot.viewport().setCursor(Qt.CursorShape.CrossCursor if active else Qt.CursorShape.ArrowCursor)
