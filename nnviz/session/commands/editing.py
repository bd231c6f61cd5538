"""Changing the design, and the weights."""

import random
from collections.abc import Hashable, Mapping
from typing import Any

from nnviz.data import design
from nnviz.experiment import Experiment, Layer, choices
from nnviz.experiment.layout import Place
from nnviz.session.session import Session
from nnviz.training import weights
from nnviz.training.state import Authorship
from nnviz.training.timeline import only_trains_longer, with_labels

VALIDATION_SHARE = 0.2
SEEDS = 10_000  # a new seed is short enough to read out


def change(session: Session, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
    """New values at paths in the recipe, as it is by now."""
    if changes.get("data.validation_fraction") == 0:
        changes = {**changes, "training.keep_best": False}
    session.edit(session.run.experiment.changed(changes), gesture)
    if "optimizer.learning_rate" in changes:
        _note(session, rate_is_set=True)


def _note(session: Session, **facts: Any) -> None:
    session.run.authorship = session.run.authorship._replace(**facts)


def choose_optimizer(session: Session, kind: str) -> str | None:
    """With a rate that suits it, unless the user has set one."""
    experiment = session.run.experiment
    if kind == experiment.optimizer.kind:
        return None
    name = choices.OPTIMIZERS[kind].label
    rate = experiment.optimizer.learning_rate
    usual = choices.USUAL_RATES[kind]
    if session.run.authorship.rate_is_set:
        session.edit(experiment.changed({"optimizer.kind": kind}))
        return f"Your rate of {rate:g} stays. {name} usually takes about {usual:g}."
    session.edit(experiment.changed({"optimizer.kind": kind, "optimizer.learning_rate": usual}))
    return (
        None if usual == rate else f"The learning rate is now {usual:g}, which suits {name}. It was {rate:g}."
    )


def use_suggested_design(session: Session) -> None:
    experiment = design.suggested(session.run.experiment, session.run.dataset.examples)
    session.restart(experiment, from_seed=True)
    session.run.authorship = Authorship(suggested=design.digest(experiment))


def new_seed(session: Session) -> None:
    change(session, {"seed": (session.run.experiment.seed + random.randrange(1, SEEDS)) % SEEDS})


def scale_rate(session: Session, factor: float) -> None:
    rate = session.run.experiment.optimizer.learning_rate * factor
    change(session, {"optimizer.learning_rate": float(f"{rate:.3g}")})


def set_beta(session: Session, index: int, value: object) -> None:
    constants = session.run.experiment.optimizer.constants
    if "betas" in constants:
        betas = list(constants["betas"])
        betas[index] = value
        change(session, {"optimizer.betas": betas})


def set_parameter(session: Session, place: Place, value: float, gesture: Hashable = None) -> None:
    run = session.run
    if run.layout.positions(place):  # or the design has changed since it was chosen
        parameters = weights.with_value(run.parameters, run.layout, place, value)
        with session.undoable(gesture):
            run.assign(parameters)
            run.change(session.recaptioned(run.experiment))


def apply_fix(session: Session, diagnosed: Experiment, fix: Experiment) -> None:
    now = session.run.experiment
    if with_labels(diagnosed, now) != now:  # the fix would undo an edit that has come in between
        return
    # It starts as its trial did: from the seed, unless it only needs longer.
    if only_trains_longer(now, fix) and not session.run.diverged:
        session.edit(fix.model_copy(update={"view": now.view}))
    else:
        session.restart(fix, from_seed=True)
    if fix.optimizer.learning_rate != now.optimizer.learning_rate:
        _note(session, rate_is_set=False)
    if design.digest(fix) == design.digest(design.suggested(now, session.run.dataset.examples)):
        session.run.authorship = Authorship(suggested=design.digest(fix))
    if not session.playback.instant:
        session.playback.play(session.run)


# The hidden layers. One that has gone by the time that its command arrives is left alone.


def _hidden(session: Session) -> list[Layer]:
    return list(session.run.experiment.layers[:-1])


def _set_hidden(session: Session, hidden: list[Layer]) -> None:
    in_order = sorted(hidden, key=lambda layer: not layer.is_conv)
    possible = design.with_possible_skips(in_order, session.run.dataset.input_shape)
    change(session, {"layers": [*possible, session.run.experiment.output]})


def add_layer(session: Session) -> None:
    hidden = _hidden(session)
    _set_hidden(session, [*hidden, design.next_layer(session.run.experiment)])


def add_convolution(session: Session) -> None:
    hidden = _hidden(session)
    filters = [layer.units for layer in hidden if layer.is_conv]
    _set_hidden(session, [*hidden, Layer(kind="conv", units=filters[-1] if filters else 8)])


def duplicate_layer(session: Session, index: int) -> None:
    hidden = _hidden(session)
    _set_hidden(session, hidden[: index + 1] + hidden[index:])


def remove_layer(session: Session, index: int) -> None:
    hidden = _hidden(session)
    _set_hidden(session, hidden[:index] + hidden[index + 1 :])


def move_layer(session: Session, index: int, by: int) -> None:
    hidden = _hidden(session)
    if index < len(hidden) and 0 <= index + by < len(hidden):
        hidden.insert(index + by, hidden.pop(index))
        _set_hidden(session, hidden)


def widen_layer(session: Session, index: int, by: int) -> None:
    hidden = _hidden(session)
    if index < len(hidden):
        set_units(session, index, max(hidden[index].units + by, 1))


def set_units(session: Session, index: int, units: object) -> None:
    if index < len(session.run.experiment.layers):
        change(session, design.with_units(session.run.experiment, index, units))


def set_skip(session: Session, index: int, on: bool) -> None:
    """The layer takes the shape that its skip needs."""
    run = session.run
    if index < len(_hidden(session)):
        layer = run.layout.layers[index]
        changes = design.with_units(run.experiment, index, layer.input_shape[0]) if on else {}
        if on and layer.is_conv:
            changes |= {f"layers.{index}.padding": "same", f"layers.{index}.pool": "none"}
        change(session, changes | {f"layers.{index}.residual": on})


def copy_to_every_layer(session: Session, index: int) -> None:
    hidden = _hidden(session)
    if index < len(hidden):
        model = hidden[index]
        _set_hidden(session, [model if layer.kind == model.kind else layer for layer in hidden])


def set_depth(session: Session, depth: object) -> None:
    change(session, {"depth": depth})


def set_keep_best(session: Session, on: bool) -> str | None:
    """The best step is chosen on validation rows, so this sets some aside if there are none."""
    run = session.run
    if on and not run.experiment.data.validation_fraction:
        share = round(min(VALIDATION_SHARE, (1 - run.experiment.data.setting("test_fraction")) / 4), 2)
        change(session, {"data.validation_fraction": share, "training.keep_best": True})
        return f"{share:.0%} of the rows are now kept for choosing the best step, so the run starts again."
    change(session, {"training.keep_best": on})
    if on and run.step >= run.experiment.last_step and not session.playback.is_playing:
        session.run.keep_best()
    return None


# The loss and the output layer, which go together.


def choose_loss(session: Session, loss: str) -> str | None:
    return _set_ending(session, design.with_loss(session.run.experiment, loss, session.run.dataset.examples))


def choose_output(session: Session, activation: str) -> str | None:
    return _set_ending(session, design.with_output(session.run.experiment, activation))


def _set_ending(session: Session, new: Experiment) -> str | None:
    old = session.run.experiment
    session.edit(new)
    if old.output == new.output or old.training.loss == new.training.loss:
        return None
    loss = choices.LOSSES[new.training.loss].label.lower()
    activation = choices.ACTIVATIONS[new.output.activation].label
    together = "The loss and the output layer go together."
    if new.output.units == 1:
        return f"{together} They are now {loss}, and {activation} on 1 unit."
    return f"{together} They are now {loss}, and {activation} on {new.output.units} units."
