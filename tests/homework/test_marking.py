import csv
import io
import json
import math
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import nnviz
from nnviz import cli
from nnviz.experiment.goal import Condition, Goal
from nnviz.homework import changes, marks
from nnviz.homework.marker import Marker
from nnviz.storage import saved
from nnviz.training.lesson import Lesson, Scene
from tests.helpers import trained

CLASSES = nnviz.Experiment.from_dict(
    {
        "title": "Moons",
        "question": "Why?",
        "goal": {"test_score": 0.95, "most_parameters": 40, "most_steps": 600},
        "data": {"source": "moons", "samples": 200},
        "layers": [{"units": 1, "activation": "tanh"}, {"units": 1, "activation": "sigmoid"}],
        "training": {"loss": "binary_cross_entropy", "steps": 500},
        "optimizer": {"learning_rate": 0.05},
        "view": {"advice": False},
    }
)
CURVE = nnviz.Experiment.from_dict(
    {
        "title": "Wave",
        "goal": {"test_loss": 0.05},
        "data": {"formula": "100 sin(2x) + 500", "samples": 80, "noise": 3, "standardize": True},
        "layers": [{"units": 6, "activation": "tanh"}, {"units": 1}],
        "training": {"steps": 300},
    }
)
LESSON = Lesson("Week 3", "", (Scene(CLASSES), Scene(CURVE)))
WIDER = {"layers.0.units": 8}


def hand_in(path, name="", answer="", first=None, second=None):
    runs = (first or trained(CLASSES), second or trained(CURVE))
    scenes = tuple(
        replace(each, work=run.state(), answer=answer) for each, run in zip(LESSON.scenes, runs, strict=True)
    )
    saved.save(replace(LESSON, scenes=scenes, student=name), path)
    return path


def marked(path, lesson=LESSON):
    return list(marks.Marking(lesson).of_file(path))


def held_out(run):
    return run.dataset.x[run.dataset.is_test], run.dataset.y[run.dataset.is_test]


@pytest.mark.parametrize(
    "experiment",
    [
        CLASSES,
        CURVE,
        CLASSES.changed({"training.balance": True, "data.label_noise": 0.2, "data.validation_fraction": 0.2}),
        CLASSES.changed({"training.loss": "hinge", "layers.1.activation": "linear"}),
        CLASSES.changed(
            {
                "data": {"source": "iris"},
                "layers.1": {"units": 3, "activation": "softmax"},
                "training.loss": "cross_entropy",
            }
        ),
        CURVE.changed({"training.loss": "huber", "layers.0.norm": "batch", "layers.0.dropout": 0.2}),
    ],
)
def test_an_unchanged_scene_measures_as_the_window_does(experiment):
    run = trained(experiment)
    measures, problem = Marker(experiment).standing(run)
    results = run.results()
    assert not problem
    assert (measures.score, measures.test_score) == pytest.approx(
        (results.score, results.test_score), rel=1e-6
    )
    assert (measures.data_loss, measures.test_loss) == pytest.approx(
        (results.loss, results.test_loss), rel=1e-5
    )
    assert (measures.parameters, measures.steps) == (run.layout.parameter_count, run.step)


def test_a_sure_and_wrong_answer_costs_all_of_its_loss():
    run = trained(CLASSES)
    run.tensors = {"layers.1.weight": 300 * run.tensors["layers.1.weight"]}
    assert Marker(CLASSES).standing(run).measures.test_loss == pytest.approx(run.test_loss(), rel=1e-5)
    assert run.test_loss() > 20


@pytest.mark.parametrize("own", [{"training.loss": "mae"}, {"data.standardize": False}, {"data.noise": 0}])
def test_losses_are_the_teachers_whatever_the_student_trained_with(own):
    student = trained(CURVE.changed(own))
    teacher = nnviz.Run(CURVE)
    x, y = held_out(teacher)
    deviation = teacher.dataset.y[teacher.dataset.is_training].std()
    measures, problem = Marker(CURVE).standing(student)
    assert measures.test_loss == pytest.approx(np.mean(((student.predict(x) - y) / deviation) ** 2), rel=1e-4)
    assert not problem


