"""Where the data comes from, and how it is sampled, split and fed in."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from nnviz import limits
from nnviz.data import account, images, sources
from nnviz.data.examples import Examples
from nnviz.data.features import active_features, available_features
from nnviz.experiment import Data, Experiment, View, choices
from nnviz.experiment.layout import shape_text
from nnviz.experiment.sets import DATA_SETS
from nnviz.gui.kit.boxes import (
    STRETCH,
    boxed,
    column,
    described,
    label,
    named,
    popup,
    row,
    shared_row,
    sized,
    tip,
    yielding,
)
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, Picker, Switch, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.form import Fold, Form, is_brief
from nnviz.gui.link.jobs import Job
from nnviz.gui.plotting import thumbnails
from nnviz.session.commands import data as commands

CONTROLS = ("data", "samples", "noise", "test_fraction", "validation_fraction", "label_noise", "features")
FAVOURITES = ("parabola", "sine", "xor", "circle", "moons", "spiral", "mnist", "digits")
PICTURE_SIDES = (8, 16, 24, 32, 48, 64, 96)
ACROSS = 4
TILE = 44


def _is_sampled(experiment: Experiment) -> bool:
    return experiment.data.is_sampled


def _favourites(experiment: Experiment) -> tuple[str, ...]:
    """Any other built-in set takes the last place while it is in use."""
    source = experiment.data.source
    return (*FAVOURITES[:-1], source) if source and source not in FAVOURITES else FAVOURITES


def _dress(tile: Tool, name: str, side: int, experiment: Experiment) -> None:
    entry = DATA_SETS[name]
    if tile.text() != entry.label:
        described(tile, entry.label, f"{entry.label}: {entry.summary}").setText(entry.label)
        tile.setIcon(QIcon(thumbnails.of_data_set(name, px(side))))
        tile.setIconSize(QSize(px(side), px(side)))
    tile.setChecked(experiment.data.source == name)


class DataPanel(Form):
    def __init__(self, controller: Controller, offer: View, perform: Callable[[str], None]) -> None:
        super().__init__(controller, offer, is_brief(offer))
        self._perform = perform  # one of the window's actions, by name
        if self.inline:
            self.setLayout(self._more())
            return
        self.summary = yielding(label("", "caption", wrap=True))
        self.follow(lambda _: self._summarize())
        self.all_data = Tool(
            "All data", self._offer_everything, "Every built-in set, a formula, or your own table", "grid"
        )
        top: list[QLayout] = [
            row(label("Data", "heading"), STRETCH, *self.offered(data=lambda: [self.all_data]))
        ]
        if offer.offers("data"):
            top += [self._grid(), self._own_data()]
        is_few = sum(map(offer.offers, CONTROLS)) <= 2  # a lesson's few controls all show
        more = self._more() if is_few else Fold(controller, "data", "More settings for the data", self._more)
        self.setLayout(column(*top, self.summary, more, self._suggestion(), spacing=4))

    def _suggestion(self) -> QWidget:
        def applies(experiment: Experiment) -> bool:
            snapshot = self.controller.snapshot
            return snapshot.authorship.is_carried and snapshot.may_suggest

        explanation = (
            "Your design was made for other data. This replaces it with one that suits; Undo comes back."
        )
        return self.only_if(
            applies, Button("Use the suggested design", lambda: self._perform("suggest"), explanation)
        )

    def _summarize(self) -> None:
        dataset = self.controller.snapshot.dataset
        data = self.controller.snapshot.experiment.data
        examples = dataset.examples
        tested = len(dataset.test[0])
        name = DATA_SETS[data.source].label if data.source else (data.formula or "")[:40]
        rows = "pixels" if examples.painting else "pictures" if examples.has_bytes else "rows"
        size = (
            f"{len(dataset.x):,} {rows}, {tested:,} for testing" if tested else f"{len(dataset.x):,} {rows}"
        )
        if len(dataset.validation_rows):
            size += f", {len(dataset.validation_rows):,} for validation"
        lines = [f"{name}: {size}" if name else size]
        if examples.filled:
            lines.append(f"{sum(examples.filled.values()):,} blanks filled")
        if examples.dropped_rows:
            lines.append(f"{examples.dropped_rows:,} dropped for a missing value")
        left_out = [name[:24] for name, why in examples.left_out if why != "not chosen"]
        if len(left_out) > 4:
            left_out[4:] = ["…"]
        if left_out:
            lines.append(f"Left out: {', '.join(left_out)}")
        self.summary.setText("\n".join(lines))
        self.summary.setToolTip(tip(" ".join(account.of_reading(examples))) if data.file else "")

    def _tile(self, name: Callable[[], str], side: int) -> Tool:
        def use(_: bool) -> None:
            data = Data(source=name())
            self.controller.fetch(self.controller.notify, commands.use_data, data, DATA_SETS[name()].label)

        tile = Tool("", use, toggles=True)
        tile.setObjectName("tile")
        _dress(tile, name(), side, self.controller.snapshot.experiment)
        return tile

    def _favourite(self, index: int) -> Tool:
        tile = self._tile(lambda: _favourites(self.controller.snapshot.experiment)[index], TILE)
        self.follow(lambda experiment: _dress(tile, _favourites(experiment)[index], TILE, experiment))
        return tile

    def _grid(self) -> QLayout:
        grid = QGridLayout()
        grid.setSpacing(px(2))
        for index in range(len(FAVOURITES)):
            grid.addWidget(self._favourite(index), *divmod(index, ACROSS))
        return grid

    def _offer_canvas(self) -> None:
        kinds = [
            Button("A curve", lambda: self._perform("new curve"), "Draw points for the network to follow"),
            Button("Classes", lambda: self._perform("new"), "Draw up to six colours for it to separate"),
        ]
        frame = popup(self._canvas, column(label("Draw on an empty canvas", "muted"), row(*kinds), margin=12))
        for button in kinds:
            button.clicked.connect(frame.close)

    def _own_data(self) -> QLayout:
        self._canvas = Tool("Canvas", self._offer_canvas, "Draw your own data on an empty canvas", "pencil")
        tools = [
            self._canvas,
            Tool(
                "Formula", lambda: self._perform("formula"), "Data from a formula such as sin 3x", "formula"
            ),
            Tool(
                "Table",
                lambda: self._perform("open"),
                "Open CSV, ARFF, Excel, IDX, npz or a photograph",
                "table",
            ),
            Tool("Lessons", lambda: self._perform("gallery"), "Lessons and classic experiments", "book"),
        ]
        for tool in tools:
            tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tool.setObjectName("small")
        return shared_row(*((tool, 1) for tool in tools), spacing=2)

    def _offer_everything(self) -> None:
        grid = QGridLayout()
        tiles = [sized(self._tile(partial(str, name), 60), 86) for name in DATA_SETS]
        grid.setSpacing(px(2))
        for index, tile in enumerate(tiles):
            tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            grid.addWidget(tile, *divmod(index, 8))
        own = [
            Button(
                "Pictures…",
                lambda: self._perform("open pictures"),
                "A folder of pictures for each class",
                "grid",
            ),
            Button(
                "Formula…",
                lambda: self._perform("formula"),
                "Make data from a formula such as sin(3*x)",
                "formula",
            ),
            Button(
                "Open a table…", lambda: self._perform("open"), "CSV, TSV, text, ARFF, xlsx or xls", "table"
            ),
            Button(
                "Paste",
                lambda: self._perform("paste"),
                "A table or a Playground link from the clipboard",
                "copy",
            ),
        ]
        content = column(
            label("Built in", "heading"), grid, 4, label("Your own", "heading"), row(*own, STRETCH), margin=12
        )
        frame = popup(self.all_data, content)
        for button in (*tiles, *own):
            button.clicked.connect(frame.close)

    def _more(self) -> QLayout:
        def resample() -> None:
            self.controller.send(commands.resample)

        counts = [10, 20, 30, 50, 100, 128, 200, 300, 500, 1000, 2000, 5000, 10_000]
        noises = [n / 100 for n in range(51)]
        shares = [n / 20 for n in range(19)]
        return self.stack(
            *self.offered(
                samples=lambda: [
                    self.only_if(
                        _is_sampled, self.slider("Samples", "data.samples", counts, "How many points.", True)
                    )
                ],
                noise=lambda: [
                    self.only_if(
                        _is_sampled, self.slider("Noise", "data.noise", noises, "How far points stray.")
                    )
                ],
                test_fraction=lambda: [
                    self.slider("Test share", "data.test_fraction", shares, "Rows kept out of training.")
                ],
                validation_fraction=lambda: [
                    self.slider(
                        "Validation share",
                        "data.validation_fraction",
                        shares[:11],
                        "Rows kept for choosing a design or a step.",
                    )
                ],
                label_noise=lambda: [
                    self.only_if(
                        lambda _: (
                            self.controller.snapshot.dataset.examples.classes
                            and not self.controller.snapshot.dataset.is_canvas
                        ),
                        self.slider(
                            "Wrong labels",
                            "data.label_noise",
                            shares[:11],
                            "The share of training rows given another class.",
                        ),
                    )
                ],
                features=self._features,
                data=lambda: [
                    *self._for_pictures(),
                    self.switch(
                        "Standardize",
                        "data.standardize",
                        "Shift and scale each column to mean 0 and spread 1.",
                    ),
                    self.only_if(
                        lambda _: not self.controller.snapshot.dataset.is_canvas,
                        Button(
                            "New sample", resample, "Draw the points, the noise and the split again", "dice"
                        ),
                    ),
                    self.only_if(
                        lambda e: e.data.file and not images.holds_images(e.data.file),
                        Button("Columns…", lambda: self._perform("columns"), "Change how the table is read"),
                    ),
                ],
            )
        )

    def _for_pictures(self) -> list[QWidget]:
        def show(experiment: Experiment) -> None:
            examples = self.controller.snapshot.dataset.examples
            rebuild.set_value(examples.is_reconstruction)
            if shape := examples.image_shape:
                sides = {(side, side): f"{side} × {side}" for side in PICTURE_SIDES}
                size.set_options(sides | {shape[1:]: shape_text(shape[1:])})
                size.set_value(shape[1:])

        def resize(sides: tuple[int, int]) -> None:
            self._read_again(shape=(self.controller.snapshot.dataset.input_shape[0], *sides))

        def can_rebuild(_: Experiment) -> bool:
            examples = self.controller.snapshot.dataset.examples
            return bool(examples.image_shape) and len(examples.inputs) <= limits.UNITS

        explanation = "The network has to reconstruct its input."
        rebuild = Switch(
            "Autoencoder", lambda on: self._read_again(task="reconstruction" if on else None), explanation
        )
        size = Picker("Picture size", {}, resize)
        self.follow(show)
        return [
            self.only_if(
                lambda e: e.data.file and images.is_scaled(e.data.file), named("Picture size", size, 92)
            ),
            self.only_if(can_rebuild, rebuild),
        ]

    def _read_again(self, **settings: object) -> None:
        controller = self.controller
        snapshot = controller.snapshot
        data = snapshot.experiment.data.model_copy(update={**settings, "label_noise": 0.0})

        def use(examples: Examples) -> None:
            controller.fetch(controller.notify, commands.use_pictures, data, examples, snapshot.home)

        def read(job: Job) -> list[Examples]:
            return [sources.reloaded(data, snapshot.experiment.data, snapshot.dataset.examples, job.progress)]

        controller.jobs.start("open", "Opening", read, use)

    def _possible_features(self) -> list[str]:
        return available_features(self.controller.snapshot.dataset.examples)

    def _features(self) -> list[QWidget]:
        chips = list(map(self._chip, choices.FEATURES))
        lines = (row(*part, STRETCH, spacing=2) for part in (chips[:5], chips[5:]))
        return [
            self.only_if(
                lambda _: self._possible_features(),
                boxed(column(label("Input features", "muted"), *lines, spacing=2)),
            )
        ]

    def _chip(self, name: str) -> Tool:
        def active(experiment: Experiment) -> list[str]:
            return active_features(self.controller.snapshot.dataset.examples, experiment.data.features)

        feature = choices.FEATURES[name]
        chip = Tool(
            feature.label, lambda on: self.controller.send(commands.set_feature, name, on), toggles=True
        )
        chip.setToolTip(tip(feature.summary, feature.formula))
        self.follow(lambda experiment: chip.setChecked(name in active(experiment)))
        self.follow(lambda _: chip.setVisible(name in self._possible_features()))
        return chip
