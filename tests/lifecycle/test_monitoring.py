import apsw
import pytest
from support.embedders import Unreliable, hashing
from support.programs import cli, cli_json

from yoriai import EmbeddingWarning


def statuses(checkup):
    return {finding.check: finding.status for finding in checkup.findings}


def test_stats_gives_size_by_tier_hit_rate_latency_and_lag(open_store):
    mem, other = open_store(agent="a"), open_store(agent="b")
    mem.add("猫が好き")
    mem.add("cold", tier="archive")
    mem.session("chat").add("hello")
    mem.working.add("a turn")
    other.add("not counted for others", private=True)
    assert (mem.stats().hit_rate, mem.stats().growth.per_day) == (None, None)
    mem.search("猫が好き")
    mem.search("quantum chromodynamics")
    stats = mem.stats()
    sizes = {tier.tier: (tier.memories, tier.bytes) for tier in stats.tiers}
    assert sizes == {"working": (1, 6), "short_term": (1, 7), "long_term": (1, 14), "archive": (1, 6)}
    assert (stats.queries, stats.hit_rate, stats.index_lag) == (2, 0.5, 0)
    assert stats.latency_p95_ms >= stats.latency_p50_ms > 0
    other.archive(other.add("news").id)
    assert mem.stats().index_lag > 0


def test_the_forecast_follows_steady_growth_and_not_an_import(mem, travel):
    mem.add_many({"content": f"imported {number}"} for number in range(200))
    for day in range(9):
        travel("1d")
        mem.add_many({"content": f"note {day} {number}"} for number in range(10))
    growth = mem.stats().growth
    assert [day.added for day in growth.days] == [200] + [10] * 9
    assert (growth.per_day, growth.forecast[0].days, growth.forecast[0].memories) == (10, 30, 590)


def test_a_sound_store_is_healthy(open_store):
    mem = open_store(embedder=hashing())
    note = mem.add("one")
    mem.revise(note.id, "two")
    mem.archive(mem.add("three", sources=[note.id]).id)
    assert mem.doctor().healthy and mem.doctor(repair=True).healthy
    assert mem.search("two")[0].id == note.id


@pytest.mark.parametrize(
    ("damage", "check", "can_repair"),
    [
        ("DELETE FROM citations", "citations", True),
        ("UPDATE vectors SET data = x'0000c07f'", "vectors", True),
        ("UPDATE vectors SET seq = seq + 100", "vectors", True),
        ("UPDATE memories SET tier = 'archive' WHERE content = 'derived'", "index", True),
        ("UPDATE memories SET metadata = '{'", "ledger", False),
        ("UPDATE memories SET status = 'deprecated' WHERE content = 'derived'", "ledger", False),
    ],
)
def test_doctor_finds_damage_and_repairs_what_can_be_derived(open_at, tmp_path, damage, check, can_repair):
    mem = open_at(tmp_path / "team.db", embedder=hashing())
    source = mem.add("source")
    mem.add("derived", sources=[source.id])
    mem.search("source")
    apsw.Connection(str(tmp_path / "team.db")).execute(damage)
    assert statuses(mem.doctor())[check] == "problem"
    assert statuses(mem.doctor(repair=True))[check] == ("repaired" if can_repair else "problem")
    assert mem.doctor().healthy == can_repair


def test_doctor_gives_vectors_to_memories_that_wait_for_one(open_at):
    embedder = Unreliable(lambda text: "late" in text)
    mem = open_at(":memory:", embedder=embedder)
    mem.add("early")
    with pytest.warns(EmbeddingWarning):
        mem.add("late")
    assert (mem.stats().unembedded, statuses(mem.doctor())["vectors"]) == (1, "notice")
    assert not mem.doctor(repair=True).healthy
    embedder.fails_on = lambda text: False
    assert mem.doctor(repair=True).healthy and mem.stats().unembedded == 0


def test_doctor_says_when_the_model_cannot_read_the_tenants_language(open_at):
    mem = open_at(":memory:", embedder="all-MiniLM-L6-v2")
    mem.add("We ship on Friday.")
    assert statuses(mem.doctor())["language"] == "ok"
    mem.add("金曜日に出荷します。")
    [finding] = [finding for finding in mem.doctor().findings if finding.status == "problem"]
    assert finding.check == "language" and "yoriai reembed" in finding.detail


def test_the_command_line_sets_a_policy_and_fails_on_a_damaged_file(open_at, tmp_path):
    path = tmp_path / "team.db"
    with open_at(path) as mem:
        mem.add_many({"content": f"note {number} " * 40} for number in range(300))
    store = ("--db", path, "--embedder", "none")
    assert cli(*store, "retention", "set", '{"age": "180d"}').returncode == 0
    assert cli_json(*store, "stats")["retention"] == "archive what happened over 180 days ago"
    assert cli(*store, "doctor").returncode == 0
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 8192 * 8192 - 8192 * 3)
        file.write(b"\xff" * 8192)
    result = cli(*store, "doctor")
    assert result.returncode == 1 and "damaged" in result.stdout


def test_doctor_does_not_count_another_agents_private_memories(open_store):
    open_store(agent="planner").add("Only mine.", private=True)
    writer = open_store(agent="writer")
    writer.add("Shared.")
    assert [one.detail[:2] for one in writer.doctor().findings if one.check == "ledger"] == ["1 "]
