import json
import subprocess
import sys

import numpy as np
import pytest

import nnviz
from nnviz import cli
from tests.helpers import same_weights, trained


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{n + 1},{n % 7}.5,{'red' if n % 3 else 'blue'},{'big' if n % 7 > 3 else 'small'}" for n in range(60)
    ]
    (tmp_path / "things.csv").write_text("\n".join(["id,size,colour,kind", *rows, "61,?,red,big"]))

    def run(line, status=0):
        assert cli.main(line.split()) == status
        out, err = capsys.readouterr()
        return (json.loads(out) if "--json" in line else out), err

    return run


def test_list_names_presets_lessons_and_data(command):
    out, _ = command("list")
    assert all(name in out for name in ("deep-l2-dead", "overfitting", "three-spirals"))


def test_train_gives_the_weights_that_python_does(command, tmp_path):
    result, _ = command("train xor --json --save xor.nnviz --export xor.onnx --export xor.h")
    run = trained("xor")
    assert same_weights(nnviz.Run.load("xor.nnviz"), run)
    expected = {"step": 1500, "loss": run.loss(), "test_loss": None, "accuracy": 1, "findings": []}
    assert result.items() >= expected.items()
    assert (tmp_path / "xor.onnx").stat().st_size and "nnviz_predict" in (tmp_path / "xor.h").read_text()
    assert command("train xor.nnviz --steps 10 --json")[0]["step"] == 1510


def test_train_says_why_it_fails(command):
    assert "dead_output: The output is 0 for every row" in command("train deep-l2-dead")[0]


def test_a_divergence_is_status_1_and_is_still_saved(command):
    nnviz.Experiment.load("parabola").changed({"optimizer.learning_rate": 5}).save("wild.toml")
    result, err = command("train wild.toml --json --save wild.nnviz", status=1)
    assert result["findings"] == ["diverged"] and "diverged" in err
    assert np.isfinite(nnviz.Run.load("wild.nnviz").loss())


def test_from_a_table_to_predictions(command, tmp_path):
    found, _ = command("inspect things.csv --json --missing drop")
    expected = {"rows": 60, "dropped_rows": 1, "inputs": ["size", "colour"], "classes": ["big", "small"]}
    assert found.items() >= expected.items()
    result, err = command("train things.csv --target kind --missing drop --json --save things.nnviz")
    assert result["accuracy"] == 1 and "missing value: 1 row" in err and "Left out: id" in err
    (tmp_path / "new.csv").write_text("colour;other;size\nred;x;6,5\nblue;x;\nblue;x;0,5\n")
    lines = command("predict things.nnviz new.csv")[0].splitlines()
    assert [line.split(",")[0] for line in lines] == ["predicted kind", "big", "", "small"]
    command("export things.nnviz things.py --format keras")
    assert "import keras" in (tmp_path / "things.py").read_text()


def test_sweep_runs_every_combination(command):
    line = (
        "sweep parabola --seeds 2 --steps 200 --vary optimizer.learning_rate=0.05,9 --vary layers.0.units=2,8"
    )
    runs = command(f"{line} --json")[0]["runs"]
    assert [(*run["settings"].values(), run["seed"]) for run in runs] == [
        (rate, units, seed) for rate in (0.05, 9) for units in (2, 8) for seed in (0, 1)
    ]
    assert all(run["diverged"] == (run["data_loss"] is None) for run in runs) and runs[-1]["diverged"]
    assert command(line)[0].count("median loss") == 4


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train xorr", "Did you mean 'xor'"),
        ("train missing.toml", "no such file"),
        ("train xor --steps -1", "steps"),
        ("train xor --seed -1", "seed"),
        ("train xor --export a.pdf", "format"),
        ("train xor --save no/a.nnviz", "no folder"),
        ("train xor --target y", "is for a table"),
        ("train things.csv --target knid", "Did you mean 'kind'"),
        ("train things.csv --export things.csv", "Will not write over"),
        ("sweep overfitting", "is a lesson"),
        ("inspect things.csv --target kind --task regression", "holds text"),
        ("predict things.csv things.csv", "not a run"),
        ("sweep xor --vary layers.7.units=2", "layers.7.units"),
        ("sweep xor --vary optimizer.lerning_rate=2", "learning_rate"),
        ("sweep xor --seeds 1000000", "limit"),
    ],
)
def test_bad_input_is_status_2_and_one_message(command, line, cause):
    out, err = command(line, status=2)
    assert not out and cause in err.splitlines()[-1] and "Traceback" not in err


