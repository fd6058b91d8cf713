import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from support.embedders import hashing
from support.servers import serving

TURN = {"content": "zebrawood is on order", "speaker": "Aiko"}
"""An event, which the store itself would keep twice."""


def post(http, operation, arguments, key="key-1"):
    return http.post(f"/v1/{operation}", json=arguments, headers={"Idempotency-Key": key})


def test_a_repeat_gets_the_first_reply_from_any_server(shared_where):
    with serving(shared_where) as one, serving(shared_where) as two:
        secret = one.token("write")
        first, again = (post(server.http(secret), "add", TURN) for server in (one, two))
        assert (again.status_code, again.json(), again.headers["idempotent-replayed"]) == (200, first.json(), "true")
        assert post(two.http(secret), "add", {**TURN, "speaker": "Ben"}).status_code == 422
        assert post(two.http(secret), "revise", TURN).status_code == 422
        assert two.http(secret).post("/v1/count").json() == 1


def test_a_key_belongs_to_its_token(server):
    replies = [post(server.http(server.token("write", agent)), "add", TURN).json() for agent in ("planner", "writer")]
    assert [reply["agent"] for reply in replies] == ["planner", "writer"]


def test_a_refused_write_leaves_its_key_free_but_a_batch_that_stored_rows_does_not(server):
    with server.http(server.token()) as http:
        assert post(http, "add", {"content": ""}).status_code == 400
        assert post(http, "add", TURN).status_code == 200
        lines = b'{"content": "one", "speaker": "Ben"}\r\n\r\n{"content": ""}\r\n{"content": "three"}'
        headers = {"Idempotency-Key": "batch", "Content-Type": "application/x-ndjson"}
        for _ in range(2):
            assert http.post("/v1/add_many", content=lines, headers=headers).json()["error"]["row"] == 1
        assert http.post("/v1/add_many", content=lines + b" ", headers=headers).status_code == 422
        assert http.post("/v1/count").json() == 2


def test_twins_that_run_side_by_side_write_once(path):
    all_inside, embed = threading.Barrier(4, timeout=60), hashing()

    def waiting_model(texts):
        if "zebrawood" in texts[0]:
            all_inside.wait()
        return embed(texts)

    with serving(path, embedder=waiting_model) as server, server.http(server.token()) as http:
        with ThreadPoolExecutor(4) as threads:
            statuses = sorted(threads.map(lambda _: post(http, "add", TURN).status_code, range(4)))
        assert (statuses, http.post("/v1/count").json()) == ([200, 409, 409, 409], 1)
        assert post(http, "add", TURN).status_code == 200


def test_a_reply_goes_with_an_erasure_and_a_late_retry_does_not_write_it_back(server):
    with server.http(server.token()) as http:
        id = post(http, "add", TURN).json()["id"]
        receipt = post(http, "erase", {"id": id}, "key-2").json()
        late = post(http, "add", TURN)
        assert (late.status_code, "zebrawood" in late.text, http.post("/v1/count").json()) == (409, False, 0)
        assert post(http, "erase", {"id": id}, "key-2").json() == receipt


def test_a_kept_reply_cannot_be_read_from_the_store(server, path):
    with server.http(server.token()) as http:
        first, again = (post(http, "tokens.create", {"role": "read"}).json()["secret"] for _ in range(2))
    assert first == again
    assert not any(first.encode() in file.read_bytes() for file in Path(path).parent.iterdir())


@pytest.mark.parametrize("lost", ["request", "reply"])
def test_the_remote_handle_retries_a_broken_connection_and_writes_once(server, monkeypatch, lost):
    send, breaks = httpx2.HTTPTransport.handle_request, [httpx2.ReadError("reset")]

    def unreliable(transport, request):
        if not breaks:
            return send(transport, request)
        if lost == "reply":
            send(transport, request).read()
        raise breaks.pop()

    with server.open() as mem:
        monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", unreliable)
        assert (mem.add(**TURN).outcome, breaks, mem.count()) == ("added", [], 1)
