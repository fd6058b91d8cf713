"""The adaptive loop: searching again with other bounds, until there is reason to stop."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from typing import NamedTuple

from yoriai.inquiry import forgetting, spikes
from yoriai.inquiry.bypass import Gate
from yoriai.inquiry.log.reader import QueryLog
from yoriai.inquiry.similarity import Question, Questions
from yoriai.ledger.tenant import TenantState
from yoriai.model import limits
from yoriai.model.answers import Attempt, Spike
from yoriai.model.forking import held_off
from yoriai.model.results import Found
from yoriai.recall.request import Request

STRATEGIES = ("expanding", "narrowing", "alternating")
MOST_ATTEMPTS = 5
WIDEST_RADIUS = 2.0
CONFIDENT = 0.7

_TOP_K_STEP = 2.0
_RADIUS_STEP = 1.2
_PATTERNS = 1_000
_ALIKE = 0.75


class Bounds(NamedTuple):
    top_k: int = 48
    """How many candidates keywords and vectors each propose."""
    radius: float = 1.0
    """The greatest cosine distance from the question that a hit may have."""

    def widened(self, steps: int) -> "Bounds":
        top_k = min(max(round(self.top_k * _TOP_K_STEP**steps), 1), limits.RESULTS)
        return Bounds(top_k, round(min(self.radius * _RADIUS_STEP**steps, WIDEST_RADIUS), 3))


@dataclass(slots=True)
class Outcome:
    found: Found = field(default_factory=Found)
    spike: Spike | None = None
    attempts: list[Attempt] = field(default_factory=list)
    chosen: int = 0
    """The place in `attempts` of the one that gave `found`."""
    stopped: str = "attempts"
    """Why the loop ended: "bypass", "spike", "confident", "converged" or "attempts"."""


def schedule(start: Bounds, strategy: str) -> Iterator[Bounds]:
    for number in count():
        swing = (number + 1) // 2 * (1 if number % 2 else -1)
        yield start.widened({"expanding": number, "narrowing": -number, "alternating": swing}[strategy])


def run(request: Request, retrieve: Callable[[Request], Found], tries: Iterator[Bounds], may_bypass: bool) -> Outcome:
    outcome, previous, limit = Outcome(), None, request.limit
    for number, bounds in enumerate(tries):
        started = time.perf_counter()
        request.pool, request.min_similarity, request.limit = bounds.top_k, 1 - bounds.radius, min(limit, bounds.top_k)
        found, gate = _search(request, retrieve, may_bypass)
        spike = spikes.strongest(found)
        found.has_spike = spikes.fired(spike)
        scores = round(found.confidence, 3), round(spike.score if spike else 0.0, 3)
        outcome.attempts.append(Attempt(*bounds, len(found), *scores, round(time.perf_counter() - started, 6)))

        # Leaving rivals out raises confidence without finding anything, so it must not come with fewer hits.
        is_surer = found.confidence > outcome.found.confidence and len(found) >= len(outcome.found)
        if not number or found.has_spike or gate.bypassed or is_surer:
            outcome.found, outcome.spike, outcome.chosen = found, spike, number
        ids = {hit.id for hit in found}
        reasons = {
            "bypass": gate.bypassed,
            "spike": found.has_spike,
            "confident": found.confidence >= CONFIDENT,
            "converged": ids == previous and not gate.leader_is_too_far,
        }
        if stopped := next((reason for reason, holds in reasons.items() if holds), None):
            outcome.stopped = stopped
            break
        # Once an attempt with a leader has left doubt, no one memory clearly answers.
        previous, may_bypass = ids, may_bypass and gate.leader_is_too_far
    return outcome


def _search(request: Request, retrieve: Callable[[Request], Found], may_bypass: bool) -> tuple[Found, Gate]:
    request.worth_bridging = gate = Gate(may_bypass, request.min_similarity or 0.0)
    found = retrieve(request)
    if gate.leader_is_too_far or not (found.hits or found.facts_answer):
        found.confidence, found.is_miss = 0.0, True
    if gate.bypassed and found.confidence < CONFIDENT:
        return _search(request, retrieve, may_bypass=False)
    return found, gate


class Patterns:
    """The bounds that worked for past questions, where the first ones tried did not."""

    def __init__(self, log: QueryLog) -> None:
        self._log = log
        self._lock = threading.Lock()
        self._state: TenantState | None = None
        self._questions = Questions[Bounds](None)

    def start_for(self, text: str, state: TenantState) -> Bounds | None:
        with held_off(), self._lock:
            known, ledger = self._state, self._log.workspace.ledger
            if (
                known is None
                or known.epoch != state.epoch
                or len(self._questions.items) > 2 * _PATTERNS
                or (self._questions.items and forgetting.erased_since(ledger, known, state))
            ):
                self._load()
            self._state = state
            nearest = self._questions.nearest(Question(text), 1, _ALIKE) if self._questions.items else []
        return nearest[0][0] if nearest else None

    def note(self, text: str, bounds: Bounds) -> None:
        with held_off(), self._lock:
            self._questions.add(Question(text), bounds)

    def _load(self) -> None:
        log, self._questions = self._log, Questions[Bounds](None)
        for record in reversed(log.records(list(islice(log.rows("attempts > 1"), _PATTERNS)))):
            if worked := (record.metadata.get("adaptive_loop") or {}).get("worked"):
                self._questions.add(Question(record.text), Bounds(*worked))
