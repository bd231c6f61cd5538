"""`Run.train`, with history and checkpoints on, against JAX on the same cores in the same run."""

import importlib.util
import os
import statistics
import subprocess
import sys

import numpy as np

import nnviz
from nnviz.analysis import sweep
from nnviz.experiment import choices
from nnviz.export import render
from nnviz.kernel import target
from tests.benchmarks.report import main, report, seconds
from tests.helpers import HIDDEN_ACTIVATIONS


def design(source, hidden, activation, output, loss, batch, optimizer, rate, samples=None):
    layers = [{"units": units, "activation": activation} for units in hidden]
    return nnviz.Experiment.from_dict(
        {
            "data": {"source": source, "test_fraction": 0, "samples": samples},
            "layers": [*layers, dict(zip(("units", "activation"), output, strict=True))],
            "training": {"loss": loss, "batch_size": batch, "shuffle": False},
            "optimizer": {"kind": optimizer, "learning_rate": rate},
        }
    )


def on_mnist(hidden, batch):
    return design("mnist", hidden, "relu", (10, "softmax"), "cross_entropy", batch, "adam", 0.001).changed(
        {"data.test_fraction": 0}
    )


# The experiment, the steps to time, and how many times faster than JAX it should be on one core and on two.
WORKLOADS = {
    "parabola": (nnviz.Experiment.load("parabola"), 1000, (3, 3)),
    "deep-l2": (nnviz.Experiment.load("deep-l2"), 5000, (3, 3)),
    "xor": (nnviz.Experiment.load("xor"), 1500, (3, 3)),
    "spiral": (design("spiral", [8] * 6, "tanh", (1, "tanh"), "mse", 10, "sgd", 0.015), 10_000, (3, 3)),
    "digits": (
        design("digits", [32], "relu", (10, "softmax"), "cross_entropy", 32, "adam", 0.001),
        10_000,
        (3, 3),
    ),
    "wide": (
        design("spiral", [64] * 3, "tanh", (1, "linear"), "mse", 128, "adam", 0.001, 512),
        3000,
        (1.2, 1.7),
    ),
    "large": (
        design("digits", [256] * 2, "relu", (10, "softmax"), "cross_entropy", 256, "adam", 0.001),
        1000,
        (1.15, 2),
    ),
}
# These are too slow for the window's benchmarks, which take the others.
HEAVY_WORKLOADS = {
    "mnist": (on_mnist([128], 64), 4000, (1.15, 1.6)),
    "huge": (on_mnist([1024] * 2, 256), 150, (0.95, 0.9)),
}


def race(new_run, steps, repeats=5):
    """Microseconds a step for nnviz, from a fresh run, and for JAX. They take turns, and the best counts."""
    from tests.benchmarks import peers

    peer = peers.with_jax(new_run(), steps)
    peer()
    times = [
        (seconds(lambda run=run: run.train(steps)), seconds(peer))
        for run in (new_run() for _ in range(repeats))
    ]
    return np.min(times, axis=0) / steps * 1e6


def workloads(options):
    from tests.benchmarks import peers

    ratios = []
    for name, (experiment, steps, wanted) in (WORKLOADS | HEAVY_WORKLOADS).items():
        run = nnviz.Run(experiment)
        losses = peers.with_jax(run, 4)()
        eager = peers.with_pytorch(run, 200)
        run.train(4)
        if not experiment.training.l2:  # the two really do the same work
            np.testing.assert_allclose(run.history.buckets[:, 2], losses, rtol=1e-3)
        ours, theirs = race(
            lambda e=experiment, run=run: nnviz.Run(e, data=run.dataset), steps, 5 if name in WORKLOADS else 2
        )
        note = f"nnviz {ours:.2f} µs, JAX {theirs:.2f} µs"
        note += f", PyTorch {min(seconds(eager), seconds(eager)) / 200 * 1e6:.0f} µs" if eager else ""
        report(name, theirs / ours, "× JAX", at_least=wanted[options.cores > 1], note=note)
        ratios.append(theirs / ours)
    report("geometric mean of the first five", statistics.geometric_mean(ratios[:5]), "× JAX", at_least=7.5)


