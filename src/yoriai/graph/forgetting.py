"""Erasing from the graph, through all of record time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from yoriai.graph import identity, merging
from yoriai.graph.lens import Lens, Pen, visible
from yoriai.graph.statements import plain_text, unseal
from yoriai.ledger import evidence
from yoriai.ledger.database import rows_in
from yoriai.ledger.tenant import Transaction
from yoriai.providers.cipher import Cipher

_PAGE = 2_000


class Forgotten(NamedTuple):
    counts: dict[str, int]
    """Of facts, entities and links."""
    names: list[str]
    """The names and aliases of the entities that went."""
    texts: list[str]
    """The values of the facts and properties that went, less any that are sealed under a key not at hand."""


def forget_memories(transaction: Transaction, memory_ids: Sequence[str], cipher: Cipher | None = None) -> Forgotten:
    """Remove the facts that have no other source, and the entities that only they named.

    Call this before the memories' rows go.
    """
    return _told(evidence.withdraw(transaction, memory_ids), cipher)


def forget_entity(
    transaction: Transaction, reference: str, cipher: Cipher | None = None, *, all_agents: bool = True
) -> Forgotten:
    """Remove an entity with its names, properties and facts, and those that were merged with it.

    Without `all_agents`, other agents' private facts stay, and the entity lives on for them as a bare name.
    """
    pen = Pen(transaction)
    id = identity.require(pen, reference).id
    members = identity.family(pen, id)
    names = identity.names_of(pen, members)
    reach = "" if all_agents else "AND (owner IS NULL OR owner = :agent)"
    select = f"SELECT {evidence.REMOVED_COLUMNS} FROM facts WHERE tenant = :tenant {reach}"
    rows = pen.rows(f"{select} AND subject = :id UNION {select} AND object = :id", id=id)
    removed = evidence.delete_versions(transaction, rows, sparing=members)
    _strip(pen, members)
    evidence.prune_entities(transaction, members)
    # Entities that go only because nothing names them now were not asked to be forgotten.
    removed.names = names
    removed.entities += len(members)
    return _told(removed, cipher)


def forget_facts(transaction: Transaction, ids: Sequence[str], cipher: Cipher | None) -> Forgotten:
    sql = f"SELECT {evidence.REMOVED_COLUMNS} FROM facts WHERE tenant = ? AND id IN ({{}})"
    rows = list(rows_in(transaction, sql, (transaction.tenant,), ids))
    return _told(evidence.delete_versions(transaction, rows), cipher)


def values_besides(lens: Lens, subject: str, *, all_agents: bool) -> Iterator[list[tuple[str, str]]]:
    """Pages of the id and the value of every version of other subjects' facts, where the object is a value."""
    reach = "" if all_agents else f"AND {visible('f')}"
    sql = f"""SELECT id, recorded_at, value, sealed FROM facts f
        WHERE tenant = :tenant AND (id, recorded_at) > (:id, :at) AND object IS NULL AND subject <> :subject {reach}
        ORDER BY id, recorded_at LIMIT {_PAGE}"""
    id, at = "", 0
    while page := lens.rows(sql, id=id, at=at, subject=subject):
        plain = ((row[0], unseal(row[2], lens.cipher) if row[3] else row[2]) for row in page)
        yield [(own, plain_text(value)) for own, value in plain if value]
        id, at = page[-1][:2]


def _strip(pen: Pen, members: Sequence[str]) -> None:
    """Take away all that was shared about these entities: merges, types and aliases."""
    for id in members:
        merging.move(pen, [id], members[0], id)
        sql = """UPDATE entities SET declared = 0, type = NULL, merged_into = NULL
            WHERE tenant = :tenant AND id = :id RETURNING name"""
        [(name,)] = pen.rows(sql, id=id)
        identity.drop_names(pen, id)
        identity.add_name(pen, id, name)


def _told(removed: evidence.Removed, cipher: Cipher | None) -> Forgotten:
    values = filter(None, (unseal(value, cipher) if sealed else value for value, sealed in removed.values))
    counts = {"facts": removed.facts, "entities": removed.entities, "links": removed.links}
    return Forgotten(counts, list(dict.fromkeys(removed.names)), list(map(plain_text, values)))
