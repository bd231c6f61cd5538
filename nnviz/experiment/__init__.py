"""The recipe: one frozen, validated value that describes a whole experiment."""

from nnviz.experiment.recipe import Experiment
from nnviz.experiment.sections import Data, Edit, Layer, Optimizer, Schedule, Training
from nnviz.experiment.view import View

__all__ = ["Data", "Edit", "Experiment", "Layer", "Optimizer", "Schedule", "Training", "View"]
