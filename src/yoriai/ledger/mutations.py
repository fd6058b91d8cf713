"""The only ways that memory rows change. Each leaves its trace in the change feed."""

from collections.abc import Sequence
from typing import Any

from yoriai.ledger import feed, memories, snapshots, vectors
from yoriai.ledger.records import Record
from yoriai.ledger.tables.core import CITATIONS, MEMORIES
from yoriai.ledger.tenant import Transaction


def insert(transaction: Transaction, records: Sequence[Record]) -> None:
    """Store rows whose `seq` came from `take_seqs`."""
    tenant = transaction.tenant
    transaction.many(MEMORIES.insert, [(tenant, *record) for record in records])
    citations = [(tenant, source, record.id) for record in records if record.sources for source in record.source_ids]
    if citations:
        transaction.many(f"{CITATIONS.insert} ON CONFLICT DO NOTHING", citations)


def deprecate(transaction: Transaction, record: Record) -> None:
    """A version that nobody verified is marked as a draft, which stays its author's alone."""
    transaction.rows(
        "UPDATE memories SET status = 'deprecated', change = ?, digest = NULL WHERE tenant = ? AND seq = ?",
        (record.change if record.status == "active" else memories.DRAFTED, transaction.tenant, record.seq),
    )
    vectors.delete(transaction, [record.seq])
    feed.announce(transaction, "retired", [record.seq])


def restate(transaction: Transaction, records: Sequence[Record], change: str, **columns: Any) -> list[Record]:
    """Change rows' state (tier, status, expiry) without making a version.

    They move to the end of the feed, so indexes need only ever append and drop.
    """
    if not records:
        return []
    old_seqs = [record.seq for record in records]
    feed.announce(transaction, "retired", old_seqs)
    new_seqs = transaction.take_seqs(len(records))
    columns = {"change": change, "changed_at": transaction.now, **columns}
    moves = list(zip(old_seqs, new_seqs, strict=True))
    transaction.many(
        f"UPDATE memories SET {' = ?, '.join(columns)} = ?, seq = ? WHERE tenant = ? AND seq = ?",
        [(*columns.values(), new, transaction.tenant, old) for old, new in moves],
    )
    vectors.move(transaction, moves)
    # Erasure finds snapshots by a row's seq, so none may keep the row under its old one.
    snapshots.discard(transaction, old_seqs)
    return [record._replace(seq=seq, **columns) for record, seq in zip(records, new_seqs, strict=True)]


def delete(transaction: Transaction, ids: Sequence[str]) -> list[Record]:
    """Remove every version of these memories, with their vectors, and return the rows."""
    records = memories.versions(transaction, ids)
    seqs = [record.seq for record in records]
    transaction.many("DELETE FROM memories WHERE tenant = ? AND seq = ?", [(transaction.tenant, seq) for seq in seqs])
    for table in ("citations", "verdicts"):
        transaction.many(f"DELETE FROM {table} WHERE tenant = ? AND id = ?", [(transaction.tenant, id) for id in ids])
    vectors.delete(transaction, seqs)
    snapshots.discard(transaction, seqs)
    feed.announce_erasure(transaction, [record for record in records if record.status != "deprecated"])
    return records
