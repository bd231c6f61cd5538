"""From starting the process to the first paint, and to a trained and drawn network. It needs a display."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks.report import best, main, report
from tests.benchmarks.scaling import COMMAND, command

BUNDLE = Path(__file__).parents[2] / "dist" / "nnviz" / "nnviz"


def launch(program, is_first):
    with tempfile.TemporaryDirectory() as home:
        variables = {"HOME": home, **{n: os.environ[n] for n in ("DISPLAY", "XAUTHORITY") if n in os.environ}}
        start = time.time()
        said = subprocess.check_output(
            [program, "--self-test", "parabola", Path(home, "out.onnx")],
            env=variables if is_first else {**os.environ, "NNVIZ_DATA_DIR": home},
            text=True,
        )
    return [float(line.split()[0]) - start for line in said.splitlines()[:2]]


def launches(name, program, is_first):
    painted, trained = np.median([launch(program, is_first) for _ in range(7)], axis=0)
    report(f"{name}: first paint", painted, "s", at_most=1)
    report(f"{name}: trained, with every plot drawn", trained, "s", at_most=2)


def checkout(_):
    report("nnviz --help", best(command("--help"), 5), "s", at_most=0.3)
    report("nnviz train xor", best(command("train", "xor"), 5), "s")
    launches("warm start", COMMAND, is_first=False)


def bundle(_):
    """It needs packaging/build.py to have been run."""
    launches("the app, with an empty home", BUNDLE, is_first=True)


if __name__ == "__main__":
    main(__doc__, checkout, bundle)
