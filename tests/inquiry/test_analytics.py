from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import yoriai


def test_stats_count_hits_spikes_errors_and_success(mem):
    assert mem.queries.stats().total == 0
    mem.add("We ship on Friday.")
    mem.feedback(mem.search("ship friday").query_id, success=True)
    mem.feedback(mem.search("zebra stripes").query_id, success=False)
    mem.queries.save("mine", has_spike=True)
    with pytest.raises(yoriai.InvalidInput):
        mem.search("")
    stats = mem.queries.stats()
    assert (stats.total, stats.hit_rate, stats.spike_rate, stats.errors) == (4, 0.5, 0.25, 1)
    assert (stats.rated, stats.success_rate) == (2, 0.5)
    assert 0 < stats.p50_ms <= stats.p95_ms
    assert mem.queries.stats(since=datetime.now(UTC) + timedelta(hours=1)).total == 0


def test_the_trend_follows_the_tenants_days(open_store):
    mem = open_store(query_storage={"retention_days": None})
    mem.configure(timezone="America/New_York")
    # The clocks went forward on 10 March.
    for time, spiked in (("09T23:30", True), ("10T00:30", False), ("10T23:30", True), ("12T00:10", False)):
        mem.queries.save("q", timestamp=f"2024-03-{time}", has_spike=spiked)
    days = mem.queries.trend()
    assert [(day.total, day.spike_rate) for day in days] == [(1, 1), (2, 0.5), (0, 0), (1, 0)]
    assert days[2].start == datetime(2024, 3, 11, tzinfo=ZoneInfo("America/New_York"))
    assert [len(mem.queries.trend(step)) for step in ("hour", "week", "month")] == [49, 2, 1]


def test_gaps_group_misses_by_topic_until_they_are_answered(open_at):
    mem = open_at(":memory:", embedder="auto")
    mem.add("We ship on Friday.")
    refunds = ["What is the refund policy?", "refund policy for annual plans", "How do refunds work?"]
    for question in (*refunds, "Where is the wifi password?", "When do we ship?"):
        mem.search(question)
    first, second = mem.queries.gaps()
    assert (first.count, set(first.questions), second.count) == (3, set(refunds), 1)
    assert "refund" in first.topic

    mem.add("The wifi password is on the fridge.")
    mem.search("where is the WiFi password")
    assert [gap.count for gap in mem.queries.gaps()] == [3]


def test_past_questions_are_found_by_meaning_and_related(open_at):
    mem = open_at(":memory:", embedder="auto")
    note = mem.add("The car's tyres were changed in May.")
    ids = [mem.search(text).query_id for text in ("When were the car's tyres changed?", "car tyres", "lunch menu")]
    mem.search("car tyres")
    assert mem.queries.search("automobile wheels", limit=1)[0].query.text == "car tyres"
    (match,) = mem.queries.related(ids[0])
    assert (match.query.text, match.shared) == ("car tyres", [note.id])


def test_the_chance_of_a_spike_comes_from_similar_questions(open_at):
    mem = open_at(":memory:")
    for number in range(10):
        mem.queries.save(f"Where was the director of film {number} born?", has_spike=True)
        mem.queries.save(f"What is the total of invoice {number}?")
    assert mem.queries.spike_chance("Where was the director of film Ran born?").chance > 0.8
    assert mem.queries.spike_chance("What is the total of invoice X?").chance < 0.2
    unlike = mem.queries.spike_chance("zebra")
    assert (unlike.chance, unlike.similar) == (0.5, 0)


def test_memories_are_valued_by_use_and_ratings(mem):
    good, noise, idle = (mem.add(text) for text in ("Deploy with make ship.", "Deploy rumours.", "Lunch is at one."))
    for _ in range(3):
        mem.feedback(mem.search("deploy").query_id, useful=[good.id])
    assert [(own.id, own.retrieved, own.useful) for own in mem.queries.values()] == [(good.id, 3, 3), (noise.id, 3, 0)]
    assert mem.queries.values(idle.id)[0].value == 0
    assert [own.id for own in mem.queries.unused()] == [idle.id]
    assert [own.id for own in mem.queries.unhelpful(min_retrieved=3)] == [noise.id]
    assert mem.queries.unhelpful(min_retrieved=4) == []


def test_an_experiment_assigns_evenly_and_for_good(open_at):
    mem = open_at(":memory:")
    arms = [mem.experiments.assign("trial", f"task {number}") for number in range(400)]
    assert 160 < arms.count("with_memory") < 240
    assert [open_at(mem.storage).experiments.assign("trial", f"task {number}") for number in range(20)] == arms[:20]
    with pytest.raises(yoriai.Conflict, match="has the arms"):
        mem.experiments.assign("trial", "task 0", arms=["keywords", "hybrid"])
    with pytest.raises(yoriai.NotFound):
        mem.experiments.record("trial", "unassigned", success=True)


def test_intervals_match_a_published_example(open_at):
    """Newcombe (1998), example (a): 56/70 against 48/80."""
    mem = open_at(":memory:")
    outcomes = {"a": [True] * 48 + [False] * 32, "b": [True] * 56 + [False] * 14}
    for unit in map(str, range(300)):
        if left := outcomes[mem.experiments.assign("trial", unit, arms=["a", "b"])]:
            mem.experiments.record("trial", unit, success=left.pop())
    control, other = mem.experiments.report("trial").arms
    assert (control.trials, other.trials, control.assigned + other.assigned) == (80, 70, 300)
    assert other.lift_interval == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_experiments_are_kept_on_every_ledger(mem):
    arm = mem.experiments.assign("trial", "task")
    assert [mem.experiments.record("trial", "task", success=True) for _ in range(2)] == ["recorded", "unchanged"]
    (experiment,) = mem.experiments.list()
    assert [(own.name, own.success_rate) for own in experiment.arms if own.trials] == [(arm, 1.0)]
