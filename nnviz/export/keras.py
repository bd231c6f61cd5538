"""A Keras 3 script: the model, its weights, and the recipe's training."""

from nnviz.experiment import Experiment, Optimizer, Training
from nnviz.export import script
from nnviz.export.model import Dense, Model

_ACTIVATIONS = {"leaky_relu": "layers.LeakyReLU(0.01)", "sine": "layers.Activation(keras.ops.sin)"}
_LOSSES = {
    "mse": "keras.losses.MeanSquaredError()",
    "mae": "keras.losses.MeanAbsoluteError()",
    "huber": "keras.losses.Huber()",
    "hinge": "lambda y, outputs: keras.ops.mean(keras.ops.relu(1 - y * outputs), axis=1)",
    "binary_cross_entropy": "keras.losses.BinaryCrossentropy(from_logits=True)",
    "cross_entropy": "keras.losses.CategoricalCrossentropy(from_logits=True)",
}
_OPTIMIZERS = {
    **dict.fromkeys(("sgd", "momentum", "nesterov"), "SGD"),
    "adagrad": "Adagrad",
    "rmsprop": "RMSprop",
    "adadelta": "Adadelta",
    "adam": "Adam",
    "adamw": "AdamW",
}

_SHARED = '''class SharedBias(layers.Layer):
    """Adds one trainable number to every unit."""

    def build(self, shape):
        self.bias = self.add_weight(shape=(1,), initializer="zeros")

    def call(self, z):
        return z + self.bias'''


def _layers(layer: Dense, training: Training) -> str:
    design = layer.design
    options = "" if design.bias == "per_unit" else ", use_bias=False"
    options += ", kernel_regularizer=penalty" if training.l1 or training.l2 else ""
    parts = [
        f"layers.Dense({design.units}{options})",
        "SharedBias()" if design.bias == "shared" else "",
        ""
        if design.activation == "linear"
        else _ACTIVATIONS.get(design.activation, f'layers.Activation("{design.activation}")'),
        f"layers.Dropout({design.dropout})" if design.dropout else "",
    ]
    return ", ".join(filter(None, parts)) + ","


def _network(model: Model) -> str:
    training = model.experiment.training
    penalty = f"penalty = keras.regularizers.L1L2(l1={training.l1}, l2={training.l2} / 2)"
    stack = [
        f"keras.Input(({len(model.encoder.terms)},)),",
        *(_layers(layer, training) for layer in model.layers),
    ]
    arrays = []
    for index, (design, _, _) in enumerate(model.layers):
        bias = {"per_unit": f" WEIGHTS[{index}][1],", "shared": f" WEIGHTS[{index}][1][:1],", "none": ""}[
            design.bias
        ]
        arrays.append(f"WEIGHTS[{index}][0],{bias}")
    return f'''def build_model():
    """The network, with random weights. It takes prepare(x)."""
{script.block([penalty if training.l1 or training.l2 else "", "return keras.Sequential(["])}
{script.block(stack, 2)}
    ])


def load_model():
    """The network with the weights that nnviz found."""
    model = build_model()
    model.set_weights([
{script.block(arrays, 2)}
    ])
    return model


def predict(x):
    outputs = keras.ops.convert_to_numpy(model(prepare(x), training=False))
    return {script.unscaled(model, "outputs")}'''


def _arguments(optimizer: Optimizer) -> tuple[dict[str, object], list[str]]:
    """The constants under Keras's names, and a comment for each way in which Keras differs."""
    constants = optimizer.constants
    differences = []
    for name in ("dampening", "lr_decay"):
        if constants.pop(name, 0):
            differences.append(f"# Keras has no {name}, so it is left out.")
    if "betas" in constants:
        constants["beta_1"], constants["beta_2"] = constants.pop("betas")
    if optimizer.kind in ("adagrad", "rmsprop"):
        differences.append("# Keras adds epsilon under the square root, so it is squared here.")
        constants["eps"] = max(constants["eps"] ** 2, 1e-37)
    if optimizer.kind == "nesterov":
        constants["nesterov"] = True
    return {
        {"eps": "epsilon", "alpha": "rho"}.get(key, key): value for key, value in constants.items()
    }, differences


def _training(experiment: Experiment) -> str:
    training = experiment.training
    optimizer = experiment.optimizer
    schedule = experiment.schedule
    arguments, comments = _arguments(optimizer)
    if arguments.get("momentum") and schedule.kind != "constant":
        comments.append("# Keras folds the rate into the velocity, so a changing rate acts a little later.")
    if training.clip_norm:
        arguments["global_clipnorm"] = training.clip_norm
    rate = optimizer.learning_rate
    schedules = "keras.optimizers.schedules"
    scheduled = {
        "exponential": f"{schedules}.ExponentialDecay"
        f"({rate}, {schedule.every}, {schedule.factor}, {schedule.staircase})",
        "cosine": f"{schedules}.CosineDecay({rate}, {schedule.period})",
    }.get(schedule.kind, rate)
    trained = "trained = model"
    if "from_logits" in _LOSSES[training.loss]:
        trained = "trained = keras.Sequential(model.layers[:-1])  # this loss starts from the logits"
    listed = "".join(f", {key}={value!r}" for key, value in arguments.items())
    setup = [
        f"rate = {scheduled}",
        *comments,
        f"optimizer = keras.optimizers.{_OPTIMIZERS[optimizer.kind]}(rate{listed})",
    ]
    return f'''def train(model, x, y, steps={training.steps}):
    """Train as the recipe does, on raw inputs and targets. Returns each step's loss, before its update."""
    x, y = prepare(x), as_targets(y)
{script.block([*setup, trained])}
    trained.compile(optimizer, loss={_LOSSES[training.loss]})
    losses = []
    for _, rows in zip(range(steps), batches(len(x))):
        trained.reset_metrics()  # or Keras reports a running mean
        losses.append(float(trained.train_on_batch(x[rows], y[rows])))
    return losses'''


def render(model: Model) -> bytes:
    return script.assemble(
        script.opening(
            model, "as a Keras 3 model", "import keras\nimport numpy as np\nfrom keras import layers"
        ),
        _SHARED if any(layer.design.bias == "shared" for layer in model.layers) else "",
        _network(model),
        _training(model.experiment),
        script.batches(model),
        script.prepare(model),
        script.as_table(model),
        script.targets(model),
        script.weights(model) + "\nmodel = load_model()",
        script.demonstration(model),
    )
