import time
from datetime import datetime, timedelta

import pytest

import yoriai
from yoriai import BatchError, Conflict, InvalidInput, MemoryEntry, NotFound


def test_every_field_comes_back(open_store):
    mem = open_store(agent="planner")
    fields = {
        "id": "会議#1",
        "title": "Plan",
        "speaker": "Aiko",
        "session": "chat-7",
        "private": True,
        "source": "mail",
        "confidence": 0.25,
        "importance_score": 0.9,
        "metadata": {"a": {"b": [1, 2.5, None, True]}, "%'\"": "猫"},
    }
    added = mem.add("We ship on Friday.", time="2024-03-01T09:00+09:00", ttl="1d", embedding=[0.5, -2], **fields)
    entry = mem.get("会議#1")
    assert entry == added
    assert {name: getattr(entry, name) for name in fields} == fields
    assert entry.time.isoformat() == "2024-03-01T09:00:00+09:00"
    assert (entry.agent, entry.ttl, entry.embedding, entry.version) == ("planner", 86_400, [0.5, -2], 1)
    assert abs(entry.expires_at - entry.created_at - timedelta(days=1)) < timedelta(seconds=5)


def test_a_revision_replaces_the_words_and_keeps_the_history(mem):
    note = mem.add("We ship on Friday.", {"prio": 2})
    assert mem.search("friday")[0].id == note.id
    revised = mem.revise(note.id, "We ship on Monday.")
    assert (revised.id, revised.version, revised.outcome, revised.metadata) == (note.id, 2, "revised", {"prio": 2})
    assert [hit.version for hit in mem.search("monday")] == [2]
    assert not mem.search("friday")
    history = [(entry.content, entry.status) for entry in mem.history(note.id)]
    assert history == [("We ship on Friday.", "deprecated"), ("We ship on Monday.", "active")]
    assert mem.count() == 1


def test_the_second_of_two_revisions_of_one_version_is_refused(open_store):
    first, second = open_store(agent="a"), open_store(agent="b")
    note = first.add("one")
    second.revise(note.id, "two", expected_version=1)
    with pytest.raises(Conflict, match="version 2"):
        first.revise(note.id, "three", expected_version=1)
    assert [(entry.content, entry.agent) for entry in first.history(note.id)] == [("one", "a"), ("two", "b")]


def test_storing_what_was_recalled_keeps_the_count_flat(mem):
    first = mem.add("The server listens on port 8080.")
    for _ in range(500):
        again = mem.add(mem.search("port")[0].content)
    assert (again.id, again.outcome, mem.count()) == (first.id, "unchanged", 1)
    assert mem.add_many(mem.search("port")).unchanged == 1


def test_nothing_is_merged_on_similarity(mem):
    for content in ("port 8080", "port 8081", "It is safe.", "It is not safe."):
        mem.add(content)
    mem.add_many([{"content": "ok", "speaker": "Aiko", "session": "chat"}] * 2)
    assert mem.count() == 6


@pytest.mark.parametrize(
    "difference", [{"metadata": {"a": 1}}, {"title": "T"}, {"private": True}, {"ttl": 60}, {"tier": "short_term"}]
)
def test_a_repeat_must_be_equal_in_everything(open_store, difference):
    mem = open_store(agent="a")
    plain, different = mem.add("same words"), mem.add("same words", **difference)
    assert different.id != plain.id
    assert mem.add("same words", **difference).id == different.id


def test_a_repeat_ignores_key_order_and_matches_only_the_current_version(mem):
    note = mem.add("draft", {"a": 1, "b": 2})
    assert mem.add("draft", {"b": 2, "a": 1}).id == note.id
    mem.revise(note.id, "final")
    assert mem.add("final", {"a": 1, "b": 2}).id == note.id
    assert mem.add("draft", {"a": 1, "b": 2}).id != note.id


def test_a_repeat_with_a_ttl_lasts_that_long_from_now(mem):
    first = mem.add("the build is red", ttl=60)
    assert mem.add("the build is red", ttl=60).expires_at > first.expires_at
    assert [hit.id for hit in mem.search("build")] == [first.id]


