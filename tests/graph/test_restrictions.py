"""Private, expiring and sensitive facts, and erasing them."""

import time
from pathlib import Path

import pytest

from yoriai import InvalidInput, NotFound
from yoriai.providers.cipher import WrongKey

KEY = "a key that is long enough"


def all_it_sees(mem):
    return (
        mem.facts.timeline("Aiko"),
        mem.entities.list(),
        mem.graph.export(),
        mem.graph.neighbours("Aiko", depth=2),
        mem.conflicts(),
        mem.entities.suggest_merges(),
        mem.search("Where does Aiko work? At Zebracorp?").facts,
        [(hit.id, hit.past) for hit in mem.search("Aiko works")],
    )


def bytes_of(folder):
    return b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()).lower()


@pytest.mark.parametrize("restriction", ["private fact", "private source", "expired source"])
def test_a_restricted_fact_changes_nothing_that_others_see(open_store, restriction):
    ann, bob = open_store(agent="ann"), open_store(agent="bob")
    shared = bob.add("Aiko works at Acme")
    bob.facts.set("Aiko", "works_at", "Acme", valid_from=2020, valid_until=2090, sources=[shared.id])
    before = all_it_sees(bob)

    options = {"private source": {"private": True}, "expired source": {"ttl": 3_600}}.get(restriction)
    sources = [shared.id, ann.add("She left for Zebracorp", id="x", **options).id] if options else []
    fact = ann.facts.set("Aiko", "works_at", "Zebracorp", valid_from=2024, sources=sources, private=not options)
    assert [one.object for one in ann.facts.get("Aiko")] == ["Zebracorp"]
    if restriction == "expired source":
        ann.revise("x", ttl=0.001)
        time.sleep(0.01)

    assert all_it_sees(bob) == before
    for peek in (bob.entities.get, bob.facts.timeline):
        with pytest.raises(NotFound):
            peek("Zebracorp")
    for touch in (bob.facts.history, bob.facts.retract, bob.facts.end):
        with pytest.raises(NotFound):
            touch(fact.id)


def test_reusing_an_expired_id_does_not_revive_its_facts(mem):
    mem.add("Kept", id="kept")
    mem.add("Aiko is in Osaka", id="x", ttl=3_600)
    mem.facts.set("Aiko", "is_in", "Osaka", sources=["x", "kept"])
    mem.revise("x", ttl=0.001)
    time.sleep(0.01)
    mem.add("Something else", id="x")
    assert (mem.facts.get(), mem.entities.list()) == ([], [])


def test_a_name_that_two_agents_arrive_at_is_one_entity(open_store):
    ann, bob = open_store(agent="ann"), open_store(agent="bob")
    ann.facts.set("ZEBRACORP", "plans", "layoffs", private=True)
    assert bob.entities.remember("Zebracorp").outcome == "added"
    assert [entity.name for entity in bob.entities.list()] == ["Zebracorp"]
    assert [fact.object for fact in ann.facts.get("Zebracorp")] == ["layoffs"]
    with pytest.raises(InvalidInput, match="Only restricted facts name 'layoffs'"):
        ann.entities.merge("Zebracorp", "layoffs")


def test_private_evidence_for_a_shared_fact_stays_private(open_store):
    ann, bob = open_store(agent="ann"), open_store(agent="bob")
    bob.facts.add("Aiko", "speaks", "French")
    note = ann.add("Heard her speak French", private=True)
    assert ann.facts.add("Aiko", "speaks", "French", sources=[note.id]).sources == [note.id]
    assert [fact.sources for fact in bob.facts.get("Aiko")] == [[]]


def test_sharing_what_one_believed_privately_reaches_the_others(open_store):
    ann, bob = open_store(agent="ann"), open_store(agent="bob")
    for city, private in (("Osaka", False), ("Kyoto", False), ("Osaka", True), ("Osaka", False)):
        assert ann.facts.set("Aiko", "lives_in", city, valid_from=2020, private=private).outcome == "added"
    assert [fact.object for fact in bob.facts.get("Aiko")] == ["Osaka"]


def test_a_fact_waits_with_its_unverified_source(open_store):
    open_store().admission.set(verify=True)
    ann, bob = open_store(agent="ann"), open_store(agent="bob")
    note = ann.add("Aiko lives in Osaka")
    ann.facts.set("Aiko", "lives_in", "Osaka", sources=[note.id])
    assert (len(ann.facts.get()), bob.facts.get(), bob.entities.list()) == (1, [], [])
    bob.verify(note.id)
    assert [fact.object for fact in bob.facts.get("Aiko")] == ["Osaka"]


def test_sensitive_facts_stay_out_of_search_unless_asked_for(mem):
    mem.entities.remember("Aiko", {"salary": 900, "role": "CFO"}, sensitive=["salary"])
    mem.entities.remember("Aiko", {"salary": 950})
    assert mem.entities.get("Aiko").sensitive == ["salary"]
    assert "950" not in mem.context("What is Aiko's salary?").text
    assert [node["label"] for node in mem.graph.export().nodes] == ["Aiko", "CFO"]
    assert mem.graph.match([["Aiko", "salary", "?pay"]]).matches == []
    assert "Aiko salary 950" in mem.context("What is Aiko's salary?", sensitive=True).text


