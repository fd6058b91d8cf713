"""Turning feedback on past questions into nudges for a similar new one."""

import threading
from collections import defaultdict
from collections.abc import Mapping

from yoriai.inquiry import feedback, forgetting
from yoriai.inquiry.log.reader import LogRow, QueryLog
from yoriai.inquiry.similarity import Question, Questions, questions_of
from yoriai.ledger import query_use
from yoriai.ledger.tenant import TenantState
from yoriai.model.forking import held_off
from yoriai.recall.request import Request

REMEMBERED = 5_000
"""How many of the latest rated questions are learned from."""

_NEIGHBOURS = 12
_LEAST_ALIKE = 0.35
# How fast a lesson fades as questions differ. Memories that were useful together mark out a topic, and carry further.
_FADING_ALONE, _FADING_TOGETHER = 1.5, 0.6
# "Not useful" is about one question, and says little of the next, so it needs a much closer match.
_LOWER_FROM = 0.8
_TASK_ALONE = 0.2
_CREDITED_FOR_TASK = 3


class Lessons:
    """One handle's copy of the feedback, kept level with the ledger."""

    def __init__(self, log: QueryLog) -> None:
        self._log = log
        self._lock = threading.Lock()
        self._restart(TenantState())

    def exist(self, state: TenantState) -> bool:
        """Reads the ledger only if the tenant has been written to since the last call."""
        if state.clock != self._state.clock:
            with held_off(), self._lock:
                self._catch_up(state)
        return bool(self._verdicts)

    def advise(self, request: Request, leaving_out: str | None = None) -> Mapping[str, float]:
        raised: defaultdict[str, float] = defaultdict(float)
        lowered: defaultdict[str, float] = defaultdict(float)
        with held_off(), self._lock:
            for id, alike in self._questions.nearest(Question(request.text, request.vector), _NEIGHBOURS, _LEAST_ALIKE):
                alike, verdicts = min(alike, 1), {} if id == leaving_out else self._verdicts[id]
                together = sum(verdict == 1 for verdict in verdicts.values()) > 1
                up = ((alike - _LEAST_ALIKE) / (1 - _LEAST_ALIKE)) ** (_FADING_TOGETHER if together else _FADING_ALONE)
                down = max(alike - _LOWER_FROM, 0) / (1 - _LOWER_FROM)
                for memory, verdict in verdicts.items():
                    # Each vote closes part of the remaining gap, so that no number of them exceeds 1.
                    if verdict > 0:
                        raised[memory] += (1 - raised[memory]) * verdict * up
                    elif down:
                        lowered[memory] += (1 - lowered[memory]) * -verdict * down
        return {memory: raised[memory] - lowered[memory] for memory in {*raised, *lowered}}

    def _restart(self, state: TenantState) -> None:
        self._state = state._replace(clock=0)
        self._questions = Questions[str](state.space)
        self._verdicts: dict[str, dict[str, float]] = {}
        self._rated_until = 0

    def _catch_up(self, state: TenantState) -> None:
        log, known = self._log, self._state
        if (
            (state.epoch, state.space_json) != (known.epoch, known.space_json)
            or len(self._verdicts) > 2 * REMEMBERED
            or (self._verdicts and forgetting.erased_since(log.workspace.ledger, known, state))
        ):
            self._restart(state)
        if rows := log.rated(self._rated_until, REMEMBERED):
            ratings = feedback.ratings_of(log.workspace.ledger, [row.id for row in rows])
            for row, question in questions_of(log, reversed(rows), state.space):
                if row.id not in self._verdicts:
                    self._questions.add(question, row.id)
                self._verdicts[row.id] = _verdicts(row, ratings[row.id])
            self._rated_until = rows[0].rated_at or 0
        self._state = state


def _verdicts(row: LogRow, ratings: Mapping[str, bool]) -> dict[str, float]:
    if ratings or row.success is None:
        return {id: 1.0 if useful else -1.0 for id, useful in ratings.items()}
    credited = query_use.linked_ids(row.edges)[:_CREDITED_FOR_TASK]
    return dict.fromkeys(credited, _TASK_ALONE if row.success else -_TASK_ALONE)
