"""A LangGraph store whose items are memories, so the rest of the team finds them too."""

import asyncio
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any, Literal

from yoriai.api.memory import Memory
from yoriai.model import limits
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import Conflict, InvalidInput, NotFound
from yoriai.model.extras import needs_extra
from yoriai.model.filters import Filters

with needs_extra("langgraph"):
    from langgraph.store import base

Namespace = tuple[str, ...]


class YoriaiStore(base.BaseStore):
    """Pass it as `graph.compile(store=YoriaiStore(mem))`.

    `fields` names the parts of a value that a query searches, in LangGraph's path syntax. The
    default is all of its text and numbers. Putting a key again keeps the old value in its history.
    """

    def __init__(self, memory: Memory, *, fields: Sequence[str] | None = None) -> None:
        self.memory = memory
        self._fields = fields

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """As in LangGraph's own stores, a batch's reads do not see its writes."""
        ops = list(ops)
        for op in ops:
            base.validate_op_namespace(op)
            if isinstance(op, base.PutOp) and op.ttl is not None:
                raise InvalidInput("YoriaiStore takes no ttl. Give the tenant a retention policy instead.")
        results = [self._read(op) for op in ops]
        for op in ops:
            if isinstance(op, base.PutOp):
                self._write(op)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: base.Op) -> base.Result:
        match op:
            case base.GetOp():
                entry = self._entry(_id(op.namespace, op.key))
                return base.Item(**_item(entry)) if entry else None
            case base.SearchOp():
                return list(islice(self._search(op), op.offset, op.offset + op.limit))
            case base.ListNamespacesOp():
                return self._namespaces(op)[op.offset : op.offset + op.limit]
        return None

    def _entry(self, id: str) -> MemoryEntry | None:
        try:
            return self.memory.get(id)
        except NotFound:
            return None

    def _entries(self, filters: Filters) -> Iterator[MemoryEntry]:
        """An item that was archived still exists, and a summary of one is not another."""
        for archive in (False, True):
            yield from (entry for entry in self.memory.entries(filters, archive=archive) if entry.kind == "memory")

    def _behind(self, hit: MemoryEntry) -> MemoryEntry | None:
        """A long item is found by its summary, which carries its metadata, for as long as the two agree."""
        if hit.kind == "memory":
            return hit
        item = _item(hit)
        entry = self._entry(_id(item["namespace"], item["key"]))
        return entry if entry and entry.metadata == hit.metadata else None

    def _search(self, op: base.SearchOp) -> Iterator[base.SearchItem]:
        """The query's hits, then every other match with no score."""
        filters = _under(op.namespace_prefix) | ({"value": op.filter} if op.filter else {})
        ranked = set()
        if op.query and op.query.strip() and op.limit:
            limit = min(op.offset + op.limit, limits.RESULTS)
            for hit in self.memory.search(op.query, limit=limit, filters=filters | {"langgraph.indexed": True}):
                if (entry := self._behind(hit)) and entry.id not in ranked:
                    ranked.add(entry.id)
                    yield base.SearchItem(**_item(entry), score=hit.score)
        yield from (base.SearchItem(**_item(entry)) for entry in self._entries(filters) if entry.id not in ranked)

    def _namespaces(self, op: base.ListNamespacesOp) -> list[Namespace]:
        used = {_item(entry)["namespace"] for entry in self._entries(_under(()))}
        conditions = op.match_conditions or ()
        return sorted({each[: op.max_depth] for each in used if all(_meets(each, test) for test in conditions)})

    def _write(self, op: base.PutOp) -> None:
        id = _id(op.namespace, op.key)
        if op.value is None:
            with suppress(NotFound):
                self.memory.erase(id)
            return
        text = self._searched_text(op.value, op.index)
        content = text or "/".join((*op.namespace, op.key))
        place = {"key": op.key, "paths": _paths(op.namespace), "indexed": bool(text)}
        while True:  # another writer may add or delete the key between the read and the write
            old = self._entry(id)
            created = old.metadata["langgraph"]["created_at"] if old else datetime.now(UTC).isoformat()
            metadata = {"value": dict(op.value), "langgraph": place | {"created_at": created}}
            try:
                if old:
                    self.memory.revise(id, content, metadata=metadata)
                else:
                    self.memory.add(content, metadata, id=id)
                return
            except NotFound:
                continue
            except Conflict:
                if old or not self._entry(id):
                    raise

    def _searched_text(self, value: Mapping[str, Any], index: Sequence[str] | Literal[False] | None) -> str:
        fields = self._fields if index is None else index
        if fields is False:
            return ""
        if fields is None or "$" in fields:
            return "\n".join(_leaves(value)).strip()
        return "\n".join(chain.from_iterable(base.get_text_at_path(value, path) for path in fields)).strip()


def _id(namespace: Namespace, key: str) -> str:
    return "langgraph:" + hashlib.sha256(json.dumps([*namespace, key]).encode()).hexdigest()[:32]


def _paths(namespace: Namespace) -> list[str]:
    """Every prefix, shortest first. LangGraph allows no dot in a label, so a dot can join them."""
    return [".".join(namespace[:depth]) for depth in range(len(namespace) + 1)]


def _under(prefix: Namespace) -> Filters:
    return {"langgraph.paths": {"$contains": ".".join(prefix)}}


def _item(entry: MemoryEntry) -> dict[str, Any]:
    place = entry.metadata["langgraph"]
    return {
        "namespace": tuple(place["paths"][-1].split(".")),
        "key": place["key"],
        "value": entry.metadata["value"],
        "created_at": place["created_at"],
        "updated_at": entry.created_at,
    }


def _meets(namespace: Namespace, condition: base.MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(condition.path[::step], namespace[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(wanted in ("*", label) for wanted, label in pairs)


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
