"""Contours of the real loss, with the run's path across them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from PySide6.QtGui import QHideEvent, QImage, QPainter

from nnviz.analysis.landscape import Landscape
from nnviz.experiment import View
from nnviz.experiment.layout import LayerLayout, Layout, Place
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, boxed, column, figure, label, row, sized, tip, yielding
from nnviz.gui.kit.widgets import Picker, Tool
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.names import source_name
from nnviz.gui.pages.page import Page
from nnviz.gui.plotting.canvas import draw_lines, image, mark, segments_of
from nnviz.gui.plotting.geometry import contour
from nnviz.gui.plotting.plot import Plot
from nnviz.gui.plotting.ranges import logarithm
from nnviz.session.commands import playing
from nnviz.session.snapshot import Probe, Snapshot

LEVELS = 12
MOST_CHOICES = 100  # from each layer


def _places(layout: Layout) -> Iterator[Place]:
    for index, layer in enumerate(layout.layers):
        yield from islice(_places_in(index, layer), MOST_CHOICES)


def _places_in(index: int, layer: LayerLayout) -> Iterator[Place]:
    for unit in range(layer.units):
        for source in range(layer.inputs):
            yield Place(index, "weight", unit, source)
        if unit < layer.bias.free:
            yield Place(index, "bias", unit)


def _first_and_last(layout: Layout) -> tuple[Place, Place]:
    places = list(_places(layout))
    return places[0], places[-1]


def _chosen(view: View, layout: Layout) -> tuple[Place, Place] | None:
    """The view's two weights, or two others if the network no longer has those."""
    if layout.parameter_count == 2:  # then the plane is the whole landscape
        return _first_and_last(layout)
    if view.landscape is None or all(layout.positions(place) for place in view.landscape):
        return view.landscape
    return _first_and_last(layout)


