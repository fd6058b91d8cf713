"""Lost connections, restarts, forks and round trips on PostgreSQL."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.probes import notes
from support.proxy import Relay

from yoriai import StorageError


@pytest.fixture
def relay(postgres_server):
    with Relay(postgres_server.port) as relay:
        yield relay


@pytest.fixture
def relayed(postgres_server, postgres_store_url, relay, open_at):
    return open_at(postgres_store_url.replace(str(postgres_server.port), str(relay.port)) + "?sslmode=disable")


def say(mem, text):
    """A turn of a chat, which would be stored again if it were repeated."""
    return mem.add(text, speaker="Aiko")


@pytest.mark.parametrize("deliver", [True, False], ids=["the server got it", "the server did not"])
@pytest.mark.parametrize("moment", [b"BEGIN", b"COMMIT\0"], ids=["begin", "commit"])
def test_a_write_lands_once_when_the_connection_dies(relayed, relay, moment, deliver, open_at, postgres_store_url):
    relay.break_at(lambda chunk: True, deliver=False)  # a new connection sends its statements as text
    relayed.count()
    relay.break_at(lambda chunk: moment in chunk, deliver=deliver)
    note = say(relayed, "hello")
    assert relay._trap is None
    assert [entry.id for entry in open_at(postgres_store_url).entries()] == [note.id]


def test_writes_land_once_wherever_the_connection_is_cut(relayed, relay):
    said = []
    for position in range(24):
        say(relayed, f"warm {position}")
        chunks = iter(range(position // 2, -1, -1))
        relay.break_at(lambda chunk, chunks=chunks: next(chunks) == 0, deliver=position % 2 == 0)
        said += [say(relayed, f"cut {position} {turn}").id for turn in range(3)]
    assert [entry.id for entry in relayed.entries() if entry.content.startswith("cut")] == said
    assert relayed.count() == 4 * 24


def test_a_commit_that_cannot_be_confirmed_says_so(relayed, relay):
    relay.break_at(lambda chunk: True, deliver=False)
    relayed.count()
    relayed.storage.database._retry_seconds = 0
    relay.break_at(lambda chunk: b"COMMIT\0" in chunk, deliver=True, then_down=True)
    with pytest.raises(StorageError, match="may or may not be stored"):
        say(relayed, "hello")
    with pytest.raises(StorageError, match=r"^Cannot use"):
        say(relayed, "never sent")
    relay.set_down(False)
    assert "never sent" not in [entry.content for entry in relayed.entries()]


def test_sessions_that_the_server_ends_are_replaced(postgres_server, postgres_store_url, open_at):
    mem = open_at(f"{postgres_store_url}?application_name=ended")
    for call in (lambda: say(mem, "hello"), mem.count, lambda: list(mem.export_rows()), lambda: mem.search("hello")):
        ending = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'ended'"
        assert postgres_server.execute(ending)
        assert call()
    assert mem.count() == 1


def test_a_failed_statement_undoes_its_whole_transaction(postgres_store_url, open_at):
    mem = open_at(postgres_store_url)

    def work(transaction):
        transaction.save_setting("timezone", "Asia/Tokyo")
        transaction.rows("INSERT INTO citations VALUES (?, 'a', NULL)", (transaction.tenant,))

    with pytest.raises(StorageError, match="not-null"):
        mem.storage.ledger(mem.tenant, None).write(work)
    assert mem.settings()["timezone"] == "UTC"
    assert say(mem, "still works").version == 1


def test_a_bulk_load_takes_as_few_statements_as_a_small_one(relayed, relay):
    def statements(numbers):
        relay.sent.clear()
        relayed.add_many(notes(numbers))
        return b"".join(relay.sent).count(b"E\0\0\0\x09")  # the protocol's Execute message

    statements(range(50))
    assert 0 < statements(range(100, 600)) <= statements(range(50, 100)) + 2


def test_threads_share_a_bounded_pool(postgres_store_url, open_at):
    mem = open_at(f"{postgres_store_url}?pool_size=2&application_name=counted")
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda number: say(mem, f"turn {number}") and mem.count(), range(60)))
    with psycopg.connect(postgres_store_url) as watcher:
        (connections,) = watcher.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'counted'"
        ).fetchone()
    assert (mem.count(), connections) == (60, 2)


def test_forked_workers_leave_the_parents_connections_alone(postgres_store_url, open_at):
    mem = open_at(postgres_store_url)
    say(mem, "before the fork")
    session = mem.storage.database.rows("SELECT pg_backend_pid()")

    def work(name):
        for number in range(20):
            assert mem.get(say(mem, f"{name} {number}").id).content == f"{name} {number}"
        mem.close()

    children = [multiprocessing.get_context("fork").Process(target=work, args=(name,)) for name in "ab"]
    for child in children:
        child.start()
    for number in range(20):
        say(mem, f"parent {number}")
    for child in children:
        child.join()
    assert ([child.exitcode for child in children], mem.count()) == ([0, 0], 61)
    assert mem.storage.database.rows("SELECT pg_backend_pid()") == session


def test_every_table_and_index_of_tenants_data_starts_with_the_tenant(postgres_store_url, open_at):
    sql = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'yoriai' AND tablename NOT LIKE 'yoriai%'"
    definitions = [definition for (definition,) in open_at(postgres_store_url).storage.database.rows(sql)]
    assert len(definitions) > 10
    assert [definition for definition in definitions if "btree (tenant" not in definition] == []
