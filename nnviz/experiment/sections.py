"""The sections of a recipe. docs/recipes.md says what each key means."""

import os
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from nnviz import files, limits
from nnviz.errors import Error
from nnviz.experiment import choices
from nnviz.experiment.sets import DATA_SETS
from nnviz.experiment.validation import NUMERIC, BadKey, Section, one_of
from nnviz.files import StrPath

FLOAT32_MAX = 3.4e38
FEWEST_TO_SPLIT = 20  # rows
# The keys of [data] that act on rows once they are loaded, wherever those came from.
PREPARING_KEYS = ("test_fraction", "validation_fraction", "label_noise", "standardize", "features")
CONV_KEYS = ("size", "padding", "pool")

Number = Annotated[float, Field(ge=-FLOAT32_MAX, le=FLOAT32_MAX), NUMERIC]
Size = Annotated[float, Field(ge=0, le=FLOAT32_MAX), NUMERIC]
Positive = Annotated[float, Field(gt=0, le=FLOAT32_MAX), NUMERIC]
Share = Annotated[float, Field(ge=0, lt=1), NUMERIC]
Seed = Annotated[int, Field(ge=0, lt=2**32), NUMERIC]
Channels = Annotated[int, Field(ge=1, le=limits.CHANNELS), NUMERIC]
Side = Annotated[int, Field(ge=1, le=limits.PICTURE_SIDE), NUMERIC]
Count = Annotated[int, Field(ge=1, le=limits.STEPS), NUMERIC]


def _number_or_text(value: Any) -> float | str:
    if isinstance(value, str):
        return value
    is_number = isinstance(value, Real)
    if is_number and abs(value) <= FLOAT32_MAX:
        return float(value)
    raise ValueError("should be a finite number or text.")


Cell = Annotated[float | str, BeforeValidator(_number_or_text)]
ColumnName = Annotated[str, BeforeValidator(str)]  # or a 1-based number


class Edit(Section):
    """One change by hand to the data: a new point, a row moved to a point, or a row erased."""

    row: Annotated[int, Field(ge=0), NUMERIC] | None = None
    point: tuple[Number, ...] | None = None  # the inputs, then the targets or the class's position


class Data(Section):
    source: Annotated[str, one_of(DATA_SETS)] | None = None
    file: str | None = None
    formula: Annotated[str, Field(max_length=limits.FORMULA_CHARACTERS)] | None = None
    points: tuple[tuple[Cell, ...], ...] | None = None

    seed: Seed = 0
    samples: Annotated[int, Field(ge=2, le=limits.ROWS), NUMERIC] | None = None
    noise: Annotated[float, Field(ge=0, le=1e6), NUMERIC] | None = None
    range: tuple[Number, Number] | None = None

    columns: tuple[str, ...] | None = None
    inputs: tuple[ColumnName, ...] | None = None
    targets: tuple[ColumnName, ...] | None = None
    task: Annotated[str, one_of(choices.TASKS)] | None = None
    sheet: str | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Annotated[str, one_of((".", ","))] | None = None
    header: bool | None = None
    shape: tuple[Channels, Side, Side] | None = None
    missing: Annotated[str, one_of(("fill", "drop"))] | None = None

    test_fraction: Share | None = None
    validation_fraction: Share = 0.0
    label_noise: Annotated[float, Field(ge=0, le=1), NUMERIC] = 0.0
    standardize: bool | None = None
    features: tuple[Annotated[str, one_of(choices.FEATURES)], ...] | None = None
    edits: tuple[Edit, ...] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sources = [key for key in ("source", "file", "formula", "points") if getattr(self, key) is not None]
        if len(sources) > 1:
            raise BadKey(sources[1], f"the data already comes from `{sources[0]}`; keep one of the two.")
        if self.range and self.range[0] >= self.range[1]:
            raise BadKey("range", "should run from a lower number to a higher one.")
        for key in ("features", "inputs", "targets"):
            names = getattr(self, key)
            if names is not None and not 0 < len(set(names)) == len(names):
                raise BadKey(key, "should name at least one, and each only once.")
        if self.validation_fraction and self.validation_fraction + self.setting("test_fraction") >= 1:
            raise BadKey("validation_fraction", "with the test rows, this leaves none to train on.")
        return self

    @property
    def fills_blanks(self) -> bool:
        return self.missing != "drop"

    @property
    def is_sampled(self) -> bool:
        """Whether its rows are made up afresh from the seed, `samples` and `noise`."""
        return self.formula is not None or bool(self.source and DATA_SETS[self.source].samples)

    @property
    def idle_settings(self) -> str | None:
        """A sentence about settings that this data takes no notice of."""
        idle = [f"data.{key}" for key in ("samples", "noise") if getattr(self, key) and not self.is_sampled]
        if not idle:
            return None
        return f"This data's rows are fixed, so it ignores {' and '.join(idle)}."

    def test_share(self, rows: int) -> float:
        """A few rows are too precious to hold any out, unless the recipe or a built-in set says so."""
        is_few = self.test_fraction is None and not self.source and rows < FEWEST_TO_SPLIT
        return 0.0 if is_few else float(self.setting("test_fraction"))

    def equals_but_for_edits(self, other: Data) -> bool:
        return self is other or all(value == getattr(other, key) for key, value in self if key != "edits")

    def spare_its_table(self, path: StrPath) -> None:
        """Refuse to write over the table, which a reopened run knows by its name alone."""
        if not (self.file and os.path.isfile(path)):
            return
        table = Path(self.file)
        # Where only the name is known, a file of that name beside the path is taken for it.
        places = [table, Path(path).parent / table, Path(path).resolve().parent / table]
        is_same = any(files.is_same(each, path) for each in places)
        if is_same:
            raise Error(f"Will not write over {path}, which this run was made from. Choose another name.")

    def setting(self, key: str) -> Any:
        """The value of `samples`, `noise`, `test_fraction` or `standardize`, or this source's default."""
        value = getattr(self, key)
        if value is not None:
            return value
        if self.source:
            return getattr(DATA_SETS[self.source], key)
        samples = None if self.formula is None else 300
        return {"samples": samples, "noise": 0.0, "test_fraction": 0.2, "standardize": True}[key]


