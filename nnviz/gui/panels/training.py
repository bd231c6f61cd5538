"""The loss, the optimizer and all that goes with them."""

from PySide6.QtWidgets import QLayout, QWidget

from nnviz.experiment import Experiment, View, choices
from nnviz.gui.kit.boxes import label, named
from nnviz.gui.kit.widgets import NumberBox, Picker, Switch, log_stops
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.form import Fold, Form, is_brief
from nnviz.session.commands import editing

CONTROLS = ("loss", "optimizer", "learning_rate", "batch_size", "penalty", "balance", "schedule", "steps")

_BETAS = (
    ("Beta 1", "How slowly the mean gradient forgets."),
    ("Beta 2", "How slowly the mean squared gradient forgets."),
)
_CONSTANTS = {
    "momentum": ("Momentum", "The share of the velocity that carries over to the next step."),
    "dampening": ("Dampening", "The share of the gradient that is kept out of the velocity."),
    "alpha": ("Alpha", "How slowly the mean squared gradient forgets."),
    "rho": ("Rho", "How slowly the two running means forget."),
    "eps": ("Epsilon", "Keeps the division away from zero."),
    "weight_decay": ("Decay", "λ: each step shrinks every parameter by rate × λ."),
    "lr_decay": ("Rate decay", "Divides the rate by 1 + steps × this."),
    "initial_accumulator_value": ("First sum", "Where the sum of squared gradients starts."),
}


class TrainingPanel(Form):
    def __init__(self, controller: Controller, offer: View) -> None:
        super().__init__(controller, offer, is_brief(offer))
        rate = "η: how far each step goes. Too small crawls; too large overshoots."
        first = self.offered(
            loss=lambda: [
                named("Loss", self.picker("Loss", "training.loss", choices.LOSSES, self._choose_loss), 62)
            ],
            optimizer=lambda: [
                named(
                    "Optimizer",
                    self.picker("Optimizer", "optimizer.kind", choices.OPTIMIZERS, self._choose_optimizer),
                    62,
                )
            ],
            learning_rate=lambda: [
                self.slider("Learning rate", "optimizer.learning_rate", log_stops(-5, 1), rate)
            ],
        )
        if self.inline:  # nothing else decides their widths
            for picker in (each for widget in first for each in widget.findChildren(Picker)):
                picker.setMinimumWidth(picker.sizeHint().width())
        is_few = sum(map(offer.offers, CONTROLS)) <= 3  # a lesson's few controls all show
        self.setLayout(
            self.stack(
                *([] if self.inline else [label("Training", "heading")]),
                *first,
                self._more(False)
                if is_few
                else Fold(controller, "training", "More settings for training", self._more),
            )
        )

    def _choose_loss(self, loss: str) -> None:
        self.controller.fetch(self.controller.notify, editing.choose_loss, loss)

    def _choose_optimizer(self, kind: str) -> None:
        self.controller.fetch(self.controller.notify, editing.choose_optimizer, kind)

    def _balance(self) -> list[QWidget]:
        def applies(experiment: Experiment) -> bool:
            return experiment.training.balance or self.controller.snapshot.dataset.has_unequal_classes

        explanation = "Each class weighs the same in the loss, however few rows it has."
        return [self.only_if(applies, self.switch("Balance the classes", "training.balance", explanation))]

    def _more(self, constants: bool = True) -> QLayout:
        penalties = [0.0, *log_stops(-5, 0)]
        return self.stack(
            *self.offered(
                balance=self._balance,
                batch_size=lambda: [
                    named(
                        "Batch",
                        self.number(
                            "Batch size", "training.batch_size", "Rows in each step.", True, "all rows"
                        ),
                    ),
                    self.switch(
                        "Shuffle each epoch", "training.shuffle", "Take the rows in a new order each time."
                    ),
                ],
                penalty=lambda: [
                    self.slider(
                        "L2 penalty",
                        "training.l2",
                        penalties,
                        "Adds L2 / 2 × Σ w², which keeps the weights small.",
                    ),
                    self.slider(
                        "L1 penalty",
                        "training.l1",
                        penalties,
                        "Adds L1 × Σ |w|, which sends weights to zero.",
                    ),
                ],
                schedule=self._schedule,
                optimizer=self._constants if constants else list,
                steps=lambda: [
                    named("Steps", self.number("Steps", "training.steps", "Play pauses here.", whole=True)),
                    named(
                        "Stop below",
                        self.number(
                            "Stop below", "training.stop_below", "Play pauses at this loss.", empty="never"
                        ),
                    ),
                    self._keep_best(),
                ],
            )
        )

    def _keep_best(self) -> QWidget:
        explanation = "At the last step, rewind to the one with the lowest validation loss."
        controller = self.controller
        switch = Switch(
            "Keep the best step",
            lambda on: controller.fetch(controller.notify, editing.set_keep_best, on),
            explanation,
        )
        self.follow(lambda experiment: switch.set_value(experiment.training.keep_best))
        return switch

    def _schedule(self) -> list[QWidget]:
        return [
            named("Schedule", self.picker("Schedule", "schedule.kind", choices.SCHEDULES)),
            named(
                "Warm-up",
                self.number(
                    "Warm-up", "schedule.warmup", "Steps over which the rate rises from nearly 0.", whole=True
                ),
            ),
            self.only_if(
                lambda e: e.schedule.kind == "exponential",
                named("Factor", self.number("Factor", "schedule.factor", "What the rate is multiplied by.")),
                named(
                    "Every",
                    self.number("Every", "schedule.every", "The steps over which that happens.", whole=True),
                ),
                self.switch("Staircase", "schedule.staircase", "Drop all at once, not smoothly."),
            ),
            self.only_if(
                lambda e: e.schedule.kind == "cosine",
                named(
                    "Period",
                    self.number("Period", "schedule.period", "Steps until the rate is 0.", whole=True),
                ),
            ),
        ]

    def _constants(self) -> list[QWidget]:
        def only_with(key: str, box: NumberBox) -> QWidget:
            return self.only_if(lambda e: key in e.optimizer.constants, named(box.accessibleName(), box))

        rows = [only_with("betas", self._beta(index)) for index in range(2)]
        rows += [
            only_with(key, self.number(name, f"optimizer.{key}", text))
            for key, (name, text) in _CONSTANTS.items()
        ]
        clip = self.number(
            "Clip norm", "training.clip_norm", "Scales a longer gradient down to this length.", empty="off"
        )
        return [*rows, named("Clip norm", clip)]

    def _beta(self, index: int) -> NumberBox:
        name, explanation = _BETAS[index]
        box = NumberBox(name, lambda value: self.controller.send(editing.set_beta, index, value), explanation)
        self.follow(lambda e: box.set_value(e.optimizer.constants.get("betas", (None, None))[index]))
        return box
