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


@pytest.fixture(autouse=True)
def _own_folders_and_no_leaked_threads(tmp_path, monkeypatch):
    monkeypatch.setenv("NNVIZ_DATA_DIR", str(tmp_path / "user-data"))
    monkeypatch.setenv("NNVIZ_LOG_DIR", str(tmp_path / "user-log"))
    yield
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("nnviz")]
