"""A storage is a ledger with its indexes. Any number of handles can share one."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Protocol, Self

from yoriai.index.arrays import Array
from yoriai.index.catalog import Catalog
from yoriai.ledger import partitions
from yoriai.ledger.database import Database
from yoriai.ledger.sqlite import SQLiteDatabase
from yoriai.ledger.tenant import Ledger, View
from yoriai.model import checks
from yoriai.model.errors import InvalidInput
from yoriai.providers.embedders import EmbedderLike
from yoriai.store.caches import Caches, TenantCache

Location = str | os.PathLike[str]


class VectorService(Protocol):
    """A vector index outside the process. It only proposes rows; the ledger decides."""

    def notify(self, ledger: Ledger) -> None:
        """The tenant has changed. Send the changes soon, without making the caller wait."""

    def catch_up(self, ledger: Ledger) -> bool:
        """Send the tenant's changes now, and say whether the service has them all."""

    def nearest(self, ledger: Ledger, catalog: Catalog, vector: Array, count: int, allowed: Array) -> Array:
        """The catalog's nearest allowed rows. Raises StorageError when the service is down."""

    def close(self) -> None: ...


class Storage(ABC):
    def __init__(self, embedder: EmbedderLike, vector_service: VectorService | None, cache_mb: int | None) -> None:
        self.embedder = embedder
        self.vector_service = vector_service
        self.closers: set[Callable[[], object]] = set()
        """Run when the storage closes, while the ledger is still open."""
        self.caches = Caches(cache_mb)

    @abstractmethod
    def ledger(self, tenant: str, agent: str | None) -> Ledger: ...

    @abstractmethod
    def tenants(self) -> list[str]: ...

    @abstractmethod
    def has_tenant(self, tenant: str) -> bool:
        """Whether it has been written to. Asking creates nothing."""

    def cache(self, tenant: str) -> TenantCache:
        return self.caches.of(tenant)

    def erase_from_services(self, ledger: Ledger) -> list[str]:
        """Carry an erasure to the vector service, and name any service that it has not reached yet."""
        if self.vector_service:
            self.vector_service.catch_up(ledger)
        return partitions.services_holding_erased(View(ledger.database, ledger.tenant, None))

    def close(self) -> None:
        while self.closers:
            self.closers.pop()()
        self.caches.close()
        if self.vector_service:
            self.vector_service.close()
        self._close_stores()

    @abstractmethod
    def _close_stores(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


class SingleStore(Storage):
    """Every tenant is in one database."""

    def __init__(
        self,
        database: Database,
        embedder: EmbedderLike = "auto",
        vector_service: VectorService | None = None,
        cache_mb: int | None = None,
    ) -> None:
        self.database = database
        super().__init__(embedder, vector_service, cache_mb)

    def ledger(self, tenant: str, agent: str | None) -> Ledger:
        return Ledger(self.database, tenant, agent)

    def tenants(self) -> list[str]:
        return [tenant for (tenant,) in self.database.rows("SELECT tenant FROM tenants ORDER BY tenant")]

    def has_tenant(self, tenant: str) -> bool:
        return bool(self.database.rows("SELECT 1 FROM tenants WHERE tenant = ?", (tenant,)))

    def _close_stores(self) -> None:
        self.database.close()


def checked_location(where: object) -> str:
    if not isinstance(where, str | os.PathLike):
        raise InvalidInput(f"where must be a path, a URL or a storage, not {type(where).__name__}.")
    return checks.text(os.fspath(where), "where")


def open_journal(path: Location) -> Database:
    from yoriai.ledger.journal.database import JournalDatabase

    return JournalDatabase(Path(checked_location(path)).expanduser().absolute())


def connect(where: Location) -> Database:
    location = checked_location(where)
    if location == ":memory:":
        return SQLiteDatabase(None)
    scheme, is_url, _ = location.partition("://")
    if not is_url and location.lower().endswith(".jsonl"):
        return open_journal(location)
    if not is_url:
        return SQLiteDatabase(Path(location).expanduser().absolute())
    if scheme not in ("postgresql", "postgres"):
        raise InvalidInput(f"Cannot open a {scheme:.20}:// URL. Give a file's path or a postgresql:// URL.")
    from yoriai.ledger.postgres import PostgresDatabase

    return PostgresDatabase(location)
