"""Writing the export format: a header, the memories, the other tables' rows, and an end mark."""

import base64
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import groupby
from typing import Any

from yoriai.ledger import copying, schema, vectors
from yoriai.ledger.records import COLUMNS, Record
from yoriai.ledger.table import Table
from yoriai.ledger.tables.core import CITATIONS, EVENTS, MEMORIES, TENANTS, VECTORS
from yoriai.ledger.tenant import View
from yoriai.lifecycle.transfer.withholding import Withholding, without_fence
from yoriai.model import clock
from yoriai.model.transfer import EXPORT_FORMAT

Line = dict[str, Any]

_PAGE = 512
TIMES = ("created_at", "changed_at", "expires_at", "repeated_at")
AS_GIVEN = (
    *("id", "content", "title", "metadata", "speaker", "session", "time", "agent", "source", "confidence"),
    *("importance_score", "ttl", "tier", "sources"),
)


def plain_tables() -> list[Table]:
    """Those whose rows are written as they are. The others are in the header and the memories, or are the feed's."""
    return [
        table for table in copying.exported_tables() if table not in (TENANTS, MEMORIES, VECTORS, CITATIONS, EVENTS)
    ]


def write(view: View) -> Iterator[Line]:
    """The same data always gives the same lines: they hold no tenant, no seq and no time of export."""
    state, sieve, count = without_fence(view.state()), Withholding(view, view.agent), 0
    yield {
        "table": "header",
        "format": EXPORT_FORMAT,
        "version": schema.current_format(),
        "settings": state.settings,
        "model": state.space and asdict(state.space),
    }
    for line in _memories(view, sieve):
        count += 1
        yield line
    for table in plain_tables():
        for page in copying.pages(view, table):
            for row in sieve(table, page):
                count += 1
                values = zip(table.columns, map(_encoded, row), strict=True)
                yield {"table": table.name, **{column: value for column, value in values if value is not None}}
    yield {"table": "end", "rows": count}


def memory_pages(view: View) -> Iterator[list[Record]]:
    """Every version, in the order first written. A memory's versions are together, oldest first."""
    origins = f"SELECT origin FROM memories WHERE tenant = ? AND origin > ? ORDER BY origin LIMIT {_PAGE}"
    between = f"SELECT {COLUMNS} FROM memories WHERE tenant = ? AND origin > ? AND origin <= ?"
    after = -1
    while page := view.rows(origins, (view.tenant, after)):
        rows, after = view.rows(between, (view.tenant, after, page[-1][0])), page[-1][0]
        yield sorted(map(Record._make, rows), key=lambda record: (record.origin, record.id, record.version))


def _memories(view: View, sieve: Withholding) -> Iterator[Line]:
    """Versions share a `position`, as a summary does with its first source."""
    space, position = view.state().space, 0
    for page in memory_pages(view):
        records = list(map(Record._make, sieve(MEMORIES, list(page))))
        data = vectors.of(view, space.number, [record.seq for record in records]) if space else {}
        for _, together in groupby(records, key=lambda record: record.origin):
            position += 1
            yield from (_memory_line(record, position, data.get(record.seq)) for record in together)


def _memory_line(record: Record, position: int, vector: bytes | None) -> Line:
    entry = record.entry()
    line = {
        "table": MEMORIES.name,
        **{name: getattr(entry, name) for name in AS_GIVEN},
        "time": None if record.time is None else clock.to_datetime(record.time, record.utc_offset).isoformat(),
        **{name: getattr(record, name) for name in ("owner", "version", "status", "kind", "change")},
        **{name: (at := getattr(record, name)) and clock.to_datetime(at).isoformat() for name in TIMES},
        "position": position,
        "digest": record.digest and record.digest.to_bytes(8, signed=True).hex(),
        "vector": _encoded(vector),
    }
    return {name: value for name, value in line.items() if value not in (None, [], {})}


def _encoded(value: Any) -> Any:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def is_header(line: object) -> bool:
    return isinstance(line, Mapping) and line.get("format") == EXPORT_FORMAT
