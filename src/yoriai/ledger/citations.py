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


def standing_in(view: View, ids: Sequence[str]) -> dict[str, Record]:
    """For each of these memories that a hot summary has replaced, that summary."""
    wanted, now = set(ids), clock.now()
    summaries = (one for one in citing(view, ids) if _is_hot_summary(one) and (one.expires_at or now + 1) > now)
    return {id: summary for summary in summaries for id in summary.source_ids if id in wanted}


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
