"""Answering questions, the insights that they leave, and extraction."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

from yoriai.api.inquiry.learning import Learning
from yoriai.api.operations import namespace, operation
from yoriai.inquiry import answering, extraction, insights, loop
from yoriai.inquiry.loop import Bounds, Patterns
from yoriai.ledger.tenant import Ledger
from yoriai.model import checks, limits
from yoriai.model.answers import Answer, Insight
from yoriai.model.clock import When
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import InvalidInput
from yoriai.model.extraction import Extraction
from yoriai.model.filters import Filters
from yoriai.model.results import Found
from yoriai.providers.llms import LLM_VARIABLE
from yoriai.recall import engine
from yoriai.store import writing

_MOST_SOURCES = 50


class Insights:
    def __init__(self, ledger: Ledger, search: Callable[[str, int], Found]) -> None:
        self._ledger = ledger
        self._search = search

    @operation("read")
    def search(self, query: str, *, limit: int = 10) -> Sequence[Insight]:
        """Find insights by their words and meaning."""
        return [*insights.current(self._ledger, self._search(query, limit).hits)]

    @operation("read")
    def list(self, *, limit: int = 100) -> Sequence[Insight]:
        """List the insights that spikes have left, newest first."""
        return insights.latest(self._ledger, checks.whole(limit, "limit", 1, limits.RESULTS))


class Asking(Learning):
    @namespace
    def insights(self) -> Insights:
        return Insights(self._workspace.ledger, self._search_insights)

    @operation("read")
    def ask(
        self,
        question: str,
        *,
        limit: int = 5,
        filters: Filters | None = None,
        effort: str = "normal",
        now: When | None = None,
        as_of: When | None = None,
        recent: Sequence[str] = (),
        sensitive: bool = False,
        strategy: Literal["expanding", "narrowing", "alternating"] = "expanding",
        attempts: int = loop.MOST_ATTEMPTS,
        top_k: int | None = None,
        radius: float | None = None,
        bypass: bool = True,
    ) -> Answer:
        """Answer a question from memory, with its sources, or say that the answer is not known.

        Without an LLM the answer is the best passages. `top_k` and `radius` (a cosine distance)
        bound the first attempt, and `strategy` moves them for the next.
        """
        with self._inquiry("ask", question) as inquiry:
            checks.text(question, "question", limits.QUERY_CHARS)
            checks.whole(limit, "limit", 1, _MOST_SOURCES)
            request = self._request(question, limit, filters, effort, now, as_of, recent, sensitive=sensitive)
            plan = answering.Plan(
                checks.choice(strategy, "strategy", loop.STRATEGIES),
                checks.whole(attempts, "attempts", 1, loop.MOST_ATTEMPTS),
                _bounds(top_k, radius),
                checks.flag(bypass, "bypass"),
                self._llm,
            )
            return answering.answer(self._workspace, inquiry, request, self._retrieve, self._patterns, plan)

    @operation("write")
    def extract(
        self,
        text: str | None = None,
        *,
        id: str | None = None,
        predicates: Sequence[str] = (),
        single_valued: Sequence[str] = (),
    ) -> Extraction:
        """Have the LLM read entities and facts from the memory `id`, or from `text`, which is stored first.

        `predicates` limits what it may state. Only those in `single_valued` replace earlier values.
        """
        if self._llm is None:
            raise InvalidInput(f"Extraction needs a language model. Pass llm=... to open, or set {LLM_VARIABLE}.")
        if (text is None) == (id is None):
            raise InvalidInput("Say what to read: give either text or id.")
        allowed = checks.names(predicates, "predicates", limits.RESULTS)
        single = checks.names(single_valued, "single_valued", limits.RESULTS)
        if text is not None:
            id = writing.add(self._workspace, MemoryEntry(checks.text(text, "text", extraction.MOST_CHARS))).id
        return extraction.extract(self._workspace, self._llm, self._cipher, checks.name(id, "id"), allowed, single)

    @cached_property
    def _patterns(self) -> Patterns:
        return Patterns(self._log)

    def _search_insights(self, query: str, limit: int) -> Found:
        with self._inquiry("search", query) as inquiry:
            request = self._request(query, limit)
            request.kinds, request.bridges = insights.KINDS, False
            return inquiry.run(request, lambda request: engine.search(self._workspace, request))


def _bounds(top_k: int | None, radius: float | None) -> Bounds | None:
    if top_k is None and radius is None:
        return None
    start = Bounds() if top_k is None else Bounds(checks.whole(top_k, "top_k", 1, limits.RESULTS))
    if radius is None:
        return start
    if isinstance(radius, bool) or not isinstance(radius, int | float) or not 0 < radius <= loop.WIDEST_RADIUS:
        raise InvalidInput(f"radius must be a cosine distance above 0 and up to 2, not {checks.shown(radius)}.")
    return start._replace(radius=float(radius))
