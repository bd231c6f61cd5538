"""What is inside each layer: its weights, activations and gradients, and the gradient's size over time."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QHideEvent, QPainter

from nnviz.analysis import probes, spreads
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import Pair, boxed, column, figure, row, yielding
from nnviz.gui.kit.theme import px
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.part import ViewToggle
from nnviz.gui.pages.loss import reach
from nnviz.gui.pages.page import Page
from nnviz.gui.pages.spreads import SpreadCharts
from nnviz.gui.plotting.canvas import RIGHT, Canvas, Key, Legend, draw_lines, segments_of, write
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import decades, logarithm, round_up
from nnviz.session.snapshot import Probe, Snapshot
from nnviz.training.run import Run


class Violins(Canvas):
    """A histogram for each layer, stood on end and mirrored, in three panels."""

    def __init__(self) -> None:
        super().__init__("Distributions by layer")
        self.layers: list[tuple[probes.Distribution, ...]] = []

    def draw(self, painter: QPainter) -> None:
        width = self.width() / 3
        for index, name in enumerate(("Weights", "Activations", "Gradients")):
            panel = QRectF(index * width + px(48), px(22), width - px(56), self.height() - px(42))
            write(
                painter, QRectF(panel.left(), 0, panel.width(), px(18)), name, theme.colours.text, bold=True
            )
            write(
                painter,
                QRectF(index * width, panel.bottom() + px(3), px(44), px(15)),
                "Layer",
                theme.colours.muted,
                align=RIGHT,
            )
            if self.layers and panel.height() > 10:
                self._panel(painter, panel, [layer[index] for layer in self.layers])

    def _panel(self, painter: QPainter, panel: QRectF, layers: list[probes.Distribution]) -> None:
        lows, highs, counts = (
            np.nan_to_num(np.array(part, float), posinf=1e38, neginf=-1e38)
            for part in zip(*layers, strict=True)
        )
        scale = round_up(max(-lows.min(), highs.max()) or 1)
        middle = panel.center().y()
        slot = panel.width() / len(layers)
        for value in (-scale, 0, scale):
            y = round(middle - value / scale * panel.height() / 2) + 0.5
            draw_lines(painter, [[panel.left(), y, panel.right(), y]], theme.pen(theme.colours.border))
            write(
                painter,
                QRectF(panel.left() - px(48), y - px(7), px(44), px(14)),
                figure(value),
                theme.colours.muted,
                align=RIGHT,
            )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for index, (low, high, count) in enumerate(zip(lows, highs, counts, strict=True)):
            x = panel.left() + (index + 0.5) * slot
            values = np.linspace(low, high, len(count) + 1)
            edges = np.rint(middle - values / scale * panel.height() / 2).tolist()
            halves = (np.sqrt(count / count.max()) * min(0.44 * slot, px(30))).tolist()
            for bottom, top, half, value in zip(
                edges, edges[1:], halves, (values[1:] + values[:-1]).tolist(), strict=False
            ):
                if half:
                    colour = theme.colour(theme.colours.negative if value < 0 else theme.colours.positive)
                    painter.fillRect(QRectF(x - half, top, 2 * half, max(bottom - top, 1)), colour)
            if slot > px(14) or index % 4 == 0:
                write(
                    painter,
                    QRectF(x - px(12), panel.bottom() + px(3), px(24), px(15)),
                    str(index + 1),
                    theme.colours.muted,
                )


def _colour(layer: int, depth: int) -> str:
    """Where there are too many to tell apart, they shade from the first to the last."""
    if depth <= theme.SERIES_COUNT:
        return theme.series(layer)
    shades = theme.ramp(theme.colours.negative, theme.colours.faint, theme.colours.positive)
    return QColor.fromRgb(int(shades[layer * (len(shades) - 1) // (depth - 1)])).name()


class LayersPage(Page):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.violins = Violins()
        self.spreads = SpreadCharts()
        self.plot = Plot("Gradient size by layer", "Step", "Gradient size", whole_x=True)
        self.keep_zoom(self.plot, "layers")
        self.plot.overlay = self._paint_sizes
        self._course: object = None
        self.legend = yielding(Legend())
        toggle = ViewToggle(lab.controller, "histograms", "Histograms", "Show how the values are distributed")
        self.tools.setLayout(row(self.legend, toggle, grow=self.legend))
        charts = boxed(column(self.spreads, self.violins))
        self.setLayout(column(Pair(charts, self.plot, across=(3, 2), down=(1, 1))))

    def probes(self) -> dict[str, Probe]:
        def look(run: Run) -> object:
            return probes.distributions(run) if run.experiment.view.histograms else spreads.of(run)

        return {"layers": look}

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.lab.stop_following("course")

    def present(self, snapshot: Snapshot) -> None:
        has_histograms = snapshot.experiment.view.histograms
        self.violins.setVisible(has_histograms)
        self.spreads.setVisible(not has_histograms)
        self.lab.follow_course()
        course = self.lab.course
        if has_histograms:
            self.violins.layers = snapshot.answers.get("layers", [])
            self.violins.update()
            self.legend.set_keys([Key("Wide where values are common; blue +, orange −.", shape="text")])
        elif now := snapshot.answers.get("layers"):
            is_current = course is not None and len(course.ratios) == len(now.activations)
            self.spreads.now = [*now, course.ratios] if course and is_current else list(now)
            self.spreads.first = [*course.first, course.first_ratios] if course and is_current else []
            self.spreads.update()
            self.legend.set_keys(
                [Key("Now", theme.colours.accent), Key("At step 0", theme.colours.faint, "dashed")]
            )
        if course and course is not self._course:
            self._course = course
            far = self.plot.with_room_for_names(reach(snapshot))
            self.plot.set_range(
                (0, far), decades(logarithm(course.gradients[course.gradients > 0])), log_y=True
            )
            self.plot.refresh()

    def _paint_sizes(self, painter: QPainter) -> None:
        if self.lab.course:
            steps, sizes, *_ = self.lab.course
            # A gradient of 0 lies along the floor.
            heights = np.maximum(logarithm(sizes.T), self.plot.home[1][0])
            for index, curve in enumerate(heights):
                segments = (
                    segments_of(steps, curve) if len(steps) > 1 else np.array([[0, curve[0], 0.3, curve[0]]])
                )
                draw_lines(
                    painter,
                    self.plot.segments_to_pixels(segments),
                    theme.pen(_colour(index, len(heights)), 1.6, joined=True),
                )
            named = (
                {0, len(heights) - 1}
                if len(heights) * px(14) > self.plot.area.height()
                else range(len(heights))
            )
            names = [*(f"Layer {number}" for number in range(1, len(heights))), "Output"]
            self.plot.name_ends(
                painter, [(steps[-1], heights[i, -1], names[i], _colour(i, len(heights))) for i in named]
            )
