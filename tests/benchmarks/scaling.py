"""Each job at a usual size and at ten times that, through Python and through the command line."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import nnviz
from nnviz.analysis import sweep
from nnviz.kernel.buffers import Stop
from nnviz.storage import opening, saved
from tests.benchmarks.report import best, main, report
from tests.data.test_images import idx
from tests.helpers import trained
from tests.homework.test_marking import CLASSES, LESSON, hand_in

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
    kept = folder / "run.nnviz"
    start = opening.load(str(table)).content
    run = nnviz.Run(start.experiment, data=start.examples)
    run.train(2000)
    return {
        "import": lambda: opening.load(str(table)).content,
        "predict": lambda: run.predict(start.examples.x),
        "save": lambda: run.save(kept),
        "open": lambda: nnviz.Run.load(kept),
        "export predictions": lambda: run.export(folder / "out.csv", "predictions"),
        "nnviz inspect": command("inspect", table),
        "nnviz train": command("train", table),
        "nnviz predict": command("predict", kept, table),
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


def write_survey(folder, rows):
    """The same rows, with blanks, categories, dates and units, as CSV and as ARFF."""
    random = np.random.default_rng(rows)
    numbers = random.normal(50, 10, (rows, 6)).round(2)
    towns = random.choice([f"town{n}" for n in range(20)], rows)
    columns = {f"q{n}": np.where(random.random(rows) < 0.1, "?", numbers[:, n].astype(str)) for n in range(6)}
    columns["town"] = towns
    columns["day"] = (np.datetime64("2020-01-01") + random.integers(2000, size=rows)).astype(str)
    columns["weight"] = np.char.add(numbers[:, 0].astype(str), "kg")
    columns["answer"] = np.where(numbers[:, 1] + numbers[:, 2] > 110, "yes", "no")
    body = "".join(",".join(row) + "\n" for row in zip(*columns.values(), strict=True))
    kinds = {
        "town": f"{{{','.join(np.unique(towns))}}}",
        "answer": "{no,yes}",
        "day": "string",
        "weight": "string",
    }
    attributes = "".join(f"@attribute {name} {kinds.get(name, 'numeric')}\n" for name in columns)
    (folder / "survey.csv").write_text(",".join(columns) + "\n" + body)
    (folder / "survey.arff").write_text(f"@relation survey\n{attributes}@data\n{body}")
    return folder / "survey.csv", folder / "survey.arff"


def survey_jobs(scale, folder):
    table, arff = write_survey(folder, 20_000 * scale)
    start = opening.load(str(table)).content
    run = nnviz.Run(start.experiment, data=start.examples)
    run.train(2000)
    run.save(folder / "run.nnviz")
    return {
        "import CSV": lambda: opening.load(str(table)),
        "import ARFF": lambda: opening.load(str(arff)),
        "importance": run.importance,
        "nnviz predict": command("predict", folder / "run.nnviz", table),
        "nnviz sweep --folds 5": command("sweep", table, "--folds", 5, "--seeds", 1),
    }


def write_photos(folder, count):
    """Noisy JPEGs of about 200 pixels a side, in four classes."""
    random = np.random.default_rng(count)
    for number in range(count):
        (kind := folder / f"class{number % 4}").mkdir(parents=True, exist_ok=True)
        small = Image.fromarray(random.integers(0, 100 + 50 * (number % 4), (24, 24, 3), np.uint8))
        small.resize(tuple(random.integers(150, 250, 2))).save(kind / f"{number}.jpg")
    return folder


def picture_jobs(scale, folder):
    photos = write_photos(folder / f"photos{scale}", 1000 * scale)
    start = opening.load(str(photos)).content
    run = nnviz.Run(start.experiment, data=start.examples)
    run.train(20)
    kept = folder / "run.nnviz"
    grey = np.random.default_rng(0).integers(0, 256, (5000 * scale, 30, 30), np.uint8)
    labels = np.arange(len(grey), dtype=np.uint8) % 5
    np.savez(folder / "set.npz", x_train=grey, y_train=labels)
    (folder / "train-images-idx3-ubyte").write_bytes(idx(grey))
    (folder / "train-labels-idx1-ubyte").write_bytes(idx(labels))
    return {
        "import the folder": lambda: opening.load(str(photos)),
        "import five times as many, npz": lambda: opening.load(str(folder / "set.npz")),
        "the same, IDX": lambda: opening.load(str(folder / "train-images-idx3-ubyte")),
        "results": run.results,
        "save": lambda: run.save(kept),
        "open": lambda: nnviz.Run.load(kept),
        "export predictions": lambda: run.export(folder / "out.csv", "predictions"),
        "nnviz predict": command("predict", kept, photos),
    }


def write_homework(folder, students):
    saved.save(LESSON, folder / "set.nnviz")
    (hand_ins := folder / f"class of {students}").mkdir()
    for number in range(students):
        first = trained(CLASSES.changed({"seed": number, "layers.0.units": 2 + number % 7}))
        hand_in(hand_ins / f"{number}.nnviz", f"Student {number}", "It bends.", first)
    return folder / "set.nnviz", hand_ins


def homework_jobs(scale, folder):
    return {"nnviz mark": command("mark", *write_homework(folder, 30 * scale))}


def compare(subject, jobs):
    with tempfile.TemporaryDirectory() as folder:
        usual, large = ({n: best(job, 2) for n, job in jobs(s, Path(folder)).items()} for s in (1, 10))
    for name in usual:
        note = f"{usual[name]:.3f} s, then {large[name]:.3f} s"
        report(f"{subject}: {name}", large[name] / usual[name], "×", at_most=GROWTH, note=note)


def rows(_):
    compare("100,000 rows", table_jobs)


def surveys(_):
    compare("20,000 untidy rows", survey_jobs)


def pictures(_):
    compare("1,000 photos", picture_jobs)


def homework(_):
    compare("30 hand-ins", homework_jobs)


def parameters(_):
    compare("90,000 parameters", network_jobs)


def steps(_):
    compare("10⁶ steps, 1,000 seeds", training_jobs)


if __name__ == "__main__":
    main(__doc__, rows, surveys, pictures, homework, parameters, steps)
