import json
import os
import zipfile

import numpy as np
import pytest

import nnviz
from nnviz import limits
from nnviz.kernel.buffers import Stop
from nnviz.session.session import Session
from nnviz.storage import opening
from nnviz.training import lesson
from tests.helpers import FIXTURES, changed, eventful_run, flat, same_weights, trained


@pytest.fixture
def path(tmp_path):
    trained("xor").save(path := tmp_path / "run.nnviz")
    return path


def test_a_reopened_run_continues_and_rewinds_bit_for_bit(tmp_path):
    run, seen = eventful_run()
    run.seek(777)
    run.save(tmp_path / "run.nnviz")
    again = nnviz.Run.load(tmp_path / "run.nnviz")
    assert (again.step, again.experiment) == (777, run.experiment)
    for each in (run, again):
        each.train(1200)
    assert same_weights(run, again)
    np.testing.assert_array_equal(run.history.buckets, again.history.buckets)
    for step, weights in seen.items():
        again.seek(step)
        assert (flat(again.weights) == weights).all()


def test_it_opens_without_its_table_and_does_not_tell_where_that_was(tmp_path):
    (table := tmp_path / "secret-folder" / "t.csv").parent.mkdir()
    table.write_text("a,colour,y\n" + "".join(f"{i / 7},{'rg'[i % 2]},{i * i}\n" for i in range(20)))
    run = trained(opening.load(str(table)).experiment)
    run.save(tmp_path / "run.nnviz")
    table.unlink()
    assert (nnviz.Run.load(tmp_path / "run.nnviz").predict([[1, "g"]]) == run.predict([[1, 0]])).all()
    assert b"secret" not in zipfile.ZipFile(tmp_path / "run.nnviz").read("manifest.json")


def test_a_failed_write_leaves_the_earlier_file_whole(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    run = trained("parabola")
    monkeypatch.setattr(os, "fsync", full)
    for write in (run.save, lambda path: run.export(path, "json")):
        with pytest.raises(nnviz.Error, match="no space left"):
            write(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def rewritten(path, change):
    with zipfile.ZipFile(path) as package:
        members = {name: package.read(name) for name in package.namelist()}
    manifest = json.loads(members.pop("manifest.json"))
    change(manifest, members)
    with zipfile.ZipFile(result := path.with_name("changed.nnviz"), "w") as package:
        for name, content in {"manifest.json": json.dumps(manifest), **members}.items():
            package.writestr(name, content)
    return result


def test_bad_files_get_clear_messages(path, monkeypatch):
    def refusal(path):
        with pytest.raises(nnviz.Error) as error:
            nnviz.Run.load(path)
        return str(error.value)

    assert "newer nnviz" in refusal(rewritten(path, lambda manifest, _: manifest.update(version=2)))
    assert "not a run" in refusal(rewritten(path, lambda manifest, _: manifest.update(format="other")))
    assert "wrong shape" in refusal(
        rewritten(path, lambda manifest, _: manifest["run"]["recipe"]["layers"][0].update(units=99))
    )
    np.save(pickled := path.with_name("pickled.npy"), np.array([print], object))
    assert "damaged" in refusal(
        rewritten(path, lambda _, members: members.update({"arrays/0.npy": pickled.read_bytes()}))
    )
    assert "no such file" in refusal(path.with_name("absent.nnviz"))
    (cut := path.with_name("cut.nnviz")).write_bytes(path.read_bytes()[:-40])
    assert "incomplete" in refusal(cut)
    with cut.open("wb") as huge:
        huge.truncate(limits.FILE_BYTES + 1)
    assert "limit is 500 MB" in refusal(cut)


def test_a_lesson_keeps_the_students_work_and_the_original(tmp_path):
    session = Session(changed("xor"), Stop())
    session.run.train(100)
    session.add_scene(changed("xor", title="One", view__views=["output"]), trained=True, lesson_title="Mine")
    session.restart(changed("parabola"))
    session.add_scene(changed("parabola", title="Two"), trained=False, lesson_title="Mine")
    session.edit(lambda e: changed(e, seed=77))
    session.go_to_scene(0)
    lesson.save(session.document(), tmp_path / "lesson.nnviz")

    session = Session(lesson.load(tmp_path / "lesson.nnviz"), Stop())
    assert (session.lesson.title, session.run.step, session.run.experiment.view.views) == (
        "Mine",
        100,
        ("output",),
    )
    session.go_to_scene(1)
    assert session.run.experiment.seed == 77
    session.reset_scene()
    assert (session.run.experiment.title, session.run.experiment.seed) == ("Two", changed("parabola").seed)
    session.move_scene(-1)
    assert [scene.experiment.title for scene in session.lesson.scenes] == ["Two", "One"]
    session.move_scene(None)
    assert session.run.experiment.title == "One"


def test_version_1_files_open_whole_for_good():
    """These files, and what is expected of them, never change."""
    expected = json.loads((FIXTURES / "version-1" / "expected.json").read_text(encoding="utf-8"))
    saved = lesson.load(FIXTURES / "version-1" / "lesson.nnviz")
    assert [
        saved.title,
        saved.summary,
        saved.current,
        [scene.experiment.title for scene in saved.scenes],
    ] == expected["lesson"]
    runs = {"run": nnviz.Run.load(FIXTURES / "version-1" / "run.nnviz")}
    for index, scene in enumerate(saved.scenes):
        runs[f"scene {index}"] = (
            nnviz.Run(scene.original)
            if isinstance(scene.original, nnviz.Experiment)
            else nnviz.Run.from_state(scene.original)
        )
        runs |= {f"work {index}": nnviz.Run.from_state(scene.work)} if scene.work else {}
    assert list(runs) == list(expected["runs"])
    for run, facts in zip(runs.values(), expected["runs"].values(), strict=True):
        dataset = run.dataset
        examples = run.dataset.examples
        assert run.experiment == nnviz.Experiment.from_dict(facts["recipe"])
        assert [
            run.step,
            run.timeline.end,
            run.diverged,
            len(run.timeline.events),
            *map(len, run.history),
        ] == facts["timeline"]
        assert (
            json.loads(
                json.dumps(
                    [
                        examples.inputs,
                        examples.targets,
                        examples.classes,
                        examples.dropped_rows,
                        examples.left_out,
                    ]
                )
            )
            == facts["columns"]
        )
        assert (dataset.test_rows.tolist(), flat(run.weights).tolist()) == (
            facts["test_rows"],
            facts["weights"],
        )
        np.testing.assert_allclose(run.predict(dataset.x[:5]), facts["predictions"], rtol=1e-4, atol=1e-5)
        for step, loss in facts["losses"].items():
            run.seek(int(step))
            assert run.loss() == pytest.approx(loss, rel=1e-2)
