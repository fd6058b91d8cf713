"""Random histories by two agents, held against a model that keeps a full copy of its beliefs at every step."""

import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import pytest

from yoriai import InvalidInput

FIRST, LAST = 2000, 2008
OPEN_START, OPEN_END = 0, 9_999
SUBJECTS, PREDICATES, OBJECTS = ["Aiko", "Ben"], ["works_at", "likes"], ["A", "B", 7]


@dataclass(frozen=True)
class Said:
    id: str
    order: int
    owner: str | None
    subject: str
    predicate: str
    object: object
    single: bool
    start: int
    until: int

    @property
    def fact(self):
        return self.subject, self.predicate, self.object, self.single, self.start, self.end

    @property
    def end(self):
        return self.until + 1 if self.until == self.start else self.until


def true_in(year, beliefs, agent):
    seen = [said for said in beliefs if said.owner in (None, agent)]

    def replaced(said):
        return any(
            later.single
            and later.fact != said.fact
            and later.fact[:2] == said.fact[:2]
            and (said.start, said.order) < (later.start, later.order)
            and later.start <= year
            for later in seen
        )

    return {said.fact for said in seen if said.start <= year < said.end and not replaced(said)}


def bound(year):
    return ".." if year in (OPEN_START, OPEN_END) else year


def triples(facts):
    return sorted((fact.subject, fact.predicate, str(fact.object)) for fact in facts)


def expected(facts):
    return sorted((subject, predicate, str(object)) for subject, predicate, object, *_ in facts)


def step(rng, mem, beliefs, order):
    mine = [said for said in beliefs if said.owner in (None, mem.agent)]
    action = rng.choice(["set", "set", "set", "add", "add", "end", "correct", "correct", "retract"]) if mine else "set"
    start = rng.choice([OPEN_START, *range(FIRST, LAST)])
    until = rng.choice([OPEN_END] * 6 + list(range(FIRST, LAST)))
    if action in ("set", "add"):
        triple = rng.choice(SUBJECTS), rng.choice(PREDICATES), rng.choice(OBJECTS)
        owner = mem.agent if rng.random() < 0.2 else None
        arguments = {"valid_from": bound(start), "valid_until": bound(until), "private": bool(owner)}
        if until < start:
            with pytest.raises(InvalidInput, match="ends before it starts"):
                getattr(mem.facts, action)(*triple, **arguments)
            return beliefs
        fact = getattr(mem.facts, action)(*triple, **arguments)
        said = Said(fact.id, order, owner, *triple, action == "set", start, until)
        if fact.outcome == "unchanged":
            assert said.fact in true_in(start, beliefs, mem.agent)
            return beliefs
        return [*beliefs, said]

    target = rng.choice(mine)
    alike = [said for said in mine if said.fact == target.fact]
    if action == "retract":
        mem.facts.retract(target.id)
        return [said for said in beliefs if said not in alike]
    if action == "end":
        at = rng.randrange(FIRST, LAST)
        changes = {"until": at if replace(target, until=at).end < target.end else target.until}
        method, arguments, invalid = mem.facts.end, {"at": at}, at < target.start
    else:
        changes = rng.choice([{"object": rng.choice(OBJECTS)}, {"start": start, "until": until}])
        arguments = {"valid_from": bound(start), "valid_until": bound(until)}
        arguments = {**changes, "literal": False} if "object" in changes else arguments
        method, invalid = mem.facts.correct, "start" in changes and until < start
    if invalid:
        with pytest.raises(InvalidInput, match="ends before it starts"):
            method(target.id, **arguments)
        return beliefs
    method(target.id, **arguments)
    return [replace(said, **changes) if said in alike else said for said in beliefs]


@pytest.mark.parametrize("seed", range(4))
def test_any_history_agrees_with_the_naive_model(open_store, seed):
    rng, agents = random.Random(seed), [open_store(agent="ann"), open_store(agent="bob")]
    beliefs, past = [], []
    for order in range(70):
        beliefs = step(rng, rng.choice(agents), beliefs, order)
        past.append((datetime.now(UTC), beliefs))

    for known_at, then in [(None, beliefs), *past]:
        for _ in range(3 if known_at else 20):
            mem, year = rng.choice(agents), rng.randrange(FIRST - 1, LAST + 1)
            subject, predicate, object = rng.choice(SUBJECTS), rng.choice(PREDICATES), rng.choice("AB")
            true, asked = true_in(year, then, mem.agent), {"as_of": f"{year}-06", "known_at": known_at}
            assert triples(mem.facts.get(**asked)) == expected(true)
            chain = [fact for fact in true if fact[:2] == (subject, predicate)]
            assert triples(mem.facts.get(subject, predicate, **asked)) == expected(chain)
            assert triples(mem.facts.get(object=object, **asked)) == expected(f for f in true if f[2] == object)
            during = set().union(*(true_in(one, then, mem.agent) for one in range(year, year + 3)))
            found = mem.facts.get(subject, predicate, since=year, until=year + 3, known_at=known_at)
            assert triples(found) == expected(fact for fact in during if fact[:2] == (subject, predicate))
