"""Making a new version of a memory."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from yoriai.ledger import memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle import archiving
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import Conflict
from yoriai.store import admission, batches, drafts, lifetimes, repeats, writing
from yoriai.store.batches import Batch, Stored, Written
from yoriai.store.workspace import Workspace


def revise(workspace: Workspace, id: str, changes: Mapping[str, Any], expected_version: int | None) -> MemoryEntry:
    while True:
        old = memories.require(workspace.ledger, id)
        check_version(old, expected_version)
        new = drafts.draft(replace(old.entry(), **changes), old.agent, workspace.zone, old.kind)
        if new.embedding is None and repeats.substance(new.record) == repeats.substance(old):
            return Written(old, "unchanged").entry()
        if (old.content, old.title) == (new.record.content, new.record.title):
            new = new._replace(vectors_from=old.seq)
        batch = batches.embedded(workspace, [new], [0] if new.embedding is None else [])
        if stored := workspace.ledger.write(partial(_store, old=old, batch=batch)):
            batches.finish(workspace, batch, stored)
            return Written(stored.records[0], "revised").entry()


def check_version(record: Record, expected: int | None) -> None:
    if expected not in (None, record.version):
        raise Conflict(f"Memory {record.id!r} is at version {record.version}, not {expected}. Read it again first.")


def succeed(transaction: Transaction, old: Record, new: Record, batch: Batch) -> Stored:
    """Put `new` in the place of `old`, which goes into the history."""
    [old] = memories.current(transaction, "id", [old.id])  # renewing its session may have moved it
    mutations.deprecate(transaction, old)
    new = new._replace(version=old.version + 1, origin=old.origin)
    new = new.placed(transaction.take_seqs(1).start, transaction.now, repeats.digest(new))
    stored = Stored(transaction.state(), records=[new])
    if batch.data and batch.fits(stored.state):
        stored.data[new.seq] = batch.data[0]
    return batches.insert(transaction, batch, stored)


def _store(transaction: Transaction, old: Record, batch: Batch) -> Stored | None:
    """None if another write got there first."""
    if not memories.readable_by(transaction, "seq", [old.seq]):
        return None
    draft, state = batch.drafts[0], transaction.state()
    batch.check_supplied(draft, batch.fits(state))
    # A summary of the old words would keep them in search.
    if old.tier == "archive" and archiving.unmerge(transaction, [old.id]):
        old = memories.require(transaction, old.id)
    tier = "long_term" if old.status == "rejected" else old.tier
    new = draft.record._replace(change="revised", agent=transaction.agent, tier=tier, created_at=transaction.now)
    if new.sources:
        new = writing.restricted_by_sources(transaction, new, {})
    if policy := admission.policy_of(state):
        new = admission.admit(policy, new._replace(version=old.version + 1))
    own = old.expires_at if new.ttl is not None and new.ttl == old.ttl else lifetimes.own_expiry(transaction, new)
    new = new._replace(expires_at=lifetimes.earliest(own, new.expires_at))
    stored = succeed(transaction, old, new, batch)
    if new.expires_at != old.expires_at:
        lifetimes.pass_on(transaction, stored.records)
        stored.state = transaction.state()
    return stored
