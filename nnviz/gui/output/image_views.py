"""The output views for pictures."""

from collections.abc import Sequence

import numpy as np

from nnviz.analysis import flow, maps, mistakes, probes
from nnviz.analysis.probes import Neuron
from nnviz.arrays import Array, spread
from nnviz.data.dataset import Dataset
from nnviz.experiment import View
from nnviz.gui.kit.boxes import boxed, row
from nnviz.gui.link.lab import Lab
from nnviz.gui.output.code_map import CodeMap
from nnviz.gui.output.view import OutputView
from nnviz.gui.plotting import gallery
from nnviz.gui.plotting.canvas import Key
from nnviz.gui.plotting.gallery import Exhibit, Gallery
from nnviz.gui.plotting.ranges import Frame
from nnviz.session.snapshot import Snapshot
from nnviz.training.run import Run

MOST_MISTAKES = 32
RECONSTRUCTED = 12
PAINTING_BUDGET = 10


def _said(text: str) -> Sequence[Key]:
    return [Key(text, shape="text")]


def all_answers(lab: Lab) -> probes.Answers | None:
    """For every held-out picture, which is too much work for one frame."""
    return lab.review("all_answers", lambda run, _: probes.held_out_answers(run))


class FiltersView(OutputView):
    """A convolution's filters beside their maps, or a dense first layer's templates."""

    widget: Gallery

    def __init__(self, lab: Lab, offer: View) -> None:
        self._controller = lab.controller
        self.widget = Gallery("Filters", is_clickable=True)
        self.widget.clicked.connect(self._open)

    def _open(self, index: int) -> None:
        self._controller.set_view(filter_unit=index if self._controller.view.filter_unit is None else None)

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> list[maps.Filters]:
        return maps.filters(run)

    def present(self, snapshot: Snapshot, answer: list[maps.Filters] | None) -> Sequence[Key]:
        tried: flow.Flow | None = snapshot.answers.get("flow")
        if not (answer and tried):
            return ()
        view = snapshot.experiment.view
        index = min(view.filter_layer, len(answer) - 1)
        layer = snapshot.layout.layers[index]
        weights = answer[index].weights
        units = range(len(weights)) if view.filter_unit is None else [min(view.filter_unit, len(weights) - 1)]
        is_last = index == len(snapshot.layout.layers) - 1
        exhibits = []
        for unit in units:
            pictures = [gallery.of_filter(weights[unit], index == 0 and weights.shape[1] == 3)]
            if layer.is_conv:
                pictures.append(gallery.of_signed(tried.values[index + 1].reshape(layer.output_shape)[unit]))
            exhibits.append(Exhibit(pictures, snapshot.dataset.encoder.output_names[unit] if is_last else ""))
        self.widget.show_exhibits(exhibits)
        if view.filter_unit is not None:
            which = (
                f"filter {units[0] + 1} and its map" if layer.is_conv else f"unit {units[0] + 1}'s weights"
            )
            return _said(f"Layer {index + 1}: {which}. Click for them all.")
        what = "each filter, and then its map" if layer.is_conv else "each unit's weights, as a picture"
        return _said(f"Layer {index + 1}: {what}. Blue +, orange −.")


class EvidenceView(OutputView):
    widget: Gallery

    def __init__(self, lab: Lab, offer: View) -> None:
        self.widget = Gallery("Pixels that matter")

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> maps.Evidence | None:
        tried = flow.chosen(run, None)
        return maps.evidence(run, tried.raw) if tried else None

    def present(self, snapshot: Snapshot, answer: maps.Evidence | None) -> Sequence[Key]:
        if answer is None:
            return ()
        examples = snapshot.dataset.examples
        name = (examples.classes or examples.targets)[answer.answer]
        picture = gallery.of_row(snapshot.dataset, answer.raw)
        support = gallery.of_signed(answer.support)
        self.widget.show_exhibits(
            [Exhibit([picture], "The picture"), Exhibit([support], f"Evidence for {name}")]
        )
        return _said("Each patch is covered in turn. Blue speaks for the answer, and orange against.")


