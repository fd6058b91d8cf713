"""The record of erasures, and of the backups that they have not reached."""

import hashlib
from collections.abc import Iterable

from yoriai.ledger.tables.transfer import BACKUPS, ERASURES
from yoriai.ledger.tenant import Transaction, View


def fingerprint(*parts: object) -> str:
    return hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=16).hexdigest()


def record(transaction: Transaction, kind: str, targets: Iterable[str]) -> None:
    rows = [(transaction.tenant, transaction.now, kind, target) for target in targets]
    transaction.many(f"{ERASURES.insert} ON CONFLICT DO NOTHING", rows)


def latest(view: View) -> int:
    """When anything was last erased, or 0."""
    return int(view.rows("SELECT coalesce(max(at), 0) FROM erasures WHERE tenant = ?", (view.tenant,))[0][0])


def recorded(view: View) -> dict[str, dict[str, int]]:
    """For each kind, when each target was last erased."""
    found: dict[str, dict[str, int]] = {}
    sql = "SELECT kind, target, at FROM erasures WHERE tenant IN (?, ?) ORDER BY at"
    for kind, target, at in view.rows(sql, _names(view)):
        found.setdefault(kind, {})[target] = at
    return found


def record_tenant(transaction: Transaction) -> None:
    """Keep what must outlast a tenant under a hash of its name, which is often a person's."""
    name, successor = _names(transaction)
    transaction.rows(ERASURES.insert, (successor, transaction.now, "tenant", ""))
    sql = "SELECT path, at FROM backups WHERE tenant = ?"
    kept = [(successor, *row) for row in transaction.rows(sql, (name,))]
    transaction.many(f"{BACKUPS.insert} ON CONFLICT DO NOTHING", kept)


def note_backup(transaction: Transaction, path: str) -> None:
    forget_backup(transaction, path)
    transaction.rows(BACKUPS.insert, (transaction.tenant, path, transaction.now))


def forget_backup(transaction: Transaction, path: str) -> None:
    transaction.rows("DELETE FROM backups WHERE tenant IN (?, ?) AND path = ?", (*_names(transaction), path))


def backups(view: View) -> list[str]:
    return [path for (path,) in view.rows("SELECT path FROM backups WHERE tenant IN (?, ?) ORDER BY at", _names(view))]


def _names(view: View) -> tuple[str, str]:
    return view.tenant, f"erased:{fingerprint(view.tenant)}"
