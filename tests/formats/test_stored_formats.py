"""Whatever a release stored opens whole. Each numbered folder comes from scripts/make_format_fixtures.py."""

import gzip
import json
import subprocess
from operator import attrgetter
from pathlib import Path

import pytest

from yoriai import StorageError
from yoriai.ledger import schema, tokens
from yoriai.model import clock
from yoriai.model.plain import to_plain

FORMATS = range(1, schema.current_format() + 1)


@pytest.fixture(params=FORMATS)
def unpacked(request, tmp_path):
    def unpack(name):
        packed = Path(__file__).parent / str(request.param) / f"{name}.gz"
        (tmp_path / name).write_bytes(gzip.decompress(packed.read_bytes()))
        return tmp_path / name

    return unpack


@pytest.fixture
def known(unpacked, monkeypatch):
    """The fixture's answers, with the clock set back to when they were given."""
    known, real = json.loads(unpacked("answers.json").read_bytes()), clock.now
    since = real() - known["made_at"]
    monkeypatch.setattr(clock, "now", lambda: real() - since)
    return known


def cut_to(answer, expected):
    """Without the fields that results have gained since."""
    if isinstance(answer, dict) and isinstance(expected, dict):
        return {key: cut_to(answer[key], expected[key]) for key in answer if key in expected}
    if isinstance(answer, list) and isinstance(expected, list) and len(answer) == len(expected):
        return list(map(cut_to, answer, expected))
    return answer


def check_whole(where, known, open_at, *, only_exported=False):
    planner, writer = (
        open_at(where, tenant=known["tenant"], agent=agent, key=known["key"], embedder="auto")
        for agent in ("planner", "writer")
    )
    for one in known["answers"]:
        if one["exported"] or not only_exported:
            answer = to_plain(attrgetter(one["ask"])(planner)(**one["with"]))
            assert cut_to(answer, one["answer"]) == one["answer"], (one["ask"], one["with"])
    assert planner.search("大阪")[0].id == "会議#1"
    assert "dusk" in planner.search("which entrance shuts in the evening?")[0].passage
    assert "private" not in [hit.id for hit in writer.search("vault code")]
    assert planner.import_rows([{"content": "ok", "speaker": "Ben"}]).unchanged == 1
    assert planner.add("An old idea.", tier="archive", id="archived").outcome == "unchanged"
    assert planner.consolidations.undo().restored == 4  # three that were merged, and one that was outdated
    assert planner.erase("plan").erased["memories"] == 2
    assert planner.doctor().healthy
    return planner


def restore_dump(dump, url, server):
    command = [server.binaries / "psql", "--quiet", "--set=ON_ERROR_STOP=1", "--file", dump, url]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return url


@pytest.fixture(params=["store.db", "store.jsonl", "postgres.sql"])
def old_store(request, unpacked):
    if request.param != "postgres.sql":
        return unpacked(request.param)
    return restore_dump(unpacked(request.param), *map(request.getfixturevalue, ("postgres_url", "postgres_server")))


def test_a_store_opens_whole(old_store, known, open_at):
    storage = check_whole(old_store, known, open_at).storage
    assert tokens.valid(storage.ledger(known["tenant"], None), known["token"]).role == "read"
    assert open_at(storage, tenant="other").get("plan").content == "Another tenant's note."
    with pytest.raises(StorageError, match=r"moved to another\.db"):
        open_at(storage, tenant="departed")


@pytest.mark.parametrize(("name", "read"), [("export.jsonl", "import_"), ("backup.db", "restore")])
def test_a_copy_loads_whole(unpacked, known, open_at, tmp_path, name, read):
    mem = open_at(tmp_path / "new.db", tenant=known["tenant"], key=known["key"], embedder="auto")
    getattr(mem, read)(unpacked(name))
    check_whole(mem.storage, known, open_at, only_exported=True)


def test_an_old_store_ends_up_with_the_schema_of_a_new_one(unpacked, open_at):
    """If this fails, the schema has changed without a step in MIGRATIONS."""
    columns = """SELECT s.name, c.name, c.type, c."notnull", c.pk FROM sqlite_schema s, pragma_table_info(s.name) c"""
    indexes = "SELECT name, sql FROM sqlite_schema WHERE type = 'index'"
    old, new = (open_at(where).storage.database for where in (unpacked("store.db"), ":memory:"))
    for sql in (columns, indexes):
        assert set(old.rows(sql)) == set(new.rows(sql))