class MistakesView(OutputView):
    widget: Gallery

    def __init__(self, lab: Lab, offer: View) -> None:
        self._lab = lab
        self.rows: Array = np.zeros(0, np.intp)
        self.widget = Gallery("Mistakes", is_clickable=True)
        self.widget.clicked.connect(lambda index: lab.controller.follow_picture(self.rows[index]))

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> None:
        return None

    def present(self, snapshot: Snapshot, answer: None) -> Sequence[Key]:
        dataset = snapshot.dataset
        found = all_answers(self._lab)
        if found is None:
            self.widget.show_exhibits([])
            return ()
        names = dataset.examples.classes
        actual = dataset.y[found.rows, 0].astype(np.intp)
        chosen = dataset.encoder.classify(found.outputs)
        cell = snapshot.experiment.view.cell
        if cell and max(cell) < len(names):
            picked = np.flatnonzero((actual == cell[0]) & (chosen == cell[1]))
            what = f"fall in the cell {names[cell[0]][:20]} → {names[cell[1]][:20]} (actual → predicted)"
        else:
            picked = np.flatnonzero(actual != chosen)
            what = "are wrong. Each says actual → predicted"
        misses = mistakes.class_misses(dataset, found.outputs[picked], actual[picked])
        worst = picked[np.argsort(-misses, kind="stable")[:MOST_MISTAKES]]
        self.rows = found.rows[worst]
        exhibits = [
            Exhibit([gallery.of_row(dataset, dataset.x[row])], f"{names[real]} → {names[guess]}")
            for row, real, guess in zip(self.rows, actual[worst], chosen[worst], strict=True)
        ]
        self.widget.show_exhibits(exhibits, "There are none.")
        return _said(f"{len(picked):,} of the {len(found.rows):,} {dataset.held_out[0]} pictures {what}.")


class ReconstructionView(OutputView):
    widget: Gallery

    def __init__(self, lab: Lab, offer: View) -> None:
        self._rows: Array = np.zeros(0, np.intp)
        self.widget = Gallery("Reconstructions", is_clickable=True)
        self.widget.clicked.connect(lambda index: lab.controller.follow_picture(self._rows[index]))

    @staticmethod
    def suits(dataset: Dataset, neuron: Neuron | None) -> bool:
        return dataset.examples.is_reconstruction and bool(dataset.examples.image_shape) and not neuron

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> probes.Answers:
        held_out = run.dataset.held_out[1]
        rows = held_out[spread(len(held_out), RECONSTRUCTED)]
        return probes.Answers(rows, run.answer(run.dataset.x[rows]))

    def present(self, snapshot: Snapshot, answer: probes.Answers | None) -> Sequence[Key]:
        dataset = snapshot.dataset
        if answer:
            self._rows = answer.rows
            pairs = zip(dataset.x[answer.rows], answer.outputs, strict=True)
            self.widget.show_exhibits(
                [Exhibit([gallery.of_row(dataset, raw) for raw in pair]) for pair in pairs]
            )
        return _said(f"Some {dataset.held_out[0]} pictures, each with its reconstruction on the right.")


class MapView(OutputView):
    def __init__(self, lab: Lab, offer: View) -> None:
        self.map = CodeMap()
        self.map.pointed.connect(lambda x, y: lab.controller.set_view(code=(x, y)))
        self.decoded = Gallery("Decoded picture")
        line = row(spacing=4)
        line.addWidget(self.map, 5)
        line.addWidget(self.decoded, 2)
        self.widget = boxed(line)

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> tuple[maps.Chart, Array] | None:
        layer = maps.bottleneck(run.experiment)
        if layer is None:
            return None
        chart = maps.chart(run, layer)
        return chart, maps.decoded(run, layer, run.experiment.view.code or tuple(chart.places[0]))

    def present(self, snapshot: Snapshot, answer: tuple[maps.Chart, Array] | None) -> Sequence[Key]:
        self.map.setVisible(answer is not None)
        if answer is None:
            self.decoded.show_exhibits([], "Give a hidden layer 2 units to see its map.")
            return ()
        self.map.present(snapshot.dataset.examples, answer[0])
        self.decoded.show_exhibits([Exhibit([gallery.of_row(snapshot.dataset, answer[1])], "Decoded")])
        return _said("Where the two-unit layer puts each picture. Point anywhere to decode a new one.")


class PaintingView(OutputView):
    widget: Gallery

    def __init__(self, lab: Lab, offer: View) -> None:
        self.widget = Gallery("Painting")

    @staticmethod
    def suits(dataset: Dataset, neuron: Neuron | None) -> bool:
        return dataset.examples.painting is not None and not neuron

    @staticmethod
    def probe(run: Run, neuron: Neuron | None, ranges: Frame) -> Array:
        """A large network paints only every few pixels."""
        examples = run.dataset.examples
        stride = int(np.ceil(np.sqrt(len(examples.x) / run.lens.affordable_rows(PAINTING_BUDGET))))
        places = examples.x.reshape(*examples.painting or (), 2)[::stride, ::stride]
        return run.answer(places.reshape(-1, 2)).T.reshape(-1, *places.shape[:2])

    def present(self, snapshot: Snapshot, answer: Array | None) -> Sequence[Key]:
        examples = snapshot.dataset.examples
        original = examples.y.T.reshape(-1, *examples.painting or ())
        named = {
            "The picture": original,
            "The network's painting": original * 0 if answer is None else answer,
        }
        self.widget.show_exhibits(
            [Exhibit([gallery.in_own_colours(each / 255)], name) for name, each in named.items()]
        )
        return _said("The network is given a position, and answers with a colour.")
