"""A truth table written on the plot itself: each point's output, and whether that is right."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from nnviz.analysis import probes
from nnviz.data.dataset import Dataset
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import figure
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.canvas import LEFT, RIGHT, write
from nnviz.gui.plotting.plot import Plot

_RED_SERIES = 7


class Verdict(NamedTuple):
    row: int
    output: str
    is_right: bool


def verdicts(dataset: Dataset, answers: probes.Answers | None) -> list[Verdict]:
    if answers is None or len(answers.rows) != len(dataset.x):
        return []
    is_right = dataset.encoder.classify(answers.outputs) == dataset.y[:, 0]
    return [
        Verdict(row, f"{output:.3f}" if abs(output) < 10 else figure(output, 2), bool(is_right[row]))
        for row, output in enumerate(answers.outputs[:, -1].tolist())
    ]


def write_mark(painter: QPainter, place: QRectF, verdict: Verdict) -> None:
    if verdict.is_right:
        write(painter, place, "✓", theme.colours.second, 15, LEFT, bold=True)
    else:
        write(painter, place, "✗", theme.series(_RED_SERIES), 15, LEFT, bold=True)


def place_of(plot: Plot, dataset: Dataset, verdict: Verdict) -> QRectF:
    """Beside its point, on the outer side if the plot has room there."""
    x, y = plot.to_pixels(*dataset.x[verdict.row])
    area = plot.area
    outwards = 1 if x > area.center().x() else -1
    has_room = area.left() + px(86) < x < area.right() - px(86)
    place = QRectF(0, 0, px(68), px(22))
    place.moveCenter(QPointF(x + px(49) * (outwards if has_room else -outwards), y))
    return place


def paint(painter: QPainter, place: QRectF, verdict: Verdict) -> None:
    painter.setPen(theme.pen(theme.colours.border))
    painter.setBrush(theme.colour(theme.colours.card, 0.92))
    painter.drawRoundedRect(place, px(6), px(6))
    write(painter, place.adjusted(0, 0, -px(21), 0), verdict.output, theme.colours.text, 13, RIGHT, bold=True)
    write_mark(painter, place.adjusted(px(50), 0, 0, 0), verdict)