class Layer(Section):
    units: Annotated[int, Field(ge=1, le=limits.UNITS), NUMERIC]
    activation: Annotated[str, one_of(choices.ACTIVATIONS)] = "relu"
    init: Annotated[str, one_of(choices.INITIALIZERS)] = "auto"
    init_scale: Size = 1.0
    bias: Annotated[str, one_of(choices.BIAS_MODES)] = "per_unit"
    bias_init: Annotated[Cell, NUMERIC] = 0.0
    norm: Annotated[str, one_of(choices.NORMS)] = "none"
    dropout: Share = 0.0
    residual: bool = False
    frozen: bool = False
    kind: Annotated[str, one_of(choices.KINDS)] = "dense"
    size: Annotated[int, NUMERIC] = 3
    padding: Annotated[str, one_of(choices.PADDINGS)] = "same"
    pool: Annotated[str, one_of(choices.POOLS)] = "none"

    @property
    def is_conv(self) -> bool:
        return self.kind == "conv"

    @property
    def border(self) -> int:
        """Of zeros, round a convolution's input."""
        return self.size // 2 if self.padding == "same" else 0

    @property
    def bias_mode(self) -> str:
        """Batch norm would cancel a bias."""
        return "none" if self.norm == "batch" else self.bias

    @model_validator(mode="after")
    def _bias_start(self) -> Self:
        if isinstance(self.bias_init, str) and self.bias_init != "normal":
            raise BadKey("bias_init", "should be a number or 'normal'.")
        return self

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        for key in CONV_KEYS:
            if not self.is_conv and getattr(self, key) != Layer.model_fields[key].default:
                raise BadKey(key, 'this is for a convolution, so set kind = "conv" too.')
        if self.size not in choices.FILTER_SIZES:
            raise BadKey("size", "should be 1, 3, 5 or 7.")
        if self.is_conv and self.norm == "layer":
            raise BadKey("norm", "layer norm is for dense layers. A convolution takes batch norm.")
        if self.is_conv and self.bias == "shared":
            raise BadKey("bias", "a convolution has a bias for each filter, or none.")
        return self


class Training(Section):
    loss: Annotated[str, one_of(choices.LOSSES)] = "mse"
    l1: Size = 0.0
    l2: Size = 0.0
    batch_size: Count | None = None
    shuffle: bool = True
    steps: Annotated[int, Field(ge=0, le=limits.STEPS), NUMERIC] = 2000
    stop_below: Size | None = None
    clip_norm: Positive | None = None
    balance: bool = False
    keep_best: bool = False


class Optimizer(Section):
    kind: Annotated[str, one_of(choices.OPTIMIZERS)] = "adam"
    learning_rate: Size = 0.01
    momentum: Size | None = None
    dampening: Share | None = None
    betas: tuple[Share, Share] | None = None
    alpha: Share | None = None
    rho: Share | None = None
    eps: Annotated[float, Field(ge=1e-30, le=FLOAT32_MAX), NUMERIC] | None = None
    weight_decay: Size | None = None
    lr_decay: Size | None = None
    initial_accumulator_value: Size | None = None

    @model_validator(mode="after")
    def _own_constants(self) -> Self:
        own = choices.CONSTANTS[self.kind]
        for key, value in self:
            if value is not None and key not in ("kind", "learning_rate", *own):
                raise BadKey(key, f"{self.kind} has no such constant; it has {', '.join(own) or 'none'}.")
        return self

    @property
    def constants(self) -> dict[str, Any]:
        """This optimizer's constants, with the defaults filled in."""
        defaults = choices.CONSTANTS[self.kind].items()
        return {key: usual if getattr(self, key) is None else getattr(self, key) for key, usual in defaults}


class Schedule(Section):
    kind: Annotated[str, one_of(choices.SCHEDULES)] = "constant"
    every: Count = 100
    factor: Positive = 0.96
    staircase: bool = False
    period: Count = 2000
    warmup: Annotated[int, Field(ge=0, le=limits.STEPS), NUMERIC] = 0

    @model_validator(mode="after")
    def _has_a_kind(self) -> Self:
        if self.model_fields_set - {"warmup"} and "kind" not in self.model_fields_set:
            raise BadKey("kind", "is required, since a constant schedule would ignore the other keys.")
        return self
