"""Transactions that ride out a restart or a failover, and land exactly once."""

import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from yoriai.ledger import schema
from yoriai.ledger.database import Connection, Reader, Row, T
from yoriai.ledger.postgres.connection import PostgresConnection
from yoriai.ledger.postgres.pool import Pool
from yoriai.model import checks
from yoriai.model.errors import InvalidInput, StorageError

_OWN_DEFAULTS = {"pool_size": 8, "retry_seconds": 30}
"""Parameters of the URL that are ours, and not libpq's."""

# A host that vanishes sends no reset, so both ends are told to notice silence.
_CONNECTION_DEFAULTS = {
    "application_name": "yoriai",
    "client_encoding": "UTF8",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
# Every statement names one tenant and has an index made for it. Left to its statistics, the planner takes
# a new tenant for an empty one, and reads all its rows for each lookup. See also `schema._create`.
_SESSION = """
    SET search_path = yoriai, public, extensions;
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
    SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
    SET jit = off; SET max_parallel_workers_per_gather = 0;
    SET hnsw.iterative_scan = strict_order; SET hnsw.ef_search = 200;
    SELECT CASE WHEN pg_is_in_recovery() THEN '' ELSE left(pg_walfile_name(pg_current_wal_lsn()), 8) END
"""

# Each connection counts its writes in a row of its own, inside those writes. Transaction ids would not
# do: a promoted replica gives out again the ids that it never heard of.
_COUNT_WRITE = """INSERT INTO yoriai_writers VALUES (?, ?, now())
    ON CONFLICT (name) DO UPDATE SET writes = excluded.writes, at = now()"""
# Being a write, this waits for the transaction in doubt to end, and then for synchronous replicas.
_READ_COUNT = """INSERT INTO yoriai_writers VALUES (?, 0, now())
    ON CONFLICT (name) DO UPDATE SET at = now() RETURNING writes"""
_FORGET_OLD_WRITERS = """DELETE FROM yoriai_writers WHERE name IN (
    SELECT name FROM yoriai_writers WHERE at < now() - interval '1 day' FOR UPDATE SKIP LOCKED)"""


class PostgresDatabase:
    dialect = "postgres"

    def __init__(self, url: str) -> None:
        url, own = _own_parameters(url)
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            # psycopg's message quotes the URL, password included.
            raise InvalidInput(
                "The PostgreSQL URL is malformed. Use postgresql://user:password@host/database."
            ) from None
        self._has_standby = "," in str(given.get("host", ""))
        preferred = {"target_session_attrs": "read-write"} if self._has_standby else {}
        self._parameters: dict[str, Any] = {**_CONNECTION_DEFAULTS, **preferred, **given}
        self.location = _describe(given)
        self.timeline = ""
        self._pool = Pool(self._connect, own["pool_size"], self.location)
        # While opening, a failure is more likely a wrong URL than an outage, and the tables may not exist.
        self._retry_seconds, self._counts_writes = 0.0, False
        try:
            schema.prepare(self)
        except BaseException:
            self.close()
            raise
        self._retry_seconds, self._counts_writes = own["retry_seconds"], True

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self._persist(lambda connection: connection.rows(sql, parameters))

    def write(self, work: Callable[[Connection], T]) -> T:
        in_doubt: tuple[int, int, T] | None = None

        def attempt(connection: PostgresConnection) -> T:
            nonlocal in_doubt
            if in_doubt:
                name, number, result = in_doubt
                if connection.rows(_READ_COUNT, (name,)) == [(number,)]:
                    return result
                in_doubt = None
            connection.rows("BEGIN ISOLATION LEVEL READ COMMITTED")
            connection.writes += 1
            if self._counts_writes:
                connection.rows(_COUNT_WRITE, (connection.name, connection.writes))
                if connection.writes == 1:
                    connection.rows(_FORGET_OLD_WRITERS)
            result = work(connection)
            if connection.is_idle and self._counts_writes:
                # The count must be locked before the commit is sent, for a later reader of it to wait.
                connection.rows("SELECT 1")
            in_doubt = connection.name, connection.writes, result
            try:
                connection.rows("COMMIT")
            except psycopg.Error as error:
                if not _is_lost(connection, error):  # the server answered, so it did not commit
                    in_doubt = None
                raise
            connection.analyse_new_tables()
            return result

        try:
            return self._persist(attempt)
        except StorageError as error:
            if in_doubt is None:
                raise
            raise StorageError(
                f"The connection was lost during a commit, so the write may or may not be stored. {error}"
            ) from error

    def snapshot(self, work: Callable[[Reader], T]) -> T:
        def attempt(connection: PostgresConnection) -> T:
            connection.rows("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            connection.rows("SELECT 1")
            try:
                result = work(connection)
                connection.rows("COMMIT")
            except psycopg.Error as error:  # `work` may have passed rows on, so it is not run again
                raise self._explain(error) from error
            return result

        return self._persist(attempt)

    def scrub(self) -> bool:
        """Dead rows last until a vacuum, and the WAL until the server recycles it."""
        return False

    def close(self) -> None:
        self._pool.close()

    def _persist(self, attempt: Callable[[PostgresConnection], T]) -> T:
        """Try again for as long as the failure is one that passes."""
        deadline, pause = None, 0.0
        while True:
            connection = None
            try:
                with self._pool.connection() as connection:
                    try:
                        return attempt(connection)
                    except psycopg.Error as error:
                        was_demoted = self._has_standby and isinstance(error, errors.ReadOnlySqlTransaction)
                        if was_demoted or _is_lost(connection, error):
                            connection.raw.close()
                        raise
            except psycopg.Error as error:
                passes = connection is None or connection.raw.closed or isinstance(error, errors.DeadlockDetected)
                deadline = deadline or time.monotonic() + self._retry_seconds
                if not passes or (pause and time.monotonic() >= deadline):
                    raise self._explain(error) from error
            time.sleep(random.uniform(pause / 2, pause))
            pause = min(2 * pause + 0.02, 0.5)

    def _connect(self) -> PostgresConnection:
        raw = psycopg.connect(**self._parameters, autocommit=True, prepare_threshold=2)
        try:
            raw.prepared_max = 256
            (self.timeline,) = raw.execute(_SESSION).set_result(-1).fetchall()[0]
        except BaseException:
            raw.close()
            raise
        return PostgresConnection(raw)

    def _explain(self, error: psycopg.Error) -> StorageError:
        return StorageError(f"Cannot use {self.location}: {error.diag.message_primary or str(error).strip()}")


def _is_lost(connection: PostgresConnection, error: psycopg.Error) -> bool:
    return connection.raw.closed or error.diag.severity_nonlocalized in ("FATAL", "PANIC")


def _own_parameters(url: str) -> tuple[str, dict[str, int]]:
    address, _, query = url.partition("?")
    own, others = dict(_OWN_DEFAULTS), []
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        if name in own:
            own[name] = checks.whole(int(value) if value.isdecimal() else value, name, 1 if name == "pool_size" else 0)
        else:
            others.append(pair)
    return f"{address}?{'&'.join(others)}" if others else address, own


def _describe(parameters: dict[str, Any]) -> str:
    hosts, ports = str(parameters.get("host", "")).split(","), str(parameters.get("port", "")).split(",")
    if len(ports) != len(hosts):
        ports = ports[:1] * len(hosts)
    places = ",".join(f"{host}:{port}" if port else host for host, port in zip(hosts, ports, strict=True))
    return f"postgresql://{places}/{parameters.get('dbname', '')}"
