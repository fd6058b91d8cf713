"""Saved index blocks. They live in the ledger so that an erasure removes them in its own transaction."""

from collections.abc import Iterable

from yoriai.ledger.tables.core import SNAPSHOTS
from yoriai.ledger.tenant import Transaction, View

BLOCK = 4_096
"""Block n covers the rows with n * BLOCK < seq <= (n + 1) * BLOCK."""


def saved(view: View, layout: str) -> set[int]:
    rows = view.rows("SELECT block FROM snapshots WHERE tenant = ? AND layout = ?", (view.tenant, layout))
    return {block for (block,) in rows}


def load(view: View, block: int, layout: str) -> tuple[int, bytes] | None:
    """The point in the feed at which the block was built, and its data."""
    sql = "SELECT as_of, data FROM snapshots WHERE tenant = ? AND block = ? AND layout = ?"
    rows = view.rows(sql, (view.tenant, block, layout))
    return rows[0] if rows else None


def save(transaction: Transaction, block: int, layout: str, as_of: int, data: bytes) -> None:
    """Keep a block, unless one of its rows has changed, or been erased, since it was read."""
    touched = transaction.rows(
        "SELECT 1 FROM events WHERE tenant = ? AND seq > ? AND target > ? AND target <= ? LIMIT 1",
        (transaction.tenant, as_of, block * BLOCK, (block + 1) * BLOCK),
    )
    if not touched:
        discard(transaction, [(block + 1) * BLOCK])
        transaction.rows(SNAPSHOTS.insert, (transaction.tenant, block, layout, as_of, data))


def discard(transaction: Transaction, seqs: Iterable[int]) -> None:
    blocks = {(seq - 1) // BLOCK for seq in seqs}
    transaction.many(
        "DELETE FROM snapshots WHERE tenant = ? AND block = ?", [(transaction.tenant, block) for block in blocks]
    )


def discard_all(transaction: Transaction) -> None:
    transaction.rows("DELETE FROM snapshots WHERE tenant = ?", (transaction.tenant,))
