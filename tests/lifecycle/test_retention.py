import pytest

from yoriai import InvalidInput


def contents(mem, **options):
    return sorted(entry.content for entry in mem.entries(**options))


def test_with_no_policy_nothing_is_hidden_and_the_store_says_what_is_due(mem, travel):
    forgotten = mem.add("an old remark")
    mem.add("the founding charter", importance_score=1.0)
    travel("3y")
    mem.add("news")
    assert (mem.maintain().outcome, mem.count(), mem.retention.get()) == ("unchanged", 3, None)
    stats = mem.stats()
    assert (stats.retention, stats.due_for_review, stats.least_important[0].id) == ("none", 1, forgotten.id)
    assert "No retention policy" in stats.notices[0]
    [finding] = [finding for finding in mem.doctor().findings if finding.check == "retention"]
    assert finding.status == "notice" and "review: 1" in finding.detail
    mem.retention.set("forever")
    assert (mem.stats().notices, mem.retention.get()) == ([], [])


def test_a_ttl_policy_takes_effect_with_no_sweep_on_old_and_new_memories(open_store, travel):
    before = open_store()
    before.add("from before the policy")
    before.add("has its own ttl", ttl="100d")
    mem = open_store(retention="30d")
    travel("20d")
    before.add("from a handle that was not told")
    assert open_store(tenant="other").add("another tenant's").expires_at is None
    travel("11d")
    assert contents(mem) == ["from a handle that was not told", "has its own ttl"]
    travel("20d")
    assert contents(mem) == ["has its own ttl"]


def test_lifting_a_policy_saves_what_has_not_expired(mem, travel):
    mem.retention.set("30d")
    source = mem.add("a source")
    mem.add("derived", sources=[source.id])
    assert mem.retention.set("forever").rescheduled == 1
    travel("1y")
    assert mem.count() == 2


def test_saying_something_again_restarts_its_time(local, travel):
    local.retention.set("30d")
    local.add("still true")
    travel("29d")
    local.add("still true")
    assert local.maintain().outcome == "unchanged"
    travel("29d")
    assert local.count() == 1


def test_rules_archive_by_age_and_then_delete_for_every_agent(open_store, travel):
    admin, agent = open_store(), open_store(agent="a")
    agent.add("a log line", {"type": "log"}, private=True)
    agent.add("a decision", {"type": "decision"})
    agent.add("an old event", time="2001-01-01")
    rules = [{"age": "30d"}, {"age": "90d", "action": "delete", "filters": {"type": "log"}}]
    assert admin.retention.set(rules, dry_run=True).archived == 1
    assert (admin.retention.get(), agent.count()) == (None, 3)
    assert admin.retention.set(rules).archived == 1
    assert admin.retention.set(rules).outcome == "unchanged"
    travel("31d")
    assert admin.maintain().archived == 2 and agent.count(archive=True) == 3
    travel("60d")
    assert admin.maintain().deleted == 1
    assert contents(agent, archive=True) == ["a decision", "an old event"]


def test_what_is_restored_is_not_archived_again_at_once(local, travel):
    note = local.add("an old event", time="2001-01-01")
    local.retention.set({"age": "30d"})
    local.unarchive(note.id)
    assert local.maintain().archived == 0
    travel("31d")
    assert local.maintain().archived == 1


def test_the_policy_is_applied_by_itself_once_a_day(open_store, travel):
    checker = open_store()
    checker.add("old")
    checker.retention.set({"age": "30d"})
    travel("31d")
    with open_store() as writer:
        writer.add("new")
    assert contents(checker) == ["new"]


def test_importance_moves_with_use_ratings_and_age(mem, travel):
    ids = {name: mem.add(name).id for name in ("untouched", "retrieved", "praised", "panned")}
    for _ in range(3):
        mem.search("retrieved")
        mem.feedback(mem.search("praised").query_id, useful=[ids["praised"]])
        mem.feedback(mem.search("panned").query_id, not_useful=[ids["panned"]])
    scores = {name: mem.importance(id).score for name, id in ids.items()}
    assert sorted(scores, key=scores.get) == ["panned", "untouched", "retrieved", "praised"]
    travel("180d")
    assert mem.importance(ids["untouched"]).score == pytest.approx(0.25, abs=0.001)


def test_maintenance_never_decays_anything(local, travel):
    note = local.add("a note")
    local.retention.set({"importance_below": 0.2})
    travel("180d")
    before = local.importance(note.id).score
    assert [local.maintain().outcome for _ in range(5)] == ["unchanged"] * 5
    assert local.importance(note.id).score == pytest.approx(before)


def test_a_floor_of_importance_spares_what_is_in_use_even_after_the_log_forgets(mem, travel):
    mem.add("unused")
    mem.add("consulted")
    travel("170d")
    mem.search("consulted")
    mem.retention.set({"importance_below": 0.2})
    travel("100d")
    mem.queries.prune()
    assert mem.queries.history() == []
    mem.maintain()
    assert contents(mem) == ["consulted"]


def test_use_alone_does_not_entrench_a_memory(local):
    popular = local.add("The deploy runbook is in the wiki.")
    for _ in range(200):
        local.search("deploy runbook")
    better = local.add("The deploy runbook for payments moved to the handbook.")
    assert local.search("payments deploy runbook")[0].id == better.id
    assert local.importance(popular.id).score < 0.6


def test_deleting_an_unimportant_summary_takes_its_sources_but_a_used_one_keeps_them(local, travel):
    for topic in ("coffee machine is on the landing", "printer is in the basement"):
        local.add_many([{"content": f"The {topic}."}, {"content": f"Note that the {topic}."}])
    local.consolidate()
    travel("300d")
    local.search("printer", limit=1)
    local.retention.set({"importance_below": 0.2, "action": "delete"})
    assert (local.count(), local.count(archive=True)) == (1, 2)
    assert not local.search("coffee", archive=True)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("never", "forever"),
        ([], "forever"),
        (90, "1.5 minutes"),
        ({"age": "6m"}, "6 minutes"),
        ({"ages": "1d"}, "Did you mean 'age'"),
        ({"action": "delete"}, "at least one"),
        ({"age": "1d", "action": "hide"}, "archive, delete"),
        ({"importance_below": 2}, "0 to 1"),
        ({"age": "1d", "filters": {"a": {"$bad": 1}}}, "operator"),
    ],
)
def test_a_bad_policy_names_its_cause(open_at, policy, cause):
    with pytest.raises(InvalidInput, match=cause):
        open_at(":memory:", retention=policy)
