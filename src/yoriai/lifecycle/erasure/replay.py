"""Carrying a store's erasures into an older copy of it."""

from collections import Counter
from collections.abc import Iterator, Mapping

from yoriai.graph import forgetting
from yoriai.ledger import copying, erasures
from yoriai.ledger.database import rows_in
from yoriai.ledger.records import Record
from yoriai.ledger.table import Table
from yoriai.ledger.tables.core import MEMORIES
from yoriai.ledger.tables.graph import ENTITIES, FACTS
from yoriai.ledger.tables.queries import ARCHIVED_QUERIES, QUERIES, RATINGS
from yoriai.ledger.tenant import Transaction, View
from yoriai.lifecycle.erasure import cascade, entities
from yoriai.providers.cipher import Cipher

Recorded = Mapping[str, Mapping[str, int]]


def tenant_erased_since(recorded: Recorded, moment: int) -> bool:
    return recorded.get("tenant", {}).get("", 0) > moment


def replay(copy: Transaction, recorded: Recorded, cipher: Cipher | None) -> Counter[str]:
    """Erase from the copy whatever the record names, and count it."""
    counts = cascade.remove(copy, list(_erased_memories(copy, recorded.get("memory", {}))), cipher).counts
    facts = list(set(_erased(copy, FACTS, "recorded_at", recorded.get(entities.FACT, {}))))
    counts += Counter(forgetting.forget_facts(copy, facts, cipher).counts)
    for kind, erased_at in recorded.items():
        if kind.startswith(entities.PURGED):
            counts += _replay_entities(copy, kind, erased_at, cipher)
    for table in (QUERIES, ARCHIVED_QUERIES):
        if ids := list(_erased(copy, table, "at", recorded.get("query", {}))):
            for name, column in ((RATINGS.name, "query_id"), (table.name, "id")):
                list(rows_in(copy, f"DELETE FROM {name} WHERE tenant = ? AND {column} IN ({{}})", (copy.tenant,), ids))
            counts["queries"] += len(ids)
    return counts


def _replay_entities(copy: Transaction, kind: str, erased_at: Mapping[str, int], cipher: Cipher | None) -> Counter[str]:
    """As the agent who erased them, so that it reaches just as far."""
    counts, all_agents = Counter[str](), kind == entities.PURGED
    copy.agent = None if all_agents else kind.removeprefix(entities.ERASED_BY) or None
    for id in list(_erased(copy, ENTITIES, "updated_at", erased_at)):
        # It may have gone with one that it was merged with.
        if copy.rows("SELECT 1 FROM entities WHERE tenant = ? AND id = ?", (copy.tenant, id)):
            entities.reveal(copy, id)
            counts += entities.remove(copy, id, cipher, mentions=False, all_agents=all_agents).counts
    copy.agent = None
    return counts


def _erased_memories(view: View, erased_at: Mapping[str, int]) -> Iterator[str]:
    for page in copying.pages(view, MEMORIES) if erased_at else ():
        yield from (r.id for r in map(Record._make, page) if r.version == 1 and cascade.identity(r) in erased_at)


def _erased(view: View, table: Table, time: str, erased_at: Mapping[str, int]) -> Iterator[str]:
    """One that was written after the erasure has only taken the id."""
    id_at, time_at = map(list(table.columns).index, ("id", time))
    for page in copying.pages(view, table) if erased_at else ():
        yield from (row[id_at] for row in page if erased_at.get(erasures.fingerprint(row[id_at]), 0) >= row[time_at])
