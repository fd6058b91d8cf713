import pytest

from yoriai import InvalidInput, NotFound


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("The API listens on port 8080.", "The API now listens on port 8081", "number"),
        ("The budget is $1,200.", "The budget is $1,500.", "number"),
        ("We need two reviewers.", "We need 3 reviewers.", "number"),
        ("The staging database runs Postgres 15", "The staging database currently runs Postgres 16", "number"),
        ("We ship on Friday.", "We ship on Monday.", "date"),
        ("Launch is on March 3rd, 2025.", "Launch is on 2025-04-01.", "date"),
        ("Stand-up is at 9:30", "Stand-up is at 10am", "date"),
        ("Aiko eats meat.", "Aiko doesn't eat meat.", "negation"),
        ("Guests can edit pages", "Guests cannot edit pages", "negation"),
        ("会議は3月1日です。", "会議は3月8日です。", "date"),
        ("予算は１００万円です", "予算は200万円です", "number"),
        ("田中さんは肉を食べます", "田中さんは肉を食べません", "negation"),
        ("他喜欢咖啡", "他不喜欢咖啡", "negation"),
        ("The budget is 1,200.", "The budget is 1200", None),
        ("Staging listens on port 8080", "Production listens on port 8081", None),
        ("Invoice INV-2024-0041 is paid", "Invoice INV-2024-0042 is paid", None),
        ("Invoice 41 totals 100", "Invoice 42 totals 250", None),
        ("Do we ship on Friday?", "Do we ship on Monday?", None),
        ("We can do the demo today", "No worries, we can do the demo today", None),
        ("猫はいないんですよ", "それはもう、うちにも猫がいますからね", None),
        ("Thanks", "No thanks", None),
    ],
)
def test_near_identical_memories_that_disagree_are_listed(quick, first, second, kind):
    ids = quick.add(first).id, quick.add(second).id
    assert [(one.kind, one.first, one.second) for one in quick.conflicts()] == ([(kind, *ids)] if kind else [])


def test_a_series_and_different_speakers_are_no_conflict(quick):
    quick.add_many({"content": f"Order {number} has shipped"} for number in range(50))
    quick.add_many({"content": f"I am {age} years old", "speaker": who} for who, age in (("Aiko", 30), ("Ben", 31)))
    assert quick.conflicts() == []


def test_a_superseded_memory_is_past_and_ranks_below(mem):
    old, new = mem.add("The API port is 8080", time="2024-01-01"), mem.add("The API port is 8081", time="2024-06-01")
    assert [mem.supersede(old.id, new.id).outcome for _ in range(2)] == ["added", "unchanged"]
    assert mem.conflicts() == []
    assert [(hit.id, hit.past) for hit in mem.search("API port 8080")] == [(new.id, False), (old.id, True)]
    assert [(hit.id, hit.past) for hit in mem.search("API port", as_of="2024-03-01")] == [(old.id, False)]
    mem.revise(old.id, "The API port is 8082")
    assert not any(hit.past for hit in mem.search("API port"))
    assert len(mem.conflicts()) == 1


def test_a_branch_keeps_both_memories_for_their_contexts(mem):
    first, second = mem.add("The API port is 8080").id, mem.add("The API port is 8081").id
    mem.branch(first, second, contexts=["staging", "production"])
    assert mem.conflicts() == []
    assert {(hit.id, hit.branch, hit.past) for hit in mem.search("port")} == {
        (first, "staging", False),
        (second, "production", False),
    }
    assert [edge["edge_type"] for edge in mem.graph.export().edges] == ["branch"]
    mem.erase(first)
    assert mem.search("port")[0].branch is None


@pytest.fixture
def disputed(mem):
    notes = [mem.add(text).id for text in ("Aiko has been in Osaka since May", "Aiko settled in Kyoto in May")]
    return [
        mem.facts.set("Aiko", "lives_in", city, valid_from="2024-05", sources=[note])
        for city, note in zip(("Osaka", "Kyoto"), notes, strict=True)
    ]


