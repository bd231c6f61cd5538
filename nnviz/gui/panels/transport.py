"""The top bar: play, step, speed and seed, and the run's main figures."""

import math
from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter

from nnviz.experiment import View
from nnviz.gui.kit import keys, theme
from nnviz.gui.kit.boxes import STRETCH, boxed, figure, label, row, sized, tip
from nnviz.gui.kit.icons import icon
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, Slider, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.form import Form
from nnviz.gui.plotting.canvas import RIGHT, Canvas, write
from nnviz.session import pace
from nnviz.session.commands import playing
from nnviz.session.snapshot import Snapshot


class Readout(Canvas):
    """Painted rather than laid out, so that changing numbers move nothing."""

    CELL = 104
    NARROWEST = 78

    def __init__(self) -> None:
        super().__init__("Step, loss and score")
        self.figures: list[tuple[str, str]] = []
        self.setMinimumSize(px(3 * self.NARROWEST), px(38))
        self.setToolTip(
            tip(
                "The loss leaves out any penalty. ≈ marks figures from a sample of a large table. "
                "Guessing is the accuracy of always answering with the commonest class."
            )
        )

    def sizeHint(self) -> QSize:
        return QSize(px(7 * self.CELL), px(38))

    def show_figures(self, snapshot: Snapshot) -> None:
        metrics = snapshot.metrics
        about = "" if metrics.exact else "≈"
        is_accuracy = snapshot.dataset.score_name == "accuracy"

        def score(value: float) -> str:
            if math.isnan(value):
                return "–"
            if value < -99:  # how far below says nothing more
                return "< −99"
            return about + (f"{value:.1%}" if is_accuracy else figure(round(value, 3)))

        figures = [
            ("Step", f"{snapshot.step:,}"),
            ("Loss", about + figure(metrics.loss)),
            ("Accuracy" if is_accuracy else "R²", score(metrics.score)),
        ]
        if len(snapshot.dataset.validation_rows):
            figures.append(("Val. accuracy" if is_accuracy else "Val. R²", score(metrics.validation_score)))
        if len(snapshot.dataset.test_rows):
            figures += [
                ("Test accuracy" if is_accuracy else "Test R²", score(metrics.test_score)),
                ("Test loss", about + figure(metrics.test_loss)),
            ]
        if snapshot.dataset.has_unequal_classes and not snapshot.dataset.is_canvas:
            beside_accuracy = len(figures) - bool(len(snapshot.dataset.test_rows))
            figures.insert(beside_accuracy, ("Guessing", f"{snapshot.dataset.guessing_score:.1%}"))
        if figures != self.figures:
            self.figures = figures
            self.update()
        if not snapshot.playing:
            self.setAccessibleDescription(", ".join(map(" ".join, figures)))

    @property
    def shown(self) -> list[tuple[str, str]]:
        """Without room for all, the losses go, since the curve shows those too."""
        if self.width() >= len(self.figures) * px(self.NARROWEST):
            return self.figures
        return [(name, value) for name, value in self.figures if not name.lower().endswith("loss")]

    def draw(self, painter: QPainter) -> None:
        shown = self.shown
        cell = min(self.width() / max(len(shown), 1), px(self.CELL))
        for index, (name, value) in enumerate(shown):
            place = QRectF(0, 0, self.width() - (len(shown) - 1 - index) * cell, px(15))
            write(painter, place, name, theme.colours.muted, 11, RIGHT)
            write(
                painter, place.adjusted(0, px(15), 0, px(23)), value, theme.colours.text, 17, RIGHT, bold=True
            )


class Transport(Form):
    def __init__(self, controller: Controller, offer: View, perform: Callable[[str], None]) -> None:
        super().__init__(controller, offer)
        self.setObjectName("bar")

        def tool(action: str, name: str, explanation: str, symbol: str) -> Tool:
            button = Tool(name, lambda: perform(action), explanation, symbol, text=False)
            button.setIconSize(QSize(px(20), px(20)))
            return button

        self.play = Button("Play", lambda: perform("play"), "Play or pause (Space)", "play", primary=True)
        self._shows_playing = False
        self.play.setFixedSize(px(96), px(34))
        self.speed = Slider(
            "Speed",
            pace.SPEEDS,
            "Steps a second. Auto starts slowly and speeds up, to last about ten seconds.",
        )
        self.speed.moved.connect(lambda speed, _: controller.send(playing.set_speed, speed))
        self.speed_text = sized(label("", "muted"), 66)
        self.readout = Readout()
        explanation = f"Show the finished run after every edit ({keys.name('instant')})"
        self.instant = Tool("Instant", lambda _: perform("instant"), explanation, "bolt", toggles=True)
        seed = self.number(
            "Seed", "seed", "Decides the first weights, the shuffling and the dropout.", whole=True
        )
        buttons = self.offered(
            reset=lambda: [tool("reset", "Reset", f"Back to the same start ({keys.name('reset')})", "reset")],
            play=lambda: [self.play],
            step=lambda: [
                tool("step", "Step", f"One step ({keys.name('step')})", "step"),
                tool("end", "To the end", f"Skip to the end ({keys.name('end')})", "end"),
            ],
        )
        others = self.offered(
            speed=lambda: [boxed(row(label("Speed", "muted"), sized(self.speed, 104), self.speed_text))],
            instant=lambda: [self.instant],
            seed=lambda: [
                boxed(
                    row(
                        8,
                        label("Seed", "muted"),
                        sized(seed, 62),
                        tool("new seed", "New seed", f"New seed ({keys.name('new seed')})", "dice"),
                    )
                )
            ],
        )
        margin = (10, 2, 18, 2 if controller.is_presented else 7)
        self.setLayout(row(*buttons, 14, *others, STRETCH, self.readout, spacing=4, margin=margin))

    def present(self, snapshot: Snapshot) -> None:
        super().present(snapshot)
        self.readout.show_figures(snapshot)
        if snapshot.playing != self._shows_playing:
            self._shows_playing = snapshot.playing
            self.play.setText("Pause" if snapshot.playing else "Play")
            self.play.setIcon(icon("pause" if snapshot.playing else "play", theme.colours.on_accent))
        speed = snapshot.speed
        self.speed_text.setText({pace.AUTOMATIC: "Auto", pace.UNLIMITED: "Max"}.get(speed, f"{speed:,.0f}/s"))
        if self.controller.settled:
            self.speed.set_value(speed)
            self.instant.setChecked(snapshot.instant)
