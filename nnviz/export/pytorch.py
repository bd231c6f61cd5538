"""A PyTorch script: the model, its weights, and the recipe's training loop."""

import numpy as np

from nnviz.arrays import Array
from nnviz.experiment import Experiment, choices
from nnviz.export import script
from nnviz.export.model import Dense, Model

_ACTIVATIONS = {
    "relu": "nn.ReLU()",
    "leaky_relu": "nn.LeakyReLU()",
    "elu": "nn.ELU()",
    "gelu": "nn.GELU()",
    "silu": "nn.SiLU()",
    "softplus": "nn.Softplus()",
    "sigmoid": "nn.Sigmoid()",
    "tanh": "nn.Tanh()",
    "sine": "Sine()",
    "softmax": "nn.Softmax(dim=1)",
}
_LOSSES = {
    "mse": "F.mse_loss(outputs, y[rows])",
    "mae": "F.l1_loss(outputs, y[rows])",
    "huber": "F.huber_loss(outputs, y[rows])",
    "hinge": "F.relu(1 - y[rows] * outputs).mean()",
    "binary_cross_entropy": "F.binary_cross_entropy_with_logits(outputs, y[rows])",
    "cross_entropy": "F.cross_entropy(outputs, y[rows])",
}
_OPTIMIZERS = {
    **dict.fromkeys(("sgd", "momentum", "nesterov"), "SGD"),
    "adagrad": "Adagrad",
    "rmsprop": "RMSprop",
    "adadelta": "Adadelta",
    "adam": "Adam",
    "adamw": "AdamW",
}

_SINE = """class Sine(nn.Module):
    def forward(self, z):
        return torch.sin(z)"""

_SHARED = '''class SharedBiasLinear(nn.Linear):
    """A linear layer whose units all share one bias."""

    def __init__(self, inputs, units):
        super().__init__(inputs, units)
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, x):
        return x @ self.weight.T + self.bias'''

_LOAD = '''def load_model():
    """The network with the weights that nnviz found. Network() alone starts from random ones."""
    model = Network()
    with torch.no_grad():
        for layer, (W, b) in zip(model.linear_layers(), WEIGHTS):
            layer.weight.copy_(torch.from_numpy(W.T))  # PyTorch keeps a row for each unit
            if layer.bias is not None:
                layer.bias.copy_(torch.from_numpy(b[: len(layer.bias)]))
    return model.eval()


def predict(x):
    with torch.no_grad():
        return model(torch.from_numpy(as_table(x))).numpy()'''


def _modules(layer: Dense) -> list[str]:
    design = layer.design
    shape = f"{len(layer.weights)}, {layer.design.units}"
    linear = {
        "per_unit": f"nn.Linear({shape})",
        "shared": f"SharedBiasLinear({shape})",
        "none": f"nn.Linear({shape}, bias=False)",
    }
    activation = [] if design.activation == "linear" else [_ACTIVATIONS[design.activation]]
    return [linear[design.bias], *activation, *([f"nn.Dropout({design.dropout})"] if design.dropout else [])]


def positions(model: Model) -> list[int]:
    """Each linear layer's place in the `nn.Sequential`, which is its name in the state dict."""
    return [sum(len(_modules(layer)) for layer in model.layers[:index]) for index in range(len(model.layers))]


def buffers(model: Model) -> dict[str, Array]:
    """What the state dict holds besides weights."""
    columns = {"feature_columns": np.array([term.column for term in model.encoder.terms], np.int64)}
    return model.scaling | (columns if model.has_features else {})


def _network(model: Model) -> str:
    stored = [
        f'self.register_buffer("{name}", torch.tensor({name.upper()}, dtype=torch.float64))'
        for name in model.scaling
    ]
    if model.has_features:
        stored.append(
            "# Each feature's source column. A model without these features refuses this state dict."
        )
        stored.append(
            'self.register_buffer("feature_columns", '
            f"torch.tensor({buffers(model)['feature_columns'].tolist()}))"
        )
    prepare = script.features(model, "torch")
    prepare += ["x = (x - self.input_mean) / self.input_scale"] if "input_mean" in model.scaling else []
    unscale = " * self.output_scale + self.output_mean" if "output_mean" in model.scaling else ""
    return f'''class Network(nn.Sequential):
    """Raw inputs in, and outputs in the targets' own units."""

    def __init__(self):
        super().__init__(
{script.block((", ".join(_modules(layer)) + "," for layer in model.layers), 3)}
{script.block([")", *stored], 2)}

    def prepare(self, x):
        """What the first layer sees."""
{script.block([*prepare, "return x.float()"], 2)}

    def forward(self, x):
        return super().forward(self.prepare(x)){unscale}

    def linear_layers(self):
        return [layer for layer in self if isinstance(layer, nn.Linear)]'''


def _optimizer(experiment: Experiment) -> list[str]:
    optimizer = experiment.optimizer
    schedule = experiment.schedule
    arguments = {"lr": optimizer.learning_rate, **optimizer.constants}
    if optimizer.kind == "nesterov" and arguments["momentum"]:
        arguments["nesterov"] = True
    listed = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    factor = {
        "exponential": f"{schedule.factor} ** (t {'//' if schedule.staircase else '/'} {schedule.every})",
        "cosine": f"(1 + np.cos(np.pi * min(t / {schedule.period}, 1))) / 2",
    }.get(schedule.kind)
    return [
        f"optimizer = torch.optim.{_OPTIMIZERS[optimizer.kind]}(model.parameters(), {listed})",
        f"schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda t: {factor})" if factor else "",
    ]


def _training(experiment: Experiment) -> str:
    training = experiment.training
    layers = "layers = nn.Sequential(*model)  # without the scaling at either end"
    if training.loss in choices.REQUIRED_OUTPUT:
        layers = "layers = nn.Sequential(*list(model)[:-1])  # this loss starts from the logits"
    weights = "for layer in model.linear_layers())"
    step = [
        "outputs = layers(x[rows])",
        f"loss = {_LOSSES[training.loss]}",
        f"loss = loss + {training.l1} * sum(layer.weight.abs().sum() {weights}" if training.l1 else "",
        f"loss = loss + {training.l2} / 2 * sum(layer.weight.square().sum() {weights}" if training.l2 else "",
        "optimizer.zero_grad()",
        "loss.backward()",
        f"nn.utils.clip_grad_norm_(model.parameters(), {training.clip_norm})" if training.clip_norm else "",
        "optimizer.step()",
        "schedule.step()" if experiment.schedule.kind != "constant" else "",
        "losses.append(loss.item())",
    ]
    return f'''def train(model, x, y, steps={training.steps}):
    """Train as the recipe does, on raw inputs and targets. Returns each step's loss, before its update."""
    x, y = model.prepare(torch.from_numpy(as_table(x))), torch.from_numpy(as_targets(y))
{script.block([layers, *_optimizer(experiment)])}
    losses = []
    model.train()
    for _, rows in zip(range(steps), batches(len(x))):
{script.block(step, 2)}
    model.eval()
    return losses'''


def render(model: Model) -> bytes:
    designs = [layer.design for layer in model.layers]
    imports = "import numpy as np\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn"
    return script.assemble(
        script.opening(model, "as a PyTorch module", imports),
        _SINE if any(design.activation == "sine" for design in designs) else "",
        _SHARED if any(design.bias == "shared" for design in designs) else "",
        _network(model),
        _LOAD,
        _training(model.experiment),
        script.batches(model),
        script.as_table(model),
        script.targets(model),
        script.weights(model) + "\nmodel = load_model()",
        script.demonstration(model),
    )
