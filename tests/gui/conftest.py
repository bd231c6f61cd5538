import gc

import pytest

from tests.gui.driver import Driver


@pytest.fixture
def start(qtbot, caplog):
    """Opens windows, and fails the test if one meets an error that the test has not claimed."""
    drivers = []
    yield lambda *arguments: drivers.append(Driver(*arguments)) or drivers[-1]
    for driver in drivers:
        driver.close()
    gc.enable()
    assert not [error for driver in drivers for error in driver.errors] and not caplog.get_records("call")


@pytest.fixture
def start_on(start, tmp_path):
    """On a laptop's screen, and trained."""

    def start_on(experiment):
        experiment.save(tmp_path / "design.toml")
        app = start(str(tmp_path / "design.toml"), (1366, 768))
        app.finish()
        return app

    return start_on
