from concurrent.futures import ThreadPoolExecutor

import pytest

import yoriai
from yoriai import InvalidInput, NotFound


def test_a_session_holds_searchable_turns_state_tool_results_and_tasks(open_store):
    mem, teammate = open_store(agent="planner"), open_store(agent="writer")
    chat = mem.session("chat-7")
    chat.add("Can we fly to Sapporo?", speaker="Aiko")
    chat.add_tool_result("flights", {"carrier": "Airdo", "yen": 18000}, arguments={"to": "CTS"})
    chat.set("budget", {"yen": 10000})
    chat.set("budget", {"yen": 20000})
    chat.add_task("book the hotel")
    chat.add_task("rent skis")
    chat.complete("book the hotel")
    mem.session("other").add("Sapporo is also a beer.")

    same = teammate.session("chat-7")
    assert same.state() == {"budget": {"yen": 20000}}
    assert [(task.text, task.done) for task in same.checklist()] == [("book the hotel", True), ("rent skis", False)]
    assert same.search("airdo")[0].metadata["arguments"] == {"to": "CTS"}
    assert {hit.session for hit in same.search("sapporo")} == {"chat-7"}
    assert same.set("budget", {"yen": 20000}).outcome == "unchanged"
    assert [(info.id, info.memories) for info in mem.sessions.list()] == [("chat-7", 5), ("other", 1)]
    with pytest.raises(NotFound, match="no task"):
        chat.complete("fly")


def test_ending_a_session_keeps_only_what_was_promoted(mem):
    provenance = mem.add("The session field alone expires nothing.", session="chat")
    with mem.session("chat") as chat:
        chat.add("small talk")
        kept = chat.add("Aiko is allergic to buckwheat.")
        assert chat.promote(kept.id, metadata={"topic": "health"}).ids == [kept.id]
        assert chat.promote(kept.id).outcome == "unchanged"
    assert [entry.id for entry in mem.entries()] == [provenance.id, kept.id]
    promoted = mem.search("buckwheat", filters={"topic": "health"})[0]
    assert (promoted.tier, promoted.expires_at) == ("long_term", None)
    with pytest.raises(NotFound, match="no session"):
        chat.end()


def test_a_session_ends_when_idle_and_any_use_keeps_it_alive(mem, travel):
    chat = mem.session("chat", idle="30m")
    first = chat.add("The first thing said.")
    conclusion = mem.add("A conclusion.", sources=[first.id])
    for use in (chat.state, lambda: chat.add("More."), lambda: chat.search("first"), chat.entries):
        travel("29m")
        use()
    assert mem.search("first thing")[0].id == first.id and mem.get(conclusion.id)
    travel("33m")
    assert (chat.entries(), mem.count(), mem.sessions.list()) == ([], 0, [])
    chat.add("A new start.")
    assert [entry.content for entry in chat.entries()] == ["A new start."]


def test_revising_a_sessions_memory_renews_the_session(mem, travel):
    chat = mem.session("chat", idle="30m")
    note, other = chat.add("draft"), chat.add("other")
    travel("20m")
    mem.revise(note.id, "final")
    travel("20m")
    assert [(entry.id, entry.version) for entry in chat.entries()] == [(note.id, 2), (other.id, 1)]


def test_what_is_derived_from_a_promoted_memory_lasts_too(local, travel):
    said = local.session("chat").add("We chose Postgres.")
    local.add("So we need a DBA.", sources=[said.id])
    local.session("chat").promote([said.id])
    travel("30d")
    assert local.count() == 2


def test_an_error_leaves_the_session_to_be_taken_up_again(local):
    with pytest.raises(KeyError), local.session("job") as job:
        job.set("step", 3)
        raise KeyError
    assert local.session("job").state() == {"step": 3}


def test_a_short_term_memory_with_no_session_lasts_a_day(local, travel):
    local.add("scratch", tier="short_term")
    travel("23h")
    assert local.count() == 1
    travel("2h")
    assert local.count() == 0


def test_another_agents_private_notes_are_neither_shown_nor_ended(open_store):
    mem, other = open_store(agent="a"), open_store(agent="b")
    other.session("chat").add("my own thought", private=True)
    assert mem.sessions.list() == mem.session("chat").entries() == []
    mem.session("chat").end()
    assert len(other.session("chat").entries()) == 1


def test_agents_that_set_one_key_at_once_make_one_item(open_store):
    handles = [open_store(agent=f"agent-{number}") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda mem: mem.session("chat").set("owner", mem.agent), handles))
    assert len(handles[0].session("chat").entries()) == 1


def test_the_archive_is_searched_on_request_and_can_be_restored(mem):
    note = mem.add("The old office was in Kobe.", {"city": "Kobe"})
    assert mem.archive(note.id).outcome == "archived"
    assert mem.archive([note.id]).outcome == "unchanged"
    assert not mem.search("kobe") and mem.count({"city": "Kobe"}) == 0
    assert [hit.id for hit in mem.search("kobe", archive=True)] == [note.id]
    assert mem.unarchive([note.id]).ids == [note.id]
    assert [(hit.id, hit.version) for hit in mem.search("kobe")] == [(note.id, 1)]
    with pytest.raises(NotFound, match="nope"):
        mem.archive([note.id, "nope"])
    with pytest.raises(InvalidInput, match="Promote"):
        mem.archive(mem.session("chat").add("hello").id)
    assert mem.count(archive=True) == 0


def test_saying_an_archived_memory_again_restores_it_but_importing_it_again_does_not(mem):
    said, imported = mem.add("said"), mem.add("imported", id="row-1")
    mem.archive([said.id, imported.id])
    assert (mem.add("said").id, mem.add("imported", id="row-1").outcome) == (said.id, "unchanged")
    assert [entry.content for entry in mem.entries()] == ["said"]


def test_what_is_promoted_does_not_end_with_its_source(mem):
    said = mem.sessions.add("chat", "I am allergic to soba.")
    note = mem.add("Aiko avoids soba.", tier="short_term", session="chat", sources=[said.id])
    with pytest.raises(yoriai.InvalidInput, match=said.id):
        mem.sessions.promote("chat", [note.id])
    mem.sessions.promote("chat", [note.id, said.id])
    mem.sessions.end("chat")
    assert mem.get(note.id).expires_at is None
