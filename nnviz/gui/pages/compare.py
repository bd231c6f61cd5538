"""Pinned runs side by side: their curves, their outputs, and just the settings that differ."""

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHeaderView, QTableWidgetItem

from nnviz.analysis.sweep import differences, setting_name
from nnviz.arrays import Array
from nnviz.gui.kit import keys, theme
from nnviz.gui.kit.boxes import STRETCH, Pair, boxed, column, figure, label, row, sized, yielding
from nnviz.gui.kit.table import ReadOnlyTable
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, NumberBox, Tool
from nnviz.gui.link.lab import Lab
from nnviz.gui.pages import parts
from nnviz.gui.pages.page import Page
from nnviz.gui.plotting import thumbnails
from nnviz.gui.plotting.canvas import Key, Legend
from nnviz.gui.plotting.geometry import thinned_curve
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import decades, logarithm
from nnviz.session.snapshot import Snapshot
from nnviz.training.state import Pin


def shown(value: object) -> str:
    if value is None:
        return "–"
    return figure(value) if isinstance(value, float) else str(value)[:40]


def _score(pin: Pin, part: str) -> str:
    score = pin.results.of(part, "score")
    is_accuracy = np.isfinite(pin.curve.accuracy).any()
    return f"{score:.1%}" if is_accuracy and score >= 0 else figure(round(score, 3))


def _entrants(lab: Lab, pins: tuple[Pin, ...]) -> dict[Pin, str]:
    """The runs to show, with their names: the race if there is one, and the pins that it does not hide."""
    numbered = {pin: f"Run {number}" for number, pin in enumerate(pins, start=1)}
    if not lab.racers:
        return numbered
    racers = {
        Pin(each.trial.experiment, each.curve, each.results, each.kept and each.kept.fit): each.trial.name
        for each in lab.racers.outcomes
    }
    return racers | {pin: name for pin, name in numbered.items() if pin not in lab.hidden_pins}


