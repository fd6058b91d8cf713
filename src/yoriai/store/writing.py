"""Adding memories. To add some inside a larger transaction: `prepare`, then `store` within it, then `finish`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from yoriai.ledger import memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import TenantState, Transaction, View
from yoriai.model.entry import MemoryEntry, Progress, WriteReport
from yoriai.model.errors import BatchError, InvalidInput, YoriaiError
from yoriai.store import admission, batches, drafts, lifetimes, repeats
from yoriai.store.batches import Batch, Stored, Written, finish
from yoriai.store.drafts import Draft
from yoriai.store.workspace import Workspace

__all__ = ["Batch", "Stored", "add", "add_many", "finish", "prepare", "restricted_by_sources", "store"]

_BATCH_ROWS = 1_000
_BATCH_CHARS = 2_000_000


def add(workspace: Workspace, entry: MemoryEntry, kind: str = "memory") -> MemoryEntry:
    state = workspace.ledger.state()
    stored, _ = _write(workspace, [drafts.draft(entry, workspace.agent, state.zone, kind)], state)
    return stored.only_entry()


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


def prepare(workspace: Workspace, some: Sequence[Draft], state: TenantState | None = None) -> Batch:
    """Embed the drafts that are new. Pass `state` if it has just been read."""
    needed = [position for position, draft in enumerate(some) if draft.embedding is None]
    if needed and (workspace.model.automatic or workspace.model.fixed):
        known = _known(workspace.ledger, some)
        needed = [position for position in needed if not known.has(some[position].record.id, some[position].digest)]
    return batches.embedded(workspace, some, needed, state)


def store(transaction: Transaction, batch: Batch) -> Stored:
    """Insert a prepared batch. Call `finish` once the transaction has committed."""
    state = transaction.state()
    stored, known = Stored(state), _known(transaction, batch.drafts)
    policy, fits = admission.policy_of(state), batch.fits(state)
    has_rules = bool(lifetimes.rules_of(state))
    added: dict[str, Record] = {}
    for position, draft in enumerate(batch.drafts):
        record, digest = draft.record, draft.digest
        try:
            batch.check_supplied(draft, fits)
            if record.sources:
                record = restricted_by_sources(transaction, record, added)
                digest = digest and repeats.digest(record)
            if existing := known.repeat_of(record, digest):
                if not draft.has_own_id:
                    known.note(existing := repeats.said_again(transaction, existing, record))
                stored.results.append(Written(existing, "unchanged"))
                continue
            # A summary keeps the name of whoever wrote its sources.
            if transaction.agent not in (None, record.agent) and record.kind != "summary":
                raise InvalidInput(f"This handle writes as {transaction.agent!r}, so agent cannot be {record.agent!r}.")
            record = admission.admit(policy, record) if policy else record
        except YoriaiError as error:
            stored.refusal = error
            break
        if has_rules or record.ttl or record.tier == "short_term":
            dated = record._replace(created_at=record.created_at or transaction.now)
            expiry = lifetimes.earliest(record.expires_at, lifetimes.own_expiry(transaction, dated))
            record = record._replace(expires_at=expiry)
        record = record.placed(transaction.take_seqs(1).start, transaction.now, digest)
        known.note(record)
        stored.results.append(Written(record, "added"))
        added[record.id] = record
        if fits and position in batch.data:
            stored.data[record.seq] = batch.data[position]
    stored.records = list(added.values())
    mutations.delete(transaction, sorted(known.expired & added.keys()))
    return batches.insert(transaction, batch, stored)


def restricted_by_sources(view: View, record: Record, added: Mapping[str, Record]) -> Record:
    """What is derived from memories is as private, and as short-lived, as the strictest of them.

    `added` holds the rows of this batch, which the ledger does not have yet.
    """
    at_hand = [added[id] for id in record.source_ids if id in added and added[id].is_readable_by(view.agent)]
    sources = at_hand + memories.require_all(view, sorted(set(record.source_ids) - {one.id for one in at_hand}))
    return record._replace(
        owner=next((source.owner for source in sources if source.owner), record.owner),
        expires_at=lifetimes.earliest(*(source.expires_at for source in sources)),
        status="pending" if any(source.status != "active" for source in sources) else record.status,
    )


def _known(view: View, some: Sequence[Draft]) -> repeats.Known:
    ids = [draft.record.id for draft in some if draft.has_own_id]
    return repeats.Known(view, ids, [draft.digest for draft in some if draft.digest is not None])


def _write(workspace: Workspace, some: Sequence[Draft], state: TenantState | None = None) -> tuple[Stored, int]:
    batch = prepare(workspace, some, state)
    stored = workspace.ledger.write(lambda transaction: store(transaction, batch))
    return stored, finish(workspace, batch, stored)


def _in_batches(workspace: Workspace, entries: Iterable[Any]) -> Iterator[tuple[list[Draft], InvalidInput | None]]:
    some: list[Draft] = []
    size, agent, zone = 0, workspace.agent, workspace.zone
    try:
        for entry in entries:
            some.append(draft := drafts.draft(entry, agent, zone))
            size += len(draft.record.content) + len(draft.record.metadata)
            if len(some) == _BATCH_ROWS or size >= _BATCH_CHARS:
                yield some, None
                some, size = [], 0
    except InvalidInput as error:
        yield some, error
    except Exception:  # the caller's iterator failed, and the rows that it gave until then are not to be lost
        yield some, None
        raise
    else:
        yield some, None
