"""Finding the memories that can become one.

Memories are taken in the order written, and each joins the closest earlier leader or becomes a leader.
A summary takes its leader's place in that order, so a second pass meets the same leaders and finds nothing new.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import chain

import numpy as np
import orjson

from yoriai.index.arrays import Array, unit
from yoriai.ledger import citations, memories, vectors
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Space, View
from yoriai.lifecycle.consolidation import particulars, wording
from yoriai.lifecycle.consolidation.wording import Wording
from yoriai.model import clock

# Turns of a conversation are merged only when they restate each other. Notes need only be closely related.
_SAME_EVENT_COSINE = 0.9
_RELATED_NOTE_COSINE = 0.8
_SAME_EVENT_WITHIN = 3_600 * clock.SECOND
_FEWEST_TERMS_OF_AN_EVENT = 3  # "ok" answers something else each time
_MOST_SOURCES = 200
_CANDIDATES = 6
_COMMON_TERM = 128  # a term that this many leaders have no longer says which one to try
_MOST_LEADERS = 100_000
_PAGE = 1_000


@dataclass
class Group:
    leader: Record
    wording: Wording
    terms: set[str]
    originals: list[Record]
    summary: Record | None = None
    """The summary that already stands in for some of `originals`."""
    joined: list[Record] = field(default_factory=list)

    @property
    def hot(self) -> list[Record]:
        """The rows that the group's summary replaces."""
        return [self.summary or self.leader, *self.joined]


def is_event(record: Record) -> bool:
    return record.speaker is not None or record.session is not None or record.time is not None


def groups(view: View, records: Iterable[Record], longer_than: int) -> Iterator[Group]:
    """Groups of two or more, and single memories that are long. `records` come in the order written."""
    zone, space = view.state().zone, view.state().space
    shelves: defaultdict[int, list[int]] = defaultdict(list)
    has_long: set[int] = set()
    for record in records:
        if _may_merge(record):
            shelves[shelf := hash(_circumstances(record, zone))].append(record.seq)
            if len(record.content) > longer_than:
                has_long.add(shelf)
    for shelf, seqs in shelves.items():
        if len(seqs) > 1 or shelf in has_long:
            leaders = _Leaders(view, zone, space)
            for record, originals in _with_originals(view, seqs):
                leaders.place(record, originals)
                if len(leaders.groups) == _MOST_LEADERS:
                    yield from leaders.take_changed(longer_than)
            yield from leaders.take_changed(longer_than)


def _may_merge(record: Record) -> bool:
    """Not one that goes away by itself, nor one that someone derived or a summary that someone edited."""
    is_plain = record.version == 1 if record.kind == "summary" else not record.sources
    return is_plain and record.tier == "long_term" and record.status == "active" and record.ttl is None


def _circumstances(record: Record, zone: tzinfo) -> Hashable:
    """What must be equal, so that every filter that found a source finds the summary.

    Only the author and the time may differ: the index matches a summary by its sources' too.
    """
    metadata = orjson.dumps(orjson.loads(record.metadata), option=orjson.OPT_SORT_KEYS)
    said = record.speaker, record.session, record.title, record.source, record.confidence, metadata
    day = _day(record.happened_at, zone) if is_event(record) else None
    return *said, record.owner, day, record.time is None, record.expires_at and record.expires_at // clock.DAY


def _day(micros: int, zone: tzinfo) -> int:
    return clock.to_datetime(micros).astimezone(zone).toordinal()


def _with_originals(view: View, seqs: Sequence[int]) -> Iterator[tuple[Record, list[Record]]]:
    """Each row in the order given, with the memories that it stands for."""
    for start in range(0, len(seqs), _PAGE):
        rows = {record.seq: record for record in memories.readable_by(view, "seq", seqs[start : start + _PAGE])}
        cited = [id for record in rows.values() for id in record.source_ids]
        sources = {record.id: record for record in memories.readable_by(view, "id", cited) if record.kind == "memory"}
        # The graph tells a search when these stop holding, and could not tell it of a summary.
        spared = citations.in_graph(view, [record.id for record in rows.values()])
        for record in filter(None, map(rows.get, seqs[start : start + _PAGE])):
            originals = [sources[id] for id in record.source_ids if id in sources] if record.sources else [record]
            if originals and record.id not in spared:
                yield record, originals


class _Leaders:
    def __init__(self, view: View, zone: tzinfo, space: Space | None) -> None:
        self._view, self._zone, self._space = view, zone, space
        self.groups: list[Group] = []
        self._by_term: defaultdict[Hashable, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._by_terms: dict[Hashable, int] = {}

    def place(self, record: Record, originals: list[Record]) -> None:
        leader = originals[0]
        own = Wording(leader.content)
        day = _day(leader.happened_at, self._zone) if particulars.depend_on_the_day(own.particulars) else None
        kind = (own.particulars, day, _circumstances(leader, self._zone))
        by_term = self._by_term[kind]
        if record is leader and (not is_event(record) or len(own.key_terms) >= _FEWEST_TERMS_OF_AN_EVENT):
            for group in self._candidates(own, by_term, self._by_terms.get((kind, own.key_terms))):
                if self._accepts(group, record, own):
                    group.originals.append(record)
                    group.joined.append(record)
                    group.terms |= own.key_terms
                    return
        terms = set(own.key_terms).union(*(Wording(other.content).key_terms for other in originals[1:]))
        self._by_terms[kind, own.key_terms] = len(self.groups)
        for term in own.key_terms:
            by_term[term].append(len(self.groups))
        self.groups.append(Group(leader, own, terms, originals, None if record is leader else record))

    def take_changed(self, longer_than: int) -> Iterator[Group]:
        taken, self.groups = self.groups, []
        self._by_term.clear()
        self._by_terms.clear()
        return (one for one in taken if one.joined or (not one.summary and len(one.leader.content) > longer_than))

    def _candidates(self, own: Wording, by_term: dict[str, list[int]], twin: int | None) -> list[Group]:
        postings = (by_term.get(term, ()) for term in own.key_terms)
        votes = Counter(chain.from_iterable(some for some in postings if len(some) <= _COMMON_TERM))
        if twin is not None:
            votes[twin] = len(own.key_terms) + 1
        # Ties go to the earliest, because the order of a set of texts differs from one process to the next.
        best = sorted(sorted(votes), key=votes.__getitem__, reverse=True)[:_CANDIDATES]
        found = [self.groups[number] for number in best]
        return sorted(found, key=lambda group: -wording.overlap(own.key_terms, group.wording.key_terms))

    def _accepts(self, group: Group, record: Record, own: Wording) -> bool:
        if is_event(record) and abs(record.happened_at - group.leader.happened_at) > _SAME_EVENT_WITHIN:
            return False
        # A summary that gathers too many words is about nothing in particular.
        grown = len(group.terms) + len(own.key_terms - group.terms)
        if len(group.originals) >= _MOST_SOURCES or grown > 2 * len(group.wording.key_terms) + 16:
            return False
        least = _SAME_EVENT_COSINE if is_event(record) else _RELATED_NOTE_COSINE
        return wording.are_alike(group.wording, own, lambda: self._cosine(group.leader, record), least)

    def _cosine(self, first: Record, second: Record) -> float | None:
        if self._space is None:
            return None
        number, dimensions = self._space.number, self._space.dimensions
        data = vectors.of(self._view, number, [first.seq, second.seq]).values()
        means: list[Array] = [unit(np.frombuffer(raw, "<f4").reshape(-1, dimensions).sum(axis=0)) for raw in data]
        return float(means[0] @ means[1]) if len(means) == 2 else None
