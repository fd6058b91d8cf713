import random
import re
import time
from pathlib import Path

import pytest
from support.embedders import hashing
from support.programs import cli, cli_json
from support.traces import bytes_in, furnish, traces

from yoriai import InvalidInput, NotFound

TENANTS = ["john_doe", "john-doe", "John_Doe", "john", "a.b@example.com", "%", "*", "../x"]


def test_the_receipt_counts_what_went_and_quotes_none_of_it(mem):
    note = mem.add("The vault code is zanzibar.")
    mem.revise(note.id, "The vault code is now zanzibar2.")
    derived = mem.add("It changed.", sources=[note.id])
    other = mem.add("The vault is in the cellar.")
    mem.facts.add("vault", "code", "zanzibar2", literal=True, sources=[note.id])
    mem.facts.add("vault", "is_a", "safe", sources=[note.id, other.id])

    rehearsed = mem.erase(note.id, dry_run=True)
    assert (rehearsed.outcome, mem.count()) == ("dry run", 3)
    receipt = mem.erase(note.id)
    assert receipt.erased == rehearsed.erased == {"memories": 2, "earlier_versions": 1, "facts": 1}
    assert sorted(receipt.ids) == sorted([note.id, derived.id])
    assert "zanzibar" not in repr(receipt)
    assert [(fact.object, fact.sources) for fact in mem.facts.get("vault")] == [("safe", [other.id])]
    assert ["WAL" in place for place in receipt.unreached] == [True] * mem.storage.database.location.startswith("postg")


@pytest.mark.parametrize(
    "arguments", [{}, {"filters": {}}, {"ids": []}, {"id": "a", "filters": {"x": 1}}, {"ids": "a"}, {"id": ""}]
)
def test_an_unclear_target_is_refused(open_at, arguments):
    mem = open_at(":memory:")
    mem.add("kept", id="a")
    with pytest.raises(InvalidInput):
        mem.erase(**arguments)
    assert mem.count() == 1


def test_one_unknown_id_stops_the_whole_erasure(mem):
    mem.add("kept", id="a")
    with pytest.raises(NotFound, match="'b'"):
        mem.erase(ids=["a", "b"])
    assert mem.count() == 1
    assert mem.erase(filters={"user": "nobody"}).outcome == "unchanged"


def test_a_filter_reaches_archived_and_expired_memories(mem):
    for options in ({}, {"tier": "archive"}, {"ttl": 0.01}):
        mem.add(f"zanzibar {options}", {"user": "alice"}, **options)
    mem.add("Bob's note", {"user": "bob"})
    time.sleep(0.02)
    assert mem.erase(filters={"user": "alice"}).erased == {"memories": 3}
    assert traces(mem, "zanzibar") == set()
    assert mem.count() == 1


def test_only_a_purge_reaches_another_agents_private_memories(open_store):
    owner, other, admin = open_store(agent="owner"), open_store(agent="other"), open_store()
    shared = other.add("Shared", {"user": "alice"})
    derived = owner.add("Privately derived", sources=[shared.id], private=True)
    secret = owner.add("zanzibar", {"user": "alice"}, private=True)

    receipt = other.erase(filters={"user": "alice"})
    assert receipt.ids == [shared.id]
    assert derived.id not in repr(receipt) and not any("private" in place for place in receipt.unreached)
    assert [entry.id for entry in owner.entries()] == [secret.id]
    with pytest.raises(InvalidInput, match="no agent"):
        other.purge(filters={"user": "alice"})
    assert "Use purge" in admin.erase(filters={"user": "alice"}).unreached[0]
    assert admin.purge(filters={"user": "alice"}).erased == {"memories": 1}
    assert traces(admin, "zanzibar") == set()


def test_an_entity_goes_with_the_questions_that_name_it(mem):
    mem.entities.remember("crm:9", {"diagnosis": "quinsy"}, name="Zanzibar Jones", aliases=["Zeejay"])
    mem.facts.add("Aiko", "knows", "crm:9")
    mem.add("Lunch with Zeejay.", id="old")
    mem.revise("old", "Lunch alone.")
    mem.add("A note", {"about": "zanzibar jones"})
    kept = mem.add("Mr Jones is someone else.")
    mem.search("What does Zanzibar Jones have?")

    with pytest.raises(InvalidInput, match="2 memories mention"):
        mem.erase_entity("Zeejay")
    assert "old" in mem.erase_entity("Zeejay", mentions=False, dry_run=True).unreached[0]
    assert mem.erase_entity("Zeejay", mentions=True).erased["memories"] == 2
    assert [traces(mem, word) for word in ("zanzibar", "zeejay", "quinsy", "crm:9")] == [set()] * 4
    assert [entry.id for entry in mem.entries()] == [kept.id]


def test_only_a_purge_reaches_another_agents_private_facts(open_store, tmp_path):
    owner, other, admin = open_store(agent="owner"), open_store(agent="other"), open_store()
    owner.facts.add("Vault", "code", "zanzibar", literal=True, private=True)
    other.facts.add("Vault", "colour", "quinsy", literal=True)
    admin.backup(before := tmp_path / "backups" / "before.db")
    assert other.erase_entity("Vault").erased == {"facts": 1, "entities": 1}
    owner.facts.add("Vault", "size", "large", literal=True)
    admin.backup(after := before.with_name("after.db"))

    for backup, predicates in ((after, ["code", "size"]), (before, ["code"])):
        admin.restore(backup, overwrite=True)
        assert sorted(fact.predicate for fact in owner.facts.get("Vault")) == predicates
    assert admin.purge(entity="Vault").erased == {"facts": 1, "entities": 1}
    admin.restore(after, overwrite=True)
    assert traces(admin, "vault") == set()


