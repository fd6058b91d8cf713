import threading

import pytest
from support.embedders import hashing
from support.programs import cli, cli_json, run_python
from support.traces import bytes_in, furnish, furnish_with_upkeep, traces

import yoriai
from yoriai import Conflict, FormatError, InvalidInput, NotFound, StorageError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "backups" / "copy.db"


def held_in(path):
    return b"".join(bytes_in(path.parent).values())


def test_a_backup_is_a_store_that_holds_only_its_tenant(open_store, open_at, path):
    mem = open_store(embedder=hashing())
    furnish(mem)
    furnish_with_upkeep(mem)
    open_store(tenant="other").add("zanzibar")
    assert mem.backup(path).rows["memories"] == 11
    assert (path.stat().st_mode & 0o777, list(path.parent.iterdir())) == (0o600, [path])
    assert b"zanzibar" not in held_in(path)
    assert list(open_at(path).export_rows()) == list(mem.export_rows())


def test_a_restore_replaces_data_only_when_told_to(open_store, path):
    mem, bystander = open_store(embedder=hashing()), open_store(embedder=hashing())
    furnish(mem)
    before = list(mem.export_rows())
    mem.backup(path)
    mem.revise("plan", "We never ship.")
    assert bystander.search("ship")[0].content == "We never ship."
    cursor = mem.changes()[-1].cursor
    with pytest.raises(Conflict, match="overwrite"):
        mem.restore(path)
    mem.restore(path, overwrite=True)
    assert list(mem.export_rows()) == before
    assert bystander.search("ship")[0].content == "We ship on Monday."
    later = mem.add("Later")
    assert [change.id for change in mem.changes(since=cursor)] == [later.id]


def test_a_backup_taken_beside_a_writer_is_one_moment(open_store, open_at, path):
    mem, writer, stop = open_store(), open_store(), threading.Event()
    mem.add_many({"content": f"note {n}"} for n in range(1_500))

    def write():
        for n in range(10**6):
            writer.add_many({"content": f"{side} {n}", "metadata": {"side": side}} for side in "ab")
            if stop.is_set():
                return

    thread = threading.Thread(target=write)
    thread.start()
    try:
        mem.backup(path)
    finally:
        stop.set()
        thread.join()
    copy = open_at(path)
    assert copy.count({"side": "a"}) == copy.count({"side": "b"}) == (copy.count() - 1_500) / 2


def test_a_restore_erases_again_what_was_erased_since(mem, path):
    furnish(mem)
    note = mem.add("zanzibar")
    mem.facts.add("vault", "code", "zanzibar", literal=True, sources=[note.id])
    asked = mem.search("quinsy?").query_id
    mem.backup(path)
    assert "copy.db" in mem.erase(note.id).unreached[-1]
    mem.erase_entity("John Doe")
    mem.erase_queries(ids=[asked])

    again = mem.restore(path, overwrite=True).erased_again
    assert (again["memories"], again["queries"]) == (1, 1)
    assert [traces(mem, word) for word in ("zanzibar", "john doe", "quinsy")] == [set()] * 3

    mem.restore(path, overwrite=True, undo_erasures=True)
    mem.backup(path, overwrite=True)
    assert mem.restore(path, overwrite=True).erased_again == {}
    assert mem.get(note.id).content == "zanzibar"


def test_a_memory_that_took_an_erased_id_is_restored(mem, path):
    mem.erase(mem.add("first", id="x").id)
    mem.erase_entity(mem.entities.remember("crm:1").id)
    mem.add("second", id="x")
    mem.entities.remember("crm:1", name="Someone new")
    mem.backup(path)
    assert mem.restore(path, overwrite=True).erased_again == {}
    assert mem.get("x").content == "second"


def test_known_backups_can_be_scrubbed_and_still_restore(mem, open_at, path):
    furnish(mem)
    mem.add("zanzibar", id="x")
    mem.backup(path)
    mem.backup(path.with_name("moved.db"))
    path.with_name("moved.db").unlink()
    mem.erase("x")
    receipt = mem.scrub(backups=True)
    assert receipt.erased["memories"] == 1 and "moved.db is gone" in receipt.unreached[0]
    assert b"zanzibar" not in held_in(path)
    elsewhere = open_at(":memory:")
    elsewhere.restore(path)
    assert elsewhere.get("plan").version == 2


