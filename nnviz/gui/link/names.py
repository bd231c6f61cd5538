"""What the window calls a layer's inputs and its parameters."""

from nnviz.experiment.layout import Place
from nnviz.session.snapshot import Snapshot


def input_name(snapshot: Snapshot, layer: int, index: int) -> str:
    return f"unit {index + 1}" if layer else snapshot.dataset.encoder.terms[index].name


def source_name(snapshot: Snapshot, place: Place) -> str:
    """What the parameter multiplies."""
    return "bias" if place.role == "bias" else input_name(snapshot, place.layer, place.input)
