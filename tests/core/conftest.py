import pytest
from support.ledgers import BACK_ENDS, empty_store


@pytest.fixture(params=BACK_ENDS)
def where(request):
    """The core contract holds on every ledger, on shards, and with every vector service."""
    return empty_store(request)
