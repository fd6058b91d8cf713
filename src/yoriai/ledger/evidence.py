"""Removing what the graph holds on a memory's word. It reaches every agent's rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import orjson

from yoriai.ledger.database import Row, rows_in
from yoriai.ledger.tenant import Transaction

REMOVED_COLUMNS = "id, recorded_at, named_subject, named_object, value, sealed"


@dataclass
class Removed:
    facts: int = 0
    entities: int = 0
    links: int = 0
    names: list[str] = field(default_factory=list)
    """Every name and alias of the entities that went."""
    values: list[tuple[str, bool]] = field(default_factory=list)
    """The values that went, as stored, and whether each is sealed."""


def withdraw(transaction: Transaction, memory_ids: Sequence[str]) -> Removed:
    """Call this before the memories' rows go.

    A statement stays if it has another source, unless one that goes was hiding it: an expired or
    unverified source must not bring a fact to light by being deleted.
    """
    tenant, gone = transaction.tenant, set(memory_ids)
    links = 0
    for side in ("first", "second"):
        sql = f"DELETE FROM memory_links WHERE tenant = ? AND {side} IN ({{}}) RETURNING 1"
        links += len(list(rows_in(transaction, sql, (tenant,), memory_ids)))
    sql = "DELETE FROM fact_sources WHERE tenant = ? AND memory IN ({}) RETURNING fact, memory"
    citations = list(rows_in(transaction, sql, (tenant,), memory_ids))
    sql = """SELECT id FROM memories
        WHERE tenant = ? AND status = 'active' AND (expires_at IS NULL OR expires_at > ?) AND id IN ({})"""
    sound = {id for (id,) in rows_in(transaction, sql, (tenant, transaction.now), list({id for _, id in citations}))}
    hidden = {fact for fact, memory in citations if memory not in sound}

    doomed, kept = [], []
    sql = f"SELECT sources, {REMOVED_COLUMNS} FROM facts WHERE tenant = ? AND id IN ({{}})"
    for sources, *row in rows_in(transaction, sql, (tenant,), list({fact for fact, _ in citations})):
        others = [id for id in orjson.loads(sources) if id not in gone]
        if others and row[0] not in hidden:
            kept.append((orjson.dumps(others).decode(), tenant, row[0]))
        else:
            doomed.append(tuple(row))
    transaction.many("UPDATE facts SET sources = ? WHERE tenant = ? AND id = ?", kept)
    removed = delete_versions(transaction, doomed)
    removed.links = links
    return removed


def delete_versions(transaction: Transaction, rows: Sequence[Row], sparing: Collection[str] = ()) -> Removed:
    """Delete rows of `REMOVED_COLUMNS`, and the entities that only they named."""
    tenant, ids = transaction.tenant, {row[0] for row in rows}
    transaction.many(
        "DELETE FROM facts WHERE tenant = ? AND id = ? AND recorded_at = ?", [(tenant, *row[:2]) for row in rows]
    )
    transaction.many(
        """DELETE FROM fact_sources WHERE tenant = ? AND fact = ?
        AND NOT EXISTS (SELECT 1 FROM facts WHERE tenant = fact_sources.tenant AND id = fact_sources.fact)""",
        [(tenant, id) for id in ids],
    )
    removed = prune_entities(transaction, {id for row in rows for id in row[2:4] if id}.difference(sparing))
    removed.facts = len(ids)
    removed.values = list({(value, bool(sealed)) for *_, value, sealed in rows if value})
    return removed


def prune_entities(transaction: Transaction, ids: Collection[str]) -> Removed:
    """Delete those of these entities that were never declared, and that nothing refers to any more."""
    sql = """SELECT id, merged_into FROM entities e WHERE tenant = ? AND declared = 0
        AND NOT EXISTS (SELECT 1 FROM facts WHERE tenant = e.tenant AND subject = e.root AND named_subject = e.id)
        AND NOT EXISTS (SELECT 1 FROM facts WHERE tenant = e.tenant AND object = e.root AND named_object = e.id)
        AND NOT EXISTS (SELECT 1 FROM entities WHERE tenant = e.tenant AND merged_into = e.id) AND id IN ({})"""
    removed = Removed()
    while unused := list(rows_in(transaction, sql, (transaction.tenant,), list(ids))):
        removed.names += _delete_entities(transaction, [id for id, _ in unused])
        removed.entities += len(unused)
        ids = {parent for _, parent in unused if parent}
    return removed


def _delete_entities(transaction: Transaction, ids: Sequence[str]) -> list[str]:
    """Returns their names."""
    for table, column in (("entities", "id"), ("entities_apart", "first"), ("entities_apart", "second")):
        transaction.many(
            f"DELETE FROM {table} WHERE tenant = ? AND {column} = ?", [(transaction.tenant, id) for id in ids]
        )
    sql = "DELETE FROM entity_names WHERE tenant = ? AND entity IN ({}) RETURNING name"
    return [name for (name,) in rows_in(transaction, sql, (transaction.tenant,), ids)]
