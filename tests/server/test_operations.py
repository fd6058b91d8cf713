"""Whatever is public on a Memory is in the table, and so on every interface and in the docs."""

import asyncio
import inspect
import runpy
from pathlib import Path

import yoriai
from yoriai.api.memory import operations
from yoriai.api.operations import namespace

ROOT = Path(__file__).parents[2]
NOT_OPERATIONS = {"close", "tenant", "agent", "storage", "session", "graph.to_networkx"}
"""They take or give Python objects, which no other interface could carry."""


def public_names(handle, prefix=""):
    for name, member in inspect.getmembers_static(type(handle)):
        if isinstance(member, namespace):
            yield from public_names(getattr(handle, name), f"{prefix}{name}.")
        elif not name.startswith("_"):
            yield prefix + name


def test_every_public_method_is_in_the_table(open_at):
    assert set(public_names(open_at(":memory:"))) - NOT_OPERATIONS == set(operations())


def test_every_operation_is_on_the_async_class():
    manager = yoriai.MemoryManager(embedder=None)
    for operation in operations().values():
        is_async = inspect.isasyncgenfunction if operation.streams_result else inspect.iscoroutinefunction
        assert is_async(operation.on(manager)), operation.name
    asyncio.run(manager.close())


def test_every_operation_that_names_no_local_file_is_served(server):
    described = server.http().get("/openapi.json").json()["paths"]
    for name, operation in operations().items():
        assert (f"/v1/{name}" in described) != operation.local, name


def test_every_operation_is_in_the_docs():
    page = (ROOT / "docs" / "operations.md").read_text(encoding="utf-8")
    hint = "Run python scripts/operations_reference.py"
    assert [name for name in operations() if f"**`{name}`**" not in page] == [], hint
    assert page == runpy.run_path(str(ROOT / "scripts" / "operations_reference.py"))["page"](), hint
