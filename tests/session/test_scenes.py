import pytest

import nnviz
from nnviz.experiment.layout import Place
from nnviz.session.commands import comparing, documents, editing, playing, scenes
from nnviz.session.session import Session
from nnviz.storage import saved
from tests.helpers import changed, same_weights, trained


def titles(work):
    return [scene.experiment.title for scene in work.session.lesson.scenes]


@pytest.fixture
def lesson(desk, tmp_path):
    """A file with a scene that starts from trained weights, and one that does not."""
    teacher = desk("xor")
    teacher.train(1500)
    teacher.add_scene("One", trained=True)
    teacher.open("parabola")
    teacher.add_scene("Two")
    teacher.do(scenes.turn, -1)
    teacher.save(tmp_path / "lesson.nnviz")
    return tmp_path / "lesson.nnviz"


def test_a_lesson_keeps_the_students_work_and_the_original(desk, lesson):
    student = desk(lesson)
    student.do(scenes.turn, 1)
    student.edit(seed=77)
    student.do(scenes.turn, -1)
    student.save()
    student = desk(lesson)
    assert (student.session.lesson.title, student.run.step) == ("Mine", 1500)
    student.do(scenes.turn, 1)
    assert student.run.experiment.seed == 77
    student.do(scenes.reset_scene)
    assert student.run.experiment == changed("parabola", title="Two")


def test_turning_the_pages_leaves_nothing_to_save_and_training_does(desk, lesson):
    student = desk(lesson)
    student.do(scenes.turn, 1)
    assert not student.session.document().is_unsaved
    student.train(1)
    student.do(scenes.turn, -1)
    assert student.session.document().is_unsaved


def test_starting_again_keeps_the_weights_that_a_scene_starts_from(desk, lesson):
    student = desk(lesson)
    student.edit(optimizer__learning_rate=0.5)
    student.train(40)
    student.do(playing.reset)
    assert (student.run.step, student.run.experiment.optimizer.learning_rate) == (0, 0.5)
    assert same_weights(student.run, trained("xor"))
    student.save()
    student = desk(lesson)
    student.edit(training__steps=0)
    student.do(playing.toggle_instant)
    student.edit(training__l2=0.1)
    assert same_weights(student.run, trained("xor"))
    student.do(editing.new_seed)  # which asks for other weights
    assert same_weights(student.run, nnviz.Run(student.run.experiment))


def test_a_students_notes_never_reach_the_original(desk, lesson):
    student = desk(lesson)
    student.do(scenes.describe, {"notes": "My answer", "view.controls": []})
    for command, *arguments in ((scenes.remove,), (scenes.move, 1)):
        with pytest.raises(nnviz.Error, match="Edit this lesson"):
            student.do(command, *arguments)
    student.save()
    scene = saved.load(lesson).scenes[0]
    assert (scene.work.experiment.notes, scene.experiment) == ("My answer", changed("xor", title="One"))
    student.do(scenes.reset_scene)
    assert student.run.experiment == changed("xor", title="One")


def test_the_author_changes_moves_and_removes_originals(desk, lesson):
    teacher = desk(lesson)
    teacher.do(scenes.toggle_authoring)
    teacher.do(Session.set_view, {"warp": True})
    teacher.do(scenes.describe, {"notes": "Corrected"})
    teacher.do(scenes.reset_scene)
    assert teacher.run.experiment == changed("xor", title="One", notes="Corrected", view__warp=True)
    teacher.do(scenes.move, 1)
    assert titles(teacher) == ["Two", "One"]
    teacher.do(scenes.remove)
    assert titles(teacher) == ["Two"]
    with pytest.raises(nnviz.Error, match="at least one"):
        teacher.do(scenes.remove)


