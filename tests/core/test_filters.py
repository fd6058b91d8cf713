import operator
import random

import pytest

from yoriai import InvalidInput

ROWS = {
    "a": {"n": 9, "day": "2024-01-31", "tags": ["x", 1], "user": {"name": "Aiko"}, "a.b": 1, "flag": True},
    "b": {"n": 10, "day": "2024-02-01T00:30+09:00", "tags": ["y"], "q\"'%": "%", "flag": 1, "source": "web"},
    "c": {"n": "10", "day": "2024-02-15", "tags": "xyz", "a": {"b": 2}, "none": None},
}
CASES = [
    ({"n": {"$gt": 9}}, "b"),
    ({"n": 10.0}, "b"),
    ({"n": {"$ne": 10}}, "ac"),
    ({"n": {"$in": [9, "10"]}}, "ac"),
    ({"n": {"$nin": [9, "10"]}}, "b"),
    ({"n": {"$not": {"$gte": 10}}}, "ac"),
    ({"day": {"$gte": "2024-01-31", "$lt": "2024-02-01"}}, "ab"),
    ({"$or": [{"n": 9}, {"tags": {"$contains": "y"}}]}, "abc"),
    ({"tags": {"$contains": 1}}, "a"),
    ({"tags": ["y"]}, "b"),
    ({"user.name": "Aiko"}, "a"),
    ({"user": {"name": "Aiko"}}, "a"),
    ({"a.b": {"$exists": True}}, "ac"),
    ({"q\"'%": "%"}, "b"),
    ({"flag": True}, "a"),
    ({"none": {"$exists": False}}, "ab"),
    ({"speaker": None}, "bc"),
    ({"speaker": "Aiko", "session": "s", "agent": "planner", "confidence": {"$lt": 1}}, "a"),
    ({"source": "web"}, "ab"),
    ({"metadata.source": "web"}, "b"),
    ({"time": {"$lte": "2020-01-01T09:00+09:00"}}, "a"),
    ({"time": "2020-01-01T09:00+09:00"}, "a"),
    ({"$not": {"$and": [{"n": 9}, {"flag": True}]}}, "bc"),
]


def results(mem, filters):
    listed = sorted(entry.id for entry in mem.entries(filters))
    assert sorted(hit.id for hit in mem.search("note", filters=filters, limit=1_000)) == listed, filters
    assert mem.count(filters) == len(listed)
    return listed


def test_each_operator_has_one_meaning(open_store):
    mem = open_store(agent="planner")
    mem.add("note", ROWS["a"], id="a", speaker="Aiko", session="s", source="web", confidence=0.5, time="2020-01-01")
    mem.add("note", ROWS["b"], id="b")
    mem.add("note", ROWS["c"], id="c")
    for filters, expected in CASES:
        assert results(mem, filters) == list(expected), filters


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"n": {"$gtee": 1}}, r"Did you mean '\$gte'"),
        ({"$xor": []}, "Unknown filter operator"),
        ({"n": {"$in": 1}}, "list"),
        ({"n": {"$gt": [1]}}, "a number, a date or text"),
        ({"$or": []}, "non-empty"),
        ({"$and": [{}]}, "non-empty"),
        ({"time": {"$gt": "soon"}}, "soon"),
        ({"n": {"$exists": "yes"}}, "true or false"),
        ({"$or": [{"n": n} for n in range(300)]}, "256 conditions"),
        ("n = 1", "must be a dict"),
    ],
)
def test_a_bad_filter_is_an_error(open_at, filters, cause):
    mem = open_at(":memory:")
    for call in (mem.entries, mem.count, lambda filters: mem.search("note", filters=filters)):
        with pytest.raises(InvalidInput, match=cause):
            call(filters)


VALUES = [0, 1, 2.5, 9, 10, "a", "ab", "b", "10", True, False, None, ["a"], ["a", 1], []]
ORDER = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def random_filter(dice, depth=0):
    """A filter, and a naive function that should agree with it."""
    if depth < 3 and dice.random() < 0.4:
        parts, tests = zip(*(random_filter(dice, depth + 1) for _ in range(2)), strict=True)
        return dice.choice(
            [
                ({"$and": list(parts)}, lambda row: all(test(row) for test in tests)),
                ({"$or": list(parts)}, lambda row: any(test(row) for test in tests)),
                ({"$not": parts[0]}, lambda row: not tests[0](row)),
            ]
        )
    key, value, bound, order = (
        dice.choice("xyz"),
        dice.choice(VALUES),
        dice.choice(VALUES[:9]),
        dice.choice(list(ORDER)),
    )
    kinds = (str,) if isinstance(bound, str) else (int, float)
    test, naive = dice.choice(
        [
            (value, lambda row: repr(row.get(key)) == repr(value)),
            ({"$ne": value}, lambda row: repr(row.get(key)) != repr(value)),
            ({"$in": [value, bound]}, lambda row: repr(row.get(key)) in (repr(value), repr(bound))),
            ({order: bound}, lambda row: type(row.get(key)) in kinds and ORDER[order](row[key], bound)),
            ({"$contains": "a"}, lambda row: isinstance(row.get(key), str | list) and "a" in row[key]),
            ({"$exists": True}, lambda row: key in row),
        ]
    )
    return {key: test}, naive


def test_random_filters_agree_with_a_naive_evaluator_as_the_store_changes(mem):
    dice, rows = random.Random(7), {}
    for _ in range(120):
        id, metadata = str(dice.randrange(60)), {key: dice.choice(VALUES) for key in dice.sample("xyz", 2)}
        if id not in rows:
            rows[id] = mem.add("note", metadata, id=id).metadata
        elif dice.random() < 0.7:
            rows[id] = mem.revise(id, metadata=metadata).metadata
        else:
            mem.erase(id)
            del rows[id]
        filters, naive = random_filter(dice)
        assert results(mem, filters) == sorted(id for id, row in rows.items() if naive(row)), filters
