import json
import os
import zipfile

import numpy as np
import pytest

import nnviz
from nnviz import limits
from nnviz.experiment import Data
from nnviz.storage import opening, saved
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
    run = trained(opening.load(str(table)).content.experiment)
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

    assert "newer nnviz" in refusal(rewritten(path, lambda manifest, _: manifest.update(version=3)))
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


def test_version_1_files_open_whole_for_good():
    """These files, and what is expected of them, never change."""
    expected = json.loads((FIXTURES / "version-1" / "expected.json").read_text(encoding="utf-8"))
    lesson = saved.load(FIXTURES / "version-1" / "lesson.nnviz")
    assert [
        lesson.title,
        lesson.summary,
        lesson.current,
        [scene.experiment.title for scene in lesson.scenes],
    ] == expected["lesson"]
    runs = {"run": nnviz.Run.load(FIXTURES / "version-1" / "run.nnviz")}
    for index, scene in enumerate(lesson.scenes):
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
                        [(column.name, column.categories) for column in examples.inputs],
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


@pytest.fixture(params=["today", "later"])
def defaults(request, monkeypatch):
    if request.param == "later":
        other = {"samples": 77, "noise": 0.3, "test_fraction": 0.35, "standardize": False}

        def setting(data, key):
            return other[key] if getattr(data, key) is None else getattr(data, key)

        monkeypatch.setattr(Data, "setting", setting)


def test_version_1_keeps_its_rows_split_and_losses_whatever_the_defaults(defaults, tmp_path):
    """Its scenes leave everything that they can to the defaults. The files never change."""
    expected = json.loads((FIXTURES / "version-1" / "defaults.json").read_text())
    lesson = saved.load(FIXTURES / "version-1" / "defaults.nnviz")
    saved.save(lesson, tmp_path / "again.nnviz")
    for scenes in (lesson.scenes, saved.load(tmp_path / "again.nnviz").scenes):
        for scene, facts in zip(scenes, expected, strict=True):
            is_recipe = isinstance(scene.original, nnviz.Experiment)
            run = nnviz.Run(scene.original) if is_recipe else nnviz.Run.from_state(scene.original)
            dataset = run.dataset
            assert (len(dataset.x), dataset.examples.task) == (facts["rows"], facts["task"])
            assert [len(dataset.test_rows), dataset.test_rows.sum()] == facts["test_rows"]
            assert run.loss() == pytest.approx(facts["loss"], rel=1e-4)
            assert (run.test_loss() or 0) == pytest.approx(facts["test_loss"] or 0, rel=1e-4)


def test_a_saved_run_keeps_its_split_and_scaling_whatever_the_rules(tmp_path, monkeypatch):
    run = trained(changed("parabola", data={"source": "x-sin-x"}, training__steps=5))
    run.save(tmp_path / "run.nnviz")
    monkeypatch.setattr("nnviz.data.dataset.prepare", None)
    again = nnviz.Run.load(tmp_path / "run.nnviz")
    assert (again.loss(), again.test_loss()) == (run.loss(), run.test_loss())
    again.change(changed(again.experiment, data__edits=[{"point": [0, 0]}]))
    assert (again.predict([3]) == run.predict([3])).all()


def test_images_keep_their_shape_and_their_scaling(tmp_path):
    experiment = changed(opening.load("digits").content.experiment, data__standardize=True)
    nnviz.Run(experiment).save(path := tmp_path / "digits.nnviz")

    def as_version_1(manifest, _):
        manifest["version"] = 1
        del manifest["run"]["preparation"], manifest["run"]["pins"], manifest["run"]["data"]["image_shape"]

    new, old = (nnviz.Run.load(each).dataset for each in (path, rewritten(path, as_version_1)))
    assert new.examples.image_shape == old.examples.image_shape == (1, 8, 8)
    assert len(set(new.encoder.input_scaling.mean)) == 1
    np.testing.assert_allclose(old.encoder.input_scaling.mean, old.x[old.is_training].mean(axis=0))