def test_sources_that_disagree_are_listed_until_one_is_superseded(mem, disputed):
    osaka, kyoto = disputed
    mem.facts.set("Aiko", "lives_in", "Tokyo", valid_from=2020)
    [conflict] = mem.conflicts()
    assert (conflict.kind, conflict.first, conflict.second) == ("fact", osaka.id, kyoto.id)
    assert {entry.id for entry in conflict.memories} == {*osaka.sources, *kyoto.sources}
    assert [mem.supersede(kyoto.id, osaka.id).outcome for _ in range(2)] == ["added", "unchanged"]
    assert (mem.conflicts(), [fact.object for fact in mem.facts.get("Aiko")]) == ([], ["Osaka"])
    assert [(hit.id, hit.past) for hit in mem.search("Aiko Kyoto")] == [(*osaka.sources, False), (*kyoto.sources, True)]


def test_branched_facts_both_hold_until_a_general_value_follows(mem, disputed):
    with pytest.raises(InvalidInput, match="need a context each"):
        mem.branch(disputed[0].id, disputed[1].id)
    mem.branch(disputed[0].id, disputed[1].id, contexts=["weekdays", "weekends"])
    assert (mem.conflicts(), [fact.object for fact in mem.facts.get("Aiko")]) == ([], ["Osaka", "Kyoto"])
    assert [str(fact) for fact in mem.facts.get("Aiko", context="weekends")] == [
        "Aiko lives_in Kyoto (since 2024-05, for weekends)"
    ]
    assert sum(edge["edge_type"] == "branch" for edge in mem.graph.export(memories=False).edges) == 1
    mem.facts.set("Aiko", "lives_in", "Nara", valid_from=2025)
    assert [fact.object for fact in mem.facts.get("Aiko")] == ["Nara"]


def test_overlapping_stated_intervals_conflict(mem):
    long = mem.facts.set("Acme", "ceo", "Ann", valid_from=2010, valid_until=2020)
    late = mem.facts.set("Acme", "ceo", "Bob", valid_from=2015)
    [conflict] = mem.conflicts()
    assert list(map(str, conflict.facts)) == ["Acme ceo Ann (2010 to 2020, past)", "Acme ceo Bob (since 2015)"]
    mem.supersede(long.id, late.id)
    assert (mem.conflicts(), mem.facts.history(long.id)[-1].valid_until) == ([], "2015")


def test_pairs_that_queries_retrieve_together_come_first(quick):
    for text in ("The API port is 8080", "The API port is 8081", "We ship on Friday", "We ship on Monday"):
        quick.add(text)
    assert [one.kind for one in quick.conflicts()] == ["date", "number"]
    quick.search("API port")
    assert [(one.kind, one.retrieved_together) for one in quick.conflicts()] == [("number", 1), ("date", 0)]


def test_settling_is_refused_where_it_makes_no_sense(open_store):
    ann = open_store(agent="ann")
    a, b, c = (ann.add(f"The port is {port}").id for port in (1, 2, 3))
    shared = ann.facts.set("Aiko", "lives_in", "Osaka", valid_from=2020).id
    private = ann.facts.set("Aiko", "lives_in", "Kyoto", valid_from=2020, private=True).id
    ann.supersede(a, b)
    ann.supersede(b, c)
    for pair, cause in (
        ((a, a), "two sides"),
        ((c, a), "has itself been superseded"),
        ((a, shared), "no memory"),
        ((shared, ann.facts.set("Aiko", "age", 3).id), "not two values"),
        ((shared, private), "is restricted"),
    ):
        with pytest.raises((InvalidInput, NotFound), match=cause):
            ann.supersede(*pair)


def test_consolidation_ends_facts_whose_sources_have_moved_on(mem):
    revised, replaced, kept = (
        mem.add(f"Aiko speaks {name}.", time="2020-01-01") for name in ("French", "Thai", "Welsh")
    )
    for source, language in ((revised, "French"), (replaced, "Thai"), (kept, "Welsh")):
        mem.facts.add("Aiko", "speaks", language, sources=[source.id])
    mem.revise(revised.id, "Aiko speaks German.")
    mem.revise(kept.id, "Aiko speaks Welsh well.")
    mem.supersede(replaced.id, mem.add("Aiko has forgotten it.", time="2024-01-01").id)
    mem.consolidate()
    assert [fact.object for fact in mem.facts.get("Aiko")] == ["Welsh"]
    assert [fact.object for fact in mem.facts.get("Aiko", as_of=2023)] == ["French", "Thai", "Welsh"]
    assert {hit.id: hit.past for hit in mem.search("Aiko")}[revised.id] is False
