"""The loss curve, which is also the timeline."""

from itertools import zip_longest

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from nnviz.arrays import Array
from nnviz.experiment import Experiment, View, choices
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, column, figure, popup, row, yielding
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.form import Form
from nnviz.gui.link.lab import Lab
from nnviz.gui.pages import parts
from nnviz.gui.pages.page import Page
from nnviz.gui.plotting.canvas import LEFT, Key, Legend, draw_lines, segments_of, text_width, write
from nnviz.gui.plotting.geometry import thinned, thinned_curve
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import decades, logarithm, round_up
from nnviz.kernel.records import Curve
from nnviz.kernel.trainer import LARGE_WORK
from nnviz.session.commands import playing
from nnviz.session.session import TRACES
from nnviz.session.snapshot import Snapshot
from nnviz.training.state import best_step, between
from nnviz.training.timeline import Event

NOTHING = np.empty(0)
PENALTY_SERIES = 3


def reach(snapshot: Snapshot) -> float:
    """The step axis grows by round steps, so that the first few steps get the room they deserve."""
    steps = snapshot.experiment.last_step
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
    if before.layers != after.layers:
        return (
            "frozen"
            if sum(each.frozen for each in after.layers) > sum(each.frozen for each in before.layers)
            else "thawed"
        )
    return "balance" if before.training.balance != after.training.balance else "settings"


def _up_to_now(snapshot: Snapshot) -> Curve:
    """The curve, and the present loss if it is newer than the curve's last point."""
    curve = snapshot.history.curve
    now = snapshot.metrics
    is_close = now.exact or (_is_sparse(snapshot) and not snapshot.playing)
    is_newer = not len(curve.step) or (is_close and curve.step[-1] < snapshot.step)
    if not (snapshot.ready and snapshot.step == snapshot.end and is_newer) or snapshot.is_hurried:
        return curve
    point = (snapshot.step, now.loss, now.test_loss, now.penalty, np.nan, now.validation_loss)
    scores = (now.score, now.validation_score, now.test_score)
    return Curve(*np.vstack([snapshot.history.points, (*point, *scores)]).T)


def _has_schedule(experiment: Experiment) -> bool:
    return experiment.schedule.kind != "constant" or experiment.schedule.warmup > 0


def _is_sparse(snapshot: Snapshot) -> bool:
    """Then the curve has few points, and only the batches' losses show what happens between them."""
    return len(snapshot.dataset.x) * snapshot.layout.work >= LARGE_WORK


def _has_batch_losses(snapshot: Snapshot) -> bool:
    """Whether they differ from the loss on all rows."""
    return snapshot.steps_per_epoch > 1 or any(layer.dropout for layer in snapshot.experiment.layers)


