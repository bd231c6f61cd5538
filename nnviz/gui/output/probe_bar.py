"""Under the output: a box for an input to try, and what the network says to it."""

import re

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit

from nnviz.analysis.flow import Flow, Line
from nnviz.data import account, given
from nnviz.data.dataset import Dataset
from nnviz.data.preparation import filled
from nnviz.errors import Error
from nnviz.gui.kit.boxes import column, described, figure, label, row, sized, tip, yielding
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.controller import Controller

MOST_NAMED = 3
MOST_LETTERS = 28
_ROW = re.compile(r"row\s*([0-9]{1,9})", re.IGNORECASE)


def input_text(dataset: Dataset, flow: Flow) -> str:
    inputs = dataset.examples.inputs
    if flow.row is not None:
        return f"Row {flow.row + 1:,}"
    if len(inputs) > MOST_NAMED:
        return "Your input"
    cells = (each.text_of(value) for each, value in zip(inputs, flow.raw, strict=True))
    text = ", ".join(f"{each.name} = {cell}" for each, cell in zip(inputs, cells, strict=True))
    return text if len(text) <= MOST_LETTERS else "Your input"  # the answer must stay in sight


def prediction_text(dataset: Dataset, flow: Flow, gives_chances: bool) -> str:
    encoder = dataset.encoder
    outputs = flow.prediction
    if dataset.examples.is_reconstruction:
        low, high = dataset.pixel_range
        miss = np.abs(outputs - flow.raw).mean() / ((high - low) or 1)
        return f"rebuilt, with a mean error of {miss:.0%} of the range"
    if not encoder.classes:
        named = zip(encoder.targets[:MOST_NAMED], outputs, strict=False)
        return ", ".join(f"{name} = {figure(value, 4)}" for name, value in named)
    chosen = int(encoder.classify(outputs[None])[0])
    output = outputs[chosen if encoder.units > 1 else 0]
    if not gives_chances:
        return f"class {encoder.classes[chosen]} (output {figure(output)})"
    chance = 1 - output if encoder.units == 1 and chosen == 0 else output
    return f"class {encoder.classes[chosen]} ({chance:.0%})"


def equation_text(dataset: Dataset, line: Line) -> str:
    encoder = dataset.encoder
    terms = [
        f"{figure(weight, 4)} {term.name}"
        for weight, term in zip(line.weights[:8], encoder.terms, strict=False)
    ]
    if len(encoder.terms) > len(terms):
        terms.append("…")
    right = " + ".join([*terms, figure(line.bias, 4)]).replace("+ −", "− ")
    return f"{'output' if encoder.classes else encoder.targets[0]} = {right}"


def _truth_text(dataset: Dataset, row: int) -> str:
    classes = dataset.examples.classes
    targets = dataset.y[row]
    return (
        classes[int(targets[0])] if classes else ", ".join(figure(each, 4) for each in targets[:MOST_NAMED])
    )


def _typed(dataset: Dataset, text: str) -> dict[str, object]:
    """The view's switches for what was typed."""
    inputs = dataset.examples.inputs
    if number := _ROW.fullmatch(text):
        if not 1 <= int(number[1]) <= len(dataset.x):
            raise Error(f"The rows go from 1 to {len(dataset.x):,}.")
        return {"probe_row": int(number[1]) - 1}
    cells = [cell.strip() for cell in re.split(r"[;\t]" if re.search(r"[;\t]", text) else ",", text)]
    if len(cells) != len(inputs):
        names = ", ".join(each.name for each in inputs[:8]) + (", …" if len(inputs) > 8 else "")
        raise Error(f"Type a value for each input ({names}), with commas between; or a row, as in “row 5”.")
    cells = [cell.replace("−", "-") for cell in cells]
    raw = given.matched([cells], dataset.encoder).x
    return {"probe": filled(raw, dataset.encoder.filling)[0].tolist()}


class ProbeBar(QFrame):
    entered = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        explanation = "Type a value for each input, with commas between, or a row, as in “row 5”"
        self.box = sized(described(QLineEdit(), "Try an input", explanation), 104)
        self.box.setPlaceholderText("Try an input")
        self.box.setAcceptDrops(False)
        self.box.returnPressed.connect(self._enter)
        self.reading = yielding(described(label("", "strong"), "Prediction"))
        self.note = yielding(described(label("", "caption"), "Note on the prediction"))
        self.forget = Tool("Forget this input", self._forget, symbol="close", text=False)
        words = column(self.reading, self.note, spacing=0)
        self.setLayout(row(self.box, words, self.forget, margin=(4, 0, 0, 0), grow=words))
        self.box.setVisible(not controller.is_presented)
        self._inputs: object = None

    def _forget(self) -> None:
        self._controller.set_view(probe=None, probe_row=None, strokes=())

    def _enter(self) -> None:
        text = self.box.text().strip()
        try:
            switches = _typed(self._controller.snapshot.dataset, text) if text else {}
        except Error as error:
            self._controller.fail(Error(str(error).removeprefix("x, row 1: ")))
            return
        self._controller.set_view(**{"probe": None, "probe_row": None} | switches)
        self.box.clear()
        self.box.clearFocus()
        self._controller.noticed.emit("", False)  # an earlier complaint no longer holds
        self.entered.emit()

    def present(self, dataset: Dataset, flow: Flow | None, line: Line | None) -> None:
        view = self._controller.view
        if dataset.examples.inputs != self._inputs:
            self._inputs = dataset.examples.inputs
            self.box.clear()
            names = account.listed(each.name for each in dataset.examples.inputs)
            self.box.setToolTip(tip(f"Type {names}, with commas between; or a row, as in “row 5”."))
        self.forget.setVisible(view.probe is not None or view.probe_row is not None)
        notes = account.surprises(dataset, flow.raw[None]) if flow and not dataset.is_canvas else {}
        self.note.setText(f"Take care: {'; '.join(notes)}." if notes else "")
        self.note.setToolTip(tip(self.note.text()))
        self.note.setVisible(bool(notes))
        if flow is None:
            self.reading.setText(equation_text(dataset, line) if line else "")
            return
        activation = self._controller.snapshot.experiment.output.activation
        gives_chances = activation in ("sigmoid", "softmax")
        text = f"{input_text(dataset, flow)}  →  {prediction_text(dataset, flow, gives_chances)}"
        if flow.row is not None and not dataset.examples.is_reconstruction:
            text += f"; really {_truth_text(dataset, flow.row)}"
        self.reading.setText(text)
