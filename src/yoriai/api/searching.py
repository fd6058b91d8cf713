"""Checking a search's arguments, and running it."""

from collections.abc import Sequence

from yoriai.api.logged import Logged
from yoriai.api.operations import operation
from yoriai.model import checks, clock, limits
from yoriai.model import filters as filter_language
from yoriai.model.clock import When
from yoriai.model.filters import Filters
from yoriai.model.results import Found
from yoriai.recall import engine
from yoriai.recall.request import EFFORTS, Request
from yoriai.store.drafts import checked_vector


class Searching(Logged):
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
    ) -> Found:
        """Find the memories that best answer a question.

        `now` anchors words such as "last Tuesday", `recent` gives the latest turns for resolving
        pronouns, and `vector` stands in for embedding the question.
        """
        with self._inquiry("search", query) as inquiry:
            request = self._request(query, limit, filters, effort, now, as_of, recent, vector, archive)
            return inquiry.run(request, self._retrieve)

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
    ) -> Request:
        zone = self._workspace.zone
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
        )

    def _retrieve(self, request: Request) -> Found:
        return engine.search(self._workspace, request)
