"""Entities and their properties. A property is a single-valued fact whose object is a value."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from yoriai.graph import amending, claims, identity, names, secrecy, timeline
from yoriai.graph.identity import Identity
from yoriai.graph.lens import Lens, Pen, known
from yoriai.graph.recording import Recorder
from yoriai.model import clock
from yoriai.model.errors import InvalidInput
from yoriai.model.facts import Entity, Fact
from yoriai.model.validity import Span

_PAGE = 500


def remember(
    recorder: Recorder,
    reference: str,
    properties: Mapping[str, Any],
    *,
    name: str | None = None,
    type: str | None = None,
    aliases: Sequence[str] = (),
    sensitive: Collection[str] = (),
) -> Entity:
    pen = recorder.pen
    found = _find_to_update(pen, reference, name)
    before = found and describe(pen, found.id)
    id = (found or identity.introduce(pen, name or reference, reference if name else None)).id
    # The old name stays as an alias, so that what was written about it is still found.
    for own in (*aliases, *filter(None, [name])):
        identity.add_name(pen, id, own)
    pen.rows(
        """UPDATE entities SET declared = 1, name = coalesce(:name, name), type = coalesce(:type, type)
        WHERE tenant = :tenant AND id = :id""",
        name=name,
        type=type,
        id=id,
    )
    for key in sensitive:
        if key not in properties and not (before and key in before.properties):
            raise InvalidInput(f"sensitive names {key!r}, which is not one of the entity's properties.")
        secrecy.conceal(pen, id, key)
    for key, value in properties.items():
        if value is None:
            for fact in timeline.holding(pen, Span.at(pen.now), subject=id, predicate=key):
                amending.end(pen, fact.id)
        else:
            recorder.record(
                claims.claim(pen.zone, id, key, value, single=True, literal=True, sensitive=key in sensitive)
            )
    changed = describe(pen, id) != before
    if changed:
        touch(pen, id)
    entity = describe(pen, id)
    entity.outcome = "added" if before is None else "revised" if changed else "unchanged"
    return entity


def remove_alias(pen: Pen, reference: str, alias: str) -> Entity:
    found = identity.require(pen, reference)
    if names.key(alias) == names.key(found.name):
        raise InvalidInput(f"{alias!r} is the entity's name. Give it another with remember(name=...) first.")
    sql = "DELETE FROM entity_names WHERE tenant = :tenant AND key = :key AND entity = :id RETURNING 1"
    if not pen.rows(sql, key=names.key(alias), id=found.id):
        raise InvalidInput(f"{found.name!r} has no alias {alias!r} of its own. If a merge brought it, undo the merge.")
    touch(pen, found.id)
    entity = describe(pen, found.id)
    entity.outcome = "revised"
    return entity


def touch(pen: Pen, id: str) -> None:
    pen.rows("UPDATE entities SET updated_at = :now WHERE tenant = :tenant AND id = :id", now=pen.now, id=id)


def describe(lens: Lens, id: str, at: int | None = None) -> Entity:
    """`at` is the valid time of the properties."""
    sql = "SELECT name, type, updated_at FROM entities WHERE tenant = :tenant AND id = :id"
    name, type, updated_at = lens.rows(sql, id=id)[0]
    members = identity.family(lens, id)
    span = Span.at(lens.now if at is None else at)
    held = {fact.predicate: fact for fact in timeline.about(lens, span, id, properties=True)}
    return Entity(
        id,
        name,
        type,
        [alias for alias in identity.names_of(lens, members) if names.key(alias) != names.key(name)],
        {key: fact.object for key, fact in held.items()},
        max([clock.to_datetime(updated_at), *(fact.recorded_at for fact in held.values())]),
        {key: fact.recorded_at for key, fact in held.items()},
        [key for key, fact in held.items() if fact.sensitive],
        members[1:],
    )


def history(lens: Lens, id: str, key: str | None) -> list[Fact]:
    return timeline.in_order(timeline.holding(lens, Span(), subject=id, predicate=key, properties=True))


def scan(lens: Lens, type: str | None = None) -> Iterator[tuple[str, str, str | None]]:
    """The id, name and type of each entity that the reader knows of, by id. Merged ones come once."""
    sql = f"""SELECT id, name, type FROM entities e WHERE tenant = :tenant AND id > :after AND merged_into IS NULL
        {"AND type = :type" if type else ""} AND {known("e")} ORDER BY id LIMIT {_PAGE}"""
    after = ""
    while page := lens.rows(sql, after=after, type=type):
        yield from page
        after = page[-1][0]


def starting_with(lens: Lens, prefix: str, type: str | None, limit: int) -> list[str]:
    """Ids of the entities with a name or an alias that starts so, in the order of those names."""
    sql = f"""SELECT r.id FROM entity_names n JOIN entities e ON e.tenant = n.tenant AND e.id = n.entity
        JOIN entities r ON r.tenant = e.tenant AND r.id = e.root
        WHERE n.tenant = :tenant AND n.key >= :first AND n.key < :last {"AND r.type = :type" if type else ""}
        AND {known("r")} ORDER BY n.key, n.entity LIMIT :most"""
    first, most = names.key(prefix), limit
    while True:
        rows = lens.rows(sql, first=first, last=f"{first}\U0010ffff", type=type, most=most)
        ids = list(dict.fromkeys(id for (id,) in rows))
        if len(ids) >= limit or len(rows) < most:
            return ids[:limit]
        most *= 4  # several of the names were one entity's


def _find_to_update(pen: Pen, reference: str, name: str | None) -> Identity | None:
    """Beside a `name`, the reference is an id, or the very name to be replaced. An alias is not enough."""
    among = identity.candidates(pen, reference)
    return identity.choose(reference, [one for one in among if not name or reference in (one.named, one.name)])
