"""Every reader answers damaged or extreme input with a result or an `nnviz.Error`."""

import contextlib
import io
import json
import random
import zipfile

import numpy as np
import openpyxl
import pytest

import nnviz
from nnviz.data import sources
from nnviz.experiment import Data
from nnviz.experiment.text import PRESETS
from nnviz.session.commands import comparing
from nnviz.session.session import Session
from nnviz.storage import opening
from nnviz.training.lesson import Lesson
from nnviz.training.state import Start
from tests.helpers import FIXTURES, eventful_run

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


def use(found):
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
    run.diagnose()
    return run


def accepted(attempt, count, seed):
    """How many attempts gave a result. Any exception but a refusal fails the test."""
    results = 0
    for case in range(count):
        try:
            attempt(random.Random(f"{seed} {case}"))
            results += 1
        except nnviz.Error as error:
            assert len(str(error)) > 10
    return results


def through_a_file(path, content):
    path.write_bytes(content)
    return use(opening.load(str(path)).content)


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


@pytest.mark.parametrize("name", ["run", "lesson", "version 2"])
def test_saved_files(name, tmp_path, desk):
    path = FIXTURES / "version-1" / f"{name}.nnviz"
    if name == "version 2":
        work = desk("x-sin-x")
        work.train(30)
        work.do(comparing.pin)
        work.do(Session.set_view, {"landscape": [(0, "weight", 1), (1, "bias", 0)], "strokes": [[(0, 1)]]})
        work.save(path := tmp_path / "saved.nnviz")
    content = path.read_bytes()

    def attempt(chance):
        def change(member, part):
            if member == "manifest.json":
                return json.dumps(with_an_extreme(json.loads(part), chance)) if how == "manifest" else part
            if how != "numbers" or chance.random() < 0.7:
                return part
            array = np.load(io.BytesIO(part))
            stream = io.BytesIO()
            with np.errstate(all="ignore"):
                array.flat[chance.randrange(array.size)] = np.array(
                    chance.choice([-1, 1e9, 1e30, np.nan, 0.5])
                ).astype(array.dtype)
            np.save(stream, array)
            return stream.getvalue()

        how = chance.choice(["bytes", "manifest", "manifest", "numbers"])
        through_a_file(
            tmp_path / "a.nnviz", mangled(content, chance) if how == "bytes" else repacked(content, change)
        )

    assert 5 < accepted(attempt, 400, name) < 300
