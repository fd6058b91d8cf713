import pytest
from support.programs import output_of, start_python

from yoriai import InvalidInput, NotFound
from yoriai.model.facts import AmbiguousName


def contents(entries):
    return {entry.content for entry in entries}


def test_properties_have_a_history(mem):
    first = mem.entities.remember("crm:17", {"role": "CFO", "floor": 3}, name="John Doe", type="person")
    assert mem.entities.remember("John Doe", {"role": "CFO"}).outcome == "unchanged"
    second = mem.entities.remember("crm:17", {"role": "CEO", "floor": None}, aliases=["Johnny"])
    assert (first.outcome, second.outcome) == ("added", "revised")
    assert (second.id, second.type, second.properties) == ("crm:17", "person", {"role": "CEO"})
    assert second.last_updated >= second.properties_updated["role"] > first.last_updated
    assert [fact.object for fact in mem.entities.history("johnny", "role")] == ["CFO", "CEO"]
    assert mem.entities.get("crm:17", as_of=first.last_updated).properties == {"role": "CFO", "floor": 3}


def test_a_property_with_a_long_history_is_read_whole(quick):
    quick.facts.add_many({"subject": "Sensor", "predicate": "reading", "object": n, "single": True} for n in range(100))
    assert quick.entities.remember("Sensor", {"unit": "C"}).properties == {"reading": 99, "unit": "C"}


def test_a_renamed_entity_keeps_its_id_and_old_name(mem):
    id = mem.facts.set("Aiko", "lives_in", "Osaka").subject_id
    renamed = mem.entities.remember("Aiko", name="Aiko Tanaka")
    assert (renamed.id, renamed.aliases) == (id, ["Aiko"])
    assert [entity.id for entity in mem.entities.list("aiko t")] == [id]
    assert mem.entities.remove_alias(id, "Aiko").aliases == []
    with pytest.raises(NotFound):
        mem.entities.get("Aiko")
    with pytest.raises(InvalidInput, match="the entity's name"):
        mem.entities.remove_alias(id, "Aiko Tanaka")


def test_two_people_with_one_name_stay_two(mem):
    mem.entities.remember("John Doe", {"role": "CFO"})
    mem.entities.remember("crm:2", {"role": "chef"}, name="John Doe", type="person")
    ids = sorted(entity.id for entity in mem.entities.list("John"))
    for use in (mem.entities.get, mem.entities.remember, mem.facts.get, lambda name: mem.facts.set(name, "age", 1)):
        with pytest.raises(AmbiguousName) as raised:
            use("john doe")
        assert raised.value.candidates == ids
        assert all(id in str(raised.value) for id in ids)
    assert {mem.entities.get(id).properties["role"] for id in ids} == {"CFO", "chef"}


def test_many_processes_remember_one_entity(shared_where, open_at):
    program = """
        import sys, yoriai
        with yoriai.open(sys.argv[1], embedder=None) as mem:
            mem.entities.remember("Aiko Tanaka", {"seen by " + sys.argv[2]: True})
            mem.facts.add("Aiko Tanaka", "speaks", "French")
    """
    for process in [start_python(program, shared_where, number) for number in range(8)]:
        output_of(process)
    mem = open_at(shared_where)
    assert [(entity.name, len(entity.properties)) for entity in mem.entities.list()] == [
        ("Aiko Tanaka", 8),
        ("French", 0),
    ]
    assert len(mem.facts.get("Aiko Tanaka", "speaks")) == 1


def test_memories_are_linked_whenever_they_were_written(mem):
    early = mem.add("Lunch with JD's team")
    mem.add("Doe, a deer; John, a name")
    mem.add("Good morning", speaker="John Doe")
    mem.entities.remember("crm:17", name="John Doe", aliases=["JD"])
    late = mem.add("Ask john  doe about it")
    assert contents(mem.entities.mentions("crm:17")) == {early.content, late.content, "Good morning"}
    assert [entity.id for entity in mem.entities.mentioned_in(early.id)] == ["crm:17"]
    mem.revise(early.id, "Lunch alone")
    assert len(mem.entities.mentions("JD")) == 2


@pytest.mark.parametrize(
    ("name", "mention", "other"),
    [
        ("田中 太郎", "昨日は田中太郎さんと会った", "田中さんと太郎くん"),
        ("アイコ", "ｱｲｺは大阪に住んでいる", "アイコンを変えた"),
        ("京都", "京都に行く", "東京都に行く"),
        ("김민수", "김민수는 서울에 산다", "김민지는 부산에 산다"),
        ("John", "John is here", "John Smith is here"),
        ("Will", "Ask Will first", "We will ask"),
        ("C", "Written in C.", "Written in C++"),
        ("INV-2024", "Paid INV-2024.", "Paid INV-2024-0042"),
        ("Zoë O'Neil", "Met ZOË O’NEIL today", "Met Zoë today"),
    ],
)
def test_a_mention_is_a_whole_name(quick, name, mention, other):
    quick.add_many([{"content": mention}, {"content": other}])
    for known in (name, "東京都", "John Smith"):
        quick.entities.remember(known)
    assert contents(quick.entities.mentions(name)) == {mention}


def test_a_merge_joins_timelines_and_can_be_undone(mem):
    mem.facts.set("Bob", "works_at", "A", valid_from=2020)
    mem.facts.set("Robert", "works_at", "B", valid_from=2022)
    mem.facts.add("Aiko", "knows", "Bobby")
    mem.entities.merge("Bobby", "Bob")
    assert mem.entities.merge("Bob", "Robert").aliases == ["Bob", "Bobby"]
    assert mem.entities.merge("Bob", "Robert").outcome == "unchanged"
    mem.facts.add("Bob", "likes", "tea")
    assert [str(fact) for fact in mem.facts.get("Bobby")] == ["Robert likes tea", "Robert works_at B (since 2022)"]

    assert mem.entities.unmerge("Bob").aliases == ["Bobby"]
    assert [str(fact) for fact in mem.facts.get("Bob")] == ["Bob likes tea", "Bob works_at A (since 2020)"]
    assert [fact.object for fact in mem.facts.get("Aiko") + mem.facts.get("Robert")] == ["Bob", "B"]
    with pytest.raises(InvalidInput, match="was not merged"):
        mem.entities.unmerge("Robert")


def test_merges_are_suggested_with_evidence_and_never_made(mem):
    mem.entities.remember("crm:1", {"email": "jd@example.com"}, name="John Doe")
    mem.entities.remember("crm:2", {"email": "jd@example.com"}, name="Johnny")
    mem.entities.remember("crm:3", name="Mercury", type="planet")
    mem.entities.remember("crm:4", name="Mercury", type="element")
    for name in ("Acme", "Acme, Inc.", "田中", "田中さん", "Room 101", "Room 102", "Katherine Wu", "Katharine Wu"):
        mem.entities.remember(name)
    suggestions = mem.entities.suggest_merges()
    assert {frozenset((one.source_name, one.target_name)) for one in suggestions} == {
        frozenset(pair)
        for pair in (
            ("John Doe", "Johnny"),
            ("Acme", "Acme, Inc."),
            ("田中", "田中さん"),
            ("Katherine Wu", "Katharine Wu"),
        )
    }
    assert suggestions[0].evidence == ["both have email 'jd@example.com'"]
    assert [mem.entities.keep_apart("crm:1", "crm:2") for _ in range(2)] == ["added", "unchanged"]
    assert (len(mem.entities.suggest_merges()), len(mem.entities.list())) == (3, 12)
