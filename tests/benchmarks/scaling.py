"""Each job at a usual size and at ten times that, through Python and through the command line."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import nnviz
from nnviz.analysis import sweep
from nnviz.kernel.buffers import Stop
from nnviz.storage import opening
from tests.benchmarks.report import best, main, report

COMMAND = Path(sys.executable).with_name("nnviz")
GROWTH = 13  # ten times the job, and a little for falling out of the caches


def write_table(path, rows):
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, 19))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + random.normal(0, 0.1, rows)
    header = ",".join([*(f"x{n}" for n in range(19)), "y"])
    np.savetxt(path, np.column_stack([x, y]), "%.5f", ",", header=header, comments="")
    return path


def command(*arguments):
    return lambda: subprocess.run([COMMAND, *map(str, arguments)], check=True, capture_output=True)


def table_jobs(scale, folder):
    table = write_table(folder / "table.csv", 100_000 * scale)
    saved = folder / "run.nnviz"
    start = opening.load(str(table)).content
    run = nnviz.Run(start.experiment, data=start.examples)
    run.train(2000)
    return {
        "import": lambda: opening.load(str(table)).content,
        "predict": lambda: run.predict(start.examples.x),
        "save": lambda: run.save(saved),
        "open": lambda: nnviz.Run.load(saved),
        "export predictions": lambda: run.export(folder / "out.csv", "predictions"),
        "nnviz inspect": command("inspect", table),
        "nnviz train": command("train", table),
        "nnviz predict": command("predict", saved, table),
    }


def network_jobs(scale, folder):
    layers = [{"units": 300}] * (1 + scale) + [{"units": 1}]
    run = nnviz.Run(nnviz.Experiment.from_dict({"data": {"source": "sine"}, "layers": layers}))
    run.train(10)
    formats = ("onnx", "safetensors", "npz", "json", "pytorch", "keras", "numpy", "c")
    return {f"export {name}": lambda name=name: run.export(folder / "out", name) for name in formats}


def training_jobs(scale, folder):
    run = nnviz.Run(xor := nnviz.Experiment.load("xor"))
    run.train(1_000_000 * scale)
    steps = np.random.default_rng(0).integers(run.step, size=20)
    return {
        "20 seeks": lambda: [run.seek(step) for step in steps],
        "save": lambda: run.save(folder / "run.nnviz"),
        "open": lambda: nnviz.Run.load(folder / "run.nnviz"),
        "sweep": lambda: list(sweep.train_all(sweep.grid(xor, {}, 1000 * scale), xor, run.dataset, Stop())),
        "nnviz sweep": command("sweep", "xor", "--seeds", 1000 * scale),
    }


def compare(subject, jobs):
    with tempfile.TemporaryDirectory() as folder:
        usual, large = ({n: best(job, 2) for n, job in jobs(s, Path(folder)).items()} for s in (1, 10))
    for name in usual:
        note = f"{usual[name]:.3f} s, then {large[name]:.3f} s"
        report(f"{subject}: {name}", large[name] / usual[name], "×", at_most=GROWTH, note=note)


def rows(_):
    compare("100,000 rows", table_jobs)


def parameters(_):
    compare("90,000 parameters", network_jobs)


def steps(_):
    compare("10⁶ steps, 1,000 seeds", training_jobs)


if __name__ == "__main__":
    main(__doc__, rows, parameters, steps)
