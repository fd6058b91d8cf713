import pytest

from yoriai import NotFound


def test_an_expired_memory_is_gone_from_every_read_with_no_sweep(open_store, travel):
    mem, other = open_store(agent="a"), open_store(agent="b")
    note = mem.add("The door code is zebra.", {"topic": "door"}, session="chat")
    mem.revise(note.id, "The door code is zebra now.", ttl="10m")
    derived = mem.add("So zebra opens the door.", sources=[note.id])
    mem.facts.set("door", "code", "zebra", sources=[note.id])
    mem.working.pin(id=note.id)
    cold = mem.add("zebra, archived", ttl="10m", tier="archive")
    assert len(other.search("zebra")) == other.count() == 2
    assert other.count({"topic": "door"}) == len(other.search("zebra", archive=True)) == 1

    travel("11m")
    for handle in (mem, other):
        assert not handle.search("zebra") and not handle.search("zebra", archive=True)
        assert "zebra" not in handle.context("what is the door code?").text
        assert handle.count() == handle.count({"topic": "door"}) == handle.count(archive=True) == 0
        assert list(handle.entries()) == list(handle.entries({"session": "chat"})) == handle.changes() == []
        assert sum(tier.memories for tier in handle.stats().tiers) == 0
        assert handle.entities.list() == []
        for read in (handle.get, handle.history, handle.importance, handle.unarchive):
            for id in (note.id, derived.id, cold.id):
                with pytest.raises(NotFound):
                    read(id)


def test_what_was_derived_follows_a_change_of_its_sources_expiry(mem, travel):
    shortened, renewed = mem.add("The office is closed."), mem.add("The build is red.", ttl="10m")
    gone, kept = mem.add("Work from home.", sources=[shortened.id]), mem.add("Do not deploy.", sources=[renewed.id])
    mem.revise(shortened.id, ttl="10m")
    travel("8m")
    mem.add("The build is red.", ttl="10m")
    travel("8m")
    assert {entry.id for entry in mem.entries()} == {renewed.id, kept.id}
    assert gone.id not in [hit.id for hit in mem.search("home")]


def test_maintenance_takes_expired_text_out_of_the_files(open_at, tmp_path, travel):
    mem = open_at(tmp_path / "team.db")
    mem.add("The door code is zebraquartz.", ttl="10m")
    mem.add("The door is blue.")
    travel("11m")

    def on_disk():
        return any(b"zebraquartz" in path.read_bytes() for path in tmp_path.iterdir())

    assert mem.maintain(dry_run=True).expired == 1 and on_disk()
    assert mem.maintain().expired == 1 and not on_disk()
    assert (mem.maintain().outcome, mem.count()) == ("unchanged", 1)


def test_a_later_write_clears_away_what_expired(open_store, travel):
    open_store().add("old", ttl="10m")
    travel("2h")
    with open_store() as writer:
        assert writer.maintain(dry_run=True).expired == 1
        checker = open_store()
        writer.add("new")
    assert checker.maintain(dry_run=True).expired == 0


def test_a_reused_id_inherits_nothing(mem, travel):
    mem.add("Aiko lives in Osaka.", id="x", ttl="10m")
    mem.facts.set("Aiko", "lives_in", "Osaka", sources=["x"])
    mem.working.pin(id="x")
    travel("11m")
    mem.add("Something else.", id="x")
    assert (mem.entities.list(), mem.working.get().pins) == ([], {})
