import pytest
from support.servers import serving


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "store" / "team.db")


@pytest.fixture
def server(path):
    with serving(path) as running:
        yield running
