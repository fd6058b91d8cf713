"""Records and edges that callers add to the log themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import orjson

from yoriai.inquiry.log.pending import Edges
from yoriai.inquiry.log.reader import QueryLog
from yoriai.ledger import memories
from yoriai.ledger.tenant import Transaction, View
from yoriai.model import checks
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.model.queries import MOST_EDGES, QueryEdge

_FIELDS = [field.name for field in fields(QueryEdge)]


def checked_edges(edges: object) -> list[QueryEdge]:
    if not isinstance(edges, list | tuple) or len(edges) > sum(MOST_EDGES.values()):
        raise InvalidInput(f"edges must be a list of up to {sum(MOST_EDGES.values())} edges.")
    return [_checked(asdict(edge) if isinstance(edge, QueryEdge) else edge) for edge in edges]


def merged(view: View, stored: Edges, edges: Sequence[QueryEdge]) -> tuple[Edges, bool]:
    """A query has one edge to a memory, so a new one replaces it. Also says whether any is to a private memory."""
    records = [memories.require(view, edge.memory_id) for edge in edges]
    result = dict(stored)
    for edge in edges:
        result = {name: [own for own in kept if own[0] != edge.memory_id] for name, kept in result.items()}
        extra = () if edge.bypass_confidence is None else (edge.bypass_confidence,)
        result.setdefault(edge.relation, []).append((edge.memory_id, edge.weight, edge.rank, *extra))
    for relation, own in result.items():
        if len(own) > MOST_EDGES[relation]:
            raise InvalidInput(
                f"A query can have {MOST_EDGES[relation]} {relation} edges, and this would make {len(own)}."
            )
    return result, any(record.owner or record.status != "active" for record in records)


def link(log: QueryLog, query_id: str, edges: Sequence[QueryEdge]) -> None:
    log.require(query_id)

    def save(transaction: Transaction) -> None:
        where, bound = f"WHERE {log.where} AND id = ?", (*log.scope, query_id)
        if not (found := transaction.rows(f"SELECT edges, owner, agent FROM queries {where}", bound)):
            raise NotFound(f"The query {query_id!r} has been archived or erased, so it takes no edges.")
        ((stored, owner, agent),) = found
        result, private = merged(transaction, orjson.loads(stored), edges)
        if private and agent != transaction.agent:
            raise InvalidInput("A private memory can be linked only to a query of your own.")
        values = (orjson.dumps(result).decode(), agent if private else owner)
        transaction.rows(f"UPDATE queries SET edges = ?, owner = ? {where}", (*values, *bound))

    log.workspace.ledger.write(save)


def _checked(given: Any) -> QueryEdge:
    if not isinstance(given, Mapping) or "memory_id" not in given:
        raise InvalidInput("Each edge must be a QueryEdge, or a dict with a memory_id.")
    checks.known_keys(given, _FIELDS, "field of an edge")
    edge = QueryEdge(**given)
    confidence = edge.bypass_confidence
    return QueryEdge(
        checks.name(edge.memory_id, "memory_id"),
        checks.choice(edge.relation, "relation", MOST_EDGES),
        checks.fraction(edge.weight, "weight"),
        None if edge.rank is None else checks.whole(edge.rank, "rank"),
        bypass_confidence=None if confidence is None else checks.fraction(confidence, "bypass_confidence"),
    )
