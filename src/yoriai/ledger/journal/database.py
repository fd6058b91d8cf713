"""A journal as a database that any number of processes share."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw
import filelock

from yoriai.ledger import schema
from yoriai.ledger.database import Connection, Reader, Row, T
from yoriai.ledger.journal.file import Journal
from yoriai.model.errors import StorageError
from yoriai.model.forking import go_before_filelock, held_off

_BUSY_SECONDS = 60


class JournalDatabase:
    dialect = "sqlite"
    timeline = ""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()  # compacting must replace a link's target, not the link
        self.location = str(path)
        self._journal: Journal | None = Journal(self.path)
        # Two locks, so that this process can read while one of its writers waits for another process.
        self._writing = threading.RLock()
        self._using = threading.RLock()
        if self.path.is_dir():
            raise StorageError(f"{path} is a folder. Name a file, such as {path / 'memory.jsonl'}.")
        with self._explained():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        schema.prepare(self)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        with held_off(), self._using, self._explained():
            return self._current().replica.rows(sql, parameters)

    def snapshot(self, work: Callable[[Reader], T]) -> T:
        with held_off(), self._using:
            with self._explained():
                replica = self._current().replica
            with self._explained(files=False):
                return replica.transact("BEGIN", work)

    def write(self, work: Callable[[Connection], T]) -> T:
        with self._exclusive() as journal:
            replica = journal.replica

            def journalled(connection: Connection) -> T:
                with replica.watching() as changes:
                    result = work(connection)
                journal.is_trusted = False
                with self._explained():
                    if replica.learn_shapes() or journal.is_torn:
                        journal.rewrite()
                    else:
                        journal.append(changes())
                return result

            with self._explained(files=False):
                result = replica.transact("BEGIN", journalled)
            journal.is_trusted = True
            if journal.is_bloated:
                with suppress(StorageError):  # the write has landed either way
                    self._compact(journal)
            return result

    def scrub(self) -> bool:
        try:
            with self._exclusive() as journal:
                self._compact(journal)
        except StorageError:
            return False
        return True

    def close(self) -> None:
        with held_off(), self._writing, self._using:
            self._journal = None

    def _compact(self, journal: Journal) -> None:
        journal.is_trusted = False
        with self._explained():
            journal.rewrite()
        journal.is_trusted = True

    def _current(self) -> Journal:
        if self._journal is None:
            raise StorageError(f"{self.location} is closed. Open it again.")
        if not self._journal.replica.raw.in_transaction:
            self._journal.catch_up()
        return self._journal

    @contextmanager
    def _exclusive(self) -> Iterator[Journal]:
        go_before_filelock()
        lock = filelock.FileLock(f"{self.path}.lock", mode=0o600)
        with held_off(), self._writing:
            try:
                with self._explained():
                    lock.acquire(timeout=_BUSY_SECONDS, poll_interval=0.001)
                with self._using:
                    with self._explained():
                        journal = self._current()
                    yield journal
            finally:
                lock.release()

    @contextmanager
    def _explained(self, *, files: bool = True) -> Iterator[None]:
        """Turn `files` off around a caller's work, whose own file errors are not the journal's."""
        kinds = (OSError, apsw.Error) if files else (apsw.Error,)
        try:
            yield
        except kinds as error:
            if isinstance(error, filelock.Timeout):
                cause = f"another process has held its lock for {_BUSY_SECONDS} s. Try again"
            elif isinstance(error, OSError):
                cause = f"{error.strerror}. Check the file, its folder's permissions and the free space"
            else:
                cause = str(error)
            raise StorageError(f"Cannot use {self.location}: {cause}.") from error
