"""Importance is worked out from what has happened to a memory, and never stored, so nothing can decay it twice."""

from collections.abc import Collection, Iterator

from yoriai.inquiry.writer import flush_tenant
from yoriai.ledger import memories, query_use
from yoriai.ledger.database import rows_in
from yoriai.ledger.query_use import Usage
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction
from yoriai.model import clock
from yoriai.model.lifecycle import Importance
from yoriai.store.workspace import Workspace

REVIEW_BELOW = 0.25
REVIEW_AFTER_DAYS = 90

_HALF_LIFE_DAYS = 90
"""For a memory of no importance. It doubles at 0.5, and one of importance 1 never fades."""
_MOST_FROM_USE = 0.2
_USES_FOR_HALF = 5
_NEUTRAL_RATINGS = 2


class Scale:
    """Weighs memories at one moment, from one reading of the query log. `ids` narrows that reading."""

    def __init__(self, workspace: Workspace, ids: Collection[str] | None = None) -> None:
        flush_tenant(workspace)
        ledger = workspace.ledger
        self._now = clock.now()
        self._usage = query_use.usage(ledger, ids)
        sql = "SELECT memory_id, at FROM last_uses WHERE tenant = ?"
        self._last_uses: dict[str, int] = dict(
            ledger.rows(sql, (ledger.tenant,))
            if ids is None
            else rows_in(ledger, f"{sql} AND memory_id IN ({{}})", (ledger.tenant,), list(ids))
        )
        self._newer = {
            id: use.last_at
            for id, use in self._usage.items()
            if use.last_at and use.last_at > self._last_uses.get(id, 0)
        }
        self._last_uses |= self._newer

    def weigh(self, record: Record) -> Importance:
        ids = history_of(record)
        uses = [self._usage.get(id, Usage()) for id in ids]
        retrieved, useful, useless = map(
            sum, zip(*((use.retrieved, use.useful, use.useless) for use in uses), strict=True)
        )
        last = max(record.written_at, restored_at(record), *(self._last_uses.get(id, 0) for id in ids))
        idle_days = max(self._now - last, 0) / clock.DAY

        # Being retrieved says little, since ranking caused it. So its lift is small, and ratings outweigh it.
        level = _towards(record.importance, _MOST_FROM_USE * retrieved / (retrieved + _USES_FOR_HALF))
        level = _towards(level, (useful - useless) / (useful + useless + _NEUTRAL_RATINGS))
        score = level * 0.5 ** (idle_days * (1 - level) / _HALF_LIFE_DAYS)
        return Importance(record.id, score, record.importance, retrieved, useful, useless, idle_days)

    @property
    def has_news(self) -> bool:
        return bool(self._newer)

    def keep_last_uses(self, transaction: Transaction) -> None:
        transaction.many(
            "INSERT INTO last_uses (tenant, memory_id, at) VALUES (?, ?, ?) "
            "ON CONFLICT (tenant, memory_id) DO UPDATE SET at = excluded.at",
            [
                (transaction.tenant, record.id, self._newer[record.id])
                for record in memories.current(transaction, "id", list(self._newer))
            ],
        )


def history_of(record: Record) -> list[str]:
    """The ids whose use counts for this memory: a summary inherits that of its sources."""
    return [record.id, *record.source_ids] if record.kind == "summary" else [record.id]


def restored_at(record: Record) -> int:
    """When someone asked for it back from the archive, or 0."""
    return record.changed_at if record.change == "restored" else 0


def due_for_review(workspace: Workspace) -> Iterator[Importance]:
    """Long-term memories that have lain unused until they count for little."""
    before, scale = clock.now() - REVIEW_AFTER_DAYS * clock.DAY, None
    for record in memories.written_before(workspace.ledger, before):
        scale = scale or Scale(workspace)
        weighed = scale.weigh(record)
        if weighed.idle_days >= REVIEW_AFTER_DAYS and weighed.score < REVIEW_BELOW:
            yield weighed


def _towards(level: float, pull: float) -> float:
    """A pull of 1 reaches 1, and one of -1 reaches 0."""
    return level + pull * (1 - level if pull > 0 else level)
