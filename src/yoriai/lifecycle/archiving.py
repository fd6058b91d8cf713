"""Moving memories to the archive and back."""

from collections.abc import Sequence

from yoriai.ledger import citations, memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction
from yoriai.model.errors import InvalidInput


def archive(transaction: Transaction, ids: Sequence[str]) -> list[Record]:
    records = memories.require_all(transaction, ids)
    for record in records:
        if record.tier == "short_term":
            raise InvalidInput(f"Memory {record.id!r} is short-term. Promote it first, or let it end.")
    hot = [record for record in records if record.tier != "archive"]
    return mutations.restate(transaction, hot, "archived", tier="archive")


def unarchive(transaction: Transaction, ids: Sequence[str]) -> list[Record]:
    """A memory that was merged takes its summary's place, and so do the summary's other sources."""
    cold = [record for record in memories.require_all(transaction, ids) if record.tier == "archive"]
    for record in cold:
        if record.status == "rejected":
            raise InvalidInput(f"Memory {record.id!r} was rejected. Revise it to put it forward again.")
    ids = [record.id for record in cold]
    unmerge(transaction, ids)
    return mutations.restate(transaction, memories.current(transaction, "id", ids), "restored", tier="long_term")


def unmerge(transaction: Transaction, ids: Sequence[str]) -> bool:
    """Take apart every summary that stands in for one of these memories, and say whether there was one."""
    found = False
    while summaries := {summary.id: summary for summary in citations.standing_in(transaction, ids).values()}:
        dissolve(transaction, list(summaries.values()))
        found = True
    return found


def dissolve(transaction: Transaction, summaries: Sequence[Record], change: str = "released") -> list[Record]:
    """Remove summaries, and return the sources that come back in their place."""
    ids = [summary.id for summary in summaries]
    cited = citations.in_graph(transaction, ids).union(*(one.source_ids for one in citations.citing(transaction, ids)))
    # One that someone has edited or built upon holds more than its sources do.
    kept = [summary for summary in summaries if summary.version > 1 or summary.id in cited]
    mutations.restate(transaction, kept, "archived", tier="archive")
    mutations.delete(transaction, sorted(set(ids) - {summary.id for summary in kept}))
    return citations.release(transaction, summaries, change)
