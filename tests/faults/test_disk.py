"""A full disk, a read-only folder, and files that were cut short."""

import os
import resource
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.embedders import hashing
from support.workers import run_apart

import yoriai
from yoriai import StorageError
from yoriai.ledger.snapshots import BLOCK

FILES = ["team.db", "team.jsonl"]
NOBODY = 65_534


@contextmanager
def no_room_beyond(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def contents(mem):
    return [entry.content for entry in mem.entries()]


def write_every_way_with_no_room(path):
    folder = Path(path).parent
    with yoriai.open(path, embedder=hashing()) as mem:
        for opening in ("The", "Our"):
            mem.add(f"{opening} ladder is kept in the basement.", id=opening)
        mem.facts.set("Aiko", "lives_in", "Osaka")
        mem.backup(folder / "backup.db")
        mem.export(folder / "export.jsonl")
        (folder / "notes.txt").write_text("A new note.")
        before, files = list(mem.export_rows()), set(folder.iterdir())
        writes = [
            lambda: mem.add("does not fit"),
            lambda: mem.add_many({"content": f"row {number}"} for number in range(50)),
            lambda: mem.revise("The", "does not fit"),
            lambda: mem.facts.set("Aiko", "lives_in", "Kobe"),
            lambda: mem.sessions.add("chat", "does not fit"),
            lambda: mem.erase("The"),
            lambda: mem.consolidate(),
            lambda: mem.reembed(hashing("other")),
            lambda: mem.import_(folder / "notes.txt"),
            lambda: mem.import_(folder / "export.jsonl"),
            lambda: mem.restore(folder / "backup.db", overwrite=True),
            lambda: mem.backup(folder / "backup.db", overwrite=True),
            lambda: mem.export(folder / "export.jsonl", overwrite=True),
            lambda: mem.graph.to_graphml(folder / "graph.graphml"),
            lambda: list(mem.export_rows()),
        ]
        with no_room_beyond(100):
            for write in writes:
                with pytest.raises(StorageError, match="space"):
                    write()
        assert (list(mem.export_rows()), set(folder.iterdir())) == (before, files)
        with no_room_beyond(100):
            assert len(mem.search("ladder")) == 2
            assert mem.queries.flush() == 1
        assert [query.text for query in mem.queries.history()] == ["ladder"]
        for write in writes:
            write()
        assert mem.doctor().healthy


@pytest.mark.parametrize("name", FILES)
def test_on_a_full_disk_every_write_says_so_and_changes_nothing_and_searches_go_on(tmp_path, name):
    run_apart(write_every_way_with_no_room, tmp_path / name)


def fill_the_disk(path):
    stored = []
    for room in (0, 5_000, 700_000, 1_000_000, 1_100_000):
        with no_room_beyond(room), pytest.raises(StorageError, match="space"), yoriai.open(path, embedder=None) as mem:
            while True:
                stored.append(mem.add(f"note {len(stored)} " + "filler " * 3_000).content)
    return stored


@pytest.mark.parametrize("name", FILES)
def test_a_disk_that_fills_at_any_stage_keeps_exactly_what_was_acknowledged(tmp_path, open_at, name):
    stored = run_apart(fill_the_disk, tmp_path / name)
    mem = open_at(tmp_path / name)
    assert contents(mem) == stored != []
    assert mem.doctor().healthy


def use_a_read_only_folder(name):
    folder = Path(tempfile.mkdtemp())
    with yoriai.open(folder / name, embedder=None) as mem:
        mem.add("kept")
        mem.search("kept")
        mem.backup(folder / "backup.db")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    for file in before:
        file.chmod(0o444)
    folder.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or NOBODY)  # root may write anywhere
    try:
        with pytest.raises(StorageError, match="permissions"):
            yoriai.open(folder / f"new-{name}", embedder=None)
        with pytest.raises(StorageError, match="permissions"), yoriai.open(folder / name, embedder=None) as mem:
            mem.add("refused")
        with yoriai.open(":memory:", embedder=None) as elsewhere:
            elsewhere.restore(folder / "backup.db")
            assert contents(elsewhere) == ["kept"]
            for copy in (elsewhere.backup, elsewhere.export):
                with pytest.raises(StorageError, match="Permission denied"):
                    copy(folder / "copy")
        assert {file: file.read_bytes() for file in folder.iterdir()} == before
    finally:
        os.seteuid(user)
        folder.chmod(0o700)
        shutil.rmtree(folder)


@pytest.mark.parametrize("name", FILES)
def test_a_read_only_folder_is_named_as_the_cause_and_left_alone(name):
    run_apart(use_a_read_only_folder, name)


def test_a_truncated_snapshot_is_built_again(tmp_path, open_at):
    path = tmp_path / "team.db"
    with yoriai.open(path, embedder=None) as mem:
        mem.add_many({"content": f"invoice INV-{number:04}"} for number in range(BLOCK + 1))
    database = open_at(path).storage.database
    ((whole,),) = database.rows("SELECT data FROM snapshots")
    for size in (0, 7, 200, len(whole) - 1):
        database.rows("UPDATE snapshots SET data = ?", (whole[:size],))
        assert open_at(path).search("INV-0042")[0].content == "invoice INV-0042"
        assert database.rows("SELECT length(data) FROM snapshots") == [(len(whole),)]


@pytest.mark.parametrize("share", [0.001, 0.3, 0.99])
def test_a_truncated_store_is_called_damaged_and_left_alone(tmp_path, share):
    path = tmp_path / "team.db"
    with yoriai.open(path, embedder=None) as mem:
        mem.add_many({"content": f"note {number} " * 50} for number in range(300))
    path.write_bytes(cut := path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(StorageError, match=r"damaged.*backup"), yoriai.open(path, embedder=None) as mem:
        contents(mem)
    assert path.read_bytes() == cut
