"""`Experiment`: the whole recipe, and the rules that span its sections."""

from collections.abc import Mapping
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from nnviz import files, limits
from nnviz.errors import Error
from nnviz.experiment import choices, text
from nnviz.experiment.goal import Goal
from nnviz.experiment.layout import Layout, Shape, layout_of
from nnviz.experiment.sections import CONV_KEYS, Data, Layer, Optimizer, Schedule, Seed, Training
from nnviz.experiment.validation import BadKey, Section, explained
from nnviz.experiment.view import View
from nnviz.files import StrPath

# The keys that make a recipe a scene of a lesson.
SCENE_KEYS = ("predict", "reveal", "question", "goal")
# These say nothing about the training.
DESCRIBING_KEYS = ("title", "notes", *SCENE_KEYS, "view")


class Experiment(Section):
    """A frozen description of the data, the network and how to train it."""

    title: str = ""
    notes: str = ""
    predict: str = ""  # put to the class before Play
    reveal: str = ""  # takes its place once the run has ended
    question: str = ""  # for a student to answer in writing
    goal: Goal = Goal()
    seed: Seed = 0
    data: Data = Data()
    layers: tuple[Layer, ...]
    training: Training = Training()
    optimizer: Optimizer = Optimizer()
    schedule: Schedule = Schedule()
    view: View = View()

    @classmethod
    def from_dict(cls, recipe: Mapping[str, Any]) -> Self:
        with explained():
            return cls.model_validate(recipe)

    def to_dict(self) -> dict[str, Any]:
        recipe = self.model_dump(mode="json", exclude_none=True, exclude={"view"})
        for key in SCENE_KEYS:
            if not recipe[key]:
                del recipe[key]
        for layer in recipe["layers"]:
            if layer["kind"] != "conv":
                for key in CONV_KEYS:
                    del layer[key]
            if layer["kind"] == "dense":
                del layer["kind"]
        # Most of the view's many switches are as they usually are, and would only be in the way.
        return recipe | {"view": self.view.model_dump(mode="json", exclude_defaults=True)}

    @classmethod
    def load(cls, what: StrPath) -> Self:
        """The experiment that a preset's name, a .toml path or a Playground link stands for."""
        return cls.from_dict(text.read(what))

    def save(self, path: StrPath) -> None:
        """Write the recipe as TOML."""
        files.write(path, text.as_toml(self.to_dict(), Path(path).absolute().parent))

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with new values at paths such as "layers.0.units". None restores a default.

        "layers.hidden.units" stands for every hidden layer's, and "depth" is how many of those there are.
        """
        changes = self.spelled_out(changes)
        recipe: Any = self
        kind = changes.get("optimizer.kind", self.optimizer.kind)
        if kind != self.optimizer.kind:
            kept = ("learning_rate", *choices.CONSTANTS.get(str(kind), ()))
            dropped = {f"optimizer.{key}": None for key, _ in self.optimizer if key not in kept}
            changes = {**dropped, **changes}
        if changes.get("schedule.kind", "") is None:
            changes = {**changes, "schedule.kind": Schedule().kind}
        for path, value in changes.items():
            recipe = _replaced(recipe, path.split("."), value, path)
        return self.from_dict(recipe)

    def spelled_out(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The same changes, with a real path for each of the two shorthands."""
        paths: dict[str, Any] = {}
        hidden = len(self.layers) - 1
        if "depth" in changes:
            paths["layers"] = [*_stacked(self.layers[:-1], changes["depth"]), self.output]
            hidden = len(paths["layers"]) - 1
        for path, value in changes.items():
            key = path.removeprefix("layers.hidden.")
            if key != path:
                first = 1 if key == "residual" and value else 0  # the first layer changes the shape
                paths |= {f"layers.{index}.{key}": value for index in range(first, hidden)}
            elif path != "depth":
                paths[path] = value
        return paths

    def value(self, path: str) -> Any:
        """The value at a path such as "optimizer.learning_rate"."""
        node: Any = self
        for key in path.split("."):
            try:
                node = node[int(key)] if isinstance(node, tuple) else getattr(node, key)
            except AttributeError, IndexError, ValueError:
                raise Error(f"{path}: the recipe has no {key!r} there.") from None
        return node

    @property
    def output(self) -> Layer:
        return self.layers[-1]

    @property
    def description(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in DESCRIBING_KEYS}

    @property
    def last_step(self) -> int:
        """Where Play pauses. It does not run past a goal."""
        most = self.goal.most_steps
        return min(self.training.steps, most) if most else self.training.steps

    @property
    def is_exercise(self) -> bool:
        return bool(self.question or self.goal.bounds)

    @property
    def has_batch_norm(self) -> bool:
        return any(layer.norm == "batch" for layer in self.layers)

    @model_validator(mode="before")
    @classmethod
    def _keys_in_their_sections(cls, recipe: Any) -> Any:
        if not isinstance(recipe, Mapping):
            return recipe
        sections: dict[str, type[Section]] = {
            "training": Training,
            "optimizer": Optimizer,
            "schedule": Schedule,
        }
        for name, home in permutations(sections, 2):
            given = recipe.get(name)
            if not isinstance(given, Mapping):
                continue
            for key in given:
                if key in sections[home].model_fields and key not in sections[name].model_fields:
                    raise BadKey(f"{name}.{key}", f"unknown key. It belongs in [{home}].")
        return recipe

    @field_validator("layers", mode="before")
    @classmethod
    def _linear_output_by_default(cls, layers: Any) -> Any:
        if not isinstance(layers, list | tuple):
            raise ValueError("should be a list. In TOML, head each layer with [[layers]].")
        if not 1 <= len(layers) <= limits.LAYERS:
            raise ValueError(f"there are {len(layers)}; a network has 1 to {limits.LAYERS} layers.")
        *hidden, output = layers
        return [*hidden, {"activation": "linear", **output} if isinstance(output, Mapping) else output]

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        last = len(self.layers) - 1
        for index, layer in enumerate(self.layers[:-1]):
            if layer.activation == "softmax":
                raise BadKey(f"layers.{index}.activation", "softmax is for the output layer only.")
        for key in ("dropout", "norm", "residual", "kind"):
            if getattr(self.output, key) != Layer.model_fields[key].default:
                what = self.output.kind if key == "kind" else key
                raise BadKey(f"layers.{last}.{key}", f"{what} is for hidden layers only.")
        for index, (below, layer) in enumerate(pairwise(self.layers), start=1):
            if layer.is_conv and not below.is_conv:
                raise BadKey(f"layers.{index}.kind", "a convolution comes before every dense layer.")
            if layer.residual and layer.kind == below.kind and layer.units != below.units:
                reason = f"a skip adds the layer's input to its result, so it needs {below.units} units too."
                raise BadKey(f"layers.{index}.residual", reason)
        if self.has_batch_norm and self.training.batch_size == 1:
            reason = "batch norm takes a mean and a variance over the batch, so it needs two rows or more."
            raise BadKey("training.batch_size", reason)
        if self.training.keep_best and not self.data.validation_fraction:
            reason = "the best step is chosen on validation rows, so set data.validation_fraction too."
            raise BadKey("training.keep_best", reason)
        needed = choices.REQUIRED_OUTPUT.get(self.training.loss, self.output.activation)
        if self.output.activation != needed:
            reason = f"{self.training.loss} needs a {needed} output layer, not {self.output.activation}."
            raise BadKey("training.loss", reason)
        first = self.layers[0]
        if not first.is_conv:  # with the fewest inputs, only the hopeless is refused
            self.layout((first.units if first.residual else 1,))
        return self

    def layout(self, input_shape: Shape) -> Layout:
        """The parameters that these layers need for such inputs."""
        layout = layout_of(self.layers, input_shape)
        limits.check("The network", layout.parameter_count, limits.PARAMETERS, "parameters")
        limits.check("For one picture, the network", layout.values, limits.ROW_ACTIVATIONS, "activations")
        return layout


def _stacked(hidden: tuple[Layer, ...], depth: Any) -> list[Layer]:
    """Cut short, or lengthened with copies of the last."""
    if isinstance(depth, bool) or depth not in range(limits.LAYERS):
        raise Error(f"depth: should be a whole number of hidden layers, from 0 to {limits.LAYERS - 1}.")
    last = hidden[-1] if hidden else Layer(units=8)
    return [*hidden, *[last] * int(depth)][: int(depth)]


def _replaced(node: Any, keys: list[str], value: Any, path: str) -> Any:
    """Unfold only the sections along the path, so that the others need no second validation."""
    if not keys:
        return value
    key = keys[0]
    rest = keys[1:]
    if isinstance(node, Section | dict):
        section = dict(node)
        if key in section and not rest and value is None:
            del section[key]
        elif rest and key not in section:
            section[key] = {}  # validation names the unknown key
        else:
            section[key] = _replaced(section.get(key), rest, value, path)
        return section
    if isinstance(node, tuple | list) and key in map(str, range(-len(node), len(node))):
        items = list(node)
        items[int(key)] = _replaced(items[int(key)], rest, value, path)
        return items
    raise Error(f"{path}: the recipe has no {key!r} there.")
