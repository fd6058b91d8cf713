"""Creating a store, and bringing an older one up to the current format."""

from collections.abc import Callable

from yoriai.ledger.database import Connection, Database, Reader
from yoriai.ledger.tables import all_tables
from yoriai.model.errors import FormatError

MIGRATIONS: list[Callable[[Connection, str], None]] = []
"""The first takes format 1 to 2, and so on. Each gets the connection and the SQL dialect."""

_LIST_TABLES = {
    "sqlite": "SELECT name FROM sqlite_schema",
    "postgres": "SELECT tablename FROM pg_tables WHERE schemaname = 'yoriai'",
}
_CREATION_LOCK = int.from_bytes(b"yoriai")


def current_format() -> int:
    return len(MIGRATIONS) + 1


def stored_format(reader: Reader, dialect: str, location: str) -> int:
    """The store's format, or 0 if the location is empty. Refuses anything else, writing nothing."""
    tables = {name for (name,) in reader.rows(_LIST_TABLES[dialect])}
    if not tables:
        return 0
    if "yoriai_format" not in tables:
        raise FormatError(f"{location} is a database, but not a yoriai store. Choose another location.")
    version = int(reader.rows("SELECT version FROM yoriai_format")[0][0])
    if version > current_format():
        raise FormatError(
            f"{location} has format {version}, and this yoriai reads up to {current_format()}. Upgrade yoriai."
        )
    return version


def prepare(database: Database) -> None:
    """Create or migrate the schema in one transaction. Safe when many processes start at once."""
    dialect = database.dialect

    def upgrade(connection: Connection) -> None:
        if dialect == "postgres":
            lock(connection)
        version = stored_format(connection, dialect, database.location)
        if version == 0:
            _create(connection, dialect)
        else:
            for migrate in MIGRATIONS[version - 1 :]:
                migrate(connection, dialect)
        connection.rows("UPDATE yoriai_format SET version = ?", (current_format(),))

    if stored_format(database, dialect, database.location) < current_format():
        database.write(upgrade)


def lock(connection: Connection) -> None:
    """Make other processes wait to change a PostgreSQL store's schema, until this transaction ends."""
    connection.rows("SELECT pg_advisory_xact_lock(?)", (_CREATION_LOCK,))


def _create(connection: Connection, dialect: str) -> None:
    if dialect == "postgres":
        connection.rows("CREATE SCHEMA IF NOT EXISTS yoriai")
        connection.rows("CREATE TABLE yoriai_writers (name BIGINT PRIMARY KEY, writes BIGINT, at TIMESTAMPTZ)")
    connection.rows("CREATE TABLE yoriai_format (version INTEGER PRIMARY KEY)")
    connection.rows("INSERT INTO yoriai_format VALUES (0)")
    for table in all_tables():
        for statement in table.statements(dialect):
            connection.rows(statement)
        if dialect == "postgres" and table.key:
            # The planner is to assume that any tenant may be as large as the table.
            connection.rows(f"ALTER TABLE {table.name} ALTER tenant SET (n_distinct = 1)")
