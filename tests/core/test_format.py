import stat

import apsw
import psycopg
import pytest

import yoriai
from yoriai import FormatError, InvalidInput, StorageError
from yoriai.ledger import schema


def run_sql(where, sql):
    if where.startswith("postgresql://"):
        with psycopg.connect(where, options="-c search_path=yoriai") as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []
    connection = apsw.Connection(where)
    rows = connection.execute(sql).fetchall()
    connection.close()
    return rows


def new_store(where):
    with yoriai.open(where, embedder=None) as mem:
        mem.add("kept", id="x")


@pytest.mark.parametrize("kind", ["one byte", "text", "another database", "newer"])
def test_a_file_that_cannot_be_read_is_refused_and_untouched(tmp_path, kind):
    path = tmp_path / "file.db"
    if kind == "another database":
        run_sql(str(path), "CREATE TABLE memories (x)")
    elif kind == "newer":
        new_store(path)
        run_sql(str(path), "UPDATE yoriai_format SET version = 99")
    else:
        path.write_text("x" if kind == "one byte" else "Dear diary. " * 500)
    before = path.read_bytes()
    with pytest.raises(FormatError, match="Upgrade yoriai" if kind == "newer" else "not a yoriai store"):
        yoriai.open(path)
    assert path.read_bytes() == before


def test_a_newer_format_on_postgres_is_refused(postgres_url):
    new_store(postgres_url)
    run_sql(postgres_url, "UPDATE yoriai_format SET version = 99")
    with pytest.raises(FormatError, match="format 99"):
        yoriai.open(postgres_url)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_migration_lands_whole_or_not_at_all(kind, request, tmp_path, monkeypatch, open_at):
    where = request.getfixturevalue("postgres_url") if kind == "postgres" else str(tmp_path / "team.db")
    new_store(where)
    before = schema.current_format()

    def add_column(connection, dialect):
        connection.rows("ALTER TABLE memories ADD COLUMN colour TEXT")

    monkeypatch.setattr(
        schema, "MIGRATIONS", [*schema.MIGRATIONS, add_column, lambda connection, _: connection.rows("oops")]
    )
    with pytest.raises(StorageError):
        yoriai.open(where)
    assert run_sql(where, "SELECT version FROM yoriai_format") == [(before,)]
    schema.MIGRATIONS.pop()
    assert open_at(where).get("x").content == "kept"
    assert run_sql(where, "SELECT version FROM yoriai_format") == [(before + 1,)]
    assert run_sql(where, "SELECT colour FROM memories") == [(None,)]


def test_store_files_are_for_their_owner_only(tmp_path, open_at):
    open_at(tmp_path / "team.db").add("one")
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o600}


def test_a_closed_store_and_a_bad_location_give_clear_errors(tmp_path):
    mem = yoriai.open(tmp_path / "team.db")
    mem.close()
    with pytest.raises(StorageError, match="closed"):
        mem.count()
    with pytest.raises(StorageError, match="is a folder"):
        yoriai.open(tmp_path)
    with pytest.raises(InvalidInput, match="mysql://"):
        yoriai.open("mysql://localhost/db")


def test_a_password_stays_out_of_errors(postgres_server):
    with pytest.raises(StorageError, match="does not exist") as raised:
        yoriai.open(postgres_server.url("absent").replace("yoriai@", "yoriai:hunter2@"))
    assert "hunter2" not in str(raised.value)
