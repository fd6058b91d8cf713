"""PostgreSQL, through psycopg 3. The tables live in the schema `yoriai`."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from yoriai.ledger import schema
from yoriai.ledger.database import Connection, Reader, Row, T
from yoriai.model.errors import InvalidInput, StorageError
from yoriai.model.extras import needs_extra

with needs_extra("postgres"):
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg_pool import ConnectionPool


@lru_cache(maxsize=2048)
def _translate(sql: str) -> bytes:
    return sql.replace("%", "%%").replace("?", "%s").encode()


class PostgresConnection:
    def __init__(self, raw: psycopg.Connection[Row]) -> None:
        self.raw = raw

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        cursor = self.raw.execute(_translate(sql), parameters, binary=True)
        return cursor.fetchall() if cursor.rownumber is not None else []

    def many(self, sql: str, parameters: Sequence[Sequence[Any]]) -> None:
        if parameters:
            self.raw.cursor().executemany(_translate(sql), parameters)


class PostgresDatabase:
    dialect = "postgres"

    def __init__(self, url: str, pool_size: int = 8) -> None:
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:
            # psycopg's message quotes the URL, password included.
            raise InvalidInput(
                "The PostgreSQL URL is malformed. Use postgresql://user:password@host/database."
            ) from None
        self.location = f"postgresql://{parts.get('host', '')}/{parts.get('dbname', '')}"
        try:
            psycopg.connect(url).close()  # a pool would hide the cause behind a time-out
        except psycopg.Error as error:
            raise self._explain(error) from None
        self._pool: ConnectionPool[psycopg.Connection[Row]] = ConnectionPool(
            url, min_size=1, max_size=pool_size, kwargs={"autocommit": True}, configure=_configure, open=True
        )
        try:
            schema.prepare(self)
        except BaseException:
            self.close()
            raise

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self._use(lambda connection: connection.rows(sql, parameters))

    def write(self, work: Callable[[Connection], T]) -> T:
        def transact(connection: PostgresConnection) -> T:
            with connection.raw.transaction():
                return work(connection)

        return self._use(transact)

    def snapshot(self, work: Callable[[Reader], T]) -> T:
        def read(connection: Connection) -> T:
            connection.rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            return work(connection)

        return self.write(read)

    def scrub(self) -> bool:
        """Dead rows last until a vacuum, and the WAL until the server recycles it."""
        return False

    def close(self) -> None:
        self._pool.close()

    def _use(self, work: Callable[[PostgresConnection], T]) -> T:
        try:
            with self._pool.connection() as raw:
                return work(PostgresConnection(raw))
        except psycopg.Error as error:
            raise self._explain(error) from error

    def _explain(self, error: psycopg.Error) -> StorageError:
        return StorageError(f"Cannot use {self.location}: {str(error).strip()}")


def _configure(raw: psycopg.Connection[Row]) -> None:
    raw.execute("SET search_path = yoriai, public")
