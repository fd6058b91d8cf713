"""Telling a repeat from a new memory. Only an exact one counts: nothing is merged on similarity."""

import hashlib
from collections.abc import Sequence

import orjson

from yoriai.ledger import citations, memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction, View
from yoriai.model import clock
from yoriai.model.errors import Conflict
from yoriai.store import lifetimes


def substance(record: Record) -> bytes:
    """All that a caller can say about a memory. Moving to the archive does not make it another one."""
    metadata = None if record.metadata == "{}" else orjson.loads(record.metadata)
    said = (
        (record.content, record.title, metadata, record.speaker, record.session, record.time),
        (record.owner, record.source, record.confidence, record.importance, record.ttl, record.tier == "short_term"),
        (record.kind, record.sources),
    )
    return orjson.dumps(said, option=orjson.OPT_SORT_KEYS)


def digest(record: Record) -> int | None:
    """None for what was said by someone, in a session or at a time: that is an event, and events may recur."""
    if record.speaker is not None or record.session is not None or record.time is not None:
        return None
    hashed = hashlib.blake2b(substance(record), digest_size=8, salt=b"archive" * (record.tier == "archive"))
    return int.from_bytes(hashed.digest(), signed=True)


class Known:
    """The stored memories that new ones might repeat, or whose ids they might take."""

    def __init__(self, view: View, ids: Sequence[str], digests: Sequence[int]) -> None:
        self._view, now = view, clock.now()
        self._by_digest = {record.digest: record for record in memories.readable_by(view, "digest", digests)}
        self._by_id = {record.id: record for record in memories.current(view, "id", ids)}
        self.expired = {id for id, record in self._by_id.items() if record.has_expired(now)}
        for id in self.expired:
            del self._by_id[id]

    def has(self, id: str, digest: int | None) -> bool:
        return id in self._by_id or digest in self._by_digest

    def note(self, record: Record) -> None:
        self._by_id[record.id] = record
        if record.digest is not None:
            self._by_digest[record.digest] = record

    def repeat_of(self, record: Record, digest: int | None) -> Record | None:
        existing = self._by_id.get(record.id) or self._by_digest.get(digest)
        if existing is None and record.sources and digest is not None:
            # Its sources may have changed the digest since the batch was looked up.
            existing = next(iter(memories.readable_by(self._view, "digest", [digest])), None)
        if existing is None:
            return None
        if existing.is_readable_by(self._view.agent) and substance(existing) == substance(
            record._replace(kind=existing.kind)
        ):
            return existing
        if record.id in self._by_id:
            raise Conflict(
                f"The id {record.id!r} belongs to a different memory. Use revise() to change it, or another id."
            )
        return None


def said_again(transaction: Transaction, existing: Record, repeat: Record) -> Record:
    """A repeat asks for what a first write would give: to be found, and to last its whole time from now."""
    if existing.sources or existing.status == "rejected" or existing.changed_at == transaction.now:
        return existing
    changes: dict[str, object] = {}
    if existing.tier == "archive" != repeat.tier and not citations.standing_in(transaction, [existing.id]):
        changes["tier"] = repeat.tier
    if existing.expires_at is not None or lifetimes.rules_of(transaction.state()):
        changes["repeated_at"] = transaction.now
        changes["expires_at"] = lifetimes.own_expiry(transaction, existing._replace(repeated_at=transaction.now))
    if not changes:
        return existing
    [renewed] = mutations.restate(transaction, [existing], "restored" if "tier" in changes else "renewed", **changes)
    lifetimes.pass_on(transaction, [renewed])
    return renewed
