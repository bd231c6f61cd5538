"""A PyTorch script: the model, its weights, and the recipe's training loop."""

from nnviz.export import templates
from nnviz.export.model import Model


def render(model: Model) -> bytes:
    optimizer = model.experiment.optimizer
    arguments = {"lr": optimizer.learning_rate, **optimizer.constants}
    if optimizer.kind == "nesterov" and arguments["momentum"]:  # PyTorch refuses it without momentum
        arguments["nesterov"] = True
    return templates.render("pytorch.py.jinja", model, arguments=arguments)
