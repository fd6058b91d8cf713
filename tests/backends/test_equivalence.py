"""Random operations give the same results on every ledger, and on a naive model."""

import operator
import random

import pytest
from support.embedders import hashing

from yoriai import Conflict, NotFound
from yoriai.storage import InMemoryStorage
from yoriai.store.storage import SingleStore

WORDS = ["heron", "otter", "badger", "willow", "東京", "INV-0042"]
VALUES = [1, 2, 9, 10, 2.5, "9", "10", "a%"]
ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
HANDLES = [(tenant, agent) for tenant in ("a", "A") for agent in ("planner", "writer")]


class Model:
    """Each memory is its owner, if it is private, and a list of (content, metadata) versions."""

    def __init__(self, memories, agent):
        self.memories, self.agent = memories, agent

    def visible(self):
        return {id: versions for id, (owner, versions) in self.memories.items() if owner in (None, self.agent)}

    def versions(self, id):
        if id not in self.visible():
            raise NotFound
        return self.visible()[id]

    def add(self, id, content, metadata, private):
        new = (self.agent if private else None, [(content, metadata)])
        if id in self.memories:
            owner, versions = self.memories[id]
            if (owner, versions[-1:]) != new:
                raise Conflict
            return len(versions)
        self.memories[id] = new
        return 1

    def revise(self, id, content, expected):
        versions = self.versions(id)
        if expected not in (None, len(versions)):
            raise Conflict
        if content != versions[-1][0]:
            versions.append((content, versions[-1][1]))
        return len(versions)

    def erase(self, id):
        self.versions(id)
        del self.memories[id]

    def history(self, id):
        return list(self.versions(id))

    def entries(self, filters):
        return [id for id, versions in self.visible().items() if matches(filters, versions[-1][1])]

    def search(self, word, filters):
        return {id for id in self.entries(filters) if word in self.visible()[id][-1][0].split()}


class Real:
    def __init__(self, mem):
        self.mem, self.rankings = mem, []

    def add(self, id, content, metadata, private):
        time = f"2024-03-{int(id[1:]) + 1:02}"
        return self.mem.add(content, id=id, metadata=metadata, private=private, time=time).version

    def revise(self, id, content, expected):
        return self.mem.revise(id, content, expected_version=expected).version

    def erase(self, id):
        self.mem.erase(id)

    def history(self, id):
        return [(entry.content, entry.metadata) for entry in self.mem.history(id)]

    def entries(self, filters):
        ids = [entry.id for entry in self.mem.entries(filters)]
        assert self.mem.count(filters) == len(ids)
        return ids

    def search(self, word, filters):
        found = self.mem.search(word, filters=filters, limit=100, now="2024-04-01")
        self.rankings.append({hit.id: hit.score for hit in found})
        return {hit.id for hit in found if hit.why.words}


def matches(filters, metadata):
    ((key, test),) = filters.items()
    if key == "$not":
        return not matches(test, metadata)
    if key in ("$and", "$or"):
        return (all if key == "$and" else any)(matches(part, metadata) for part in test)
    ((name, operand),) = test.items()
    value = metadata.get(key)
    if name in ORDERS:
        return value is not None and isinstance(value, str) == isinstance(operand, str) and ORDERS[name](value, operand)
    if name == "$exists":
        return (value is not None) == operand
    return value in operand if name == "$in" else value != operand


def random_filter(rng, depth=2):
    if depth and rng.random() < 0.4:
        name = rng.choice(["$and", "$or", "$not"])
        parts = [random_filter(rng, depth - 1) for _ in range(2)]
        return {name: parts[0] if name == "$not" else parts}
    name = rng.choice([*ORDERS, "$ne", "$in", "$exists"])
    operand = {"$in": rng.sample(VALUES, 3), "$exists": rng.random() < 0.5}.get(name, rng.choice(VALUES))
    return {rng.choice("xy"): {name: operand}}


def random_operation(rng):
    id, content = f"m{rng.randrange(20)}", " ".join(rng.sample(WORDS, 2))
    metadata = {key: rng.choice(VALUES) for key in "xy" if rng.random() < 0.8}
    operations = [
        ("add", id, content, metadata, rng.random() < 0.25),
        ("revise", id, content, rng.choice([None, 1, 2])),
        ("erase", id),
        ("history", id),
        ("entries", random_filter(rng)),
        ("search", rng.choice(WORDS), random_filter(rng)),
    ]
    return rng.choices(operations, [7, 3, 1, 1, 2, 4])[0]


def apart(place):
    return SingleStore(place.database) if isinstance(place, InMemoryStorage) else place


def outcome(subject, name, arguments):
    try:
        return getattr(subject, name)(*arguments)
    except (Conflict, NotFound) as error:
        return type(error)


@pytest.mark.parametrize("seed", range(2))
def test_every_ledger_agrees_with_a_naive_model(seed, tmp_path, postgres_store_url, open_at):
    rng, truth = random.Random(seed), {"a": {}, "A": {}}
    places = [
        InMemoryStorage(),
        tmp_path / "team.db",
        tmp_path / "team.jsonl",
        postgres_store_url,
        tmp_path / "{tenant}.db",
    ]
    # Each handle has its own indexes, as another process would.
    stores = {
        (tenant, agent): [
            Real(open_at(apart(place), tenant=tenant, agent=agent, embedder=hashing())) for place in places
        ]
        for tenant, agent in HANDLES
    }
    found = 0
    for step in range(250):
        (tenant, agent), (name, *arguments) = rng.choice(HANDLES), random_operation(rng)
        expected = outcome(Model(truth[tenant], agent), name, arguments)
        results = [outcome(store, name, arguments) for store in stores[tenant, agent]]
        assert results == [expected] * len(places), (step, name, arguments)
        found += name == "search" and bool(expected)
    assert found > 10
    for first, *others in stores.values():
        for other in others:
            assert other.rankings == [pytest.approx(scores, abs=1e-4) for scores in first.rankings]
