"""Joining another store's graph to a tenant's own."""

import re
from collections.abc import Sequence

from yoriai.graph import names
from yoriai.graph.statements import Statement
from yoriai.ledger.database import Row
from yoriai.ledger.tables.graph import ENTITIES, FACTS
from yoriai.ledger.tenant import Transaction, View
from yoriai.model.wording import listed

_MADE_UP_ID = re.compile(r"e[0-9a-f]{16}")
_BEARERS = """SELECT DISTINCT r.id, r.type FROM entity_names n
    JOIN entities e ON e.tenant = n.tenant AND e.id = n.entity JOIN entities r ON r.tenant = e.tenant AND r.id = e.root
    WHERE n.tenant = ? AND n.key = ?"""
_NEXT_VERSION = """(SELECT min(later.recorded_at) FROM facts later
    WHERE later.tenant = facts.tenant AND later.id = facts.id AND later.recorded_at > facts.recorded_at)"""


class Entities:
    """Give it all the entities, before their names are copied, and then the facts."""

    def __init__(self, copy: View, target: Transaction) -> None:
        self._copy, self._target = copy, target
        self._roots = dict[str, str](target.rows("SELECT id, root FROM entities WHERE tenant = ?", (target.tenant,)))
        self._had_some = bool(self._roots)
        self._parents = dict[str, str | None](
            copy.rows("SELECT id, merged_into FROM entities WHERE tenant = ?", (copy.tenant,))
        )
        self._known = set(self._roots)
        self._matched: list[str] = []

    def take(self, rows: Sequence[Row]) -> None:
        target = self._target
        for id, name, type, declared, _, _, updated_at in rows:
            root = self._root(id)
            if id not in self._known:
                row = (id, name, type, declared, self._parents[id], root, updated_at)
                target.rows(ENTITIES.insert, (target.tenant, *row))
            if declared and root in self._known:
                sql = "UPDATE entities SET declared = 1, type = coalesce(type, ?) WHERE tenant = ? AND id = ?"
                target.rows(sql, (type, target.tenant, root))

    def take_facts(self, rows: Sequence[Row]) -> None:
        target, statements = self._target, list(map(Statement._make, rows))
        moved = [
            one._replace(
                subject=self._root(one.named_subject), object=one.named_object and self._root(one.named_object)
            )
            for one in statements
        ]
        retire = "DO UPDATE SET retired_at = excluded.retired_at WHERE excluded.retired_at < facts.retired_at"
        target.many(
            f"{FACTS.insert} ON CONFLICT (tenant, id, recorded_at) {retire}", [(target.tenant, *one) for one in moved]
        )
        target.update_state(clock=max([target.state().clock, *(one.recorded_at for one in statements)]))

    def finish(self) -> list[str]:
        if self._had_some:
            # Where both sides corrected a fact, the later correction stands.
            sql = f"UPDATE facts SET retired_at = {_NEXT_VERSION} WHERE tenant = ? AND retired_at > {_NEXT_VERSION}"
            self._target.rows(sql, (self._target.tenant,))
        if not self._matched:
            return []
        return [f"Merged with the tenant's entities of the same names, until unmerged: {listed(self._matched)}."]

    def _root(self, id: str) -> str:
        if id not in self._roots:
            self._roots[id] = id  # ends a loop in a file that was edited
            if parent := self._parents.get(id) or self._namesake(id):
                self._parents[id], self._roots[id] = parent, self._root(parent)
        return self._roots[id]

    def _namesake(self, id: str) -> str | None:
        """An entity that was only ever given by name is the tenant's one of that name, as it would be to facts.add."""
        if not (self._had_some and _MADE_UP_ID.fullmatch(id) and id in self._parents):
            return None
        name, type = self._copy.rows(
            "SELECT name, type FROM entities WHERE tenant = ? AND id = ?", (self._copy.tenant, id)
        )[0]
        theirs, ours = (view.rows(_BEARERS, (view.tenant, names.key(name))) for view in (self._copy, self._target))
        if len(theirs) != 1 or len(ours) != 1 or (type and ours[0][1] not in (None, type)):
            return None
        self._matched.append(id)
        return str(ours[0][0])
