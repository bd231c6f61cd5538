"""One or two settings against the final loss."""

from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QLineEdit

from nnviz import limits
from nnviz.analysis import sweep
from nnviz.errors import Error
from nnviz.experiment import Experiment, choices
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, boxed, column, described, figure, label, row, sized
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, NumberBox, Picker
from nnviz.gui.link.lab import Lab
from nnviz.gui.pages.compare import setting_name, shown
from nnviz.gui.pages.page import Page
from nnviz.gui.plotting.canvas import draw_lines, mark, segments_of, write
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import decades, logarithm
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
    "units": "1, 2, 4, 8, 16",
    "activation": "relu, leaky_relu, tanh, sigmoid, sine",
    "init": "he, glorot, lecun, normal, uniform",
    "dropout": "0, 0.1, 0.3, 0.5",
}


def _settings(experiment: Experiment) -> dict[str, str]:
    paths = [path for path in SUGGESTED if "." in path]
    paths += [
        f"layers.{index}.{key}"
        for index in range(len(experiment.layers) - 1)
        for key in SUGGESTED
        if "." not in key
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
        for box in self.values:
            box.textEdited.connect(lambda _: self._note_settings())
        self.save = Button("CSV…", lambda: lab.export_wanted.emit(lab.sweep), "Export every run of the sweep")
        self.tools.setLayout(
            row(
                STRETCH,
                label("Seeds", "muted"),
                self.seeds,
                6,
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
            STRETCH,
            spacing=3,
            margin=(4, 4, 0, 0),
        )
        self.plot = Plot("Sweep", grid=False)
        self.plot.axes["left"].setWidth(px(80))
        self.plot.overlay = self._paint
        self.plot.clicked.connect(self._open)
        self.setLayout(row(sized(boxed(form), 220), self.plot, grow=self.plot))
        self._batch: Batch | None = None
        self._shown: object = None
        # Across, up, seed; infinite if diverged, NaN until known.
        self._losses = np.empty((0, 0, 0))

    def _set_seeds(self, count: object) -> None:
        if isinstance(count, int):
            self.controller.set_view(sweep_seeds=min(max(count, 1), limits.SWEEP_RUNS))
        self.seeds.set_value(self.controller.view.sweep_seeds)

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
        options = _settings(experiment)
        for axis, picker in enumerate(self.pickers):
            path, text = view.sweep[axis] if axis < len(view.sweep) else (None, "")
            picker.set_options({"": "No second setting", **options} if axis else options)
            picker.set_value(path)
            self._show_values(axis, text if picker.value() == path else _suggested(picker.value()))

    def start(self) -> None:
        try:
            varied = sweep.parse(
                [
                    f"{p.value()}={v.text()}"
                    for p, v in zip(self.pickers, self.values, strict=True)
                    if p.value()
                ]
            )
        except Error as error:
            self.controller.fail(error)
        else:
            self.lab.vary(varied, self.seeds.value())

    def present(self, snapshot: Snapshot) -> None:
        settings = (len(snapshot.experiment.layers), self.controller.view)
        if settings != self._shown:
            self._shown = settings
            self._show_settings(snapshot.experiment)
        batch = self.lab.sweep
        self.mark_if_outdated(self.plot, batch, snapshot.experiment)
        if batch is not self._batch or not (batch or self.plot.message):
            self._batch = batch
            self.plot.message = "" if batch else "Choose one or two settings, and run the sweep."
            self.save.setEnabled(bool(batch))
            if batch:
                self._take_in(batch)
            self.plot.refresh()

    def _take_in(self, batch: Batch) -> None:
        paths = list(batch.varied)
        values = list(batch.varied.values())
        losses = np.full(len(batch.trials), np.nan)
        losses[: len(batch.outcomes)] = [np.inf if o.diverged else o.data_loss for o in batch.outcomes]
        self._losses = losses.reshape(len(values[0]), len(values[1]) if values[1:] else 1, -1)
        names = [setting_name(path).capitalize() for path in paths]
        self.plot.set_labels(names[0], names[1] if names[1:] else "Final loss")
        self.plot.set_names("bottom", list(map(shown, values[0])))
        self.plot.set_names("left", list(map(shown, values[1])) if values[1:] else None)
        up = (-0.5, len(values[1]) - 0.5) if values[1:] else decades(logarithm(losses[np.isfinite(losses)]))
        self.plot.set_range((-0.5, len(values[0]) - 0.5), up, log_y=not values[1:])

    def _typical(self) -> Any:
        """Each cell's median seed: always one that really ran, so that a click can open it."""
        return np.argsort(self._losses, axis=-1)[..., (self._losses.shape[-1] - 1) // 2]

    def _open(self, x: float, y: float) -> None:
        if self._batch:
            cell = tuple(np.clip([round(x), round(y)], 0, np.array(self._losses.shape[:2]) - 1))
            self.lab.open(
                self._batch,
                self._batch.trials[np.ravel_multi_index((*cell, self._typical()[cell]), self._losses.shape)],
            )

    def _paint(self, painter: QPainter) -> None:
        if self._batch:
            medians = np.take_along_axis(self._losses, self._typical()[..., None], axis=-1)[..., 0]
            if len(self._batch.varied) > 1:
                self._paint_cells(painter, medians)
            else:
                self._paint_curve(painter, medians[:, 0])

    def _paint_curve(self, painter: QPainter, medians: Any) -> None:
        positions = np.arange(len(medians))
        losses = self._losses[:, 0]
        heights = np.where(np.isfinite(medians), logarithm(medians), np.nan)
        for position, loss in ((i, loss) for i in positions for loss in losses[i, :30] if np.isfinite(loss)):
            mark(painter, *self.plot.to_pixels(position, logarithm(loss)), "o", theme.colours.faint, 5)
        draw_lines(
            painter,
            self.plot.segments_to_pixels(segments_of(positions, heights)),
            theme.pen(theme.colours.accent, 2.2, joined=True),
        )
        for position in positions:
            x, y = self.plot.to_pixels(position, heights[position])
            if np.isfinite(y):
                mark(painter, x, y, "o", theme.colours.accent, 10)
            diverged = int(np.isinf(losses[position]).sum())
            if diverged:
                write(
                    painter,
                    QRectF(x - px(50), self.plot.area.top(), px(100), px(14)),
                    f"✗ {diverged} diverged",
                    theme.colours.negative,
                    bold=True,
                )

    def _paint_cells(self, painter: QPainter, medians: Any) -> None:
        area = self.plot.area
        heights = logarithm(medians)
        known = heights[np.isfinite(medians)]
        low, high = (known.min(), known.max() + 0.01) if len(known) else (0, 1)
        wide = area.width() / medians.shape[0]
        tall = area.height() / medians.shape[1]
        colours = theme.ramp(theme.colours.solid, theme.colours.window)
        for (across, up), loss in np.ndenumerate(medians):
            cell = QRectF(area.left() + across * wide, area.bottom() - (up + 1) * tall, wide - 2, tall - 2)
            if np.isinf(loss):
                painter.fillRect(cell, theme.colour(theme.colours.danger))
                write(painter, cell, "✗ diverged", theme.colours.text, 10)
            elif np.isfinite(loss):
                share = min(max((heights[across, up] - low) / (min(high, low + 7) - low), 0), 1)
                painter.fillRect(cell, QColor.fromRgb(int(colours[int(share * 254)])))
                has_diverged = np.isinf(self._losses[across, up]).any()
                text = f"{figure(loss, 2)} ✗" if has_diverged else figure(loss, 2)
                write(painter, cell, text, "#ffffff" if share < 0.35 else theme.colours.text, 10)
