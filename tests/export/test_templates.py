import ast
import subprocess
import sys

import jinja2
import pytest

import nnviz
from nnviz import export
from nnviz.experiment import choices
from nnviz.export.model import Trained
from tests.helpers import changed, design

MARKUP = "{{ 6 * 7 }} {% endif %} {# <&>"

JINJA_ON_DEMAND = """
import sys
import nnviz
from nnviz import export

run = nnviz.Run(nnviz.Experiment.load("xor"))
for name in export.FORMATS.keys() - {"pytorch", "keras", "numpy", "c"}:
    export.render(run, name)
assert "jinja2" not in sys.modules
"""


@pytest.mark.parametrize("name", ["pytorch", "keras"])
def test_every_layer_gives_valid_python(run, name):
    ast.parse(export.render(run, name))


@pytest.mark.parametrize("name", ["pytorch", "keras"])
@pytest.mark.parametrize("loss", choices.LOSSES)
def test_every_way_to_train_gives_valid_python(name, loss):
    output = (2, choices.REQUIRED_OUTPUT.get(loss, "linear"))
    training = {"loss": loss, "l1": 0.1, "l2": 0.1, "clip_norm": 1, "batch_size": 8}
    experiment = design(output, data={"source": "moons"}, training=training)
    for optimizer in choices.OPTIMIZERS:
        for schedule in choices.SCHEDULES:
            run = nnviz.Run(changed(experiment, optimizer__kind=optimizer, schedule__kind=schedule))
            ast.parse(export.render(run, name))


@pytest.mark.parametrize("name", ["pytorch", "keras", "numpy", "c"])
def test_text_that_looks_like_a_template_stays_text(name):
    points = [[MARKUP, 0.0], ["plain", 1.5]] * 5
    experiment = design((1, "linear"), title=MARKUP, data={"points": points, "columns": [MARKUP, "y"]})
    text = export.render(nnviz.Run(experiment), name).decode()
    assert text.count(MARKUP) == 3  # the title, the column and the category


@pytest.mark.parametrize("name", ["pytorch", "keras", "c"])
def test_a_part_with_no_spelling_is_not_skipped(monkeypatch, name):
    monkeypatch.setattr(Trained, "parts", ["dense", "novelty"])
    with pytest.raises(jinja2.UndefinedError, match="novelty"):
        export.render(nnviz.Run(changed("xor")), name)


def test_other_formats_do_not_wait_for_jinja():
    subprocess.run([sys.executable, "-c", JINJA_ON_DEMAND], check=True)