def test_a_scene_keeps_its_whole_view_and_its_pins(desk, tmp_path):
    places = (Place(0, "weight", 3), Place(1, "bias", 0))
    switches = {"pieces": True, "warp": True, "landscape": places, "page": "landscape", "gradients": True}
    teacher = desk("parabola")
    teacher.do(Session.set_view, switches)
    teacher.do(comparing.pin)
    teacher.add_scene("One")
    teacher.save(tmp_path / "lesson.nnviz")
    student = desk(tmp_path / "lesson.nnviz")
    student.do(Session.set_view, {"pieces": False})
    student.do(comparing.clear_pins)
    student.do(scenes.reset_scene)
    assert switches.items() <= student.run.experiment.view.switches.items()
    assert len(student.run.pins) == 1


def test_a_run_that_joins_a_lesson_keeps_its_file_and_the_lesson_keeps_its_own(desk, tmp_path):
    trained("parabola").save(run := tmp_path / "run.nnviz")
    before = run.read_bytes()
    teacher = desk("xor")
    teacher.add_scene("One")
    teacher.save(tmp_path / "lesson.nnviz")
    teacher.open(run)
    teacher.add_scene("Two")
    teacher.save()
    assert run.read_bytes() == before
    assert len(saved.load(tmp_path / "lesson.nnviz").scenes) == 2
    teacher.open(run)
    teacher.add_scene("Alone", lesson="Another")
    with pytest.raises(nnviz.Error, match="no file yet"):
        teacher.save()


def test_an_added_scene_can_be_undone(desk):
    teacher = desk("xor")
    teacher.add_scene("Mistake")
    teacher.do(Session.undo)
    teacher.add_scene("One")
    teacher.open("parabola")
    teacher.add_scene("Mistake")
    teacher.do(Session.undo)
    teacher.do(Session.undo)
    assert teacher.run.experiment == changed("parabola")
    teacher.add_scene("Two")
    assert titles(teacher) == ["One", "Two"]


def test_a_clicker_plays_a_scene_and_then_turns_to_the_next(desk):
    work = desk("optimizers")
    races = []
    for scene in (0, 1):
        races += [work.do(scenes.advance), work.do(scenes.advance)]  # play, and then skip to the result
        assert work.session.lesson.current == scene and work.session.playback.flat_out
        work.session.playback.advance(work.session.run, 1000)
        races.append(work.do(scenes.advance))
    races.append(work.do(scenes.advance))
    assert (races, work.session.lesson.current) == ([*[None] * 6, "optimizers"], 2)
    assert work.session.run.has_ended  # it has nothing to show but the race


def test_an_author_can_change_how_a_scene_starts_and_the_class_opens_at_the_first(desk, lesson):
    author = desk(lesson)
    author.do(scenes.toggle_authoring)
    author.do(scenes.turn, 1)
    author.edit(layers__0__units=5)
    author.do(scenes.describe, {"notes": "Five units."}, True)
    author.do(documents.save, author.keeper, None, None, lambda home, outcome: outcome.result())
    student = desk(lesson)
    assert student.session.lesson.current == 0
    student.do(scenes.turn, 1)
    student.do(scenes.reset_scene)
    assert (student.run.experiment.layers[0].units, student.run.experiment.notes) == (5, "Five units.")


def test_cleared_pins_come_back_with_undo(desk):
    work = desk("xor")
    work.train(10)
    work.do(comparing.pin)
    work.do(comparing.clear_pins)
    assert not work.run.pins
    work.do(Session.undo)
    assert len(work.run.pins) == 1


def test_in_an_exercise_play_stops_at_the_goal_and_then_starts_afresh(desk):
    work = desk("rate")
    work.do(scenes.turn, 3)
    work.do(editing.change, {"training.steps": 5000})
    for rate in (0.01, 0.1):
        work.do(editing.change, {"optimizer.learning_rate": rate})
        work.do(playing.toggle)
        assert work.session.run.step == 0
        work.session.playback.advance(work.session.run, 10_000)
        assert (work.session.run.step, work.session.playback.is_playing) == (300, False)