def random_problem(random, widest, noisy):
    def size(most):
        return int(np.exp(random.uniform(0, np.log(most + 1))))

    loss = random.choice(list(choices.LOSSES))
    batch = size(20_000)
    output = {"units": 1 + size(9) if loss == "cross_entropy" else size(4)}
    output["activation"] = choices.REQUIRED_OUTPUT.get(loss, "linear")
    hidden = {"activation": random.choice(HIDDEN_ACTIVATIONS), "dropout": 0.2 * noisy}
    layers = [{"units": 1 + size(widest - 1), **hidden} for _ in range(random.integers(1, 5))]
    experiment = nnviz.Experiment.from_dict(
        {
            "data": {"test_fraction": 0},
            "layers": [*layers, output],
            "training": {"loss": loss, "batch_size": batch, "shuffle": noisy},
            "optimizer": {"kind": random.choice(list(choices.OPTIMIZERS)), "learning_rate": 1e-4},
        }
    )
    x = random.normal(size=(batch * size(32), size(32)))
    y = np.eye(max(output["units"], 2))[random.integers(max(output["units"], 2), size=len(x))][
        :, : output["units"]
    ]
    return experiment, x, y


def shapes(options):
    random = np.random.default_rng(options.seed)
    for case in range(options.count):
        noisy = case % 3 == 2
        e, x, y = random_problem(random, widest=300 if case % 4 == 3 else 32, noisy=noisy)
        run = nnviz.Run(e, x, y)
        steps = int(np.clip(4e8 / run.step_cost, 100, 100_000))
        ours, theirs = race(lambda e=e, run=run: nnviz.Run(e, data=run.dataset), steps, repeats=3)
        sizes = [x.shape[1], *(layer.units for layer in e.layers)]
        batch = e.training.batch_size
        name = f"{'-'.join(map(str, sizes))}, batch {batch}{', shuffled, dropout' * noisy}"
        note = f"{e.layers[0].activation} {e.training.loss} {e.optimizer.kind}, {ours:.2f} µs"
        report(name, theirs / ours, "× JAX", at_least=2 if batch >= 8 and max(sizes) <= 32 else 1, note=note)


def deep(_):
    options = {"batch norm": {"norm": "batch"}, "layer norm": {"norm": "layer"}, "skips": {"residual": True}}
    options["batch norm and skips"] = options["batch norm"] | options["skips"]
    for depth, units in ((3, 8), (8, 16), (20, 16), (4, 32), (12, 32)):
        plain = design("spiral", [units] * depth, "tanh", (1, "linear"), "mse", 32, "adam", 0.001, 512)
        for name, settings in options.items():
            e = plain.changed({f"layers.hidden.{key}": value for key, value in settings.items()})
            ours, theirs = race(lambda e=e: nnviz.Run(e), 2000, repeats=3)
            report(f"{depth} × {units}, {name}", theirs / ours, "× JAX", at_least=3, note=f"{ours:.1f} µs")


def random_convolutions(random):
    picture = (int(random.choice([1, 3])), *random.integers(12, 49, 2).tolist())
    side = min(picture[1:])
    layers = []
    for _ in range(random.integers(1, 4)):
        size = int(random.choice([each for each in (3, 3, 5, 7, 1) if each < side]))
        layer = {"kind": "conv", "units": int(random.integers(4, 33)), "size": size}
        layer |= {
            "padding": random.choice(["same", "valid"]),
            "norm": random.choice(["none", "none", "batch"]),
        }
        side -= (size - 1) * (layer["padding"] == "valid")
        if side >= 4 and random.random() < 0.8:
            layer["pool"] = random.choice(["max", "average"])
            side //= 2
        layers.append(layer)
    return picture, layers, int(random.choice([16, 32, 50, 64, 128]))


