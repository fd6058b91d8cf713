"""What each memory has been worth to the questions asked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import orjson

from yoriai.inquiry.log import packing
from yoriai.inquiry.log.reader import QueryLog
from yoriai.ledger import memories
from yoriai.ledger.query_use import MINE
from yoriai.ledger.records import Record
from yoriai.model import clock
from yoriai.model.analytics import MemoryValue

_RATING = 2.0
_PREVIEW = 120


@dataclass(slots=True)
class _Tally:
    value: float = 0.0
    retrieved: int = 0
    spikes: int = 0
    useful: int = 0
    not_useful: int = 0
    last_at: int | None = None


def most_valuable(log: QueryLog, limit: int, memory_id: str | None) -> list[MemoryValue]:
    if memory_id is not None:
        return [_value(memories.require(log.workspace.ledger, memory_id), _tallies(log)[memory_id])]
    tallies = _tallies(log)
    return _listed(log, sorted(tallies, key=lambda id: -tallies[id].value), tallies, limit)


def never_retrieved(log: QueryLog, limit: int) -> list[MemoryValue]:
    tallies = _tallies(log)
    unused = (record for record in memories.scan(log.workspace.ledger) if record.id not in tallies)
    return [_value(record, _Tally()) for record in islice(unused, limit)]


def never_useful(log: QueryLog, limit: int, min_retrieved: int) -> list[MemoryValue]:
    tallies = _tallies(log)
    ids = [id for id, tally in tallies.items() if tally.retrieved >= min_retrieved and not tally.useful]
    return _listed(log, sorted(ids, key=lambda id: (-tallies[id].not_useful, -tallies[id].retrieved)), tallies, limit)


def _tallies(log: QueryLog) -> defaultdict[str, _Tally]:
    log.flush()
    tallies = defaultdict[str, _Tally](_Tally)
    for id, at, has_spike, edges in log.select("at, has_spike, edges"):
        try:
            for own in orjson.loads(edges).values():
                for edge in own:
                    tally = tallies[edge[0]]
                    tally.value += edge[1]
                    tally.retrieved += 1
                    tally.spikes += has_spike
                    tally.last_at = tally.last_at or at
        except packing.CORRUPT:
            log.skip(id)
    ledger = log.workspace.ledger
    sql = f"SELECT memory_id, sum(useful), count(*) FROM query_ratings WHERE tenant = ? AND {MINE} GROUP BY memory_id"
    for id, useful, count in ledger.rows(sql, (ledger.tenant, ledger.agent or "")):
        tally = tallies[id]
        tally.useful, tally.not_useful = int(useful), int(count - useful)
        tally.value += _RATING * (tally.useful - tally.not_useful)
    return tallies


def _listed(log: QueryLog, ids: Iterable[str], tallies: dict[str, _Tally], limit: int) -> list[MemoryValue]:
    """The first that this agent can still read."""
    remaining, listed = iter(ids), list[MemoryValue]()
    while len(listed) < limit and (some := list(islice(remaining, limit))):
        records = {record.id: record for record in memories.readable_by(log.workspace.ledger, "id", some)}
        listed += [_value(records[id], tallies[id]) for id in some if id in records and records[id].kind != "insight"]
    return listed[:limit]


def _value(record: Record, tally: _Tally) -> MemoryValue:
    last = None if tally.last_at is None else clock.to_datetime(tally.last_at)
    counts = tally.retrieved, tally.spikes, tally.useful, tally.not_useful
    return MemoryValue(record.id, round(tally.value, 3), *counts, last, record.content[:_PREVIEW])
