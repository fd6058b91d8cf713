"""A row of the memories table, and the entry that it stands for."""

from typing import NamedTuple, TypeVar

import orjson

from yoriai.ledger.tables.core import MEMORIES
from yoriai.model.clock import to_datetime
from yoriai.model.entry import MemoryEntry

E = TypeVar("E", bound=MemoryEntry)

COLUMNS = ", ".join(MEMORIES.columns)


class Record(NamedTuple):
    """The table's columns, in its order."""

    seq: int
    id: str
    version: int
    origin: int
    change: str
    changed_at: int
    content: str
    title: str | None
    metadata: str
    speaker: str | None
    session: str | None
    time: int | None
    utc_offset: int | None
    agent: str | None
    owner: str | None
    source: str | None
    confidence: float
    importance: float
    ttl: float | None
    expires_at: int | None
    tier: str
    status: str
    kind: str
    sources: str | None
    digest: int | None
    created_at: int
    repeated_at: int | None = None

    @property
    def written_at(self) -> int:
        return self.repeated_at or self.created_at

    @property
    def happened_at(self) -> int:
        return self.created_at if self.time is None else self.time

    @property
    def source_ids(self) -> list[str]:
        return orjson.loads(self.sources) if self.sources else []

    def has_expired(self, now: int) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def placed(self, seq: int, now: int, digest: int | None) -> "Record":
        """The row at its place in the feed. Every write comes through here, and `_replace` is three times slower."""
        moved = (seq, self.id, self.version, self.origin or seq, self.change, now)
        return Record._make((*moved, *self[6:-3], digest, self.created_at or now, self.repeated_at))

    def is_readable_by(self, agent: str | None) -> bool:
        """For a current row that has not expired."""
        return self.owner in (None, agent) and (self.status == "active" or self.agent == agent)

    def entry(self) -> MemoryEntry:
        return self.to(MemoryEntry)

    def to(self, entry_class: type[E]) -> E:
        return entry_class(
            content=self.content,
            metadata=orjson.loads(self.metadata),
            importance_score=self.importance,
            id=self.id,
            title=self.title,
            speaker=self.speaker,
            session=self.session,
            time=None if self.time is None else to_datetime(self.time, self.utc_offset),
            agent=self.agent,
            private=self.owner is not None,
            source=self.source,
            confidence=self.confidence,
            ttl=self.ttl,
            tier=self.tier,
            sources=self.source_ids,
            status=self.status,
            version=self.version,
            kind=self.kind,
            created_at=to_datetime(self.created_at),
            expires_at=None if self.expires_at is None else to_datetime(self.expires_at),
        )
