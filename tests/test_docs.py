"""The manual's examples run, its links lead somewhere, and it names every choice."""

import re
from pathlib import Path

import pytest

import nnviz
from nnviz.experiment import View, choices, sections
from nnviz.experiment.sets import DATA_SETS
from nnviz.export import FORMATS
from nnviz.storage import lessons

ROOT = Path(__file__).parents[1]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def example(page, language):
    return re.search(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)[1]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_learn(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example(page, "python"), names := {})
    assert names["run"].loss() < 0.01


def test_the_toml_examples_open(tmp_path):
    (path := tmp_path / "example.toml").write_text(example("docs/recipes.md", "toml"))
    run = nnviz.Run(nnviz.Experiment.load(path))
    run.train(run.experiment.training.steps)
    assert run.score(test=True) > 0.9
    path.write_text(example("docs/teaching.md", "toml"))
    assert len(lessons.from_toml(path).scenes) == 1


def test_links_lead_to_files():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for link in re.findall(r"\]\((?!https:|#)([^)#]+)", text(page)):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"


def test_every_choice_is_in_the_manual():
    kinds = (sections.Data, sections.Layer, sections.Training, sections.Optimizer, sections.Schedule)
    tables = [table for name, table in vars(choices).items() if name.isupper()]
    pages = {
        "recipes": [*(kind.model_fields for kind in (*kinds, View)), *tables],
        "data": [DATA_SETS],
        "exports": [FORMATS],
        "teaching": [lessons.SHIPPED],
    }
    for page, groups in pages.items():
        assert not [name for names in groups for name in names if f"`{name}`" not in text(f"docs/{page}.md")]