@pytest.mark.parametrize(
    ("own", "chance"),
    [
        (
            {"layers.1": {"units": 2, "activation": "softmax"}, "training.loss": "cross_entropy"},
            lambda out: out[:, 1],
        ),
        ({"layers.1.activation": "tanh", "training.loss": "mse"}, lambda out: (out[:, 0] + 1) / 2),
        ({"training.loss": "mse", "data.features": ["x", "y", "x*y"]}, lambda out: out[:, 0]),
    ],
)
def test_another_kind_of_output_is_read_as_the_teachers(own, chance):
    student = trained(CLASSES.changed(own))
    x, y = held_out(nnviz.Run(CLASSES))
    chances = chance(student.predict(x).astype(float))
    measures = Marker(CLASSES).standing(student).measures
    assert measures.test_score == student.score(test=True)
    assert measures.test_loss == pytest.approx(
        -np.log(np.where(y[:, 0], chances, 1 - chances)).mean(), rel=1e-3
    )


def test_easier_data_and_an_easier_goal_change_nothing(tmp_path):
    easy = CLASSES.changed({"data.noise": 0, "data.seed": 5, "goal": {"test_score": 0.1}})
    saved.save(Lesson("Week 3", "", (Scene(easy, trained(easy).state()), Scene(CURVE))), tmp_path / "a.nnviz")
    mark = marked(tmp_path / "a.nnviz")[0]
    x, y = held_out(nnviz.Run(CLASSES))
    assert mark.measures.test_score == np.mean((trained(easy).predict(x) > 0.5) == y)
    assert mark.met is False and not mark.problem
    assert set(mark.changes) == {
        "data seed: 0 → 5",
        "data noise: default → 0",
        "the goal or the question was rewritten",
    }


def test_steps_come_from_the_history_and_not_from_the_recipe(tmp_path):
    run = trained(CLASSES.changed(WIDER))
    assert marked(hand_in(tmp_path / "a.nnviz", first=run))[0].met
    run.train(101)
    run.change(run.experiment.changed({"training.steps": 1}))
    mark = marked(hand_in(tmp_path / "a.nnviz", first=run))[0]
    assert mark.measures.steps == 601 and mark.met is False


@pytest.mark.parametrize(
    ("own", "rows"), [({"data.test_fraction": 0}, 40), ({"data.test_fraction": 0.1}, 20)]
)
def test_training_on_test_rows_is_a_problem(own, rows):
    standing = Marker(CLASSES).standing(trained(CLASSES.changed(WIDER | own)))
    assert standing.measures.test_score >= 0.95 and standing.meets(CLASSES.goal) is False
    assert f"{rows} of the scene's test rows" in standing.problem


def test_test_rows_that_were_only_held_out_or_moved_are_no_problem():
    as_validation = CLASSES.changed({"data.test_fraction": 0, "data.validation_fraction": 0.2})
    assert not Marker(CLASSES).standing(trained(as_validation)).problem
    moved = CLASSES.changed(
        {"data.edits": [{"row": int(nnviz.Run(CLASSES).dataset.test_rows[0]), "point": [0, 0, 1]}]}
    )
    assert not Marker(moved).standing(trained(moved)).problem


def test_a_rewound_run_counts_the_steps_of_its_weights_and_may_use_all_that_are_allowed():
    run = trained(CLASSES.changed(WIDER | {"training.steps": 900}))
    run.seek(600)
    standing = Marker(CLASSES).standing(run)
    assert standing.measures.steps == 600 and standing.meets(CLASSES.goal)


def test_one_output_is_read_as_a_softmax_over_two_and_recall_is_the_worst_class():
    scene = CLASSES.changed(
        {"layers.1": {"units": 2, "activation": "softmax"}, "training.loss": "cross_entropy"}
    )
    student = trained(CLASSES)
    student.tensors = {"layers.1.bias": student.tensors["layers.1.bias"] + 3}
    x, y = held_out(student)
    is_right = (student.predict(x) > 0.5) == y
    recalls = [is_right[y == label].mean() for label in (0, 1)]
    measures = Marker(scene).standing(student).measures
    assert measures.test_loss == pytest.approx(student.test_loss(), rel=1e-3)
    assert measures.test_recall == min(recalls) < max(recalls)


