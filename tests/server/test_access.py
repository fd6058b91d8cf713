"""Every route, against every kind of token that should not get through it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from itertools import product
from pathlib import Path
from typing import Any, get_args, get_origin

import pytest

import yoriai
from yoriai.interfaces.http.app import create_app
from yoriai.interfaces.http.calls import offered
from yoriai.ledger.tables import all_tables

SECRET = "zebrawood"
ROUTES = [
    *(("POST", f"/v1/{name}") for name in offered()),
    ("GET", "/v1/whoami"),
    ("GET", "/metrics"),
    ("POST", "/mcp"),
]
NEEDS_NO_TOKEN = {"/", "/console", "/healthz", "/readyz", "/openapi.json"}


def test_only_routes_that_hold_no_data_are_open(server):
    paths = {route.path for route in create_app(server.storage).routes}
    assert paths - {path for _, path in ROUTES} == NEEDS_NO_TOKEN | {"/v1/{name}"}


def test_every_route_refuses_a_token_that_is_not_valid(server, open_at):
    revoked, foreign = server.token(), server.token(tenant="other")
    with server.http(revoked) as http:
        open_at(server.storage).tokens.revoke(http.get("/v1/whoami").json()["id"])
    relabelled = f"{revoked.partition('.')[0]}.{foreign.partition('.')[2]}"
    for secret in (None, "nonsense", "yoriai__." + "a" * 43, revoked, relabelled):
        with server.http(secret) as http:
            statuses = {path: http.request(method, path, json={}).status_code for method, path in ROUTES}
        assert {path for path, status in statuses.items() if status != 401} == set(), secret
    assert server.storage.tenants() == ["default", "other"]


@pytest.mark.parametrize(
    ("role", "agent", "tenant", "allowed"),
    [
        ("read", None, "default", {"read"}),
        ("write", None, "default", {"read", "write"}),
        ("admin", "planner", "default", {"read", "write", "admin"}),
        ("admin", None, "other", {"read", "write", "admin"}),
        ("admin", None, "default", {"read", "write", "admin", "operator"}),
    ],
)
def test_every_route_takes_the_roles_that_it_should(server, role, agent, tenant, allowed):
    with server.http(server.token(role, agent, tenant)) as http:
        for name, operation in offered().items():
            status = http.post(f"/v1/{name}", json={"no such argument": 1}).status_code
            reaches_other_agents = agent and operation.access == "admin" and operation.destructive
            assert status == (400 if operation.access in allowed and not reaches_other_agents else 403), name


@pytest.fixture
def planner(server, open_at):
    return open_at(server.storage, tenant="acme", agent="planner")


@pytest.fixture
def handles(server, planner, tmp_path):
    """Plants the secret in all that the planner can keep private, and gives what one might ask for it by."""
    planner.add("The launch budget is under review.", {"topic": "budget"}, id="shared")
    note = planner.add(f"The launch budget is {SECRET}.", {"topic": "budget", "code": SECRET}, private=True)
    planner.revise(note.id, f"The launch budget is now {SECRET}, says Aiko.")
    planner.add(f"In short: {SECRET} for the launch budget", sources=[note.id])
    planner.archive([planner.add(f"The old launch budget was {SECRET}.", private=True).id])
    planner.facts.add("launch", "owner", "Aiko")
    planner.facts.set("launch", "budget", SECRET.title(), sources=[note.id])
    fact = planner.facts.add("vault", "code", SECRET, literal=True, private=True)
    planner.sessions.add("launch", f"launch budget {SECRET}", private=True)
    planner.working.pin(f"Tell Aiko of {SECRET}")  # a note that quoted a shared memory would be erased with it
    query_id = planner.ask("What is the launch budget?").query_id
    planner.feedback(query_id, useful=[note.id], success=True)
    planner.backup(tmp_path / "backup.db")
    token = planner.tokens.create("read")
    return [note.id, fact.id, query_id, token.id, "shared", "launch", "vault", "Aiko", "acme"]


def guesses(annotation, handles):
    members = [member for kind in (annotation, *get_args(annotation)) for member in (kind, get_origin(kind))]
    if Sequence in members or list in members:
        return [[handle] for handle in handles]
    if dict in members:
        return [{"topic": "budget"}]
    return [True] if bool in members else handles if str in members or Any in members else []


def try_everything(operation, handles, send):
    """Fills the required arguments with each handle. Where that finds something, it adds each optional one."""
    options = {name: guesses(parameter.type, handles) for name, parameter in operation.parameters.items()}
    required = [name for name, parameter in operation.parameters.items() if parameter.required]
    picks = [{name: values[n % len(values)] for name, values in options.items() if values} for n in range(len(handles))]
    for pick in picks if required else [{}]:
        base = {name: pick.get(name, []) for name in required}
        status = send(base)
        if status == 403:
            return
        if status != 404:
            for name in [name for name in options if name not in required]:
                for value in options[name] if not required else [pick[name]] if name in pick else []:
                    send({**base, name: value})


def by_harm(operation):
    """Reads go first, so that no write hides what they would have shown."""
    return operation.access != "read", operation.destructive, operation.name == "erase_tenant"


def routes_that_show_the_secret(server, handles, *token):
    showing, http = set(), server.http(server.token(*token))
    folder = Path(server.storage.database.location).parents[1].name

    def send(arguments):
        response = http.post(f"/v1/{operation.name}", json=arguments)
        assert response.status_code < 500, (operation.name, arguments)
        assert response.status_code != 401 or operation.name == "erase_tenant"
        assert folder not in response.text, operation.name
        if SECRET in response.text.lower():
            showing.add(operation.name)
        return response.status_code

    for operation in sorted(offered().values(), key=by_harm):
        try_everything(operation, handles, send)
    return showing


def rows_of(server, tenant, without=()):
    tables = (table.name for table in all_tables() if not table.name.startswith(without))
    rows = server.storage.database.rows
    return {table: rows(f"SELECT * FROM {table} WHERE tenant = ?", (tenant,)) for table in tables}


def test_a_read_token_sees_its_agents_memories_and_changes_only_the_query_log(server, handles):
    logs = ("quer", "tokens", "tenants")
    before = rows_of(server, "acme", logs)
    showing = routes_that_show_the_secret(server, handles, "read", "planner", "acme")
    assert showing >= {"get", "history", "entries", "search", "ask", "facts.get", "queries.get", "working.get"}
    assert rows_of(server, "acme", logs) == before


def test_another_tenants_admin_sees_and_changes_nothing(server, handles):
    before = rows_of(server, "acme")
    assert routes_that_show_the_secret(server, handles, "admin", None, "other") == set()
    assert rows_of(server, "acme") == before


def test_another_agent_sees_and_changes_nothing_private_even_as_an_admin(server, planner, handles):
    def private():
        return planner.history(handles[0]), planner.facts.history(handles[1]), planner.working.get().pins

    before = private()
    assert routes_that_show_the_secret(server, handles, "admin", "writer", "acme") == set()
    assert private() == before


def shape(value):
    if is_dataclass(value):
        return type(value), [shape(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return isinstance(value, tuple), {repr(shape(item)) for item in value}
    return float if isinstance(value, float | int) else str if isinstance(value, str) else type(value)


def test_every_read_gives_a_remote_handle_the_types_that_it_gives_a_local_one(server, planner, handles):
    planner.experiments.assign("launch", "unit")
    compared = set()
    with server.open("read", "planner", "acme") as remote:
        reads = {name: operation for name, operation in offered().items() if operation.access == "read"}
        for (name, operation), handle in product(reads.items(), [*handles, [["launch", "owner", "?who"]]]):
            arguments = {name: handle for name, parameter in operation.parameters.items() if parameter.required}
            arguments |= {"target": "Aiko"} if "target" in arguments else {}
            with suppress(yoriai.InvalidInput, yoriai.NotFound):
                if name not in compared:
                    local = operation.call(planner, arguments)
                    assert shape(operation.call(remote, arguments)) == shape(local), name
                    compared.add(name)
    assert compared == reads.keys()
