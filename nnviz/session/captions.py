"""A preset's title and notes describe that very run, so they go when it changes. Anyone else's words stay."""

from functools import cache

from nnviz.experiment import Experiment
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.text import PRESETS


@cache
def _presets() -> list[Experiment]:
    return [Experiment.load(name) for name in PRESETS]


def without_preset_caption(experiment: Experiment) -> Experiment:
    changes = {}
    if experiment.notes and any(experiment.notes == preset.notes for preset in _presets()):
        changes["notes"] = ""
        source = experiment.data.source
        if source and any(experiment.title == preset.title for preset in _presets()):
            changes["title"] = DATA_SETS[source].label
    return experiment.model_copy(update=changes) if changes else experiment
