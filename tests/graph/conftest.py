import pytest

from yoriai.storage import InMemoryStorage


@pytest.fixture
def quick(open_at):
    """One store in memory, for behaviour that does not depend on the ledger's dialect."""
    return open_at(":memory:")


@pytest.fixture(params=["memory", "postgres"])
def where(request):
    """One ledger for each SQL dialect. Tests of files ask for `shared_where`."""
    return InMemoryStorage() if request.param == "memory" else request.getfixturevalue("postgres_store_url")
