import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import hf_hub_download
from support.mcp_clients import over_http, over_stdio, reply
from support.programs import cli_json
from tokenizers import Tokenizer

READ_ONLY = {"recall", "read", "get_facts"}


def ids_in(text):
    return re.findall(r"^\[(\S+)\] \d{4}-", text, re.MULTILINE)


@pytest.fixture(params=["stdio", "http"])
def connect(request, server, path):
    def as_planner(role="write", mode="auto"):
        if request.param == "http":
            return over_http(server.url, server.token(role, "planner", "acme"), mode)
        after = ["--read-only"] if role == "read" else []
        return over_stdio(path, "--tenant", "acme", "--agent", "planner", after=after, mode=mode)

    return as_planner


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_uses_every_tool(connect, path, open_at, mode):
    async def session():
        async with connect(mode=mode) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools if tool.annotations.read_only_hint} == READ_ONLY
            assert {tool.name for tool in tools if tool.annotations.destructive_hint} == {"forget"}
            added = await reply(client, "remember", content="Aiko moved to 大阪 🚚", metadata={"prio": 2})
            id = added.removeprefix("added [").removesuffix("]")
            assert open_at(path, tenant="acme").get(id).agent == "planner"
            found = await reply(client, "recall", query="大阪", filters={"prio": {"$gte": 2}})
            assert (ids_in(found), "Aiko moved to 大阪 🚚" in found) == ([id], True)
            await reply(client, "feedback", query_id=re.search(r"query_id ([\w-]+)", found)[1], useful=[id])
            await reply(client, "revise", id=id, content="Aiko moved to Kyoto", expected_version=1)
            assert "\nAiko moved to Kyoto\n" in await reply(client, "read", id=id)
            await reply(client, "set_fact", subject="Aiko", predicate="lives_in", object="Kyoto", sources=[id])
            assert "Aiko lives_in Kyoto" in await reply(client, "get_facts", subject="Aiko")
            assert "erased" in await reply(client, "forget", id=id)
            for tool, arguments, cause in (
                ("read", {"id": id}, "no memory"),
                ("recall", {"query": "x", "tenant": "other"}, "Unknown argument 'tenant'"),
            ):
                result = await client.call_tool(tool, arguments)
                assert (result.is_error, cause in result.content[0].text) == (True, True)
            return tools

    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in asyncio.run(session())]
    assert len(listed) == 8
    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()
    assert len(tokenizer.encode(json.dumps(listed)).ids) < 1_500


def test_a_read_only_connection_neither_lists_nor_runs_a_write(connect, path, open_at):
    mem = open_at(path, tenant="acme")
    mem.add("kept", id="x")

    async def session():
        async with connect("read") as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == READ_ONLY
            assert (await client.call_tool("forget", {"id": "x"})).is_error
            assert "kept" in await reply(client, "read", id="x")

    asyncio.run(session())


def test_fifty_parallel_calls_all_land(connect, path, open_at):
    async def session():
        async with connect() as client:
            await asyncio.gather(*(reply(client, "remember", content=f"note {number}") for number in range(50)))

    asyncio.run(session())
    assert {entry.content for entry in open_at(path, tenant="acme").entries()} == {f"note {n}" for n in range(50)}


def test_four_stdio_servers_share_one_new_file(path, open_at):
    async def agent(name, all_written):
        async with over_stdio(path, "--agent", name) as client:
            await asyncio.gather(*(reply(client, "remember", content=f"{name} note {n}") for n in range(50)))
            await all_written.wait()
            return await reply(client, "recall", query="note", limit=200, max_tokens=8_000)

    async def team():
        all_written = asyncio.Barrier(4)
        return await asyncio.gather(*(agent(name, all_written) for name in ("ann", "ben", "cat", "dan")))

    found = asyncio.run(team())
    stored = {entry.id for entry in open_at(path).entries()}
    assert len(stored) == 200
    assert [set(ids_in(text)) for text in found] == [stored] * 4


def test_every_interface_finds_the_same_and_logs_it_once(server, path, open_at):
    planner, writer = (open_at(path, agent=agent) for agent in ("planner", "writer"))
    planner.add_many({"content": f"launch note {number} {'budget ' * number}"} for number in range(15))
    secret = planner.add("launch budget is zebrawood", private=True)
    planner.add("launch budget summary: zebrawood", sources=[secret.id])
    planner.facts.set("launch", "budget", "zebrawood", sources=[secret.id])
    token, query = server.token("read", "writer"), "launch budget"

    async def recall(connection):
        async with connection as client:
            return await reply(client, "recall", query=query)

    library = writer.search(query)
    command = cli_json("--db", path, "--embedder", "none", "--agent", "writer", "search", query)
    web = server.http(token).post("/v1/search", json={"query": query}).json()
    texts = [asyncio.run(recall(way)) for way in (over_stdio(path, "--agent", "writer"), over_http(server.url, token))]

    ids = [hit.id for hit in library]
    assert len(ids) == 10
    assert [hit["id"] for hit in command["hits"]] == [hit["id"] for hit in web["hits"]] == ids
    assert [set(ids_in(text)) for text in texts] == [set(ids)] * 2
    assert "zebrawood" not in repr((library, command, web, texts))
    logged = [library.query_id, command["query_id"], web["query_id"]]
    logged += [re.search(r"query_id ([\w-]+)", text)[1] for text in texts]
    server.http(token).post("/v1/queries.history")  # the server writes what it has queued
    assert sorted(record.id for record in writer.queries.history()) == sorted(logged)
    assert "zebrawood" in repr(planner.search(query, limit=20))


@contextmanager
def stalled_model_hub():
    """Holds every download until released, then has nothing."""
    asked, release = threading.Event(), threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.set()
            release.wait()
            self.send_error(404)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{hub.server_port}", asked, release
        finally:
            release.set()
            hub.shutdown()


def test_a_cold_start_in_a_cp932_locale_speaks_only_json_rpc_and_never_waits_for_the_model(path, tmp_path, open_at):
    def send(method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
        process.stdin.write(json.dumps(message, ensure_ascii=False).encode() + b"\n")
        process.stdin.flush()

    def receive(id):
        message = json.loads(process.stdout.readline().decode())
        assert (message["jsonrpc"], message["id"]) == ("2.0", id)
        return message["result"]

    with stalled_model_hub() as (hub, asked, release):
        cold = {name: str(tmp_path / name) for name in ("YORIAI_CACHE", "HF_HOME", "HF_HUB_CACHE")}
        environment = {**os.environ, **cold, "HF_ENDPOINT": hub, "HF_HUB_OFFLINE": "0", "PYTHONIOENCODING": "cp932"}
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with subprocess.Popen(
            [sys.executable, "-m", "yoriai", "--db", path, "mcp"], env=environment, **pipes
        ) as process:
            client = {"name": "test", "version": "1"}
            send("initialize", 1, protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
            assert receive(1)["serverInfo"]["name"] == "yoriai"
            send("notifications/initialized")
            send("tools/call", 2, name="remember", arguments={"content": "寄合は金曜日 🍵"})
            assert asked.wait(60)
            send("tools/list", 3)
            assert len(receive(3)["tools"]) == 8
            release.set()
            assert re.fullmatch(r"added \[\w+\]\nWarning: .*", receive(2)["content"][0]["text"])
            send("tools/call", 4, name="recall", arguments={"query": "寄合"})
            assert "寄合は金曜日 🍵" in receive(4)["content"][0]["text"]
            process.send_signal(signal.SIGTERM)
            assert process.stdout.read() == b""
    assert [query.text for query in open_at(path).queries.history()] == ["寄合"]