def test_an_erased_tenant_does_not_come_back_from_a_whole_store_backup(open_store, open_at, path):
    gone, kept = open_store(tenant="gone"), open_store(tenant="kept")
    gone.add("zanzibar")
    kept.add("A note")
    assert kept.backup(path, all_tenants=True).tenants == ["gone", "kept"]
    gone.erase_tenant("gone")
    with pytest.raises(Conflict, match="was erased"):
        gone.restore(path)
    restored = kept.restore(path, all_tenants=True, overwrite=True)
    assert (restored.tenants, restored.erased_again) == (["kept"], {"tenants": 1})
    gone.scrub(backups=True)
    assert b"zanzibar" not in held_in(path)
    assert open_at(path, tenant="kept").count() == 1


def test_an_agents_copies_hold_nothing_of_anothers(open_store, path):
    owner, other = open_store(agent="owner", embedder=hashing()), open_store(agent="other", embedder=hashing())
    furnish(open_store(embedder=hashing()))
    secret = owner.add("zanzibar", private=True, id="zanzibar-id")
    owner.add("zanzibar derived", sources=[secret.id])
    owner.facts.add("Zanzibar", "near", "Osaka", sources=[secret.id])
    owner.facts.add("Aiko", "fears", "Zanzibar City", private=True)
    owner.feedback(owner.search("zanzibar").query_id, useful=[secret.id])
    owner.erase(owner.add("gone", id="zanzibar-gone", private=True).id)
    other.add("mine", private=True)

    copy = other.backup(path)
    other.export(path.with_name("export.jsonl"))
    assert b"zanzibar" not in held_in(path)
    assert (copy.rows["vectors"], copy.withheld) == (6, True)
    with pytest.raises(InvalidInput, match="no agent"):
        other.backup(path, all_tenants=True, overwrite=True)
    with pytest.raises(Conflict, match="would destroy"):
        other.restore(path, overwrite=True)
    open_store().backup(path, overwrite=True)
    assert b"zanzibar derived" in held_in(path)


def test_a_damaged_backup_is_refused_and_changes_nothing(open_at, path):
    mem = open_at(":memory:")
    mem.add("We ship on Friday.")
    mem.backup(path)
    whole = path.read_bytes()
    for data, error in [
        (whole.replace(b"Friday", b"Fridax"), StorageError),
        (whole[: len(whole) // 2], StorageError),
        (b"not a database" * 100, FormatError),
        (b"", FormatError),
    ]:
        path.write_bytes(data)
        with pytest.raises(error):
            mem.restore(path, overwrite=True)
        assert path.read_bytes() == data
    assert [entry.content for entry in mem.entries()] == ["We ship on Friday."]


def test_no_file_is_overwritten_by_accident(open_at, tmp_path, path):
    mem = open_at(tmp_path / "team.jsonl", tenant="acme")
    mem.add("A note")
    mem.backup(path)
    open_at(tmp_path / "busy.db").add("In use")
    for write in (mem.backup, mem.export):
        with pytest.raises(Conflict, match="exists"):
            write(path)
        for taken in ("team.jsonl", "busy.db"):
            with pytest.raises(Conflict, match="store"):
                write(tmp_path / taken, overwrite=True)
    with yoriai.open(":memory:", embedder=None) as other:
        with pytest.raises(NotFound, match="'acme'"):
            other.restore(path)
        assert other.restore(path, from_tenant="acme").tenants == ["default"]


def test_backup_and_restore_from_the_command_line(open_at, tmp_path, path):
    open_at(tmp_path / "team.db").add("A note")
    assert cli("--db", tmp_path / "absent.db", "backup", path).returncode == 3
    cli_json("--db", tmp_path / "team.db", "backup", path, "--all-tenants")
    assert cli_json("--db", tmp_path / "new.db", "restore", path)["rows"]["memories"] == 1


def test_scrubbing_removes_the_draft_of_a_killed_backup(open_at, tmp_path):
    mem = open_at(tmp_path / "store" / "team.db")
    note = mem.add("The vault code is zanzibar.")
    code = """
        import os, sys, yoriai, yoriai.lifecycle.transfer.files as files
        files.seal = lambda path: os._exit(0)
        yoriai.open(sys.argv[1], embedder=None).backup(sys.argv[2])
    """
    run_python(code, tmp_path / "store" / "team.db", tmp_path / "copies" / "copy.db")
    assert b"zanzibar" in b"".join(bytes_in(tmp_path / "copies").values())
    mem.erase(note.id)
    mem.scrub(backups=True)
    assert list((tmp_path / "copies").iterdir()) == []
