"""Retrievers: small, composable ways to choose an agent's memories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from itertools import islice
from typing import Any, Protocol

from yoriai.ledger import memories
from yoriai.model import checks, limits
from yoriai.model import filters as filter_language
from yoriai.model.errors import InvalidInput
from yoriai.model.filters import Filter, Filters
from yoriai.model.results import Found, Hit
from yoriai.recall import engine
from yoriai.recall.hits import admit
from yoriai.recall.request import Request
from yoriai.store.storage import Storage
from yoriai.store.workspace import Workspace


@dataclass(frozen=True)
class Search:
    """One question, handed to a retriever. Its methods apply the caller's filters."""

    workspace: Workspace
    request: Request

    @property
    def query(self) -> str:
        return self.request.text

    def rank(self, *, filters: Filters | None = None, **changes: Any) -> Found:
        """Run the default search, narrowed by more `filters`, or with another `text`, `limit` or `effort`."""
        if "text" in changes:
            changes.setdefault("vector", None)
        request = replace(self.request, filter=self._narrowed(filters), **changes)
        found = engine.search(self.workspace, request)
        if request.text == self.query and self.request.vector is None:
            self.request.vector = request.vector
        return found

    def latest(self, count: int, *, filters: Filters | None = None) -> list[Hit]:
        """The matching memories that happened last, newest first."""
        return engine.latest(self.workspace, replace(self.request, limit=count, filter=self._narrowed(filters)))

    def fetch(self, ids: Sequence[str]) -> list[Hit]:
        """These memories as hits, in this order, less any that the caller may not or did not ask to see."""
        request = self.request
        records = {record.id: record for record in memories.readable_by(self.workspace.ledger, "id", ids)}
        hits = (admit(request, records[id]) for id in dict.fromkeys(ids) if id in records)
        return [hit for hit in hits if hit]

    def _narrowed(self, filters: Filters | None) -> Filter | None:
        return filter_language.both(self.request.filter, filter_language.parse(filters, self.workspace.zone))


class Retriever(Protocol):
    def retrieve(self, search: Search) -> Sequence[Hit]:
        """The hits, best first."""


def check(retriever: object) -> None:
    if not callable(getattr(retriever, "retrieve", None)):
        raise InvalidInput(f"A retriever needs a retrieve(search) method, and {type(retriever).__name__} has none.")


def run(retriever: Retriever, search: Search) -> Found:
    """Whatever a retriever returns is checked against the ledger and the caller's filters."""
    result = retriever.retrieve(search)
    permitted = {hit.id: hit for hit in search.fetch([item.id for item in result])}
    hits = (
        item if isinstance(item, Hit) and item.version == own.version else own
        for item in result
        if (own := permitted.pop(item.id, None))
    )
    found = result if isinstance(result, Found) else Found(confidence=float(bool(permitted)), is_miss=not permitted)
    return replace(found, hits=list(islice(hits, search.request.limit)))


class BuiltIn:
    """A retriever searches the handle that it is given to, so `storage` only has to agree with that."""

    def __init__(self, storage: Storage | None = None, top_k: int = 5) -> None:
        if not isinstance(storage, Storage | None):
            raise InvalidInput(f"A retriever's first argument is a storage or None, not {type(storage).__name__}.")
        self.storage = storage
        self.top_k = checks.whole(top_k, "top_k", 1, limits.RESULTS)

    def retrieve(self, search: Search) -> Sequence[Hit]:
        if self.storage not in (None, search.workspace.storage):
            raise InvalidInput(
                f"This {type(self).__name__} was made for another storage. Give it the handle's, or None."
            )
        return self._choose(search)

    def _choose(self, search: Search) -> Sequence[Hit]:
        raise NotImplementedError


class HybridRetriever(BuiltIn):
    """The default search: keywords, meaning and context, fused by score."""

    def _choose(self, search: Search) -> Found:
        return search.rank(limit=self.top_k)


class KeywordRetriever(BuiltIn):
    """BM25 alone."""

    def _choose(self, search: Search) -> Found:
        return search.rank(limit=self.top_k, only="keywords")


class SemanticRetriever(BuiltIn):
    """Cosine similarity alone."""

    def _choose(self, search: Search) -> Found:
        return search.rank(limit=self.top_k, only="meaning")


class RecentRetriever(BuiltIn):
    """The latest memories, whatever the question."""

    def _choose(self, search: Search) -> list[Hit]:
        return search.latest(self.top_k)


class ConditionalRetriever(BuiltIn):
    """Memories that match a filter: those that answer the question first, then the latest."""

    def __init__(self, storage: Storage | None, conditions: Filters, top_k: int = 5) -> None:
        super().__init__(storage, top_k)
        filter_language.parse(conditions, UTC)
        self.conditions = conditions

    def _choose(self, search: Search) -> Found:
        found = search.rank(limit=self.top_k, filters=self.conditions)
        if len(found) < self.top_k:
            found.hits = _without_repeats([*found, *search.latest(self.top_k, filters=self.conditions)])[: self.top_k]
        found.is_miss = not found.hits  # the filter is what was asked for
        return found


class SequentialRetriever:
    """Each retriever's hits in turn, with no repeats."""

    def __init__(self, retrievers: Sequence[Retriever]) -> None:
        self.retrievers = list(retrievers)
        for retriever in self.retrievers:
            check(retriever)

    def retrieve(self, search: Search) -> Sequence[Hit]:
        results = [retriever.retrieve(search) for retriever in self.retrievers]
        hits = _without_repeats([hit for result in results for hit in result])
        judged = [result for result in results if isinstance(result, Found)]
        if not judged:
            return hits
        surest = max(judged, key=lambda found: found.confidence)
        facts = {str(fact): fact for found in judged for fact in found.facts}
        return replace(surest, hits=hits, facts=list(facts.values()), is_miss=all(found.is_miss for found in judged))


def _without_repeats(hits: Sequence[Hit]) -> list[Hit]:
    first: dict[str, Hit] = {}
    for hit in hits:
        first.setdefault(hit.id, hit)
    return list(first.values())
