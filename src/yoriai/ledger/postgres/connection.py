"""One connection, which spends as few round trips as it can.

Inside a transaction, a statement that returns nothing waits for the next one that does, or for the
commit, and they travel together. Its error, if any, is raised then.
"""

import re
import secrets
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import cache, lru_cache
from itertools import count, groupby, islice
from typing import Any, NamedTuple

import psycopg

from yoriai.ledger.database import Row
from yoriai.ledger.tables import all_tables

_COPY_FROM_ROWS = 24
_ROWS_FOR_STATISTICS = 1_000
_QUEUED_ROWS = 2_000
_COPY_TYPES = {"text": "text", "int": "int8", "real": "float8", "blob": "bytea"}
_INSERT = re.compile(r"\s*INSERT INTO (\w+) \(tenant")
_PLACEHOLDER = re.compile(r"'[^']*'|(?<!NOT )\bIN \((\?(?:, ?\?)+)\)|\?")


class _Statement(NamedTuple):
    sql: bytes
    widths: list[int] | None
    """How many of the caller's values each placeholder takes, if any takes several."""
    returns_rows: bool
    inserts_into: str | None

    def bind(self, values: Sequence[Any]) -> Sequence[Any]:
        if self.widths is None:
            return values
        rest = iter(values)
        return [next(rest) if width == 1 else list(islice(rest, width)) for width in self.widths]


@lru_cache(maxsize=4_096)
def _translate(sql: str) -> _Statement:
    """Number the placeholders. A list of them becomes one array, so that any length shares a plan."""
    widths: list[int] = []
    numbers = count(1)

    def replace(match: re.Match[str]) -> str:
        if match[0].startswith("'"):
            return match[0]
        widths.append(match[0].count("?"))
        return f"= ANY(${next(numbers)})" if match[1] else f"${next(numbers)}"

    translated = _PLACEHOLDER.sub(replace, sql).encode()
    silent = sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE", "BEGIN")) and "RETURNING" not in sql
    insert = _INSERT.match(sql)
    return _Statement(translated, widths if len(widths) < sum(widths) else None, not silent, insert and insert[1])


@cache
def _copies() -> dict[str, tuple[bytes, list[str]]]:
    """For each table's plain INSERT, the COPY that does the same, and its columns' types."""
    return {
        table.insert: (
            f"COPY {table.name} (tenant, {', '.join(table.columns)}) FROM STDIN (FORMAT BINARY)".encode(),
            ["text", *(_COPY_TYPES[kind.rstrip("?")] for kind in table.columns.values())],
        )
        for table in all_tables()
    }


class PostgresConnection:
    def __init__(self, raw: psycopg.Connection[Row]) -> None:
        self.raw = raw
        self.name = secrets.randbits(63)
        self.writes = 0
        self._queued: list[tuple[_Statement, Sequence[Any]]] = []
        self._inserted: Counter[str | None] = Counter()
        # A cursor that repeats its statement keeps the adapters that it chose.
        self._cursor = lru_cache(maxsize=256)(lambda sql: psycopg.RawCursor(raw))

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        statement = _translate(sql)
        in_transaction = bool(self._queued) or not self.is_idle or sql.startswith("BEGIN")
        self._queued.append((statement, statement.bind(parameters)))
        self._inserted[statement.inserts_into] += 1
        if in_transaction and not statement.returns_rows and len(self._queued) < _QUEUED_ROWS:
            return []
        return self._send()

    def many(self, sql: str, parameters: Sequence[Sequence[Any]]) -> None:
        if len(parameters) >= _COPY_FROM_ROWS and sql in _copies():
            self._copy(*_copies()[sql], parameters)
            self._inserted[_translate(sql).inserts_into] += len(parameters)
        else:
            for values in parameters:
                self.rows(sql, values)

    @property
    def is_idle(self) -> bool:
        return self.raw.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE

    def roll_back(self) -> None:
        self._queued.clear()
        if not self.is_idle:
            self.raw.rollback()

    def analyse_new_tables(self) -> None:
        """A table that fills quickly cannot wait for autovacuum to replace the plans made when it was empty."""
        for table in [table for table, rows in self._inserted.items() if table and rows >= _ROWS_FOR_STATISTICS]:
            del self._inserted[table]
            with suppress(psycopg.Error):
                known = self.rows("SELECT reltuples FROM pg_class WHERE oid = ?::regclass", (table,))[0][0]
                if known < _ROWS_FOR_STATISTICS:
                    self.rows(f"ANALYZE (SKIP_LOCKED) {table}")

    def _send(self) -> list[Row]:
        queued, self._queued = self._queued, []
        if not queued:
            return []
        with self.raw.pipeline() if len(queued) > 1 else nullcontext():
            for statement, run in groupby(queued, key=lambda pair: pair[0]):
                cursor, values = self._cursor(statement.sql), [own for _, own in run]
                if len(values) > 1:
                    cursor.executemany(statement.sql, values)
                else:
                    cursor.execute(statement.sql, values[0] or None, binary=True)
        if not statement.returns_rows or cursor.rownumber is None or cursor.pgresult is None:
            return []
        rows: list[Row] = cursor.fetchall()
        cursor.pgresult.clear()  # the cursor is kept, but a large result should not be
        return rows

    def _copy(self, sql: bytes, types: list[str], rows: Sequence[Sequence[Any]]) -> None:
        self._send()
        with self.raw.cursor().copy(sql) as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)
