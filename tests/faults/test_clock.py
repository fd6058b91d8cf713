"""A clock that steps back, as it does after a correction or when a virtual machine is restored."""

import time

import pytest

from yoriai import NotFound


@pytest.fixture
def step_back(monkeypatch):
    def step(seconds=86_400):
        before = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: before() - seconds * 10**9)
        monkeypatch.setattr(time, "time", lambda: time.time_ns() / 10**9)

    return step


def test_versions_and_changes_keep_their_order(mem, step_back):
    mem.add("We ship on Friday.", id="plan")
    cursor = mem.changes()[-1].cursor
    step_back()
    mem.revise("plan", "We ship on Monday.")
    mem.add("Lunch is at noon.", id="lunch")
    assert [change.id for change in mem.changes(cursor)] == [entry.id for entry in mem.entries()] == ["plan", "lunch"]
    times = [change.at for change in mem.changes()]
    assert times == sorted(times)
    assert mem.search("when do we ship?")[0].content == "We ship on Monday."
    assert mem.search("what about lunch today?")[0].id == "lunch"
    assert mem.stats() and mem.doctor().healthy


def test_the_value_that_was_set_last_holds(mem, step_back):
    source = mem.add("Aiko lives in Osaka.")
    mem.facts.set("Aiko", "lives_in", "Osaka", sources=[source.id])
    mem.entities.remember("Aiko", {"role": "CFO"})
    mem.working.set("step", "1")
    mem.sessions.set("chat", "step", "1")
    step_back()
    assert [fact.object for fact in mem.facts.get("Aiko", "lives_in")] == ["Osaka"]
    move = mem.facts.set("Aiko", "lives_in", "Kobe")
    mem.entities.remember("Aiko", {"role": "CEO"})
    mem.working.set("step", "2")
    mem.sessions.set("chat", "step", "2")
    assert [fact.object for fact in mem.facts.get("Aiko", "lives_in")] == ["Kobe"]
    assert [fact.object for fact in mem.search("Where does Aiko live?").facts if fact.predicate == "lives_in"] == [
        "Kobe"
    ]
    assert mem.entities.get("Aiko").properties == {"role": "CEO"}
    assert mem.working.get().state == mem.sessions.state("chat") == {"step": "2"}
    mem.facts.end(move.id)
    assert mem.facts.get("Aiko", "lives_in") == []


def test_no_query_is_lost_and_feedback_still_finds_its_query(mem, step_back):
    mem.add("We ship on Friday.", id="plan")
    first = mem.search("when do we ship?")
    step_back()
    second = mem.search("which day do we ship?")
    for found in (first, second):
        mem.feedback(found.query_id, useful=["plan"])
    assert {query.id for query in mem.queries.history()} == {first.query_id, second.query_id}
    assert mem.queries.stats().total == 2


def test_an_erasure_still_outranks_an_earlier_backup(mem, step_back, tmp_path):
    mem.add("a secret", id="secret")
    mem.add("kept", id="kept")
    mem.backup(tmp_path / "backup.db")
    step_back()
    mem.erase("secret")
    mem.restore(tmp_path / "backup.db", overwrite=True)
    assert [entry.id for entry in mem.entries()] == ["kept"]


def test_a_ttl_runs_for_its_length_from_the_write(mem, step_back):
    mem.add("first")
    step_back()
    mem.add("passing", id="passing", ttl="1h")
    step_back(-3_500)
    assert mem.get("passing")
    step_back(-200)
    with pytest.raises(NotFound):
        mem.get("passing")
