"""Retrievers that go by who is named, and by when."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, tzinfo
from itertools import islice

from yoriai.graph import claims, identity, mentions
from yoriai.graph.lens import Lens
from yoriai.index import tokens
from yoriai.model import checks, clock, limits, validity
from yoriai.model.results import Found
from yoriai.model.validity import FOREVER, Moment
from yoriai.recall import facts
from yoriai.recall.hits import admit
from yoriai.recall.retrievers import BuiltIn, Search
from yoriai.store.storage import Storage

_POOL = 100
_NAMES = 8


class EntityRetriever(BuiltIn):
    """Memories about the entities that the question names, under any of their names, or about fixed `entities`.

    Those that answer the question come first, then the latest.
    """

    def __init__(self, storage: Storage | None = None, entities: Sequence[str] = (), top_k: int = 5) -> None:
        super().__init__(storage, top_k)
        self.entities = [
            claims.entity_name(one, "entity") for one in checks.names(entities, "entities", limits.RESULTS)
        ]

    def _choose(self, search: Search) -> Found:
        workspace, request = search.workspace, search.request
        lens = Lens(workspace.ledger)
        asked_about = facts.named_in(lens, request)
        fixed = [one.id for reference in self.entities if (one := identity.find(lens, reference))]
        ids = fixed if self.entities else [mention.entity for mention in asked_about]
        if not ids:
            return Found()
        own_names = [name for id in ids for name in identity.names_of(lens, identity.family(lens, id))[:_NAMES]]
        found = search.rank(text=" ".join([search.query, *own_names]), limit=max(_POOL, self.top_k))
        cited = {id for fact in found.facts for id in fact.sources}
        named = mentions.entities_in(lens, found.hits)
        about = [hit for hit, own in zip(found, named, strict=True) if hit.id in cited or set(own) & set(ids)]
        # They all name the entity, so the rest of the question decides, and not the length of the name used.
        topic, scores = facts.topic(search.query, asked_about), [hit.score for hit in about]
        about.sort(key=lambda hit: (hit.past and not found.period, -len(topic.intersection(tokens.terms(hit.passage)))))
        hits = {hit.id: replace(hit, score=score) for hit, score in zip(about, scores, strict=True)}
        for id in ids:
            records = mentions.mentioning(workspace, lens, id, archive=request.archive, kinds=request.kinds)
            latest = filter(None, (admit(request, record) for record in records if record.id not in hits))
            hits |= {hit.id: hit for hit in islice(latest, max(self.top_k - len(hits), 0))}
        found.hits = list(hits.values())[: self.top_k]
        return found


class TemporalRetriever(BuiltIn):
    """Memories of a stretch of time: from `since` to `until`, or else the one that the question names.

    Those that answer the question come first, then the latest. `as_of` sees what held at that time.
    """

    def __init__(
        self,
        storage: Storage | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        top_k: int = 5,
        *,
        as_of: Moment | None = None,
    ) -> None:
        super().__init__(storage, top_k)
        self.since, self.until, self.as_of = since, until, as_of
        self._span(UTC)
        if as_of is not None:
            validity.bound(as_of, UTC, "as_of")

    def _choose(self, search: Search) -> Found:
        zone = search.workspace.zone
        if self.as_of is not None:
            as_of = clock.to_datetime(validity.bound(self.as_of, zone, "as_of").start)
            search = Search(search.workspace, replace(search.request, as_of=as_of))
        span = self._span(zone)
        if span == validity.Span():
            found = search.rank(limit=self.top_k)
            if found.period is None:
                return found
            span = validity.Span(clock.to_micros(found.period.start), clock.to_micros(found.period.end))
        bounds = {"$gte": span.start, "$lt": span.end}
        within = {"time": {test: clock.to_datetime(at) for test, at in bounds.items() if abs(at) != FOREVER}}
        found = search.rank(limit=self.top_k, filters=within)
        ranked = {hit.id for hit in found}
        found.hits += [hit for hit in search.latest(self.top_k, filters=within) if hit.id not in ranked]
        del found.hits[self.top_k :]
        return found

    def _span(self, zone: tzinfo) -> validity.Span:
        return validity.between(
            validity.start_bound(self.since, zone, "since"), validity.end_bound(self.until, zone, "until")
        )
