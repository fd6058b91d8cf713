"""Listing what cannot both be right, and settling it as the caller decides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import product

from yoriai.graph import amending, contradictions, links, standing, timeline
from yoriai.graph.lens import Lens, Pen, believed
from yoriai.ledger import memories, query_use
from yoriai.ledger.records import Record
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.model.facts import Fact
from yoriai.model.graph import Disagreement, Resolution
from yoriai.model.validity import FOREVER, Bound, Span

# A later value simply follows an open one. It is a dispute when both claim the same time outright.
_CLASHES = f"""SELECT f.id, next.id FROM {timeline.WITH_NEXT}
    WHERE f.tenant = :tenant AND f.single = 1 AND {believed("f")} AND next.context = f.context
        AND (next.valid_from = f.valid_from OR (next.valid_from < f.valid_until AND f.valid_until < {FOREVER}))
        AND NOT (coalesce(next.object, '') = coalesce(f.object, '') AND next.value = f.value)"""


def find(lens: Lens, limit: int) -> list[Disagreement]:
    """Pairs that queries retrieve together come first, since those are misleading someone. Then the newest."""
    between_facts = list(_between_facts(lens))
    covered = {frozenset(pair) for one in between_facts for pair in _source_pairs(one)}
    found = between_facts + [one for one in _between_memories(lens) if {one.first, one.second} not in covered]
    together = query_use.together(lens.view, [pair for one in found for pair in _source_pairs(one)])
    for one in found:
        one.retrieved_together = max((together.get(pair, 0) for pair in _source_pairs(one)), default=0)
    return sorted(found, key=lambda one: (one.retrieved_together, _arose_at(one), one.first), reverse=True)[:limit]


def supersede(pen: Pen, old: str, new: str) -> Resolution:
    if pair := _memories(pen, old, new):
        return Resolution(old, new, "supersedes", "added" if links.join(pen, *pair, "supersedes") else "unchanged")
    if timeline.versions(pen, old)[-1].retired_at:
        return Resolution(old, timeline.one(pen, new).id, "supersedes", "unchanged")
    loser, winner = _rivals(pen, old, new)
    said, kept = timeline.statements_of(pen, old)[0], timeline.statements_of(pen, new)[0]
    if said.valid_from < kept.valid_from:
        outcome = amending.end(pen, old, Bound(kept.from_text, kept.valid_from, kept.valid_from)).outcome
    else:
        outcome = amending.retract(pen, old).outcome
        _link_sources(pen, loser, winner, "overrules")
    return Resolution(old, new, "supersedes", "unchanged" if outcome == "unchanged" else "added")


def branch(pen: Pen, first: str, second: str, contexts: Sequence[str]) -> Resolution:
    if pair := _memories(pen, first, second):
        changed = links.join(pen, *pair, "branch", contexts)
    else:
        if not contexts:
            raise InvalidInput('Two values of one fact need a context each, such as contexts=["work", "home"].')
        rivals = _rivals(pen, first, second)
        _rivals(pen, second, first)
        corrected = [amending.correct(pen, id, context=own) for id, own in zip((first, second), contexts, strict=True)]
        changed = any(fact.outcome != "unchanged" for fact in corrected)
        _link_sources(pen, *rivals, "branch", contexts)
    return Resolution(first, second, "branch", "added" if changed else "unchanged")


def _between_facts(lens: Lens) -> Iterator[Disagreement]:
    seen = set()
    for ids in lens.rows(_CLASHES):
        first, second = facts = [_as_claimed(lens, id) for id in ids]
        if (pair := frozenset((first.id, second.id))) not in seen:
            seen.add(pair)
            sources = memories.readable_by(lens.view, "id", first.sources + second.sources)
            when = f"from {second.valid_from}" if second.valid_from else "from the start"
            reason = f"{first.subject} {first.predicate} {first.object_text} or {second.object_text}, {when}."
            yield Disagreement("fact", first.id, second.id, reason, facts, [source.entry() for source in sources])


def _as_claimed(lens: Lens, id: str) -> Fact:
    """With the end that it states, not the one that its rival imposes. Nobody asked for a sensitive value."""
    stated, fact = timeline.versions(lens, id)[-1], timeline.one(lens, id)
    if fact.sensitive:
        fact.object = "[sensitive]"
    return replace(fact, valid_until=stated.valid_until, end=stated.end, past=stated.past)


def _between_memories(lens: Lens) -> Iterator[Disagreement]:
    every_link = links.every(lens)
    settled = {frozenset(link[:2]) for link in every_link}
    replaced = {link.first for link in every_link if link.relation != "branch"}
    current = (record for record in memories.scan(lens.view) if record.id not in replaced)
    found = {frozenset(one[1:3]): one for one in contradictions.find(current)}
    ids = list({id for pair in found.keys() - settled for id in pair})
    entries = {record.id: record.entry() for record in memories.readable_by(lens.view, "id", ids)}
    standings = standing.judge(lens, set(ids), Span.at(lens.now), linked=False)
    open_ids = entries.keys() - {id for id, own in standings.items() if own.past}
    for pair, one in found.items():
        if pair not in settled and pair <= open_ids:
            yield Disagreement(*one, memories=[entries[one.earlier], entries[one.later]])


def _arose_at(one: Disagreement) -> datetime:
    return max([fact.recorded_at for fact in one.facts] or filter(None, (entry.created_at for entry in one.memories)))


def _source_pairs(one: Disagreement) -> list[tuple[str, str]]:
    return list(product(one.facts[0].sources, one.facts[1].sources)) if one.facts else [(one.first, one.second)]


def _memories(lens: Lens, first: str, second: str) -> tuple[Record, Record] | None:
    """The two memories, or None if the ids are not memories' at all."""
    if first == second:
        raise InvalidInput("A conflict has two sides. Give two different ids.")
    found = {record.id: record for record in memories.readable_by(lens.view, "id", [first, second])}
    if len(found) == 1:
        missing = second if first in found else first
        raise NotFound(f"There is no memory {missing!r}. Give two memories' ids, or two facts'.")
    return (found[first], found[second]) if found else None


def _rivals(pen: Pen, changed: str, cause: str) -> tuple[Fact, Fact]:
    first, second = timeline.one(pen, changed), timeline.one(pen, cause)
    if first.id == second.id or (first.subject_id, first.predicate) != (second.subject_id, second.predicate):
        raise InvalidInput("These are not two values of one subject and predicate.")
    if _is_shared(pen, changed) and not _is_shared(pen, cause):
        raise InvalidInput(
            f"Fact {cause!r} is restricted, so it cannot change {changed!r}, which every agent sees. "
            "Correct or retract one of them instead."
        )
    return first, second


def _is_shared(lens: Lens, id: str) -> bool:
    return bool(timeline.by_id(lens.public(), [said.id for said in timeline.statements_of(lens, id)]))


def _link_sources(pen: Pen, first: Fact, second: Fact, relation: str, contexts: Sequence[str] = ()) -> None:
    own, others = (
        memories.readable_by(pen.view, "id", sorted(set(one.sources) - set(other.sources)))
        for one, other in ((first, second), (second, first))
    )
    for source, other_source in product(own, others[-1:]):
        links.join(pen, source, other_source, relation, contexts)