def test_a_namesakes_memories_survive_an_entitys_erasure(mem):
    mem.entities.remember("crm:1", name="John Doe", aliases=["Johnny"])
    mem.entities.remember("crm:2", name="John Doe")
    mem.add("John Doe called.", id="either")
    mem.add("Johnny called.", id="first")
    receipt = mem.erase_entity("crm:1", mentions=True)
    assert receipt.ids == ["first"]
    assert "either" in receipt.unreached[0]
    assert mem.entities.get("John Doe").id == "crm:2"


def test_logged_queries_can_be_erased(mem):
    mem.add("A note")
    first, second = (mem.search(text).query_id for text in ("zanzibar note", "another note"))
    assert mem.erase_queries(ids=[first]).erased == {"queries": 1}
    assert traces(mem, "zanzibar") == set()
    assert [record.id for record in mem.queries.history()] == [second]
    with pytest.raises(InvalidInput):
        mem.erase_queries()
    assert mem.erase_queries(all=True).erased == {"queries": 1}


def test_erasing_a_tenant_leaves_every_other_export_as_it_was(open_store, tmp_path):
    handles = [open_store(tenant=tenant) for tenant in TENANTS]
    for number, mem in enumerate(handles):
        mem.add(f"note {number}", id="same")
        mem.facts.add("Aiko", "number", number)
    furnish(handles[-1])

    def exported(mem):
        return Path(mem.export(tmp_path / "export.jsonl", overwrite=True).path).read_bytes()

    before = {mem: exported(mem) for mem in handles}
    for mem in handles:
        with pytest.raises(InvalidInput):
            mem.erase_tenant("someone else")
        mem.erase_tenant(mem.tenant)
        del before[mem]
        assert mem.count() == 0
        assert {other: exported(other) for other in before} == before


def test_an_erased_tenant_leaves_not_even_its_name(open_store):
    mem = open_store(tenant="zanzibar@example.com", embedder=hashing())
    furnish(mem)
    assert mem.erase_tenant(mem.tenant).erased["memories"] == 5
    assert [traces(mem, word) for word in ("zanzibar", "monday", "osaka")] == [set()] * 3
    mem.add("We begin again.")
    assert [hit.content for hit in mem.search("we ship")] == ["We begin again."]


def test_ids_leave_the_change_feed_on_request(mem, tmp_path):
    note = mem.add("A note", id="zanzibar@example.com")
    mem.backup(backup := tmp_path / "backups" / "copy.db")
    mem.erase(note.id)
    assert [change.id for change in mem.changes()] == ["zanzibar@example.com"]
    assert mem.scrub(ids=True).erased == {"ids": 1}
    mem.restore(backup, overwrite=True)
    assert traces(mem, "zanzibar") == set()
    mem.scrub(backups=True)
    assert b"zanzibar" not in backup.read_bytes()


@pytest.mark.parametrize(
    "move",
    [lambda mem, note: mem.revise(note.id, "harmless now"), lambda mem, note: mem.add(note.content, ttl=note.ttl)],
    ids=["revised", "renewed"],
)
def test_a_snapshot_keeps_no_word_of_a_memory_that_has_left_its_block(open_at, tmp_path, move):
    mem = open_at(tmp_path / "team.db", embedder=hashing(dimensions=4))
    note = mem.add("zanzibar", ttl="1d")
    mem.add_many({"content": f"note {n}"} for n in range(4_200))
    open_at(tmp_path / "team.db").search("note")
    assert "snapshots" in traces(mem, "zanzibar")
    move(mem, note)
    mem.erase(note.id)
    assert traces(mem, "zanzibar") == set()


def test_no_page_keeps_a_stale_copy_after_many_random_erasures(open_at, tmp_path):
    """SQLite before 3.55 fails this: rebalancing a page left old rows in its unused part."""
    mem, chance = open_at(tmp_path / "team.db"), random.Random(7)
    living, erased = [], set()

    def text(number):
        return f"zq{number:05}x" + " filler" * chance.randrange(chance.choice([3, 30, 300]))

    for start in range(0, 6_000, 500):
        numbers = chance.sample(range(start, start + 500), 500)
        mem.add_many({"id": str(n), "content": text(n)} for n in numbers)
        living += numbers
        for number in chance.sample(living, 30):
            mem.revise(str(number), text(number) + " again")
        chance.shuffle(living)
        living, doomed = living[350:], living[:350]
        mem.erase(ids=list(map(str, doomed)))
        erased.update(doomed)
        found = {int(n) for data in bytes_in(tmp_path).values() for n in re.findall(rb"zq(\d{5})x", data)}
        assert found == set(living)


def test_erasing_from_the_command_line(tmp_path):
    store = {"YORIAI_DB": str(tmp_path / "team.db"), "YORIAI_EMBEDDER": "none"}
    cli_json("add", "zanzibar", "--metadata", '{"user": "alice"}', **store)
    assert cli("erase", "--filters", "{}", **store).returncode == 2
    assert "1 memory" in cli("erase", "--filters", '{"user": "alice"}', **store).stdout
    assert not any(b"zanzibar" in data for data in bytes_in(tmp_path).values())