def test_training_loads_no_qt_and_help_loads_no_numpy():
    check = "import sys, nnviz.cli; assert 'numpy' not in sys.modules; nnviz.cli.main(['train', 'xor'])\n"
    check += "assert not {'PySide6', 'numba'} & set(sys.modules)"
    assert "accuracy" in subprocess.check_output([sys.executable, "-c", check], text=True)


def test_a_tables_run_trains_on_after_its_last_step(command):
    first, _ = command("train things.csv --steps 20 --save run.nnviz --json")
    assert command("train run.nnviz --json --steps 2000")[0]["loss"] < first["loss"] / 5


def test_a_run_that_met_its_goal_trains_on(command):
    nnviz.Experiment.load("xor").changed({"training.stop_below": 0.01}).save("goal.toml")
    first, said = command("train goal.toml --save run.nnviz --json")
    assert "stop_below" in said
    assert command("train run.nnviz --steps 1000 --json")[0]["step"] == first["step"] + 1000


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("export run.nnviz things.csv", "Will not write over"),
        ("train xor --save things.csv", "ends in .nnviz"),
        ("train run.nnviz --seed 3 --save run.nnviz", "Will not write over"),
        ("train iris --target 1", "is for a table"),
        ("sweep xor --seeds 2 --vary seed=7", "varies the seed"),
    ],
)
def test_a_slip_loses_nothing(command, tmp_path, line, words):
    command("train things.csv --save run.nnviz")
    before = [(tmp_path / name).read_bytes() for name in ("things.csv", "run.nnviz")]
    assert words in command(line, status=2)[1]
    assert [(tmp_path / name).read_bytes() for name in ("things.csv", "run.nnviz")] == before


def test_predictions_line_up_with_the_tables_rows(command, tmp_path):
    command("train things.csv --missing drop --save run.nnviz")
    (tmp_path / "new.csv").write_text("Spring\nsize,colour\n,\n6.5,red\n,\n0.5,blue\nSource: the lab\n\n")
    out, said = command("predict run.nnviz new.csv")
    assert [line.split(",")[0] for line in out.splitlines()[1:]] == ["", "big", "", "small"]
    assert "totals: 1, 7." in said
    (tmp_path / "new.csv").write_text("colour,size,mass\nred,big,big\nred,1.5,2\nred,2.5,2\nred,3.5,2\n")
    assert "row 2: 'big'" in command("predict run.nnviz new.csv", status=2)[1]


def test_a_swept_seed_is_checked_like_any_other_value(command):
    result, _ = command("sweep xor --seeds 1 --vary seed=1.0,2 --json")
    assert [(run["seed"], run["settings"]) for run in result["runs"]] == [(1, {"seed": 1}), (2, {"seed": 2})]
    assert "seed:" in command("sweep xor --seeds 1 --vary seed=1.5", status=2)[1]


def test_a_run_whose_file_changes_while_it_trains_is_saved_beside_it(command, tmp_path, monkeypatch):
    command("train xor --save run.nnviz")
    other = trained("parabola")
    monkeypatch.setattr("nnviz.commands.training.load_kernel", lambda: other.save(tmp_path / "run.nnviz"))
    assert "saved as run (2).nnviz" in command("train run.nnviz --steps 5 --save run.nnviz", status=2)[1]
    assert [nnviz.Run.load(name).step for name in ("run.nnviz", "run (2).nnviz")] == [1000, 1505]


def test_a_write_protected_file_is_refused_before_the_training(command, tmp_path):
    command("train xor --save run.nnviz")
    (tmp_path / "run.nnviz").chmod(0o444)
    assert "write-protected" in command("train xor --steps 1000000000000 --save run.nnviz", status=2)[1]


def test_hidden_advice_stays_hidden(command):
    nnviz.Experiment.load("deep-l2-dead").changed({"view.advice": False}).save("guess.toml")
    result, said = command("train guess.toml --json")
    assert result["findings"] == [] and "view.advice" in said


def test_a_big_networks_trials_wait_to_be_asked_for(command, monkeypatch):
    monkeypatch.setattr("nnviz.analysis.advice.concern.DEAREST_RUN", 1)
    report, said = command("train deep-l2-dead")
    assert "dead_output" in report and "To fix it" not in report and "--trials" in said
    assert "To fix it" in command("train deep-l2-dead --trials")[0]
