"""`mem.queries`: the query log, and what it adds up to."""

from collections.abc import Sequence
from typing import Any, Literal

import orjson

from yoriai.api.operations import operation
from yoriai.inquiry import analytics, saving, topics, values
from yoriai.inquiry.log import retention
from yoriai.inquiry.log.pending import Pending, new_id
from yoriai.inquiry.log.reader import QueryLog
from yoriai.ledger import memories
from yoriai.model import checks, clock, limits
from yoriai.model.analytics import Activity, Gap, MemoryValue, QueryStats, SpikeChance
from yoriai.model.clock import When
from yoriai.model.errors import InvalidInput
from yoriai.model.queries import SPIKE, Pruned, QueryEdge, QueryMatch, QueryRecord
from yoriai.store.drafts import checked_vector

_PAGE = 10_000


class Queries:
    def __init__(self, log: QueryLog) -> None:
        self._log = log

    @operation("read")
    def history(
        self,
        limit: int = 100,
        has_spike: bool | None = None,
        *,
        outcome: Literal["hit", "miss", "error"] | None = None,
        memory_id: str | None = None,
        before: str | None = None,
        archive: bool = False,
    ) -> list[QueryRecord]:
        """List logged queries, newest first. For the next page, pass the last one's id as `before`.

        `memory_id` keeps the queries that this memory served.
        """
        wanted: dict[str, object] = {}
        if has_spike is not None:
            wanted["has_spike"] = int(checks.flag(has_spike, "has_spike"))
        if outcome is not None:
            wanted["outcome"] = checks.choice(outcome, "outcome", ("hit", "miss", "error"))
        if memory_id is not None:
            memories.require(self._log.workspace.ledger, checks.name(memory_id, "memory_id"))
        bounds = checks.optional_name(before, "before"), checks.flag(archive, "archive")
        return self._log.history(checks.whole(limit, "limit", 1, _PAGE), wanted, memory_id, *bounds)

    @operation("read")
    def get(self, query_id: str) -> QueryRecord:
        """Read one logged query."""
        return self._log.record(checks.name(query_id, "query_id"))

    @operation("read")
    def edges(self, query_id: str) -> list[QueryEdge]:
        """List the memories that served a query: its insight first, then by rank."""
        return self._log.edges(self._log.require(checks.name(query_id, "query_id")))

    @operation("read")
    def search(self, text: str, *, limit: int = 10) -> list[QueryMatch]:
        """Find past queries by their words and meaning."""
        return topics.search(self._log, checks.text(text, "text", limits.QUERY_CHARS), _limit(limit))

    @operation("read")
    def related(self, query_id: str, *, limit: int = 10) -> list[QueryMatch]:
        """List other questions that were worded alike, or served by the same memories."""
        return topics.related(self._log, checks.name(query_id, "query_id"), _limit(limit))

    @operation("read")
    def stats(self, *, since: When | None = None) -> QueryStats:
        """Show the hit, spike and bypass rates, latency, and the health of the log."""
        return analytics.stats(self._log, self._instant(since, "since"))

    @operation("read")
    def trend(
        self, step: Literal["hour", "day", "week", "month"] = "day", *, since: When | None = None
    ) -> list[Activity]:
        """Show the rates and latency over time, oldest first."""
        return analytics.trend(self._log, checks.choice(step, "step", analytics.STEPS), self._instant(since, "since"))

    @operation("read")
    def gaps(self, *, limit: int = 20, since: When | None = None) -> list[Gap]:
        """List what was asked and not found, grouped by topic, the most asked first."""
        return topics.gaps(self._log, _limit(limit), self._instant(since, "since"))

    @operation("read")
    def spike_chance(self, question: str) -> SpikeChance:
        """Estimate the chance that a question will spike, from similar past ones."""
        return topics.spike_chance(self._log, checks.text(question, "question", limits.QUERY_CHARS))

    @operation("read")
    def values(self, memory_id: str | None = None, *, limit: int = 20) -> list[MemoryValue]:
        """List the memories that have served questions best, or show one memory's value."""
        return values.most_valuable(self._log, _limit(limit), checks.optional_name(memory_id, "memory_id"))

    @operation("read")
    def unused(self, *, limit: int = 100) -> list[MemoryValue]:
        """List the memories that no logged query has retrieved, oldest first."""
        return values.never_retrieved(self._log, _limit(limit))

    @operation("read")
    def unhelpful(self, *, limit: int = 100, min_retrieved: int = 5) -> list[MemoryValue]:
        """List the memories that are often retrieved and have never been marked useful."""
        return values.never_useful(self._log, _limit(limit), checks.whole(min_retrieved, "min_retrieved"))

    @operation("write")
    def save(
        self,
        text: str,
        *,
        vec: Sequence[float] | None = None,
        response: str | None = None,
        has_spike: bool = False,
        spike_episode_id: str | None = None,
        is_miss: bool = False,
        metadata: dict[str, Any] | None = None,
        timestamp: When | None = None,
        edges: Sequence[QueryEdge | dict[str, Any]] = (),
    ) -> str:
        """Log a query of your own, and return its id."""
        writer, ledger = self._log.writer, self._log.workspace.ledger
        if not writer.settings.enabled:
            raise InvalidInput("The query log is off for this handle. Set query_storage.enabled to save a record.")
        at = clock.now() if timestamp is None else self._instant(timestamp, "timestamp") or 0
        if not 0 < at < clock.now() + clock.DAY:
            raise InvalidInput("timestamp must be after 1970, and not in the future.")
        record = Pending(new_id(at), at, "saved", checks.text(text, "text", limits.QUERY_CHARS), ledger.state(), {})
        record.outcome = "miss" if checks.flag(is_miss, "is_miss") else "hit"
        record.has_spike = checks.flag(has_spike, "has_spike") or spike_episode_id is not None
        record.vector = None if vec is None else checked_vector(vec, "vec").tobytes()
        record.response = None if response is None else checks.text(response, "response")
        record.metadata = {} if metadata is None else orjson.loads(checks.json_object(metadata, "metadata"))
        linked = saving.checked_edges(edges)
        if spike_episode_id is not None:
            linked.append(QueryEdge(checks.name(spike_episode_id, "spike_episode_id"), SPIKE))
        record.edges, record.private = saving.merged(ledger, {}, linked)
        record.quoted = [edge.memory_id for edge in linked]
        writer.put(record)
        return record.id

    @operation("write")
    def link(self, query_id: str, edges: Sequence[QueryEdge | dict[str, Any]]) -> list[QueryEdge]:
        """Add edges of your own to a logged query, and return all its edges."""
        saving.link(self._log, checks.name(query_id, "query_id"), saving.checked_edges(edges))
        return self.edges(query_id)

    @operation("read")
    def flush(self) -> int:
        """Write the queued records now, and return how many the store would not take."""
        return 0 if self._log.writer.flush() else len(self._log.writer.queue)

    @operation("admin", destructive=True)
    def prune(self) -> Pruned:
        """Delete or archive the records older than `retention_days`. Writing the log also does this, hourly."""
        self._log.flush()
        ledger, total = self._log.workspace.ledger, 0
        settings = self._log.writer.settings.under(ledger.state())
        while removed := ledger.write(lambda transaction: retention.prune(transaction, settings)):
            total += removed
        return Pruned(archived=total) if settings.archive else Pruned(deleted=total)

    def _instant(self, value: When | None, name: str) -> int | None:
        return None if value is None else clock.to_micros(clock.parse_time(value, self._log.workspace.zone, name))


def _limit(limit: int) -> int:
    return checks.whole(limit, "limit", 1, limits.RESULTS)
