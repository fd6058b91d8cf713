"""Reading an entity's facts with bounded work, however many it has."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from yoriai.graph import timeline
from yoriai.graph.lens import Lens
from yoriai.model.facts import Fact
from yoriai.model.validity import Span

_ENDED_TOLERATED = 1_000


class Sample(NamedTuple):
    facts: list[Fact]
    truncated: bool


Taker = Callable[[int], Sample]
"""Gives up to that many facts."""


class Sampler:
    """The latest facts with an entity on one side, of any predicate or of those in `among`."""

    def __init__(
        self, lens: Lens, span: Span, side: str, entity: str, among: Sequence[str] = (), /, **only: Any
    ) -> None:
        self._lens = lens
        self._span = span
        self._side = side
        self._entity = entity
        self._among = among
        self._only = {side: entity, **only}

    def __call__(self, limit: int) -> Sample:
        if self._few is not None:
            return Sample(self._few[-limit:], len(self._few) > limit)
        most = limit + _ENDED_TOLERATED // 10
        predicates = self._among or timeline.predicates(self._lens, self._side, self._entity, most)
        found = share_out([partial(self._latest, name) for name in predicates], limit)
        return Sample(found.facts, found.truncated or (not self._among and len(predicates) == most))

    @cached_property
    def _few(self) -> list[Fact] | None:
        """All of them, unless there are too many to read at once."""
        sole = self._among[0] if len(self._among) == 1 else None
        if not timeline.has_few(self._lens, self._side, self._entity):
            return None
        facts = timeline.holding(self._lens, self._span, predicate=sole, **self._only)
        return [fact for fact in facts if not self._among or fact.predicate in self._among]

    def _latest(self, predicate: str, limit: int) -> Sample:
        span, side = self._span, self._side
        # Statements that have ended are read too, so there must be a point to stop looking.
        cut = self._lens.rows(
            f"""SELECT valid_from, stated_at FROM facts f
            WHERE tenant = :tenant AND {side} = :{side} AND predicate = :predicate AND valid_from < :end
                {f"AND {timeline.SINCE_LAST_SET}" if side == "subject" else ""}
            ORDER BY valid_from DESC, stated_at DESC LIMIT 1 OFFSET :most""",
            **self._only,
            predicate=predicate,
            start=span.start,
            end=span.end,
            most=_ENDED_TOLERATED + 4 * limit,
        )
        after = {"after": cut[0][0], "after_stated": cut[0][1]} if cut else {}
        facts = timeline.holding(self._lens, span, limit + 1, predicate=predicate, **self._only, **after)
        return Sample(facts[-limit:], len(facts) > limit or bool(cut))


def share_out(takers: Sequence[Taker], limit: int, known: Sequence[Fact] = ()) -> Sample:
    """Each gets an equal share, so that a hub crowds nothing out. What is left goes to those that had more.

    `known` facts are left out, and do not count.
    """
    facts = {fact.id: fact for fact in known}
    limit += len(facts)
    waiting = list(takers)
    for sharing in (True, False) if len(takers) > 1 else (False,):
        turn, waiting = waiting, []
        for position, taker in enumerate(turn):
            room = limit - len(facts)
            if room <= 0:
                waiting += turn[position:]
                break
            taken = taker(max(room // (len(turn) - position), 1) if sharing else limit)
            new = [fact for fact in taken.facts if fact.id not in facts]
            facts |= {fact.id: fact for fact in new[-room:]}
            if taken.truncated or len(new) > room:
                waiting.append(taker)
    return Sample(list(facts.values())[len(known) :], bool(waiting))
