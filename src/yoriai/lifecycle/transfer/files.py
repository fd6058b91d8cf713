"""Files that appear whole or not at all, and scratch stores. Only their owner can read either."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import apsw

from yoriai.ledger.sqlite import SQLiteDatabase
from yoriai.model.errors import Conflict, FormatError, InvalidInput, NotFound, StorageError
from yoriai.model.forking import go_before_filelock
from yoriai.model.wording import listed

_DRAFT, _SCRATCH = ".yoriai-draft-", "yoriai-scratch-"
_IN_USE = "in-use.lock"


@contextmanager
def replacing(path: Path, overwrite: bool) -> Iterator[Path]:
    """A place to write, which becomes `path` once the block has ended well."""
    if Path(f"{path}-wal").exists():
        raise Conflict(f"{path} is a store that is in use. Choose another path.")
    is_empty = not path.exists() or (not any(path.iterdir()) if path.is_dir() else path.stat().st_size == 0)
    if not is_empty and path.is_dir():
        raise InvalidInput(f"{path} is a folder that has files in it. Choose another path.")
    if not is_empty and not overwrite:
        raise Conflict(f"{path} exists. Choose another path, or give overwrite=True (--overwrite).")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InvalidInput(f"{path} is not an ordinary file. Choose another path.")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _temporary_folder(path.parent, _DRAFT) as folder:
            yield (draft := folder / "draft")
            if draft.is_file():
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            draft.chmod(0o700 if draft.is_dir() else 0o600)
            draft.replace(path)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}. Check the folder and its free space.") from error


@contextmanager
def scratch_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, apsw.FullError, apsw.IOError) as error:
        raise StorageError(f"Cannot make a temporary copy: {error}. Free some space, or set TMPDIR.") from error


@contextmanager
def scratch_store(copy_of: Path | None = None) -> Iterator[SQLiteDatabase]:
    """An empty store, or a checked copy of one in the current format. The original is only read."""
    with ExitStack() as cleanup:
        with scratch_errors():
            path = cleanup.enter_context(_temporary_folder(Path(tempfile.gettempdir()), _SCRATCH)) / "scratch.db"
        if copy_of:
            _copy_database(copy_of, path)
        with closing(SQLiteDatabase(path)) as database:
            yield database


def remove_abandoned(folders: Iterable[Path]) -> None:
    """Remove the scratch stores, and these folders' drafts, that a killed process left behind with its text."""
    with suppress(OSError):
        _sweep(Path(tempfile.gettempdir()), _SCRATCH)
    for folder in folders:
        _sweep(folder, _DRAFT)


@contextmanager
def _temporary_folder(parent: Path, prefix: str) -> Iterator[Path]:
    from filelock import FileLock

    _sweep(parent, prefix)
    temporary = tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)
    go_before_filelock()
    with temporary as folder, FileLock(Path(folder, _IN_USE)):
        yield Path(folder)


def _sweep(parent: Path, prefix: str) -> None:
    """A folder that has no data yet may be about to be locked."""
    from filelock import FileLock

    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):  # it is in use, or another user's
            if not folder.is_symlink() and any(file.name != _IN_USE for file in folder.iterdir()):
                go_before_filelock()
                with FileLock(folder / _IN_USE, timeout=0):
                    shutil.rmtree(folder)


def tenants_in(store: SQLiteDatabase) -> list[str]:
    return [tenant for (tenant,) in store.rows("SELECT tenant FROM tenants ORDER BY tenant")]


def tenant_in(store: SQLiteDatabase, name: Path, wanted: str) -> str:
    """One user's data must not land in another's tenant because a name was left out."""
    if wanted not in (tenants := tenants_in(store)):
        raise NotFound(
            f"{name} has no tenant {wanted!r}, only: {listed(list(map(repr, tenants))) or 'none'}. "
            "Use that tenant, or name it with from_tenant (--from-tenant)."
        )
    return wanted


def is_database(path: Path) -> bool:
    """Asks SQLite, because closing a plain handle on an open store would drop this process's locks on it."""
    try:
        with closing(_existing(path)) as connection:
            return bool(connection.pragma("page_count"))
    except apsw.CorruptError:
        return True
    except apsw.Error:
        return False


def seal(path: Path) -> None:
    """Check a closed store, and make it one plain file, which can be read from read-only media."""
    with closing(apsw.Connection(str(path))) as connection:
        connection.pragma("journal_mode", "delete")
        _check(connection, path)


def _existing(path: Path) -> apsw.Connection:
    """A read-only connection would leave a WAL behind. This one is read-only where the file is."""
    return apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)


def _copy_database(source: Path, target: Path) -> None:
    try:
        with (
            closing(_existing(source)) as original,
            closing(apsw.Connection(str(target))) as copy,
        ):
            if not original.table_exists("main", "yoriai_format"):
                raise apsw.NotADBError
            with scratch_errors(), copy.backup("main", original, "main") as backup:
                backup.step()
            _check(copy, source)
    except apsw.NotADBError:
        raise FormatError(f"{source} is not a yoriai backup. An export is read with import.") from None
    except apsw.Error as error:
        raise StorageError(f"Cannot read {source}: {error}. If it is damaged, use another backup.") from error


def _check(connection: apsw.Connection, name: Path) -> None:
    if (verdict := connection.pragma("integrity_check", 1)) != "ok":
        raise StorageError(f"{name} is damaged: {verdict}. Use another backup.")
