"""The recipe's [view] section: all that decides how a run is shown. No widget keeps any of it."""

from typing import Annotated, Any

from pydantic import Field

from nnviz import limits
from nnviz.experiment import choices
from nnviz.experiment.layout import Place
from nnviz.experiment.sections import Number, Positive
from nnviz.experiment.validation import NUMERIC, Section, one_of

Position = Annotated[int, Field(ge=0, le=limits.STEPS), NUMERIC]
Fraction = Annotated[float, Field(ge=0, le=1), NUMERIC]
Stroke = Annotated[tuple[tuple[Fraction, Fraction], ...], Field(min_length=1)]

# What a scene's author puts on offer. The other keys are the switches, which anyone can flip.
OFFER = ("views", "controls", "race")


class View(Section):
    views: tuple[Annotated[str, one_of(choices.VIEWS)], ...] | None = None
    controls: tuple[Annotated[str, one_of(choices.CONTROLS)], ...] | None = None
    race: Annotated[str, one_of(choices.RACES)] | None = None  # Play also starts this race

    advice: bool = True

    # The output
    pieces: bool = False
    test_points: bool = True
    hard_boundaries: bool = False
    warp: bool = False
    warp_layer: Position | None = None  # None for the last hidden layer
    tool: Annotated[str, one_of(choices.TOOLS)] | None = None  # None while Draw is off
    drawn_class: Position = 0
    drawn_value: Number = 1.0
    strokes: tuple[Stroke, ...] = ()  # on the drawing pad

    # The network and the sidebar
    gradients: bool = False
    unfolded: tuple[Annotated[str, one_of(choices.FOLDS)], ...] = ()

    # The lower card
    page: Annotated[str, one_of(choices.PAGES)] | None = None  # None for the first on offer
    log_scale: bool = True
    row: Position = 0
    stage: Position = 0
    seed_goal: Positive = 0.01  # a loss, for a regression
    seed_score: Fraction = 0.9  # for a classification
    sweep: Annotated[tuple[tuple[str, str], ...], Field(max_length=2)] = ()  # paths, and values as typed
    sweep_seeds: Annotated[int, Field(ge=1, le=limits.SWEEP_RUNS), NUMERIC] = 5
    landscape: tuple[Place, Place] | None = None  # None for the path's two main directions

    def shows(self, view: str) -> bool:
        return self.views is None or view in self.views

    def offers(self, control: str) -> bool:
        return self.controls is None or control in self.controls

    @property
    def switches(self) -> dict[str, Any]:
        return {key: value for key, value in self if key not in OFFER}
