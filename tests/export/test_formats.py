import csv
import io
import json
import subprocess
import sys

import numpy as np
import onnx
import pytest

import nnviz
from nnviz import export
from tests.export.cases import AWKWARD, agrees, awkward_table, inputs, run_onnx, script
from tests.helpers import design, same_weights, trained
from tests.kernel import twin

MAIN = r"""
#include <stdio.h>
#include "network.h"
int main(void) {
    NUMBER in[NNVIZ_INPUTS], out[NNVIZ_OUTPUTS];
    const char *names[] = NNVIZ_INPUT_NAMES;
    fprintf(stderr, "%s|%s", NNVIZ_TITLE, names[0]);
    while (fread(in, sizeof in, 1, stdin)) {
        nnviz_predict(in, out);
        fwrite(out, sizeof out, 1, stdout);
    }
    return 0;
}
"""


def test_onnx_passes_the_checker_and_runs_at_any_batch_size(run, tmp_path):
    run.export(path := tmp_path / "network.onnx")
    onnx.checker.check_model(model := onnx.load(path), full_check=True)
    assert (model.ir_version, model.opset_import[0].version) == (8, 17)
    for rows in (slice(1), slice(None)):
        agrees(run_onnx(path, inputs(run, rows)), run, rows)


@pytest.mark.skipif(sys.platform == "win32", reason="needs cc")
def test_the_c_header_is_strict_c99(run, tmp_path):
    run.export(tmp_path / "network.h")
    assert "alloc" not in (tmp_path / "network.h").read_text()
    (tmp_path / "main.c").write_text(MAIN)
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    x = inputs(run)
    flags.append("-DNUMBER=double" if x.dtype == np.float64 else "-DNUMBER=float")
    subprocess.run(["cc", *flags, "main.c", "-lm", "-o", "main"], cwd=tmp_path, check=True)
    done = subprocess.run(tmp_path / "main", input=x.tobytes(), capture_output=True)
    agrees(np.frombuffer(done.stdout, x.dtype).reshape(len(run.dataset.x), -1), run)
    assert done.stderr.decode() == f"{run.experiment.title}|{run.dataset.examples.inputs[0].name}"


def test_the_numpy_script(run, tmp_path):
    names = script(run, tmp_path, "numpy")
    agrees(names["predict"](run.dataset.given_x), run)
    assert names.get("TITLE", "") == run.experiment.title


def follow(description, array, x):
    """Does what the description's own "how" says."""
    if description["input_fill"]:
        x = np.where(np.isnan(x), description["input_fill"], x)
    kinds = {
        "value": lambda c, o: x[:, c],
        "sine": lambda c, o: np.sin(x[:, c]),
        "product": lambda c, o: x[:, c] * x[:, o],
        "equals": lambda c, o: x[:, c] == o,
    }
    a = np.column_stack([kinds[f["kind"]](f["column"], f["other"]) for f in description["features"]])
    a = (a - description["input_mean"]) / description["input_scale"]
    shape = description["image_shape"]
    for index, layer in enumerate(description["layers"]):
        w = np.array(array(index, "W"))
        z = twin.convolved(a, w, shape, layer["size"], layer["padding"]) if layer["kind"] == "conv" else a @ w
        z = z + array(index, "b")
        pool = layer.get("pool", "none")
        shape = [z.shape[-1], *(side // (1 if pool == "none" else 2) for side in z.shape[1:-1])]
        if layer["norm"] == "batch":
            z = (z - array(index, "running_mean")) / np.sqrt(np.add(array(index, "running_var"), 1e-5))
        elif layer["norm"] == "layer":
            z = (z - z.mean(axis=1, keepdims=True)) / np.sqrt(z.var(axis=1, keepdims=True) + 1e-5)
        if layer["norm"] != "none":
            z = array(index, "gain") * z + array(index, "shift")
        a = twin.flattened(twin.ACTIVATIONS[layer["activation"]][0](z), pool) + (
            a if layer["residual"] else 0
        )
    return a * description["output_scale"] + description["output_mean"]


def test_json_and_npz_describe_themselves(run, tmp_path):
    run.export(tmp_path / "network.json")
    run.export(tmp_path / "network.npz")
    text = json.loads((tmp_path / "network.json").read_bytes())
    arrays = np.load(tmp_path / "network.npz")
    x = run.dataset.given_x
    agrees(follow(text, lambda index, name: text["layers"][index][name], x), run)
    agrees(
        follow(json.loads(str(arrays["description"])), lambda index, name: arrays[f"{name}{index}"], x), run
    )
    assert text["classes"] == list(run.dataset.examples.classes)


def test_a_script_run_directly_prints_its_predictions_beside_ours(tmp_path):
    trained("xor").export(tmp_path / "xor.py", format="numpy")
    lines = subprocess.check_output([sys.executable, "-I", "xor.py"], cwd=tmp_path, text=True).splitlines()
    pairs = [line.partition("->")[2].split("nnviz:") for line in lines]
    assert len(pairs) == 4 and all(here.strip() == there.strip() for here, there in pairs)


def test_a_script_takes_categories_as_text(tmp_path):
    run = awkward_table()
    rows = [[1.5, "plain"], [2, "=1+1"]]
    np.testing.assert_allclose(script(run, tmp_path, "numpy")["predict"](rows), run.predict(rows), rtol=1e-5)


def table(run, name):
    return list(csv.reader(io.StringIO(export.render(run, name).decode("utf-8-sig"))))


def test_no_cell_can_run_in_a_spreadsheet():
    rows = table(awkward_table(), "predictions")
    assert rows[0][1:4] == ["'=cmd()", "split", "'+kind"] and len(rows) == 31
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "@"))]
    assert " ".join(AWKWARD.split()) in rows[0]


def test_the_csv_files_hold_the_numbers_of_the_step_on_screen():
    run = trained("parabola")
    run.seek(100)
    assert float(table(run, "history")[-1][1]) == pytest.approx(run.data_loss())
    x, y, predicted = np.array(table(run, "predictions")[1:], float).T
    assert (x == run.dataset.x[:, 0]).all() and (y == run.dataset.y[:, 0]).all()
    agrees(predicted[:, None], run)


def test_a_recipe_made_from_arrays_takes_its_rows_along(tmp_path):
    x = np.random.default_rng(1).normal(size=(30, 2))
    run = trained(design((4,), (1,), training__steps=50), x=x, y=x.prod(axis=1))
    run.export(tmp_path / "mine.toml")
    assert same_weights(run, trained(str(tmp_path / "mine.toml")))


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("a.pdf", None, "Cannot tell the format"),
        ("a.py", "karas", "'keras'"),
        ("no/a.py", None, "Cannot write"),
    ],
)
def test_refusals(tmp_path, name, kind, cause):
    with pytest.raises(nnviz.Error, match=cause):
        nnviz.Run(nnviz.Experiment.load("xor")).export(tmp_path / name, format=kind)
