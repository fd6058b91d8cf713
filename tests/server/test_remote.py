import asyncio
import socket
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from support.embedders import Unreliable
from support.programs import cli_json
from support.servers import serving

import yoriai
from yoriai import MemoryEntry
from yoriai.model.facts import AmbiguousName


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


def test_a_token_for_this_machine_never_goes_through_a_proxy(server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name, value in (("http_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}"), ("no_proxy", "")):
            monkeypatch.setenv(name, value)
        with server.open() as mem:
            assert mem.count() == 0


def test_uploads_that_stall_hold_up_no_search(server):
    head = f"POST /v1/add_many HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token('write')}\r\n"
    head += "Content-Type: application/x-ndjson\r\nContent-Length: 99\r\n\r\n"
    with ExitStack() as connections:
        for _ in range(80):
            connection = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])))
            connections.enter_context(connection).sendall(head.encode())
        with server.http(server.token()) as http:
            for _ in range(20):
                assert http.post("/v1/search", json={"query": "x"}).status_code == 200


def test_importing_a_file_streams_it_from_the_client(remote, tmp_path):
    (tmp_path / "notes.csv").write_text("content,topic\nWe ship on Friday.,plan\n出荷は金曜日,plan\n", encoding="utf-8")
    assert [remote.import_(tmp_path / "notes.csv").added for _ in range(2)] == [2, 0]
    assert remote.count({"topic": "plan"}) == 2


def test_an_export_streams_out_and_into_another_tenant_without_tokens(server, remote, local, tmp_path):
    remote.add("出荷は金曜日", {"nested": {"list": [1.5, None]}}, private=True)
    remote.facts.set("Aiko", "lives_in", "Osaka")
    remote.export(tmp_path / "remote.jsonl")
    local.export(tmp_path / "local.jsonl")
    exported = (tmp_path / "remote.jsonl").read_bytes()
    assert exported == (tmp_path / "local.jsonl").read_bytes()
    assert b'"tokens"' not in exported and b'"replies"' not in exported
    with server.open(agent="planner", tenant="other") as other:
        (tmp_path / "torn.jsonl").write_bytes(exported[:-9])
        with pytest.raises(yoriai.InvalidInput, match="torn"):
            other.import_(tmp_path / "torn.jsonl")
        assert other.count() == 0
        other.import_(tmp_path / "remote.jsonl")
        assert list(other.entries()) == list(remote.entries())


def test_helpers_that_are_built_on_operations_work(remote, local):
    with remote.session("chat") as chat:
        chat.add("The draft is in review.")
        assert local.sessions.entries("chat") == chat.entries() != []
    assert local.count() == 0
    remote.facts.set("Aiko", "lives_in", "Osaka")
    assert remote.graph.to_networkx().edges == local.graph.to_networkx().edges
    for id in ("crm:1", "crm:2"):
        remote.entities.remember(id, name="John Doe")
    with pytest.raises(AmbiguousName) as raised:
        remote.entities.get("John Doe")
    assert sorted(raised.value.candidates) == ["crm:1", "crm:2"]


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
