"""Following one question from its arrival to the log's queue. All of this is on the hot path."""

import time
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any, Self

from yoriai.inquiry import spikes
from yoriai.inquiry.learning import Lessons
from yoriai.inquiry.log.pending import Pending, new_id
from yoriai.inquiry.writer import Writer
from yoriai.ledger import memories
from yoriai.ledger.tenant import TenantState
from yoriai.model import clock, limits
from yoriai.model.errors import StorageError, YoriaiError
from yoriai.model.facts import Fact
from yoriai.model.filters import Condition, Filter
from yoriai.model.results import Found
from yoriai.recall.request import Request

_MOST_USED = 20
_ERROR_CHARS = 500


class Inquiry:
    """Spans one `search`, `context` or `ask`, from before its arguments are checked."""

    __slots__ = ("_lessons", "_started", "_writer", "record", "state")

    def __init__(self, writer: Writer, lessons: Lessons, kind: str, text: Any) -> None:
        self._writer, self._lessons = writer, lessons
        self._started, at = time.perf_counter(), clock.now()
        self.record = Pending(new_id(at), at, kind, text, TenantState(), {})

    def __enter__(self) -> Self:
        try:
            self.state = self.record.state = self._writer.ledger.state()
        except StorageError as error:
            self.__exit__(StorageError, error, None)
            raise
        return self

    def run(self, request: Request, retrieve: Callable[[Request], Found]) -> Found:
        self.prepare(request)
        found = retrieve(request)
        found.has_spike = spikes.fired(spikes.strongest(found))
        self.note(request, found)
        return found

    def prepare(self, request: Request) -> None:
        request.state = self.state
        if self._lessons.exist(self.state):
            request.advise = self._lessons.advise
        if options := _options(request):
            self.record.metadata["search"] = options

    def note(self, request: Request, found: Found) -> None:
        """Copy what the log needs, because the caller is free to change the results."""
        if not self._writer.settings.enabled:
            return
        record, hits = self.record, found.hits
        found.query_id = record.id
        record.outcome = "miss" if found.is_miss else "hit"
        record.confidence, record.hits, record.has_spike = float(found.confidence), len(hits), found.has_spike
        record.used = [(hit.id, (why := hit.why).similarity, why.coverage, why.bridge) for hit in hits[:_MOST_USED]]
        if request.vector is not None:
            record.vector = request.vector.tobytes()
        if self._writer.ledger.agent is not None:
            record.private = any(hit.private or hit.status != "active" for hit in hits) or self._restricted(found.facts)

    def _restricted(self, facts: Sequence[Fact]) -> bool:
        """A fact is hidden from other agents while a source of it awaits verification."""
        if not facts:
            return False
        sources = memories.readable_by(self._writer.ledger, "id", [id for fact in facts for id in fact.sources])
        return any(fact.private for fact in facts) or any(source.status != "active" for source in sources)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not self._writer.settings.enabled:
            return
        record = self.record
        record.seconds = time.perf_counter() - self._started
        if error is not None:
            record.outcome = "error"
            record.text = _storable(record.text if isinstance(record.text, str) else "", limits.QUERY_CHARS)
            record.metadata["error_state"] = describe(error)
        self._writer.put(record)


def describe(error: BaseException) -> str:
    """Another library's message might hold a secret, so only its type is kept."""
    name = type(error).__name__
    return _storable(f"{name}: {error}", _ERROR_CHARS) if isinstance(error, YoriaiError) else name


def _storable(text: str, most: int) -> str:
    return text[:most].encode(errors="replace").decode()


def _options(request: Request) -> dict[str, Any]:
    """The arguments that a replay must repeat."""
    options: dict[str, Any] = {}
    if request.filter:
        options["filters"] = _spelled(request.filter)
    if request.effort != "normal":
        options["effort"] = request.effort
    if request.now:
        options["now"] = request.now.isoformat()
    if request.as_of:
        options["as_of"] = request.as_of.isoformat()
    if request.archive:
        options["archive"] = True
    return options


def _spelled(part: Filter | Condition) -> dict[str, Any]:
    if isinstance(part, Condition):
        return {part.key: {part.operator: part.operand}}
    parts = list(map(_spelled, part.parts))
    joined = parts[0] if len(parts) == 1 else {"$and" if part.mode == "all" else "$or": parts}
    return {"$not": joined} if part.mode == "none" else joined
