"""Removing memories with everything that was derived from them, inside one transaction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from yoriai.ledger import copying, erasures, mutations
from yoriai.ledger.database import rows_in
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction, View
from yoriai.providers.cipher import Cipher

_PLURALS = {"memory": "memories", "summary": "summaries", "insight": "insights"}


@dataclass
class Removal:
    counts: Counter[str] = field(default_factory=Counter)
    removed: list[Record] = field(default_factory=list)
    """The last version of each memory that went."""
    restored: list[Record] = field(default_factory=list)
    unreached: list[str] = field(default_factory=list)

    def count(self, counts: Mapping[str, int]) -> None:
        self.counts.update({name: count for name, count in counts.items() if count})


def identity(first_version: Record) -> str:
    """Stands for a memory in the record of erasures. Another memory that takes its id later has another."""
    return erasures.fingerprint(first_version.id, first_version.created_at)


def remove(
    transaction: Transaction, ids: Sequence[str], cipher: Cipher | None = None, *, recorded: bool = True
) -> Removal:
    """Remove these memories, whoever owns them.

    With `recorded` off, a restore may bring them back, which suits what merely ran out of time.
    """
    doomed = with_derived(transaction, ids)
    versions = mutations.delete(transaction, doomed)
    removal = Removal(removed=[record for record in versions if record.status != "deprecated"])
    removal.count(Counter(_PLURALS[record.kind] for record in removal.removed))
    removal.count({"earlier_versions": len(versions) - len(removal.removed)})
    _delete_belongings(transaction, doomed)
    if recorded:
        named = set(ids)
        erasures.record(transaction, "memory", (identity(r) for r in versions if r.version == 1 and r.id in named))
    return removal


def with_derived(view: View, ids: Sequence[str]) -> list[str]:
    found, newest = dict.fromkeys(ids), list(ids)
    while newest:
        citing = rows_in(
            view, "SELECT id FROM citations WHERE tenant = ? AND source_id IN ({})", (view.tenant,), newest
        )
        newest = list(dict.fromkeys(id for (id,) in citing if id not in found))
        found |= dict.fromkeys(newest)
    return list(found)


def _delete_belongings(transaction: Transaction, ids: Sequence[str]) -> None:
    rows = [(transaction.tenant, id) for id in ids]
    for table in copying.durable_tables():
        for column, parent in table.belongs_to.items():
            if parent == "memories":
                transaction.many(f"DELETE FROM {table.name} WHERE tenant = ? AND {column} = ?", rows)
