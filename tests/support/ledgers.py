"""Fixtures that run a test on every ledger. Handles default to keywords only, which is quick."""

from contextlib import ExitStack

import pytest

import yoriai
from yoriai.storage import InMemoryStorage

SHARED = ["sqlite", "jsonl", "postgres"]


def locate(kind, request):
    if kind == "postgres":
        return request.getfixturevalue("postgres_url")
    if kind == "memory":
        return InMemoryStorage()
    return str(request.getfixturevalue("tmp_path") / "store" / ("team.jsonl" if kind == "jsonl" else "team.db"))


@pytest.fixture(params=["memory", *SHARED])
def where(request):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_store_url")
    return locate(request.param, request)


@pytest.fixture(params=SHARED)
def shared_where(request):
    """A location that other processes can open too."""
    return locate(request.param, request)


@pytest.fixture
def open_at():
    """`yoriai.open`, closed when the test ends."""
    with ExitStack() as handles:
        yield lambda where, **options: handles.enter_context(yoriai.open(where, **{"embedder": None, **options}))


@pytest.fixture
def open_store(where, open_at):
    """Opens another handle on the test's store."""
    return lambda **options: open_at(where, **options)


@pytest.fixture
def mem(open_store):
    return open_store()
