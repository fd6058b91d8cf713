"""Writing and reading memories."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from yoriai.api.handle import Handle
from yoriai.api.operations import operation
from yoriai.ledger import feed, memories, vectors
from yoriai.ledger.records import Record
from yoriai.lifecycle import revising
from yoriai.model import checks, limits
from yoriai.model import filters as filter_language
from yoriai.model.clock import Duration, When
from yoriai.model.entry import Change, MemoryEntry, Progress, WriteReport
from yoriai.model.errors import InvalidInput
from yoriai.model.filters import Filters
from yoriai.store import listing, writing


class Records(Handle):
    @operation("write")
    def add(
        self,
        content: str,
        metadata: dict[str, Any] | None = None,
        *,
        id: str | None = None,
        title: str | None = None,
        speaker: str | None = None,
        session: str | None = None,
        time: When | None = None,
        private: bool = False,
        source: str | None = None,
        confidence: float = 1.0,
        importance_score: float = 0.5,
        ttl: Duration | None = None,
        tier: str = "long_term",
        sources: Sequence[str] = (),
        embedding: Sequence[float] | None = None,
    ) -> MemoryEntry:
        """Store one memory.

        An exact repeat with no speaker, session or time returns the existing entry, whose
        `outcome` is then "unchanged".
        """
        entry = MemoryEntry(
            content,
            {} if metadata is None else metadata,
            embedding,
            importance_score,
            id=id,
            title=title,
            speaker=speaker,
            session=session,
            time=time,
            private=private,
            source=source,
            confidence=confidence,
            ttl=ttl,
            tier=tier,
            sources=[] if sources == () else checks.names(sources, "sources", limits.SOURCES),
        )
        if isinstance(content, MemoryEntry):
            entry = whole_entry(content, embedding is not None or entry != MemoryEntry(content))
        return writing.add(self._workspace, entry)

    @operation("write")
    def add_many(
        self, entries: Iterable[MemoryEntry | dict[str, Any]], *, progress: Progress | None = None
    ) -> WriteReport:
        """Store any number of memories, a batch at a time.

        A bad row raises BatchError: every row before it is stored, and none from it on.
        """
        return writing.add_many(self._workspace, entries, progress)

    @operation("read")
    def get(self, id: str) -> MemoryEntry:
        """Read one memory. For a long one, `embedding` is the mean of its passages' vectors."""
        ledger = self._workspace.ledger
        record = memories.require(ledger, checks.name(id, "id"))
        entry, space = record.entry(), ledger.state().space
        if space and (data := vectors.of(ledger, space.number, [record.seq])):
            entry.embedding = np.frombuffer(data[record.seq], "<f4").reshape(-1, space.dimensions).mean(axis=0).tolist()
        return entry

    @operation("read")
    def entries(
        self,
        filters: Filters | None = None,
        *,
        archive: bool = False,
        newest_first: bool = False,
        limit: int | None = None,
    ) -> Iterator[MemoryEntry]:
        """List every memory that matches, in the order first written."""
        filter = filter_language.parse(filters, self._workspace.zone)
        order = checks.flag(newest_first, "newest_first")
        records = listing.records(self._workspace, filter, checks.flag(archive, "archive"), order)
        return map(Record.entry, islice(records, None if limit is None else checks.whole(limit, "limit")))

    @operation("read")
    def count(self, filters: Filters | None = None, *, archive: bool = False) -> int:
        """Count the memories that match."""
        filter = filter_language.parse(filters, self._workspace.zone)
        return listing.count(self._workspace, filter, checks.flag(archive, "archive"))

    @operation("write")
    def revise(
        self,
        id: str,
        content: str | None = None,
        *,
        metadata: dict[str, Any] | None = None,
        title: str | None = None,
        time: When | None = None,
        source: str | None = None,
        confidence: float | None = None,
        importance_score: float | None = None,
        ttl: Duration | None = None,
        embedding: Sequence[float] | None = None,
        expected_version: int | None = None,
    ) -> MemoryEntry:
        """Make a new version of a memory, keeping the old one in its history.

        Fields that are not given stay as they are, and `metadata` is replaced whole. With
        `expected_version`, it raises Conflict if someone else has revised the memory first.
        """
        given = {
            "content": content,
            "metadata": metadata,
            "title": title,
            "time": time,
            "source": source,
            "confidence": confidence,
            "importance_score": importance_score,
            "ttl": ttl,
            "embedding": embedding,
        }
        if expected_version is not None:
            checks.whole(expected_version, "expected_version")
        changes = {name: value for name, value in given.items() if value is not None}
        return revising.revise(self._workspace, checks.name(id, "id"), changes, expected_version)

    @operation("read")
    def history(self, id: str) -> list[MemoryEntry]:
        """List a memory's versions, oldest first."""
        ledger = self._workspace.ledger
        memories.require(ledger, checks.name(id, "id"))
        versions = memories.versions(ledger, [id])
        return [one.entry() for one in versions if one.change != memories.DRAFTED or one.agent == ledger.agent]

    @operation("read")
    def changes(self, since: int | None = None, *, limit: int = limits.RESULTS) -> list[Change]:
        """List what any agent added, revised or erased after a cursor, oldest first."""
        start = 0 if since is None else checks.whole(since, "since", 0)
        return feed.changes(self._workspace.ledger, start, checks.whole(limit, "limit", 1, limits.RESULTS))


def whole_entry(entry: MemoryEntry, has_other_arguments: bool) -> MemoryEntry:
    if has_other_arguments:
        raise InvalidInput("A MemoryEntry is stored as it is. Set its own fields, instead of passing them beside it.")
    return entry
