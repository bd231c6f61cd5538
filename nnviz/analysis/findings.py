"""Each thing that can go wrong: the test for it, its sentence, and the change that deals with just that."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from nnviz import limits
from nnviz.analysis.evidence import Evidence, unexplained
from nnviz.data import design
from nnviz.experiment import Experiment, choices

# A rate that is lively but usually safe, for each optimizer.
BRISK_RATES = {
    "sgd": 0.3,
    "momentum": 0.03,
    "nesterov": 0.03,
    "adagrad": 0.1,
    "rmsprop": 0.005,
    "adadelta": 1.0,
    "adam": 0.01,
    "adamw": 0.01,
}
_PLAIN_OPTIMIZERS = ("sgd", "momentum", "nesterov")


class Finding(NamedTuple):
    code: str
    message: str
    fix: Experiment | None = None
    action: str = ""  # the fix in a few words, for a button


def _each(layers: Iterable[int], key: str, value: Any) -> dict[str, Any]:
    return {f"layers.{index}.{key}": value for index in layers}


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _with_rate(code: str, message: str, e: Evidence, rate: float) -> Finding:
    verb = "Lower" if rate < e.experiment.optimizer.learning_rate else "Raise"
    fix = e.experiment.changed({"optimizer.learning_rate": _rounded(rate)})
    return Finding(code, message, fix, f"{verb} the rate to {_rounded(rate):g}")


def _with_linear_output(code: str, message: str, e: Evidence) -> Finding:
    return Finding(code, message, design.with_output(e.experiment, "linear"), "Use a linear output")


def _with_fitting_weights(code: str, message: str, layers: Iterable[int], e: Evidence) -> Finding:
    fix = e.experiment.changed(_each(layers, "init", "auto"))
    return (
        Finding(code, message, fix, "Use a fitting initializer")
        if fix != e.experiment
        else Finding(code, message)
    )


def divergence(e: Evidence) -> list[Finding]:
    rate = e.experiment.optimizer.learning_rate
    l2 = e.experiment.training.l2
    message = f"The loss blew up after step {e.run.step:,}"
    if rate * l2 >= 2 and e.experiment.optimizer.kind in _PLAIN_OPTIMIZERS:
        why = f"Rate × L2 is {rate * l2:.3g}; from 2 up, the penalty flips each weight and makes it larger."
        cause: Finding | None = _with_weaker_penalty(why, e)
    else:
        cause = unscaled_inputs(e, too_large=10)
    if cause:
        culprit = "the penalty" if cause.code == "over_regularized" else "the inputs' scale"
        return [cause, cause._replace(code="diverged", message=f"{message}, because of {culprit}.")]
    if e.experiment.schedule.kind == "exponential" and e.experiment.schedule.factor > 1:
        fix = e.experiment.changed({"schedule.kind": "constant"})
        return [
            Finding(
                "diverged", f"{message}: the schedule keeps raising the rate.", fix, "Keep the rate constant"
            )
        ]
    lower = min(rate / 10, BRISK_RATES[e.experiment.optimizer.kind] / 3)
    return [
        _with_rate("diverged", f"{message}: at a rate of {rate:g}, each step overshoots further.", e, lower)
    ]


def single_softmax(e: Evidence) -> Finding | None:
    if e.experiment.output.activation != "softmax" or e.experiment.output.units > 1:
        return None
    message = "The output is 1 for every row: softmax shares out a total of 1, and there is only one unit."
    if 0 <= e.y.min() <= e.y.max() <= 1:
        return Finding(
            "single_softmax", message, design.with_output(e.experiment, "sigmoid"), "Use a sigmoid output"
        )
    return _with_linear_output("single_softmax", message, e)


def dead_output(e: Evidence) -> Finding | None:
    dead = e.dead(-1)
    if not dead.any():
        return None
    subject = "The output" if len(dead) == 1 else f"Output {dead.argmax() + 1}"
    highest = e.layers[-1].z[:, dead.argmax()].max()
    message = f"{subject} is 0 for every row: its ReLU is dead, with an input of at most {highest:.3g}."
    return _with_linear_output("dead_output", message, e)


def dead_units(e: Evidence) -> Finding | None:
    shares = [float(e.dead(index).mean()) for index in range(len(e.hidden))]
    worst = max(shares, default=0)
    if not (
        worst == 1
        or (worst >= 0.5 and e.is_stalled and (1 - worst) * e.hidden[shares.index(worst)].units < 5)
    ):
        return None
    index = shares.index(worst)
    count = int(e.dead(index).sum())
    units = e.hidden[index].units
    message = f"{count} of the {units} ReLU units in layer {index + 1} are dead: they give 0 for every row."
    if isinstance(first := e.hidden[index].bias_init, float) and first < 0:
        fix = e.experiment.changed({f"layers.{index}.bias_init": 0})
        return Finding(
            "dead_units", f"{message} Their biases start at {first:g}.", fix, "Start the biases at 0"
        )
    if e.amplifying_layers and e.elapsed:
        return _with_fitting_weights(
            "dead_units", f"{message} Large first weights drove them there.", e.amplifying_layers, e
        )
    rate = e.experiment.optimizer.learning_rate
    brisk = BRISK_RATES[e.experiment.optimizer.kind]
    if rate > 5 * brisk and e.elapsed:
        return _with_rate("dead_units", f"{message} A rate of {rate:g} threw them there.", e, brisk)
    relus = [index for index, layer in enumerate(e.hidden) if layer.activation == "relu"]
    fix = e.experiment.changed(_each(relus, "activation", "silu"))  # a leaky ReLU revives only about half
    return Finding("dead_units", message, fix, "Use SiLU, a smooth ReLU")


def unreachable_targets(e: Evidence) -> Finding | None:
    activation = e.experiment.output.activation
    low, high = choices.RANGES.get(activation, (-np.inf, np.inf))
    if unexplained(e.y.clip(low, high), e.y) < 0.02:
        return None
    reach = f"below {low:g}" if high == np.inf else f"outside {low:g} to {high:g}"
    label = choices.ACTIVATIONS[activation].label
    message = (
        f"The targets run from {e.y.min():.3g} to {e.y.max():.3g}, but a {label} output never goes {reach}."
    )
    return _with_linear_output("unreachable_targets", message, e)


def no_nonlinearity(e: Evidence) -> Finding | None:
    shortfall = e.profile.beyond_a_line
    if any(layer.activation != "linear" for layer in e.hidden) or shortfall < (0.08 if e.is_stalled else 0.4):
        return None
    cause = (
        "Linear layers add up to one straight line"
        if e.hidden
        else "With no hidden layer the network is one straight line"
    )
    if e.run.dataset.examples.classes:
        message = (
            f"{cause}, which cannot part these classes: {e.run.dataset.score(e.outputs, e.y):.0%} are right."
        )
    else:
        message = (
            f"{cause}, and the best line misses {min(shortfall + e.profile.noise, 1):.0%} of the variation."
        )
    if e.hidden:
        fix = e.experiment.changed(_each(range(len(e.hidden)), "activation", "tanh"))
        return Finding("no_nonlinearity", message, fix, "Use tanh in the hidden layers")
    fix = e.experiment.changed({"layers": [{"units": 16, "activation": "tanh"}, e.experiment.output]})
    return Finding("no_nonlinearity", message, fix, "Add a hidden layer")


def symmetric_units(e: Evidence) -> Finding | None:
    weights = e.run.weights
    for index, layer in enumerate(e.hidden):
        w, b = weights[index]
        incoming = np.vstack([w, b]).T
        outgoing = weights[index + 1][0]
        if layer.units > 1 and all(
            np.allclose(w[1], w[0], 1e-3, 1e-6) and np.allclose(w, w[0], 1e-3, 1e-6)
            for w in (incoming, outgoing)
        ):
            message = (
                f"All {layer.units} units of layer {index + 1} have the same weights, so they act as one."
            )
            zeros = [index for index, layer in enumerate(e.experiment.layers) if layer.init == "zeros"]
            return Finding(
                "symmetric_units",
                message,
                e.experiment.changed(_each(zeros, "init", "auto")),
                "Start from random weights",
            )
    return None


def vanishing_gradients(e: Evidence) -> Finding | None:
    first, last = (float(np.linalg.norm(e.layers[index].delta.astype(np.float64))) for index in (0, -1))
    is_plain = e.experiment.optimizer.kind in _PLAIN_OPTIMIZERS  # the others make up for small gradients
    limit = 0.01 if e.is_stalled else 0.002 if is_plain else 0
    if len(e.hidden) < 3 or not 0 < first < limit * last:
        return None
    ratio = _rounded(last / first)
    message = f"The gradient reaches layer 1 about {ratio:,.0f} times smaller than it leaves the output."
    flat = [index for index, layer in enumerate(e.hidden) if layer.activation in ("sigmoid", "softplus")]
    if flat:
        fix = e.experiment.changed(_each(flat, "activation", "tanh"))
        return Finding("vanishing_gradients", message, fix, "Use tanh instead")
    return _with_fitting_weights("vanishing_gradients", message, range(len(e.experiment.layers)), e)


def _with_weaker_penalty(message: str, e: Evidence) -> Finding:
    training = e.experiment.training
    changes = {
        "training.l1": _rounded(min(training.l1 / 10, 1e-4)),
        "training.l2": _rounded(min(training.l2 / 10, 1e-4)),
    }
    return Finding("over_regularized", message, e.experiment.changed(changes), "Weaken the penalty")


def over_regularized(e: Evidence) -> Finding | None:
    training = e.experiment.training
    if not (training.l1 or training.l2) or not e.has_had(100) or e.gain > 0.02:
        return None
    is_strong = max(training.l2, 3 * training.l1) >= 0.01
    penalty = e.run.penalty()
    if is_strong and e.shrinkage < 0.5:
        return _with_weaker_penalty(
            f"The penalty has squeezed the weights to {e.shrinkage:.0%} of their first size.", e
        )
    if (is_strong or (e.is_stalled and e.shrinkage < 0.5)) and penalty > 0.25 * e.loss and e.shrinkage < 0.95:
        return _with_weaker_penalty(
            f"The penalty, at {penalty:.2g}, holds the data loss up at {e.loss:.2g}.", e
        )
    return None


def unscaled_inputs(e: Evidence, too_large: float = 30) -> Finding | None:
    sizes = e.profile.input_size
    spreads = e.profile.input_spread
    terms = e.run.dataset.encoder.terms
    if e.experiment.data.setting("standardize") or not (sizes.max() > too_large or 0 < spreads.max() < 0.01):
        return None
    worst = int(sizes.argmax())
    what = (
        f"is about {sizes[worst]:.3g} in size"
        if sizes.max() > too_large
        else f"varies by only {spreads[worst]:.2g}"
    )
    message = f"The input {terms[worst].name} {what}, while weights and rates are made for inputs near ±1."
    return Finding(
        "unscaled_inputs", message, e.experiment.changed({"data.standardize": True}), "Standardize the data"
    )


def overfitting(e: Evidence) -> Finding | None:
    if len(e.run.dataset.test[0]) < 5 or not e.has_had(100) or len(e.curve.step) < 2:
        return None
    x, y = e.run.lens.sample(budget=4, test=True)
    gap = e.error(e.run.forward(x), y) - e.training_error
    loss = e.curve.loss[-1]
    test_loss = e.curve.test_loss[-1]
    best = e.curve.test_loss.argmin()
    if not (
        gap > 0.2
        and test_loss > 2 * loss
        and (test_loss > 1.25 * e.curve.test_loss[best] or test_loss > 20 * loss)
    ):
        return None
    message = (
        f"The network is learning its rows by heart: the training loss is {loss:.2g} but the test loss is "
        f"{test_loss:.2g}, and{' since the last change' * (e.elapsed < e.run.step)} was lowest "
        f"at step {e.curve.step[best]:,.0f}."
    )
    l2 = _rounded(max(3 * e.experiment.training.l2, 0.01 * min(4 * e.y.var(axis=0).mean(), 1)))
    return Finding("overfitting", message, e.experiment.changed({"training.l2": l2}), f"Set L2 to {l2:g}")


def too_few_units(e: Evidence) -> Finding | None:
    narrowest = min((layer.units for layer in e.hidden), default=limits.UNITS)
    is_overdue = e.has_had(5000) and e.gain < 0.5
    if not ((narrowest <= 3 and is_overdue) or (narrowest <= 8 and e.is_stalled and e.training_error < 0.98)):
        return None
    units = f"{narrowest} unit{'s' * (narrowest > 1)}"
    message = f"A layer of {units} is too few to bend to this data: the loss is still {e.loss:.2g}."
    narrow = [index for index, layer in enumerate(e.hidden) if layer.units <= 8]
    return Finding("too_few_units", message, e.experiment.changed(_each(narrow, "units", 16)), "Use 16 units")


def spent_schedule(e: Evidence) -> Finding | None:
    rate = e.experiment.optimizer.learning_rate
    now = e.curve.rate[-1] if len(e.curve.rate) else np.inf
    if (e.run.step <= e.experiment.training.steps and not e.is_stalled) or now >= rate / 1000:
        return None
    message = f"The schedule has brought the rate down to {now:.2g}, so the weights no longer move."
    fix = e.experiment.changed({"schedule.kind": "constant"})
    return Finding("rate_too_low", message, fix, "Keep the rate constant")


def rate_too_low(e: Evidence) -> Finding | None:
    rate = e.experiment.optimizer.learning_rate
    brisk = BRISK_RATES[e.experiment.optimizer.kind]
    brisk /= 100 if e.amplifying_layers else 1  # they make the slopes that much steeper
    is_slow = (e.has_had(100) and e.gain < 0.02 and rate <= brisk / 100) or (
        e.has_had(5000) and rate <= brisk / 5
    )
    if not is_slow or e.is_bouncing:
        return None
    message = (
        f"At a rate of {rate:g} the loss is falling, but is still {e.loss:.2g} after {e.elapsed:,} steps."
    )
    if e.gain < 0.2:
        message = (
            f"At a rate of {rate:g} the loss fell only {max(e.gain, 0):.1%} in {e.elapsed // 2:,} steps."
        )
    # Plain descent is only as stable as its inputs are small.
    caution = (
        max(float(np.square(e.profile.input_size).mean()), 1)
        if e.experiment.optimizer.kind in _PLAIN_OPTIMIZERS
        else 1
    )
    return _with_rate("rate_too_low", message, e, brisk / caution) if brisk / caution > 2 * rate else None


def plateau(e: Evidence) -> Finding | None:
    if e.amplifying_layers and e.has_had(2000):
        why = "large first weights make the way steep and narrow"
        message = f"The loss is still {e.loss:.2g} after {e.elapsed:,} steps: {why}."
        return _with_fitting_weights("plateau", message, e.amplifying_layers, e)
    if not e.is_stalled:
        return None
    experiment = e.experiment
    stuck = f"The loss has stayed near {e.loss:.2g} for {e.elapsed // 2:,} steps"
    rate = experiment.optimizer.learning_rate
    brisk = BRISK_RATES[experiment.optimizer.kind]
    if e.is_bouncing or rate > 5 * brisk:
        return _with_rate(
            "plateau", f"{stuck}: a rate of {rate:g} is too large to settle.", e, min(rate / 10, brisk)
        )
    fitting = {activation: loss for loss, activation in choices.REQUIRED_OUTPUT.items()}.get(
        experiment.output.activation
    )
    if fitting and experiment.training.loss != fitting and np.abs(e.outputs - e.y).max() > 0.95:
        message = f"{stuck}: the output is sure of a wrong answer, where this loss has almost no slope."
        return Finding(
            "plateau", message, experiment.changed({"training.loss": fitting}), "Use cross-entropy"
        )
    if large := [index for index, layer in enumerate(experiment.layers) if layer.init == "normal"]:
        message = f"{stuck}: large first weights have left it in a poor valley."
        return _with_fitting_weights("plateau", message, large, e)
    if experiment.optimizer.kind not in ("adam", "adamw"):
        fix = experiment.changed({"optimizer.kind": "adam", "optimizer.learning_rate": BRISK_RATES["adam"]})
        return Finding(
            "plateau", f"{stuck}: the slope here is too gentle for this optimizer.", fix, "Use Adam"
        )
    return Finding("plateau", f"{stuck}; more units, more features or another seed may get further.")
