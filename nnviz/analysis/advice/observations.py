"""What can be seen in a run as it stands. These put the trials in order, and never decide a cause."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nnviz.analysis.probes import by_unit, dead_units
from nnviz.arrays import Array
from nnviz.experiment import choices
from nnviz.training.run import Run
from nnviz.training.state import between


class Weight(IntEnum):
    CERTAIN = 0  # the network cannot learn while this holds
    GRAVE = 1  # worth a trial before the run has ended
    HINT = 2


class Observation(NamedTuple):
    name: str  # a finding's code, where the observation is that finding
    message: str
    weight: Weight


Observations = dict[str, Observation]


def observe(run: Run) -> Observations:
    """By name, the weightiest first."""
    with np.errstate(all="ignore"):
        observer = _Observer(run)
        found = [
            *observer.output(),
            *observer.hidden_layers(),
            *observer.data(),
            *observer.regularizers(),
            *observer.course(),
        ]
    return {each.name: each for each in sorted(found, key=lambda each: each.weight)}


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


class _Observer:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.experiment = run.experiment
        self.hidden = run.experiment.layers[:-1]
        self.x, self.y = run.lens.sample(budget=4)
        self.loss, self.layers = run.lens.trace(self.x, self.y, penalized=False, as_batch=True)
        self.curve = between(run.history.curve, 0, run.step)

    def _dead(self, index: int) -> Array:
        outputs = by_unit(self.run.layout.layers[index], self.layers[index].a)
        dead = dead_units(self.experiment.layers[index].activation, outputs)
        return dead & (not self.run.diverged)  # then that is the blow-up's doing

    def output(self) -> Iterator[Observation]:
        output = self.experiment.output
        y = self.y
        if output.activation == "softmax" and output.units == 1:
            message = (
                "The output is 1 for every row: softmax shares out a total of 1, and there is only one unit."
            )
            yield Observation("single_softmax", message, Weight.CERTAIN)
            return
        several = np.mean((y == 1).sum(axis=1) > 1)
        if output.activation == "softmax" and several > 0.02:
            message = (
                f"{several:.0%} of the rows have several targets of 1, but softmax shares out a single 1."
            )
            yield Observation("exclusive_outputs", message, Weight.CERTAIN)
        dead = self._dead(-1)
        if dead.any():
            subject = "The output" if len(dead) == 1 else f"Output {dead.argmax() + 1}"
            message = f"{subject} is 0 for every row: its ReLU is dead, so no gradient gets back."
            yield Observation("dead_output", message, Weight.CERTAIN)
        low, high = choices.RANGES.get(output.activation, (-np.inf, np.inf))
        out_of_reach = np.square(y - y.clip(low, high), dtype=np.float64).mean() / y.var(axis=0).mean()
        if out_of_reach > 0.02 and not self.run.dataset.examples.classes:
            label = choices.ACTIVATIONS[output.activation].label
            targets = f"The targets run from {y.min():.3g} to {y.max():.3g}"
            if high == np.inf:
                message = f"{targets}, but a {label} output never goes below {low:g}."
            else:
                message = f"{targets}, but a {label} output never goes outside {low:g} to {high:g}."
            yield Observation(
                "unreachable_targets", message, Weight.CERTAIN if out_of_reach > 0.1 else Weight.HINT
            )

    def hidden_layers(self) -> Iterator[Observation]:
        yield from self._symmetry()
        frozen = sum(layer.frozen for layer in self.experiment.layers)
        if frozen:
            message = f"{frozen} of the {len(self.layers)} layers cannot learn, being frozen."
            yield Observation("frozen", message, Weight.GRAVE)
        shares = [float(self._dead(index).mean()) for index in range(len(self.hidden))]
        if max(shares, default=0) >= 0.5:
            index = int(np.argmax(shares))
            count = self._dead(index).sum()
            units = self.hidden[index].units
            which = "All the" if count == units else f"{count} of the {units}"
            message = f"{which} ReLU units in layer {index + 1} are dead: they give 0 for every row."
            yield Observation("dead_units", message, Weight.CERTAIN if count == units else Weight.HINT)
        if not self.hidden:
            yield Observation(
                "no_nonlinearity", "With no hidden layer, the network cannot bend.", Weight.GRAVE
            )
        elif all(layer.activation == "linear" and layer.norm != "layer" for layer in self.hidden):
            message = "Linear layers add up to one straight line, so the network cannot bend."
            yield Observation("no_nonlinearity", message, Weight.GRAVE)
        first, last = (
            float(np.linalg.norm(self.layers[index].delta.astype(np.float64))) for index in (0, -1)
        )
        if len(self.hidden) >= 3 and 0 < first < 0.01 * last:
            ratio = _rounded(last / first)
            message = (
                f"The gradient reaches layer 1 about {ratio:,.0f} times smaller than it leaves the output."
            )
            yield Observation("vanishing_gradients", message, Weight.GRAVE if ratio > 500 else Weight.HINT)

    def _symmetry(self) -> Iterator[Observation]:
        def are_alike(rows: Array) -> bool:
            return np.allclose(rows[1], rows[0], 1e-3, 1e-6) and np.allclose(rows, rows[0], 1e-3, 1e-6)

        values = self.run.lens.values
        tensors = self.run.layout.layers
        for index, layer in enumerate(self.hidden):
            parts = (
                values(tensors[index].weight).T,
                values(tensors[index].bias),
                values(tensors[index + 1].weight),
            )
            began_alike = (
                layer.init == "zeros" or not layer.init_scale or self.run.timeline.events
            )  # or a penalty has flattened them
            if layer.units > 1 and not layer.residual and began_alike and all(map(are_alike, parts)):
                message = (
                    f"All {layer.units} units of layer {index + 1} have the same weights, so they act as one."
                )
                yield Observation("symmetric_units", message, Weight.CERTAIN)
                return

    def data(self) -> Iterator[Observation]:
        dataset = self.run.dataset
        training = self.experiment.training
        if not self.experiment.data.setting("standardize"):
            yield from self._scales()
        if not training.shuffle and self.run.steps_per_epoch > 1:
            y = dataset.train[1][:5000].astype(np.float64)
            # Between mixed rows, the mean squared jump is twice the variance.
            jumps = np.square(np.diff(y, axis=0)).mean()
            if jumps < y.var(axis=0).mean():
                message = "The rows are in order and unshuffled, so each batch pulls towards one part."
                yield Observation("unshuffled", message, Weight.HINT)
        if dataset.has_unequal_classes and not training.balance:
            commonest = int(dataset.class_counts.argmax())
            answered = np.mean(dataset.encoder.classify(self.layers[-1].a) == commonest)
            actual = dataset.class_counts[commonest] / dataset.class_counts.sum()
            if answered > actual:
                name = dataset.examples.classes[commonest][:40]
                message = (
                    f"{actual:.0%} of the rows are “{name}”, but the network says so for {answered:.0%}."
                )
                yield Observation("majority_class", message, Weight.HINT)

    def _scales(self) -> Iterator[Observation]:
        usual = "while weights and rates are made for values near ±1"
        y = self.y.astype(np.float64)
        size = np.sqrt(np.square(y).mean())
        spread = y.std(axis=0).max()
        if size > 10:
            message = f"The targets are about {size:,.0f} in size, {usual}."
            yield Observation("unscaled_targets", message, Weight.GRAVE)
        elif 0 < spread < 0.02 and not self.run.dataset.examples.classes:
            message = f"The targets vary by only {spread:.2g}, {usual}."
            yield Observation("unscaled_targets", message, Weight.GRAVE)
        x = self.x.astype(np.float64)
        sizes = np.sqrt(np.square(x).mean(axis=0))
        worst = int(sizes.argmax())
        name = self.run.dataset.encoder.terms[worst].name
        if sizes[worst] > 10:
            message = f"The input {name} is about {sizes[worst]:.3g} in size, {usual}."
            yield Observation("unscaled_inputs", message, Weight.GRAVE)
        elif 0 < x.std(axis=0).max() < 0.02:
            message = f"The input {name} varies by only {x[:, worst].std():.2g}, {usual}."
            yield Observation("unscaled_inputs", message, Weight.GRAVE)

    def regularizers(self) -> Iterator[Observation]:
        training = self.experiment.training
        product = self.experiment.optimizer.learning_rate * training.l2
        if product >= 2 and self.run.diverged:
            message = (
                f"Rate × L2 is {product:.3g}; from 2 up, the penalty flips each weight and makes it larger."
            )
            yield Observation("over_regularized", message, Weight.GRAVE)
        elif (training.l1 or training.l2) and self.run.step and not self.run.diverged:
            penalty = self.run.penalty()
            shrinkage = self._shrinkage()
            if shrinkage < 0.5:
                message = f"The penalty has squeezed the weights to {shrinkage:.0%} of their first size."
                yield Observation("over_regularized", message, Weight.HINT)
            elif penalty > 0.25 * self.loss:
                message = f"The penalty, at {penalty:.2g}, holds the data loss up at {self.loss:.2g}."
                yield Observation("over_regularized", message, Weight.HINT)
        dropout = max((layer.dropout for layer in self.hidden), default=0)
        if dropout >= 0.3:
            message = f"Dropout silences {dropout:.0%} of a layer's units in every step."
            yield Observation("too_much_dropout", message, Weight.HINT)

    def _shrinkage(self) -> float:
        """The weights' size now, as a share of their size at the start."""
        start = self.run.timeline.checkpoints[0].state.parameters
        tensors = [layer.weight for layer in self.run.layout.layers]
        now = sum(float(np.abs(self.run.lens.values(tensor)).sum()) for tensor in tensors)
        return now / max(sum(float(np.abs(start[tensor.span]).sum()) for tensor in tensors), 1e-30)

    def course(self) -> Iterator[Observation]:
        """How the loss has moved."""
        run = self.run
        curve = self.curve
        if run.diverged:
            yield Observation("diverged", f"The loss blew up after step {run.step:,}.", Weight.CERTAIN)
            return
        if len(curve.step) < 8:
            return
        best = int(curve.loss.argmin())
        late = curve.loss[curve.step >= run.step / 2]
        early = curve.loss[curve.step < run.step / 2]
        now = curve.loss[-1] if curve.step[-1] == run.step else self.loss
        if now > 2 * curve.loss[best] and curve.loss[best] < curve.loss[0] / 2:
            lowest = f"{curve.loss[best]:.2g} by step {curve.step[best]:,.0f}"
            message = f"The loss fell to {lowest}, and then rose to {now:.2g}."
            yield Observation("collapse", message, Weight.HINT)
        elif len(late) > 3 and np.maximum(np.diff(late), 0).sum() > late.min():
            message = f"The loss keeps bouncing, between {late.min():.2g} and {late.max():.2g}."
            yield Observation("bouncing", message, Weight.HINT)
        if (
            run.step >= self.experiment.schedule.warmup
            and curve.rate[-1] < self.experiment.optimizer.learning_rate / 100
        ):
            message = (
                f"The schedule has brought the rate down to {curve.rate[-1]:.2g}, so the weights hardly move."
            )
            yield Observation("spent_schedule", message, Weight.HINT)
        elif len(early) and now < 0.98 * early.min():
            yield Observation("still_falling", "The loss is still falling.", Weight.HINT)


def overfitting(run: Run) -> Observation | None:
    """The only use of the held-out rows. They can raise the question, but the trials answer it alone."""
    curve = between(run.history.curve, 0, run.step)
    kind, rows = run.dataset.held_out
    if kind == "training" or len(rows) < 5 or len(curve.step) < 2:
        return None
    loss = curve.loss[-1]
    held_out = getattr(curve, f"{kind}_loss")
    test_loss = held_out[-1]
    has_risen = test_loss > 1.25 * held_out.min() or test_loss > 20 * loss
    if not (test_loss > 2 * loss and has_risen):
        return None
    message = (
        f"The network is learning its rows by heart: the training loss is {loss:.2g}, "
        f"but the {kind} loss is {test_loss:.2g}."
    )
    return Observation("overfitting", message, Weight.HINT)
