"""Shows how a table was read, and lets the user put that right."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableWidgetItem, QWidget

from nnviz.data import account, tables
from nnviz.data.examples import Examples
from nnviz.data.tables.cells import Cells
from nnviz.data.tables.formats import SEPARATORS
from nnviz.errors import Error
from nnviz.experiment import Data
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, boxed, column, label, row
from nnviz.gui.kit.table import ReadOnlyTable
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Picker
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.jobs import Job

SHOWN_ROWS = 40
SHOWN_COLUMNS = 100
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (1252)",
    "cp1250": "Central European (1250)",
    "cp1251": "Cyrillic (1251)",
    "cp1253": "Greek (1253)",
    "cp1254": "Turkish (1254)",
    "gb18030": "Chinese, simplified (GBK)",
    "big5": "Chinese, traditional (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (949)",
}
_READING: dict[str, dict[Any, str]] = {
    "sheet": {},
    "encoding": _ENCODINGS,
    "separator": {mark: name.capitalize() for mark, name in SEPARATORS.items()},
    "decimal": {".": "Point: 1.5", ",": "Comma: 1,5"},
    "header": {True: "Names in the first row", False: "No names"},
}
_ROLES = {"inputs": "Input", "targets": "Target", "": "Leave out"}


def _usual_role(cells: Cells) -> str:
    return "" if tables.left_out_because(cells) else "inputs"


def _applies(key: str, found: dict[str, Any]) -> bool:
    """A workbook has no encoding or separator, and ARFF leaves only its encoding open."""
    if "sheet" in found:
        return key not in ("encoding", "separator")
    return key == "encoding" or "separator" in found or not found


class TableDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        controller: Controller,
        data: Data,
        content: bytes | None,
        use: Callable[[Data, Examples], object],
    ) -> None:
        super().__init__(parent, f"Table: {Path(data.file or '').name}", 1100, 560)
        self.controller = controller
        self.data = data
        self._content = content
        self._hand_over = use
        self._job = f"table{id(self)}"
        self.table: tables.Table | None = None
        self.examples: Examples | None = None
        self.pickers = {key: Picker(key.capitalize(), {}, partial(self._reread, key)) for key in _READING}
        tasks = {None: "Automatic", "regression": "Regression", "classification": "Classification"}
        self.task = Picker("Task", tasks, lambda task: self._change(task=task))
        self.task.set_value(data.task)
        ways = {None: "Fill the blanks", "drop": "Drop those rows"}
        missing = Picker("Missing", ways, lambda way: self._change(missing=way))
        missing.set_value(data.missing)
        self._boxes = {
            key: boxed(column(label(key.capitalize(), "caption"), picker, spacing=2))
            for key, picker in {**self.pickers, "task": self.task, "missing": missing}.items()
        }
        self.grid = ReadOnlyTable("The first rows")
        self.roles = list[Picker]()
        self.grid.horizontalHeader().setDefaultSectionSize(px(122))
        self.grid.verticalHeader().setDefaultSectionSize(px(22))
        self.summary = label("Reading…", wrap=True)
        self.problem = label("", "problem", wrap=True)
        top = row(*self._boxes.values(), STRETCH, spacing=10)
        buttons = self.buttons("Use this data", self._use)
        self.setLayout(
            column(top, self.grid, self.summary, self.problem, buttons, spacing=10, margin=14, grow=self.grid)
        )
        self.finished.connect(lambda: controller.jobs.cancel(self._job))
        self._show_settings()
        self._change()

    def _reread(self, key: str, value: Any) -> None:
        self.table = None
        self._change(**{key: value}, inputs=None, targets=None)

    def _change(self, **settings: Any) -> None:
        self.data = data = Data.model_validate(dict(self.data) | settings)
        known = self.table
        content = self._content
        self.examples = None
        self.main.setEnabled(False)
        self.problem.hide()

        def work(job: Job) -> Iterator[tuple[tables.Table, Examples | Error]]:
            table = known or tables.read(data, job.progress, content)
            try:
                yield table, tables.select(table, data)
            except Error as error:  # the columns are still worth showing
                yield table, error

        self.controller.jobs.start(
            self._job, "Reading the table", work, lambda result: self._show(*result), self._fail
        )

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, Error):
            self.controller.fail(error)
        if not self.table:
            self.grid.setColumnCount(0)
            self.grid.setRowCount(0)
        self.summary.setText("")
        self.problem.setText(str(error).replace(" (--target)", " above"))
        self.problem.show()

    def _show_settings(self) -> None:
        found, sheets = (self.table.settings, self.table.sheets) if self.table else ({}, ())
        for key, picker in self.pickers.items():
            options = {name: name for name in sheets} if key == "sheet" else _READING[key]
            automatic = (
                options.get(found[key], found[key])
                if key in found and getattr(self.data, key) is None
                else None
            )
            picker.set_options({None: f"Auto: {automatic}" if automatic else "Automatic", **options})
            picker.set_value(getattr(self.data, key))
            self._boxes[key].setVisible(bool(sheets) if key == "sheet" else _applies(key, found))

    def _show(self, table: tables.Table, outcome: Examples | Error) -> None:
        if table is not self.table:
            self.table = table
            self._show_settings()
            self._fill(table)
        if isinstance(outcome, Error):
            self._fail(outcome)
            return
        self.examples = outcome
        inputs = [column.name for column in outcome.inputs]
        roles = dict.fromkeys(inputs, "inputs") | dict.fromkeys(outcome.targets, "targets")
        for picker, cells in zip(self.roles, table.columns, strict=False):
            picker.set_value(roles.get(cells.label, ""))
        lines = account.of_reading(outcome)
        if one_hot := [column.name for column in outcome.inputs if column.categories]:
            lines.append(f"As categories: {account.listed(one_hot)}.")
        self.summary.setText("\n".join(lines).replace(" (--encoding)", " above"))
        self._boxes["missing"].setVisible(bool(outcome.filled or outcome.dropped_rows))
        self.main.setEnabled(True)

    def _fill(self, table: tables.Table) -> None:
        columns = table.columns[:SHOWN_COLUMNS]
        rows = table.row_numbers[:SHOWN_ROWS]
        self.grid.clear()
        self.grid.setColumnCount(len(columns))
        self.grid.setRowCount(len(rows) + 1)
        self.grid.setHorizontalHeaderLabels([cells.label[:60] for cells in columns])
        self.grid.setVerticalHeaderLabels(["", *map(str, rows)])
        self.grid.setRowHeight(0, px(32))
        self.roles = [
            Picker(f"Role of {cells.name}", _ROLES, partial(self._choose_role, place))
            for place, cells in enumerate(columns)
        ]
        for place, cells in enumerate(columns):
            self.grid.setCellWidget(0, place, self.roles[place])
            is_usual_target = cells is table.columns[-1] and not self.data.targets
            self.roles[place].set_value("targets" if is_usual_target else _usual_role(cells))
            for line, text in enumerate("\n".join(cells.chunks[:2]).split("\n")[: len(rows)]):
                value = cells.values[line]
                item = QTableWidgetItem(
                    text[:60] if cells.numbers is None or cells.unit or value != value else f"{value:.10g}"
                )
                if cells.numbers is not None:
                    item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                if value != value:
                    item.setBackground(theme.colour(theme.colours.warning))
                    item.setText("missing")
                self.grid.setItem(line + 1, place, item)

    def _choose_role(self, place: int, role: str) -> None:
        """A chosen target replaces one that was only assumed. Only numbers can be several."""
        if self.table and role == "targets":
            columns = self.table.columns
            for other, picker in enumerate(self.roles):
                are_numbers = columns[other].numbers is not None and columns[place].numbers is not None
                if other != place and picker.value() == "targets" and not (self.data.targets and are_numbers):
                    picker.set_value(_usual_role(columns[other]))
        self._take_roles()

    def _take_roles(self) -> None:
        if self.table:
            roles = [picker.value() for picker in self.roles]
            targets = self.examples.targets if self.examples else self.data.targets or ()
            for cells in self.table.columns[SHOWN_COLUMNS:]:  # these have no picker
                is_target = cells.label in targets and "targets" not in roles
                roles.append("targets" if is_target else _usual_role(cells))
            named = list(zip((cells.name for cells in self.table.columns), roles, strict=True))
            chosen = {key: [name for name, role in named if role == key] for key in ("inputs", "targets")}
            if all(chosen.values()):
                self._change(**chosen)
            else:
                self.main.setEnabled(False)
                self._fail(Error("Choose at least one input and one target."))

    def _use(self) -> None:
        if self.examples:
            self._hand_over(self.data.model_copy(update={"features": None, "edits": None}), self.examples)
            self.accept()
