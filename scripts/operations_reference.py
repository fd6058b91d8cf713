"""Writes docs/operations.md from the table of operations: python scripts/operations_reference.py"""

import inspect
from collections import defaultdict
from pathlib import Path
from typing import get_args, get_origin

from yoriai.api.memory import operations

PAGE = Path(__file__).parent.parent / "docs" / "operations.md"

INTRODUCTION = """\
# Operations

Every operation has the same name and arguments on each interface. `facts.add_many` is:

| Interface | Form |
|---|---|
| Python, also [on a server](http.md) | `mem.facts.add_many(...)` |
| Async | `await manager.facts.add_many(...)`, or `async for` over one that returns an iterator |
| Command line | `yoriai facts add-many`, whose `--help` gives the details |
| HTTP | `POST /v1/facts.add_many` |

Access is the least [role](http.md#tokens-and-tenants) that a token needs. A *local* operation names a file or a model,
so a server does not offer it. A *destructive* one cannot be undone.

`python scripts/operations_reference.py` writes this page.
"""
HEADING = "| Operation | Access | Does |\n|---|---|---|\n"


def page():
    groups = defaultdict(str)
    for name, operation in operations().items():
        groups[f"mem.{name}".rpartition(".")[0]] += row(operation)
    return INTRODUCTION + "".join(f"\n## `{group}`\n\n{HEADING}{rows}" for group, rows in sorted(groups.items()))


def row(operation):
    parameters = operation.parameters.values()
    positional = [argument(parameter) for parameter in parameters if parameter.positional]
    named = [argument(parameter) for parameter in parameters if not parameter.positional]
    arguments = ", ".join([*positional, "*", *named] if named else positional)
    access = ["local" if operation.local else operation.access] + ["destructive"] * operation.destructive
    summary = " ".join(operation.description.partition("\n\n")[0].split()).replace("|", r"\|")
    call = f"**`{operation.name}`**`({arguments})` → `{type_name(operation.returns)}`"
    return f"| {call} | {', '.join(access)} | {summary} |\n"


def argument(parameter):
    """`name=` has no value until one is given."""
    if parameter.required:
        return parameter.name
    return f"{parameter.name}={'' if parameter.default in (None, ()) else repr(parameter.default)}"


def type_name(annotation):
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is None or origin is dict:
        return (origin or annotation).__name__.removesuffix("Type")
    if not inspect.isclass(origin) or origin.__name__ in ("Union", "UnionType"):
        return " or ".join(map(type_name, parts))
    return f"{origin.__name__}[{', '.join(map(type_name, parts))}]"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
