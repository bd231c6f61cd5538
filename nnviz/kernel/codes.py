"""All that the kernel's source takes from the rest of nnviz. A choice's code is its position here.

These values are compiled in, so they are part of the cached kernel's name.
"""

from nnviz import limits
from nnviz.experiment import choices, layout

ACTIVATIONS = tuple(choices.ACTIVATIONS)
BIAS_MODES = tuple(choices.BIAS_MODES)
LOSSES = tuple(choices.LOSSES)
NORMS = tuple(choices.NORMS)
NORM_EPSILON = layout.NORM_EPSILON
NORM_MOMENTUM = layout.NORM_MOMENTUM
OPTIMIZERS = tuple(choices.OPTIMIZERS)
POOLS = tuple(choices.POOLS)
SCHEDULES = tuple(choices.SCHEDULES)
MOST_UNITS = limits.UNITS
