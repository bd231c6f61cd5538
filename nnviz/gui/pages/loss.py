"""The loss curve, which is also the timeline."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from nnviz.arrays import Array
from nnviz.experiment import Experiment, choices
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import column, figure, row, yielding
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.lab import Lab
from nnviz.gui.pages.page import Page
from nnviz.gui.plotting.canvas import LEFT, Key, Legend, draw_lines, text_width, write
from nnviz.gui.plotting.geometry import thinned, thinned_curve
from nnviz.gui.plotting.plot import Plot, decades, logarithm, round_up
from nnviz.session.session import TRACES
from nnviz.session.snapshot import Snapshot
from nnviz.training.timeline import Event

STEP, LOSS, TEST_LOSS, PENALTY, RATE = range(5)


def reach(snapshot: Snapshot) -> float:
    """The step axis grows by round steps, so that the first few steps get the room they deserve."""
    steps = snapshot.experiment.training.steps
    furthest = round_up(max(snapshot.end, 10))
    return min(furthest, steps) if 0 < snapshot.end <= steps else furthest


def describe(before: Experiment, event: Event) -> str:
    after = event.experiment
    if event.weights or after.data != before.data:
        return "weights" if event.weights else "points"
    for key, table in (
        ("optimizer.kind", choices.OPTIMIZERS),
        ("training.loss", choices.LOSSES),
        ("schedule.kind", choices.SCHEDULES),
    ):
        if before.value(key) != after.value(key):
            return table[after.value(key)].label
    for key, name in (
        ("optimizer.learning_rate", "rate"),
        ("training.l2", "L2"),
        ("training.l1", "L1"),
        ("training.batch_size", "batch"),
    ):
        if before.value(key) != after.value(key):
            return f"{name} {'all' if after.value(key) is None else figure(after.value(key))}"
    return "settings"


def _up_to_now(snapshot: Snapshot) -> Array:
    """The marks, and the present loss if it is newer than the last of them."""
    marks = snapshot.history.marks
    now = snapshot.metrics
    is_newer = not len(marks) or (now.exact and marks[-1, STEP] < snapshot.step)
    if not (snapshot.ready and snapshot.step == snapshot.end and is_newer):
        return marks
    return np.vstack([marks, [snapshot.step, now.loss, now.test_loss, now.penalty, np.nan]])


class LossPage(Page):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.plot = Plot("Loss curve", "Step", "Loss")
        self.legend = yielding(Legend())
        colours = theme.colours
        self.log = Tool(
            "Log scale",
            lambda _: self.present(self.controller.snapshot),
            "Give each factor of ten the same height",
            toggles=True,
        )
        self.log.setChecked(True)
        self.tools.setLayout(row(self.legend, self.log, grow=self.legend))
        self.setLayout(column(self.plot))
        self.traces = [self.plot.curve(colours.faint, 1, 0.5 + 0.25 * age) for age in range(TRACES)]
        self.rate = self.plot.curve(colours.muted, 1)
        self.curves = {
            PENALTY: ("Penalty", theme.series(3), self.plot.curve(theme.series(3), 1)),
            TEST_LOSS: ("Test", colours.second, self.plot.curve(colours.second, 1.6)),
            LOSS: ("Training", colours.accent, self.plot.curve(colours.accent, 2.2)),
        }
        self.plot.underlay = self._paint_band
        self.plot.overlay = self._paint_timeline
        self.plot.pressed.connect(self._seek)
        self.plot.dragged.connect(self._seek)
        self._snapshot = self.controller.snapshot
        self._marks = np.empty((0, 5))
        self._band = np.empty((0, 4))
        self._ends: list[tuple[float, float, str, str]] = []
        self._traced: object = None

    def _seek(self, step: float, _: float) -> None:
        self.controller.send(lambda session: session.seek(round(step)), replaces="seek")

    def _height(self, values: Array) -> Array:
        return logarithm(values) if self.log.isChecked() else np.minimum(values, 1e38)

    def present(self, snapshot: Snapshot) -> None:
        marks = _up_to_now(snapshot)
        buckets = snapshot.history.buckets
        self._snapshot = snapshot
        self._marks = marks
        self._ends = []
        far = reach(snapshot)
        width = max(int(self.plot.area.width()), 100)
        steps = marks[:, STEP]
        present = {
            LOSS: True,
            TEST_LOSS: len(snapshot.dataset.test[0]) > 0,
            PENALTY: bool(marks[:, PENALTY].any()),
        }
        keys = list[Key]()
        shown = []
        for index, (name, colour, curve) in self.curves.items():
            x, y = (
                thinned_curve(steps, self._height(marks[:, index]), far, width)
                if present[index]
                else (steps[:0], steps[:0])
            )
            if index == PENALTY:
                y = np.where(y > -12, y, np.nan)  # a penalty of 0 has no place on a log scale
            curve.show_values(x, y)
            if present[index]:
                keys.insert(0, Key(name, colour, "line" if index == LOSS else "thin"))
                shown.append(y)
                if len(x) > 1 and sum(present.values()) > 1:
                    self._ends.append((x[-1], y[-1], name, colour))

        self._band = np.empty((0, 4))
        if snapshot.steps_per_epoch > 1 or any(layer.dropout for layer in snapshot.experiment.layers):
            x, lows, highs = thinned(buckets[:, 0], buckets[:, 1], buckets[:, 3], far, width // 3)
            self._band = np.column_stack([x, self._height(lows), x, self._height(highs)])
            keys.append(Key("Batches", theme.colours.accent, "band"))
        if snapshot.traces:
            keys.append(Key("Earlier", theme.colours.faint, "thin"))
            shown += [
                self._height(trace[:, LOSS][trace[:, STEP] <= far]).clip(*decades(*shown) + np.array([-2, 1]))
                for trace in snapshot.traces[-1:]
            ]
        top = round_up(float(np.nanmax(np.concatenate([[1e-9], *shown])))) if len(marks) else 1
        low, high = decades(*shown) if self.log.isChecked() else (0, top)
        self.plot.set_range((0, far), (low, high), self.log.isChecked())
        self._show_traces(far, width)
        self.legend.set_keys(keys + self._show_rate(far, width, low, high))
        self.plot.refresh()

    def _show_traces(self, far: float, width: int) -> None:
        traces = self._snapshot.traces
        if (key := (list(map(id, traces)), far, self.log.isChecked())) != self._traced:
            self._traced = key
            for curve, marks in zip(
                reversed(self.traces), [*reversed(traces), *[self._marks[:0]] * TRACES], strict=False
            ):
                within = marks[: np.searchsorted(marks[:, STEP], far) + 1]
                curve.show_values(
                    *thinned_curve(within[:, STEP], self._height(within[:, LOSS]).clip(-50, 1e6), far, width)
                )

    def _show_rate(self, far: float, width: int, low: float, high: float) -> list[Key]:
        """The scheduled rate, from 0 at the bottom to its largest at the top."""
        steps, rates = self._snapshot.history.marks[:, [STEP, RATE]].T
        if (
            self._snapshot.experiment.schedule.kind == "constant"
            or len(rates) < 2
            or not 0 < rates.max() < np.inf
        ):
            self.rate.show_values(steps[:0], steps[:0])
            return []
        y = low + 0.96 * (high - low) * rates / rates.max()
        self.rate.show_values(*thinned_curve(steps, y, far, width))
        self._ends.append((steps[-1], y[-1], f"Rate {figure(rates[-1], 2)}", theme.colours.muted))
        return [Key("Rate (own scale)", theme.colours.muted, "thin")]

    def _paint_band(self, painter: QPainter) -> None:
        bars = self.plot.segments_to_pixels(self._band)
        edges = np.rint(np.append(self.plot.area.left(), bars[:, 0])).tolist()
        colour = theme.colour(theme.colours.tint)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for left, right, (_, bottom, _, top) in zip(edges, edges[1:], bars.tolist(), strict=False):
            painter.fillRect(QRectF(left, top, right - left, max(bottom - top, 2)), colour)

    def _paint_timeline(self, painter: QPainter) -> None:
        snapshot = self._snapshot
        area = self.plot.area
        self.plot.name_ends(painter, self._ends)
        self._paint_events(painter)
        x = float(self.plot.to_pixels(snapshot.step, 0)[0])
        if snapshot.step < snapshot.end:
            painter.fillRect(
                QRectF(x, area.top(), area.right() - x + 2, area.height()),
                theme.colour(theme.colours.card, 0.6),
            )
        draw_lines(painter, [[x, area.top(), x, area.bottom()]], theme.pen(theme.colours.accent, 1, 0.6))
        painter.setBrush(theme.colour(theme.colours.card))
        painter.setPen(theme.pen(theme.colours.accent, 2))
        painter.drawEllipse(QPointF(x, area.bottom()), px(4.5), px(4.5))
        if (pointer := self.plot.hover) is not None and len(self._marks):
            mark = self._marks[np.abs(self._marks[:, STEP] - self.plot.to_data(pointer)[0]).argmin()]
            x = float(self.plot.to_pixels(mark[STEP], 0)[0])
            draw_lines(painter, [[x, area.top(), x, area.bottom()]], theme.pen(theme.colours.faint))
            values = zip(("Training", "Test", "Penalty", "Rate"), mark[1:], strict=True)
            lines = [f"{name} {figure(value)}" for name, value in values if value > 0 or name == "Training"]
            self.plot.callout(painter, x, pointer.y(), [f"Step {mark[STEP]:,.0f}", *lines])

    def _paint_events(self, painter: QPainter) -> None:
        """A drag logs many events, so only the last in each stretch of pixels is drawn."""
        events = self._snapshot.events
        area = self.plot.area
        places = self.plot.to_pixels(np.array([event.step for event in events]), 0)[0]
        free = area.right() + px(200)
        for index in np.flatnonzero(np.diff(places // px(12), append=np.inf))[::-1].tolist():
            if not events[index].step:
                continue
            x = places[index]
            text = describe(events[index - 1].experiment if index else self._snapshot.start, events[index])
            draw_lines(
                painter,
                [[x, area.top(), x, area.bottom()]],
                theme.pen(theme.colours.muted, 1, 0.7, Qt.PenStyle.DashLine),
            )
            width = text_width(painter, text)
            left = x + px(4) if x + width + px(4) < area.right() else x - width - px(3)
            if left + width < free:
                write(painter, QRectF(left, area.top(), width, px(14)), text, theme.colours.text, align=LEFT)
                free = left - px(4)
