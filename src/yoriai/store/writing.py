"""Adding and revising memories. Models run first, so that no transaction waits for one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from yoriai.index.language import is_foreign
from yoriai.ledger import memories, mutations, vectors
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Space, TenantState, Transaction, View
from yoriai.model import clock, notices
from yoriai.model.entry import MemoryEntry, Progress, WriteReport
from yoriai.model.errors import BatchError, Conflict, InvalidInput, ModelError, YoriaiError
from yoriai.store import drafts, embedding, spaces
from yoriai.store.drafts import Draft
from yoriai.store.workspace import Workspace

_BATCH_ROWS = 1_000
_BATCH_CHARS = 2_000_000


class Written(NamedTuple):
    record: Record
    outcome: str

    def entry(self) -> MemoryEntry:
        entry = self.record.entry()
        entry.outcome = self.outcome
        return entry


@dataclass
class Stored:
    """What one transaction did. If it met a bad draft, it stored the ones before it."""

    state: TenantState
    results: list[Written] = field(default_factory=list)
    refusal: YoriaiError | None = None
    records: list[Record] = field(default_factory=list)
    data: dict[int, bytes] = field(default_factory=dict)


@dataclass
class Batch:
    """Drafts with their vectors, ready for a transaction."""

    drafts: Sequence[Draft]
    space: Space | None = None
    data: dict[int, bytes] = field(default_factory=dict)
    """Vectors by the draft's position."""
    foreign: int = 0
    failure: ModelError | None = None


def add(workspace: Workspace, entry: MemoryEntry, kind: str = "memory") -> MemoryEntry:
    stored, _ = _write(workspace, [drafts.draft(entry, workspace.agent, workspace.zone, kind)])
    if stored.refusal:
        raise stored.refusal
    return stored.results[0].entry()


def add_many(
    workspace: Workspace, entries: Iterable[MemoryEntry | Mapping[str, Any]], progress: Progress | None = None
) -> WriteReport:
    if isinstance(entries, str | bytes | Mapping) or not isinstance(entries, Iterable):
        raise InvalidInput(f"entries must be an iterable of memories, not {type(entries).__name__}.")
    report = WriteReport()
    for some, bad_row in _in_batches(workspace, entries):
        refusal: YoriaiError | None = bad_row
        if some:
            stored, unembedded = _write(workspace, some)
            report.added += len(stored.records)
            report.unchanged += len(stored.results) - len(stored.records)
            report.unembedded += unembedded
            refusal = stored.refusal or refusal
        done = report.added + report.unchanged
        if refusal:
            raise BatchError(
                f"Row {done} (counting from 0): {refusal} The {done} rows before it are stored, and none after it.",
                done,
            ) from refusal
        if progress:
            progress(done, None)
    workspace.cache.upkeep.wait()
    return report


def revise(workspace: Workspace, id: str, changes: Mapping[str, Any], expected_version: int | None) -> MemoryEntry:
    while True:
        old = memories.require(workspace.ledger, id)
        if expected_version not in (None, old.version):
            raise Conflict(
                f"Memory {id!r} is at version {old.version}, not {expected_version}. Read it again, then revise it."
            )
        new = drafts.draft(replace(old.entry(), **changes), old.agent, workspace.zone, old.kind)
        if new.embedding is None and drafts.substance(new.record) == drafts.substance(old):
            return Written(old, "unchanged").entry()
        batch = _prepare_revision(workspace, old, new)
        if stored := workspace.ledger.write(lambda transaction: _store_revision(transaction, old, batch)):  # noqa: B023
            finish(workspace, batch, stored)
            return Written(stored.records[0], "revised").entry()


def prepare(workspace: Workspace, some: Sequence[Draft]) -> Batch:
    """Embed the drafts that are new. A model's failure loses nothing: they are stored without vectors."""
    batch = Batch(some)
    needed = [position for position, draft in enumerate(some) if draft.embedding is None]
    if needed and (workspace.model.automatic or workspace.model.fixed):
        known = _Known(workspace.ledger, some)
        needed = [position for position in needed if not known.has(some[position].record)]
    _embed(workspace, batch, needed)
    return batch


