"""The file of the reference MCP memory server: entities with observations, and relations between them."""

from collections.abc import Iterator
from typing import Any

from yoriai.importers.items import Entity, Item, Relation, Row
from yoriai.model import checks
from yoriai.model.errors import InvalidInput

_KNOWN = ("type", "name", "entityType", "observations")


def read_entity(place: str, entity: dict[str, Any]) -> Iterator[Item]:
    name = checks.name(entity.get("name"), "name")
    observations = entity.get("observations") or []
    if not isinstance(observations, list):
        raise InvalidInput("observations must be a list of texts.")
    properties = {key: value for key, value in entity.items() if key not in _KNOWN and value is not None}
    yield Entity(place, name, checks.optional_name(entity.get("entityType") or None, "entityType"), properties)
    for observation in observations:
        # An observation seldom names its subject, so the title does.
        yield Row(place, {"content": observation, "title": name})


def read_relation(place: str, relation: dict[str, Any]) -> Relation:
    subject, predicate, target = (checks.name(relation.get(key), key) for key in ("from", "relationType", "to"))
    return Relation(place, subject, predicate, target)
