"""One or two settings against the final loss or score, on the training rows and the held-out ones."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QLineEdit

from nnviz import limits
from nnviz.analysis.sweep import setting_name
from nnviz.arrays import Array
from nnviz.experiment import Experiment, choices
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import (
    STRETCH,
    boxed,
    column,
    described,
    figure,
    label,
    row,
    scrolling,
    sized,
    yielding,
)
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, NumberBox, Picker
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.part import ViewToggle
from nnviz.gui.pages import parts
from nnviz.gui.pages.compare import shown
from nnviz.gui.pages.page import Page
from nnviz.gui.plotting.canvas import Key, Legend, draw_lines, mark, segments_of, write
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import decades, logarithm, widened
from nnviz.session.commands.comparing import Batch
from nnviz.session.snapshot import Snapshot

SUGGESTED = {
    "optimizer.learning_rate": "0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3",
    "optimizer.kind": ", ".join(choices.OPTIMIZERS),
    "training.batch_size": "1, 4, 16, 64, 256",
    "training.l2": "0, 0.0001, 0.001, 0.01, 0.1",
    "training.l1": "0, 0.0001, 0.001, 0.01, 0.1",
    "training.steps": "100, 300, 1000, 3000",
    "data.noise": "0, 0.1, 0.2, 0.4",
    "data.samples": "10, 20, 50, 100, 300",
    "data.label_noise": "0, 0.1, 0.2, 0.4",
    "depth": "1, 2, 4, 8, 16",
    "units": "1, 2, 4, 8, 16, 32, 64, 128",
    "activation": "relu, leaky_relu, tanh, sigmoid, sine",
    "init": "he, glorot, lecun, normal, uniform",
    "init_scale": "0.01, 0.1, 0.3, 1, 3",
    "norm": "none, batch, layer",
    "dropout": "0, 0.1, 0.3, 0.5",
}


def _settings(experiment: Experiment, has_classes: bool) -> dict[str, str]:
    is_sampled = experiment.data.is_sampled
    applies = {"data.noise": is_sampled, "data.samples": is_sampled, "data.label_noise": has_classes}
    paths = [path for path in SUGGESTED if "." in path and applies.get(path, True)] + ["depth"]
    hidden = range(len(experiment.layers) - 1)
    paths += [
        f"layers.{index}.{key}"
        for index in (["hidden", *hidden] if len(hidden) > 1 else hidden)
        for key in SUGGESTED
        if "." not in key and key != "depth"
    ]
    return {path: setting_name(path).capitalize() for path in paths}


def _suggested(path: str) -> str:
    return SUGGESTED.get(path) or SUGGESTED.get(path.rpartition(".")[2], "")


class SweepPage(Page):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.values = [
            described(QLineEdit(), f"Values {way}", "Separated by commas") for way in ("across", "up")
        ]
        self.pickers = [
            Picker("Setting across", {}, lambda _: self._suggest(0)),
            Picker("Setting up", {}, lambda _: self._suggest(1)),
        ]
        self.seeds = sized(
            NumberBox(
                "Seeds", self._set_seeds, "Seeds for each cell. The plot shows their median.", whole=True
            ),
            50,
        )
        explanation = (
            "Cross-validate: each of so many parts of the rows that are not for testing is held out in turn."
        )
        self.folds = sized(NumberBox("Folds", self._set_folds, explanation, whole=True, empty="none"), 54)
        for box in self.values:
            box.textEdited.connect(lambda _: self._note_settings())
        self.save = Button("CSV…", lambda: lab.export_wanted.emit(lab.sweep), "Export every run of the sweep")
        self.tools.setLayout(
            row(
                STRETCH,
                ViewToggle(lab.controller, "scores", "Score", "Show accuracy or R² in place of the loss"),
                Button("Run sweep", self.start, "Train every combination"),
                self.save,
            )
        )
        form = column(
            self.pickers[0],
            self.values[0],
            2,
            self.pickers[1],
            self.values[1],
            2,
            row(label("Seeds", "muted"), self.seeds, STRETCH, label("Folds", "muted"), self.folds),
            STRETCH,
            spacing=3,
            margin=(4, 4, 0, 0),
        )
        self.plot = Plot("Sweep", grid=False)
        self.plot.axes["left"].setWidth(px(80))
        self.keep_zoom(self.plot, "sweep")
        self.plot.overlay = self._paint
        self.plot.clicked.connect(self._open)
        self.legend = yielding(Legend())
        chart = column(self.legend, self.plot, spacing=0)
        self.setLayout(row(sized(scrolling(boxed(form)), 230), chart, grow=chart))
        self._batch: Batch | None = None
        self._shown: object = None
        # By part of the rows: across, up, seed. They are infinite if diverged, and NaN until known.
        self.results: dict[str, Array] = {}
        self._shows_scores = False

    def _set_seeds(self, count: object) -> None:
        if isinstance(count, int):
            self.controller.set_view(sweep_seeds=min(max(count, 1), limits.SWEEP_RUNS))
        self.seeds.set_value(self.controller.view.sweep_seeds)

    def _set_folds(self, count: object) -> None:
        self.controller.set_view(sweep_folds=count or 0)
        self.folds.set_value(self.controller.view.sweep_folds or None)

    def _suggest(self, axis: int) -> None:
        self._show_values(axis, _suggested(self.pickers[axis].value()))
        self._note_settings()

    def _show_values(self, axis: int, text: str) -> None:
        box = self.values[axis]
        box.setVisible(bool(self.pickers[axis].value()))
        if text != box.text():
            box.setText(text)
            box.setCursorPosition(0)

    def _note_settings(self) -> None:
        pairs = zip(self.pickers, self.values, strict=True)
        self.controller.set_view(sweep=[(picker.value(), box.text()) for picker, box in pairs])

    def _show_settings(self, experiment: Experiment) -> None:
        view = self.controller.view
        self.seeds.set_value(view.sweep_seeds)
        self.folds.set_value(view.sweep_folds or None)
        options = _settings(experiment, bool(self.controller.snapshot.dataset.examples.classes))
        for axis, picker in enumerate(self.pickers):
            path, text = view.sweep[axis] if axis < len(view.sweep) else (None, "")
            picker.set_options({"": "No second setting", **options} if axis else options)
            picker.set_value(path)
            self._show_values(axis, text if picker.value() == path else _suggested(picker.value()))

    def start(self) -> None:
        self._note_settings()
        self.lab.race("sweep")

    def present(self, snapshot: Snapshot) -> None:
        settings = (len(snapshot.experiment.layers), snapshot.dataset, self.controller.view)
        if settings != self._shown:
            self._shown = settings
            self._show_settings(snapshot.experiment)
        batch = self.lab.sweep
        self.mark_if_outdated(self.plot, batch, snapshot.experiment)
        is_new = batch is not self._batch or self._shows_scores != self.controller.view.scores
        if is_new or not (batch or self.plot.message):
            self._shows_scores = self.controller.view.scores
            self.legend.set_keys([])
            self._batch = batch
            self.plot.message = "" if batch else "Choose one or two settings, and run the sweep."
            self.save.setEnabled(bool(batch))
            if batch:
                self._take_in(batch)
            self.plot.refresh()

    def _take_in(self, batch: Batch) -> None:
        values = list(batch.varied.values())
        shape = (len(values[0]), len(values[1]) if values[1:] else 1, -1)
        self.results = {}
        for part in ("training", "validation", "test"):
            found = [
                each.results.of(part, "score" if self._shows_scores else "loss") for each in batch.outcomes
            ]
            if part == "training" or np.isfinite(found).any():
                table = np.full(len(batch.trials), np.nan)
                table[: len(found)] = np.where([each.diverged for each in batch.outcomes], np.inf, found)
                self.results[part] = table.reshape(shape)
        names = [setting_name(path).capitalize() for path in batch.varied]
        score = "Accuracy" if batch.dataset.examples.classes else "R²"
        measure = score if self._shows_scores else "Final loss"
        self.plot.set_labels(names[0], names[1] if names[1:] else measure)
        self.plot.set_names("bottom", list(map(shown, values[0])))
        self.plot.set_names("left", list(map(shown, values[1])) if values[1:] else None)
        across = (-0.5, shape[0] - 0.5)
        if values[1:]:
            self.plot.set_range(across, (-0.5, shape[1] - 0.5))
            beside = " (and the training rows')" if len(self.results) > 1 else ""
            self.legend.set_keys(
                [Key(f"{measure} on the {self._judged} rows{beside}: medians", shape="text")]
            )
        else:
            self.plot.set_range(across, self._vertical_range(), log_y=not self._shows_scores)
            spread = Key("Median, with the middle half of the runs", theme.colours.muted, "band")
            self.legend.set_keys([*map(parts.key, self.results), spread, *self._best(values[0])])

    def _best(self, values: Sequence[object]) -> list[Key]:
        """Test rows never choose anything."""
        if self._judged != "validation":
            return []
        medians = self.quantiles("validation", 0.5)
        if not np.isfinite(medians).any():
            return []
        best = int(np.nanargmax(medians) if self._shows_scores else np.nanargmin(medians))
        return [Key(f"Best on validation: {shown(values[best])}", shape="text")]

    @property
    def _judged(self) -> str:
        """The rows by which cells are coloured."""
        return list(self.results)[min(len(self.results) - 1, 1)]

    def _heights(self, values: Array) -> Array:
        return np.asarray(
            np.where(np.isfinite(values), values if self._shows_scores else logarithm(values), np.nan)
        )

    def _vertical_range(self) -> tuple[float, float]:
        heights = self._heights(np.concatenate([table.ravel() for table in self.results.values()]))
        heights = heights[np.isfinite(heights)]
        if self._shows_scores:
            return widened((min(max(heights.min(initial=1), -0.5), 0.9), 1), 0.05)
        low, high = decades(heights)
        held_out = decades(self._heights(self.results[self._judged]))[0]
        return max(low, held_out - 3), high  # a training loss near 0 must not flatten the other curve

    def _ranked(self, part: str, share: float) -> Array:
        """In each cell, the run that far from the best to the worst: a real one, which a click can open."""
        table = self.results[part]
        badness = np.where(np.isfinite(table), -table, table) if self._shows_scores else table
        done = np.maximum((~np.isnan(table)).sum(axis=-1), 1)
        ranks = np.floor(share * (done - 1) + (0.5 if share > 0.5 else 0)).astype(np.intp)
        return np.take_along_axis(np.argsort(badness, axis=-1), ranks[..., None], axis=-1)[..., 0]

    def quantiles(self, part: str, share: float) -> Array:
        return np.take_along_axis(self.results[part], self._ranked(part, share)[..., None], axis=-1)[..., 0]

    def _open(self, x: float, y: float) -> None:
        if self._batch:
            shape = self.results["training"].shape
            cell = tuple(np.clip([round(x), round(y)], 0, np.array(shape[:2]) - 1))
            typical = self._ranked(self._judged, 0.5)[cell]
            self.lab.open(self._batch, self._batch.trials[np.ravel_multi_index((*cell, typical), shape)])

    def _paint(self, painter: QPainter) -> None:
        if self._batch and len(self._batch.varied) > 1:
            self._paint_cells(painter)
        elif self._batch:
            painter.setClipRect(self.plot.area.adjusted(0, -px(5), 0, px(5)))
            for part in self.results:
                self._paint_curve(painter, part)
            for position, diverged in enumerate(
                np.isinf(self.results["training"][:, 0]).sum(axis=-1).tolist()
            ):
                if diverged:
                    x = self.plot.to_pixels(position, 0)[0]
                    place = QRectF(x - px(50), self.plot.area.top(), px(100), px(14))
                    write(painter, place, f"✗ {diverged} diverged", theme.colours.text, bold=True)

    def _paint_curve(self, painter: QPainter, part: str) -> None:
        colour = parts.colour(part)
        floor = self.plot.home[1][0]
        good, median, bad = (
            np.maximum(self._heights(self.quantiles(part, share)[:, 0]), floor) for share in (0.25, 0.5, 0.75)
        )
        positions = np.arange(len(median))
        bars = np.column_stack([positions, good, positions, bad])
        draw_lines(painter, self.plot.segments_to_pixels(bars), theme.pen(colour, 9, 0.25))
        draw_lines(
            painter,
            self.plot.segments_to_pixels(segments_of(positions, median)),
            theme.pen(colour, 2.2, joined=True),
        )
        for position in positions[np.isfinite(median)]:
            mark(painter, *self.plot.to_pixels(position, median[position]), "o", colour, 8)

    def _paint_cells(self, painter: QPainter) -> None:
        area = self.plot.area
        medians = self.quantiles(self._judged, 0.5)
        training = self.quantiles("training", 0.5)
        badness = -self._heights(medians).clip(-1) if self._shows_scores else self._heights(medians)
        known = badness[np.isfinite(badness)]
        low, high = (known.min(), known.max() + 0.01) if len(known) else (0, 1)
        wide = area.width() / medians.shape[0]
        tall = area.height() / medians.shape[1]
        colours = theme.ramp(theme.colours.solid, theme.colours.window)
        for place, value in np.ndenumerate(medians):
            across, up = place
            cell = QRectF(area.left() + across * wide, area.bottom() - (up + 1) * tall, wide - 2, tall - 2)
            if np.isinf(value):
                painter.fillRect(cell, theme.colour(theme.colours.danger))
                write(painter, cell, "✗ diverged", theme.colours.text, 10)
            elif np.isfinite(value):
                share = min(max((badness[place] - low) / (min(high, low + 7) - low), 0), 1)
                painter.fillRect(cell, QColor.fromRgb(int(colours[int(share * 254)])))
                text = figure(value, 2)
                if len(self.results) > 1 and wide > px(84):
                    text += f" ({figure(float(training[place]), 2)})"
                if np.isinf(self.results["training"][place]).any():
                    text += " ✗"
                write(painter, cell, text, "#ffffff" if share < 0.35 else theme.colours.text, 10)
