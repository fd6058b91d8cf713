"""Erasing from the graph, through all of record time and whoever the rows are private to."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from yoriai.graph import identity
from yoriai.graph.lens import Lens
from yoriai.graph.statements import unseal
from yoriai.ledger import evidence
from yoriai.ledger.tenant import Transaction
from yoriai.providers.cipher import Cipher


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


def forget_entity(transaction: Transaction, reference: str, cipher: Cipher | None = None) -> Forgotten:
    """Remove an entity with its names, properties and facts, and those that were merged with it."""
    lens = Lens(transaction)
    id = identity.require(lens, reference).id
    members = identity.family(lens, id)
    select = f"SELECT {evidence.REMOVED_COLUMNS} FROM facts WHERE tenant = :tenant"
    rows = lens.rows(f"{select} AND subject = :id UNION {select} AND object = :id", id=id)
    names = evidence.delete_entities(transaction, members)
    removed = evidence.delete_versions(transaction, rows)
    # Entities that go only because nothing names them now were not asked to be forgotten.
    removed.names = names
    removed.entities += len(members)
    return _told(removed, cipher)


def _told(removed: evidence.Removed, cipher: Cipher | None) -> Forgotten:
    values = filter(None, (unseal(value, cipher) if sealed else value for value, sealed in removed.values))
    texts = [orjson.loads(value) if value[0] == '"' else value for value in values]
    counts = {"facts": removed.facts, "entities": removed.entities, "links": removed.links}
    return Forgotten(counts, list(dict.fromkeys(removed.names)), texts)
