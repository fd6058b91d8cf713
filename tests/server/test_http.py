import os
import signal
import time
from pathlib import Path

import httpx2
import pytest
from support.programs import cli, cli_json
from support.servers import serve_command, serving

import yoriai


def test_the_first_start_prints_a_link_that_signs_in_and_later_ones_do_not(path):
    with serve_command(path) as (process, url):
        link, _, secret = process.stdout.readline().split()[-1].partition("#token=")
        assert url.startswith("http://127.0.0.1:")
        page = httpx2.get(link)
        assert (page.status_code, page.headers["content-type"]) == (200, "text/html; charset=utf-8")
        assert "default-src 'self'" in page.headers["content-security-policy"]
        with yoriai.open(url, token=secret) as mem:
            mem.add("We ship on Friday.")
            mem.search("ship")
        assert not any(secret.split(".")[1].encode() in file.read_bytes() for file in Path(path).parent.iterdir())
        busy = cli("--db", path, "serve", "--port", url.rpartition(":")[2])
        assert (busy.returncode, "Choose another --host or --port" in busy.stderr) == (2, True)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    with serve_command(path) as (process, url), yoriai.open(url, token=secret) as mem:
        assert "#token" not in process.stdout.readline()
        assert [query.text for query in mem.queries.history()] == ["ship"]


def test_tenants_and_tokens_from_the_command_line(server, path):
    refused = cli("--db", path, "--tenant", "acme", "tokens", "create", "read")
    assert (refused.returncode, "--retention" in refused.stderr) == (3, True)
    assert cli_json("--db", path, "tenants", "create", "acme", "--retention", "forever")["role"] == "admin"
    secret = cli("--db", path, "--tenant", "acme", "tokens", "create", "write", "--agent", "planner").stdout.split()[-1]
    token = server.http(secret).get("/v1/whoami").json()
    assert (token["tenant"], token["agent"], token["role"], token["secret"]) == ("acme", "planner", "write", None)
    cli_json("--db", path, "--tenant", "acme", "tokens", "revoke", token["id"])
    assert server.http(secret).get("/v1/whoami").status_code == 401


def test_a_new_tenant_must_state_its_retention(server):
    with server.open() as operator, server.http(server.token()) as http:
        for arguments in ({}, {"retention": None}, {"retention": "a while"}):
            assert http.post("/v1/tenants.create", json={"name": "acme", **arguments}).status_code == 400
        assert operator.tenants.list() == ["default"]
        for name, retention in (("acme", "90d"), ("../会議 #1", "forever")):
            with yoriai.open(server.url, token=operator.tenants.create(name, retention=retention).secret) as mem:
                assert mem.tenant == name
                assert mem.stats().retention
        with pytest.raises(yoriai.Conflict):
            operator.tenants.create("acme", retention="1d")


def test_a_tenant_that_holds_data_cannot_be_taken_over_by_creating_it(server, open_at):
    open_at(server.storage, tenant="acme").facts.set("Aiko", "lives_in", "Osaka")
    with server.open() as operator, pytest.raises(yoriai.Conflict):
        operator.tenants.create("acme", retention="forever")


def test_a_token_expires(server):
    assert server.http(server.token(ttl="1h")).get("/v1/whoami").status_code == 200
    secret = server.token(ttl=0.001)
    time.sleep(0.002)
    assert server.http(secret).get("/v1/whoami").status_code == 401


def test_an_agents_admin_token_reaches_no_other_agents(server):
    other = server.http(server.token("read", "writer")).get("/v1/whoami").json()
    with server.open("admin", "planner") as mem:
        assert mem.tokens.create("read").agent == "planner"
        assert {token.agent for token in mem.tokens.list()} == {"planner"}
        with pytest.raises(yoriai.AccessDenied):
            mem.tokens.create("read", agent="writer")
        with pytest.raises(yoriai.NotFound):
            mem.tokens.revoke(other["id"])


