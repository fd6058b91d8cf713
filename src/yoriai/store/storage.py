"""A storage is a ledger with its indexes. Any number of handles can share one."""

import os
import threading
from pathlib import Path
from types import TracebackType
from typing import Protocol, Self

from yoriai.index.arrays import Array
from yoriai.index.catalog import Catalog
from yoriai.index.follower import Follower
from yoriai.ledger.database import Database
from yoriai.ledger.sqlite import SQLiteDatabase
from yoriai.ledger.tenant import Ledger
from yoriai.model import checks
from yoriai.model.errors import InvalidInput
from yoriai.providers.embedders import EmbedderLike
from yoriai.store.embedding import Upkeep


class VectorService(Protocol):
    """A vector index outside the process. It only proposes rows; the ledger decides."""

    def catch_up(self, ledger: Ledger) -> bool:
        """Apply the tenant's changes to the service, and say whether it now has them all."""

    def nearest(self, ledger: Ledger, catalog: Catalog, vector: Array, count: int, allowed: Array) -> Array:
        """The catalog's nearest allowed rows. Raises StorageError when the service is down."""

    def close(self) -> None: ...


class TenantCache:
    """What a process keeps in memory about one tenant."""

    def __init__(self) -> None:
        self.hot = Follower()
        self.archive = Follower(("archive",))
        self.upkeep = Upkeep()


class Storage:
    def __init__(
        self, database: Database, embedder: EmbedderLike = "auto", vector_service: VectorService | None = None
    ) -> None:
        self.database = database
        self.embedder = embedder
        self.vector_service = vector_service
        self._tenants: dict[str, TenantCache] = {}
        self._lock = threading.Lock()

    def ledger(self, tenant: str, agent: str | None) -> Ledger:
        return Ledger(self.database, tenant, agent)

    def cache(self, tenant: str) -> TenantCache:
        with self._lock:
            return self._tenants.get(tenant) or self._tenants.setdefault(tenant, TenantCache())

    def close(self) -> None:
        for cache in list(self._tenants.values()):
            cache.upkeep.stop()
        self._tenants.clear()
        if self.vector_service:
            self.vector_service.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


class InMemoryStorage(Storage):
    """Lasts as long as the object."""

    def __init__(self, *, embedder: EmbedderLike = "auto") -> None:
        super().__init__(SQLiteDatabase(None), embedder)


class SQLStorage(Storage):
    """A SQLite file, or a `postgresql://` URL."""

    def __init__(self, where: str | os.PathLike[str], *, embedder: EmbedderLike = "auto") -> None:
        super().__init__(connect(where), embedder)


class FileStorage(Storage):
    """A readable JSON Lines file, which several processes can share."""

    def __init__(self, path: str | os.PathLike[str], *, embedder: EmbedderLike = "auto") -> None:
        super().__init__(_open_journal(checked_location(path)), embedder)


def checked_location(where: object) -> str:
    if not isinstance(where, str | os.PathLike):
        raise InvalidInput(f"where must be a path, a URL or a storage, not {type(where).__name__}.")
    return checks.text(os.fspath(where), "where")


def _open_journal(location: str) -> Database:
    from yoriai.ledger.journal.database import JournalDatabase

    return JournalDatabase(Path(location).expanduser().absolute())


def connect(where: str | os.PathLike[str]) -> Database:
    location = checked_location(where)
    if location == ":memory:":
        return SQLiteDatabase(None)
    scheme, is_url, _ = location.partition("://")
    if not is_url and location.lower().endswith(".jsonl"):
        return _open_journal(location)
    if not is_url:
        return SQLiteDatabase(Path(location).expanduser().absolute())
    if scheme not in ("postgresql", "postgres"):
        raise InvalidInput(f"Cannot open a {scheme:.20}:// URL. Give a file's path or a postgresql:// URL.")
    from yoriai.ledger.postgres import PostgresDatabase

    return PostgresDatabase(location)
