"""Facts that still hold on paper, though what they rest on has moved on. Consolidation closes them."""

from collections.abc import Sequence
from typing import NamedTuple

from yoriai.graph import amending, links, standing, timeline
from yoriai.graph.lens import Lens, Pen
from yoriai.model import clock, validity
from yoriai.model.facts import Fact

_REVISED_SOURCES = """SELECT DISTINCT memory FROM fact_sources s WHERE tenant = :tenant
    AND EXISTS (SELECT 1 FROM memories WHERE tenant = s.tenant AND id = s.memory AND version > 1)"""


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
    superseded = {link.first: link.since for link in links.every(lens.public()) if link.relation == "supersedes"}
    suspects = {*superseded, *(id for (id,) in lens.rows(_REVISED_SOURCES))}
    found = {}
    for cited in timeline.citing(lens, sorted(suspects)):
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
    return list(found.values())


def close(pen: Pen, outdated: Sequence[Outdated]) -> list[Fact]:
    """Find them in the same transaction, so that they are still outdated."""
    return [amending.end(pen, one.fact.id, validity.instant(one.at, pen.zone)) for one in outdated]


def reopen(pen: Pen, ids: Sequence[str]) -> list[Fact]:
    """Undo `close`. Facts that have been retracted or erased since are passed over."""
    return [amending.correct(pen, fact.id, valid_until=validity.OPEN) for fact in timeline.by_id(pen, ids)]
