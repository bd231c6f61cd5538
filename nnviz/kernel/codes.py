"""All that the kernel's source takes from the rest of nnviz. A choice's code is its position here.

These values are compiled in, so they are part of the cached kernel's name.
"""

from nnviz import limits
from nnviz.experiment import choices

ACTIVATIONS = tuple(choices.ACTIVATIONS)
BIAS_MODES = tuple(choices.BIAS_MODES)
LOSSES = tuple(choices.LOSSES)
OPTIMIZERS = tuple(choices.OPTIMIZERS)
SCHEDULES = tuple(choices.SCHEDULES)
MOST_UNITS = limits.UNITS
