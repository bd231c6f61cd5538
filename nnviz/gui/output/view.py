"""What each way of showing the output has to do."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QWidget

from nnviz.analysis.probes import Neuron
from nnviz.data.dataset import Dataset
from nnviz.experiment import View
from nnviz.gui.link.lab import Lab
from nnviz.gui.plotting.canvas import Key
from nnviz.gui.plotting.ranges import Frame
from nnviz.session.snapshot import Snapshot
from nnviz.training.run import Run


class OutputView:
    """`suits` and `probe` run on the worker too.

    `neuron` is the one under the pointer, and `ranges` is what the fit plot shows.
    """

    is_beside = False  # it keeps its width, next to the view that takes the rest
    widget: QWidget

    def __init__(self, lab: Lab, offer: View) -> None:
        raise NotImplementedError

    @staticmethod
    def suits(dataset: Dataset, neuron: Neuron | None) -> bool:
        raise NotImplementedError

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> object:
        raise NotImplementedError

    def present(self, snapshot: Snapshot, answer: Any) -> Sequence[Key]:
        """Returns its keys for the legend. The answer is None until the kernel is loaded."""
        raise NotImplementedError
