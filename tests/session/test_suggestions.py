"""Which settings are the user's, and which nnviz may replace."""

import random

import pytest

from nnviz.data import design, sources
from nnviz.experiment import Data, choices
from nnviz.experiment.sets import DATA_SETS
from nnviz.session.commands import data, documents, editing
from nnviz.session.session import Session
from nnviz.storage import opening
from tests.helpers import changed, trained


@pytest.fixture
def work(desk):
    work = desk("xor")
    work.do(documents.open_document, opening.first_screen())
    return work


def pick(work, name):
    return work.do(data.use_data, Data(source=name), name)


def is_suggested(work):
    run = work.run
    return design.digest(run.experiment) == design.digest(
        design.default(run.experiment.data, sources.load(run.experiment.data))
    )


def test_an_untouched_design_follows_the_data_whatever_came_before(work):
    for name in random.Random(0).choices(list(DATA_SETS), k=60):
        pick(work, name)
        assert is_suggested(work)


def test_a_seed_an_undone_edit_and_a_save_leave_it_untouched(work, tmp_path):
    work.do(editing.new_seed)
    work.edit(layers__0__units=3)
    work.do(Session.undo)
    work.save(tmp_path / "mine.nnviz")
    work.open(tmp_path / "mine.nnviz")
    pick(work, "spiral")
    assert is_suggested(work)


def test_a_recipe_is_the_users_even_if_it_equals_the_suggestion(work, tmp_path):
    first = work.run.experiment
    first.save(tmp_path / "mine.toml")
    work.open(tmp_path / "mine.toml")
    assert "stay" in pick(work, "moons") and work.run.experiment.layers[0] == first.layers[0]


def test_an_optimizer_brings_its_rate_until_the_user_sets_one(work):
    assert "0.05" in work.do(editing.choose_optimizer, "sgd")
    assert work.run.experiment.optimizer.learning_rate == 0.05
    work.edit(optimizer__learning_rate=0.07)
    assert "stays" in work.do(editing.choose_optimizer, "adam")
    assert work.run.experiment.optimizer.learning_rate == 0.07


def test_the_users_own_notes_outlast_an_edit(desk):
    work = desk("xor")
    work.edit(notes="Try fewer units.")
    work.edit(layers__0__units=3)
    assert work.run.experiment.notes == "Try fewer units."


def test_a_new_layer_does_not_inherit_first_weights_that_would_kill_it(desk):
    work = desk("parabola")
    work.do(editing.add_layer)
    assert work.run.experiment.layers[1].init == "auto"


@pytest.mark.parametrize("kind", choices.OPTIMIZERS)
@pytest.mark.parametrize(("units", "more_layers"), [(4, 0), (4, 5), (5, 5), (32, 3), (256, 0)])
def test_the_first_screens_network_survives_those_changes_together(work, kind, units, more_layers):
    work.edit(layers__0__units=units)
    for _ in range(more_layers):
        work.do(editing.add_layer)
    work.do(editing.choose_optimizer, kind)
    assert trained(work.run.experiment).score() >= 0.9


@pytest.mark.parametrize("activation", sorted(choices.ACTIVATIONS.keys() - {"linear", "softmax"}))
def test_it_survives_another_activation(activation):
    first = opening.first_screen().content.experiment
    assert trained(changed(first, layers__0__activation=activation)).score() >= 0.9
