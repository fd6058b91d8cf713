"""Deleting or archiving records that have outlived `retention_days`."""

from yoriai.inquiry.log.pending import first_id_at
from yoriai.inquiry.log.settings import QueryStorage
from yoriai.ledger.tables.queries import QUERIES
from yoriai.ledger.tenant import Transaction
from yoriai.model import clock

STEP = 5_000
"""The most that one transaction removes, so that other writers are not kept waiting."""


def prune(transaction: Transaction, settings: QueryStorage) -> int:
    if settings.retention_days is None:
        return 0
    scope = (transaction.tenant, settings.namespace)
    cutoff = first_id_at(clock.now() - settings.retention_days * clock.DAY)
    due = transaction.rows(
        f"SELECT id FROM queries WHERE tenant = ? AND namespace = ? AND id < ? ORDER BY id LIMIT {STEP}",
        (*scope, cutoff),
    )
    if due:
        source, bound = "FROM queries WHERE tenant = ? AND namespace = ? AND id <= ?", (*scope, due[-1][0])
        if settings.archive:
            columns = ", ".join(("tenant", *QUERIES.columns))
            transaction.rows(
                f"INSERT INTO archived_queries ({columns}) SELECT {columns} {source} ON CONFLICT DO NOTHING", bound
            )
        transaction.rows(f"DELETE {source}", bound)
    return len(due)
