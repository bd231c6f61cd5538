import os
import threading
from pathlib import Path

import pytest

# Without its drive, since a colon would end the option.
SCREEN = os.path.splitdrive(Path(__file__).parent / "fixtures" / "screen.json")[1]
os.environ.setdefault("QT_QPA_PLATFORM", f"offscreen:configfile={SCREEN}")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_configure(config):
    """Compiled kernels outlive a test run, but stay out of the user's own cache."""
    os.environ.setdefault("NNVIZ_CACHE_DIR", str(config.rootpath / ".pytest_cache" / "kernels"))


def pytest_collection_modifyitems(items):
    """The compiles go first, so that no core is left waiting for them at the end."""
    items.sort(key=lambda item: item.path.name != "test_builds.py")


@pytest.fixture(autouse=True)
def _own_folders_and_no_leaked_threads(tmp_path, monkeypatch):
    monkeypatch.setenv("NNVIZ_DATA_DIR", str(tmp_path / "user-data"))
    monkeypatch.setenv("NNVIZ_LOG_DIR", str(tmp_path / "user-log"))
    yield
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("nnviz")]


@pytest.fixture
def desk():
    """Opens sessions that have no window."""
    from tests.session.desk import Desk

    desks = []

    def launch(what=None):
        desks.append(Desk(what))
        return desks[-1]

    yield launch
    for each in desks:
        each.close()


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a,b,y\n" + "".join(f"{n % 7},{n * n % 11},{n / 3}\n" for n in range(30)))
    return path


@pytest.fixture
def full_disk(monkeypatch):
    """Call it to make every write fail from then on, and with False to let them work again."""
    usual = os.fsync

    def refuse(_):
        raise OSError(28, "No space left on device")

    return lambda is_full=True: monkeypatch.setattr(os, "fsync", refuse if is_full else usual)
