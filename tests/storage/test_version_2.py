"""These files use every feature of format version 2. They, and what is expected of them, never change."""

import hashlib
import json

import numpy as np
import pytest

import nnviz
from nnviz.homework import marks
from nnviz.storage import saved
from nnviz.training.lesson import as_run
from tests.helpers import FIXTURES

FOLDER = FIXTURES / "version-2"


def digest(*arrays):
    joined = b"".join(np.asarray(each, "<f8").tobytes() for each in arrays if each is not None)
    return hashlib.sha256(joined).hexdigest()[:16]


def exact_facts(run):
    """What is stored, and so the same on every computer."""
    examples = run.dataset.examples
    dataset = run.dataset
    preparation = dataset.preparation
    timeline = run.timeline
    facts = {
        "timeline": [run.step, timeline.end, timeline.diverged, [event.step for event in timeline.events]],
        "columns": [examples.inputs[:4], examples.targets[:4], examples.classes, examples.group_names],
        "reading": [examples.dropped_rows, examples.left_out, examples.remarks, examples.filled],
        "shapes": [examples.image_shape, examples.painting, examples.test_rows, examples.task],
        "rows": digest(dataset.x, dataset.y, examples.groups),
        "split": digest(dataset.is_test, dataset.is_validation),
        "scaling": digest(*preparation.input_scaling, *preparation.target_scaling, preparation.filling),
        "tensors": {name: digest(values) for name, values in run.tensors.items()},
        "history": digest(*(np.nan_to_num(each) for each in run.history)),
        "pins": [
            [pin.experiment.title, pin.results.loss, digest(pin.fit and pin.fit.outputs)] for pin in run.pins
        ],
        "authorship": run.authorship,
    }
    return json.loads(json.dumps(facts))


def runs_in(folder):
    runs = {name: nnviz.Run.load(folder / f"{name}.nnviz") for name in ("run", "images")}
    for index, scene in enumerate(saved.load(folder / "hand-in.nnviz").scenes):
        parts = {"original": scene.original, "work": scene.work}
        stored = {key: part for key, part in parts.items() if part and part is not scene.experiment}
        runs |= {f"{key} {index}": as_run(part) for key, part in stored.items()}
    return runs


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_version_2_files_open_whole_for_good(tmp_path, is_saved_again):
    expected = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
    folder = tmp_path if is_saved_again else FOLDER
    for path in FOLDER.glob("*.nnviz"):
        saved.save(saved.load(path), tmp_path / path.name)
    lesson = saved.load(folder / "hand-in.nnviz")
    assert [lesson.title, lesson.summary, lesson.current, *lesson.writing] == expected["lesson"]
    assert [scene.experiment for scene in lesson.scenes] == list(
        map(nnviz.Experiment.from_dict, expected["scenes"])
    )
    assert [mark.met for mark in marks.Marking(lesson).of_file(folder / "hand-in.nnviz")] == expected["met"]
    runs = runs_in(folder)
    assert list(runs) == list(expected["runs"])
    for run, facts in zip(runs.values(), expected["runs"].values(), strict=True):
        assert run.experiment == nnviz.Experiment.from_dict(facts["recipe"])
        assert exact_facts(run) == facts["exact"]
        for step, loss in facts["losses"].items():
            run.seek(int(step))
            assert run.loss() == pytest.approx(loss, rel=1e-2)
