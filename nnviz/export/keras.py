"""A Keras 3 script: the model, its weights, and the recipe's training."""

from nnviz.experiment import Experiment
from nnviz.export import templates
from nnviz.export.model import Model

# How Keras's optimizers differ from PyTorch's, whose constants a recipe uses.
_MISSING_CONSTANTS = ("dampening", "lr_decay")
_RENAMED_CONSTANTS = {"eps": "epsilon", "alpha": "rho"}
_EPSILON_UNDER_ROOT = ("adagrad", "rmsprop")


def _optimizer_arguments(experiment: Experiment) -> dict[str, object]:
    optimizer = experiment.optimizer
    arguments = {
        _RENAMED_CONSTANTS.get(name, name): value
        for name, value in optimizer.constants.items()
        if name not in _MISSING_CONSTANTS
    }
    if "betas" in arguments:
        arguments["beta_1"], arguments["beta_2"] = arguments.pop("betas")
    if optimizer.kind in _EPSILON_UNDER_ROOT:
        arguments["epsilon"] = max(arguments["epsilon"] ** 2, 1e-37)  # still above 0 in float32
    if optimizer.kind == "nesterov":
        arguments["nesterov"] = True
    if experiment.training.clip_norm:
        arguments["global_clipnorm"] = experiment.training.clip_norm
    return arguments


def render(model: Model) -> bytes:
    optimizer = model.experiment.optimizer
    return templates.render(
        "keras.py.jinja",
        model,
        arguments=_optimizer_arguments(model.experiment),
        left_out=[name for name in _MISSING_CONSTANTS if optimizer.constants.get(name)],
        squares_epsilon=optimizer.kind in _EPSILON_UNDER_ROOT,
    )