class LossPage(Page):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.plot = Plot("Loss curve", "Step", "Loss", whole_x=True)
        self.legend = yielding(Legend())
        colours = theme.colours
        self.options = Tool(
            "Curve options", self._offer_options, "The scale, and more curves", "more", text=False
        )
        self.tools.setLayout(row(STRETCH, self.options))
        self.setLayout(column(self.legend, self.plot, spacing=0))
        self.traces = [self.plot.curve(colours.faint, 1, 0.5 + 0.25 * age) for age in range(TRACES)]
        self.rate = self.plot.curve(colours.muted, 1)
        self.penalty = self.plot.curve(theme.series(PENALTY_SERIES), 1)
        self.series = {
            part: self.plot.curve(parts.colour(part), 2.2 if part == "training" else 1.6)
            for part in ("test", "validation", "training")
        }
        self.plot.underlay = self._paint_band
        self.plot.overlay = self._paint_timeline
        self.plot.takes_drags = True
        self.plot.is_timeline = True
        self.keep_zoom(self.plot, "loss")
        self.plot.framed.connect(lambda: self.present(self.controller.snapshot))
        self.plot.pressed.connect(self._seek)
        self.plot.dragged.connect(self._seek)
        self._snapshot = self.controller.snapshot
        self._curve = self._snapshot.history.curve
        self._band = np.empty((0, 4))
        self._traced: object = None

    @property
    def _is_log(self) -> bool:
        return self._snapshot.experiment.view.log_scale and not self._shows_accuracy

    @property
    def _shows_accuracy(self) -> bool:
        return self._snapshot.experiment.view.scores and bool(self._snapshot.dataset.examples.classes)

    def _offer_options(self) -> None:
        snapshot = self._snapshot
        form = Form(self.controller, View())
        switches = [form.switch("Log scale", "view.log_scale", "Give each factor of ten the same height.")]
        if snapshot.dataset.examples.classes:
            switches.append(form.switch("Accuracy", "view.scores", "Show it in place of the loss."))
        if _has_batch_losses(snapshot) and not _is_sparse(snapshot):
            explanation = "From the lowest loss on a batch to the highest."
            switches.append(form.switch("Batch losses", "view.batch_losses", explanation))
        if self._curve.penalty.any():
            switches.append(form.switch("Penalty", "view.penalty_curve", "What L1 and L2 add to the loss."))
        if _has_schedule(snapshot.experiment):
            switches.append(form.switch("Rate", "view.rate_curve", "The learning rate, on its own scale."))
        form.setLayout(column(*switches))
        popup(self.options, column(form, margin=12))

    def _seek(self, step: float, _: float) -> None:
        self.controller.send_latest("seek", playing.rewind, round(step))

    def _height(self, values: Array) -> Array:
        if self._shows_accuracy:
            return 100 * values
        return logarithm(values) if self._is_log else np.minimum(values, 1e38)

    def present(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._curve = _up_to_now(snapshot)
        far = reach(snapshot)
        left, right = self.plot.frame[0] if self.plot.frame else (0, far)
        width = int(
            max(self.plot.area.width(), 100) * min(max(far / (right - left), 1), 100)
        )  # of all the curve
        keys, heights = self._show_series(far, width)
        keys += self._show_band(far, width)
        if _is_sparse(snapshot):
            heights.append(self._band[:, 3])
        if snapshot.traces and not self._shows_accuracy:
            keys.append(Key("Earlier", theme.colours.faint, "thin"))
            low, high = decades(*heights)
            newest = between(snapshot.traces[-1], 0, far)
            heights.append(self._height(newest.loss).clip(low - 2, high + 1))
        self.plot.set_labels("Step", "Accuracy, %" if self._shows_accuracy else "Loss")
        if self._shows_accuracy:
            low = 20 * (np.nanmin(np.concatenate([[99], *heights])) // 20)
            high = 101
        elif self._is_log:
            low, high = decades(*heights)
        else:
            low = 0
            high = (
                round_up(float(np.nanmax(np.concatenate([[1e-9], *heights])))) if len(self._curve.step) else 1
            )
        self.plot.set_range((0, far), (low, high), self._is_log)
        self._show_traces(far, width)
        self.legend.set_keys(keys + self._show_rate(far, width, low, high))
        self.plot.refresh()

    def _show_series(self, far: float, width: int) -> tuple[list[Key], list[Array]]:
        """Returns their keys, and the heights that are drawn."""
        curve = self._curve
        shown = self._snapshot.dataset.parts
        heights = []
        for part, item in self.series.items():
            values = getattr(curve, parts.column(part, "accuracy" if self._shows_accuracy else "loss"))
            if _is_sparse(self._snapshot) and _has_batch_losses(self._snapshot) and not self._shows_accuracy:
                values = np.where(curve.step > 0, values, np.nan)  # the first fall is no straight line
            x, y = (
                thinned_curve(curve.step, self._height(values), far, width)
                if part in shown
                else (NOTHING,) * 2
            )
            item.show_values(x, y)
            heights.append(y)
        keys = list(map(parts.key, shown))
        if self._snapshot.experiment.view.penalty_curve and curve.penalty.any() and not self._shows_accuracy:
            x, y = thinned_curve(curve.step, self._height(curve.penalty), far, width)
            y = np.where(y > -12, y, np.nan)  # a penalty of 0 has no place on a log scale
            self.penalty.show_values(x, y)
            return [*keys, Key("Penalty", theme.series(PENALTY_SERIES), "thin")], [*heights, y]
        self.penalty.show_values(NOTHING, NOTHING)
        return keys, heights

    def _show_band(self, far: float, width: int) -> list[Key]:
        """From the lowest batch loss to the highest."""
        snapshot = self._snapshot
        self._band = np.empty((0, 4))
        if self._shows_accuracy or not (
            (snapshot.experiment.view.batch_losses or _is_sparse(snapshot)) and _has_batch_losses(snapshot)
        ):
            return []
        batches = snapshot.history.batches
        x, lows, highs = thinned(batches.step, batches.lowest, batches.highest, far, width // 3)
        self._band = np.column_stack([x, self._height(lows), x, self._height(highs)])
        return [Key("Batches", theme.colours.accent, "band")]

    def _show_traces(self, far: float, width: int) -> None:
        traces = () if self._shows_accuracy else self._snapshot.traces
        key = (list(map(id, traces)), far, width, self._is_log)
        if key == self._traced:
            return
        self._traced = key
        for item, trace in zip_longest(reversed(self.traces), reversed(traces)):
            if trace is None:
                item.show_values(NOTHING, NOTHING)
                continue
            count = np.searchsorted(trace.step, far) + 1  # one more, so that it runs off the edge
            heights = self._height(trace.loss[:count]).clip(-50, 1e6)
            item.show_values(*thinned_curve(trace.step[:count], heights, far, width))

    def _show_rate(self, far: float, width: int, low: float, high: float) -> list[Key]:
        """The scheduled rate, from 0 at the bottom to its largest at the top."""
        curve = self._snapshot.history.curve
        experiment = self._snapshot.experiment
        is_wanted = experiment.view.rate_curve and _has_schedule(experiment)
        if not (is_wanted and len(curve.rate) > 1 and 0 < curve.rate.max() < np.inf):
            self.rate.show_values(NOTHING, NOTHING)
            return []
        y = low + 0.96 * (high - low) * curve.rate / curve.rate.max()
        self.rate.show_values(*thinned_curve(curve.step, y, far, width))
        return [Key(f"Rate {figure(curve.rate[-1], 2)} (own scale)", theme.colours.muted, "thin")]

    def _paint_band(self, painter: QPainter) -> None:
        bars = self.plot.segments_to_pixels(self._band)
        edges = np.rint(np.append(self.plot.area.left(), bars[:, 0])).tolist()
        colour = theme.colour(theme.colours.tint)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for left, right, (_, bottom, _, top) in zip(edges, edges[1:], bars.tolist(), strict=False):
            painter.fillRect(QRectF(left, top, right - left, max(bottom - top, 2)), colour)
        if _is_sparse(self._snapshot):
            middles = segments_of(bars[:, 0], bars[:, 1::2].mean(axis=1))
            draw_lines(painter, middles, theme.pen(theme.colours.accent, 1, 0.4))

    def _paint_timeline(self, painter: QPainter) -> None:
        snapshot = self._snapshot
        area = self.plot.area
        self._paint_events(painter)
        x = float(self.plot.to_pixels(snapshot.step, 0)[0])
        if snapshot.step < snapshot.end:
            painter.fillRect(
                QRectF(x, area.top(), area.right() - x + 2, area.height()),
                theme.colour(theme.colours.card, 0.6),
            )
        self._paint_best(painter)
        draw_lines(painter, [[x, area.top(), x, area.bottom()]], theme.pen(theme.colours.accent, 1, 0.6))
        painter.setBrush(theme.colour(theme.colours.card))
        painter.setPen(theme.pen(theme.colours.accent, 2))
        painter.drawEllipse(QPointF(x, area.bottom()), px(4.5), px(4.5))
        pointer = self.plot.hover
        if pointer is not None and len(self._curve.step):
            self._paint_reading(painter, pointer)

    def _paint_best(self, painter: QPainter) -> None:
        """The step with the lowest validation loss."""
        best = best_step(self._curve)
        if best:
            area = self.plot.area
            x = float(self.plot.to_pixels(best, 0)[0])
            colour = parts.colour("validation")
            draw_lines(
                painter, [[x, area.top(), x, area.bottom()]], theme.pen(colour, 1, 1, Qt.PenStyle.DashLine)
            )
            text = f"Best: {best:,}"
            width = text_width(painter, text, 11, True)
            left = x + px(5) if x + px(5) + width < area.right() else x - px(3) - width
            write(painter, QRectF(left, area.bottom() - px(18), width, px(14)), text, colour, 11, LEFT, True)

    def _paint_reading(self, painter: QPainter, pointer: QPointF) -> None:
        """The values at the curve's point that is nearest to the pointer."""
        curve = self._curve
        area = self.plot.area
        at = np.abs(curve.step - self.plot.to_data(pointer)[0]).argmin()
        x = float(self.plot.to_pixels(curve.step[at], 0)[0])
        draw_lines(painter, [[x, area.top(), x, area.bottom()]], theme.pen(theme.colours.faint))
        lines = [f"Step {curve.step[at]:,.0f}"]
        for part in self._snapshot.dataset.parts:
            loss, accuracy = (getattr(curve, parts.column(part, each))[at] for each in ("loss", "accuracy"))
            lines.append(
                f"{part.capitalize()} " + (f"{accuracy:.1%}" if self._shows_accuracy else figure(loss))
            )
        others = {"Penalty": curve.penalty[at], "Rate": curve.rate[at]}
        lines += [f"{name} {figure(value)}" for name, value in others.items() if value > 0]
        self.plot.callout(painter, x, pointer.y(), lines)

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
