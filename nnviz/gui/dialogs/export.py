"""One dialog for every export: what each is for, and a preview."""

from collections.abc import Iterator

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QWidget
from shiboken6 import isValid

from nnviz import export
from nnviz.gui.dialogs.base import Dialog, choose_file, file_name
from nnviz.gui.kit.boxes import column, described, label, row, sized
from nnviz.gui.kit.theme import px
from nnviz.gui.link.documents import Documents
from nnviz.gui.link.jobs import Job
from nnviz.session.commands.documents import run_state
from nnviz.training.run import Run
from nnviz.training.state import RunState

PREVIEW_LINES = 400
PREVIEW_WIDTH = 300
PREVIEW_VALUES = 300_000


def _preview(state: RunState, name: str, job: Job) -> Iterator[str]:
    entry = export.FORMATS[name]
    size = state.parameters.size if entry.module else state.examples.x.size
    if entry.usage:
        yield f"# This file is not text. To use it:\n\n{entry.usage}"
    elif size > PREVIEW_VALUES and name not in ("history", "recipe"):
        yield "This file is too large to preview."
    else:
        text = export.render(Run.from_state(state, job.stop), name).decode("utf-8-sig")
        lines = [line[:PREVIEW_WIDTH] for line in text.split("\n", PREVIEW_LINES)]
        if len(lines) > PREVIEW_LINES:
            lines[-1] = "…"
        yield "\n".join(lines)


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, documents: Documents) -> None:
        super().__init__(parent, "Export", 940, 580)
        self.documents = documents
        self.controller = documents.controller
        self.formats = sized(described(QListWidget(), "Format"), 190)
        self.formats.addItems([entry.label for entry in export.FORMATS.values()])
        self.purpose = label("", "strong", wrap=True)
        self.preview = QPlainTextEdit()
        self.preview.setAccessibleName("Preview")
        self.preview.setReadOnly(True)
        self.preview.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        code = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        code.setPixelSize(px(12))
        self.preview.setFont(code)
        note = label(
            "The network at the step on screen. Every format takes raw inputs, and carries its own scaling.",
            "muted",
            wrap=True,
        )
        right = column(self.purpose, note, self.preview, grow=self.preview)
        self.setLayout(
            column(
                row(self.formats, right, spacing=12),
                self.buttons("Export…", self._choose),
                spacing=10,
                margin=14,
            )
        )
        self.formats.currentRowChanged.connect(self._refresh)
        self.formats.setCurrentRow(0)
        self.finished.connect(lambda: self.controller.jobs.cancel("preview"))

    @property
    def name(self) -> str:
        return list(export.FORMATS)[self.formats.currentRow()]

    def _refresh(self) -> None:
        name = self.name
        self.purpose.setText(export.FORMATS[name].purpose)
        self.preview.clear()

        def start(state: RunState) -> None:
            if isValid(self) and self.isVisible() and self.controller.snapshot.ready:
                show = self.preview.setPlainText
                self.controller.jobs.start(
                    "preview",
                    "",
                    lambda job: _preview(state, name, job),
                    show,
                    lambda error: show(str(error)),
                )

        self.controller.fetch(start, run_state)

    def _choose(self) -> None:
        name = self.name
        entry = export.FORMATS[self.name]
        documents = self.documents
        suggestion = file_name(
            f"{self.controller.snapshot.experiment.title} {'' if entry.module else name}", entry.suffix
        )
        choose_file(
            self.parentWidget() or self,
            "Export",
            f"{entry.label} (*{entry.suffix})",
            lambda path: documents.export(path, name),
            suggestion,
        )
        self.accept()
