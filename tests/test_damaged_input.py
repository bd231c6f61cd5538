"""Every reader answers damaged or extreme input with a result or an `nnviz.Error`."""

import contextlib
import gzip
import io
import json
import random
import signal
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image

import nnviz
from nnviz.data import sources
from nnviz.experiment import Data
from nnviz.experiment.text import PRESETS
from nnviz.homework import marks
from nnviz.kernel import library
from nnviz.storage import opening, saved
from nnviz.training.lesson import Lesson
from nnviz.training.state import Start
from tests.data.test_images import write_idx, write_npz
from tests.helpers import FIXTURES, eventful_run

MOST_BYTES = 2_000_000_000
MOST_SECONDS = 30
EXTREMES = [
    None,
    True,
    -1,
    0,
    1,
    2**63,
    10**400,
    1e-320,
    3e38,
    1e39,
    float("nan"),
    float("inf"),
    "",
    "\0",
    "\ud800",
]
EXTREMES += ["x" * 5000, "softmax", [], [[]], [1, "a"], [0.5, 0.5], {}, {"units": 1}]
PIECES = [
    b"\0",
    b"\xff\xfe",
    b'"',
    b",",
    b";",
    b"\n",
    b"\r",
    b"\t",
    b"-",
    b"9" * 400,
    b"e999",
    b"[[",
    b"=",
    b"#",
    b"%",
]
TABLE = "size;colour;mass;kind\n" + "".join(
    f"{n},5;{'ab'[n % 2]};{n * n};{'xyz'[n % 3]}\n" for n in range(20)
)


def mangled(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(content) + 1)
        end = start + chance.choice([0, 0, 1, 1, 5, 40, 10**6])
        content[start:end] = chance.choice([b"", chance.randbytes(1), chance.choice(PIECES), content[:30]])
    return bytes(content)


def with_an_extreme(tree, chance):
    tree = node = json.loads(json.dumps(tree))
    while True:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key]) or chance.random() < 0.1:
            node[key] = chance.choice(EXTREMES)
            return tree
        node = node[key]


def use(found, diagnoses=True):
    """Whatever is accepted must also work."""
    if isinstance(found, Lesson):
        found = found.scenes[found.current].work or found.scenes[found.current].original
    if isinstance(found, nnviz.Experiment | Start):
        run = (
            nnviz.Run(found)
            if isinstance(found, nnviz.Experiment)
            else nnviz.Run(found.experiment, data=found.examples)
        )
    else:
        run = nnviz.Run.from_state(found)
        run.seek(min(run.step // 3, 5000))
    with contextlib.suppress(nnviz.Diverged):
        run.train(3)
    if diagnoses:
        run.diagnose()
    return run


@contextlib.contextmanager
def capped():
    """On Linux, a file that takes too much memory or processor time fails its test, and not the computer."""
    if sys.platform != "linux":
        yield
        return
    import resource

    def give_up(*_):
        pytest.fail("A damaged file took too long.")

    usual = resource.getrlimit(resource.RLIMIT_AS)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    handler = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MOST_BYTES, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, usual)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)


def accepted(attempt, count, seed):
    """How many attempts gave a result. Any exception but a refusal fails the test."""
    library.load()  # its compile is no part of any attempt
    results = 0
    for case in range(count):
        try:
            with capped():
                attempt(random.Random(f"{seed} {case}"))
            results += 1
        except nnviz.Error as error:
            assert len(str(error)) > 10
    return results


def through_a_file(path, content, diagnoses=True):
    path.write_bytes(content)
    return use(opening.load(str(path)).content, diagnoses)


def test_recipe_values(tmp_path):
    recipe = eventful_run()[0].experiment.to_dict()
    recipe["data"] |= {"noise": 0.1, "test_fraction": 0.2}

    def attempt(chance):
        use(nnviz.Experiment.from_dict(with_an_extreme(recipe, chance))).save(tmp_path / "run.nnviz")
        assert nnviz.Run.load(tmp_path / "run.nnviz").step <= 3

    assert 50 < accepted(attempt, 1000, "values") < 600


def test_recipe_files(tmp_path):
    content = PRESETS["deep-l2"].read_bytes()
    assert (
        10
        < accepted(lambda chance: through_a_file(tmp_path / "a.toml", mangled(content, chance)), 400, 0)
        < 300
    )


def test_formulas():
    words = [
        *"xy12()+-*/^%,. ",
        "sin(",
        "max(",
        "9^9^9",
        "1e999",
        "9" * 400,
        "(" * 300,
        "-" * 900,
        "1j",
        "__import__",
        "[",
        ":",
        "²",
    ]

    def attempt(chance):
        formula = "".join(chance.choices(words, k=chance.randint(0, 6)))
        use(nnviz.Experiment.from_dict({"data": {"formula": formula}, "layers": [{"units": 1}]}))

    assert 10 < accepted(attempt, 1500, 0) < 500


def test_links():
    link = (
        b"https://playground.tensorflow.org/#batchSize=10&dataset=circle&learningRate=0.03&regularization=L2"
    )
    link += b"&regularizationRate=0.1&noise=5&networkShape=4,2&seed=0.5&percTrainData=50&x=true&y_hide=true"
    assert (
        50
        < accepted(lambda chance: use(opening.load(mangled(link, chance).decode("latin-1")).content), 400, 0)
        < 400
    )


