"""Which entity a name or an id means, and bringing new ones into being."""

import re
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from yoriai.graph import names
from yoriai.graph.lens import Lens, Pen, known
from yoriai.ledger.tables.graph import ENTITIES, ENTITY_NAMES
from yoriai.model.errors import NotFound
from yoriai.model.facts import AmbiguousName

_LOOKS_LIKE_AN_ID = re.compile(r"(?=[!-~]+\Z).*[0-9:/_@#]")
_CANDIDATES_SHOWN = 20

_ENTITY = f"""e.id, e.root, r.name, r.type, {known("r")}"""
_ROOT = "JOIN entities r ON r.tenant = e.tenant AND r.id = e.root"
_CANDIDATES = f"""SELECT {_ENTITY} FROM entities e {_ROOT} WHERE e.tenant = :tenant AND e.id = :reference
    UNION ALL SELECT {_ENTITY} FROM entity_names n JOIN entities e ON e.tenant = n.tenant AND e.id = n.entity {_ROOT}
    WHERE n.tenant = :tenant AND n.key = :key"""


class Identity(NamedTuple):
    named: str
    """The entity that has this name or id."""
    id: str
    """The one that it counts as, which differs after a merge. The other fields describe this one."""
    name: str
    type: str | None
    known: bool = True


def candidates(lens: Lens, reference: str) -> list[Identity]:
    """Every entity with this id or name, including those hidden from the reader."""
    return list(map(Identity._make, lens.rows(_CANDIDATES, reference=reference, key=names.key(reference))))


def choose(reference: str, among: Sequence[Identity]) -> Identity | None:
    """An id always means its entity. A name must have one bearer."""
    bearers: dict[str, Identity] = {}
    for candidate in among:
        if candidate.known and candidate.named == reference:
            return candidate
        if candidate.known and (candidate.id not in bearers or candidate.named == candidate.id):
            bearers[candidate.id] = candidate
    if len(bearers) > 1:
        shown = [bearers[id] for id in sorted(bearers)[:_CANDIDATES_SHOWN]]
        listed = ", ".join(f"{one.id!r} ({', '.join(filter(None, (one.name, one.type)))})" for one in shown)
        raise AmbiguousName(
            f"{len(bearers)} entities are called {reference!r}: {listed}. Use an id, or merge them if they are one.",
            [one.id for one in shown],
        )
    return next(iter(bearers.values()), None)


def find(lens: Lens, reference: str) -> Identity | None:
    return choose(reference, candidates(lens, reference))


def require(lens: Lens, reference: str) -> Identity:
    found = find(lens, reference)
    if found is None:
        raise NotFound(f"There is no entity {reference!r} in tenant {lens.view.tenant!r}. Check its name or id.")
    return found


def introduce(pen: Pen, name: str, id: str | None = None) -> Identity:
    """A new entity, as far as the writer can tell.

    One of that name that only others' restricted facts refer to is taken over, so that they do not
    end up with two. It is respelt as this writer has it, which leaves nothing of theirs to see.
    """
    others = candidates(pen, id or name)
    if reusable := next((one for one in others if not one.known and one.named == one.id == (id or one.id)), None):
        id = reusable.id
        pen.rows(
            "UPDATE entities SET name = :name, updated_at = :now WHERE tenant = :tenant AND id = :id",
            name=name,
            now=pen.now,
            id=id,
        )
        drop_names(pen, id)
    else:
        taken = any(one.named == name for one in others)
        id = id or (name if _LOOKS_LIKE_AN_ID.match(name) and not taken else f"e{secrets.token_hex(8)}")
        pen.view.rows(ENTITIES.insert, (pen.view.tenant, id, name, None, 0, None, id, pen.now))
    add_name(pen, id, name)
    return Identity(id, id, name, None)


def add_name(pen: Pen, id: str, name: str) -> None:
    pen.view.rows(
        f"{ENTITY_NAMES.insert} ON CONFLICT (tenant, key, entity) DO UPDATE SET name = excluded.name",
        (pen.view.tenant, names.key(name), id, name),
    )


def drop_names(pen: Pen, id: str) -> None:
    pen.rows("DELETE FROM entity_names WHERE tenant = :tenant AND entity = :id", id=id)


def family(lens: Lens, id: str) -> list[str]:
    """The entity, then everything that was merged into it, directly or not."""
    members, newest = [id], [id]
    sql = "SELECT id FROM entities WHERE tenant = :tenant AND merged_into IS NOT NULL AND merged_into IN ({})"
    while newest := sorted(member for (member,) in lens.rows_in(sql, newest)):
        members += newest
    return members


def names_of(lens: Lens, ids: Sequence[str]) -> list[str]:
    rows = lens.rows_in("SELECT key, name FROM entity_names WHERE tenant = :tenant AND entity IN ({})", ids)
    return list(dict(sorted(rows)).values())
