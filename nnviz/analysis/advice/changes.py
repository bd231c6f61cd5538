"""The single changes that are worth trying on a design, from the smallest to the largest."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from nnviz import limits
from nnviz.data import design
from nnviz.data.dataset import Dataset
from nnviz.experiment import Experiment, choices


class Change(NamedTuple):
    key: str  # what it changes. Two with one key are never combined
    paths: dict[str, Any]
    action: str  # for a button
    having: str  # completes "With ..., 9 of 10 seeds pass"
    code: str  # the finding, if this is what works
    because: str
    answers: tuple[str, ...] = ()  # the observations that it could put right
    is_large: bool = False  # it makes training dearer


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _set(layers: list[int], key: str, value: Any) -> dict[str, Any]:
    return {f"layers.{index}.{key}": value for index in layers}


def _where(experiment: Experiment, key: str, *values: Any) -> list[int]:
    return [index for index, layer in enumerate(experiment.layers) if getattr(layer, key) in values]


def for_learning(experiment: Experiment, dataset: Dataset, steps_taken: int) -> list[Change]:
    return [
        *_ending(experiment, dataset),
        *_data(experiment, dataset),
        *_weaker_regularizers(experiment),
        *_rates(experiment),
        *_thawing(experiment),
        *_first_weights(experiment),
        *_for_depth(experiment),
        *_larger(experiment),
        *_activations(experiment),
        *_optimizer(experiment, dataset),
        *_longer(experiment, steps_taken),
    ]


def _ending(experiment: Experiment, dataset: Dataset) -> Iterator[Change]:
    output, loss = design.natural_ending(dataset.examples)
    answers = ("single_softmax", "exclusive_outputs", "dead_output", "unreachable_targets")
    current = experiment.training.loss
    if output["activation"] == "linear" and current in ("mae", "huber"):
        loss = current  # it is there for the outliers
    if output["activation"] != experiment.output.activation:
        name = output["activation"]
        paths = {f"layers.-1.{key}": value for key, value in output.items()} | {"training.loss": loss}
        having = f"a {name} output"
        if loss != current:
            having = f"a {name} output and {choices.LOSSES[loss].label.lower()}"
        because = (
            f"A {choices.ACTIVATIONS[experiment.output.activation].label} output does not suit these targets."
        )
        yield Change("ending", paths, f"Use a {name} output", having, "plateau", because, answers)
    elif loss != current:
        name = choices.LOSSES[loss].label.lower()
        because = f"{choices.LOSSES[current].label} gives this network too little to go on."
        yield Change("ending", {"training.loss": loss}, f"Use {name}", name, "plateau", because)


def _data(experiment: Experiment, dataset: Dataset) -> Iterator[Change]:
    data = experiment.data
    training = experiment.training
    if dataset.has_unequal_classes and not training.balance:
        because = "The commonest class outweighs the others in the loss."
        paths: dict[str, Any] = {"training.balance": True}
        yield Change(
            "balance",
            paths,
            "Balance the classes",
            "balanced classes",
            "majority_class",
            because,
            ("majority_class",),
        )
    if not training.shuffle and (training.batch_size or limits.ROWS) < len(dataset.train[0]):
        because = "The rows come in the same order every time."
        paths = {"training.shuffle": True}
        yield Change(
            "shuffle", paths, "Shuffle the rows", "shuffling", "unshuffled", because, ("unshuffled",)
        )
    if not data.setting("standardize"):
        because = "The data's scale does not suit these weights and this rate."
        paths = {"data.standardize": True}
        answers = ("unscaled_targets", "unscaled_inputs")
        yield Change("scale", paths, "Standardize the data", "standardized data", "plateau", because, answers)
    plain = {"x", "y"} if len(dataset.examples.inputs) == 2 else {"x"}
    if data.features and not plain <= set(data.features):
        paths = {"data.features": [name for name in choices.FEATURES if name in {*plain, *data.features}]}
        because = "The chosen features hide some of what the inputs say."
        yield Change("features", paths, "Add the plain inputs", "the plain inputs too", "plateau", because)


def _weaker_regularizers(experiment: Experiment) -> Iterator[Change]:
    training = experiment.training
    if training.l1 or training.l2:
        because = "The penalty holds the weights down."
        answers = ("over_regularized",)
        paths = {"training.l1": _rounded(training.l1 / 10), "training.l2": _rounded(training.l2 / 10)}
        yield Change(
            "penalty",
            paths,
            "Weaken the penalty",
            "a tenth of the penalty",
            "over_regularized",
            because,
            answers,
        )
        paths = {"training.l1": 0, "training.l2": 0}
        yield Change(
            "penalty", paths, "Remove the penalty", "no penalty", "over_regularized", because, answers
        )
    dropping = [index for index, layer in enumerate(experiment.layers) if layer.dropout]
    if dropping:
        because = "Dropout takes away more than this network can spare."
        paths = _set(dropping, "dropout", 0)
        yield Change(
            "dropout",
            paths,
            "Turn dropout off",
            "no dropout",
            "too_much_dropout",
            because,
            ("too_much_dropout",),
        )
    if training.clip_norm:
        because = f"Clipping at {training.clip_norm:g} keeps every step small."
        yield Change(
            "clip", {"training.clip_norm": None}, "Turn clipping off", "no clipping", "rate_too_low", because
        )


def _rates(experiment: Experiment) -> Iterator[Change]:
    rate = experiment.optimizer.learning_rate
    usual = choices.USUAL_RATES[experiment.optimizer.kind]
    schedule = experiment.schedule
    answers: tuple[str, ...]
    if schedule.warmup > experiment.training.steps / 2:
        because = f"A warm-up of {schedule.warmup:,} steps keeps the rate low for most of the run."
        yield Change(
            "warmup", {"schedule.warmup": 0}, "Turn the warm-up off", "no warm-up", "rate_too_low", because
        )
    if schedule.kind != "constant":
        paths: dict[str, Any] = {"schedule.kind": "constant"}
        if schedule.kind == "exponential" and schedule.factor > 1:
            code = "rate_too_high"
            because = "The schedule keeps raising the rate."
            answers = ("diverged", "collapse")
        else:
            code = "rate_too_low"
            because = "The schedule lowers the rate too soon."
            answers = ("spent_schedule",)
        yield Change("schedule", paths, "Keep the rate constant", "a constant rate", code, because, answers)
    rates = [rate * factor for factor in (0.3, 3, 0.1, 10, 0.01, 100)]
    if not usual / 100 <= rate <= usual * 100:
        rates += [usual, 3 * usual]
    for new in dict.fromkeys(map(_rounded, rates)):
        paths = {"optimizer.learning_rate": new}
        having = f"a rate of {new:g}"
        if usual / 1000 <= new < min(rate, 100 * usual):
            because = f"A rate of {rate:g} is too high: the steps overshoot."
            answers = ("diverged", "collapse", "bouncing", "dead_units", "dead_output")
            yield Change(
                "rate", paths, f"Lower the rate to {new:g}", having, "rate_too_high", because, answers
            )
        elif max(rate, usual / 10) < new <= 100 * usual:
            because = f"A rate of {rate:g} is too low to get there in {experiment.training.steps:,} steps."
            if rate == 0:
                because = "With a rate of 0, the weights never move."
            yield Change(
                "rate",
                paths,
                f"Raise the rate to {new:g}",
                having,
                "rate_too_low",
                because,
                ("still_falling",),
            )


def _first_weights(experiment: Experiment) -> Iterator[Change]:
    answers: tuple[str, ...]
    chosen = [index for index, layer in enumerate(experiment.layers) if layer.init != "auto"]
    if chosen:
        because = "The first weights are the wrong size for these layers."
        answers = ("symmetric_units", "dead_units", "dead_output", "vanishing_gradients", "diverged")
        paths = _set(chosen, "init", "auto")
        yield Change(
            "init",
            paths,
            "Use automatic first weights",
            "automatic first weights",
            "plateau",
            because,
            answers,
        )
    shifted = [index for index, layer in enumerate(experiment.layers) if layer.bias_init not in (0, 0.1)]
    if shifted:
        because = "The biases start in a poor place."
        paths = _set(shifted, "bias_init", 0)
        answers = ("dead_units", "dead_output")
        yield Change(
            "bias_init", paths, "Start the biases at 0", "biases from 0", "plateau", because, answers
        )
    lacking = [
        i for i in _where(experiment, "bias", "none", "shared") if experiment.layers[i].norm != "batch"
    ]
    if lacking:
        because = "Without a bias of its own, a unit cannot shift to where it is needed."
        paths = _set(lacking, "bias", "per_unit")
        yield Change("bias", paths, "Give each unit a bias", "a bias for each unit", "plateau", because)


def _thawing(experiment: Experiment) -> Iterator[Change]:
    frozen = _where(experiment, "frozen", True)
    if frozen:
        because = "Frozen layers cannot learn."
        paths = _set(frozen, "frozen", False)
        yield Change("frozen", paths, "Thaw every layer", "no frozen layer", "plateau", because, ("frozen",))


def _for_depth(experiment: Experiment) -> Iterator[Change]:
    hidden = experiment.layers[:-1]
    answers = ("vanishing_gradients", "diverged", "dead_units")
    scaled = [index for index, layer in enumerate(experiment.layers) if layer.init_scale != 1]
    if scaled:
        scale = experiment.layers[scaled[0]].init_scale
        because = f"The first weights, scaled by {scale:g}, are too {'small' if scale < 1 else 'large'}."
        paths = _set(scaled, "init_scale", 1) | _set(scaled, "init", "auto")
        having = "automatic first weights"
        yield Change("init", paths, "Use automatic first weights", having, "plateau", because, answers)
    if len(hidden) < 4:
        return
    because = f"The signal does not keep its size through {len(hidden)} layers."
    if all(layer.norm == "none" for layer in hidden):
        paths = {"layers.hidden.norm": "batch"}
        yield Change("norm", paths, "Add batch norm", "batch norm", "plateau", because, answers)
    if not any(layer.residual for layer in hidden):
        yield Change(
            "skips", {"layers.hidden.residual": True}, "Add skips", "skips", "plateau", because, answers
        )


def _activations(experiment: Experiment) -> Iterator[Change]:
    hidden = list(range(len(experiment.layers) - 1))
    used = {layer.activation for layer in experiment.layers[:-1]}
    for name in ("tanh", "relu", "gelu"):
        if used - {name}:
            label = choices.ACTIVATIONS[name].label
            answers: tuple[str, ...] = ("no_nonlinearity", "vanishing_gradients")
            if name != "relu":
                answers += ("dead_units",)
            because = "The hidden layers' activation does not suit this problem."
            paths = _set(hidden, "activation", name)
            yield Change(
                "activation",
                paths,
                f"Use {label}",
                f"{label} in the hidden layers",
                "plateau",
                because,
                answers,
            )


def _optimizer(experiment: Experiment, dataset: Dataset) -> Iterator[Change]:
    kind = experiment.optimizer.kind
    if kind != "adam":
        paths: dict[str, Any] = {"optimizer": {"kind": "adam", "learning_rate": 0.01}}
        because = f"{choices.OPTIMIZERS[kind].label} at this rate does not suit the network."
        yield Change(
            "rate",
            paths,
            "Use Adam at 0.01",
            "Adam at a rate of 0.01",
            "plateau",
            because,
            ("vanishing_gradients",),
        )
    batch = experiment.training.batch_size
    if batch and batch < min(32, len(dataset.train[0])):
        because = f"With a batch of {batch}, the steps are too noisy."
        paths = {"training.batch_size": 32}
        yield Change("batch", paths, "Use batches of 32", "batches of 32", "plateau", because, is_large=True)


def _longer(experiment: Experiment, steps_taken: int) -> Iterator[Change]:
    steps = max(experiment.training.steps, steps_taken)
    for count in dict.fromkeys((max(3 * steps, 1000), max(10 * steps, 1000))):
        paths = {"training.steps": min(count, limits.STEPS), "training.stop_below": None}
        because = f"{steps_taken:,} steps are too few."
        action = f"Train for {count:,} steps"
        yield Change(
            "steps", paths, action, f"{count:,} steps", "needs_more_steps", because, ("still_falling",), True
        )


def _larger(experiment: Experiment) -> Iterator[Change]:
    *hidden, output = experiment.layers
    if not hidden:
        paths: dict[str, Any] = {"layers": [{"units": 16}, output]}
        because = "The network has no hidden layer."
        yield Change(
            "depth",
            paths,
            "Add a hidden layer",
            "a hidden layer",
            "no_nonlinearity",
            because,
            ("no_nonlinearity",),
        )
        return
    narrowest = min(layer.units for layer in hidden)
    widths = [units for units in (8, 16, 32, 64) if units >= 2 * narrowest]
    for units in widths[:3]:
        paths = _set([index for index, layer in enumerate(hidden) if layer.units < units], "units", units)
        because = "The network has too few units to fit this data reliably."
        yield Change(
            "width", paths, f"Use {units} units", f"{units} units", "too_few_units", because, (), units > 8
        )
    if len(hidden) < 3:
        paths = {"layers": [*hidden, design.next_layer(experiment), output]}
        because = "The network has too few layers to fit this data reliably."
        yield Change("depth", paths, "Add a layer", "one more layer", "too_few_units", because, (), True)
    if len(hidden) > 3:
        paths = {"layers": [*hidden[:2], output]}
        because = f"{len(hidden)} hidden layers are too many to train like this."
        yield Change(
            "depth",
            paths,
            "Keep two hidden layers",
            "two hidden layers",
            "plateau",
            because,
            ("vanishing_gradients",),
        )


def against_overfitting(experiment: Experiment) -> list[Change]:
    training = experiment.training
    because = "The network is learning its rows by heart."
    changes = [
        Change(
            "penalty", {"training.l2": l2}, f"Set L2 to {l2:g}", f"an L2 of {l2:g}", "overfitting", because
        )
        for l2 in (0.001, 0.003, 0.01, 0.03, 0.1)
        if l2 > 2 * training.l2
    ]
    steps = training.steps // 10
    if steps >= 20:
        action = f"Stop after {steps:,} steps"
        changes.append(
            Change("steps", {"training.steps": steps}, action, f"{steps:,} steps", "overfitting", because)
        )
    return changes


def starting_again() -> Change:
    because = "Earlier settings have left the weights stuck, and the present ones cannot free them."
    answers = ("diverged", "dead_output", "dead_units", "symmetric_units")
    return Change("restart", {}, "Start again", "a fresh start", "plateau", because, answers)


def suggested_design(experiment: Experiment, dataset: Dataset) -> Change:
    suggested = design.suggested(experiment, dataset.examples)
    paths = {key: getattr(suggested, key) for key in ("data", *design.SECTIONS)}
    paths["training.balance"] = dataset.has_unequal_classes
    because = "Neither one change nor two together was enough."
    return Change("design", paths, "Use the suggested design", "the suggested design", "plateau", because)
