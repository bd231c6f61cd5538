"""All of one layer's settings, in the panel that its card opens."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from nnviz.experiment import Experiment, choices
from nnviz.gui.kit.boxes import column, named, row
from nnviz.gui.kit.widgets import Button, NumberBox, Switch
from nnviz.gui.link.form import Form, setting
from nnviz.session.commands import editing

LABEL = 92


def of_any_layer(form: Form, index: int) -> QLayout:
    path = f"layers.{index}"
    scale = "Multiplies the first weights. Normal weights times 0.01 are the textbook's small start."
    is_conv = form.controller.snapshot.experiment.layers[index].is_conv
    modes = {key: each for key, each in choices.BIAS_MODES.items() if key != "shared" or not is_conv}
    bias = (
        named("Bias", form.picker("Bias", f"{path}.bias", modes), LABEL),
        named("First bias", form.number("First bias", f"{path}.bias_init", "A number, or normal."), LABEL),
    )
    return column(
        named("First weights", form.picker("Initializer", f"{path}.init", choices.INITIALIZERS), LABEL),
        named("Their scale", form.number("Scale of the first weights", f"{path}.init_scale", scale), LABEL),
        form.only_if(lambda experiment: setting(experiment, f"{path}.norm") != "batch", *bias),
        form.switch("Frozen", f"{path}.frozen", "Training leaves this layer's weights as they are."),
    )


def of_hidden_layer(form: Form, index: int) -> QLayout:
    path = f"layers.{index}"
    shares = [n / 20 for n in range(19)]
    layer = form.controller.snapshot.experiment.layers[index]
    norms = {key: each for key, each in choices.NORMS.items() if key != "layer" or not layer.is_conv}
    return column(
        *([_skip(form, index)] if index or layer.residual else []),
        named("Norm", form.picker("Norm", f"{path}.norm", norms), LABEL),
        form.slider("Dropout", f"{path}.dropout", shares, "The share of units silenced in each step."),
        _rearranging(form, index),
        _for_all(form, index),
    )


def of_convolution(form: Form, index: int) -> QLayout:
    if not form.controller.snapshot.experiment.layers[index].is_conv:
        return column()
    path = f"layers.{index}"
    sizes = {size: f"{size} × {size}" for size in choices.FILTER_SIZES}
    return column(
        named("Filter size", form.picker("Filter size", f"{path}.size", sizes), LABEL),
        named("Padding", form.picker("Padding", f"{path}.padding", choices.PADDINGS), LABEL),
        named("Pooling", form.picker("Pooling", f"{path}.pool", choices.POOLS), LABEL),
    )


def _skip(form: Form, index: int) -> QWidget:
    explanation = "The layer gives its input plus its result, so it takes the width of the layer before."
    switch = Switch("Skip", lambda on: form.controller.send(editing.set_skip, index, on), explanation)
    form.follow(lambda experiment: switch.set_value(setting(experiment, f"layers.{index}.residual")))
    return switch


def _rearranging(form: Form, index: int) -> QLayout:
    def action(name: str, symbol: str, command: Callable[..., None], *arguments: int) -> Button:
        def act() -> None:
            form.controller.send(command, index, *arguments)
            form.window().close()

        return Button("", act, name, symbol)

    def can_swap(experiment: Experiment, other: int) -> bool:
        hidden = experiment.layers[:-1]
        return other >= 0 and max(index, other) < len(hidden) and hidden[other].kind == hidden[index].kind

    left = action("Move left", "left", editing.move_layer, -1)
    form.follow(lambda experiment: left.setEnabled(can_swap(experiment, index - 1)))
    right = action("Move right", "right", editing.move_layer, 1)
    form.follow(lambda experiment: right.setEnabled(can_swap(experiment, index + 1)))
    duplicate = action("Duplicate", "copy", editing.duplicate_layer)
    return row(left, right, duplicate, action("Remove", "trash", editing.remove_layer))


def _for_all(form: Form, index: int) -> QLayout:
    def show_depth(experiment: Experiment) -> None:
        depth.set_value(len(experiment.layers) - 1)
        if index >= depth.value():  # this layer has gone
            form.window().close()

    send = form.controller.send
    explanation = "How many there are. New ones are copies of the last."
    depth = NumberBox("Hidden layers", lambda count: send(editing.set_depth, count), explanation, whole=True)
    form.follow(show_depth)
    copy = Button(
        "Make them all like this one",
        partial(send, editing.copy_to_every_layer, index),
        "Give every hidden layer this one's units and settings",
    )
    return column(6, named("Hidden layers", depth, LABEL), form.only_if(lambda e: len(e.layers) > 2, copy))