def store(transaction: Transaction, batch: Batch) -> Stored:
    """Insert a prepared batch. Call `finish` once the transaction has committed."""
    stored = Stored(transaction.state())
    space = _settle_space(transaction, batch)
    known = _Known(transaction, batch.drafts)
    for position, draft in enumerate(batch.drafts):
        try:
            if draft.embedding is not None:
                _check_supplied(draft, space, batch)
            record = _restricted_by_sources(transaction, draft.record) if draft.record.sources else draft.record
            if existing := known.repeat_of(record):
                stored.results.append(Written(_renewed(transaction, existing, draft, known), "unchanged"))
                continue
            if transaction.agent not in (None, record.agent):
                raise InvalidInput(f"This handle writes as {transaction.agent!r}, so agent cannot be {record.agent!r}.")
        except YoriaiError as error:
            stored.refusal = error
            break
        record = _placed(transaction, record)
        known.note(record)
        stored.results.append(Written(record, "added"))
        stored.records.append(record)
        if space == batch.space and position in batch.data:
            stored.data[record.seq] = batch.data[position]
    reused = [record.id for record in stored.records if record.id in known.expired]
    if reused:
        mutations.delete(transaction, reused)
    _insert(transaction, stored, batch)
    return stored


def finish(workspace: Workspace, batch: Batch, stored: Stored) -> int:
    """Index what was stored, and tell the caller of any memory left without a vector."""
    if not stored.records:
        return 0
    workspace.cache.hot.offer(stored.state, stored.records, stored.data)
    unembedded = len(stored.records) - len(stored.data)
    if unembedded and batch.space != stored.state.space:  # the model changed under this write
        workspace.embed_late(unembedded)
    workspace.wrote(len(stored.records), stored.state)
    if not (batch.failure and unembedded):
        return 0
    message = (
        f"{batch.failure} Stored {unembedded} without a vector: found by keyword now, and by meaning once it works."
    )
    notices.warn(message, stacklevel=5)
    return unembedded


def _write(workspace: Workspace, some: Sequence[Draft]) -> tuple[Stored, int]:
    batch = prepare(workspace, some)
    stored = workspace.ledger.write(lambda transaction: store(transaction, batch))
    return stored, finish(workspace, batch, stored)


def _in_batches(workspace: Workspace, entries: Iterable[Any]) -> Iterator[tuple[list[Draft], InvalidInput | None]]:
    some: list[Draft] = []
    size, zone = 0, workspace.zone
    try:
        for entry in entries:
            some.append(drafts.draft(entry, workspace.agent, zone))
            size += len(some[-1].record.content) + len(some[-1].record.metadata)
            if len(some) == _BATCH_ROWS or size >= _BATCH_CHARS:
                yield some, None
                some, size = [], 0
    except InvalidInput as error:
        yield some, error
    else:
        yield some, None


def _embed(workspace: Workspace, batch: Batch, needed: Sequence[int]) -> None:
    state = workspace.ledger.state()
    records = [batch.drafts[position].record for position in needed]
    supplied = {position: draft.embedding for position, draft in enumerate(batch.drafts) if draft.embedding is not None}
    batch.foreign = sum(is_foreign(record.content) for record in records)
    batch.data = {position: vector.tobytes() for position, vector in supplied.items()}
    batch.space = state.space
    try:
        if batch.space is None and state.next_space is None:
            foreign = spaces.is_multilingual(state.texts + len(batch.drafts), state.foreign_texts + batch.foreign)
            batch.space = workspace.model.new_space(
                1, foreign=foreign, supplied=next(map(len, supplied.values()), None)
            )
        if records and batch.space and (embedder := workspace.model.for_space(batch.space)):
            data, batch.failure = embedding.embed_what_works(embedder, batch.space, records)
            batch.data |= {position: raw for position, raw in zip(needed, data, strict=True) if raw}
    except ModelError as error:
        batch.failure = error


def _settle_space(transaction: Transaction, batch: Batch) -> Space | None:
    """The space that this write's vectors must be in. A tenant's first vectors decide it."""
    state = transaction.state()
    return state.space or (None if state.next_space else batch.space)


def _check_supplied(draft: Draft, space: Space | None, batch: Batch) -> None:
    assert draft.embedding is not None
    if space is None or space != batch.space:
        raise batch.failure or Conflict("This tenant's model is changing. Send the vector again when that is done.")
    spaces.check_size(draft.embedding, space)


def _placed(transaction: Transaction, record: Record) -> Record:
    """The row with its place in the feed, and its times."""
    seq, now = transaction.take_seqs(1).start, transaction.now
    expires_at = record.expires_at
    if record.ttl is not None:
        expires_at = min(_expiry(record.ttl), expires_at or _expiry(record.ttl))
    return record._replace(seq=seq, origin=record.origin or seq, changed_at=now, created_at=now, expires_at=expires_at)


def _expiry(ttl: float) -> int:
    return clock.now() + round(ttl * clock.SECOND)


