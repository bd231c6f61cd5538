"""The course by chapters, each lesson with a picture of where it ends up, and the presets."""

import contextlib
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QWidget

from nnviz.analysis import probes
from nnviz.data import sources
from nnviz.data.examples import Examples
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

WIDTH = 168
HEIGHT = 74


def _cover(lesson: Lesson) -> Experiment:
    """The scene that the lesson leads up to."""
    return [scene.experiment for scene in lesson.scenes if not scene.experiment.is_exercise][-1]


class Gallery(Dialog):
    def __init__(self, parent: QWidget, documents: Documents) -> None:
        super().__init__(parent, "Lessons", 990, 570)
        self.documents = documents
        controller = documents.controller
        self.tiles: dict[str, Tool] = {}
        self._shown: dict[str, Experiment] = {}
        self._drawn: set[str] = set()
        chapters = [
            column(label(f"{number}  {title}", "heading"), *map(self._tile, names), STRETCH, spacing=4)
            for number, (title, names) in enumerate(written.CHAPTERS.items(), start=1)
        ]
        presets = [self._preset(name) for name in PRESETS]
        content = column(
            row(*chapters, STRETCH),
            label("Classic experiments", "heading"),
            row(*presets[:3], STRETCH),
            row(*presets[3:], STRETCH),
            STRETCH,
            margin=14,
        )
        self.setLayout(column(scrolling(boxed(content, "card")), margin=8))
        next(iter(self.tiles.values())).setFocus()
        work = partial(self._train, controller.snapshot.ready)
        controller.jobs.start("gallery", "", work, self._show_fits)
        self.finished.connect(lambda: controller.jobs.cancel("gallery"))

    def _preset(self, name: str) -> Button:
        """No picture, since each would be the twin of a lesson's."""
        experiment = Experiment.load(name)
        return Button(experiment.title, lambda: self._open(name), experiment.notes)

    def _tile(self, name: str) -> Tool:
        lesson = written.from_toml(written.SHIPPED[name])
        assert isinstance(lesson, Lesson)
        tile = self.tiles[name] = sized(
            Tool(lesson.title, lambda: self._open(name), lesson.summary), WIDTH + 12
        )
        tile.setObjectName("tile")
        tile.setFont(theme.font(12))
        tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        tile.setIconSize(QSize(px(WIDTH), px(HEIGHT)))
        blank = QPixmap(tile.iconSize())
        blank.fill(theme.colour(theme.colours.window))
        tile.setIcon(QIcon(blank))
        self._shown[name] = _cover(lesson)
        return tile

    def _train(self, has_kernel: bool, job: Job) -> Iterator[dict[str, tuple[Examples, Fit | None]]]:
        covers: dict[str, tuple[Examples, Fit | None]] = {}
        for name, experiment in self._shown.items():
            examples = sources.load_for(experiment)
            fit = None
            if examples.image_shape:  # other pictures for each lesson
                rows = slice(10 * len(covers), 10 * len(covers) + 10)
                examples = examples.of_rows(examples.x[rows], examples.y[rows])
            elif examples.is_drawable and has_kernel:
                run = Run(experiment, data=examples, stop=job.stop)
                with contextlib.suppress(Diverged):
                    run.train(experiment.training.steps)
                examples = examples.of_rows(run.dataset.x, run.dataset.y)  # with any drawn points
                fit = probes.as_fit(run.dataset, probes.field(run))
            covers[name] = (examples, fit)
            yield dict(covers)

    def _show_fits(self, covers: dict[str, tuple[Examples, Fit | None]]) -> None:
        for name in covers.keys() - self._drawn:
            examples, fit = covers[name]
            self.tiles[name].setIcon(QIcon(thumbnails.picture(examples, px(WIDTH), px(HEIGHT), fit)))
            self._drawn.add(name)

    def _open(self, name: str) -> None:
        self.documents.open(name)
        self.accept()
