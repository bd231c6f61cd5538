"""Saving and recovery: no file changes unasked, and no work is left without a file or a copy."""

import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import nnviz
from nnviz import files
from nnviz.experiment import Data
from nnviz.session.commands import comparing, data, playing
from nnviz.session.session import Session
from nnviz.storage import recovery, saved
from nnviz.storage.keeper import Changed, Unnamed
from tests.helpers import FIXTURES, same_weights, trained


@pytest.fixture
def file(tmp_path):
    trained("xor").save(tmp_path / "a.nnviz")
    return tmp_path / "a.nnviz"


def kept_seeds():
    return sorted(recovery.restore(copy).content.experiment.seed for copy in recovery.unsaved_work())


def test_a_table_is_a_new_document(desk, file, table):
    before = file.read_bytes()
    work = desk(file)
    work.edit(seed=41)
    work.open_table(table)
    with pytest.raises(Unnamed):
        work.save()
    work.tick()
    assert (file.read_bytes(), kept_seeds()) == (before, [0, 41])
    work.do(Session.undo)
    work.save()
    assert nnviz.Run.load(file).experiment.seed == 41


def test_a_table_leaves_a_scenes_work_alone(desk, table):
    work = desk("curves")
    work.train(9)
    work.open_table(table)
    assert work.session.lesson is None
    assert recovery.restore(recovery.unsaved_work()[0]).content.scene.work.step == 9


def test_leaving_a_table_for_a_built_in_set_keeps_the_work_on_the_table(desk, table, file):
    work = desk("xor")
    work.open_table(table)
    work.save(file)
    work.do(data.use_data, Data(source="moons"), "Moons")
    with pytest.raises(Unnamed):
        work.save()


def test_other_columns_are_an_edit_only_of_the_tables_own_document(desk, table, file):
    work = desk(table)
    home = work.session.home
    reread = (work.run.experiment.data, work.run.dataset.examples, home)
    work.do(data.use_table, *reread)
    assert work.session.home is home
    work.open(file)
    work.do(data.use_table, *reread)
    assert work.session.home.file is None


def test_a_run_is_never_saved_over_its_own_table(desk, table):
    before = table.read_bytes()
    with pytest.raises(nnviz.Error, match="made from"):
        desk(table).save(table)
    assert table.read_bytes() == before


def test_launching_and_quitting_adds_no_copies(desk, file):
    work = desk("xor")
    work.edit(seed=41)
    work.quit()
    for what in (None, None, file, None, file, "parabola", "parabola", None):
        desk(what).quit()
    assert (len(recovery.everything()), kept_seeds()) == (3, [41])


def test_the_next_launch_has_the_step_the_view_and_the_file(desk, file):
    work = desk(file)
    work.do(playing.seek, 77)
    work.do(Session.set_view, {"warp": True})
    work.quit()
    again = desk()
    assert (again.run.step, again.run.experiment.view.warp) == (77, True)
    assert not again.session.document().is_unsaved
    again.edit(seed=41)
    again.save()
    assert nnviz.Run.load(file).experiment.seed == 41


def test_a_trained_preset_is_kept_however_soon_another_is_opened(desk):
    work = desk("xor")
    work.train(1500)
    work.open("parabola")
    work.open("deep-l2")
    (copy,) = recovery.everything()
    assert same_weights(nnviz.Run.load(copy.path), trained("xor")) and not copy.is_spare()


def test_saved_work_and_unedited_presets_make_room_and_other_work_never_does(desk, file, monkeypatch):
    monkeypatch.setattr(recovery, "MOST_COPIES", 4)

    def leave_work(seed):
        work = desk("xor")
        work.edit(seed=seed)
        work.quit()
        return work.crowded, sorted(
            copy.note.title[:3] for copy in recovery.everything() if copy.note.path is None
        )

    leave_work(41)
    preset = desk("parabola")
    preset.train(5)
    preset.quit()
    desk(file).quit()
    leave_work(42)
    assert leave_work(43) == ([], ["Fit", "XOR", "XOR", "XOR"]) and len(recovery.everything()) == 4
    assert leave_work(44) == ([], ["XOR"] * 4)
    assert leave_work(45) == ([True], ["XOR"] * 5)
    assert kept_seeds() == [41, 42, 43, 44, 45]
    assert [recovery.restore(copy).content.experiment.seed for copy in recovery.oldest_to_clear()] == [41, 42]


def test_size_counts_against_the_room_too(desk, monkeypatch):
    monkeypatch.setattr(recovery, "MOST_BYTES", 1)
    for seed in (41, 42):
        work = desk("xor")
        work.edit(seed=seed)
        work.quit()
    assert work.crowded and kept_seeds() == [41, 42]


