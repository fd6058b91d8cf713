"""Whether what a memory says still holds, going by the facts that cite it and by how conflicts were settled."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from yoriai.graph import links, timeline
from yoriai.graph.lens import Lens
from yoriai.model import clock
from yoriai.model.facts import Fact
from yoriai.model.validity import Span

_VALUES_COMPARED = 20


@dataclass
class Standing:
    past: bool = False
    instead: list[Fact] = field(default_factory=list)
    """What holds, at the time asked about, in place of its facts."""
    replaced_by: list[str] = field(default_factory=list)
    """Ids of the memories that hold in its place."""
    branch: str | None = None


def judge(
    lens: Lens, revised_at: Mapping[str, datetime | None], span: Span, linked: bool = True
) -> dict[str, Standing]:
    """Judge memories, given by id with the time of their last revision. Those with nothing to report are left out.

    `past` is as of the lens's present, and the rest is for the span asked about.
    """

    @cache
    def values(subject: str, predicate: str, span: Span) -> list[Fact]:
        return timeline.holding(lens, span, _VALUES_COMPARED, subject=subject, predicate=predicate)

    def lapsed(fact: Fact, span: Span) -> bool:
        """The same value may have been stated again since."""
        if _overlaps(fact, span):
            return False
        return not any(_same_object(fact, other) for other in values(fact.subject_id, fact.predicate, span))

    standings: defaultdict[str, Standing] = defaultdict(Standing)
    for fact in timeline.citing(lens, list(revised_at)):
        past = fact.past and lapsed(fact, Span.at(lens.now))
        instead = values(fact.subject_id, fact.predicate, span) if lapsed(fact, span) else []
        for id in revised_at.keys() & fact.sources:
            revised = revised_at[id]
            # A memory that was revised after a fact ended, or that also states its successor, is up to date.
            if (revised and fact.past and fact.end and revised > max(fact.end, fact.recorded_at)) or any(
                id in other.sources for other in instead
            ):
                continue
            if past or instead:
                standing = standings[id]
                standing.past |= past
                standing.instead += [other for other in instead if other.single]
                standing.replaced_by += [source for other in instead if other.single for source in other.sources]
    for link in links.touching(lens, list(revised_at)) if linked else ():
        if link.relation == "branch":
            for id, context in ((link.first, link.first_context), (link.second, link.second_context)):
                standings[id].branch = context or standings[id].branch
        elif link.first in revised_at and link.since <= lens.now:
            standings[link.first].past = True
            standings[link.first].replaced_by += [link.second] if link.since < span.end else []
    return standings


def _overlaps(fact: Fact, span: Span) -> bool:
    if fact.superseded_by and fact.start == fact.end:
        return False
    return (fact.start is None or clock.to_micros(fact.start) < span.end) and (
        fact.end is None or clock.to_micros(fact.end) > span.start
    )


def _same_object(fact: Fact, other: Fact) -> bool:
    return (fact.object_id, fact.object) == (other.object_id, other.object)
