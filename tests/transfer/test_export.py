import json
import time

import pytest
import yaml
from support.embedders import Unreliable, hashing
from support.programs import cli
from support.servers import serving
from support.traces import furnish, furnish_with_upkeep, traces

from yoriai import Conflict, InvalidInput


@pytest.fixture
def source(open_at):
    mem = open_at(":memory:", tenant="source", embedder=hashing())
    furnish(mem)
    return mem


@pytest.fixture
def path(tmp_path):
    return tmp_path / "export.jsonl"


def test_export_import_and_export_again_give_the_same_file(source, open_store, open_at, path):
    open_at(source.storage, tenant="source", agent="a", embedder=hashing()).add("A secret", private=True)
    furnish_with_upkeep(source)
    source.export(path)
    embedder = Unreliable(lambda text: "ship" in text)
    mem = open_store(embedder=embedder)
    assert mem.import_(path).added == 11
    mem.export(again := path.with_name("again.jsonl"))
    assert again.read_bytes() == path.read_bytes()
    assert path.stat().st_mode & 0o777 == 0o600
    assert mem.get("plan").embedding == source.get("plan").embedding

    repeat = mem.import_(path)
    assert (repeat.added, repeat.unchanged, repeat.others) == (0, 11, {})
    assert mem.import_rows([{"content": "ok", "speaker": "Ben"}]).added == 0
    mem.export(again, overwrite=True)
    assert again.read_bytes() == path.read_bytes()


def test_an_import_merges_into_a_tenant_that_has_data(source, open_store, path):
    mem = open_store(embedder=hashing("another model", 32))
    mem.add("Our own note.", id="own")
    mem.facts.set("Aiko", "lives_in", "Kyoto", valid_from="2020")
    source.export(path)
    report = mem.import_(path)
    assert (report.added, report.unembedded, mem.count()) == (5, 0, 5)
    assert len(mem.get("plan").embedding) == 32
    assert mem.settings()["timezone"] == "UTC" and any("timezone" in notice for notice in report.notices)
    homes = [mem.facts.get("Aiko", "lives_in", as_of=day)[0].object for day in ("2023-01-01", "2024-02-01")]
    assert homes == ["Kyoto", "Osaka"]
    assert mem.facts.get("Aiko", "speaks")[0].object == "French"
    assert mem.search("ship")[0].id == "plan"


def test_a_later_export_brings_only_what_is_new(source, mem):
    mem.merge_rows(source.export_rows())
    fact = source.facts.get("Aiko", "lives_in")[0]
    mem.facts.correct(fact.id, valid_from="2023-05-05")
    source.facts.correct(fact.id, valid_from="2022-02-02")
    source.revise("plan", "We ship on Tuesday.")
    report = mem.merge_rows(source.export_rows())
    assert (report.added, report.revised) == (0, 1)
    assert [entry.version for entry in mem.history("plan")] == [1, 2, 3]
    assert [hit.content for hit in mem.search("ship")][:1] == ["We ship on Tuesday."]
    assert [one.valid_from for one in mem.facts.get("Aiko", "lives_in")] == ["2022-02-02"]


def test_a_different_memory_with_the_same_id_is_never_replaced(source, mem):
    mem.add("Our own plan.", id="plan")
    with pytest.raises(Conflict, match="plan"):
        mem.merge_rows(source.export_rows())
    assert mem.count() == 1
    report = mem.merge_rows(source.export_rows(), skip_bad=True)
    assert (report.added, len(report.problems)) == (3, 2)
    assert mem.get("plan").content == "Our own plan."


def test_an_old_export_does_not_undo_an_erasure(source, path):
    source.export(path)
    source.erase("plan")
    assert source.import_(path).skipped == {"memories that this tenant has erased": 2}
    assert traces(source, "monday") == set()


def test_an_expired_memory_is_not_exported(source):
    note = source.add("zanzibar", ttl=0.2)
    source.facts.add("Zanzibar", "is_a", "secret", sources=[note.id])
    time.sleep(0.2)
    assert "zanzibar" not in json.dumps(list(source.export_rows())).lower()


