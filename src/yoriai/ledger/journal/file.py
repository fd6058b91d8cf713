"""The journal on disk: a header, then transactions, each a run of entries closed by a commit line.

The file is appended to or replaced whole, and no finished write is changed in place, so readers need no lock.
"""

import codecs
import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import apsw
import orjson

from yoriai.ledger.journal.replica import Entry, Replica
from yoriai.model.errors import FormatError, StorageError

_LONGEST_HEADER = 1 << 20
_GROWTH_BEFORE_COMPACTING = 4
_SMALL_JOURNAL = 8 << 20
_EDITED_COMMIT = re.compile(rb'\s*{\s*"commit"[^\0]*\n')  # a crash leaves no newline, or leaves zeros
_BAD_ENTRY = (ValueError, KeyError, TypeError, AttributeError, OverflowError, apsw.Error)


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.replica = Replica()
        self.is_torn = False
        """The file ends in part of a transaction: a write in progress, or one that was cut short."""
        self.is_trusted = True
        """Unset while the file and the replica change. If that is cut short, the whole file is read again."""
        self._stamp: tuple[int, ...] | None = None
        self._offset = 0
        self._compacted_size = 0
        # Each commit line is unique, so finding the last one in its place shows that the file only grew.
        self._last_commit = b""

    @property
    def is_bloated(self) -> bool:
        return self._offset > _GROWTH_BEFORE_COMPACTING * self._compacted_size + _SMALL_JOURNAL

    def catch_up(self) -> None:
        """Bring the replica level with the file."""
        if not self.is_trusted:
            self._forget()
            self.is_trusted = True
        try:
            if _stamp(self.path.stat()) == self._stamp:
                return
        except FileNotFoundError:
            if self._offset:
                raise
            return
        with self.path.open("rb") as file:
            stamp = _stamp(os.fstat(file.fileno()))
            file.seek(self._offset - len(self._last_commit))
            if not self._last_commit or file.read(len(self._last_commit)) != self._last_commit:
                self._start_again(file)
            self._replay(file)
        self._stamp = stamp

    def append(self, entries: Iterable[Entry]) -> None:
        lines = [_line(entry) for entry in entries]
        if not lines:
            return
        commit = _commit_line()
        size = self.path.stat().st_size
        try:
            with self.path.open("ab") as file:
                file.writelines([b"" if self._last_commit.endswith(b"\n") else b"\n", *lines, commit])
                self._synced(file, commit)
        except OSError:
            with suppress(OSError):  # a write that is reported as failed must not count, even if only its sync failed
                os.truncate(self.path, size)
            raise

    def rewrite(self) -> None:
        """Replace the file with the replica's rows, which drops everything deleted or overwritten."""
        header = {"yoriai": "journal", "schema": self.replica.schema()}
        commit = _commit_line()
        # One fixed name, so that what a crash leaves there is overwritten by the next erasure.
        draft = self.path.with_name(f"{self.path.name}.new")
        try:
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.writelines(chain(map(_line, chain([header], self.replica.everything())), [commit]))
                self._keep_permissions(draft)
                self._synced(file, commit)
            draft.replace(self.path)
            _sync_folder(self.path.parent)
        finally:
            draft.unlink(missing_ok=True)
        self._compacted_size, self.is_torn = self._offset, False

    def _forget(self) -> None:
        self._stamp, self._last_commit = None, b""

    def _synced(self, file: BinaryIO, commit: bytes) -> None:
        file.flush()
        os.fsync(file.fileno())
        status = os.fstat(file.fileno())
        self._stamp, self._offset, self._last_commit = _stamp(status), status.st_size, commit

    def _keep_permissions(self, draft: Path) -> None:
        with suppress(FileNotFoundError):
            if (status := self.path.stat()).st_size:
                draft.chmod(status.st_mode)

    def _start_again(self, file: BinaryIO) -> None:
        self._forget()
        file.seek(0)
        first = file.readline(_LONGEST_HEADER)
        while first.isspace():
            first = file.readline(_LONGEST_HEADER)
        try:
            header = orjson.loads(first.removeprefix(codecs.BOM_UTF8)) if first else {"yoriai": "journal", "schema": []}
            if header["yoriai"] != "journal":
                raise KeyError("yoriai")
            self.replica = Replica(header["schema"])
        except _BAD_ENTRY:
            raise FormatError(
                f"{self.path} is not a yoriai store, which is UTF-8 and starts with a header line. "
                "Choose another path. To load a file of memories into a store, use `yoriai import`."
            ) from None
        self._offset, self._compacted_size = file.tell(), 0

    def _replay(self, file: BinaryIO) -> None:
        """Apply each whole transaction. A bad line is damage if a commit follows it, and a torn end if not."""
        raw, position = self.replica.raw, file.tell()
        bad_at: int | None = None
        try:
            for line in file:
                start, position = position, position + len(line)
                if line.isspace():
                    continue
                if not raw.in_transaction:
                    raw.execute("BEGIN")
                try:
                    entry = orjson.loads(line)
                    if "commit" not in entry:
                        self.replica.apply(entry)
                        continue
                except _BAD_ENTRY:
                    bad_at = start if bad_at is None else bad_at
                    if not _EDITED_COMMIT.fullmatch(line):
                        continue
                if bad_at is not None:
                    raise self._damaged(file, bad_at)
                raw.execute("COMMIT")
                self._offset, self._last_commit = position, line
                self._compacted_size = self._compacted_size or position
            if position and not self._last_commit:  # the first transaction is never torn: it is renamed into place
                raise self._damaged(file, position if bad_at is None else bad_at)
            self.is_torn = raw.in_transaction
        finally:
            if raw.in_transaction:
                raw.execute("ROLLBACK")

    def _damaged(self, file: BinaryIO, position: int) -> StorageError:
        file.seek(0)
        number = file.read(position).count(b"\n") + 1
        return StorageError(f"{self.path} is damaged at line {number}. Repair that line, or restore a backup.")


def _line(entry: Entry) -> bytes:
    return orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)


def _commit_line() -> bytes:
    return _line({"commit": secrets.token_hex(8)})


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
