import pytest

from yoriai.retrievers import EntityRetriever, TemporalRetriever


def objects(found):
    return [fact.object for fact in found.facts]


@pytest.fixture
def moves(mem):
    old = mem.add("Aiko lives in Tokyo, where she has a flat.", time="2020-01-05", metadata={"project": "old"})
    new = mem.add("Just moved to Osaka!", speaker="Aiko", time="2024-03-01")
    mem.facts.set("Aiko", "lives_in", "Tokyo", sources=[old.id])
    mem.facts.set("Aiko", "lives_in", "Osaka", sources=[new.id])
    mem.facts.set("Ben", "livesIn", "Osaka", valid_from=2021)
    mem.facts.add("Aiko", "speaks", "French")
    return old.id, new.id


def test_a_question_gets_the_fact_that_held_at_its_time(mem, moves):
    assert objects(mem.search("Where does Aiko live?")) == ["Osaka"]
    assert objects(mem.search("Where did Aiko live on 2024-01-15?")) == ["Tokyo"]
    assert objects(mem.search("Where did Aiko live on 2019-01-15?")) == []
    assert objects(mem.search("Where did Aiko live before?")) == ["Osaka", "Tokyo"]
    assert objects(mem.search("Where does she live?", recent=["Tell me about Aiko"])) == ["Osaka"]
    assert {fact.subject for fact in mem.search("Who lives in Osaka?").facts} == {"Aiko", "Ben"}
    assert [fact.subject for fact in mem.search("Does Aiko live in Osaka?").facts] == ["Aiko"]
    assert (
        "Aiko lives_in Tokyo (2020-01-05 to 2024-03-01, past)" in mem.context("Where did Aiko live on 2024-01-15?").text
    )


def test_a_superseded_memory_is_marked_and_ranks_below_the_current_one(mem, moves):
    old, new = moves
    found = mem.search("Where does Aiko live?")
    assert [(hit.id, hit.past) for hit in found] == [(new, False), (old, True)]
    assert found[0].score >= found[1].score
    assert [hit.id for hit in mem.search("flat in Tokyo", limit=1)] == [new]
    [line] = [line for line in mem.context("Where does Aiko live?").text.splitlines() if "Tokyo" in line]
    assert "(past)" in line
    assert mem.search("Where did Aiko live on 2024-01-15?")[0].id == old


def test_as_of_sees_what_held_then(mem, moves):
    found = mem.search("Where does Aiko live?", as_of="2022-01-01")
    assert [(hit.id, hit.past) for hit in found] == [(moves[0], False)]
    assert [(fact.object, fact.past) for fact in found.facts] == [("Tokyo", False)]


def test_a_filter_also_narrows_facts_and_fetched_memories(mem, moves):
    found = mem.search("Where does Aiko live?", filters={"project": "old"})
    assert [(hit.id, hit.past) for hit in found] == [(moves[0], True)]
    assert "Osaka" not in objects(found)


def test_a_value_that_holds_again_is_not_past(mem, moves):
    mem.facts.set("Aiko", "lives_in", "Tokyo", valid_from=2025)
    assert [(hit.id, hit.past) for hit in mem.search("Aiko Osaka Tokyo")] == [(moves[0], False), (moves[1], True)]


def test_a_fact_alone_answers_a_question(quick):
    quick.entities.remember("crm:17", {"role": "CFO"}, name="John Doe")
    quick.facts.add("John Doe", "wasBornIn", "Leeds", valid_from=1970, valid_until=1970)
    quick.facts.set("田中", "勤務先", "東芝")
    quick.facts.add("田中", "趣味", "釣り")
    for question, answer in (
        ("What is John Doe's role?", "CFO"),
        ("Where was John Doe born?", "Leeds"),
        ("田中さんの勤務先は？", "東芝"),
    ):
        found = quick.search(question)
        assert (objects(found), found.is_miss) == ([answer], False)
    assert quick.search("What is John Doe's role model?").is_miss
    about = quick.search("What is John Doe's shoe size?")
    assert (objects(about), about.is_miss) == (["CFO"], True)
    assert quick.search("What is the role of tea?").facts == []


def test_an_entity_with_many_facts_gives_few(quick):
    quick.facts.add_many({"subject": "Aiko", "predicate": "bought", "object": f"Item {n}"} for n in range(200))
    assert len(quick.search("What did Aiko buy?").facts) == 10
    assert objects(quick.search("Did Aiko buy Item 7?"))[0] == "Item 7"


def test_the_entity_retriever_follows_aliases(open_store):
    mem = open_store(retriever=EntityRetriever(top_k=3))
    mem.entities.remember("crm:17", name="John Doe", aliases=["JD"])
    for text in ("JD approved the budget", "John Doe likes tea", "The budget is late", "John Smith cut the budget"):
        mem.add(text)
    assert [hit.content for hit in mem.search("John Doe budget")] == ["JD approved the budget", "John Doe likes tea"]
    assert list(mem.search("budget")) == []
    fixed = open_store(retriever=EntityRetriever(None, ["JD"], top_k=1))
    assert [hit.content for hit in fixed.search("tea")] == ["John Doe likes tea"]


def test_the_temporal_retriever_keeps_to_its_period(open_store):
    for text, time in (("Budget set", "2024-01-10"), ("Team lunch", "2024-02-05"), ("Budget cut", "2024-02-01")):
        open_store().add(text, time=time)

    def retrieved(question, *arguments, **options):
        return [
            hit.content for hit in open_store(retriever=TemporalRetriever(None, *arguments, **options)).search(question)
        ]

    assert retrieved("budget", "2024-02", "2024-02") == ["Budget cut", "Team lunch"]
    assert retrieved("budget in February 2024") == ["Budget cut", "Team lunch"]
    assert retrieved("budget", as_of="2024-01-20") == ["Budget set"]


def test_a_memory_that_was_revised_to_say_something_else_is_not_past(mem, moves):
    mem.revise(moves[0], "Aiko lives in Tokyo, in a small flat.")
    assert mem.search("small flat")[-1].past
    mem.revise(moves[0], "Aiko has left her small flat.")
    assert not any(hit.past for hit in mem.search("small flat"))


@pytest.mark.parametrize("how", ["revised", "superseded"])
def test_a_fact_whose_source_has_moved_on_is_not_given_as_current(mem, how):
    note = mem.add("Carl works at Initech.")
    mem.facts.set("Carl", "works_at", "Initech", valid_from="2020", sources=[note.id])
    if how == "revised":
        mem.revise(note.id, "Carl works at Globex.")
    else:
        mem.supersede(note.id, mem.add("Carl works at Globex.").id)
    assert [(fact.object, fact.past) for fact in mem.search("Where does Carl work?").facts] == [("Initech", True)]
    assert [fact.past for fact in mem.search("Where does Carl work?", as_of="2021-01-01").facts] == [False]
    assert mem.search("Tell me about Carl").facts == []
