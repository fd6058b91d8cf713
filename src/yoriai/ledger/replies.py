"""Idempotency keys, each with the reply to the write that used it."""

from yoriai.ledger.tables.access import REPLIES
from yoriai.ledger.tenant import Transaction, View
from yoriai.model import clock

_LIFETIME = clock.DAY


def find(view: View, key: str) -> bytes | None:
    """None if the key is unused. Empty if its write is unfinished, or an erasure took the reply."""
    sql = "SELECT reply FROM replies WHERE tenant = ? AND key = ? AND created_at > ?"
    rows = view.rows(sql, (view.tenant, key, clock.now() - _LIFETIME))
    return bytes(rows[0][0] or b"") if rows else None


def claim(transaction: Transaction, key: str, attempt: str) -> bool:
    """Take the key, unless another attempt holds it."""
    tenant, now = transaction.tenant, clock.now()
    transaction.rows("DELETE FROM replies WHERE tenant = ? AND created_at <= ?", (tenant, now - _LIFETIME))
    if holder := transaction.rows("SELECT attempt FROM replies WHERE tenant = ? AND key = ?", (tenant, key)):
        return holder == [(attempt,)]
    transaction.rows(REPLIES.insert, (tenant, key, attempt, now, b""))
    return True


def save(transaction: Transaction, key: str, attempt: str, reply: bytes) -> None:
    """Keep the reply, unless something has been erased since the key was claimed."""
    sql = "UPDATE replies SET reply = ? WHERE tenant = ? AND key = ? AND attempt = ? AND reply IS NOT NULL"
    transaction.rows(sql, (reply, transaction.tenant, key, attempt))


def forget(transaction: Transaction) -> None:
    """Drop every reply, as any may quote what is being erased. Keys stay, so a retry cannot write it back."""
    transaction.rows("UPDATE replies SET reply = NULL WHERE tenant = ? AND reply IS NOT NULL", (transaction.tenant,))
