import pytest

from tests.export.cases import CASES


@pytest.fixture(params=CASES)
def run(request):
    run = CASES[request.param]()
    run.train(20)
    return run
