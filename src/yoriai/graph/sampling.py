"""Reading an entity's facts with bounded work, however many it has."""

from collections.abc import Callable, Sequence
from functools import partial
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


def sample(lens: Lens, span: Span, side: str, entity: str, among: Sequence[str], limit: int, /, **equal: Any) -> Sample:
    """The latest facts with the entity on that side, of any predicate or of those in `among`."""
    if timeline.has_few(lens, side, entity):
        only = among[0] if len(among) == 1 else None
        facts = timeline.holding(lens, span, predicate=only, **{side: entity}, **equal)
        facts = [fact for fact in facts if not among or fact.predicate in among]
        return Sample(facts[-limit:], len(facts) > limit)
    most = limit + _ENDED_TOLERATED // 10
    predicates = among or timeline.predicates(lens, side, entity, most)
    found = share_out([partial(_latest, lens, span, side, entity, name, equal) for name in predicates], limit)
    return Sample(found.facts, found.truncated or len(predicates) == most)


def share_out(takers: Sequence[Taker], limit: int, known: Sequence[Fact] = ()) -> Sample:
    """Each gets an equal share, so that a hub crowds nothing out. What is left goes to those that had more.

    `known` facts are left out, and do not count.
    """
    facts = {fact.id: fact for fact in known}
    limit += len(facts)
    waiting = list(takers)
    for sharing in (True, False):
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


def _latest(
    lens: Lens, span: Span, side: str, entity: str, predicate: str, equal: dict[str, Any], limit: int
) -> Sample:
    # Statements that have ended are read too, so there must be a point to stop looking.
    cut = lens.rows(
        f"""SELECT valid_from, stated_at FROM facts f
        WHERE tenant = :tenant AND {side} = :{side} AND predicate = :predicate AND valid_from < :end
            {f"AND {timeline.SINCE_LAST_SET}" if side == "subject" else ""}
        ORDER BY valid_from DESC, stated_at DESC LIMIT 1 OFFSET :most""",
        **{side: entity},
        predicate=predicate,
        start=span.start,
        end=span.end,
        most=_ENDED_TOLERATED + 4 * limit,
    )
    after = {"after": cut[0][0], "after_stated": cut[0][1]} if cut else {}
    facts = timeline.holding(lens, span, limit + 1, predicate=predicate, **{side: entity}, **equal, **after)
    return Sample(facts[-limit:], len(facts) > limit or bool(cut))