def test_a_copy_whose_file_has_been_replaced_is_the_only_one(desk, file):
    desk(file).quit()
    assert not recovery.unsaved_work()
    trained("parabola").save(file)
    assert len(recovery.unsaved_work()) == 1
    with pytest.raises(Changed):
        desk().save()


def test_two_windows_on_one_copy_each_keep_their_own_work(desk):
    first = desk("xor")
    first.edit(seed=41)
    first.tick()
    second = desk()
    second.edit(seed=42)
    second.tick()
    first.tick()
    assert kept_seeds() == [41, 42]


def test_save_does_not_replace_a_file_that_has_changed(desk, file):
    first = desk(file)
    second = desk(file)
    os.utime(file, (0, 0))  # a new date alone is no change
    first.edit(seed=41)
    first.save()
    first.save()
    second.edit(seed=42)
    with pytest.raises(Changed, match=r"a\.nnviz has changed"):
        second.save()
    assert nnviz.Run.load(file).experiment.seed == 41
    second.save(file)
    file.unlink()
    second.save()
    assert nnviz.Run.load(file).experiment.seed == 42


def test_nothing_replaces_a_write_protected_file(desk, file):
    before = file.read_bytes()
    file.chmod(0o444)
    work = desk(file)
    work.edit(seed=41)
    for write in (work.save, lambda: trained("xor").save(file), lambda: trained("xor").export(file, "json")):
        with pytest.raises(nnviz.Error, match="write-protected"):
            write()
    assert file.read_bytes() == before and work.session.document().is_unsaved


def test_work_that_a_full_disk_refused_is_named_at_the_end_or_kept_once_there_is_room(desk, full_disk):
    work = desk("xor")
    full_disk()
    work.edit(seed=41)
    work.open("parabola")
    work.tick()
    work.tick()
    assert [each.content.experiment.seed for each in work.keeper.unkept()] == [41]
    assert len(work.failures) == 1 and "no space" in str(work.failures[0])
    assert not list((files.folder("data") / "work").iterdir())
    full_disk(False)
    assert not work.quit() and kept_seeds() == [41]


def test_a_failed_copy_leaves_the_one_before(desk, full_disk):
    work = desk("xor")
    work.edit(seed=41)
    work.tick()
    work.edit(seed=42)
    full_disk()
    assert len(work.quit()) == 1 and kept_seeds() == [41]


def test_pins_are_saved_and_python_passes_them_on(desk, file):
    work = desk(file)
    work.do(comparing.pin)
    assert work.session.document().is_unsaved
    work.open("iris")
    work.train(20)
    work.do(comparing.pin)
    work.save(file)
    nnviz.Run.load(file).save(file)
    for pin, original in zip(saved.load(file).pins, work.run.pins, strict=True):
        assert pin.experiment == original.experiment
        np.testing.assert_array_equal(pin.results, original.results)
        assert pin.curve.loss.tolist() == original.curve.loss.tolist()
    drawn, undrawn = saved.load(file).pins
    assert (drawn.fit.outputs == work.run.pins[0].fit.outputs).all() and undrawn.fit is None


def test_copies_from_the_first_release_and_copies_without_a_note_are_found(desk):
    folder = files.folder("data") / "work"
    folder.mkdir(parents=True)
    for name in ("1-1", "2-1"):
        (folder / f"{name}.nnviz").write_bytes((FIXTURES / "version-1" / "run.nnviz").read_bytes())
    (folder / "1-1.json").write_text(json.dumps({"title": "Mine", "path": "gone.nnviz", "unsaved": True}))
    assert sorted(copy.note.title for copy in recovery.unsaved_work()) == ["", "Mine"]
    assert desk().session.document().is_unsaved


def test_the_next_save_removes_what_a_killed_one_left(file):
    script = "import os, sys; from nnviz import files; os.fsync = lambda _: os.kill(os.getpid(), 9); "
    killed = subprocess.run([sys.executable, "-c", script + "files.write(sys.argv[1], b'half')", file])
    assert abs(killed.returncode) == 9
    (draft,) = file.parent.glob("*.part")
    if sys.platform == "win32":  # where a fresh draft is left alone
        os.utime(draft, (0, 0))
    nnviz.Run.load(file).save(file.with_name("b.nnviz"))
    assert not list(file.parent.glob("*.part"))


def test_writers_in_one_folder_leave_each_others_drafts_alone(tmp_path):
    def write(number):
        for turn in range(100):
            files.write(tmp_path / f"{number}.bin", bytes([turn]) * 10_000)

    threads = [threading.Thread(target=write, args=[number]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [bytes([99]) * 10_000] * 4
