"""What is particular to the JSON Lines ledger."""

import errno
import json
import os
import stat

import pytest
from support.embedders import hashing
from support.programs import run_python, start_python

import yoriai
from yoriai import FormatError, StorageError
from yoriai.ledger import schema
from yoriai.storage import FileStorage


@pytest.fixture
def path(tmp_path):
    return tmp_path / "team.jsonl"


def write(path, *texts):
    with yoriai.open(path, embedder=None) as mem:
        for text in texts:
            mem.add(text, id=text)


def contents(path):
    with yoriai.open(path, embedder=None) as mem:
        return [entry.content for entry in mem.entries()]


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_the_file_is_readable_json_lines_for_its_owner_only(tmp_path):
    path = tmp_path / "any name"
    with FileStorage(path, embedder=hashing()) as storage:
        yoriai.open(storage).add("大阪へ引っ越した\u2028\n🎉", speaker="Aiko")
    (row,) = [line["row"] for line in lines(path) if line.get("put") == "memories"]
    assert (row["content"], row["speaker"]) == ("大阪へ引っ越した\u2028\n🎉", "Aiko")
    assert "大阪".encode() in path.read_bytes()
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o600}


def test_a_write_cut_short_anywhere_is_dropped_whole(path):
    write(path, "first")
    size = path.stat().st_size
    write(path, "二番目")
    whole = path.read_bytes()
    line_ends = [position for position in range(size, len(whole) - 1) if whole[position] == ord("\n")]
    for cut in [*range(size, len(whole) - 1, 97), *line_ends, *(end + 1 for end in line_ends), len(whole) - 2]:
        path.write_bytes(whole[:cut])
        write(path, "third")
        assert contents(path) == ["first", "third"]
        assert "commit" in lines(path)[-1]


def test_an_open_handle_steps_over_another_processs_torn_write(path, open_at):
    mem = open_at(path)
    mem.add("first")
    with path.open("ab") as file:
        file.write(b'{"put":"memories","row":{"ten\0\0\0')
    assert mem.count() == 1
    write(path, "second")
    mem.add("third")
    assert contents(path) == [entry.content for entry in mem.entries()] == ["first", "second", "third"]


def test_no_acknowledged_write_is_lost_when_writers_are_killed(path):
    writer = """
        import itertools, sys, yoriai
        mem = yoriai.open(sys.argv[1], embedder=None)
        for number in itertools.count():
            if number % 7 == 6:
                mem.erase(mem.add(f"passing {sys.argv[2]}").id)
            print(mem.add(f"note {sys.argv[2]} {number}").content, flush=True)
    """
    writers = [start_python(writer, path, number) for number in range(3)]
    acknowledged = [process.stdout.readline() for process in writers for _ in range(20)]
    for process in writers:
        process.kill()
        acknowledged += process.communicate()[0].splitlines(keepends=True)
    assert {line[:-1] for line in acknowledged if line.endswith("\n")} <= set(contents(path))
    assert "" not in acknowledged


def test_erasing_compacts_the_file_under_another_open_handle(path, open_at):
    mem, other = open_at(path, embedder=hashing()), open_at(path, embedder=hashing())
    mem.add("the kingfisher", id="gone")
    mem.revise("gone", "a second kingfisher")
    mem.add("the heron")
    assert other.count() == 2
    path.with_name("team.jsonl.new").write_text("a kingfisher left by a crash")
    assert mem.erase("gone").unreached == []
    other.add("the otter")
    assert not [file for file in path.parent.iterdir() if b"kingfisher" in file.read_bytes()]
    assert contents(path) == ["the heron", "the otter"]


def test_overwritten_rows_do_not_grow_the_file_for_ever(path, open_at, monkeypatch):
    monkeypatch.setattr("yoriai.ledger.journal.file._SMALL_JOURNAL", 0)
    mem = open_at(path)
    empty = path.stat().st_size
    for number in range(60):
        mem.configure(synonyms=[["a" * 200, "b" * 200, "c" * 200, str(number)]])
    assert path.stat().st_size < 5 * (empty + 1_000)
    assert open_at(path).settings()["synonyms"][0][-1] == "59"


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.rstrip(),
        lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    ],
    ids=["BOM", "CRLF", "no last newline", "blank lines"],
)
def test_a_file_that_an_editor_saved_again_is_the_same_store(path, resave, open_at):
    write(path, "first")
    opened_before = open_at(path)
    path.write_bytes(resave(path.read_bytes()))
    write(path, "second")
    assert contents(path) == [entry.content for entry in opened_before.entries()] == ["first", "second"]


def test_damage_before_the_end_names_its_line_and_is_left_alone(path):
    write(path, "first", "second")
    number = next(number for number, line in enumerate(lines(path), 1) if line.get("put") == "memories")
    path.write_bytes(damaged := path.read_bytes().replace(b'"content":"first"', b'"content":first'))
    with pytest.raises(StorageError, match=f"damaged at line {number}\\."):
        yoriai.open(path)
    assert path.read_bytes() == damaged


def test_a_mistyped_last_commit_is_not_taken_for_a_torn_one(path):
    write(path, "first")
    path.write_bytes(path.read_bytes().removesuffix(b"}\n") + b",}\n")
    with pytest.raises(StorageError, match="damaged at line"):
        yoriai.open(path)


@pytest.mark.parametrize("data", [b'{"content": "a memory to import"}\n', b"[1]", b"Dear diary", "{}".encode("utf-16")])
def test_another_kind_of_file_is_refused_and_untouched(path, data):
    path.write_bytes(data)
    with pytest.raises(FormatError, match="yoriai import"):
        yoriai.open(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [data]


def test_a_header_cannot_reach_other_files(path):
    path.write_text(json.dumps({"yoriai": "journal", "schema": [f"ATTACH '{path}.db' AS other"]}))
    with pytest.raises(FormatError):
        yoriai.open(path)
    assert list(path.parent.iterdir()) == [path]


def test_an_older_format_is_migrated_and_a_newer_refused(path, monkeypatch):
    write(path, "kept")

    def add_column(connection, dialect):
        connection.rows("ALTER TABLE memories ADD COLUMN colour TEXT")
        connection.rows("UPDATE memories SET colour = 'red'")

    with monkeypatch.context() as newer:
        newer.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, add_column])
        assert contents(path) == contents(path) == ["kept"]
    assert b'"colour":"red"' in path.read_bytes()
    with pytest.raises(FormatError, match="Upgrade yoriai"):
        yoriai.open(path)


def test_a_full_disk_is_reported_and_loses_nothing(path):
    write(path, "first")
    program = """
        import os, resource, sys, yoriai
        mem = yoriai.open(sys.argv[1], embedder=None)
        unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[1]) + 100, unlimited[1]))
        try:
            mem.add("does not fit")
        except yoriai.StorageError as error:
            print(error, mem.count())
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
        mem.add("second")
    """
    assert run_python(program, path).endswith("free space. 1\n")
    assert contents(path) == ["first", "second"]


def test_each_write_is_synced_before_it_is_acknowledged(path, open_at, monkeypatch):
    mem, synced_sizes = open_at(path), []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced_sizes.append(os.fstat(descriptor).st_size))
    mem.add("first")
    assert synced_sizes == [path.stat().st_size]


def test_a_write_whose_sync_fails_is_taken_back(path, open_at, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    mem = open_at(path)
    mem.add("first")
    with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space"):
        patch.setattr(os, "fsync", fail)
        mem.add("refused")
    assert contents(path) == [entry.content for entry in mem.entries()] == ["first"]
