"""Verifying and rejecting memories, in a tenant that asks for it."""

from collections.abc import Sequence
from functools import partial

from yoriai.ledger import citations, memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tables.lifecycle import VERDICTS
from yoriai.ledger.tenant import Transaction, View
from yoriai.lifecycle import revising
from yoriai.model import clock
from yoriai.model.errors import Conflict, InvalidInput
from yoriai.model.lifecycle import Verdict
from yoriai.store import batches, lifetimes
from yoriai.store.batches import Batch, Stored
from yoriai.store.drafts import Draft
from yoriai.store.workspace import Workspace


def verify(transaction: Transaction, ids: Sequence[str], expected_version: int | None) -> list[Record]:
    waiting = [record for record in _reviewable(transaction, ids, expected_version) if record.status == "pending"]
    for record in waiting:
        if transaction.agent is not None and record.agent == transaction.agent:
            raise InvalidInput(f"{record.agent!r} wrote memory {record.id!r}, so another agent must verify it.")
        if unverified := [id for id in _unverified_sources(transaction, record) if id not in ids]:
            raise Conflict(
                f"Memory {record.id!r} rests on {unverified[0]!r}, which is not verified. Verify that first."
            )
    verified = newest = mutations.restate(transaction, waiting, "verified", status="active")
    _record(transaction, verified, "verified", None)
    # Insights, and private notes, were pending only because their sources were.
    while newest:
        derived = citations.citing(transaction, [record.id for record in newest])
        ready = [
            record
            for record in derived
            if record.status == "pending"
            and (record.kind == "insight" or record.owner)
            and not _unverified_sources(transaction, record)
        ]
        newest = mutations.restate(transaction, ready, "verified", status="active")
    return verified


def reject(workspace: Workspace, id: str, reason: str | None, expected_version: int | None) -> bool:
    """A new memory goes to its author's archive. A revision gives way to the last version that was verified."""
    [record] = _reviewable(workspace.ledger, [id], expected_version)
    if record.status == "rejected":
        return False
    if record.status != "pending":
        raise Conflict(f"Memory {id!r} is not pending. Revise, archive or erase it instead.")
    trusted = [old for old in memories.versions(workspace.ledger, [id])[:-1] if old.change != memories.DRAFTED]
    batch = batches.embedded(workspace, [Draft(trusted[-1])], [0]) if trusted else None
    stored = workspace.ledger.write(partial(_reject, record=record, reason=reason, earlier=batch))
    if batch and stored:
        batches.finish(workspace, batch, stored)
    return True


def verdicts(view: View, id: str) -> list[Verdict]:
    memories.require(view, id)
    sql = "SELECT version, verdict, reviewer, reason, at FROM verdicts WHERE tenant = ? AND id = ? ORDER BY version"
    rows = view.rows(sql, (view.tenant, id))
    return [Verdict(version, verdict, who, reason, clock.to_datetime(at)) for version, verdict, who, reason, at in rows]


def _reject(transaction: Transaction, record: Record, reason: str | None, earlier: Batch | None) -> Stored | None:
    [record] = _reviewable(transaction, [record.id], record.version)
    if record.status != "pending":
        raise Conflict(f"Another agent has just reviewed memory {record.id!r}. Read it again.")
    _record(transaction, [record], "rejected", reason)
    if earlier is None:
        mutations.restate(transaction, [record], "rejected", status="rejected", tier="archive")
        return None
    reinstated = earlier.drafts[0].record._replace(status="active", change="reverted", tier=record.tier)
    if reinstated.ttl is None and not reinstated.sources:
        reinstated = reinstated._replace(expires_at=lifetimes.own_expiry(transaction, reinstated))
    return revising.succeed(transaction, record, reinstated, earlier)


def _reviewable(view: View, ids: Sequence[str], expected_version: int | None) -> list[Record]:
    """Any agent may review a shared memory, though only its author can read it by other means."""
    now = clock.now()
    shared = {
        record.id: record
        for record in memories.current(view, "id", ids)
        if record.owner is None and not record.has_expired(now)
    }
    records = [shared.get(id) or memories.require(view, id) for id in ids]
    for record in records:
        revising.check_version(record, expected_version)
    return records


def _unverified_sources(view: View, record: Record) -> list[str]:
    return [source.id for source in memories.current(view, "id", record.source_ids) if source.status != "active"]


def _record(transaction: Transaction, records: Sequence[Record], verdict: str, reason: str | None) -> None:
    tenant, reviewer, now = transaction.tenant, transaction.agent, transaction.now
    transaction.many(
        VERDICTS.insert, [(tenant, one.id, one.version, verdict, reviewer, reason, now) for one in records]
    )
