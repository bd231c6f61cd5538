"""The lessons, each with a picture of where it ends up, and the presets."""

import contextlib
from collections.abc import Iterator

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from nnviz.analysis import probes
from nnviz.data import sources
from nnviz.errors import Diverged
from nnviz.experiment import Experiment
from nnviz.experiment.text import PRESETS
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, boxed, column, label, row, scrolling, sized
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, Tool
from nnviz.gui.link.documents import Documents
from nnviz.gui.link.jobs import Job
from nnviz.gui.plotting import thumbnails
from nnviz.storage import lessons as written
from nnviz.training.lesson import Lesson
from nnviz.training.run import Run
from nnviz.training.state import Fit

WIDTH = 164
HEIGHT = 96
ACROSS = 5


class Gallery(Dialog):
    def __init__(self, parent: QWidget, documents: Documents) -> None:
        super().__init__(parent, "Lessons", 960, 460)
        self.documents = documents
        controller = documents.controller
        self.tiles: dict[str, Tool] = {}
        self._shown: dict[str, Experiment] = {}
        found = {name: written.from_toml(path) for name, path in written.SHIPPED.items()}
        lessons = {
            name: (each.title, each.summary, each.scenes[-1].experiment)
            for name, each in found.items()
            if isinstance(each, Lesson)
        }
        presets = [self._preset(name) for name in PRESETS]
        content = column(
            label("Lessons", "heading"),
            self._grid(lessons),
            4,
            label("Classic experiments", "heading"),
            row(*presets[:3], STRETCH),
            row(*presets[3:], STRETCH),
            STRETCH,
            margin=14,
        )
        self.setLayout(column(scrolling(boxed(content, "card")), margin=8))
        next(iter(self.tiles.values())).setFocus()
        if controller.snapshot.ready:
            controller.jobs.start("gallery", "", self._train, self._show_fits)
            self.finished.connect(lambda: controller.jobs.cancel("gallery"))

    def _preset(self, name: str) -> Button:
        """No picture, since each would be the twin of a lesson's."""
        experiment = Experiment.load(name)
        return Button(experiment.title, lambda: self._open(name), experiment.notes)

    def _grid(self, entries: dict[str, tuple[str, str, Experiment]]) -> QLayout:
        grid = QGridLayout()
        across = max(min(ACROSS, (self.width() - px(50)) // px(WIDTH + 16)), 1)
        for index, (name, (title, summary, experiment)) in enumerate(entries.items()):
            tile = self.tiles[name] = sized(
                Tool(title, lambda name=name: self._open(name), summary), WIDTH + 12
            )
            tile.setObjectName("tile")
            tile.setFont(theme.font(12))
            tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tile.setIconSize(QSize(px(WIDTH), px(HEIGHT)))
            tile.setIcon(QIcon(thumbnails.picture(sources.load(experiment.data), px(WIDTH), px(HEIGHT))))
            self._shown[name] = experiment
            grid.addWidget(tile, *divmod(index, across))
        return grid

    def _train(self, job: Job) -> Iterator[dict[str, Fit]]:
        fits = {}
        for name, experiment in self._shown.items():
            run = Run(experiment, stop=job.stop)
            if run.dataset.examples.is_drawable:
                with contextlib.suppress(Diverged):
                    run.train(experiment.training.steps)
                fits[name] = probes.as_fit(run.dataset, probes.field(run))
        yield fits

    def _show_fits(self, fits: dict[str, Fit]) -> None:
        for name, fit in fits.items():
            self.tiles[name].setIcon(
                QIcon(thumbnails.picture(fit.dataset.examples, px(WIDTH), px(HEIGHT), fit))
            )

    def _open(self, name: str) -> None:
        self.documents.open(name)
        self.accept()
