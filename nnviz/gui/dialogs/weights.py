"""Every weight and bias as a live table that can be typed in."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView, QWidget

from nnviz.arrays import Array
from nnviz.errors import Error
from nnviz.experiment.layout import Place
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, column, figure, label, row
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Picker
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.names import input_name
from nnviz.gui.link.part import Part
from nnviz.session.commands import editing
from nnviz.session.snapshot import Probe, Snapshot
from nnviz.training.run import Run

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole


class Matrix(QAbstractTableModel):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.layer = 0
        self.names = list[str]()
        self.values: Array = np.zeros((0, 0))  # the weights, with the biases as the last row

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.names)

    def columnCount(self, parent: Index | None = None) -> int:
        return int(self.values.shape[1])

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return (
                f"unit {section + 1}"
                if orientation == Qt.Orientation.Horizontal
                else self.names[section][:30]
            )
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        value = self.values[index.row(), index.column()]
        if role == Role.BackgroundRole:
            return QColor.fromRgb(int(theme.diverging(np.tanh(np.array(value) / 2), 0.45)))
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role == Role.EditRole:
            return str(value)
        return figure(float(value), 4) if role == Role.DisplayRole else None

    def setData(self, index: Index, text: Any, role: int = Role.EditRole) -> bool:
        if index.row() == len(self.values) - 1:
            place = Place(self.layer, "bias", index.column())
        else:
            place = Place(self.layer, "weight", index.column(), index.row())
        try:
            value = float(str(text).replace("−", "-").replace(",", "."))
        except ValueError:
            self.controller.fail(Error(f"A weight is a number, and {str(text)[:40]!r} is not one."))
            return False
        self.controller.send(editing.set_parameter, place, value)
        return True


class WeightsTable(Part):
    def __init__(self, controller: Controller, place: Place | None) -> None:
        super().__init__(controller)
        self.layer = Picker("Layer", {}, lambda _: controller.ask())
        self.matrix = Matrix(controller)
        self.table = QTableView()
        self._wanted = place  # the cell to start typing in
        self._offer_layers(controller.snapshot)
        self.layer.set_value(place.layer if place else 0)
        self.table.setAccessibleName("Weights")
        self.table.setModel(self.matrix)
        self.table.setFont(theme.figures_font(12))
        self.table.horizontalHeader().setDefaultSectionSize(px(76))
        self.table.verticalHeader().setDefaultSectionSize(px(24))
        advice = label("A row for each input. Type over a number to change it.", "muted")
        self.setLayout(column(row(self.layer, STRETCH, advice), self.table, spacing=10))

    def _offer_layers(self, snapshot: Snapshot) -> None:
        depth = len(snapshot.experiment.layers)
        hidden = {index: f"Layer {index + 1}" for index in range(depth - 1)}
        self.layer.set_options(hidden | {depth - 1: f"Layer {depth} (output)"})

    def probes(self) -> dict[str, Probe]:
        wanted = self.layer.value()

        def read(run: Run) -> tuple[int, Array]:
            index = min(wanted, len(run.layout.layers) - 1)
            layer = run.layout.layers[index]
            return index, np.vstack([run.lens.values(layer.weight), run.lens.values(layer.bias)])

        return {"weights": read}

    def present(self, snapshot: Snapshot) -> None:
        self._offer_layers(snapshot)
        if "weights" not in snapshot.answers:
            return
        layer, values = snapshot.answers["weights"]
        matrix = self.matrix
        tensors = snapshot.layout.layers[layer]
        names = [input_name(snapshot, layer, index) for index in range(tensors.inputs)]
        if tensors.bias.free:
            names.append("bias")
        if (layer, names, values.shape) != (matrix.layer, matrix.names, matrix.values.shape):
            matrix.beginResetModel()
            matrix.layer = layer
            matrix.names = names
            matrix.values = values
            matrix.endResetModel()
        matrix.values = values
        self.table.viewport().update()  # without dataChanged, which would overwrite what is being typed
        place = self._wanted
        if place and place.layer == layer:
            self._wanted = None
            index = matrix.index(tensors.inputs if place.role == "bias" else place.input, place.unit)
            self.table.setCurrentIndex(index)
            self.table.edit(index)


class WeightsDialog(Dialog):
    def __init__(self, parent: QWidget, controller: Controller, place: Place | None = None) -> None:
        super().__init__(parent, "Weights", 700, 380)
        self.content = WeightsTable(controller, place)
        self.setLayout(column(self.content, margin=14))
