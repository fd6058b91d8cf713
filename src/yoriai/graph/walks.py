"""Neighbours and paths. An edge is a fact whose object is an entity."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from yoriai.graph import sampling
from yoriai.graph.lens import Lens
from yoriai.model.errors import InvalidInput
from yoriai.model.facts import Fact
from yoriai.model.graph import Neighbour, Neighbourhood, Path, Paths
from yoriai.model.validity import Span

DIRECTIONS = {"both": ("subject", "object"), "out": ("subject",), "in": ("object",)}
MOST_STEPS = 8

_FACTS_A_STEP = 1_000
_PATHS_TRIED = 50_000


@dataclass
class Walk:
    """Breadth first from one entity."""

    lens: Lens
    span: Span
    start: str
    predicates: Sequence[str]
    sides: Sequence[str]
    facts: list[Fact] = field(default_factory=list)
    steps: int = 0
    whole_steps: int = 0
    """Those taken before anything had to be left out."""
    truncated: bool = False

    def __post_init__(self) -> None:
        self.distances = {self.start: 0}
        self.frontier = [self.start]

    def step(self, limit: int) -> None:
        sampler = partial(sampling.Sampler, self.lens, self.span, edges=True)
        takers = [sampler(side, entity, self.predicates) for entity in self.frontier for side in self.sides]
        found = sampling.share_out(takers, limit, self.facts)
        self.facts += found.facts
        self.truncated |= found.truncated
        self.steps += 1
        self.whole_steps += not self.truncated
        self.frontier = [id for id in dict.fromkeys(_ends(found.facts)) if id not in self.distances]
        self.distances |= dict.fromkeys(self.frontier, self.steps)


def reverse(sides: Sequence[str]) -> list[str]:
    return ["object" if side == "subject" else "subject" for side in sides]


def neighbours(walk: Walk, depth: int, limit: int) -> Neighbourhood:
    while walk.frontier and walk.steps < depth:
        walk.step(limit - len(walk.facts))
    sql = "SELECT id, name, type FROM entities WHERE tenant = :tenant AND id IN ({})"
    described = {id: (name, type) for id, name, type in walk.lens.rows_in(sql, list(walk.distances))}
    entities = [Neighbour(id, *described[id], distance) for id, distance in walk.distances.items() if id in described]
    return Neighbourhood(entities, walk.facts, walk.truncated)


def paths(forward: Walk, backward: Walk, max_steps: int, limit: int) -> Paths:
    """The shortest paths first. The search grows from both ends."""
    if forward.start == backward.start:
        raise InvalidInput("source and target are the same entity. Name two.")
    found: list[Path] = []
    ends = forward, backward
    while len(found) < limit and (walk := _next_to_step(ends, max_steps)):
        walk.step(_FACTS_A_STEP)
        # Once one end has nowhere left to go, every path is among the facts found.
        reach = forward.steps + backward.steps if forward.frontier and backward.frontier else max_steps
        found = list(islice(_between(forward, backward, min(reach, max_steps)), limit))
    return Paths(found, len(found) >= limit or forward.truncated or backward.truncated)


def _next_to_step(ends: Sequence[Walk], max_steps: int) -> Walk | None:
    """The smaller end. What one end had to leave out at a hub, the other may still reach from its side."""
    whole = [walk for walk in ends if not walk.truncated]
    if any(not walk.frontier for walk in whole):
        return None
    reach = sum(walk.whole_steps if whole else walk.steps for walk in ends)
    open_ends = [walk for walk in whole or ends if walk.frontier and reach < max_steps]
    return min(open_ends, key=lambda walk: (len(walk.frontier), walk.steps), default=None)


def _between(forward: Walk, backward: Walk, longest: int) -> Iterator[Path]:
    exits: defaultdict[str, list[tuple[str, Fact]]] = defaultdict(list)
    entries: defaultdict[str, list[str]] = defaultdict(list)
    names: dict[str, str] = {}
    for fact in {fact.id: fact for fact in forward.facts + backward.facts}.values():
        subject, object = _ends([fact])
        names |= {subject: fact.subject, object: fact.object}
        for side in forward.sides:
            here, there = (subject, object) if side == "subject" else (object, subject)
            exits[here].append((there, fact))
            entries[there].append(here)

    remaining, queue = {backward.start: 0}, deque([backward.start])
    while queue:
        there = queue.popleft()
        for here in entries[there]:
            if here not in remaining:
                remaining[here] = remaining[there] + 1
                queue.append(here)

    partial_paths: deque[tuple[list[str], list[Fact]]] = deque([([forward.start], [])])
    for _ in range(_PATHS_TRIED):
        if not partial_paths:
            return
        ids, facts = partial_paths.popleft()
        for there, fact in exits[ids[-1]]:
            if there == backward.start:
                yield Path([names[id] for id in (*ids, there)], [*facts, fact])
            elif len(ids) + remaining.get(there, longest) <= longest and there not in ids:
                partial_paths.append(([*ids, there], [*facts, fact]))
        if len(partial_paths) > _PATHS_TRIED:
            forward.truncated = True
            partial_paths = deque(islice(partial_paths, _PATHS_TRIED // 10))
    forward.truncated = True


def _ends(facts: Iterable[Fact]) -> Iterator[str]:
    for fact in facts:
        yield fact.subject_id
        yield fact.object_id or ""
