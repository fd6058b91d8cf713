import json

import pytest

import yoriai


def fact(subject, predicate, object, **dates):
    return {"subject": subject, "predicate": predicate, "object": object, **dates}


def saying(*facts, entities=()):
    return lambda prompt: f"Here you are:\n```json\n{json.dumps({'entities': entities, 'facts': facts})}\n```"


def test_facts_cite_their_source_and_inventions_are_refused(open_store):
    llm = saying(
        fact("Aiko", "Lives in", "Osaka", valid_from="2024-03"),
        fact("Aiko", "works_at", "Initech"),
        fact("I", "moved_to", "Osaka"),
        entities=[{"name": "Aiko", "type": "person"}, {"name": "Bob", "type": "person"}],
    )
    mem = open_store(llm=llm)
    note = mem.add("I moved to Osaka in March 2024!", speaker="Aiko")
    result = mem.extract(id=note.id)

    assert [(own.predicate, own.object) for own in result.facts] == [("is_a", "person"), ("lives_in", "Osaka")]
    assert len(result.refused) == 3
    (stored,) = mem.facts.get("Aiko", "lives_in")
    assert (stored.sources, stored.valid_from, stored.confidence) == ([note.id], "2024-03", 0.7)
    assert {own.outcome for own in mem.extract(id=note.id).facts} == {"unchanged"}


def test_japanese_names_are_checked_against_the_text(open_at):
    mem = open_at(":memory:", llm=saying(fact("愛子", "lives_in", "大阪"), fact("愛子", "lives_in", "京都")))
    assert [own.object for own in mem.extract("愛子さんは大阪に住んでいます。").facts] == ["大阪"]


@pytest.mark.parametrize(("single_valued", "now"), [([], {"Osaka", "Tokyo"}), (["lives_in"], {"Osaka"})])
def test_only_the_caller_lets_a_fact_replace_another(open_at, single_valued, now):
    mem = open_at(":memory:", llm=saying({**fact("Aiko", "lives_in", "Osaka", valid_from="2024"), "single": True}))
    mem.facts.set("Aiko", "lives_in", "Tokyo", valid_from="2020")
    mem.extract("Aiko lives in Osaka since 2024.", single_valued=single_valued)
    assert {own.object for own in mem.facts.get("Aiko", "lives_in")} == now


GOOD = fact("Aiko", "speaks", "French")


@pytest.mark.parametrize(
    "llm",
    [
        lambda prompt: "Sorry, I cannot.",
        lambda prompt: '{"facts": [{"subject": "Aiko", "predi',
        lambda prompt: "[]",
        lambda prompt: 1 / 0,
        saying(GOOD, "a string"),
        saying(GOOD, {"subject": "Aiko"}),
        saying(GOOD, fact("Aiko", "speaks", "French", valid_from="last spring")),
        saying(GOOD, fact("Aiko", "speaks", "French", valid_from="2024", valid_until="2020")),
    ],
)
def test_a_bad_reply_stores_nothing_and_keeps_the_memory(open_at, llm):
    mem = open_at(":memory:", llm=llm)
    with pytest.raises(yoriai.ModelError, match="No fact was stored"):
        mem.extract("Aiko speaks French.")
    assert [entry.content for entry in mem.entries()] == ["Aiko speaks French."]
    assert mem.entities.list() == []


def test_facts_from_a_private_memory_are_private(open_at):
    mem = open_at(":memory:", agent="a", llm=saying(GOOD))
    mem.extract(id=mem.add("Aiko speaks French.", private=True).id)
    assert len(mem.entities.list()) == 2
    assert open_at(mem.storage, agent="b").entities.list() == []


def test_a_memory_revised_meanwhile_is_a_conflict(open_at):
    mem = open_at(":memory:", llm=lambda prompt: mem.revise("n", "Aiko speaks Thai.") and saying(GOOD)(prompt))
    mem.add("Aiko speaks French.", id="n")
    with pytest.raises(yoriai.Conflict):
        mem.extract(id="n")
    assert mem.entities.list() == []
