"""Storages that need nothing but their ledger."""

from functools import partial

from yoriai.backends.services import pgvector as pgvector_index
from yoriai.backends.services.service import ExternalIndex
from yoriai.ledger.sqlite import SQLiteDatabase
from yoriai.model import checks
from yoriai.model.errors import InvalidInput
from yoriai.providers.embedders import EmbedderLike
from yoriai.store.storage import Location, SingleStore, connect, open_journal


class InMemoryStorage(SingleStore):
    """Lasts as long as the object."""

    def __init__(self, *, embedder: EmbedderLike = "auto", cache_mb: int | None = None) -> None:
        super().__init__(SQLiteDatabase(None), embedder, cache_mb=cache_mb)


class FileStorage(SingleStore):
    """A readable JSON Lines file, which several processes can share."""

    def __init__(self, path: Location, *, embedder: EmbedderLike = "auto", cache_mb: int | None = None) -> None:
        super().__init__(open_journal(path), embedder, cache_mb=cache_mb)


class SQLStorage(SingleStore):
    """A SQLite file, or a `postgresql://` URL.

    `pgvector=True` gives a PostgreSQL store a pgvector index, which everyone who opens it then uses.
    """

    def __init__(
        self, where: Location, *, embedder: EmbedderLike = "auto", pgvector: bool = False, cache_mb: int | None = None
    ) -> None:
        checks.flag(pgvector, "pgvector")
        database = connect(where)
        try:
            is_postgres = database.dialect == "postgres"
            if pgvector and not is_postgres:
                raise InvalidInput("pgvector=True needs a postgresql:// URL.")
            is_installed = is_postgres and pgvector_index.is_installed(database)
            if pgvector and not is_installed:
                pgvector_index.install(database)
            service = None
            if pgvector or is_installed:
                service = ExternalIndex(database, partial(pgvector_index.Pgvector, database))
            super().__init__(database, embedder, service, cache_mb)
        except BaseException:
            database.close()
            raise
