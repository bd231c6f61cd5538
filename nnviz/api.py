"""The public `Run`: training, together with what is built on top of it."""

from pathlib import Path
from typing import Self

from nnviz import export
from nnviz.analysis.diagnosis import diagnose
from nnviz.analysis.findings import Finding
from nnviz.errors import Error
from nnviz.files import StrPath
from nnviz.storage.runs import spare_the_table
from nnviz.training import lesson, run
from nnviz.training.timeline import RunState


class Run(run.Run):
    """A network in training: `Run(experiment)`, or `Run(experiment, x=x, y=y)` on your own arrays."""

    def diagnose(self) -> list[Finding]:
        """Why it is not learning, the most basic cause first. A run that is learning well gets nothing."""
        return diagnose(self)

    def save(self, path: StrPath) -> None:
        """Write the whole run, with its data and its past, to one file."""
        spare_the_table(self.experiment, path)
        lesson.save(self.state(), path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        saved = lesson.load(path)
        if not isinstance(saved, RunState):
            raise Error(f"{Path(path).name} is a lesson, not a run. Open it in the window.")
        return cls.from_state(saved)

    def export(self, path: StrPath, format: str | None = None) -> None:
        """Write the network at this step in the format named, or the one that the path's ending suggests."""
        export.export(self, path, format)
