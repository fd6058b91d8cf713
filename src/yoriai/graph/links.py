"""Links between memories, which record how a conflict was settled."""

from collections.abc import Sequence
from typing import NamedTuple

from yoriai.graph.lens import Lens, Pen, readable
from yoriai.ledger.records import Record
from yoriai.ledger.tables.graph import MEMORY_LINKS
from yoriai.model.errors import InvalidInput

_SELECT = f"""SELECT first, second, relation, since, first_context, second_context FROM memory_links l
    WHERE tenant = :tenant AND {readable("l.first")} AND {readable("l.second")} AND (relation = 'branch' OR EXISTS (
        SELECT 1 FROM memories
        WHERE tenant = l.tenant AND id = l.first AND version = l.version AND status <> 'deprecated'))"""


class Link(NamedTuple):
    first: str
    second: str
    relation: str
    since: int
    first_context: str | None = None
    second_context: str | None = None


def every(lens: Lens) -> list[Link]:
    """A link is seen only by whoever can read both of its ends."""
    return list(map(Link._make, lens.rows(_SELECT)))


def touching(lens: Lens, ids: Sequence[str]) -> list[Link]:
    found = (row for side in ("first", "second") for row in lens.rows_in(f"{_SELECT} AND {side} IN ({{}})", ids))
    return list(map(Link._make, dict.fromkeys(found)))


def join(pen: Pen, first: Record, second: Record, relation: str, contexts: Sequence[str] = ()) -> bool:
    """Replace whatever linked the two, and say whether that changed anything."""
    link = Link(first.id, second.id, relation, second.happened_at, *contexts)
    if link in touching(pen, [first.id]):
        return False
    sql = "DELETE FROM memory_links WHERE tenant = ? AND first = ? AND second = ?"
    pen.transaction.many(sql, [(pen.view.tenant, first.id, second.id), (pen.view.tenant, second.id, first.id)])
    if relation == "supersedes" and first.id in _successors(pen, second.id):
        raise InvalidInput(f"Memory {second.id!r} has itself been superseded, by way of others, by {first.id!r}.")
    pen.view.rows(MEMORY_LINKS.insert, (pen.view.tenant, *link, first.version, pen.view.agent))
    return True


def _successors(lens: Lens, id: str) -> set[str]:
    found, newest = set[str](), {id}
    while newest:
        later = (link for link in touching(lens, list(newest)) if link.relation == "supersedes")
        newest = {link.second for link in later if link.first in newest} - found
        found |= newest
    return found
