"""Other vector widths, and the cache. arm.py has the kernels of other processors."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import nnviz
from nnviz import files
from nnviz.kernel import library, target
from tests.helpers import eventful_run, flat

HERE = Path(__file__).parent
OTHER_WIDTHS = [lanes for lanes in (4, 8, 16) if lanes != target.current().lanes]


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        cwd=HERE.parents[1],
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


@pytest.fixture(scope="module")
def _compiled():
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda lanes: python("-m", "nnviz", "train", "xor", NNVIZ_LANES=str(lanes)), OTHER_WIDTHS
            )
        )


@pytest.mark.other_widths
@pytest.mark.parametrize("lanes", OTHER_WIDTHS)
def test_the_mathematics_holds_at_each_width(lanes, _compiled):
    done = python(
        "-m",
        "pytest",
        "-q",
        "--numprocesses=0",
        "-p",
        "no:cacheprovider",
        HERE / "test_mathematics.py",
        HERE / "test_threads.py",
        NNVIZ_LANES=str(lanes),
    )
    assert " passed" in done.stdout


@pytest.mark.other_widths
@pytest.mark.parametrize("lanes", OTHER_WIDTHS)
def test_a_run_saved_at_one_width_opens_at_another(lanes, _compiled, tmp_path):
    run, seen = eventful_run()
    run.save(tmp_path / "here.nnviz")
    script = "import nnviz, sys; run = nnviz.Run.load(sys.argv[1]); run.save(sys.argv[2]); "
    script += "run.seek(130); run.save(sys.argv[3]); run.train(1500)"
    python(
        "-c",
        script,
        *(tmp_path / f"{name}.nnviz" for name in ("here", "there", "rewound")),
        NNVIZ_LANES=str(lanes),
    )
    there, rewound = (nnviz.Run.load(tmp_path / f"{name}.nnviz") for name in ("there", "rewound"))
    assert (flat(there.weights) == seen[run.step]).all()
    np.testing.assert_array_equal(there.history.marks, run.history.marks)
    np.testing.assert_allclose(flat(rewound.weights), seen[130], atol=1e-4)


def test_a_damaged_and_unwritable_cache_costs_one_compile(tmp_path):
    library.load()
    name = library.file_name(target.current())
    (tmp_path / name).mkdir()  # nothing can be read from here, or written here
    done = python("-m", "nnviz", "train", "xor", NNVIZ_CACHE_DIR=str(tmp_path))
    assert done.stderr.count("Compiling") == 1
    whole = (files.folder("cache") / name).read_bytes()
    for damaged in (b"", whole[:-1], whole[:999] + b"?!" + whole[1001:]):
        (tmp_path / "copy").write_bytes(damaged)
        assert library._read(tmp_path / "copy") is None


def test_training_loads_neither_qt_nor_the_compiler():
    library.load()
    script = "import nnviz, sys; nnviz.Run(nnviz.Experiment.load('xor')).train(9); print(*sys.modules)"
    assert not {"PySide6", "numba", "onnx"} & set(python("-c", script).stdout.split())


def test_the_caches_key_follows_what_is_compiled_in_and_nothing_else(tmp_path):
    shutil.copytree(Path(nnviz.__file__).parent, tmp_path / "nnviz")

    def key_after(file, old, new):
        path = tmp_path / "nnviz" / file
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")
        script = "from nnviz.kernel import library, target; print(library.file_name(target.current()))"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).strip()

    keys = [library.file_name(target.current())]
    assert key_after("experiment/choices.py", "Steps straight downhill.", "Other words.") == keys[0]
    keys.append(key_after("limits.py", "UNITS = 1024", "UNITS = 20480"))
    keys.append(key_after("experiment/choices.py", '"mae": Choice', '"l1_loss": Choice'))
    keys.append(key_after("kernel/source/layers/dense.py", "width, 1)", "width, 1.0)"))
    assert len(set(keys)) == 4


def test_a_failed_compile_is_an_error_that_gives_the_reason():
    with pytest.raises(nnviz.Error, match=r"did not compile: .*no-such-processor"):
        library.build(target.Target("x86_64-unknown-linux-gnu", "generic", "no-such-processor"))
