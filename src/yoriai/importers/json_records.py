"""JSON files. Each record's own shape says which product wrote it."""

from collections.abc import Iterator
from typing import Any, TextIO

from yoriai.importers import chatgpt, fields, json_values, mcp_memory, mem0
from yoriai.importers.items import Item, Options
from yoriai.model.errors import InvalidInput
from yoriai.model.transfer import Problem


def read(file: TextIO, name: str, options: Options) -> Iterator[Item]:
    for line, held_by, value in json_values.read(file):
        place = f"{name}, line {line}"
        try:
            yield from _items(place, held_by, value, options)
        except InvalidInput as error:
            yield Problem(place, str(error))


def _items(place: str, held_by: str | None, value: Any, options: Options) -> Iterator[Item]:
    if isinstance(value, InvalidInput):
        raise value
    if not isinstance(value, dict):
        raise InvalidInput('It is not a JSON object. Write each memory like {"content": "..."}.')
    if held_by == "wrapper":
        yield from mem0.read_paging(place, value)
    elif "content" in value or "content" in options.columns.values():
        yield fields.to_row(place, value, options)
    elif "mapping" in value:
        yield from chatgpt.read(place, value)
    elif "entityType" in value or "observations" in value:
        yield from mcp_memory.read_entity(place, value)
    elif "relationType" in value:
        yield mcp_memory.read_relation(place, value)
    elif held_by == "relations":
        yield mem0.read_relation(place, value)
    elif "memory" in value:
        yield mem0.read_memory(place, value, options)
    else:
        yield fields.to_row(place, value, options)