def test_the_past_of_a_scene_that_starts_trained_is_not_the_students_doing():
    teacher = trained(CLASSES)
    teacher.change(CLASSES.changed({"optimizer.learning_rate": 0.01}))
    teacher.tensors = {"layers.1.bias": [0]}
    student = teacher.fork()
    student.train(5)
    assert changes.between(teacher, student) == []


def test_saving_as_the_author_strips_solutions_but_never_a_hand_in(tmp_path):
    done = saved.load(hand_in(tmp_path / "a.nnviz", "A name"))
    assert done.for_the_class().scenes == done.scenes
    assert [scene.work for scene in replace(done, student="").for_the_class().scenes] == [None, None]


def test_a_test_row_that_was_drawn_in_and_erased_again_is_a_problem():
    x, y = held_out(nnviz.Run(CLASSES))
    run = nnviz.Run(CLASSES)
    run.change(CLASSES.changed({"data.edits": [{"point": [*x[0], *y[0]]}, {"point": [0.1, 0.2, 1]}]}))
    run.train(10)
    run.change(CLASSES)
    assert "1 of the scene's test rows" in Marker(CLASSES).standing(run).problem


def test_a_table_is_matched_by_its_columns_and_twin_rows_are_no_leak(tmp_path):
    rows = "".join(f"{n % 4},{n % 5},{(n % 4) * 2}.5\n" for n in range(100))  # each row five times
    (tmp_path / "t.csv").write_text("a,b,y\n" + rows)
    design = CURVE.changed({"data": {"file": str(tmp_path / "t.csv")}})
    marker = Marker(nnviz.Run(design).state())
    swapped = marker.standing(trained(design.changed({"data.inputs": ["b", "a"], "data.seed": 1})))
    assert swapped.measures.test_score > 0.99 and not swapped.problem
    assert marker.standing(trained(design.changed({"data.inputs": ["b"]}))).measures.test_score < 0.1
    assert (
        "other targets"
        in marker.standing(
            trained(design.changed({"data.targets": ["b"], "data.inputs": ["a"], "data.task": "regression"}))
        ).problem
    )
    assert "inputs" in marker.standing(trained(CLASSES)).problem


def test_what_was_changed_is_listed_with_what_was_changed_back():
    teacher = nnviz.Run(CLASSES)
    assert changes.between(teacher, trained(CLASSES)) == []
    run = nnviz.Run(CLASSES.changed(WIDER | {"depth": 2, "view.advice": True}))
    for rate in (0.1, 0.05):
        run.train(5)
        run.change(run.experiment.changed({"optimizer.learning_rate": rate}))
    run.tensors = {"layers.2.bias": [3]}
    assert changes.between(teacher, run) == [
        "layers: 1 tanh, 1 sigmoid → 8 tanh, 1 tanh, 1 sigmoid",
        "learning rate: 0.05 → 0.1 → 0.05",
        "weights were set by hand",
        "the advice was turned on",
    ]
    brought = nnviz.Run(CLASSES, parameters=trained(CLASSES).parameters)
    assert changes.between(teacher, brought) == ["the first weights were brought from elsewhere"]


def test_scenes_are_found_by_title_and_a_single_run_counts(tmp_path):
    solved = trained(CLASSES.changed(WIDER))
    saved.save(
        Lesson("", "", (Scene(CURVE), Scene(CLASSES, solved.state(), "So."))), tmp_path / "moved.nnviz"
    )
    first, second = marked(tmp_path / "moved.nnviz")
    assert (first.met, first.answer, first.place, second.measures.steps) == (True, "So.", 1, 0)
    solved.save(tmp_path / "run.nnviz")
    first, second = marked(tmp_path / "run.nnviz")
    assert first.met and second.problem == "The file does not have this scene."


def test_a_copied_file_is_pointed_out(tmp_path):
    marking = marks.Marking(LESSON)
    found = [
        next(marking.of_file(hand_in(tmp_path / f"{name}.nnviz", name, answer))).changes
        for name, answer in (("a", "It is one line."), ("b", "Too few units."), ("c", "It is one line. "))
    ]
    assert found == [(), (), ("the same weights and answer as a.nnviz",)]


