import pytest

from nnviz.storage import recovery
from tests.storage.lifetimes import Lifetimes


@pytest.mark.parametrize("seed", range(4))
def test_two_sessions_on_one_data_folder_lose_nothing_and_change_no_file_unasked(
    seed, desk, tmp_path, monkeypatch
):
    monkeypatch.setattr(recovery, "MOST_COPIES", 8)
    days = Lifetimes(seed, tmp_path, desk)
    days.run(250)
    assert len(days.counts) == 14
