"""The File menu's work: asking for paths, and sorting out whatever is opened, dropped or pasted."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication

from nnviz import files
from nnviz.errors import Error
from nnviz.experiment import Data, playground
from nnviz.export import spreadsheets
from nnviz.gui.dialogs.base import choose_file, file_name
from nnviz.gui.dialogs.table import TableDialog
from nnviz.gui.link.lab import Batch
from nnviz.gui.main.recording import Recording
from nnviz.gui.plotting import pictures
from nnviz.storage import archive, opening

if TYPE_CHECKING:
    from nnviz.gui.main.window import Window

PASTED = "Pasted table"
_ENDINGS = "*.nnviz *.toml *.csv *.tsv *.txt *.data *.dat *.xlsx *.xls"
_OPENABLE = f"Runs, lessons, recipes and tables ({_ENDINGS});;All files (*)"


class FileActions:
    def __init__(self, window: "Window") -> None:
        self.window = window
        self.controller = window.controller
        self.documents = window.documents
        self._pasted: bytes | None = None

    def _suggestion(self, suffix: str, what: str = "") -> str:
        snapshot = self.controller.snapshot
        return file_name(
            f"{snapshot.lesson.title if snapshot.lesson and not what else snapshot.experiment.title} {what}",
            suffix,
        )

    def open(self, what: str | None = None) -> None:
        if what is None:
            choose_file(self.window, "Open", _OPENABLE, self.open)
        elif opening.is_table(what):
            self.documents.remember(what)
            TableDialog(self.window, self.controller, opening.table_data(what)).show()
        else:
            self.documents.open(what)

    def receive(self, offer: QMimeData) -> None:
        """Take a file, a Playground link or the text of a table."""
        text = offer.text()
        if paths := [url.toLocalFile() for url in offer.urls() if url.isLocalFile()]:
            self.open(paths[0])
        elif playground.is_link(text) and "\n" not in text.strip():
            self.open(text.strip())
        elif "\n" in text.strip():
            self._pasted = text.encode(errors="replace")
            TableDialog(
                self.window, self.controller, Data(file=PASTED, encoding="utf-8"), self._pasted
            ).show()
        else:
            self.controller.fail(
                Error("That is not a table, a file or a Playground link. A table needs at least two rows.")
            )

    def paste(self) -> None:
        self.receive(QApplication.clipboard().mimeData() or QMimeData())

    def columns(self) -> None:
        data = self.controller.snapshot.experiment.data
        if data.file == PASTED and self._pasted:
            TableDialog(self.window, self.controller, data, self._pasted).show()
        elif data.file and Path(data.file).is_absolute():
            TableDialog(self.window, self.controller, data).show()
        elif not data.file:
            self.controller.fail(Error("This data is not from a table. File > Open reads one."))
        else:
            self.controller.fail(
                Error(
                    "A saved run holds only the columns that it uses. Open the table itself to choose others."
                )
            )

    def save(self) -> None:
        if path := self.documents.record.path:
            self.documents.save(path)
        else:
            self.save_as()

    def save_as(self) -> None:
        suggestion = self.documents.record.path or self._suggestion(archive.SUFFIX)
        choose_file(
            self.window, "Save", f"nnviz run or lesson (*{archive.SUFFIX})", self.documents.save, suggestion
        )

    def _write(self, path: str, content: bytes) -> None:
        def work() -> str:
            files.write(path, content)
            return f"Saved {Path(path).name}."

        self.documents.write(work)

    def export_sweep(self, batch: Batch) -> None:
        outcomes = batch.outcomes
        columns: spreadsheets.Columns = [
            (key, [o.trial.settings[key] for o in outcomes]) for key in batch.varied
        ]
        columns.append(("seed", [o.trial.experiment.seed for o in outcomes]))
        columns += [
            ("data_loss", ["" if o.diverged else o.data_loss for o in outcomes]),
            ("diverged", [o.diverged for o in outcomes]),
        ]
        content = spreadsheets.as_csv(columns).encode("utf-8-sig")
        choose_file(
            self.window,
            "Export the sweep",
            "CSV (*.csv)",
            lambda path: self._write(path, content),
            self._suggestion(".csv", "sweep"),
        )

    def save_picture(self, picture: pictures.Picture, suffix: str) -> None:
        """The picture is taken now, however long the choice of a name takes."""
        content = pictures.as_file(picture, suffix == ".svg")
        suggestion = self._suggestion(suffix, picture.accessibleName())
        choose_file(
            self.window,
            "Save the picture",
            f"{suffix[1:].upper()} (*{suffix})",
            lambda path: self._write(path, content),
            suggestion,
        )

    def copy_picture(self, picture: pictures.Picture) -> None:
        QApplication.clipboard().setImage(pictures.as_image(picture))
        self.controller.notify(f"Copied: {picture.accessibleName().lower()}.")

    def record(self, path: str | None = None) -> None:
        if path is None:
            choose_file(self.window, "Record a GIF", "GIF (*.gif)", self.record, self._suggestion(".gif"))
        elif "record" not in self.controller.jobs.running:
            Recording(self.controller, lambda: self.window.workspace.views, path)
