"""Erasing logged queries, and whole tenants."""

from collections.abc import Sequence

from yoriai.inquiry import forgetting
from yoriai.ledger import copying, erasures, replies
from yoriai.ledger.tables import all_tables
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle.erasure.cascade import Removal
from yoriai.model.errors import NotFound

_BOOKKEEPING = ("backups", "chores", "citations", "erasures", "events", "imported", "manifests", "replies")


def remove_queries(transaction: Transaction, ids: Sequence[str] | None, before: int | None) -> Removal:
    erased = forgetting.erase_queries(transaction, ids, before)
    for missing in sorted(set(ids or ()).difference(erased)):
        raise NotFound(f"There is no query {missing!r} in tenant {transaction.tenant!r}. Nothing was erased.")
    erasures.record(transaction, "query", map(erasures.fingerprint, erased))
    replies.forget(transaction)
    removal = Removal()
    removal.count({"queries": len(erased)})
    return removal


def remove_tenant(transaction: Transaction) -> Removal:
    """Its own row goes too, so the next write starts a new epoch, which no index or queued record matches."""
    erasures.record_tenant(transaction)
    sql = "SELECT count(*) FROM memories WHERE tenant = ? AND status = 'deprecated'"
    earlier = transaction.rows(sql, (transaction.tenant,))[0][0]
    counts = copying.delete_rows(transaction, transaction.tenant, all_tables())
    counts = {name: count for name, count in counts.items() if name not in _BOOKKEEPING}
    removal = Removal()
    removal.count(counts | {"memories": counts.get("memories", 0) - earlier, "earlier_versions": earlier})
    return removal
