"""The only ways that memory rows change. Each leaves its trace in the change feed."""

from collections.abc import Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from yoriai.ledger import evidence, feed, memories, snapshots, vectors
from yoriai.ledger.records import Record
from yoriai.ledger.tables import all_tables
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
    """Change rows' state (tier, status, expiry) without making a version."""
    return _move(transaction, [record._replace(**columns) for record in records], change, list(columns))


def reschedule(transaction: Transaction, expiries: Mapping[Record, int | None]) -> list[Record]:
    """Give each row its own expiry. Those that already have it are left alone."""
    moved = [record._replace(expires_at=when) for record, when in expiries.items() if when != record.expires_at]
    return _move(transaction, moved, "renewed", ["expires_at"])


def delete(transaction: Transaction, ids: Sequence[str]) -> list[Record]:
    """Remove every version of these memories, with their vectors and all that belongs to them. Returns the rows."""
    if not ids:
        return []
    evidence.withdraw(transaction, ids)
    records = memories.versions(transaction, ids)
    seqs = [record.seq for record in records]
    transaction.many("DELETE FROM memories WHERE tenant = ? AND seq = ?", [(transaction.tenant, seq) for seq in seqs])
    for statement in _deleting_belongings():
        transaction.many(statement, [(transaction.tenant, id) for id in ids])
    vectors.delete(transaction, seqs)
    snapshots.discard(transaction, seqs)
    feed.announce_erasure(transaction, [record for record in records if record.status != "deprecated"])
    return records


@cache
def _deleting_belongings() -> list[str]:
    return [
        f"DELETE FROM {table.name} WHERE tenant = ? AND {column} = ?"
        for table in all_tables()
        for column, parent in table.belongs_to.items()
        if parent == "memories"
    ]


def _move(transaction: Transaction, records: Sequence[Record], change: str, columns: Sequence[str]) -> list[Record]:
    """Save these columns, and move the rows to the end of the feed: indexes need only ever append and drop."""
    if not records:
        return []
    old_seqs = [record.seq for record in records]
    feed.announce(transaction, "retired", old_seqs)
    new_seqs = transaction.take_seqs(len(records))
    moved = [
        record._replace(seq=seq, change=change, changed_at=transaction.now)
        for record, seq in zip(records, new_seqs, strict=True)
    ]
    columns = ["seq", "change", "changed_at", *columns]
    values = attrgetter(*columns)
    transaction.many(
        f"UPDATE memories SET {' = ?, '.join(columns)} = ? WHERE tenant = ? AND seq = ?",
        [(*values(record), transaction.tenant, old) for record, old in zip(moved, old_seqs, strict=True)],
    )
    vectors.move(transaction, list(zip(old_seqs, new_seqs, strict=True)))
    # Erasure finds snapshots by a row's seq, so none may keep the row under its old one.
    snapshots.discard(transaction, old_seqs)
    return moved
