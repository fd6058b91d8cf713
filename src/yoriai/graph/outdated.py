"""Facts that still hold on paper, though what they rest on has moved on. Consolidation closes them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from yoriai.graph import amending, links, standing, timeline
from yoriai.graph.lens import Lens, Pen
from yoriai.model import clock, validity
from yoriai.model.facts import Fact
from yoriai.model.validity import Span

_REVISED_SOURCES = """SELECT DISTINCT memory FROM fact_sources s WHERE tenant = :tenant
    AND EXISTS (SELECT 1 FROM memories WHERE tenant = s.tenant AND id = s.memory AND version > 1)"""
_MOVED_ON = """SELECT id FROM memories m WHERE tenant = :tenant
    AND (version > 1 OR EXISTS (SELECT 1 FROM memory_links WHERE tenant = m.tenant AND first = m.id)) AND id IN ({})"""


class Outdated(NamedTuple):
    fact: Fact
    at: int
    """When its last source stopped saying so."""
    reason: str


def find(lens: Lens) -> list[Outdated]:
    """Open facts whose every source was superseded, or was revised and no longer names the object.

    A fact that a later `set` replaced needs no closing: its end follows that value's start.
    """
    # What only one agent can see must not end a fact for the others.
    superseded = _superseded_at(links.every(lens.public()))
    suspects = {*superseded, *(id for (id,) in lens.rows(_REVISED_SOURCES))}
    return list(_among(lens, timeline.citing(lens, sorted(suspects)), superseded).values())


def as_if_closed(lens: Lens, facts: Sequence[Fact], span: Span) -> list[Fact]:
    """These facts as a consolidation would leave them, less those that then do not hold in the span."""
    cited = list({id for fact in facts if not fact.end for id in fact.sources})
    moved_on = {id for (id,) in lens.rows_in(_MOVED_ON, cited)}
    if not moved_on:
        return list(facts)
    suspects = [fact for fact in facts if moved_on.issuperset(fact.sources) and fact.sources]
    closed: dict[str, Fact | None] = {}
    for id, (fact, at, _) in _among(lens, suspects, _superseded_at(links.touching(lens.public(), cited))).items():
        if at <= lens.now:
            until = validity.instant(at, lens.zone).text
            ended = replace(fact, valid_until=until, end=clock.to_datetime(at), past=True)
            closed[id] = ended if at > span.start else None
    return list(filter(None, (closed.get(fact.id, fact) for fact in facts)))


def _superseded_at(some: Iterable[links.Link]) -> dict[str, int]:
    return {link.first: link.since for link in some if link.relation == "supersedes"}


def _among(lens: Lens, facts: Iterable[Fact], superseded: Mapping[str, int]) -> dict[str, Outdated]:
    found = {}
    for cited in facts:
        if cited.end or not (cited.start is None or clock.to_micros(cited.start) <= lens.now):
            continue
        statements = timeline.statements_of(lens, cited.id)
        if all(said.sources for said in statements):
            fact = timeline.one(lens, cited.id)
            ends = [superseded.get(id) or standing.revised_away(lens, fact, id) for id in fact.sources]
            if all(ends):
                at = max(*filter(None, ends), statements[0].valid_from + 1)
                how = "superseded" if superseded.keys() & fact.sources else "revised"
                found[fact.id] = Outdated(fact, at, f"its source was {how}")
    return found


def close(pen: Pen, outdated: Sequence[Outdated]) -> list[Fact]:
    """Find them in the same transaction, so that they are still outdated."""
    return [amending.end(pen, one.fact.id, validity.instant(one.at, pen.zone)) for one in outdated]


def reopen(pen: Pen, ids: Sequence[str]) -> list[Fact]:
    """Undo `close`. Facts that have been retracted or erased since are passed over."""
    return [amending.correct(pen, fact.id, valid_until=validity.OPEN) for fact in timeline.by_id(pen, ids)]
