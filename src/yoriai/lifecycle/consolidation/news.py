"""What an automatic run looks at: the memories written since the last one, and those most like them.

Its cost then follows the writing, and not the size of the store.
"""

from collections.abc import Iterable

import numpy as np

from yoriai.index import tokens
from yoriai.index.arrays import top
from yoriai.index.catalog import Catalog
from yoriai.ledger import memories
from yoriai.ledger.records import Record
from yoriai.ledger.tables.lifecycle import CONSOLIDATED_UP_TO
from yoriai.ledger.tenant import Transaction
from yoriai.store.workspace import Workspace

_MOST_CHANGES = 20_000  # past this, reading everything costs little more
_RAREST_TERMS = 8
_COMMON = 2_000
_NEIGHBOURS = 8


def since_last_run(workspace: Workspace, until: int) -> Iterable[Record]:
    """In the order written. What someone fetched back from the archive is left out."""
    ledger = workspace.ledger
    sql = "SELECT seq FROM consolidated_up_to WHERE tenant = ? AND agent = ?"
    [(after,)] = ledger.rows(sql, (ledger.tenant, ledger.agent or "")) or [(0,)]
    records: Iterable[Record]
    if after == 0 or until - after > _MOST_CHANGES:
        records = memories.scan(ledger)
    else:
        seqs: set[int] = set()
        for record in memories.current_between(ledger, after, until):
            if record.kind == "memory" and record.tier == "long_term":
                with workspace.catalog() as catalog:  # one at a time, so that searches get their turn
                    seqs.update((record.seq, *_most_like(catalog, record.content)))
        found = memories.readable_by(ledger, "seq", sorted(seqs))
        records = sorted((one for one in found if one.kind in memories.ORDINARY_KINDS), key=lambda one: one.origin)
    return (record for record in records if record.change != "restored")


def note_seen(transaction: Transaction, seq: int) -> None:
    """It is kept for each agent, because each sees its own private memories."""
    upsert = f"{CONSOLIDATED_UP_TO.insert} ON CONFLICT (tenant, agent) DO UPDATE SET seq = excluded.seq"
    transaction.rows(upsert, (transaction.tenant, transaction.agent or "", seq))


def _most_like(catalog: Catalog, text: str) -> list[int]:
    frequency = catalog.keywords.frequency
    # A term that only this memory has leads nowhere.
    rarest = sorted((term for term in tokens.key_terms(text) if frequency(term) > 1), key=frequency)[:_RAREST_TERMS]
    rows, _ = catalog.keywords.rows_of_any([term for term in rarest if frequency(term) <= _COMMON] or rarest[:2])
    rows, shared = np.unique(rows[catalog.alive.values[rows]], return_counts=True)
    seqs: list[int] = catalog.seqs.values[rows[top(shared, _NEIGHBOURS)]].tolist()
    return seqs