@pytest.mark.parametrize("file", ["team.db", "team.jsonl"])
def test_sensitive_values_are_encrypted_even_when_marked_late(tmp_path, open_at, file):
    mem = open_at(tmp_path / file, key=KEY)
    mem.facts.add("Aiko", "takes", "Zorbital", sensitive=True)
    assert mem.facts.add("Aiko", "takes", "Zorbital").outcome == "unchanged"
    mem.facts.add("Aiko", "takes", "Quixolin")
    assert mem.facts.add("Aiko", "takes", "Quixolin", sensitive=True).sensitive
    mem.facts.correct(mem.facts.set("Aiko", "sees", "Dr Vexley").id, sensitive=True)
    for code in ("plum-1", "plum-2"):
        mem.entities.remember("Aiko", {"pin": code})
    mem.entities.remember("Aiko", sensitive=["pin"])
    assert [fact.object for fact in mem.facts.get("Aiko")] == ["plum-2", "Dr Vexley", "Zorbital", "Quixolin"]
    assert [word for word in (b"zorbital", b"quixolin", b"vexley", b"plum", b"aiko") if word in bytes_of(tmp_path)] == [
        b"aiko"
    ]

    for keyless in (open_at(tmp_path / file), open_at(tmp_path / file, key=KEY[::-1])):
        assert str(keyless.facts.get("Aiko", "sees")[0]).startswith("Aiko sees [encrypted]")
        with pytest.raises(WrongKey):
            keyless.entities.remember("Aiko", {"pin": "in the clear"})


def test_erasing_a_memory_takes_the_facts_that_have_no_other_source(mem):
    first, second = mem.add("One").id, mem.add("Two").id
    alone = mem.facts.set("Aiko", "works_at", "Zebracorp", sources=[first])
    mem.facts.correct(alone.id, object="Zebra Ltd")
    mem.facts.add("Aiko", "speaks", "French", sources=[first, second])
    mem.facts.add("Aiko", "speaks", "Thai")
    mem.facts.add("Aiko", "speaks", "Thai", sources=[first])
    mem.erase(first)
    assert [(fact.object, fact.sources) for fact in mem.facts.timeline("Aiko")] == [("French", [second]), ("Thai", [])]
    assert mem.facts.get(known_at=alone.recorded_at) == []
    assert [entity.name for entity in mem.entities.list()] == ["Aiko", "French", "Thai"]


def test_erasing_an_entity_leaves_no_trace_of_it(tmp_path, open_at):
    ann, bob = (open_at(tmp_path / "team.db", agent=agent) for agent in ("ann", "bob"))
    ann.entities.remember("crm:1", {"hobby": "quoits"}, name="Zed Vexley", aliases=["Zeddy"])
    ann.entities.merge(ann.entities.remember("Mr Plumtree").id, "crm:1")
    bob.facts.add("Aiko", "knows", "Zeddy", private=True)
    bob.facts.set("Aiko", "lives_in", "Osaka")
    open_at(tmp_path / "team.db").purge(entity="Zeddy")
    assert [fact.object for fact in bob.facts.timeline("Aiko")] == ["Osaka"]
    assert not [word for word in (b"vexley", b"zeddy", b"quoits", b"plumtree") if word in bytes_of(tmp_path)]


def test_an_agent_erasing_an_entity_spares_the_private_facts_of_others(open_store):
    ann, bob = open_store(agent="ann"), open_store(agent="bob")
    ann.entities.remember("crm:1", {"hobby": "quoits"}, name="Zed", type="person", aliases=["Zeddy"])
    bob.facts.add("Zeddy", "owes", 5, private=True)
    assert ann.erase_entity("Zed").erased["facts"] == 1
    assert (ann.entities.list(), [str(fact) for fact in bob.facts.get()]) == ([], ["Zed owes 5"])
    assert [(one.type, one.aliases, one.properties) for one in bob.entities.list()] == [(None, [], {})]


@pytest.mark.parametrize(
    "mark",
    [
        lambda mem, fact: mem.facts.correct(fact.id, sensitive=True),
        lambda mem, fact: mem.facts.set("Aiko", "salary", 91234, sensitive=True),
        lambda mem, fact: mem.entities.remember("Aiko", sensitive=["salary"]),
    ],
)
def test_a_value_marked_sensitive_late_leaves_the_query_log(tmp_path, open_at, mark):
    mem = open_at(tmp_path / "team.db", key=KEY)
    fact = mem.facts.set("Aiko", "salary", 91234)
    assert "91234" in mem.queries.get(mem.ask("What is Aiko's salary?").query_id).response
    mark(mem, fact)
    assert [(record.text, record.response) for record in mem.queries.history()] == [("What is Aiko's salary?", None)]
    assert b"salary 91234" not in bytes_of(tmp_path)


def test_a_conflict_between_sensitive_values_shows_neither(quick):
    for salary in (55555, 66666):
        quick.facts.set("Ben", "salary", salary, valid_from="2024", sensitive=True)
    (conflict,) = quick.conflicts()
    assert [fact.object for fact in conflict.facts] == ["[sensitive]"] * 2 and "55555" not in conflict.reason
