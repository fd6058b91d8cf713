"""A table, described once for every database."""

from dataclasses import dataclass, field

from yoriai.ledger.database import marks

_TYPES = {
    "sqlite": {"text": "TEXT", "int": "INTEGER", "real": "REAL", "blob": "BLOB"},
    # "C" orders text by bytes, as SQLite does.
    "postgres": {"text": 'TEXT COLLATE "C"', "int": "BIGINT", "real": "DOUBLE PRECISION", "blob": "BYTEA"},
}


@dataclass(frozen=True)
class Table:
    """Every table also has a `tenant` column, which leads its key and each of its indexes."""

    name: str
    columns: dict[str, str]
    """Each column's type: text, int, real or blob, with a trailing ? if it may be null."""
    key: tuple[str, ...]
    indexes: dict[str, str] = field(default_factory=dict)
    """Each index's columns after the tenant, optionally followed by a WHERE clause."""
    narrow: bool = False
    """Rows are small, so SQLite keeps them inside the key's tree."""
    disposable: bool = False
    """The rows can be rebuilt from other tables, so copies and exports leave them out."""
    exported: bool = True
    """False when the rows mean something only to this store, as tokens and cursors do.

    No export or backup holds them, and a restore leaves them as they are.
    """
    belongs_to: dict[str, str] = field(default_factory=dict)
    """Columns that hold the `id` of another table's row, with that table's name.

    A row is as private as the rows that it belongs to, and is erased with a memory that it belongs to.
    """

    @property
    def insert(self) -> str:
        """An INSERT that takes the tenant, then every column in order."""
        return f"INSERT INTO {self.name} (tenant, {', '.join(self.columns)}) VALUES ({marks(len(self.columns) + 1)})"

    def statements(self, dialect: str) -> list[str]:
        definitions = [
            f"{name} {_TYPES[dialect][kind.rstrip('?')]}{'' if kind.endswith('?') else ' NOT NULL'}"
            for name, kind in {"tenant": "text", **self.columns}.items()
        ]
        definitions.append(f"PRIMARY KEY ({', '.join(('tenant', *self.key))})")
        options = "" if dialect != "sqlite" else " STRICT, WITHOUT ROWID" if self.narrow else " STRICT"
        statements = [f"CREATE TABLE {self.name} ({', '.join(definitions)}){options}"]
        for name, definition in self.indexes.items():
            columns, where, condition = definition.partition(" WHERE ")
            statements.append(f"CREATE INDEX {self.name}_{name} ON {self.name} (tenant, {columns}){where}{condition}")
        return statements
