"""Whether what a memory says still holds, going by the facts that cite it and by how conflicts were settled."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

from yoriai.graph import identity, links, names, timeline
from yoriai.graph.lens import Lens
from yoriai.ledger import memories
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


def judge(lens: Lens, ids: Collection[str], span: Span, linked: bool = True) -> dict[str, Standing]:
    """Judge memories by id. Those with nothing to report are left out.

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
    for fact in timeline.citing(lens, list(ids)):
        past = fact.past and lapsed(fact, Span.at(lens.now))
        instead = values(fact.subject_id, fact.predicate, span) if lapsed(fact, span) else []
        # A memory that also states what came next, or has been revised to say something else, is up to date.
        for id in set(fact.sources).difference(*(other.sources for other in instead)) if past or instead else ():
            if id in ids and not revised_away(lens, fact, id):
                standing = standings[id]
                standing.past |= past
                standing.instead += [other for other in instead if other.single]
                standing.replaced_by += [source for other in instead if other.single for source in other.sources]
    for link in links.touching(lens, list(ids)) if linked else ():
        if link.relation == "branch":
            for id, context in ((link.first, link.first_context), (link.second, link.second_context)):
                standings[id].branch = context or standings[id].branch
        elif link.first in ids and link.since <= lens.now:
            standings[link.first].past = True
            standings[link.first].replaced_by += [link.second] if link.since < span.end else []
    return standings


def revised_away(lens: Lens, fact: Fact, memory_id: str) -> int | None:
    """When the memory stopped naming the fact's object, if it once did."""
    versions = memories.versions(lens.view, [memory_id])
    if len(versions) < 2:
        return None
    spellings = identity.names_of(lens, identity.family(lens, fact.object_id)) if fact.object_id else [fact.object_text]
    dropped_at = None
    for version in reversed(versions):
        if any(names.occurs_in(spelling, version.content) for spelling in spellings):
            return dropped_at
        dropped_at = version.created_at
    return None


def _overlaps(fact: Fact, span: Span) -> bool:
    if fact.superseded_by and fact.start == fact.end:
        return False
    return (fact.start is None or clock.to_micros(fact.start) < span.end) and (
        fact.end is None or clock.to_micros(fact.end) > span.start
    )


def _same_object(fact: Fact, other: Fact) -> bool:
    return (fact.object_id, fact.object) == (other.object_id, other.object)
