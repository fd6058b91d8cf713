"""Merging two entities into one, and undoing that."""

from collections.abc import Sequence

from yoriai.graph import entities, identity, names
from yoriai.graph.lens import Pen
from yoriai.ledger.tables.graph import ENTITIES_APART
from yoriai.model.errors import InvalidInput
from yoriai.model.facts import Entity


def merge(pen: Pen, source: str, target: str) -> Entity:
    merged, kept = identity.require(pen, source), identity.require(pen, target)
    if merged.id != kept.id:
        public = pen.public()
        # Everyone sees a merge, so it must show nobody a name that they could not see before.
        same_name = names.key(merged.name) == names.key(kept.name)
        for one in [kept] if same_name else [merged, kept]:
            if not identity.find(public, one.id):
                raise InvalidInput(
                    f"Only restricted facts name {one.name!r}, and a merge is seen by every agent. "
                    "Share it first with entities.remember."
                )
        move(pen, identity.family(pen, merged.id), merged.id, kept.id)
        pen.rows(
            """UPDATE entities SET declared = 1 WHERE tenant = :tenant AND id = :kept
            AND EXISTS (SELECT 1 FROM entities WHERE tenant = :tenant AND id = :merged AND declared = 1)""",
            kept=kept.id,
            merged=merged.id,
        )
        _attach(pen, merged.id, kept.id)
        entities.touch(pen, kept.id)
    entity = entities.describe(pen, kept.id)
    entity.outcome = "unchanged" if merged.id == kept.id else "revised"
    return entity


def unmerge(pen: Pen, source: str) -> Entity:
    """Each fact goes back to the entity that it named, also if it was stated after the merge."""
    found = identity.require(pen, source)
    if found.named == found.id:
        merged = identity.family(pen, found.id)[1:]
        hint = f"Name one of those merged into it: {', '.join(map(repr, merged))}." if merged else "Nothing to undo."
        raise InvalidInput(f"{source!r} was not merged into another entity. {hint}")
    move(pen, identity.family(pen, found.named), found.id, found.named)
    _attach(pen, found.named, None)
    _note_apart(pen, found.named, found.id)
    for id in (found.id, found.named):
        entities.touch(pen, id)
    entity = entities.describe(pen, found.named)
    entity.outcome = "revised"
    return entity


def keep_apart(pen: Pen, first: str, second: str) -> str:
    one, other = identity.require(pen, first).id, identity.require(pen, second).id
    if one == other:
        raise InvalidInput(f"{first!r} and {second!r} are one entity. If they were merged, unmerge them.")
    return "added" if _note_apart(pen, one, other) else "unchanged"


def _note_apart(pen: Pen, *pair: str) -> bool:
    sql = f"{ENTITIES_APART.insert} ON CONFLICT DO NOTHING RETURNING 1"
    return bool(pen.view.rows(sql, (pen.view.tenant, *sorted(pair))))


def move(pen: Pen, members: Sequence[str], old_root: str, new_root: str) -> None:
    tenant = pen.view.tenant
    for side in ("subject", "object"):
        pen.transaction.many(
            f"UPDATE facts SET {side} = ? WHERE tenant = ? AND {side} = ? AND named_{side} = ?",
            [(new_root, tenant, old_root, id) for id in members],
        )
    pen.transaction.many(
        "UPDATE entities SET root = ? WHERE tenant = ? AND id = ?", [(new_root, tenant, id) for id in members]
    )


def _attach(pen: Pen, id: str, parent: str | None) -> None:
    pen.rows("UPDATE entities SET merged_into = :parent WHERE tenant = :tenant AND id = :id", parent=parent, id=id)