def _insert(transaction: Transaction, stored: Stored, batch: Batch) -> None:
    mutations.insert(transaction, stored.records)
    state = transaction.state()
    if stored.data and batch.space:
        vectors.save(transaction, batch.space.number, stored.data)
        transaction.update_state(space_json=state.space_json or spaces.to_json(batch.space))
    transaction.update_state(
        texts=state.texts + len(stored.records),
        foreign_texts=state.foreign_texts + min(batch.foreign, len(stored.records)),
    )
    stored.state = transaction.state()


def _restricted_by_sources(transaction: Transaction, record: Record) -> Record:
    """What is derived from memories is as private, and as short-lived, as the strictest of them."""
    sources = memories.readable_by(transaction, "id", record.source_ids)
    for missing in set(record.source_ids) - {source.id for source in sources}:
        memories.require(transaction, missing)
    owner = next((source.owner for source in sources if source.owner), record.owner)
    restricted = record._replace(
        owner=owner,
        expires_at=min((source.expires_at for source in sources if source.expires_at), default=None),
        status=next((source.status for source in sources if source.status != "active"), record.status),
    )
    return restricted if record.digest is None else drafts.with_digest(restricted)


def _renewed(transaction: Transaction, existing: Record, draft: Draft, known: "_Known") -> Record:
    """A repeat with a ttl asks for that long from now, which the first write would not give."""
    if existing.ttl is None or draft.has_own_id or existing.sources or existing.changed_at == transaction.now:
        return existing
    renewed = mutations.restate(transaction, [existing], "renewed", expires_at=_expiry(existing.ttl))[0]
    known.note(renewed)
    return renewed


def _prepare_revision(workspace: Workspace, old: Record, new: Draft) -> Batch:
    batch = Batch([new])
    same_text = (old.content, old.title, old.speaker) == (new.record.content, new.record.title, new.record.speaker)
    space = workspace.ledger.state().space
    if (
        same_text
        and new.embedding is None
        and space
        and (data := vectors.of(workspace.ledger, space.number, [old.seq]))
    ):
        batch.space, batch.data = space, {0: data[old.seq]}
    else:
        _embed(workspace, batch, [0] if new.embedding is None else [])
    return batch


def _store_revision(transaction: Transaction, old: Record, batch: Batch) -> Stored | None:
    """None if another write got there first."""
    if not memories.readable_by(transaction, "seq", [old.seq]):
        return None
    draft, space = batch.drafts[0], _settle_space(transaction, batch)
    if draft.embedding is not None:
        _check_supplied(draft, space, batch)
    mutations.deprecate(transaction, old)
    record = draft.record._replace(
        version=old.version + 1, origin=old.origin, change="revised", agent=transaction.agent, status=old.status
    )
    record = _placed(transaction, drafts.with_digest(record))
    if record.ttl == old.ttl or record.sources:
        record = record._replace(expires_at=old.expires_at)
    stored = Stored(transaction.state(), records=[record])
    if space == batch.space and batch.data:
        stored.data[record.seq] = batch.data[0]
    _insert(transaction, stored, batch)
    return stored


class _Known:
    """The stored memories that some drafts might repeat, or whose ids they might take."""

    def __init__(self, view: View, some: Sequence[Draft]) -> None:
        digests = [draft.record.digest for draft in some if draft.record.digest is not None]
        ids = [draft.record.id for draft in some if draft.has_own_id]
        self._view = view
        self._by_digest = {record.digest: record for record in memories.readable_by(view, "digest", digests)}
        taken = {record.id: record for record in memories.versions(view, ids)}
        self._by_id = {record.id: record for record in memories.readable_by(view, "id", list(taken))}
        now = clock.now()
        self.expired = {id for id, record in taken.items() if record.expires_at and record.expires_at <= now}
        self._hidden = taken.keys() - self._by_id.keys() - self.expired

    def has(self, record: Record) -> bool:
        return record.id in self._by_id or record.digest in self._by_digest

    def note(self, record: Record) -> None:
        self._by_id[record.id] = record
        if record.digest is not None:
            self._by_digest[record.digest] = record

    def repeat_of(self, record: Record) -> Record | None:
        existing = self._by_id.get(record.id) or self._by_digest.get(record.digest)
        if existing is None and record.sources and record.digest is not None:
            # Its sources may have changed the digest since the batch was looked up.
            existing = next(iter(memories.readable_by(self._view, "digest", [record.digest])), None)
        if existing and drafts.substance(existing) == drafts.substance(record._replace(kind=existing.kind)):
            return existing
        if record.id in self._by_id or record.id in self._hidden:
            raise Conflict(
                f"The id {record.id!r} belongs to a different memory. Use revise() to change it, or another id."
            )
        return None
