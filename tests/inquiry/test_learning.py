import pytest
from support.programs import output_of, start_python

import yoriai
from yoriai.retrievers import RecentRetriever

NOTES = {
    "rumour": "Someone said that the deploy script for staging is broken.",
    "runbook": "Run make ship from the release branch.",
    "other": "Staging has its own database.",
    "lunch": "Lunch is at one.",
}


def fill(mem):
    mem.add_many({"id": id, "content": content, "metadata": {"team": "ops"}} for id, content in NOTES.items())
    return mem


def ids(found):
    return [hit.id for hit in found]


def test_feedback_moves_memories_for_similar_questions_only(open_store):
    mem, colleague = fill(open_store(agent="a")), open_store(agent="b")
    found = mem.search("deploy script for staging")
    assert found[0].id == "rumour"
    assert "runbook" not in ids(colleague.search("staging deploy script?"))

    mem.feedback(found.query_id, useful=["runbook"], not_useful=["rumour"])
    again = ids(colleague.search("staging deploy script?"))
    assert again[0] != "rumour"
    assert "runbook" in again
    assert ids(colleague.search("who said it is broken")) == ["rumour"]
    assert [edge.useful for edge in mem.queries.edges(found.query_id) if edge.memory_id == "rumour"] == [False]


def test_feedback_never_overrides_a_filter(open_at):
    mem = fill(open_at(":memory:"))
    mem.add("Deploy on Fridays.", {"team": "web"}, id="web")
    mem.feedback(mem.search("deploy").query_id, useful=["runbook"])
    assert ids(mem.search("deploy", filters={"team": "web"})) == ["web"]


def test_feedback_can_be_repeated_and_changed(mem):
    query_id = fill(mem).search("deploy").query_id
    assert [mem.feedback(query_id, useful=["lunch"]).outcome for _ in range(2)] == ["recorded", "unchanged"]
    assert "lunch" in ids(mem.search("deploy"))
    mem.feedback(query_id, not_useful=["lunch"])
    assert "lunch" not in ids(mem.search("deploy"))


def test_a_tasks_outcome_alone_counts_a_little(open_at):
    mem = fill(open_at(":memory:"))
    mem.feedback(mem.search("deploy script").query_id, success=True)
    assert "feedback" in mem.search("deploy script for staging")[0].why.signals


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({}, yoriai.InvalidInput),
        ({"useful": "rumour"}, yoriai.InvalidInput),
        ({"useful": ["rumour"], "not_useful": ["rumour"]}, yoriai.InvalidInput),
        ({"useful": ["rumour", "absent"]}, yoriai.NotFound),
        ({"query_id": "query_1_abc", "success": True}, yoriai.NotFound),
    ],
)
def test_bad_feedback_changes_nothing(open_at, arguments, error):
    mem = fill(open_at(":memory:"))
    with pytest.raises(error):
        mem.feedback(**{"query_id": mem.search("deploy").query_id, **arguments})
    assert mem.queries.stats().rated == 0


def test_feedback_waits_for_a_query_that_another_process_has_queued(tmp_path, open_at):
    mem = fill(open_at(tmp_path / "team.db"))
    program = """
        import sys, time, yoriai
        mem = yoriai.open(sys.argv[1], embedder=None)
        print(mem.search("deploy").query_id, flush=True)
        while mem.count() == 4:
            time.sleep(0.02)
    """
    other = start_python(program, tmp_path / "team.db")
    try:
        assert mem.feedback(other.stdout.readline().strip(), useful=["runbook"]).outcome == "recorded"
    finally:
        mem.add("The other process may stop.")
        output_of(other)


def test_replay_reports_the_change_and_logs_nothing(mem):
    fill(mem)
    mem.feedback(mem.search("staging database", filters={"team": {"$ne": "web"}}).query_id, useful=["other"])
    mem.feedback(mem.search("lunch").query_id, useful=["lunch"])
    report = mem.replay({"retriever": RecentRetriever(top_k=1)})
    assert (report.questions, report.before.recall, report.after.recall) == (2, 1.0, 0.5)
    assert [(shift.text, shift.after) for shift in report.shifts] == [("staging database", 0.0)]
    assert mem.queries.stats().total == 2
    with pytest.raises(yoriai.InvalidInput, match="Did you mean 'effort'"):
        mem.replay({"efort": "fast"})


def test_replay_does_not_let_a_question_learn_from_itself(open_at):
    mem = fill(open_at(":memory:"))
    mem.feedback(mem.search("how to deploy").query_id, useful=["runbook"])
    assert mem.replay().after.recall == 0
    mem.feedback(mem.search("how do I deploy").query_id, useful=["runbook"])
    report = mem.replay(baseline={"learning": False})
    assert (report.before.recall, report.after.recall, report.better) == (0, 1, 2)