def test_other_sites_are_refused_even_with_a_token(path):
    with serving(path, hosts=["Memory.Example"]) as server, server.http(server.token()) as http:
        for headers, status in (
            ({"Host": "localhost:8420"}, 200),
            ({"Host": "[::1]:8420"}, 200),
            ({"Host": "memory.example", "Origin": "https://memory.example"}, 200),
            ({"Origin": server.url}, 200),
            ({"Host": "rebound.example"}, 403),
            ({"Host": "localhost.rebound.example"}, 403),
            ({"Host": "["}, 403),
            ({"Origin": "https://other.example"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "null"}, 403),
        ):
            assert http.post("/v1/count", headers=headers).status_code == status, headers
            assert (http.post("/mcp", headers=headers).status_code == 403) == (status == 403), headers


def test_a_body_over_the_limit_is_refused_with_or_without_its_length(path):
    with serving(path, body_bytes=1_000) as server, server.http(server.token()) as http:
        body = b'{"content": "%s"}' % (b"x" * 1_000)
        for route in ("/v1/add", "/mcp"):
            assert http.post(route, content=body).status_code == 413
            assert http.post(route, content=iter([body[:600], body[600:]])).status_code == 413
        assert http.post("/v1/count").json() == 0


def test_each_token_has_its_own_rate(path):
    with serving(path, rate=0.001) as server, server.http(server.token()) as http:
        first, second = http.post("/v1/count"), http.post("/v1/count")
        assert (first.status_code, second.status_code) == (200, 429)
        assert int(second.headers["retry-after"]) > 900
        assert server.http(server.token()).post("/v1/count").status_code == 200


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("search", b'{"query": "x", "limt": 3}', 400, "Did you mean 'limit'?"),
        ("search", b'{"query": "x", "tenant": "acme"}', 400, "Unknown argument 'tenant'"),
        ("search", b"{}", 400, "needs the argument 'query'"),
        ("search", b'["x"]', 400, "one JSON object"),
        ("search", '{"query": "東京"}'.encode("cp932"), 400, "UTF-8"),
        ("search", b"[" * 100_000, 400, "not JSON"),
        ("get", b'\xef\xbb\xbf{"id": "absent"}', 404, "no memory 'absent'"),
        ("serach", b"{}", 404, "no operation 'serach'"),
        ("backup", b'{"path": "copy.db"}', 404, "no operation 'backup'"),
    ],
)
def test_a_bad_request_is_told_the_cause(server, route, body, status, cause):
    response = server.http(server.token()).post(f"/v1/{route}", content=body)
    assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True), response.text


def test_health_follows_the_store_and_hides_where_it_is(server, path):
    with server.http() as http:
        assert [http.get(route).status_code for route in ("/healthz", "/readyz")] == [200, 200]
        server.storage.database.close()
        assert [http.get(route).status_code for route in ("/healthz", "/readyz")] == [200, 503]
        assert os.fspath(Path(path).parent) not in http.get("/readyz").text


def test_metrics_count_operations_and_name_no_tenant(server):
    with server.http(server.token(tenant="acme")) as http:
        http.post("/v1/search", json={"query": "x"})
        http.post("/v1/search", json={})
        http.post("/v1/acme")
        assert http.get("/metrics").status_code == 403
    text = server.http(server.token("read")).get("/metrics").text
    assert 'yoriai_requests_total{operation="search",status="200"} 1.0' in text
    assert 'yoriai_requests_total{operation="search",status="400"} 1.0' in text
    assert 'yoriai_request_seconds_count{operation="search"} 2.0' in text
    assert "acme" not in text


def test_more_agents_than_the_server_keeps_open_lose_no_logged_query(path, open_at, monkeypatch):
    monkeypatch.setattr("yoriai.interfaces.http.handles._MOST", 2)
    agents = [f"agent {number}" for number in range(5)]
    with serving(path) as server, server.http() as http:
        for secret in [server.token("read", agent) for agent in agents] * 2:
            http.post("/v1/search", json={"query": "x"}, headers={"Authorization": f"Bearer {secret}"})
    for agent in agents:
        assert [query.agent for query in open_at(path, agent=agent).queries.history()].count(agent) == 2
