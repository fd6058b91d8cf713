"""Rates and latencies, overall and over time."""

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from typing import Any

import numpy as np

from yoriai.index.arrays import Array
from yoriai.inquiry import feedback
from yoriai.inquiry.log.reader import QueryLog
from yoriai.ledger import query_use
from yoriai.model import clock
from yoriai.model.analytics import Activity, QueryStats
from yoriai.model.errors import InvalidInput

STEPS = ("hour", "day", "week", "month")

_MOST_STEPS = 10_000
_COLUMNS = "at, seconds, has_spike, bypassed, outcome = 'hit', outcome = 'error', kind = 'ask', kind <> 'saved'"
_FIELDS = [
    ("at", "i8"),
    ("seconds", "f8"),
    *((name, "?") for name in ("spike", "bypass", "hit", "error", "ask", "timed")),
]


def stats(log: QueryLog, since: int | None) -> QueryStats:
    queries, writer, ledger = _load(log, since), log.writer, log.workspace.ledger
    rated = [row for row in log.rated(0, 2**62) if row.at >= (since or 0)]
    bypassed = [row for row in rated if row.bypassed]
    ratings = feedback.ratings_of(ledger, [row.id for row in bypassed])
    borne_out = []
    for row in bypassed:
        # Marking other memories as useful, and not the one that answered, also says that it was wrong.
        answer, own = query_use.linked_ids(row.edges)[:1], ratings[row.id]
        if (answer and answer[0] in own) or any(own.values()):
            borne_out.append(any(own.get(id, False) for id in answer))
        elif row.success is not None:
            borne_out.append(bool(row.success))
    ((lost,),) = ledger.rows(
        "SELECT sum(records) FROM query_losses WHERE tenant = ? AND namespace = ? AND at >= ?",
        (*log.scope[:2], since or 0),
    )
    return QueryStats(
        start=clock.to_datetime(int(queries["at"][0])) if len(queries) else None,
        **_summary(queries),
        rated=len(rated),
        success_rate=_mean([bool(row.success) for row in rated if row.success is not None]),
        bypass_accuracy=_mean(borne_out),
        queued=len(writer.queue),
        dropped=int(lost or 0) + writer.dropped,
        corrupt=len(log.corrupt),
        failure=writer.failure,
    )


def trend(log: QueryLog, step: str, since: int | None) -> list[Activity]:
    """One entry for each step from the first query's to the last one's, in the tenant's time zone."""
    queries = _load(log, since)
    if not len(queries):
        return []
    starts = []
    for start in _starts(int(queries["at"][0]), step, log.workspace.zone):
        starts.append(start)
        if clock.to_micros(start) > queries["at"][-1]:
            break
        if len(starts) > _MOST_STEPS:
            raise InvalidInput(f"That is over {_MOST_STEPS:,} steps. Choose a longer step, or a later since.")
    bounds = queries["at"].searchsorted([clock.to_micros(start) for start in starts])
    return [
        Activity(start, **_summary(queries[first:last]))
        for start, (first, last) in zip(starts, pairwise(bounds), strict=False)
    ]


def _load(log: QueryLog, since: int | None) -> Array:
    log.flush()
    return np.fromiter((row[1:] for row in log.select(_COLUMNS, since=since, page=20_000)), _FIELDS)[::-1]


def _summary(queries: Array) -> dict[str, Any]:
    total, timed = len(queries), queries["seconds"][queries["timed"]]
    count = {name: int(np.count_nonzero(queries[name])) for name in ("spike", "bypass", "hit", "error", "ask")}
    p50, p95 = (1_000 * np.percentile(timed, [50, 95])).tolist() if len(timed) else (0.0, 0.0)
    return {
        "total": total,
        "spikes": count["spike"],
        "errors": count["error"],
        "spike_rate": count["spike"] / max(total, 1),
        "hit_rate": count["hit"] / max(total, 1),
        "bypass_rate": count["bypass"] / max(count["ask"], 1),
        "p50_ms": p50,
        "p95_ms": p95,
    }


def _starts(at: int, step: str, zone: tzinfo) -> Iterator[datetime]:
    start = clock.to_datetime(at).astimezone(zone).replace(minute=0, second=0, microsecond=0)
    if step != "hour":
        start = start.replace(hour=0) - timedelta(
            days={"day": 0, "week": start.weekday(), "month": start.day - 1}[step]
        )
    while True:
        yield start
        if step == "hour":  # elapsed time, so that a change of the clocks neither skips nor merges one
            start = clock.to_datetime(clock.to_micros(start) + 3_600 * clock.SECOND).astimezone(zone)
        elif step == "month":
            start = (start + timedelta(days=32)).replace(day=1)
        else:
            start += timedelta(days=1 if step == "day" else 7)


def _mean(flags: list[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None
