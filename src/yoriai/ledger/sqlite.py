"""SQLite, through APSW: a file in WAL mode with synced commits, or a database in memory."""

import os
import random
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import apsw

from yoriai.ledger import schema
from yoriai.ledger.database import Connection, Reader, Row, T
from yoriai.model.errors import FormatError, StorageError
from yoriai.model.forking import ForkAware, held_off

_BUSY_SECONDS = 60
_SCRUB_SECONDS = 5
_SMALLEST_DATABASE = 512
_PRAGMAS = """
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -16384;
    PRAGMA journal_size_limit = 16777216;
"""

_creating = threading.Lock()


class SQLiteConnection:
    def __init__(self, path: str) -> None:
        self.raw = apsw.Connection(path, statementcachesize=512)
        self.raw.set_busy_handler(_wait_for_lock(_BUSY_SECONDS))
        # Otherwise a statement with `LIMIT ?` is planned again each time that it runs.
        self.raw.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self.raw.execute(sql, parameters).fetchall()

    def many(self, sql: str, parameters: Sequence[Sequence[Any]]) -> None:
        self.raw.executemany(sql, parameters)

    def transact(self, begin: str, work: Callable[[Connection], T]) -> T:
        try:
            self.raw.execute(begin)
            result = work(self)
            self.raw.execute("COMMIT")
        finally:
            if self.raw.in_transaction:
                self.raw.execute("ROLLBACK")
        return result


class SQLiteDatabase(ForkAware):
    """A store in a file, or in memory when `path` is None."""

    dialect = "sqlite"
    timeline = ""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.location = str(path or ":memory:")
        self._closed = False
        # Queues this process's writers, who would otherwise poll for SQLite's lock.
        self._writing = threading.RLock()
        with held_off():
            self._idle = [self._open_file(path) if path else SQLiteConnection(":memory:")]
            if path:
                self.watch_forks()
        try:
            schema.prepare(self)
        except BaseException:
            self.close()
            raise

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self._use(lambda connection: connection.rows(sql, parameters))

    def write(self, work: Callable[[Connection], T]) -> T:
        with held_off(), self._writing:
            return self._use(lambda connection: connection.transact("BEGIN IMMEDIATE", work))

    def snapshot(self, work: Callable[[Reader], T]) -> T:
        return self._use(lambda connection: connection.transact("BEGIN", work))

    def scrub(self) -> bool:
        """Empty the WAL, which still holds the old pages. A long read elsewhere can prevent it."""

        def truncate(connection: SQLiteConnection) -> bool:
            connection.raw.set_busy_handler(None)
            try:
                return _when_free(
                    lambda: connection.raw.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE), _SCRUB_SECONDS
                )
            finally:
                connection.raw.set_busy_handler(_wait_for_lock(_BUSY_SECONDS))

        with held_off(), self._writing:
            return self.path is None or self._use(truncate)

    def close(self) -> None:
        with held_off(), self._writing:
            self._closed = True
            self.release_connections()

    def release_connections(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().raw.close()

    def before_fork(self) -> None:
        """A connection that crosses a fork can corrupt the file. Both sides reconnect when they need to."""
        self.release_connections()

    def _use(self, work: Callable[[SQLiteConnection], T]) -> T:
        if self._closed:
            raise StorageError(f"{self.location} is closed. Open it again.")
        try:
            with held_off():
                if self.path is None:
                    with self._writing:
                        return work(self._idle[0])
                try:
                    connection = self._idle.pop()
                except IndexError:
                    connection = SQLiteConnection(self.location)
                    connection.raw.execute(_PRAGMAS).fetchall()
                try:
                    return work(connection)
                finally:
                    self._idle.append(connection)
        except apsw.Error as error:
            raise self._explain(error) from error

    def _open_file(self, path: Path) -> SQLiteConnection:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing any descriptor drops the process's locks on a file, so only a new one is opened.
            with _creating, suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            if path.is_dir():
                raise StorageError(f"{path} is a folder. Name a file, such as {path / 'memory.db'}.")
            if 0 < path.stat().st_size < _SMALLEST_DATABASE:
                raise apsw.NotADBError  # SQLite would take a very short file for an empty one
            connection = SQLiteConnection(str(path))
            try:
                self._adopt(connection)
            except BaseException:
                connection.raw.close()
                raise
        except OSError as error:
            raise StorageError(
                f"Cannot open {path}: {error.strerror}. Check the folder and its permissions."
            ) from error
        except apsw.Error as error:
            raise self._explain(error) from error
        return connection

    def _adopt(self, connection: SQLiteConnection) -> None:
        raw = connection.raw
        # Until the file is known to be ours, even closing it must not write.
        raw.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        schema.stored_format(connection, self.dialect, self.location)
        raw.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
        raw.pragma("page_size", 8192)  # five vectors a page, where 4096 fits two
        # Changing the journal mode does not call the busy handler.
        if not _when_free(lambda: raw.pragma("journal_mode", "wal"), _BUSY_SECONDS):
            raise apsw.BusyError
        raw.execute(_PRAGMAS).fetchall()

    def _explain(self, error: apsw.Error) -> StorageError:
        match error:
            case apsw.NotADBError():
                return FormatError(f"{self.location} is not a yoriai store. Choose another path.")
            case apsw.BusyError():
                cause = f"another process has held its lock for {_BUSY_SECONDS} s. Try again"
            case apsw.FullError():
                cause = "the disk is full. Free some space and try again"
            case apsw.IOError():  # which is also how a quota shows, and a full disk as the store opens
                cause = "the disk refused a read or a write. Check its free space, any quota, and its health"
            case apsw.ReadOnlyError() | apsw.CantOpenError():
                cause = "the file or its folder is read-only. Check their permissions"
            case apsw.CorruptError():
                cause = "the file is damaged. Restore it from a backup"
            case _:
                cause = str(error)
        return StorageError(f"Cannot use {self.location}: {cause}.")


def _wait_for_lock(seconds: float) -> Callable[[int], bool]:
    """Poll often: SQLite's own back-off sleeps so long that a busy writer starves the others."""
    deadline = 0.0

    def wait(attempts: int) -> bool:
        nonlocal deadline
        if attempts == 0:
            deadline = time.monotonic() + seconds
        time.sleep(random.uniform(0.0002, 0.002))
        return time.monotonic() < deadline

    return wait


def _when_free(action: Callable[[], object], seconds: float) -> bool:
    wait, attempts = _wait_for_lock(seconds), 0
    while True:
        with suppress(apsw.BusyError):
            action()
            return True
        if not wait(attempts):
            return False
        attempts += 1
