"""The query log, feedback, and measuring what helps."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from yoriai.api.inquiry.experiments import Experiments
from yoriai.api.inquiry.queries import Queries
from yoriai.api.memories.searching import Searching
from yoriai.api.operations import namespace, operation
from yoriai.inquiry import feedback
from yoriai.inquiry.replay import Rerun, compare
from yoriai.model import checks, limits
from yoriai.model.analytics import Replay
from yoriai.model.errors import InvalidInput
from yoriai.model.queries import QueryRecord, Rated
from yoriai.recall import retrievers

_REPLAY_SETTINGS = ("limit", "effort", "filters", "learning", "bridges", "only", "retriever")


class Learning(Searching):
    @namespace
    def queries(self) -> Queries:
        return Queries(self._log)

    @namespace
    def experiments(self) -> Experiments:
        return Experiments(self._workspace.ledger)

    @operation("write")
    def feedback(
        self, query_id: str, *, useful: Sequence[str] = (), not_useful: Sequence[str] = (), success: bool | None = None
    ) -> Rated:
        """Say which memories helped with a query, and whether its task succeeded.

        Similar questions then rank those memories higher or lower. A useful one need not have been a hit.
        """
        if query_id is None and not self._log.writer.settings.enabled:
            raise InvalidInput("Feedback needs the query log, and query_storage.enabled is off for this handle.")
        ratings = dict.fromkeys(checks.names(useful, "useful", limits.RESULTS), True)
        for id in checks.names(not_useful, "not_useful", limits.RESULTS):
            if ratings.setdefault(id, False):
                raise InvalidInput(f"{id!r} is in both useful and not_useful.")
        if success is not None:
            checks.flag(success, "success")
        elif not ratings:
            raise InvalidInput("Feedback needs useful, not_useful or success.")
        return feedback.record(self._log, checks.name(query_id, "query_id"), ratings, success)

    @operation("read")
    def replay(
        self, settings: dict[str, Any] | None = None, *, baseline: dict[str, Any] | None = None, most: int = 1_000
    ) -> Replay:
        """Rerun the latest rated questions under `baseline` and under `settings`, and report the change.

        Each can set limit, effort, filters, learning, bridges, only, and from Python a retriever. A
        question never learns from its own feedback, and nothing is logged.
        """
        self._lessons.exist(self._workspace.ledger.state())
        before, after = self._rerunner(baseline, "baseline"), self._rerunner(settings, "settings")
        return compare(self._log, before, after, checks.whole(most, "most", 1, 10_000))

    def _rerunner(self, settings: object, name: str) -> Rerun:
        if not isinstance(settings, dict | None):
            raise InvalidInput(f'{name} must be a dict, such as {{"effort": "deep"}}.')
        arguments = dict(settings or {})
        checks.known_keys(arguments, _REPLAY_SETTINGS, "replay setting")
        learning = checks.flag(arguments.pop("learning", True), "learning")
        bridges = checks.flag(arguments.pop("bridges", True), "bridges")
        if (only := arguments.pop("only", None)) is not None:
            checks.choice(only, "only", ("keywords", "meaning"))
        if (retriever := arguments.pop("retriever", None)) is not None:
            retrievers.check(retriever)

        def rerun(record: QueryRecord) -> list[str]:
            logged = {} if record.kind == "saved" else record.metadata.get("search", {})
            request = self._request(record.text, **{"now": record.timestamp, **logged, **arguments})
            request.bridges, request.only = bridges, only
            request.advise = partial(self._lessons.advise, leaving_out=record.id) if learning else None
            search = retrievers.Search(self._workspace, request)
            return [hit.id for hit in (retrievers.run(retriever, search) if retriever else self._retrieve(request))]

        return rerun