def test_tables(tmp_path):
    assert (
        50
        < accepted(lambda chance: through_a_file(tmp_path / "a.csv", mangled(TABLE.encode(), chance)), 600, 0)
        < 600
    )


def repacked(content, change):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return result.getvalue()


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    content = io.BytesIO()
    for line in TABLE.splitlines():
        book.active.append(line.split(";"))
    book.save(content)

    def attempt(chance):
        damaged = repacked(
            content.getvalue(), lambda name, part: mangled(part, chance) if "sheet1" in name else part
        )
        (tmp_path / "a.xlsx").write_bytes(
            damaged if chance.random() < 0.7 else mangled(content.getvalue(), chance)
        )
        sources.load(Data(file=str(tmp_path / "a.xlsx")))

    assert 0 < accepted(attempt, 200, 0) < 200


def test_arff(tmp_path):
    header = "% a comment\n@relation r\n@attribute size numeric\n@attribute 'the day' date\n"
    header += "@attribute kind {x,y,'z z'}\n@data\n"
    content = (header + "".join(f"{n / 3},2024-01-{n + 1:02},{'xy?'[n % 3]}\n" for n in range(20))).encode()
    assert (
        10
        < accepted(lambda chance: through_a_file(tmp_path / "a.arff", mangled(content, chance)), 300, 0)
        < 300
    )


def with_a_wild_header(content, chance):
    """Sizes are near the start of a file, and a reader must not believe them."""
    content = bytearray(content)
    start = chance.randrange(min(len(content), 130))
    content[start : start + 2] = chance.choice(
        [b"\xff\xff", b"\x7f\xff", b"\0\0", b"99", chance.randbytes(2)]
    )
    return bytes(content)


def damaged(content, chance):
    return chance.choice([mangled, with_a_wild_header])(content, chance)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".webp", ".tiff", ".gif"])
def test_pictures(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)).save(path)
    content = path.read_bytes()

    def attempt(chance):
        path.write_bytes(damaged(content, chance))
        sources.load(Data(file=str(path)))

    assert 0 < accepted(attempt, 150, suffix) < 150


def test_idx(tmp_path):
    path = write_idx(tmp_path)
    contents = {each: gzip.decompress(each.read_bytes()) for each in sorted(tmp_path.glob("*.gz"))}

    def attempt(chance):
        chosen = chance.choice(list(contents))
        for each, content in contents.items():
            each.write_bytes(gzip.compress(damaged(content, chance) if each == chosen else content, 1))
        sources.load(Data(file=str(path)))

    assert 0 < accepted(attempt, 200, 0) < 200


def test_npz(tmp_path):
    path = write_npz(tmp_path)
    content = path.read_bytes()

    def attempt(chance):
        def change(_, part):
            return damaged(part, chance) if chance.random() < 0.4 else part

        path.write_bytes(repacked(content, change) if chance.random() < 0.8 else mangled(content, chance))
        sources.load(Data(file=str(path)))

    assert 0 < accepted(attempt, 300, 0) < 300


def damaged_archive(content, chance):
    def change(member, part):
        if member == "manifest.json":
            return json.dumps(with_an_extreme(json.loads(part), chance)) if how == "manifest" else part
        if how != "numbers" or member != chosen:
            return part
        array = np.load(io.BytesIO(part))
        stream = io.BytesIO()
        with np.errstate(all="ignore"):
            for place in chance.sample(range(array.size), min(array.size, 2)):
                array.flat[place] = np.array(chance.choice([-1, 1e9, 1e30, np.nan, 0.5])).astype(array.dtype)
        np.save(stream, array)
        return stream.getvalue()

    how = chance.choice(["bytes", "manifest", "manifest", "numbers"])
    chosen = chance.choice(zipfile.ZipFile(io.BytesIO(content)).namelist())
    return mangled(content, chance) if how == "bytes" else repacked(content, change)


@pytest.mark.parametrize("name", ["version-1/run", "version-1/lesson", "version-2/run", "version-2/images"])
def test_saved_files(name, tmp_path):
    content = (FIXTURES / f"{name}.nnviz").read_bytes()

    def attempt(chance):
        diagnoses = name.startswith("version-1") or chance.random() < 0.05  # these have many more to try
        through_a_file(tmp_path / "a.nnviz", damaged_archive(content, chance), diagnoses)

    assert 5 < accepted(attempt, 400, name) < 300


def test_hand_ins(tmp_path):
    """Marking never raises: a file gets its marks, or a problem."""
    path = FIXTURES / "version-2" / "hand-in.nnviz"
    content = path.read_bytes()
    marking = marks.Marking(saved.load(path))
    unreadable = []

    def attempt(chance):
        (tmp_path / "a.nnviz").write_bytes(damaged_archive(content, chance))
        found = list(marking.of_file(tmp_path / "a.nnviz"))
        marks.as_csv(found).encode()
        unreadable.append(found[0].scene is None)

    assert accepted(attempt, 200, 0) == 200 and 20 < sum(unreadable) < 190