class LandscapePage(Page):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.caption = label("", "caption", wrap=True)
        self.caption.setMinimumHeight(1)
        self.plot = Plot("Loss landscape", grid=False)
        self.by_weights = Tool(
            "Two weights",
            self._toggle,
            "Vary two weights of your choice, and hold the others where they are now",
            toggles=True,
        )
        self.pickers = [yielding(Picker(f"Weight {way}", {}, self._pick)) for way in ("across", "up")]
        # Equal axes need height more than width, so the words stand at the side.
        side = column(self.by_weights, *self.pickers, self.caption, STRETCH, spacing=3, margin=(4, 4, 0, 0))
        self._side = sized(boxed(side), 124)
        self.heading = yielding(label("", "caption"))  # the caption's place when there is nothing to choose
        self.tools.setLayout(row(self.heading))
        self.setLayout(row(self.plot, self._side, spacing=0, grow=self.plot))
        self.plot.overlay = self._paint
        self.plot.setToolTip(tip("Click or drag along the path to rewind."))
        self.plot.takes_drags = True
        self.plot.has_equal_axes = True
        self.keep_zoom(self.plot, "landscape")
        self.plot.pressed.connect(self._seek)
        self.plot.dragged.connect(self._seek)
        self._landscape: Landscape | None = None
        self._design: object = None
        self._is_whole = False  # the network has only two parameters
        self._here: np.ndarray | None = None
        self._picture = QImage()
        self._lines = np.empty((0, 4))

    def _toggle(self, on: bool) -> None:
        self.plot.go_home()
        self.controller.set_view(landscape=_first_and_last(self.controller.snapshot.layout) if on else None)

    def _pick(self, _: object) -> None:
        self.plot.go_home()
        self.controller.set_view(landscape=[picker.value() for picker in self.pickers])

    def probes(self) -> dict[str, Probe]:
        return {"here": self._landscape.locate} if self._landscape else {}

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.lab.stop_following("landscape")

    def present(self, snapshot: Snapshot) -> None:
        places = _chosen(self.controller.view, snapshot.layout)
        self._show_choice(snapshot, places)
        if self.controller.settled:
            self.lab.follow_landscape(places)
        found = self.lab.landscape
        self.plot.message = (found or "Surveying…") if isinstance(found, str) else ""
        self._here = snapshot.answers.get("here")
        if isinstance(found, str):
            self.caption.setText("")
        elif found is not self._landscape:
            self._take_in(found)
        self.plot.refresh()

    def _show_choice(self, snapshot: Snapshot, places: tuple[Place, Place] | None) -> None:
        design = (snapshot.layout, snapshot.dataset.encoder.terms, places)
        if design == self._design:
            return
        self._design = design
        self._is_whole = snapshot.layout.parameter_count == 2
        self._side.setVisible(not self._is_whole)
        self.heading.setVisible(self._is_whole)
        self.by_weights.setChecked(places is not None)
        for index, picker in enumerate(self.pickers):
            picker.setVisible(places is not None)
            if places:
                offered = (*_places(snapshot.layout), *places)
                picker.set_options(
                    {p: f"L{p.layer + 1}: {source_name(snapshot, p)} → unit {p.unit + 1}" for p in offered}
                )
                picker.set_value(places[index])

    def _take_in(self, landscape: Landscape) -> None:
        is_new = not self._landscape or self._landscape.axes is not landscape.axes
        self._landscape = landscape
        heights = logarithm(landscape.losses)
        known = heights[np.isfinite(heights)]
        low, high = (known.min(), np.quantile(known, 0.97) + 1e-6) if len(known) else (0, 1)
        shares = np.nan_to_num((heights - low) / (high - low), nan=1).clip(0, 1)
        self._picture = image(
            theme.ramp(theme.colours.solid, theme.colours.card, strength=0.7).take(
                (shares[::-1] * 254).astype(int)
            )
        )
        self._lines = np.concatenate([contour(shares, level) for level in (np.arange(LEVELS) + 0.5) / LEVELS])
        self.plot.set_range((landscape.across[0], landscape.across[-1]), (landscape.up[0], landscape.up[-1]))
        scale = f"Loss {figure(10.0**low, 2)} (full colour) to {figure(10.0**high, 2)}."
        if landscape.sampled_rows:
            scale += f" On a sample of {landscape.sampled_rows:,} rows."
        if landscape.explained is None:
            self.plot.set_labels(*self._axis_names())
            self.caption.setText(scale)
            self.heading.setText(f"The whole landscape. {scale}")
        else:
            self.plot.set_labels("Main direction", "Side direction")
            self.caption.setText(f"This plane holds {landscape.explained:.1%} of the movement. {scale}")
        if is_new:
            self._here = None
            self.controller.ask()

    def _axis_names(self) -> list[str]:
        snapshot = self.controller.snapshot
        if not (self._is_whole and [picker.value().role for picker in self.pickers] == ["weight", "bias"]):
            return [picker.currentText() for picker in self.pickers]
        is_scaled = not snapshot.dataset.encoder.input_scaling.is_identity
        return [f"{name} (standardized)" if is_scaled else name for name in "wb"]

    def _seek(self, x: float, y: float) -> None:
        if self._landscape and not self._landscape.rivals:
            distances = np.hypot(
                *(np.array(self.plot.to_pixels(*self._landscape.path.T)).T - self.plot.to_pixels(x, y)).T
            )
            step = int(self._landscape.steps[distances.argmin()])
            self.controller.send_latest("seek", playing.rewind, step)

    def _draw_ground(self, painter: QPainter) -> None:
        assert self._landscape
        path = self._landscape.path
        text = theme.colours.text
        self.plot.fill(painter, self._picture, self.plot.home)
        draw_lines(
            painter, self.plot.shares_to_pixels(self._lines, self.plot.home), theme.hairline(text, 0.25)
        )
        rivals = self._landscape.rivals
        racers = [each.trial.name for each in self.lab.racers.outcomes] if self.lab.racers else []
        colours = {name: theme.series(racers.index(name) if name in racers else 0) for name in rivals}
        ways = [(way, colours[name]) for name, way in rivals.items()] or [(path, text)]
        for is_halo in (True, False):
            for way, colour in ways:
                pen = theme.pen(theme.colours.card if is_halo else colour, 4 if is_halo else 2, joined=True)
                draw_lines(painter, self.plot.segments_to_pixels(segments_of(*way.T)), pen)
        self.plot.name_ends(
            painter, [(self.plot.home[0][1], way[-1, 1], name, colours[name]) for name, way in rivals.items()]
        )
        mark(painter, *self.plot.to_pixels(*path[0]), "s", text, 9)
        self.plot.name_ends(painter, [(path[0, 0], path[0, 1], "Start", text)])

    def _paint(self, painter: QPainter) -> None:
        if self._landscape:
            self.plot.still(painter, self._landscape, self._draw_ground)
            if self._here is not None and not self._landscape.rivals and np.isfinite(self._here).all():
                mark(painter, *self.plot.to_pixels(*self._here), "o", theme.colours.negative, 13)
