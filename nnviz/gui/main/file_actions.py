"""The File menu's work: asking for paths, and sorting out whatever is opened, dropped or pasted."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication, QWidget

from nnviz import files
from nnviz.data import images, tables
from nnviz.data.examples import Examples
from nnviz.errors import Error
from nnviz.experiment import Data, playground
from nnviz.export import spreadsheets
from nnviz.gui.dialogs.base import choose_file, choose_folder, file_name
from nnviz.gui.dialogs.table import TableDialog
from nnviz.gui.link.documents import Documents
from nnviz.gui.link.jobs import Job
from nnviz.gui.main.recording import Recording
from nnviz.gui.plotting import pictures
from nnviz.session.commands.comparing import Batch
from nnviz.session.commands.data import use_table
from nnviz.session.commands.documents import run_state
from nnviz.storage import opening
from nnviz.storage.document import Home
from nnviz.training.run import Run
from nnviz.training.state import Results, RunState

PASTED = "Pasted table"
_TABLES = "*.csv *.tsv *.txt *.data *.dat *.arff *.xlsx *.xls"
_IMAGES = " ".join(f"*{ending}" for ending in (*images.PICTURE_SUFFIXES, ".npz", "-ubyte", "-ubyte.gz"))
_OPENABLE = f"Runs, lessons, recipes and data (*.nnviz *.toml {_TABLES} {_IMAGES});;All files (*)"


class FileActions:
    def __init__(self, window: QWidget, documents: Documents, views: Callable[[], QWidget]) -> None:
        self._window = window
        self._documents = documents
        self._controller = documents.controller
        self._views = views
        self.picture_size = next(iter(pictures.SIZES))
        self._pasted: WeakKeyDictionary[Examples, bytes] = WeakKeyDictionary()  # for choosing other columns

    def _suggestion(self, suffix: str, what: str = "") -> str:
        return file_name(f"{self._controller.snapshot.experiment.title} {what}", suffix)

    def open(self, what: str | None = None) -> None:
        if what is None:
            choose_file(self._window, "Open", _OPENABLE, self.open)
        elif opening.is_table(what):
            self._documents.remember(what)
            self._preview(opening.table_data(what), None)
        else:
            self._documents.open(what)

    def open_pictures(self) -> None:
        choose_folder(self._window, "A folder with a folder of pictures for each class", self.open)

    def _preview(self, data: Data, content: bytes | None, reread_for: Home | None = None) -> None:
        def use(data: Data, examples: Examples) -> None:
            if content:
                self._pasted[examples] = content
            self._controller.fetch(self._controller.notify, use_table, data, examples, reread_for)

        TableDialog(self._window, self._controller, data, content, use).show()

    def receive(self, offer: QMimeData) -> None:
        """Take a file, a Playground link or the text of a table."""
        text = offer.text()
        paths = [url.toLocalFile() for url in offer.urls() if url.isLocalFile()]
        if paths:
            self.open(paths[0])
            self.note_unopened(len(paths) - 1)
        elif "\n" in text.strip():
            self._preview(Data(file=PASTED, encoding="utf-8"), text.encode(errors="replace"))
        elif playground.is_link(text):
            self.open(text.strip())
        else:
            self._refuse("That is not a table, a file or a Playground link. A table needs at least two rows.")

    def note_unopened(self, others: int) -> None:
        if others:  # as an error, which stays while the first file opens
            self._refuse(f"nnviz opens one file at a time, so it took only the first of those {others + 1}.")

    def paste(self) -> None:
        self.receive(QApplication.clipboard().mimeData() or QMimeData())

    def columns(self) -> None:
        snapshot = self._controller.snapshot
        data = snapshot.experiment.data
        examples = snapshot.dataset.examples
        if not data.file or images.holds_images(data.file):
            self._refuse("This data is not from a table. File > Open reads one.")
        elif data.file == PASTED and examples in self._pasted:
            self._preview(data, self._pasted[examples], snapshot.home)
        elif Path(data.file).is_absolute():
            self._preview(data, None, snapshot.home)
        else:
            self._refuse(
                "A saved run holds only the columns that it uses. Open the table itself to choose others."
            )

    def _refuse(self, reason: str) -> None:
        self._controller.fail(Error(reason))

    def _offer_to_write(self, content: bytes, title: str, suffix: str, what: str, *read: Data) -> None:
        data = self._controller.snapshot.experiment.data

        def write(path: str) -> str:
            for source in (data, *read):
                source.spare_its_table(path)
            files.write(path, content)
            return f"Saved {Path(path).name}."

        def chosen(path: str) -> None:
            self._documents.write(lambda: write(path))

        kind = f"{suffix[1:].upper()} (*{suffix})"
        beside = Path(read[0].file or "") if read else None
        name = (
            str(beside.with_name(f"{beside.stem}_{what}{suffix}"))
            if beside
            else self._suggestion(suffix, what)
        )
        choose_file(self._window, title, kind, chosen, name)

    def predict(self, path: str | None = None) -> None:
        """Answer another table with the network at the step on screen."""
        if path is None:
            choose_file(
                self._window, "The table to predict", f"Tables ({_TABLES});;All files (*)", self.predict
            )
            return
        data = Data(file=path)
        dataset = self._controller.snapshot.dataset

        def answer(state: RunState, job: Job) -> Iterator[tuple[bytes, str]]:
            run = Run.from_state(state, job.stop, dataset)
            table = tables.read(data, job.progress, expected=state.examples.inputs)
            columns = spreadsheets.answered_table(run, table)
            said = [f"Answered {len(table.row_numbers):,} rows.", *table.remarks]
            if columns[-1][0] == spreadsheets.NOTE:
                said.append(f"{sum(map(bool, columns[-1][1])):,} have a note in the last column.")
            yield spreadsheets.as_csv(columns).encode("utf-8-sig"), " ".join(said)

        def offer(result: tuple[bytes, str]) -> None:
            self._offer_to_write(result[0], "Save the answers", ".csv", "answers", data)
            self._controller.notify(result[1])

        def start(state: RunState) -> None:
            self._controller.jobs.start("predict", "Predicting", partial(answer, state), offer)

        self._controller.fetch(start, run_state)

    def export_sweep(self, batch: Batch) -> None:
        outcomes = batch.outcomes
        columns: spreadsheets.Columns = [
            *((key, [each.trial.settings[key] for each in outcomes]) for key in batch.varied),
            ("seed", [each.trial.experiment.seed for each in outcomes]),
            ("data_loss", ["" if each.diverged else each.data_loss for each in outcomes]),
            *(
                (key, np.array([getattr(each.results, key) for each in outcomes]))
                for key in Results._fields[1:]
            ),
            ("fold", [each.trial.fold[0] + 1 if each.trial.fold else "" for each in outcomes]),
            ("diverged", [each.diverged for each in outcomes]),
        ]
        content = spreadsheets.as_csv(columns).encode("utf-8-sig")
        self._offer_to_write(content, "Export the sweep", ".csv", "sweep")

    def save_picture(self, picture: pictures.Picture, suffix: str) -> None:
        """The picture is taken now, however long the choice of a name takes."""
        with pictures.laid_out(picture, pictures.SIZES[self.picture_size]):
            content = pictures.as_file(picture, suffix == ".svg")
        self._offer_to_write(content, "Save the picture", suffix, picture.accessibleName())

    def copy_picture(self, picture: pictures.Picture) -> None:
        with pictures.laid_out(picture, pictures.SIZES[self.picture_size]):
            QApplication.clipboard().setImage(pictures.as_image(picture))
        self._controller.notify(f"Copied: {picture.accessibleName().lower()}.")

    def record(self, path: str | None = None, only: str | None = None) -> None:
        """Every picture on the screen, or only the one with that name."""

        def chosen() -> list[pictures.Picture]:
            shown = pictures.pictures_in(self._views())
            return [each for each in shown if only in (None, each.accessibleName())]

        if path is None:
            then = partial(self.record, only=only)
            choose_file(self._window, "Record a GIF", "GIF (*.gif)", then, self._suggestion(".gif"))
        elif "record" not in self._controller.jobs.running:
            Recording(self._controller, chosen, path)
