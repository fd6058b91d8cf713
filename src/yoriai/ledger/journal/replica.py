"""The tables that a journal describes, held in memory, and their rows as journal entries."""

import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import apsw

from yoriai.ledger.database import Row, marks
from yoriai.ledger.sqlite import SQLiteConnection
from yoriai.ledger.tables.core import SNAPSHOTS

Entry = dict[str, Any]


class _Shape:
    """One table's columns. They are read from SQLite, so that a journal of an older format replays too."""

    def __init__(self, table: str, columns: Sequence[Row]) -> None:
        self.table = table
        self.names = [name for name, _, _ in columns]
        self.key_positions = [position for position, (_, _, in_key) in enumerate(columns) if in_key]
        self.key_names = [self.names[position] for position in self.key_positions]
        self.blobs = [name for name, kind, _ in columns if kind == "BLOB"]
        self.reals = [name for name, kind, _ in columns if kind == "REAL"]
        by_key = " AND ".join(f'"{name}" = ?' for name in self.key_names)
        self.select = f'SELECT * FROM "{table}" WHERE {by_key}'
        self.delete = f'DELETE FROM "{table}" WHERE {by_key}'
        self.put = f'INSERT OR REPLACE INTO "{table}" VALUES ({marks(len(columns))})'

    def encode(self, names: Sequence[str], values: Row) -> dict[str, Any]:
        fields = {name: value for name, value in zip(names, values, strict=True) if value is not None}
        for name in self.blobs:
            if name in fields:
                fields[name] = b64encode(fields[name]).decode()
        for name in self.reals:
            if math.isinf(fields.get(name, 0)):  # JSON has no infinity, and SQLite reads this text as one
                fields[name] = "9e999" if fields[name] > 0 else "-9e999"
        return fields

    def decode(self, names: Sequence[str], fields: dict[str, Any]) -> list[Any]:
        for name in self.blobs:
            if name in fields:
                fields[name] = b64decode(fields[name], validate=True)
        values = [fields.pop(name, None) for name in names]
        if fields:
            raise KeyError(next(iter(fields)))
        return values


class Replica(SQLiteConnection):
    def __init__(self, schema: Iterable[str] = ()) -> None:
        super().__init__(":memory:")
        self.raw.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)  # the schema comes from a file, and may not reach others
        for statement in schema:
            self.raw.execute(statement)
        self._shapes: dict[str, _Shape] = {}
        self._shapes_version = 0
        self.learn_shapes()

    def schema(self) -> list[str]:
        return [sql for (sql,) in self.rows("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid")]

    def learn_shapes(self) -> bool:
        """Take note of the schema, and say whether it has changed."""
        version = self.rows("PRAGMA schema_version")[0][0]
        if version == self._shapes_version:
            return False
        self._shapes_version = version
        self._shapes = {
            table: _Shape(table, self.rows("SELECT name, type, pk FROM pragma_table_info(?)", (table,)))
            for (table,) in self.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")
            if table != SNAPSHOTS.name  # a process that replays every row gains little from saved indexes
        }
        return True

    def apply(self, entry: Entry) -> None:
        if "put" in entry:
            shape = self._shapes[entry["put"]]
            self.raw.execute(shape.put, shape.decode(shape.names, entry["row"]))
        else:
            shape = self._shapes[entry["delete"]]
            self.raw.execute(shape.delete, shape.decode(shape.key_names, entry["key"]))

    def everything(self) -> Iterator[Entry]:
        for table, shape in self._shapes.items():
            for row in self.raw.execute(f'SELECT * FROM "{table}"'):
                yield {"put": table, "row": shape.encode(shape.names, row)}

    @contextmanager
    def watching(self) -> Iterator[Callable[[], Iterator[Entry]]]:
        """Gives a function that lists the present state of each row touched inside the block."""
        touched: dict[tuple[_Shape, Row], None] = {}

        def note(change: apsw.PreUpdate) -> None:
            if shape := self._shapes.get(change.table_name):
                for row in (change.old, change.new):
                    if row and len(row) == len(shape.names):  # a migration may have changed the table
                        touched[shape, tuple(row[position] for position in shape.key_positions)] = None

        def changes() -> Iterator[Entry]:
            for shape, key in touched:
                if rows := self.rows(shape.select, key):
                    yield {"put": shape.table, "row": shape.encode(shape.names, rows[0])}
                else:
                    yield {"delete": shape.table, "key": shape.encode(shape.key_names, key)}

        self.raw.preupdate_hook(note)
        try:
            yield changes
        finally:
            self.raw.preupdate_hook(None)