def test_an_agent_cannot_import_anothers_private_rows(source, open_at):
    open_at(source.storage, tenant="source", agent="owner").add("A secret", private=True)
    with pytest.raises(InvalidInput, match="private"):
        open_at(":memory:", agent="other").merge_rows(source.export_rows())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [*lines[:-2], lines[-1]], "counts"),
        (lambda lines: lines + lines, "follow the end"),
        (lambda lines: [lines[0], *lines[2:]], "Line 2 .* versions"),
        (lambda lines: [lines[0], lines[1][:-9], *lines[2:]], "line 2: It is not JSON"),
        (lambda lines: [lines[0], '{"table": "tokens", "id": "x"}', *lines[1:]], "Line 2 .* table must be"),
        (lambda lines: [line.replace('"vector":"', '"vector":"AAAA') for line in lines], "vector"),
        (lambda lines: [line.replace('"declared":1', '"declared":"1"') for line in lines], "declared must be"),
    ],
)
def test_a_damaged_export_imports_nothing(source, open_at, path, damage, cause):
    source.export(path)
    path.write_text("\n".join(damage(path.read_text("utf-8").splitlines())), "utf-8")
    mem = open_at(":memory:")
    with pytest.raises(InvalidInput, match=cause):
        mem.import_(path)
    assert mem.count() == 0


@pytest.mark.parametrize(("style", "read"), [("json", json.loads), ("yaml", yaml.safe_load)])
def test_a_folder_has_a_file_for_each_session_and_entity(source, open_at, tmp_path, style, read):
    for session in ("../../escape", "Chat/7"):
        source.add("no", session=session)
    source.export(folder := tmp_path / "out", folder=style)
    assert list(tmp_path.iterdir()) == [folder]
    sessions, entities = (
        [read(f.read_bytes()) for f in (folder / kind).iterdir()] for kind in ("sessions", "entities")
    )
    assert sorted(memories[0]["content"] for memories in sessions) == ["no", "no", "大阪に引っ越した 🎉"]
    john = next(entity for entity in entities if entity["id"] == "crm:17")
    assert (john["aliases"], john["facts"][0]["object"]) == (["JD"], "CFO")
    assert open_at(":memory:").import_(folder).added == 7


def test_a_backup_can_be_merged_in(source, mem, tmp_path):
    source.backup(tmp_path / "copy.db")
    mem.add("Our own note.")
    assert mem.import_(tmp_path / "copy.db", from_tenant="source").added == 5


def test_files_go_through_a_server_too(source, tmp_path, path):
    source.export(path)
    (tmp_path / "notes.csv").write_text("content\nOne\nTwo\n")
    with serving(tmp_path / "served.db") as server, server.open() as remote:
        assert remote.import_(path).added == 5
        remote.export(again := path.with_name("again.jsonl"))
        assert again.read_bytes() == path.read_bytes()
        assert remote.import_(tmp_path / "notes.csv").added == 2
        assert remote.erase("plan").erased["memories"] == 2
        assert remote.erase_tenant("default").outcome == "erased"
        assert server.storage.tenants() == []


def test_an_export_can_be_piped_into_an_import(open_at, tmp_path):
    furnish(open_at(tmp_path / "a.db"))
    exported = cli("--db", tmp_path / "a.db", "export").stdout
    assert cli("--db", tmp_path / "b.jsonl", "--embedder", "none", "import", "-", input=exported).returncode == 0
    assert cli("--db", tmp_path / "b.jsonl", "export").stdout == exported


def test_a_file_cannot_choose_which_model_is_loaded(source, open_at):
    header, *rows = source.export_rows()
    header["model"] |= {"model": "/some/folder", "probe": None}
    mem = open_at(":memory:")
    assert "/some/folder" in mem.merge_rows([header, *rows]).notices[0]
    assert (mem.count(), mem.settings()["model"]) == (4, None)


def test_what_is_merged_in_comes_under_the_tenants_retention(source, open_at):
    mem = open_at(":memory:", retention={"ttl": "10d", "action": "delete"})
    mem.merge_rows(source.export_rows())
    assert (mem.get("plan").expires_at - mem.get("plan").created_at).days == 10
