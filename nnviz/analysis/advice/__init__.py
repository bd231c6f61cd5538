"""Why a network is not learning, found out by experiment.

`concern` decides whether to look at all, and `observations` says what happened. `changes` lists what could
be done, and `trials` trains each on copies. `search` decides which to try next, `judge` whether it has
worked, and `wording` reports it.
"""

from nnviz.analysis.advice.concern import SteadyConcern, advise, first_advice, is_of_concern
from nnviz.analysis.advice.wording import Advice, Attempt, Finding

__all__ = ["Advice", "Attempt", "Finding", "SteadyConcern", "advise", "first_advice", "is_of_concern"]