def test_an_expired_memory_frees_its_id(mem):
    mem.add("old", id="x", ttl=0.01)
    time.sleep(0.02)
    mem.add("new", id="x")
    assert [entry.content for entry in mem.history("x")] == ["new"]
    assert [hit.content for hit in mem.search("old new")] == ["new"]


def test_an_operation_that_changes_nothing_says_so(mem):
    mem.add("one", id="x")
    assert mem.add("one", id="x").outcome == mem.revise("x", "one").outcome == "unchanged"
    with pytest.raises(Conflict, match="revise"):
        mem.add("two", id="x")
    for call in (mem.get, mem.history, mem.erase, lambda id: mem.revise(id, "two")):
        with pytest.raises(NotFound, match="nope"):
            call("nope")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"content": " \n"}, "content is empty"),
        ({"content": "a\ud800"}, "surrogate"),
        ({"content": "a\0b"}, "NUL"),
        ({"content": 5}, "must be text"),
        ({"content": "x" * 1_000_001}, "limit"),
        ({"metadata": []}, "must be a dict"),
        ({"metadata": {"a": float("nan")}}, "nan"),
        ({"metadata": {1: 2}}, "key"),
        ({"metadata": {"a": "\ud800"}}, "surrogate"),
        ({"metadata": {"a": object()}}, "object"),
        ({"time": "2024-13-01"}, "2024-13-01"),
        ({"confidence": 2}, "from 0 to 1"),
        ({"ttl": -1}, "positive"),
        ({"tier": "hot"}, "long_term"),
        ({"private": True}, "agent="),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(open_at, arguments, cause):
    mem = open_at(":memory:")
    with pytest.raises(InvalidInput, match=cause):
        mem.add(**{"content": "fine", **arguments})
    assert mem.changes() == []


def test_an_unknown_argument_is_an_error(mem):
    with pytest.raises(TypeError, match="speeker"):
        mem.add("hi", speeker="Aiko")
    with pytest.raises(BatchError, match="Did you mean 'speaker'"):
        mem.add_many([{"content": "hi", "speeker": "Aiko"}])
    with pytest.raises(InvalidInput, match="Did you mean 'tenant'"):
        yoriai.open(":memory:", tennant="a")


@pytest.mark.parametrize("bad", [{"content": ""}, {"content": "other", "id": "0"}, "text"])
def test_a_batch_stores_exactly_the_rows_before_a_bad_one(mem, bad):
    rows = [{"content": f"row {number}", "id": str(number)} for number in range(1_500)]
    rows[1_200] = bad
    with pytest.raises(BatchError, match="Row 1200") as raised:
        mem.add_many(iter(rows))
    assert raised.value.row == 1_200
    assert [entry.id for entry in mem.entries()] == [str(number) for number in range(1_200)]


def test_a_batch_is_stored_as_it_streams(mem):
    def rows():
        for number in range(2_500):
            if number == 2_400:
                assert mem.count() == 2_000
            yield MemoryEntry(f"row {number}", time=datetime(2024, 1, 1))

    assert mem.add_many(rows()).added == 2_500


def test_changes_lists_what_happened_after_a_cursor(open_store):
    writer, reader = open_store(agent="writer"), open_store(agent="reader")
    kept, doomed = writer.add("kept"), writer.add("doomed")
    cursor = reader.changes()[-1].cursor
    writer.revise(kept.id, "kept, revised")
    writer.erase(doomed.id)
    writer.erase(writer.add("secret", private=True).id)
    changes = reader.changes(since=cursor)
    assert [(c.kind, c.id, c.agent) for c in changes] == [
        ("revised", kept.id, "writer"),
        ("erased", doomed.id, "writer"),
    ]
    assert reader.changes(since=changes[-1].cursor) == []


def test_erase_takes_every_version(mem):
    note = mem.add("alpha")
    mem.revise(note.id, "beta")
    assert mem.search("beta")
    mem.erase(note.id)
    assert (mem.count(), list(mem.search("alpha beta"))) == (0, [])
    mem.add("gamma", id=note.id)
    assert len(mem.history(note.id)) == 1
