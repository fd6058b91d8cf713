"""Fixtures that run a test on every ledger. Handles default to keywords only, which is quick."""

import os
from contextlib import ExitStack

import pytest

import yoriai
from support.indexes import INDEXES
from yoriai.storage import InMemoryStorage

SHARED = ["sqlite", "jsonl", "postgres"]


def locate(kind, request):
    if kind == "postgres":
        return request.getfixturevalue("postgres_url")
    if kind == "memory":
        return InMemoryStorage()
    return str(request.getfixturevalue("tmp_path") / "store" / ("team.jsonl" if kind == "jsonl" else "team.db"))


def pytest_generate_tests(metafunc):
    """Every test of `where` runs on each ledger, and the core contract also on shards and on each index."""
    marked = [name.strip() for mark in metafunc.definition.iter_markers("parametrize") for name in _names(mark)]
    if "where" in metafunc.fixturenames and "where" not in marked:
        is_contract = metafunc.definition.path.parent.name == "core" or os.environ.get("YORIAI_TEST_EVERYWHERE")
        metafunc.parametrize(
            "where", ["memory", *SHARED, *(["sharded", *INDEXES] if is_contract else [])], indirect=True
        )


def _names(mark):
    return mark.args[0].split(",") if isinstance(mark.args[0], str) else mark.args[0]


@pytest.fixture
def where(request, indexed_store):
    if request.param in INDEXES:
        return indexed_store(request.param).open()
    if request.param == "sharded":
        return str(request.getfixturevalue("tmp_path") / "store" / "{tenant}.db")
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
