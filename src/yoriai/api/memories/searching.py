"""Checking a search's arguments, and running it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC
from typing import ClassVar

from yoriai.api.inquiry.logged import Logged
from yoriai.api.operations import operation
from yoriai.model import checks, clock, limits
from yoriai.model import filters as filter_language
from yoriai.model.budget import estimate_tokens
from yoriai.model.clock import When
from yoriai.model.filters import Filters
from yoriai.model.results import Context, Found
from yoriai.recall import context, engine, retrievers
from yoriai.recall.request import EFFORTS, Request
from yoriai.store.drafts import checked_vector


class Searching(Logged):
    _OPTIONS: ClassVar[tuple[str, ...]] = ("retriever",)

    def _start(self) -> None:
        super()._start()
        if (retriever := self._options.get("retriever")) is not None:
            retrievers.check(retriever)

    @operation("read")
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        filters: Filters | None = None,
        effort: str = "normal",
        now: When | None = None,
        as_of: When | None = None,
        recent: Sequence[str] = (),
        vector: Sequence[float] | None = None,
        archive: bool = False,
        sensitive: bool = False,
    ) -> Found:
        """Find the memories that best answer a question.

        `now` anchors words such as "last Tuesday", `recent` gives the latest turns for resolving
        pronouns, and `vector` stands in for embedding the question.
        """
        with self._inquiry("search", query) as inquiry:
            request = self._request(query, limit, filters, effort, now, as_of, recent, vector, archive, sensitive)
            return inquiry.run(request, self._retrieve)

    @operation("read")
    def context(
        self,
        query: str,
        max_tokens: int = 1_000,
        *,
        limit: int = 20,
        filters: Filters | None = None,
        effort: str = "normal",
        now: When | None = None,
        as_of: When | None = None,
        recent: Sequence[str] = (),
        sensitive: bool = False,
        expand: Sequence[str] = (),
        count_tokens: Callable[[str], int] = estimate_tokens,
    ) -> Context:
        """Build a dated, cited block of memories for a prompt, within a budget of tokens.

        The memories whose ids are in `expand` come first, and in full where they fit.
        """
        workspace = self._workspace
        built: list[Context] = []

        def fit(request: Request) -> Found:
            found = self._retrieve(request)
            first = retrievers.Search(workspace, request).fetch(expanded)
            found.hits = first + [hit for hit in found if hit.id not in expanded]
            built.append(
                context.build(found, self._working_notes(), expanded, max_tokens, count_tokens, workspace.zone)
            )
            return found

        with self._inquiry("context", query) as inquiry:
            checks.whole(max_tokens, "max_tokens")
            expanded = checks.names(expand, "expand", limits.RESULTS)
            request = self._request(query, limit, filters, effort, now, as_of, recent, sensitive=sensitive)
            query_id = inquiry.run(request, fit).query_id
        return replace(built[0], query_id=query_id)

    def _request(
        self,
        query: str,
        limit: int = 10,
        filters: Filters | None = None,
        effort: str = "normal",
        now: When | None = None,
        as_of: When | None = None,
        recent: Sequence[str] = (),
        vector: Sequence[float] | None = None,
        archive: bool = False,
        sensitive: bool = False,
    ) -> Request:
        zone = self._workspace.zone if filters or now or as_of else UTC  # reading it is a round trip
        return Request(
            text=checks.text(query, "query", limits.QUERY_CHARS),
            limit=checks.whole(limit, "limit", 1, limits.RESULTS),
            filter=filter_language.parse(filters, zone),
            effort=checks.choice(effort, "effort", EFFORTS),
            now=None if now is None else clock.parse_time(now, zone, "now"),
            as_of=None if as_of is None else clock.parse_time(as_of, zone, "as_of"),
            recent=checks.texts(recent, "recent", limits.RESULTS) if recent else (),
            vector=None if vector is None else checked_vector(vector, "vector"),
            archive=checks.flag(archive, "archive"),
            sensitive=checks.flag(sensitive, "sensitive"),
        )

    def _retrieve(self, request: Request) -> Found:
        if retriever := self._options.get("retriever"):
            return retrievers.run(retriever, retrievers.Search(self._workspace, request))
        return engine.search(self._workspace, request)
