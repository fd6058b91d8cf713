"""The whole graph as nodes and typed edges. An id starts with its node's type, so none collide."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations, islice
from typing import Any

from yoriai.graph import entities, links, mentions, timeline
from yoriai.graph.lens import Lens
from yoriai.ledger import memories
from yoriai.model import clock
from yoriai.model.entry import TIERS
from yoriai.model.facts import Fact
from yoriai.model.graph import GraphData
from yoriai.model.queries import QueryEdge, QueryRecord
from yoriai.model.validity import FOREVER, Span

_PAGE = 1_000


class Export:
    def __init__(self, lens: Lens, span: Span) -> None:
        self._lens = lens
        self._span = span
        self._nodes: dict[str, dict[str, Any]] = {}
        self._edges: list[dict[str, Any]] = []

    def add_entities_and_facts(self, sensitive: bool) -> None:
        for id, name, type in entities.scan(self._lens):
            self._node("entity", id, name, type=type)
        branches = defaultdict(list)
        for fact in timeline.holding(self._lens, self._span, discreet=not sensitive):
            subject = f"entity:{fact.subject_id}"
            if not fact.object_id:
                self._node("value", fact.id, fact.object_text)
            details = {"valid_from": fact.valid_from, "valid_until": fact.valid_until, "context": fact.context}
            self._edge(
                subject, _object(fact), "fact", fact.predicate, fact=fact.id, confidence=fact.confidence, **details
            )
            for source in fact.sources:
                self._edge(f"memory:{source}", subject, "supports", fact=fact.id)
            if fact.context:
                branches[subject, fact.predicate].append(fact)
        for (_, predicate), facts in branches.items():
            for first, second in combinations({fact.context: fact for fact in facts}.values(), 2):
                self._edge(_object(first), _object(second), "branch", predicate=predicate)

    def add_memories(self) -> None:
        records = memories.scan(self._lens.view, TIERS, (*memories.ORDINARY_KINDS, "insight"))
        happened = (
            one for one in records if self._span.end == FOREVER or one.time is None or one.time < self._span.end
        )
        while page := list(islice(happened, _PAGE)):
            for record, named in zip(page, mentions.entities_in(self._lens, page), strict=True):
                time = clock.to_datetime(record.happened_at, record.utc_offset).isoformat()
                details = {"kind": record.kind, "tier": record.tier, "speaker": record.speaker, "agent": record.agent}
                node = self._node("memory", record.id, record.content, time=time, **details)
                for id in named:
                    self._edge(node, f"entity:{id}", "mentions")
                for id in record.source_ids:
                    self._edge(node, f"memory:{id}", "derived_from")
        for link in links.every(self._lens):
            contexts = {"source_context": link.second_context, "target_context": link.first_context}
            self._edge(f"memory:{link.second}", f"memory:{link.first}", link.relation, **contexts)

    def add_queries(self, queries: Iterable[tuple[QueryRecord, list[QueryEdge]]]) -> None:
        for query, edges in queries:
            node = self._node(
                "query", query.id, query.text, time=query.timestamp.isoformat(), has_spike=query.has_spike
            )
            for edge in edges:
                details = {"weight": edge.weight, "rank": edge.rank, "led_to_spike": edge.led_to_spike}
                self._edge(node, f"memory:{edge.memory_id}", edge.relation, None, **details)

    def data(self) -> GraphData:
        """An edge is kept only when the reader can see both of its ends."""
        edges = [edge for edge in self._edges if edge["source"] in self._nodes and edge["target"] in self._nodes]
        return GraphData(list(self._nodes.values()), edges)

    def _node(self, node_type: str, id: str, label: str, **details: Any) -> str:
        key = f"{node_type}:{id}"
        self._nodes[key] = {"id": key, "node_type": node_type, "label": label, **_given(details)}
        return key

    def _edge(self, source: str, target: str, edge_type: str, relation: str | None = None, /, **details: Any) -> None:
        ends = {"source": source, "target": target}
        self._edges.append({**ends, "edge_type": edge_type, "relation": relation or edge_type, **_given(details)})


def _object(fact: Fact) -> str:
    return f"entity:{fact.object_id}" if fact.object_id else f"value:{fact.id}"


def _given(details: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in details.items() if value is not None}
