"""The ways to show a network's output. Each says which data it suits, and the card shows those that do."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nnviz.analysis import flow, importance, mistakes, probes
from nnviz.analysis.probes import Neuron
from nnviz.data.dataset import Dataset
from nnviz.experiment import View
from nnviz.experiment.layout import Layout
from nnviz.gui.kit.boxes import STRETCH, boxed, column, row, sized
from nnviz.gui.kit.widgets import Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.lab import Lab
from nnviz.gui.output import image_views, pad
from nnviz.gui.output.agreement import Agreement
from nnviz.gui.output.confusion import Confusion
from nnviz.gui.output.errors import ErrorsSheet
from nnviz.gui.output.fit import FitPlot
from nnviz.gui.output.inputs import InputsSheet
from nnviz.gui.output.truth_table import TruthTable
from nnviz.gui.output.verdicts import verdicts
from nnviz.gui.output.view import OutputView
from nnviz.gui.plotting.canvas import Key
from nnviz.gui.plotting.ranges import Frame
from nnviz.session import metrics
from nnviz.session.commands import data
from nnviz.session.snapshot import Snapshot
from nnviz.training import lens
from nnviz.training.run import Run


class FitView(OutputView):
    widget: FitPlot

    def __init__(self, lab: Lab, offer: View) -> None:
        controller = lab.controller
        self.widget = FitPlot()
        self._controller = controller
        self.widget.ranges_changed.connect(controller.ask)
        self.widget.framed.connect(self._keep_frame)
        self.widget.pointed.connect(self._point)
        self.widget.clicked.connect(self._click)
        self._can_flip = offer.offers("draw")

    def _keep_frame(self) -> None:
        if not self.widget.is_warped:
            self._controller.set_view(frame=self.widget.frame)

    def _input_at(self, x: float, y: float) -> tuple[float, ...] | None:
        if self.widget.is_warped or self.widget.takes_drags:
            return None
        return (float(x), float(y))[: len(self._controller.snapshot.dataset.examples.inputs)]

    def _point(self) -> None:
        pointer = self.widget.hover
        pointed = None if pointer is None else self._input_at(*self.widget.to_data(pointer))
        if pointed != self._controller.pointed:
            self._controller.pointed = pointed
            self._controller.ask()

    def _click(self, x: float, y: float) -> None:
        for place, verdict in self.widget.placed_verdicts():
            if self._can_flip and place.contains(*self.widget.to_pixels(x, y)):
                row_id = int(self._controller.snapshot.dataset.ids[verdict.row])
                self._controller.send(data.flip_target, row_id)
                return
        self._controller.set_view(probe=self._input_at(x, y), probe_row=None)

    @staticmethod
    def suits(dataset: Dataset, neuron: Neuron | None) -> bool:
        return dataset.examples.is_drawable and not image_views.PaintingView.suits(dataset, neuron)

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> probes.Field | probes.Warp:
        view = run.experiment.view
        can_warp = len(run.dataset.examples.inputs) == 2 and len(run.layout.layers) > 1
        if view.warp and can_warp and not (neuron or view.tool):
            return probes.warp(run, warping_layer(view, len(run.layout.layers)))
        extent = np.array(ranges[: len(run.dataset.examples.inputs)])
        return probes.field(run, neuron, view.pieces, extent=extent)

    def present(self, snapshot: Snapshot, answer: probes.Field | probes.Warp | None) -> Sequence[Key]:
        is_warped = isinstance(answer, probes.Warp)
        if not (is_warped and self.widget.is_warped):  # a warp keeps its zoom to itself
            self.widget.frame = None if is_warped else self._controller.view.frame
        self.widget.present(snapshot.dataset, snapshot.experiment.view, answer)
        table = snapshot.answers.get("output", {}).get(TruthTableView)
        is_on_plot = has_table_on_plot(self._controller, snapshot.dataset)
        self.widget.verdicts = verdicts(snapshot.dataset, table) if is_on_plot else []
        self.widget.show_flow(snapshot.answers.get("flow"))
        return self.widget.keys


def has_table_on_plot(controller: Controller, dataset: Dataset) -> bool:
    """A presentation has no room for a truth table beside the plot."""
    is_plane = dataset.examples.is_drawable and len(dataset.examples.inputs) == 2
    return controller.is_presented and is_plane and TruthTable.suits(dataset)


def warping_layer(view: View, depth: int) -> int:
    last_hidden = depth - 2
    return last_hidden if view.warp_layer is None else min(view.warp_layer, last_hidden)


def _needs_the_lab(dataset: Dataset, layout: Layout) -> bool:
    """Whether a frame has time for too few rows to make a confusion matrix of."""
    rows = min(len(dataset.held_out[1]), metrics.FEWEST_ROWS)
    is_dear = rows * layout.work > lens.LOOK_COST and not TruthTable.suits(dataset)
    return is_dear or flow.shows_maps(dataset, layout)


class ConfusionView(OutputView):
    widget: Confusion

    def __init__(self, lab: Lab, offer: View) -> None:
        self._lab = lab
        self.widget = Confusion()
        self.widget.cell_picked.connect(lambda *cell: lab.controller.set_view(sheet="errors", cell=cell))

    @staticmethod
    def suits(dataset: Dataset, neuron: Neuron | None) -> bool:
        return bool(dataset.examples.classes) and not (dataset.examples.is_drawable or neuron)

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> probes.Answers | None:
        if _needs_the_lab(run.dataset, run.layout):
            return None  # the lab answers
        return probes.answers(run, test_only=not TruthTable.suits(run.dataset))

    def present(self, snapshot: Snapshot, answer: probes.Answers | None) -> Sequence[Key]:
        if _needs_the_lab(snapshot.dataset, snapshot.layout):
            answer = image_views.all_answers(self._lab)
        self.widget.present(snapshot.dataset, answer)
        return self.widget.keys


class AgreementView(OutputView):
    widget: Agreement

    def __init__(self, lab: Lab, offer: View) -> None:
        controller = lab.controller
        self.widget = Agreement()
        self.widget.row_picked.connect(lambda row: controller.set_view(probe=None, probe_row=row))

    @staticmethod
    def suits(dataset: Dataset, neuron: Neuron | None) -> bool:
        is_drawn = dataset.examples.is_drawable or image_views.ReconstructionView.suits(dataset, neuron)
        return not (dataset.examples.classes or is_drawn or neuron)

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> object:
        return probes.answers(run)

    def present(self, snapshot: Snapshot, answer: Any) -> Sequence[Key]:
        tried = snapshot.answers.get("flow")
        self.widget.marked_row = tried.row if tried else None
        self.widget.present(snapshot.dataset, answer)
        return self.widget.keys


class HistogramView(AgreementView):
    @staticmethod
    def suits(dataset: Dataset, neuron: Neuron | None) -> bool:
        return neuron is not None and not dataset.examples.is_drawable

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> probes.Distribution | None:
        return probes.neuron_histogram(run, neuron) if neuron else None

    def present(self, snapshot: Snapshot, answer: probes.Distribution | None) -> Sequence[Key]:
        self.widget.present(snapshot.dataset, None, answer)
        return self.widget.keys


class TruthTableView(OutputView):
    is_beside = True
    widget: TruthTable

    def __init__(self, lab: Lab, offer: View) -> None:
        controller = lab.controller
        self.widget = TruthTable(editable=offer.offers("draw"))
        self.widget.flipped.connect(lambda row_id: controller.send(data.flip_target, row_id))

    @staticmethod
    def suits(dataset: Dataset, neuron: Neuron | None) -> bool:
        return TruthTable.suits(dataset)

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> probes.Answers:
        return probes.answers(run)

    def present(self, snapshot: Snapshot, answer: probes.Answers | None) -> Sequence[Key]:
        self.widget.present(snapshot.dataset, answer)
        return ()


class PadView(OutputView):
    is_beside = True

    def __init__(self, lab: Lab, offer: View) -> None:
        controller = lab.controller
        self._pad = pad.Pad(controller)
        self._chances = pad.Chances()
        clear = Tool("Clear", lambda: controller.set_view(strokes=(), probe=None))
        content = column(
            self._pad, row(STRETCH, clear, STRETCH), self._chances, spacing=0, grow=self._chances
        )
        self.widget = sized(boxed(column(content, margin=(10, 0, 2, 0))), 176)

    @staticmethod
    def suits(dataset: Dataset, neuron: Neuron | None) -> bool:
        shape = dataset.examples.image_shape
        return bool(shape and shape[0] == 1 and dataset.examples.classes)

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> None:
        return None  # the drawing is the input that flows through the network

    def present(self, snapshot: Snapshot, answer: None) -> Sequence[Key]:
        tried = snapshot.answers.get("flow")
        self._chances.set_values(snapshot.dataset.encoder.output_names, tried.prediction if tried else None)
        return ()


class InputsView(OutputView):
    widget: InputsSheet

    def __init__(self, lab: Lab, offer: View) -> None:
        self._lab = lab
        self.widget = InputsSheet(lab.controller)

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> importance.Response | None:
        tried = flow.chosen(run, None)
        column = min(run.experiment.view.varied or 0, len(run.dataset.examples.inputs) - 1)
        return importance.response(run, tried.raw, column) if tried else None

    def present(self, snapshot: Snapshot, answer: importance.Response | None) -> Sequence[Key]:
        dataset = snapshot.dataset
        raw = flow.kept(dataset, snapshot.experiment.view)
        rises = self._lab.review("importance", importance.of) or {}
        if (
            snapshot.step
            and any(rises.values())
            and self._lab.controller.view.varied is None
            and "importance" not in self._lab.controller.jobs.running
        ):
            self._lab.controller.set_view(varied=int(np.argmax(list(rises.values()))))
        self.widget.present(dataset, dataset.typical_row if raw is None else raw, rises)
        self.widget.plot.present(dataset, answer, snapshot.answers.get("flow"))
        self.widget.legend.set_keys(self.widget.plot.keys)
        return [Key(self.widget.caption, shape="text")]


class ErrorsView(OutputView):
    widget: ErrorsSheet

    def __init__(self, lab: Lab, offer: View) -> None:
        self._lab = lab
        self.widget = ErrorsSheet()
        self.widget.row_picked.connect(lambda row: lab.controller.set_view(probe=None, probe_row=row))

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> None:
        return None  # it takes every held-out row, which is work for the lab

    def present(self, snapshot: Snapshot, answer: None) -> Sequence[Key]:
        self.widget.present(snapshot.dataset, self._lab.review("mistakes", lambda run, _: mistakes.of(run)))
        return ()


# Those of the first sheet, from left to right.
VIEWS: tuple[type[OutputView], ...] = (
    FitView,
    ConfusionView,
    AgreementView,
    HistogramView,
    image_views.ReconstructionView,
    image_views.PaintingView,
    TruthTableView,
    PadView,
)


class Sheet(NamedTuple):
    name: str
    explanation: str
    view: type[OutputView] | None = None  # the first sheet has all those that suit


def sheets(dataset: Dataset) -> dict[str, Sheet]:
    examples = dataset.examples
    found = {"fit": Sheet("Fit", "The network's answers beside the right ones")}
    if examples.image_shape:
        found["filters"] = Sheet("Filters", "What the first layers look for", image_views.FiltersView)
        if examples.is_reconstruction:
            found["map"] = Sheet("Map", "Where a two-unit layer puts each picture", image_views.MapView)
        else:
            found["inputs"] = Sheet("Pixels", "Which pixels the answer depends on", image_views.EvidenceView)
        if examples.classes:
            found["errors"] = Sheet("Mistakes", "The pictures that it gets wrong", image_views.MistakesView)
        return found
    if dataset.is_table:
        found["inputs"] = Sheet("Inputs", "Try a row of your own, and see which inputs matter", InputsView)
    if dataset.is_table or (dataset.has_unequal_classes and not dataset.is_canvas):
        found["errors"] = Sheet("Errors", "How wrong it typically is, and on which rows", ErrorsView)
    return found


def suiting(dataset: Dataset, neuron: Neuron | None = None, sheet: str = "fit") -> list[type[OutputView]]:
    chosen = sheets(dataset).get(sheet)
    return (
        [chosen.view] if chosen and chosen.view else [view for view in VIEWS if view.suits(dataset, neuron)]
    )
