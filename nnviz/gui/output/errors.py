"""How wrong the network is, and on which rows."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTableWidgetItem, QWidget

from nnviz.analysis.mistakes import Mistakes
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import column, described, figure, label, tip, yielding
from nnviz.gui.kit.table import ReadOnlyTable
from nnviz.gui.kit.theme import px

MOST_INPUTS = 20
ROW_HEIGHT = 22
_MEANINGS = {
    "Precision": "Of the rows that the network gives this class, the share that have it.",
    "Recall": "Of the rows that have this class, the share that the network finds.",
}


def _percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.0%}"


class _Table(ReadOnlyTable):
    def __init__(self, name: str) -> None:
        super().__init__(name, picks_rows=True)
        self.setFont(theme.figures_font(12))
        self.verticalHeader().setDefaultSectionSize(px(ROW_HEIGHT))
        self.setMinimumHeight(px(2 * ROW_HEIGHT + 8))

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.setColumnCount(len(headings))
        self.setRowCount(len(rows))
        for place, heading in enumerate(headings):
            item = QTableWidgetItem(heading[:30])
            item.setToolTip(tip(_MEANINGS.get(heading, heading)))
            self.setHorizontalHeaderItem(place, item)
        for line, cells in enumerate(rows):
            for place, text in enumerate(cells):
                item = QTableWidgetItem(text[:30])
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.setItem(line, place, item)
        self.resizeColumnsToContents()


def headline(dataset: Dataset, found: Mistakes) -> str:
    rows = f"{found.judged:,} {found.kind} rows"
    if not found.classes:
        sizes = zip(found.typical[:3], dataset.examples.targets, strict=False)
        misses = ", ".join(f"{name} by {figure(size)}" for size, name in sizes)
        return f"On the {rows}, a prediction typically misses {misses}."
    right = round(sum(each.rows * each.recall for each in found.classes if each.rows))
    commonest = dataset.examples.classes[int(dataset.class_counts.argmax())]
    return (
        f"{right:,} of the {rows} are right ({right / max(found.judged, 1):.1%}). "
        f"Always answering “{commonest[:40]}” would score {dataset.guessing_score:.1%}."
    )


class ErrorsSheet(QWidget):
    row_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.headline = described(label("", "strong", wrap=True), "Typical error")
        self.headline.setToolTip("")
        self.classes = _Table("Precision and recall")
        self.caption = yielding(label("", "caption"))
        self.worst = _Table("Worst rows")
        self.worst.cellClicked.connect(self._pick)
        parts = (self.headline, self.classes, self.caption, self.worst)
        self.setLayout(column(*parts, spacing=6, margin=(6, 0, 4, 2), grow=self.worst))
        self._found: Mistakes | None = None

    def hasHeightForWidth(self) -> bool:
        return False  # or the wrapped headline would take its height from the other panels

    def _pick(self, line: int, _: int) -> None:
        if self._found:
            self.row_picked.emit(int(self._found.worst[line]))

    def present(self, dataset: Dataset, found: Mistakes | None) -> None:
        if found is self._found:
            return
        self._found = found
        self.classes.setVisible(bool(found and found.classes))
        if found is None:
            self.headline.setText("")
            self.worst.fill([], [])
            return
        self.headline.setText(headline(dataset, found))
        self.classes.fill(
            ["Class", "Rows", *_MEANINGS],
            [[c.name, f"{c.rows:,}", _percent(c.precision), _percent(c.recall)] for c in found.classes],
        )
        self.classes.setMaximumHeight(px(ROW_HEIGHT) * (min(len(found.classes), 6) + 1) + px(8))
        self.caption.setText(
            "The worst rows, counted from the first row of data. Click one to follow it."
            if len(found.worst)
            else "None is wrong."
        )
        self._fill_worst(dataset, found)

    def _fill_worst(self, dataset: Dataset, found: Mistakes) -> None:
        classes = dataset.examples.classes
        inputs = dataset.examples.inputs[:MOST_INPUTS]
        lines = []
        for row, outputs in zip(found.worst.tolist(), found.outputs, strict=True):
            if classes:
                chosen = dataset.encoder.classify(outputs[None])[0]
                verdict = [classes[int(dataset.y[row, 0])], classes[chosen]]
            else:
                verdict = [
                    ", ".join(figure(each, 4) for each in part[:3]) for part in (dataset.y[row], outputs)
                ]
            cells = [each.text_of(value) for each, value in zip(inputs, dataset.given_x[row], strict=False)]
            lines.append([f"{row + 1:,}", *verdict, *cells])
        self.worst.fill(["Row", "Actual", "Predicted", *(each.name for each in inputs)], lines)
