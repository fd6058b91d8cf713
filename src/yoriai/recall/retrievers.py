"""Retrievers: small, composable ways to choose an agent's memories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from yoriai.ledger import memories
from yoriai.model import filters as filter_language
from yoriai.model.filters import Filters
from yoriai.model.results import Found, Hit
from yoriai.recall import engine
from yoriai.recall.request import Request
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
        narrowed = filter_language.both(self.request.filter, filter_language.parse(filters, self.workspace.zone))
        if "text" in changes:
            changes.setdefault("vector", None)
        request = replace(self.request, filter=narrowed, **changes)
        found = engine.search(self.workspace, request)
        if request.text == self.query and self.request.vector is None:
            self.request.vector = request.vector
        return found

    def fetch(self, ids: Sequence[str]) -> list[Hit]:
        """These memories as hits, in this order, less any that the caller may not or did not ask to see."""
        request = self.request
        records = {record.id: record for record in memories.readable_by(self.workspace.ledger, "id", ids)}
        hits = []
        for id in dict.fromkeys(ids):
            record = records.get(id)
            if record and record.kind in request.kinds and (record.tier == "archive") == request.archive:
                hit = record.to(Hit)
                hit.passage = hit.content
                if request.filter is None or request.filter.matches(hit):
                    hits.append(hit)
        return hits


class Retriever(Protocol):
    def retrieve(self, search: Search) -> Sequence[Hit]:
        """The hits, best first."""
