"""How lucky was I? The same design from many seeds."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from nnviz.analysis import probes, sweep
from nnviz.analysis.bias_variance import Sample, Split
from nnviz.analysis.yardstick import Yardstick
from nnviz.arrays import Array
from nnviz.errors import Error
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, boxed, column, figure, label, row, shared_row, sized, yielding
from nnviz.gui.kit.widgets import Button, NumberBox
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.part import ViewToggle
from nnviz.gui.pages import parts
from nnviz.gui.pages.page import Page
from nnviz.gui.plotting import colouring, points
from nnviz.gui.plotting.canvas import Key, Legend, draw_lines, segments_of
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import decades, logarithm
from nnviz.session.commands.comparing import Batch, can_redraw
from nnviz.session.snapshot import Snapshot

MOST_CURVES = 250
CURVE_POINTS = 48


def _draw_band(
    painter: QPainter, plot: Plot, x: Array, low: Array, middle: Array, high: Array, colour: str
) -> None:
    outline = np.transpose(plot.to_pixels(np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]])))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(colour, 0.25))
    painter.drawPolygon([QPointF(*place) for place in np.nan_to_num(outline).tolist()])
    draw_lines(painter, plot.segments_to_pixels(segments_of(x, middle)), theme.pen(colour, 2.2, joined=True))


def _spread_text(batch: Batch) -> list[str]:
    """The median and the range of the scores, for each part of the rows."""
    is_accuracy = bool(batch.dataset.examples.classes)
    lines = []
    for part in batch.dataset.parts if len(batch.dataset.parts) > 1 else ():
        scores = [each.results.of(part, "score") for each in batch.outcomes if not each.diverged]
        if scores:
            low, middle, high = (
                f"{each:.0%}" if is_accuracy else figure(round(each, 2))
                for each in np.quantile(scores, (0, 0.5, 1))
            )
            lines.append(f"{part.capitalize()}{'' if is_accuracy else ' R²'} {middle} ({low} to {high})")
    return lines


class SeedsPage(Page):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.goal = sized(
            NumberBox("Goal", self._set_goal, "A seed succeeds if its loss ends below this."), 70
        )
        self.passing = sized(
            NumberBox("Passing score", self._set_passing, "A seed succeeds if it classifies this well."), 50
        )
        self.loss_tools = boxed(row(label("Goal", "muted"), self.goal))
        self.score_tools = boxed(row(label("Pass at", "muted"), self.passing, label("%", "muted")))
        buttons = [
            Button(
                f"{count:,} seeds",
                partial(lab.try_seeds, count),
                f"Train this design from seeds 0 to {count - 1}",
            )
            for count in (100, 1000)
        ]
        explanation = "Let each seed draw the data afresh, from the same first weights"
        self.redraw = ViewToggle(lab.controller, "redraw", "New data", explanation)
        self.tools.setLayout(row(STRETCH, self.redraw, self.loss_tools, self.score_tools, 6, *buttons))
        self.share = label("", "figure")
        self.detail = label("", "" if lab.controller.is_presented else "caption", wrap=True)
        self.summary = sized(
            boxed(column(STRETCH, self.share, self.detail, STRETCH, spacing=0, margin=(8, 0, 0, 0))), 200
        )
        self.fan = Plot("Loss curves of many seeds", "Step", "Loss", whole_x=True)
        self.fits = Plot("Fits of many seeds")
        self.keep_zoom(self.fan, "seeds")
        self.keep_zoom(self.fits, "fits")
        self.fan.overlay = self._paint_fan
        self.fits.overlay = self._paint_fits
        self.points = points.Points(self.fits)
        self.fan.clicked.connect(self._open)
        self.legend = yielding(Legend())
        self._chart = boxed(column(self.legend, self.fan, spacing=0))
        plots = shared_row((self._chart, 3), (self.fits, 2))
        self.setLayout(row(self.summary, plots, grow=plots))
        self._batch: Batch | None = None
        self._steps = np.empty(0)
        self._curves = np.empty((0, 0))
        self._losses = np.empty(0)
        self._scores = np.empty(0)
        self._fits: list[Array] = []
        self._held_out = np.empty((0, 0))  # curves, like the others
        self._split: Split | None = None
        self._band: Array | None = None  # along the plot: the mean fit, and its standard deviation
        self._yardstick: Yardstick | None = None  # a classifier's. Any other is judged by its loss
        self._goals: object = None

    def _set_goal(self, goal: object) -> None:
        if isinstance(goal, float) and goal > 0:
            self.controller.set_view(seed_goal=goal)
        self._follow_goals()

    def _set_passing(self, percent: object) -> None:
        if isinstance(percent, float) and 0 < percent <= 100:
            self.controller.set_view(seed_score=percent / 100)
        else:
            self.controller.fail(Error("The passing score should be a number above 0, up to 100."))
        self._follow_goals()

    def _follow_goals(self) -> None:
        view = self.controller.view
        self._goals = (view.seed_goal, view.seed_score)
        self.goal.set_value(view.seed_goal)
        self.passing.set_value(100 * view.seed_score)
        self._summarize()

    def _successes(self) -> Array:
        view = self.controller.view
        return self._scores >= view.seed_score if self._yardstick else self._losses < view.seed_goal

    def present(self, snapshot: Snapshot) -> None:
        batch = self.lab.seeds
        view = self.controller.view
        if self._goals != (view.seed_goal, view.seed_score):
            self._follow_goals()
        is_classifier = bool((batch or snapshot).dataset.examples.classes)
        self.redraw.setVisible(can_redraw(snapshot.experiment))
        self.loss_tools.setVisible(not is_classifier and not self._split)
        self.score_tools.setVisible(is_classifier)
        self.mark_if_outdated(self.fan, batch, snapshot.experiment)
        if batch is self._batch and self.fan.message == "" and batch:
            return
        if not batch or not self._batch or batch.trials is not self._batch.trials:
            self._curves = np.empty((0, CURVE_POINTS))
            self._held_out = np.empty((0, CURVE_POINTS))
            self._fits = []
            self._split = None
        self._batch = batch
        self.fan.message = "" if batch else "How lucky was this seed? Train the same design from many others."
        self.summary.setVisible(bool(batch))
        self.legend.setVisible(bool(batch))
        self.fits.setVisible(bool(batch and batch.dataset.examples.is_drawable))
        if batch:
            self._take_in(batch)
            self._summarize()
        # Bias and variance are seen in the fits, which a back row needs large.
        self._chart.setHidden(
            self.controller.is_presented and self._split is not None and self._band is not None
        )

    def _take_in(self, batch: Batch) -> None:
        dataset = batch.dataset
        steps = max(batch.design.training.steps, 1)
        self._steps = np.linspace(0, 1, CURVE_POINTS) ** 1.7 * steps
        self._losses = np.array([o.data_loss for o in batch.outcomes])
        self._scores = np.array([o.score for o in batch.outcomes])
        self._yardstick = Yardstick.of(dataset) if dataset.examples.classes else None
        new = batch.outcomes[len(self._curves) : MOST_CURVES]
        part = dataset.held_out[0]
        self._curves = np.vstack([self._curves, *(self._along(each, "training") for each in new)])
        self._held_out = np.vstack([self._held_out, *(self._along(each, part) for each in new)])
        passed = [
            Key("Passed", theme.colours.positive, "thin"),
            Key("Did not", theme.colours.negative, "thin"),
        ]
        if batch.varied and not self._yardstick:
            passed = [Key("Training", theme.colours.positive, "thin")]
        band = Key(f"{part.capitalize()}: median, and 10% to 90%", theme.colours.second, "band")
        self.legend.set_keys(passed if part == "training" else [*passed, band])
        self._take_samples([each.kept.sample for each in batch.outcomes if each.kept and each.kept.sample])
        low, high = decades(self._curves, self._held_out)
        self.fan.set_range(
            (0, steps), (low, max(min(high, decades(self._curves[:, 0])[1] + 1), low + 1)), log_y=True
        )
        if dataset.examples.is_drawable:
            bounds = probes.bounds(dataset.examples.x)
            is_plane = dataset.x.shape[1] == 2
            rows = points.shown_rows(dataset, False)
            self.fits.set_range(
                tuple(bounds[0]), tuple(bounds[1]) if is_plane else points.vertical_range(dataset)
            )
            self.fits.set_labels(
                dataset.examples.inputs[0].name, dataset.examples.inputs[1].name if is_plane else "Output"
            )
            self.points.show(
                dataset,
                rows,
                dataset.x[rows, 0],
                dataset.x[rows, 1] if is_plane else points.heights(dataset, dataset.y[rows, 0]),
                is_plane,
            )
            for kept in (o.kept.fit for o in new if o.kept and o.kept.fit):
                if is_plane:
                    shares = colouring.boundaries(dataset, kept.outputs, levels=1)
                    self._fits.append(np.tile(bounds[:, 0], 2) + shares * np.tile(np.ptp(bounds, axis=1), 2))
                else:
                    self._fits.append(
                        segments_of(
                            np.linspace(bounds[0, 0], bounds[0, 1], len(kept.outputs)), kept.outputs[:, 0]
                        )
                    )
            self.fits.refresh()

    def _along(self, outcome: sweep.Outcome, part: str) -> Array:
        curve = outcome.curve
        if not len(curve.step):
            return self._steps * np.nan
        heights = logarithm(getattr(curve, parts.column(part, "loss")))
        is_cut_short = outcome.diverged or not outcome.trial.experiment.training.keep_best
        last = logarithm(outcome.results.of(part, "loss")) if is_cut_short else heights[-1]
        return np.asarray(np.interp(self._steps, curve.step, heights, right=last))

    def _take_samples(self, samples: list[Sample]) -> None:
        truth = self.lab.truth
        self._split = truth.split(samples) if truth and samples else None
        self._band = None
        if self._split and samples[0].curve is not None:
            curves = np.array([each.curve for each in samples], np.float64)
            self._band = np.array([curves.mean(axis=0), curves.std(axis=0)])

    def _summarize(self) -> None:
        if not self._batch:
            return
        count = len(self._losses)
        if self._split:
            self.share.setText(figure(sum(self._split)))
            bias, variance, noise = map(figure, self._split)
            self.detail.setText(
                f"squared error on fresh rows, over {count:,} samples:\n"
                f"bias² {bias}\n+ variance {variance}\n+ noise {noise}"
            )
        elif count:
            reached = int(self._successes().sum())
            diverged = int(np.isnan(self._losses).sum())
            low, high = sweep.wilson_interval(reached, count)
            self.share.setText(f"{reached / count:.0%}")
            success = f"end below {figure(self.goal.value())}"
            if self._yardstick:
                success = f"reach {self.passing.value():.6g}% {self._yardstick.name}"
            lines = [
                f"of {count:,} seeds {success}",
                f"95% interval: {low:.0%} to {high:.0%}",
            ]
            if diverged:
                lines.append(f"{diverged:,} diverged")
            if count > MOST_CURVES:
                lines.append(f"The first {MOST_CURVES} are drawn.")
            self.detail.setText(
                "\n".join([*lines, *(_spread_text(self._batch) or ["Click a curve to open it."])])
            )
        self.fan.refresh()

    def _nearest(self, pointer: QPointF) -> int | None:
        step, height = self.fan.to_data(pointer)
        distances = (
            np.abs(self._curves[:, np.abs(self._steps - step).argmin()] - height)
            if len(self._curves)
            else np.empty(0)
        )
        return int(np.nanargmin(distances)) if np.isfinite(distances).any() else None

    def _open(self) -> None:
        if (
            self._batch
            and self.fan.pointer is not None
            and (seed := self._nearest(self.fan.pointer)) is not None
        ):
            self.lab.open(self._batch, self._batch.trials[seed])

    def _draw_fan(self, painter: QPainter) -> None:
        reached = self._successes()[: len(self._curves)] | bool(self._split)  # which has no goal
        for chosen, colour in ((reached, theme.colours.positive), (~reached, theme.colours.negative)):
            draw_lines(
                painter,
                self.fan.segments_to_pixels(segments_of(self._steps, self._curves[chosen])),
                theme.hairline(colour, 0.35),
            )
        if self._batch and len(self._batch.dataset.parts) > 1:
            whole = self._held_out[np.isfinite(self._held_out).all(axis=1)]
            if len(whole):
                low, middle, high = np.quantile(whole, (0.1, 0.5, 0.9), axis=0)
                _draw_band(painter, self.fan, self._steps, low, middle, high, theme.colours.second)
        if not (self._yardstick or self._split):
            self._draw_goal(painter)

    def _draw_goal(self, painter: QPainter) -> None:
        area = self.fan.area
        y = float(self.fan.to_pixels(0, logarithm(self.goal.value()))[1])
        draw_lines(painter, [[area.left(), y, area.right(), y]], theme.pen(theme.colours.text, 1.2))
        self.fan.name_ends(
            painter, [(self._steps[-1], float(logarithm(self.goal.value())), "Goal", theme.colours.text)]
        )

    def _paint_fan(self, painter: QPainter) -> None:
        self.fan.still(
            painter,
            (len(self._curves), id(self._batch and self._batch.trials), self._goals),
            self._draw_fan,
        )
        if (pointer := self.fan.hover) is not None and (seed := self._nearest(pointer)) is not None:
            curve = self.fan.segments_to_pixels(segments_of(self._steps, self._curves[seed]))
            draw_lines(painter, curve, theme.pen(theme.colours.accent, 2.2, joined=True))
            ending = "diverged" if np.isnan(self._losses[seed]) else f"ends at {figure(self._losses[seed])}"
            if self._yardstick and np.isfinite(self._scores[seed]):
                ending = f"{ending}, with {self._yardstick.phrase(self._scores[seed])}"
            self.fan.callout(painter, pointer.x(), pointer.y(), [f"Seed {seed}", ending])

    def _paint_fits(self, painter: QPainter) -> None:
        self.points.paint(painter)
        segments = self.fits.segments_to_pixels(np.concatenate([np.empty((0, 4)), *self._fits]))
        draw_lines(painter, segments, theme.hairline(theme.colours.accent, 0.15 if self._split else 0.3))
        if self._band is not None:
            mean, deviation = self._band
            x = np.linspace(*self.fits.home[0], len(mean))
            _draw_band(
                painter,
                self.fits,
                x,
                mean - 2 * deviation,
                mean,
                mean + 2 * deviation,
                theme.colours.negative,
            )
            self.fits.callout(
                painter, self.fits.area.left(), self.fits.area.top(), ["Mean fit ± 2 deviations"]
            )
