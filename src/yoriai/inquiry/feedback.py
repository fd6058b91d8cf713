"""Recording what was useful, and whether the task succeeded."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from yoriai.inquiry.log.reader import QueryLog
from yoriai.ledger import memories
from yoriai.ledger.database import rows_in
from yoriai.ledger.query_use import MINE
from yoriai.ledger.tables.queries import RATINGS
from yoriai.ledger.tenant import Transaction, View
from yoriai.model.errors import NotFound
from yoriai.model.queries import Rated


def record(log: QueryLog, query_id: str, ratings: Mapping[str, bool], success: bool | None) -> Rated:
    """A later rating of the same memory for the same query replaces the earlier one."""
    log.require(query_id)

    def save(transaction: Transaction) -> str:
        query = transaction.rows(
            f"SELECT owner, success FROM queries WHERE {log.where} AND id = ?", (*log.scope, query_id)
        )
        if not query:
            raise NotFound(f"The query {query_id!r} has been archived or erased, so it takes no feedback.")
        ((owner, succeeded),) = query
        known = ratings_of(transaction, [query_id])[query_id]
        changed = [memories.require(transaction, id) for id, useful in ratings.items() if known.get(id) != useful]
        if not changed and success in (None, succeeded):
            return "unchanged"
        tenant, now = transaction.tenant, transaction.now
        transaction.many(
            f"""{RATINGS.insert} ON CONFLICT (tenant, query_id, memory_id)
                DO UPDATE SET useful = excluded.useful, at = excluded.at""",
            [(tenant, query_id, memory.id, int(ratings[memory.id]), owner or memory.owner, now) for memory in changed],
        )
        transaction.rows(
            f"UPDATE queries SET success = ?, rated_at = ? WHERE {log.where} AND id = ?",
            (succeeded if success is None else int(success), now, *log.scope, query_id),
        )
        return "recorded"

    return Rated(query_id, log.workspace.ledger.write(save))


def ratings_of(view: View, query_ids: Sequence[str]) -> defaultdict[str, dict[str, bool]]:
    """For each query, whether each rated memory was useful."""
    sql = f"SELECT query_id, memory_id, useful FROM query_ratings WHERE tenant = ? AND {MINE} AND query_id IN ({{}})"
    ratings = defaultdict[str, dict[str, bool]](dict)
    for query_id, memory_id, useful in rows_in(view, sql, (view.tenant, view.agent or ""), query_ids):
        ratings[query_id][memory_id] = bool(useful)
    return ratings
