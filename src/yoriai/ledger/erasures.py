"""The record of erasures, and of the backups that they have not reached."""

import hashlib
from collections.abc import Iterable

from yoriai.ledger.database import Reader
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
    for kind, target, at in view.rows(sql, _names(view.tenant)):
        found.setdefault(kind, {})[target] = at
    return found


def cancel_since(transaction: Transaction, moment: int) -> None:
    transaction.rows("DELETE FROM erasures WHERE tenant IN (?, ?) AND at > ?", (*_names(transaction.tenant), moment))


def drop_ids(transaction: Transaction) -> int:
    """Blank the ids that the change feed keeps of erased memories."""
    sql = "UPDATE events SET id = '' WHERE tenant = ? AND kind = 'erased' AND id <> '' RETURNING 1"
    return len(transaction.rows(sql, (transaction.tenant,)))


def has_dropped_ids(view: View) -> bool:
    return bool(view.rows("SELECT 1 FROM events WHERE tenant = ? AND id = '' LIMIT 1", (view.tenant,)))


def record_tenant(transaction: Transaction) -> None:
    """Keep what must outlast a tenant under a hash of its name, which is often a person's."""
    name, successor = _names(transaction.tenant)
    transaction.rows(ERASURES.insert, (successor, transaction.now, "tenant", ""))
    sql = "SELECT path, at FROM backups WHERE tenant = ?"
    kept = [(successor, *row) for row in transaction.rows(sql, (name,))]
    transaction.many(f"{BACKUPS.insert} ON CONFLICT DO NOTHING", kept)


def note_backup(transaction: Transaction, path: str) -> None:
    forget_backup(transaction, transaction.tenant, path)
    transaction.rows(BACKUPS.insert, (transaction.tenant, path, transaction.now))


def forget_backup(connection: Reader, tenant: str, path: str) -> None:
    connection.rows("DELETE FROM backups WHERE tenant IN (?, ?) AND path = ?", (*_names(tenant), path))


def backups(view: View) -> list[str]:
    return [
        path
        for (path,) in view.rows("SELECT path FROM backups WHERE tenant IN (?, ?) ORDER BY at", _names(view.tenant))
    ]


def successor(tenant: str) -> str:
    """The name under which what outlasts an erased tenant is kept."""
    return f"erased:{fingerprint(tenant)}"


def _names(tenant: str) -> tuple[str, str]:
    return tenant, successor(tenant)
