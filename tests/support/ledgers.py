"""Fixtures that run a test on every ledger. Handles default to keywords only, which is quick."""

import os
from contextlib import ExitStack

import pytest

import yoriai
from support.indexes import INDEXES
from yoriai.storage import InMemoryStorage

SHARED = ["sqlite", "jsonl", "postgres"]
LEDGERS = ["memory", *SHARED]
BACK_ENDS = [*LEDGERS, "sharded", *INDEXES]


def locate(kind, request):
    if kind == "postgres":
        return request.getfixturevalue("postgres_url")
    if kind == "memory":
        return InMemoryStorage()
    if kind in INDEXES:
        return request.getfixturevalue("indexed_store")(kind).open()
    name = {"sqlite": "team.db", "jsonl": "team.jsonl", "sharded": "{tenant}.db"}[kind]
    return str(request.getfixturevalue("tmp_path") / "store" / name)


def empty_store(request):
    """As `locate`, but quicker, because the tables may already be there."""
    kind = request.param
    return request.getfixturevalue("postgres_store_url") if kind == "postgres" else locate(kind, request)


@pytest.fixture(params=BACK_ENDS if os.environ.get("YORIAI_TEST_EVERYWHERE") else LEDGERS)
def where(request):
    return empty_store(request)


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
