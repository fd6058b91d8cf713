"""Servers and databases that die under load."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from support.postgres import Server
from support.servers import serve_command
from support.waiting import eventually

import yoriai
from yoriai.interfaces.http.server import first_token


@pytest.fixture
def primary(postgres_server):
    with Server.running(postgres_server.binaries) as server:
        yield server


def standby_of(primary, cleanup):
    return cleanup.enter_context(Server.running(primary.binaries, follow=primary))


def both(primary, standby):
    """The standby is listed first, to show that only a primary is used."""
    return f"postgresql://yoriai@127.0.0.1:{standby.port},127.0.0.1:{primary.port}/postgres"


def test_killing_a_server_and_then_the_primary_loses_no_acknowledged_write(primary, open_at):
    with ExitStack() as cleanup:
        standby = standby_of(primary, cleanup)
        primary.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.execute("SELECT pg_reload_conf()")
        eventually(lambda: primary.execute("SELECT sync_state FROM pg_stat_replication") == [("sync",)])
        url = both(primary, standby)
        watcher = open_at(url)
        token = first_token(watcher.storage, "default").secret
        (doomed, first), (_, second) = (cleanup.enter_context(serve_command(url)) for _ in range(2))
        acknowledged, unanswered, stop = [[] for _ in range(8)], [], threading.Event()

        def write(writer):
            mem = yoriai.open((first, second)[writer % 2], token=token)
            while not stop.is_set():
                text = f"turn {writer} {len(acknowledged[writer])} {len(unanswered)}"
                try:
                    acknowledged[writer].append(mem.add(text, speaker="Aiko"))  # a repeat would be stored again
                except yoriai.StorageError:
                    unanswered.append(text)
                    mem = yoriai.open(second, token=token)

        def let_everyone_write():
            before = list(map(len, acknowledged))
            eventually(lambda: all(len(own) >= count + 10 for own, count in zip(acknowledged, before, strict=True)))

        with ThreadPoolExecutor(8) as pool:
            writers = [pool.submit(write, writer) for writer in range(8)]
            try:
                let_everyone_write()
                doomed.kill()
                let_everyone_write()
                primary.kill()
                standby.run("pg_ctl", "promote", "-D", "data", "-w")
                let_everyone_write()
            finally:
                stop.set()
            for writer in writers:
                writer.result()

        stored = {entry.id: entry.content for entry in watcher.entries()}
        assert {note.id: note.content for own in acknowledged for note in own}.items() <= stored.items()
        assert max(Counter(stored.values()).values()) == 1
        assert len(unanswered) == 4  # one call of each writer on the killed server; the failover cost none
        watcher.close()


def test_a_restart_is_waited_out(primary):
    with yoriai.open(primary.url(), embedder=None) as mem, ThreadPoolExecutor() as pool:
        mem.add("before")
        primary.kill()
        during = pool.submit(mem.add, "during", speaker="Aiko")
        primary.start()
        assert during.result().outcome == "added"
        assert [entry.content for entry in mem.entries()] == ["before", "during"]


def test_indexes_forget_writes_that_an_asynchronous_replica_never_got(primary):
    with ExitStack() as cleanup:
        yoriai.open(primary.url()).close()
        standby = standby_of(primary, cleanup)
        mem = cleanup.enter_context(yoriai.open(both(primary, standby), embedder=None))
        mem.add("the heron is replicated")
        eventually(lambda: standby.execute("SELECT count(*) FROM yoriai.memories") == [(1,)])
        standby.stop()
        mem.add("the otter is not")
        assert mem.search("otter")

        primary.kill()
        standby.start()
        standby.run("pg_ctl", "promote", "-D", "data", "-w")
        with yoriai.open(standby.url(), embedder=None) as other:
            other.add("the badger takes its place in the feed")
        assert [hit.content for hit in mem.search("badger")] == ["the badger takes its place in the feed"]
        assert list(mem.search("otter")) == []
