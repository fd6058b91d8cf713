"""Which memory was derived from which. A hot summary stands in for the sources that it cites."""

from collections.abc import Sequence

from yoriai.ledger import memories, mutations
from yoriai.ledger.database import rows_in
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction, View
from yoriai.model import clock


def citing(view: View, ids: Sequence[str]) -> list[Record]:
    """The current rows that cite any of these memories, whoever may see them."""
    rows = rows_in(view, "SELECT id FROM citations WHERE tenant = ? AND source_id IN ({})", (view.tenant,), ids)
    return memories.current(view, "id", sorted({id for (id,) in rows}))


def in_graph(view: View, ids: Sequence[str]) -> set[str]:
    """Those of these memories that a fact cites, or that a settled conflict links."""
    places = (("fact_sources", "memory"), ("memory_links", "first"), ("memory_links", "second"))
    sql = "SELECT {1} FROM {0} WHERE tenant = ? AND {1} IN ({{}})"
    return {id for place in places for (id,) in rows_in(view, sql.format(*place), (view.tenant,), ids)}


def standing_in(view: View, ids: Sequence[str]) -> dict[str, Record]:
    """For each of these memories that a hot summary has replaced, that summary."""
    wanted, now = set(ids), clock.now()
    summaries = (one for one in citing(view, ids) if _is_hot_summary(one) and not one.has_expired(now))
    return {id: summary for summary in summaries for id in summary.source_ids if id in wanted}


def other_authors_and_times(view: View, seqs: Sequence[int]) -> list[tuple[int, str | None, int]]:
    """For these summaries' sources that differ from them in either: the summary's seq, the author and the time."""
    sql = """SELECT DISTINCT s.seq, m.agent, coalesce(m.time, m.created_at) FROM memories AS s
        CROSS JOIN citations AS c CROSS JOIN memories AS m
        WHERE c.tenant = s.tenant AND c.id = s.id AND m.tenant = s.tenant AND m.id = c.source_id
            AND m.status <> 'deprecated'
            AND (coalesce(m.time, m.created_at) <> coalesce(s.time, s.created_at) OR m.agent IS DISTINCT FROM s.agent)
            AND s.tenant = ? AND s.seq IN ({})"""
    return list(rows_in(view, sql, (view.tenant,), seqs))


def release(transaction: Transaction, gone: Sequence[Record], change: str = "released") -> list[Record]:
    """Bring back from the archive what these rows stood in for. Call it once they are deleted or archived."""
    ids = sorted({id for record in gone if _is_hot_summary(record) for id in record.source_ids})
    archived = [record for record in memories.current(transaction, "id", ids) if record.tier == "archive"]
    # A summary that grew cites the ones that it replaced, and the latest of those covers its own sources again.
    covered = {id for record in archived if record.kind == "summary" for id in record.source_ids}
    covered.update(standing_in(transaction, ids))
    freed = sorted((record for record in archived if record.id not in covered), key=lambda record: record.origin)
    return mutations.restate(transaction, freed, change, tier="long_term")


def _is_hot_summary(record: Record) -> bool:
    return record.kind == "summary" and record.tier != "archive" and record.status != "deprecated"