class ComparePage(Page):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        explanation = "One rate for every optimizer. Left empty, each gets its own best, found by trial."
        self.rate = sized(NumberBox("Race's rate", self._set_rate, explanation, empty="best"), 64)
        self.paths = Tool(
            "Paths", lambda: lab.controller.set_view(page="landscape"), "See them on the landscape"
        )
        self.optimizer_tools = boxed(row(label("Rate for all", "muted"), self.rate, 6, self.paths, STRETCH))
        self.legend = yielding(Legend())
        self.clear = Tool("Clear", lab.clear, "Remove the race, or else the pinned runs")
        self.tools.setLayout(
            row(
                STRETCH,
                Button(
                    "Pin",
                    lab.pin,
                    f"Keep the run on screen, to compare others with it ({keys.name('pin')})",
                    "pin",
                ),
                label("Race", "muted"),
                Button(
                    "Optimizers",
                    lambda: lab.race("optimizers"),
                    "Every optimizer from the same first weights, each at the rate that suits it best",
                ),
                Button(
                    "Activations",
                    lambda: lab.race("activations"),
                    "Six hidden activations from the same first weights",
                ),
                self.clear,
            )
        )
        self.plot = Plot("Pinned loss curves", "Step", "Loss", whole_x=True)
        self.keep_zoom(self.plot, "compare")
        self.table = ReadOnlyTable("Pinned runs")
        self.plot.overlay = lambda painter: self.plot.still(painter, self._subject, self._paint_curves)
        self.table.setObjectName("clear")
        self.table.setFont(theme.font(11))
        self.table.setShowGrid(False)
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setMinimumSectionSize(px(60))
        self.table.verticalHeader().setMinimumSectionSize(px(16))
        self.table.verticalHeader().setDefaultSectionSize(px(19))
        self.table.verticalHeader().setFont(theme.font(11))
        chart = boxed(column(self.legend, self.plot, spacing=0))
        self._side = boxed(column(self.table, self.optimizer_tools, spacing=2))
        self.setLayout(column(Pair(chart, self._side, across=(3, 5), down=(8, 5))))
        self._subject: object = None
        self._names: dict[Pin, str] = {}
        self._far = 10.0
        self._held_out: str | None = None
        self._heights = (0.0, 1.0)
        self.plot.box.sigResized.connect(self._set_range)

    def _set_rate(self, rate: object) -> None:
        before = self.controller.view.race_rate
        self.controller.set_view(race_rate=rate)
        self.rate.set_value(self.controller.view.race_rate)
        if self.controller.view.race_rate != before:
            self.lab.race("optimizers")

    def _losses(self, pin: Pin) -> list[tuple[Array, Qt.PenStyle]]:
        curves = [(pin.curve.loss, Qt.PenStyle.SolidLine)]
        if self._held_out:
            curves.append((getattr(pin.curve, parts.column(self._held_out, "loss")), Qt.PenStyle.DashLine))
        return curves

    def present(self, snapshot: Snapshot) -> None:
        self.rate.set_value(self.controller.view.race_rate)
        subject = (id(self.lab.racers), snapshot.pins)
        if subject == self._subject:
            return
        self._subject = subject
        self._racers = self.lab.racers  # held, so that no other batch gets its id
        self._names = _entrants(self.lab, snapshot.pins)
        pins = list(self._names)
        self.clear.setText("Close the race" if self._racers else "Clear pins")
        self.clear.setEnabled(bool(pins))
        self.plot.message = "" if pins else "Pin a run, change something, and pin again. Or start a race."
        self._side.setVisible(bool(pins))
        self.optimizer_tools.setVisible(
            bool(self._racers and "optimizer.kind" in self._racers.trials[0].settings)
            and not self.controller.is_presented
        )
        known = (
            part for part in ("validation", "test") if any(pin.results.of(part, "loss") >= 0 for pin in pins)
        )
        self._held_out = next(known, None)
        styles = [
            Key("Training", theme.colours.muted),
            Key((self._held_out or "").capitalize(), theme.colours.muted, "dashed"),
        ]
        self.legend.set_keys(styles if self._held_out else [])
        self.legend.setVisible(bool(self._held_out))
        far = max((pin.curve.step[-1] for pin in pins if len(pin.curve.step)), default=0)
        low, high = decades(*(logarithm(values) for pin in pins for values, _ in self._losses(pin)))
        start = decades(*(logarithm(pin.curve.loss[:1]) for pin in pins))[1]
        self._far = max(far, 10)
        self._heights = (max(low, start - 7), max(min(high, start + 1), low + 1))
        self._set_range()
        self._fill_table(pins)

    def _set_range(self) -> None:
        self.plot.set_range((0, self.plot.with_room_for_names(self._far)), self._heights, log_y=True)
        self.plot.refresh()

    def _fill_table(self, pins: list[Pin]) -> None:
        rows = {"": list(self._names.values()), " ": [""] * len(pins)}
        varied = differences([pin.experiment for pin in pins])
        is_race = self._racers is not None and len(pins) == len(self._racers.outcomes)
        if is_race and self._racers and len(settings := self._racers.trials[0].settings) == 1:
            varied.pop(next(iter(settings)), None)  # the names say it
        if rates := varied.pop("optimizer.learning_rate", None):  # a race cannot be read without them
            rows["learning rate"] = list(map(shown, rates))
        rows["loss"] = [figure(pin.results.loss) if pin.results.loss >= 0 else "diverged" for pin in pins]
        for part in ("validation", "test"):
            if any(pin.results.of(part, "loss") >= 0 for pin in pins):
                rows[f"{part} loss"] = [figure(pin.results.of(part, "loss")) for pin in pins]
                rows[f"{part} score"] = [_score(pin, part) for pin in pins]
        for path, values in varied.items():
            if not (is_race and path.endswith(("kind", "activation"))):  # a race's names say these
                rows[setting_name(path)] = list(map(shown, values))
        self.table.clear()
        self.table.setRowCount(len(rows))
        self.table.setColumnCount(len(pins))
        self.table.setVerticalHeaderLabels(list(rows))
        side = (
            QSize(px(56), px(44)) if len(pins) > 4 or self.controller.is_presented else QSize(px(96), px(72))
        )
        self.table.setRowHeight(1, side.height() + px(4) if any(pin.fit for pin in pins) else 0)
        if self.controller.is_presented:  # where nobody can scroll
            self.table.setMinimumHeight(min(self.table.verticalHeader().length() + 4, px(130)))
        for place, pin in enumerate(pins):
            for line, cells in enumerate(rows.values()):
                item = QTableWidgetItem(cells[place])
                self.table.setItem(line, place, item)
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                if line == 0:
                    item.setForeground(theme.colour(theme.series(place)))
                    item.setFont(theme.font(11, bold=True))
            if pin.fit:
                picture = label()
                self.table.setCellWidget(1, place, picture)
                picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
                picture.setPixmap(
                    thumbnails.picture(pin.fit.dataset.examples, side.width(), side.height(), pin.fit)
                )

    def _paint_curves(self, painter: QPainter) -> None:
        ends = []
        last_step = max((pin.curve.step.max(initial=0) for pin in self._names), default=0)  # past every curve
        (_, far), (low, high) = self.plot.home
        for index, (pin, name) in enumerate(self._names.items()):
            for losses, style in reversed(self._losses(pin)):
                heights = logarithm(losses).clip(low, high + 1)
                x, y = thinned_curve(pin.curve.step, heights, far, int(self.plot.area.width()) + 9)
                places = np.transpose(self.plot.to_pixels(x, y))[np.isfinite(y)]
                painter.setPen(
                    theme.pen(theme.series(index), 2.2 if self.controller.is_presented else 1.6, style=style)
                )
                painter.drawPolyline([QPointF(*place) for place in places.tolist()])
            if len(x):
                ends.append((last_step, min(y[-1], high), name, theme.series(index)))
        self.plot.name_ends(painter, ends)