def conv(options):
    """Against the exported PyTorch module with its channels last. It needs PyTorch, and not JAX."""
    if not importlib.util.find_spec("torch"):
        print("Convolutions are timed against PyTorch, which is not installed.")
        return
    import torch

    torch.set_num_threads(options.cores)
    random = np.random.default_rng(options.seed)
    stage = {"kind": "conv", "size": 5, "padding": "valid", "pool": "max"}
    lenet = (1, 28, 28), [stage | {"units": 8}, stage | {"units": 16}], 32
    for case in (lenet, *(random_convolutions(random) for _ in range(options.count // 4))):
        picture, layers, batch = case
        training = {"loss": "cross_entropy", "batch_size": batch}
        recipe = {"layers": [*layers, {"units": 10, "activation": "softmax"}], "training": training}
        e = nnviz.Experiment.from_dict(
            recipe | {"data": {"test_fraction": 0}, "optimizer": {"learning_rate": 1e-3}}
        )
        labels = np.arange(2 * batch) % 10
        run = nnviz.Run(e, random.integers(0, 256, (2 * batch, *picture), np.uint8), labels)
        script = {"__name__": "exported"}
        exec(render(run, "pytorch"), script)
        model = torch.nn.Sequential(*list(script["load_model"]())[1:-1]).to(memory_format=torch.channels_last)
        x = torch.randn(batch, *picture).contiguous(memory_format=torch.channels_last)
        y = torch.from_numpy(labels[:batch])
        optimizer = torch.optim.Adam(model.train().parameters())
        steps = int(np.clip(4e8 / run.step_cost, 4, 300))

        def peer(model=model, optimizer=optimizer, x=x, y=y, steps=steps):
            for _ in range(steps):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(model(x), y).backward()
                optimizer.step()

        run.train(64)  # past the first steps, each of which is measured
        times = [(seconds(lambda run=run, steps=steps: run.train(steps)), seconds(peer)) for _ in range(4)]
        ours, theirs = np.min(times, axis=0) / steps * 1e6
        name = (
            "lenet"
            if case is lenet
            else f"{picture}, {[(each['units'], each['size']) for each in layers]}, {batch}"
        )
        wanted = 1.5 if case is not lenet else 3 if target.current().lanes == 16 or options.cores > 1 else 2
        report(name, theirs / ours, "× PyTorch", at_least=wanted, note=f"{ours:.0f} µs against {theirs:.0f}")


def cliffs(_):
    for name in ("parabola", "deep-l2", "xor", "spiral", "digits"):
        run = nnviz.Run(WORKLOADS[name][0])
        early = min(seconds(lambda run=run: run.train(20_000)) for _ in range(3))
        run.train(1_000_000)
        late = min(seconds(lambda run=run: run.train(20_000)) for _ in range(3))
        report(f"{name}, after a million steps", late / early, "× early", at_most=1.2)


def seeds(_):
    from tests.benchmarks import peers

    experiment, steps, _ = WORKLOADS["xor"]
    run = nnviz.Run(experiment)
    peer = peers.with_jax(run, steps, copies=1000)
    peer()

    def ours():
        return list(sweep.train_all(sweep.grid(experiment, {}, 1000), experiment, run.dataset))

    mine, theirs = np.min([(seconds(ours), seconds(peer)) for _ in range(4)], axis=0)
    report(
        "1,000 seeds of xor", theirs / mine, "× vmap", at_least=2, note=f"{mine:.2f} s against {theirs:.2f}"
    )


def busy(options):
    """With another program at work on every core."""
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(options.cores)]
    try:
        for name in ("wide", "large", "mnist"):
            experiment, steps, _ = (WORKLOADS | HEAVY_WORKLOADS)[name]
            times = {1: 0, options.cores: 0}
            for threads in [*times] * 3:
                os.environ["NNVIZ_THREADS"] = str(threads)
                run = nnviz.Run(experiment)
                times[threads] += seconds(lambda run=run, steps=steps: run.train(steps))
            report(
                f"{name}, on a busy computer",
                times[options.cores] / times[1],
                "× one thread's time",
                at_most=1.2,
            )
    finally:
        del os.environ["NNVIZ_THREADS"]
        for other in others:
            other.kill()


def hold_to_cores(options):
    os.sched_setaffinity(
        0, sorted(os.sched_getaffinity(0))[-options.cores :]
    )  # before JAX sizes its thread pool
    if options.avx2:
        os.environ.update(NNVIZ_LANES="8", XLA_FLAGS="--xla_cpu_max_isa=AVX2")
        os.environ.update(ATEN_CPU_CAPABILITY="avx2", ONEDNN_MAX_CPU_ISA="AVX2")


if __name__ == "__main__":
    main(
        __doc__,
        *(workloads, shapes, deep, conv, cliffs, seeds, busy),
        prepare=hold_to_cores,
        cores={"type": int, "default": 1, "help": "that both nnviz and its peer may use"},
        seed={"type": int, "default": 0, "help": "of the random shapes"},
        count={"type": int, "default": 48, "help": "of the random shapes"},
        avx2={"action": "store_true", "help": "hold both nnviz and JAX to AVX2"},
    )
