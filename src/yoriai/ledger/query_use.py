"""What the query log says about memories. Call `flush_tenant` first to count queries that are still queued."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import orjson

from yoriai.ledger.database import Row, rows_in
from yoriai.ledger.tables.queries import QUERIES
from yoriai.ledger.tenant import View
from yoriai.model.queries import QueryEdge

MINE = "(owner IS NULL OR owner = ?)"
"""The condition for a record that the agent may read. Bind `view.agent or ""` to it."""

_PAGE = 2_000
_FEW = 8


class Usage(NamedTuple):
    retrieved: int = 0
    last_at: int | None = None
    useful: int = 0
    useless: int = 0


def every_query(
    view: View, columns: str, where: str = "1 = 1", parameters: Iterable[Any] = (), table: str = QUERIES.name
) -> Iterator[Row]:
    """The namespace, the id and then `columns` of each matching record, whoever asked. Oldest first."""
    sql = f"""SELECT namespace, id, {columns} FROM {table}
        WHERE tenant = ? AND (namespace, id) > (?, ?) AND {where} ORDER BY namespace, id LIMIT {_PAGE}"""
    after: Row = ("", "")
    while page := view.rows(sql, (view.tenant, *after, *parameters)):
        yield from page
        after = page[-1][:2]


def linked_ids(edges: str) -> list[str]:
    """The memories that a record's `edges` column names. A corrupt one names none."""
    try:
        return [edge[0] for own in orjson.loads(edges).values() for edge in own]
    except (ValueError, TypeError, LookupError, AttributeError):
        return []


def parse_edges(edges: str, has_spike: bool) -> list[QueryEdge]:
    return [
        QueryEdge(id, relation, weight, rank, has_spike, *confidence)
        for relation, own in orjson.loads(edges).items()
        for id, weight, rank, *confidence in own
    ]


def naming(ids: Collection[str], column: str = "edges") -> tuple[str, list[str]]:
    """A condition, with its parameters, that lets SQL skip most records that name none of a few memories."""
    if not 0 < len(ids) <= _FEW:
        return "1 = 1", []
    # PostgreSQL would take a backslash for an escape. `_` matches any one character.
    patterns = ["%" + orjson.dumps(id).decode().replace("\\", "_").replace("%", "_") + "%" for id in ids]
    return f"({' OR '.join([f'{column} LIKE ?'] * len(ids))})", patterns


def usage(view: View, ids: Collection[str] | None = None) -> dict[str, Usage]:
    """How often each memory was retrieved and rated, by any agent. Unused ones are left out."""
    retrieved: Counter[str] = Counter()
    last: dict[str, int] = {}
    for _, _, at, edges in every_query(view, "at, edges", *naming(ids or ())):
        linked = linked_ids(edges)
        retrieved.update(linked)
        last.update({id: at for id in linked if at > last.get(id, 0)})
    totals = "SELECT memory_id, sum(useful), count(*) FROM query_ratings WHERE tenant = ? {} GROUP BY memory_id"
    rows = (
        view.rows(totals.format(""), (view.tenant,))
        if ids is None
        else rows_in(view, totals.format("AND memory_id IN ({})"), (view.tenant,), list(ids))
    )
    ratings = {id: (int(useful), int(count - useful)) for id, useful, count in rows}
    used = retrieved.keys() | ratings.keys()
    return {
        id: Usage(retrieved[id], last.get(id), *ratings.get(id, ()))
        for id in (used if ids is None else used.intersection(ids))
    }


def together(view: View, pairs: Iterable[tuple[str, str]]) -> Counter[tuple[str, str]]:
    """For each pair of memories, the number of this agent's visible queries that retrieved both."""
    partners = defaultdict(set)
    for first, second in pairs:
        partners[first].add(second)
    counts: Counter[tuple[str, str]] = Counter()
    for _, _, edges in every_query(view, "edges", MINE, [view.agent or ""]) if partners else ():
        linked = set(linked_ids(edges))
        counts.update((first, second) for first in linked & partners.keys() for second in partners[first] & linked)
    return counts
