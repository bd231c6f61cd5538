"""Small tables that each stand for a kind of trouble, from reading to predicting."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

import nnviz
from nnviz import cli
from nnviz.analysis import mistakes
from tests.helpers import FIXTURES, design, trained

TABLES = FIXTURES / "tables"


@pytest.fixture
def command(capsys):
    def command(name, *arguments, status=0):
        paths = [str(TABLES / each) if (TABLES / str(each)).is_file() else str(each) for each in arguments]
        assert cli.main([name, *paths]) == status
        return capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("name", "facts", "said"),
    [
        ("scattered-blanks.csv", {"rows": 200, "dropped_rows": 0}, "m0 (36), m1 (36)"),
        ("na-means-none.csv", {"rows": 100, "filled": {"garage": 31, "stove": 39}}, "--missing drop"),
        ("missing-word.csv", {"one_hot": [], "filled": {"age": 38}}, "regression on 'y'"),
        ("units-in-input.csv", {"inputs": ["area (m2)", "rooms"], "one_hot": []}, "--target"),
        (
            "units-in-small-target.csv",
            {"targets": ["总价 (万)"], "task": "regression"},
            "GB18030, is a guess",
        ),
        ("dates.csv", {"inputs": ["date", "promo"], "one_hot": []}, ""),
        ("leaky-id.csv", {"inputs": ["weight", "length"]}, "record (row numbers)"),
        ("leaky-id-repeat.csv", {"inputs": ["weight", "length"]}, "--input"),
        ("numbered-classes.csv", {"classes": ["1", "2", "3"]}, "3 classes of 'class'"),
        ("excel-western.csv", {"inputs": ["Größe", "Temp °C"], "targets": ["durée"]}, "reads 'Größe'"),
        ("one-character-labels-gbk.csv", {"rows": 300}, "--encoding"),
        ("hash-labels.csv", {"rows": 80}, ""),
        ("subtotal.csv", {"rows": 50}, "27, 53"),
        ("two-blocks.csv", {"rows": 60}, "1, 34, 35"),
        ("numeric-header.csv", {"inputs": ["400", "450", "500"], "classes": ["a", "b"]}, ""),
        ("weka-style.arff", {"rows": 30, "inputs": ["water", "light", "soil"]}, ""),
    ],
)
def test_each_is_read_whole_and_every_command_says_how(name, facts, said, command):
    out, err = command("inspect", name, "--json")
    assert {key: json.loads(out)[key] for key in facts} == facts and said in err
    assert err in command("sweep", name, "--steps", 1, "--seeds", 1).err


def test_a_constant_target_is_refused(command):
    assert "--target" in command("train", "label-first.csv", status=2).err


def test_a_few_rows_all_train(command):
    result = json.loads(command("train", "four-rows.csv", "--json").out)
    assert (result["accuracy"], result["test_loss"]) == (1, None)


@pytest.mark.parametrize("name", ["noisy-small.csv", "wide-few-rows.csv"])
def test_the_default_design_does_not_overfit(name, command):
    result = json.loads(command("train", name, "--json").out)
    assert result["findings"] == [] and result["test_accuracy"] > 0.8


@pytest.fixture
def predict(command, tmp_path):
    def predict(first, second, *options, status=0):
        command("train", first, "--steps", 0, "--save", tmp_path / "run.nnviz", *options)
        out, err = command("predict", tmp_path / "run.nnviz", second, status=status)
        return [row[0] for row in csv.reader(io.StringIO(out))][1:], err

    return predict


def test_a_run_answers_the_table_that_it_trained_on(predict):
    name = "category-only-in-dropped-row.csv"
    answers, _ = predict(name, name)
    assert len(answers) == 41 and all(answers)
    answers, notes = predict(name, name, "--missing", "drop")
    assert answers.count("") == 1 and "'harbour'" in notes


def test_a_first_row_with_a_blank_is_answered_in_its_place(predict, tmp_path):
    answers, notes = predict("mass.csv", "mass-first-row-blank.csv")
    run = nnviz.Run.load(tmp_path / "run.nnviz")
    median = np.median(run.dataset.x[~run.dataset.is_test, 0])
    expected = run.predict([[median, 2.5], [2250, 3.5], [1500, 3.5]])[:, 0]
    assert list(map(float, answers)) == pytest.approx(expected) and "mass is blank" in notes


@pytest.mark.parametrize(
    ("first", "content", "status", "words"),
    [
        ("mass.csv", "mass;len\n1.500;2\n2.250;3\n", 2, "decimals or thousands"),
        ("mass.csv", "len,mass\n2,900000\n", 0, "mass is far outside"),
        ("units-in-input.csv", "area,rooms\n80,2\n70.5,1\n", 0, "2 row(s)"),
        ("units-in-input.csv", "area,rooms\n80 ft2,2\n", 2, "a number of m2"),
        ("na-means-none.csv", "area,garage,stove\n80,triple,gas\n", 0, "never seen"),
    ],
)
def test_a_second_table_gets_answers_and_notes_or_a_reason(first, content, status, words, predict, tmp_path):
    (path := tmp_path / "second.csv").write_text(content)
    answers, notes = predict(first, path, status=status)
    assert words in notes and all(answers) and bool(answers) == (status == 0)


def test_test_rows_decide_neither_the_filling_nor_the_design(tmp_path, command):
    frame = pd.read_csv(TABLES / "scattered-blanks.csv")
    runs = []
    for _ in range(2):
        frame.to_csv(tmp_path / "table.csv", index=False)
        command("train", tmp_path / "table.csv", "--steps", 0, "--save", tmp_path / "run.nnviz")
        runs.append(nnviz.Run.load(tmp_path / "run.nnviz"))
        training = frame[~runs[0].dataset.is_test]
        frame.loc[runs[0].dataset.is_test] *= -50
    assert runs[0].experiment == runs[1].experiment
    assert runs[1].dataset.encoder.filling == pytest.approx(training.median().to_numpy()[:-1])


def test_a_recipes_output_layer_says_whether_numbers_are_classes():
    data = {"file": str(TABLES / "numbered-classes.csv")}
    assert sorted(set(nnviz.Run(design((1,), data=data)).dataset.y[:, 0])) == [1, 2, 3]
    assert nnviz.Run(design((3, "softmax"), data=data)).dataset.examples.classes == ("1", "2", "3")
    run = nnviz.Run(design((4, "softmax")), x=np.arange(9.0), y=np.arange(9) % 3)
    assert run.dataset.examples.classes == ("0", "1", "2", "3")


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"big": random.normal(size=200), "none": random.normal(size=200)})
    frame["kind"] = random.choice(["a", "b", None], 200)
    frame["when"] = pd.date_range("2024-01-01", periods=200)[random.permutation(200)]
    frame["price"] = 4 * frame.big + 2 * (frame.kind == "a")
    frame.loc[::9, "none"] = np.nan
    frame.loc[5, "price"] = np.nan
    return frame


@pytest.fixture(scope="module")
def from_frame(frame):
    return trained(design((1,), training__steps=800), x=frame.iloc[:, :4], y=frame.price)


def test_a_data_frame_is_matched_by_name_with_its_text_blanks_and_dates(frame, from_frame):
    examples = from_frame.dataset.examples
    assert (len(examples.x), examples.targets, list(examples.filled)) == (199, ("price",), ["none", "kind"])
    answers = from_frame.predict(frame[["price", "when", "kind", "none", "big"]])[:, 0]
    assert np.nanmax(np.abs(answers - frame.price)) < 0.01
    assert from_frame.predict(frame.iloc[3]) == pytest.approx(answers[3], abs=1e-5)
    assert from_frame.predict([[1, None, "a", "2024-03-01"]]) == pytest.approx(6, abs=0.01)
    with pytest.raises(nnviz.Error, match="no column 'big'"):
        from_frame.predict(frame.rename(columns={"big": "large"}))
    with pytest.warns(UserWarning, match="never seen kind = 'c'"):
        assert np.isfinite(from_frame.predict([[1, 0, "c", "2024-03-01"]])).all()


def test_importance_is_the_rise_in_loss_that_theory_gives(from_frame):
    """Shuffling a term of a perfect linear fit adds twice its variance."""
    dataset = from_frame.dataset
    held_out = dataset.x[dataset.test_rows]
    terms = np.column_stack([4 * held_out[:, 0], 2 * (held_out[:, 2] == 0)])
    big, kind = 2 * terms.var(axis=0) / dataset.encoder.target_scaling.scale[0] ** 2
    expected = {"big": big, "none": 0, "kind": kind, "when": 0}
    assert from_frame.importance() == pytest.approx(expected, rel=0.08, abs=1e-4)


def test_a_masked_value_is_a_blank_and_never_its_hidden_number():
    x = np.ma.masked_equal([[1.0, 5], [2, 999], [3, 7], [4, 9]], 999)
    run = nnviz.Run(design((1,)), x=x, y=np.ma.masked_equal([1, 2, 3, 999], 999))
    assert run.dataset.x.tolist() == [[1, 5], [2, 6], [3, 7]]
    assert run.predict(x)[1] == run.predict([[2, 6]])[0]
    with pytest.raises(nnviz.Error, match="row 2"):
        nnviz.Run(design((1,)), x=x.data, y=[1, 2, 3, 4]).predict(x)


def test_precision_recall_and_guessing_for_unequal_classes(command):
    scores = mistakes.class_scores(np.array([[8, 2], [1, 3]]), ("no", "yes"))
    assert scores == [("no", 10, 8 / 9, 0.8), ("yes", 4, 0.6, 0.75)]
    out = command("train", FIXTURES / "advice" / "rare-class.csv", "--steps", 50).out
    assert "guessing      0.9" in out and out.count("precision") == 2