def test_a_goal_that_cannot_be_measured_is_refused():
    for scene in (CURVE.changed({"data.test_fraction": 0}), CURVE.changed({"goal": {"test_recall": 0.5}})):
        with pytest.raises(nnviz.Error, match="Scene 1: The goal asks for"):
            marks.Marking(Lesson("", "", (Scene(scene),)))
    with pytest.raises(nnviz.Error, match=r"goal\.test_score"):
        CURVE.changed({"goal": {"test_score": 92}})


def test_a_near_miss_never_reads_as_a_hit():
    assert Condition("test_score", 0.92, 230 / 250).is_met
    assert Condition("test_score", 0.92, 0.91996).reading(True) == "91.996%"
    assert not any(each.is_met for each in Goal(score=0, test_loss=9).conditions(None))
    assert (
        Condition("data_loss", 0.01, 0.04).nearness == 0.25
        and Condition("score", 0.9, math.nan).nearness == 0
    )


def test_a_folder_is_marked_whatever_is_in_it(tmp_path, capsys):
    folder = tmp_path / "in"
    (folder / "sub").mkdir(parents=True)
    saved.save(LESSON, folder / "week.nnviz")
    answer = '=HYPERLINK("x")\nTwo lines, with "quotes" and 中文'
    hand_in(folder / "sub" / "a.nnviz", "@student one", answer, trained(CLASSES.changed(WIDER)))
    whole = hand_in(folder / "z.nnviz", "Student two").read_bytes()
    (folder / "cut.nnviz").write_bytes(whole[: len(whole) // 2])
    (folder / "essay.pdf").write_bytes(b"%PDF")
    (folder / ".DS_Store").write_bytes(b"")
    with zipfile.ZipFile(folder / "z.nnviz") as source, zipfile.ZipFile(folder / "named.nnviz", "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b'"Student two"', b"[1]"))
    command = ["mark", str(folder / "week.nnviz"), str(folder), str(tmp_path / "gone.nnviz")]

    assert cli.main([*command, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["marks"]
    assert [(each["scene"], each["met"], bool(each["problem"])) for each in found] == [
        *[(None, False, True)] * 3,
        *[(1, True, False), (2, True, False), (1, False, False), (2, True, False)],
        (None, False, True),
    ]
    assert (found[3]["name"], found[3]["answer"], found[3]["parameters"]) == ("@student one", answer, 33)

    assert cli.main(command) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert (rows[3]["name"], rows[3]["answer"], rows[3]["met"]) == ("'@student one", f"'{answer}", "yes")
    assert rows[3]["changes"] == "layers: 1 tanh, 1 sigmoid → 8 tanh, 1 sigmoid"


def test_training_a_lesson_reports_each_goal_and_saves_what_can_be_marked(tmp_path, capsys):
    saved.save(LESSON, tmp_path / "week.nnviz")
    assert cli.main(["train", str(tmp_path / "week.nnviz"), "--save", str(tmp_path / "done.nnviz")]) == 0
    said = capsys.readouterr().out
    assert "Goal not met: Test accuracy ≥ 95% (it is" in said and "Goal met: Test loss ≤ 0.05" in said
    assert [(each.met, each.measures.steps) for each in marked(tmp_path / "done.nnviz")] == [
        (False, 500),
        (True, 300),
    ]
    assert cli.main(["train", "rate", "--json"]) == 0
    assert [each["met"] for each in json.loads(capsys.readouterr().out)["scenes"]] == [
        None,
        None,
        None,
        False,
    ]
    assert cli.main(["train", "rate", "--export", str(tmp_path / "a.onnx")]) == 2


def test_files_are_marked_in_the_order_that_people_count(tmp_path):
    names = ["ada.nnviz", "Student 2.nnviz", "student 10.nnviz", "Student 100.nnviz"]
    for name in names:
        (tmp_path / name).touch()
    assert [path.name for path in marks.files_in([str(tmp_path)], None)] == names
