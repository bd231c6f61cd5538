"""The public `Run`: training, together with what is built on top of it."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from nnviz import export
from nnviz.analysis import importance
from nnviz.analysis.advice import Finding, first_advice
from nnviz.errors import Error
from nnviz.experiment import Experiment
from nnviz.files import StrPath
from nnviz.storage import saved
from nnviz.training import run
from nnviz.training.guards import exclusive
from nnviz.training.state import RunState, between


class Run(run.Run):
    """A network in training: `Run(experiment)`, or `Run(experiment, x=x, y=y)` on your own arrays."""

    def __init__(self, experiment: Experiment, x: Any = None, y: Any = None, **options: Any) -> None:
        super().__init__(experiment, x, y, **options)
        idle = self.experiment.data.idle_settings
        if idle and "data" not in options:
            warnings.warn(idle, stacklevel=2)

    @exclusive
    def diagnose(self, trials: bool = False) -> list[Finding]:
        """Why it is not learning, with fixes that have been tried. A run that learns well gets nothing.

        A large network gets only what can be observed, unless `trials` asks for them whatever they cost.
        """
        return list(first_advice(self, trials).findings)

    @exclusive
    def importance(self) -> dict[str, float]:
        """By input name: how much the held-out loss rises when that column is shuffled."""
        return importance.of(self)

    def save(self, path: StrPath) -> None:
        """Write the whole run, with its data and its past, to one file."""
        self.experiment.data.spare_its_table(path)
        saved.save(self.state(), path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        content = saved.load(path)
        if not isinstance(content, RunState):
            raise Error(f"{Path(path).name} is a lesson, not a run. Open it in the window.")
        return cls.from_state(content)

    @exclusive
    def export(self, path: StrPath, format: str | None = None) -> None:
        """Write the network at this step in the format named, or the one that the path's ending suggests."""
        export.export(self, path, format)

    def __repr__(self) -> str:
        """It neither waits for another thread nor passes over the data, so it is always quick."""
        experiment = self.experiment
        sizes = [self.layout.inputs, *(layer.units for layer in experiment.layers)]
        facts = [
            "-".join(map(str, sizes)),
            f"{self.layout.parameter_count:,} parameters",
            f"{len(self.dataset.x):,} rows",
            f"step {self.step:,}",
        ]
        if self.lock.acquire(blocking=False):
            try:
                facts += self._latest_news()
            finally:
                self.lock.release()
        name = f"Run {experiment.title!r}" if experiment.title else "Run"
        return f"<{name}: {', '.join(facts)}>"

    def _latest_news(self) -> list[str]:
        if self.diverged:
            return ["diverged"]
        curve = between(self.history.curve, 0, self.step)
        if not len(curve.step):
            return []
        if curve.step[-1] == self.step:
            return [f"data loss {curve.loss[-1]:.4g}"]
        return [f"data loss {curve.loss[-1]:.4g} at step {curve.step[-1]:,.0f}"]

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        """For `pickle` and `copy`, which would otherwise copy the addresses of this run's buffers."""
        return type(self).from_state, (self.state(),)
