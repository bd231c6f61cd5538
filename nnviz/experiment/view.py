"""The recipe's [view] section: all that decides how a run is shown. No widget keeps any of it."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from nnviz import limits
from nnviz.experiment import choices
from nnviz.experiment.layout import Place
from nnviz.experiment.sections import Number, Positive
from nnviz.experiment.validation import NUMERIC, Section, one_of

Position = Annotated[int, Field(ge=0, le=limits.STEPS), NUMERIC]
Fraction = Annotated[float, Field(ge=0, le=1), NUMERIC]
Stroke = Annotated[tuple[tuple[Fraction, Fraction], ...], Field(min_length=1)]


def _rising(span: tuple[float, float]) -> tuple[float, float]:
    if not span[0] < span[1]:
        raise ValueError("should go from a lower number to a higher one.")
    return span


Span = Annotated[tuple[Number, Number], AfterValidator(_rising)]

# What a scene's author puts on offer. The other keys are the switches, which anyone can flip.
OFFER = ("views", "controls", "race")


class View(Section):
    views: tuple[Annotated[str, one_of(choices.VIEWS)], ...] | None = None
    controls: tuple[Annotated[str, one_of(choices.CONTROLS)], ...] | None = None
    race: Annotated[str, one_of(choices.RACES)] | None = None  # Play also starts this race

    advice: bool = True

    enlarged: Annotated[str, one_of(choices.PANELS)] | None = None  # the one that fills the window
    probe: tuple[Number, ...] | None = None  # an input that is kept flowing through the network,
    probe_row: Position | None = None  # or one of the data's rows

    # The output
    sheet: Annotated[str, one_of(choices.SHEETS)] = "fit"  # if the data has it
    varied: Position | None = None  # the input to plot against; None for the one that matters most
    frame: tuple[Span, Span] | None = None  # None for all the data
    pieces: bool = False
    test_points: bool = True
    hard_boundaries: bool = False
    warp: bool = False
    warp_layer: Position | None = None  # None for the last hidden layer
    tool: Annotated[str, one_of(choices.TOOLS)] | None = None  # None while Draw is off
    drawn_class: Position = 0
    drawn_value: Number = 1.0
    strokes: tuple[Stroke, ...] = ()  # on the drawing pad
    filter_layer: Position = 0
    filter_unit: Position | None = None  # the one that is enlarged
    cell: tuple[Position, Position] | None = None  # of the confusion matrix, whose pictures show
    code: tuple[Number, Number] | None = None  # the place on an autoencoder's map that is decoded

    # The network and the sidebar
    gradients: bool = False
    unfolded: tuple[Annotated[str, one_of(choices.FOLDS)], ...] = ()

    # The lower card
    page: Annotated[str, one_of(choices.PAGES)] | None = None  # None for the first on offer
    zooms: tuple[tuple[Annotated[str, one_of(choices.PLOTS)], Span, Span], ...] = ()  # like `frame`
    log_scale: bool = True
    scores: bool = False  # curves and sweeps show the score, and not the loss
    histograms: bool = False  # on the Layers page
    batch_losses: bool = False
    penalty_curve: bool = False
    rate_curve: bool = False
    row: Position | None = None  # None for the first that has no input of 0
    stage: Position = 0
    unit: Position = 0
    checked: Position = 0  # the input whose weight's gradient is checked; one past the last for the bias
    seed_goal: Positive = 0.01  # a loss, for a regression
    seed_score: Fraction = 0.9  # for a classification
    redraw: bool = False  # seeds draw the data afresh, and not the weights
    race_rate: Positive | None = None  # None for each optimizer's best
    sweep_folds: Annotated[int, Field(ge=0, le=100), NUMERIC] = 0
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
