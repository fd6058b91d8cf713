import asyncio
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from support.embedders import Unreliable
from support.programs import cli_json
from support.servers import serving

import yoriai
from yoriai import MemoryEntry


@pytest.fixture
def remote(server):
    with server.open(agent="planner", tenant="acme") as mem:
        yield mem


@pytest.fixture
def local(server, open_at):
    return open_at(server.storage, tenant="acme", agent="planner")


def test_results_equal_the_librarys(remote, local):
    assert (remote.tenant, remote.agent, isinstance(remote, yoriai.Memory)) == ("acme", "planner", True)
    note = remote.add("We ship on Friday.", {"on": "2024-03-01"}, time="2024-03-01T09:00+09:00", ttl=timedelta(days=2))
    remote.add(MemoryEntry("出荷は金曜日\u2028🚢", speaker="Aiko", time=datetime(2024, 3, 1, tzinfo=UTC)))
    assert (note.outcome, note.ttl, note.time.utcoffset()) == ("added", 172_800, timedelta(hours=9))
    remote.revise(note.id, "We ship on Monday.")
    for read in (
        lambda mem: mem.get(note.id),
        lambda mem: mem.history(note.id),
        lambda mem: list(mem.entries()),
        lambda mem: mem.changes(),
        lambda mem: mem.count({"on": "2024-03-01"}),
        lambda mem: mem.search("ship", now="2024-03-02").hits,
        lambda mem: mem.context("出荷").text,
        lambda mem: mem.tokens.list(),
    ):
        assert read(remote) == read(local)
        assert read(remote)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda mem: mem.get("absent"),
        lambda mem: mem.add(" "),
        lambda mem: mem.add("other", id="x"),
        lambda mem: mem.add("x", {"a": float("nan")}),
        lambda mem: mem.add("x", {1: 2}),
        lambda mem: mem.add(MemoryEntry("x", agent="writer")),
        lambda mem: mem.revise("x", "new", expected_version=7),
        lambda mem: mem.search("x", filters={"a": {"$like": 1}}),
        lambda mem: mem.entries({"a": {"$like": 1}}),
        lambda mem: mem.add_many([{"content": "one", "id": "x"}, {"content": ""}]),
        lambda mem: mem.add_many([{"content": "one", "id": "x"}, {"content": "x", "metadata": {"a": float("inf")}}]),
        lambda mem: mem.tokens.create("admin", agent="writer"),
    ],
)
def test_errors_equal_the_librarys(remote, local, mistake):
    local.add("one", id="x")
    errors = []
    for mem in (local, remote):
        with pytest.raises(yoriai.YoriaiError) as raised:
            mistake(mem)
        errors.append((type(raised.value), str(raised.value), vars(raised.value)))
    assert errors[0] == errors[1]
    assert local.count() == 1


def test_what_json_would_alter_is_refused(remote):
    note = remote.add("one")
    for changes in ({"confidence": float("nan")}, {"content": "\ud800"}, {"embedding": np.array([np.nan, 1])}):
        with pytest.raises(yoriai.InvalidInput):
            remote.revise(note.id, **changes)
    with pytest.raises(TypeError, match="colour"):
        remote.add("two", colour="red")


@pytest.mark.parametrize("id", ["a/b", "%2F", "会議#1", "..", "a?b=c"])
def test_any_id_can_be_fetched_and_erased(remote, id):
    remote.add("kept", id="/")
    remote.add("gone", id=id)
    assert remote.get(id).content == "gone"
    remote.erase(id)
    assert [entry.id for entry in remote.entries()] == ["/"]


def test_rows_stream_both_ways_past_the_body_limit(path):
    rows = ({"content": f"note {number} {'x' * 200}", "embedding": np.ones(4) + number} for number in range(1_500))
    seen = []
    with serving(path, body_bytes=10_000) as server, server.open() as mem:
        assert mem.add_many(rows, progress=lambda done, total: seen.append(done)).added == seen[-1] == 1_500
        assert [entry.content.split()[1] for entry in mem.entries()] == list(map(str, range(1_500)))
        for too_long in (lambda: mem.add("x" * 10_001), lambda: mem.add_many([{"content": "y" * 10_001}])):
            with pytest.raises(yoriai.InvalidInput, match="limit of 10,000 bytes"):
                too_long()


def test_the_caller_hears_that_the_servers_model_failed(path):
    model = Unreliable(lambda text: "poison" in text)
    with serving(path, embedder=model) as server, server.open() as mem:
        mem.add("healthy")
        for number in range(2):
            with pytest.warns(yoriai.EmbeddingWarning) as warnings:
                mem.add(f"poison {number}")
            assert any("without a vector" in str(seen.message) and seen.filename == __file__ for seen in warnings)


def test_the_async_class_and_the_command_line_take_a_url(server, remote):
    token = server.token("write", tenant="acme")

    async def use():
        async with yoriai.MemoryManager(server.url, token=token) as manager:
            await manager.add_memory(MemoryEntry("We ship on Friday."))
            return [entry.content async for entry in manager.entries()]

    assert asyncio.run(use()) == ["We ship on Friday."]
    assert cli_json("search", "ship", YORIAI_DB=server.url, YORIAI_TOKEN=token)["hits"][0]["content"].startswith("We")


def test_a_handle_that_cannot_work_says_why(server, remote, monkeypatch):
    monkeypatch.delenv("YORIAI_TOKEN", raising=False)
    token = server.token(tenant="acme")
    for url, options, cause in (
        (server.url, {}, "needs a token"),
        (server.url, {"token": token[:-1]}, "wrong"),
        (server.url, {"token": token, "tenant": "other"}, "tenant is 'acme'"),
        (server.url, {"token": token, "agent": "writer"}, "agent is None"),
        (server.url, {"token": token, "embedder": "e5-small-v2"}, "its own embedding model"),
        (server.url, {"token": token, "retention": "1d"}, "retention"),
        (f"{server.url}/console/#token={token}", {}, "address alone"),
    ):
        with pytest.raises(yoriai.YoriaiError, match=cause) as raised:
            yoriai.open(url, **options)
        assert token[:-1] not in str(raised.value)
    with pytest.raises(yoriai.InvalidInput, match="needs the store itself"):
        remote.reembed("auto")
    remote.close()
    with pytest.raises(yoriai.StorageError, match="closed"):
        remote.count()
