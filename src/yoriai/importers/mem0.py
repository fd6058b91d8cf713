"""What mem0's `get_all()` returns, from the library or the platform."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

from yoriai.importers import dates, fields
from yoriai.importers.items import Notice, Options, Relation, Row, Skipped
from yoriai.model import checks, clock, limits

_RENAMED = {"created_at": "time", "run_id": "session", "actor_id": "speaker"}
_OF_NO_USE_HERE = ("hash", "score")


def read_memory(place: str, memory: dict[str, Any], options: Options) -> Row | Skipped:
    record = {
        key if _RENAMED.get(key, key) in memory else _RENAMED.get(key, key): value
        for key, value in memory.items()
        if (value is not None or key == "memory") and key not in _OF_NO_USE_HERE
    }
    if expires := record.get("expiration_date"):
        at = clock.to_micros(clock.parse_time(dates.to_iso(expires, options.date_order), UTC))
        if at <= clock.now():
            return Skipped("memories that have expired")
        record["ttl"] = min((at - clock.now()) / clock.SECOND, limits.SECONDS)
    return fields.to_row(place, record, options)


def read_relation(place: str, relation: dict[str, Any]) -> Relation:
    target = relation.get("target", relation.get("destination"))
    return Relation(
        place,
        checks.name(relation.get("source"), "source"),
        checks.name(relation.get("relationship"), "relationship"),
        checks.name(target, "target"),
    )


def read_paging(place: str, reply: dict[str, Any]) -> Iterator[Notice]:
    if reply.get("next") or reply.get("previous"):
        yield Notice(f"{place}: this is one page of {reply.get('count', 'more')} memories. Import the others too.")
